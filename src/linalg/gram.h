#pragma once

#include "core/memory.h"
#include "linalg/products.h"

namespace kernridge {

// Z'Z for a tall Z that is never held: fill(first_row, strip) writes some of its rows.
// `filling` gives the cost of all those calls.
template <class Fill>
Matrix streamed_gram(Index rows, Index cols, const Job& filling, Workers& workers,
                     const Fill& fill) {
  Job job{rows, filling.flops + flops(rows, cols, cols), filling.main_thread_only};
  const Partition strips = row_strips(rows, workers.lanes(job));
  job.tasks = strips.count();
  Matrix gram = sum_over_tasks(job, cols, cols, workers, [&](Index s, View<double> sum) {
    const Index height = strips.size(s);
    const Buffer<double> storage(2 * height * cols);
    const View<double> strip = column_major(storage.data(), height, cols);
    const View<double> turned = column_major(storage.data() + height * cols, cols, height);
    fill(strips.start(s), strip);
    copy_transposed(strip, turned);  // once here, so that the product packs contiguous runs
    multiply(sum, turned, turned.transposed(), 1, Store::add_lower);
  });
  mirror_lower(view(gram));
  return gram;
}

}  // namespace kernridge
