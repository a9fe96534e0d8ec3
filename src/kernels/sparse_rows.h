#pragma once

#include <vector>

#include "kernels/points.h"

namespace kernridge {

// The stored entries of sparse points, times their multipliers, row by row.
class SparseRows {
 public:
  struct Entry {
    Index column;
    double value;
  };

  explicit SparseRows(const SparsePoints& points)
      : starts_(static_cast<std::size_t>(points.x.rows) + 2),
        entries_(static_cast<std::size_t>(points.x.entries())) {
    const SparseColumns& x = points.x;
    Index* next = starts_.data() + 1;
    for (Index e = 0; e < x.entries(); ++e) ++next[x.row_indices[e] + 1];
    for (Index i = 1; i <= x.rows; ++i) next[i] += next[i - 1];
    for (Index k = 0; k < x.cols; ++k) {
      for (Index e = x.starts[k]; e < x.starts[k + 1]; ++e) {
        entries_.data()[next[x.row_indices[e]]++] = {k, x.values[e] * points.multiplier[k]};
      }
    }
  }

  const Entry* begin(Index row) const { return entries_.data() + starts_.data()[row]; }
  const Entry* end(Index row) const { return begin(row + 1); }

 private:
  std::vector<Index> starts_;
  std::vector<Entry> entries_;
};

}  // namespace kernridge
