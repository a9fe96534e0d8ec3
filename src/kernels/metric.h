#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/view.h"
#include "simd/primitives.h"

namespace kernridge {

// Consecutive rows, or the rows listed in `indices` if that is not null.
struct Rows {
  Index first;
  Index count;
  const Index* indices = nullptr;

  Index operator[](Index i) const { return indices != nullptr ? indices[first + i] : first + i; }
  Rows range(Index start, Index size) const { return {first + start, size, indices}; }
};

// A number for each pair of a left and a right point, which a profile turns into a kernel value.
class Metric {
 public:
  virtual ~Metric() = default;
  virtual void block(Rows left, Rows right, View<double> out) const = 0;
  virtual double flops_per_pair() const = 0;
  virtual bool main_thread_only() const { return false; }

  // Metrics of dense coordinates can be differentiated in them; see simd::Primitives::pull_back.
  virtual Index coordinates() const { return 0; }
  virtual void pull_back(Rows, Rows, Input<double>, View<double>, View<double>) const {}
};

// Points whose coordinate k is (x(i, columns[k]) - center[k]) * multiplier[k].
struct DensePoints {
  Input<double> x;
  std::vector<Index> columns;
  std::vector<double> center;
  std::vector<double> multiplier;

  Index dimension() const { return static_cast<Index>(columns.size()); }
  void write(Index first_row, View<double> out) const;
};

// Compressed sparse columns. A product of two points gains the shift of each.
struct SparsePoints {
  Index rows;
  Index cols;
  const int* column_starts;
  const int* row_indices;
  const double* values;
  const double* shifts;
};

// `right` is null where both sides are the same points.
std::unique_ptr<Metric> dense_metric(simd::Pairing pairing, const DensePoints& left,
                                     const DensePoints* right);
std::unique_ptr<Metric> sparse_metric(simd::Pairing pairing, const SparsePoints& left,
                                      const SparsePoints& right);

// x'z / (x'x + z'z - x'z), from a metric of products and each point's x'x.
std::unique_ptr<Metric> tanimoto_metric(std::unique_ptr<Metric> products, const double* left_norms,
                                        const double* right_norms);

// scale * table(left_ids[i], right_ids[j]), with ids counted from 1.
std::unique_ptr<Metric> table_metric(Input<double> table, double scale, const int* left_ids,
                                     const int* right_ids);

using BlockFunction = std::function<void(Rows left, Rows right, View<double> out)>;
std::unique_ptr<Metric> main_thread_metric(BlockFunction function);

}  // namespace kernridge
