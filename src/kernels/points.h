#pragma once

#include "core/matrix.h"
#include "core/workers.h"

// Rows of data that someone else owns, with the units that turn them into coordinates.
namespace kernridge {

// Consecutive rows, or the rows listed in `indices` if that is not null.
struct Rows {
  Index first;
  Index count;
  const Index* indices = nullptr;

  Index operator[](Index i) const { return indices != nullptr ? indices[first + i] : first + i; }
  Rows range(Index start, Index size) const { return {first + start, size, indices}; }
};

// Coordinate k is (x(i, columns[k]) - center[k]) * multiplier[k], with columns counted from 1.
struct DensePoints {
  Input<double> x;
  Index dimension;
  const int* columns;
  const double* center;
  const double* multiplier;

  // Fills `out` with coordinates from `first` on.
  void write(Rows rows, Index first, View<double> out) const;
  Vector squared_norms(Workers& workers) const;
};

// The coordinates of `base` or, if there are `factors`, monomials in them: feature f is scales[f]
// times the coordinates in row f of `factors`, less shifts[f]. They count from 1, and 0 is none.
struct DenseFeatures {
  DensePoints base;
  Index count;
  View<const int> factors{};
  const double* scales = nullptr;
  const double* shifts = nullptr;

  // Fills `out` with the features of consecutive rows, from feature `first` on.
  void write(Index first_row, Index first, View<double> out) const;
};

struct SparseColumns {
  Index rows;
  Index cols;
  const int* starts;
  const int* row_indices;
  const double* values;

  Index entries() const { return starts[cols]; }
  Partition column_runs() const { return {cols, 1 + (cols << 15) / (entries() + 1)}; }
  double product_flops(Index vectors) const { return flops(40, entries() + rows + cols, vectors); }
};

// Coordinate k is (x(i, k) - center[k]) * multiplier[k].
struct SparsePoints {
  SparseColumns x;
  const double* center;
  const double* multiplier;

  // The matrix of coordinates, and its transpose, times v.
  Matrix times(Input<double> v, Workers& workers) const;
  Matrix cross(Input<double> v, Workers& workers) const;
  Vector squared_norms(Workers& workers) const;  // of points whose centre is zero
};

}  // namespace kernridge
