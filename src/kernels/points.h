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

struct SparseColumns {
  Index rows;
  Index cols;
  const int* starts;
  const int* row_indices;
  const double* values;
};

// Coordinate k is (x(i, k) - center[k]) * multiplier[k].
struct SparsePoints {
  SparseColumns x;
  const double* center;
  const double* multiplier;

  Vector squared_norms(Workers& workers) const;  // of points whose centre is zero
};

}  // namespace kernridge
