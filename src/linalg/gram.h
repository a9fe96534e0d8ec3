#pragma once

#include "core/memory.h"
#include "linalg/products.h"

namespace kernridge {

// Strips up to this size stay in the second-level cache, and narrow ones need no packing.
constexpr Index kCachedEntries = 40000;
constexpr Index kMostColumnsUnpacked = 300;

// Z'Z for a tall Z that is never held: fill(first_row, strip) writes some of its rows.
// `filling` gives the cost of all those calls.
template <class Fill>
Matrix streamed_gram(Index rows, Index cols, const Job& filling, Workers& workers,
                     const Fill& fill) {
  Job job{rows, filling.flops + flops(rows, cols, cols), filling.main_thread_only};
  Partition strips = row_strips(rows, workers.lanes(job));
  // Where there are plenty, taller strips stream better from memory.
  if (strips.count() > 100) strips.step = std::max(strips.step, kCachedEntries / (cols + 8));
  job.tasks = strips.count();
  Matrix gram = sum_over_tasks(job, cols, cols, workers, [&](Index s, View<double> sum) {
    const Index height = strips.size(s), padded = (height + 7) / 8 * 8;
    const bool narrow = cols <= kMostColumnsUnpacked;
    const Buffer<double> storage((narrow ? 1 : 2) * (padded + 8) * cols);
    // A stride of an odd number of cache lines keeps the columns from evicting each other.
    const View<double> strip{storage.data(), padded, cols, 1, padded | 8};
    fill(strips.start(s), strip.row_range(0, height));
    if (narrow) {
      as_eigen(strip.rows_from(height)).setZero();
      return simd::active().add_gram(strip, sum);
    }
    const View<double> turned = column_major(strip.column(cols), cols, height);
    copy_transposed(strip, turned);  // once here, so that the product packs contiguous runs
    multiply(sum, turned, turned.transposed(), 1, Store::add_lower);
  });
  mirror_lower(view(gram));
  return gram;
}

}  // namespace kernridge
