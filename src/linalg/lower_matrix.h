#pragma once

#include "core/memory.h"
#include "linalg/products.h"

namespace kernridge {

// The lower triangle of a square matrix, as panels of columns from the diagonal down.
// A panel's top square is its diagonal tile, stored whole.
template <class T>
class LowerMatrix {
 public:
  // Wide tiles multiply faster; narrow ones waste less on the diagonal and share out better.
  static Index tile_for(Index n) {
    return kBlockUnit * (n <= 400 ? 1 : n <= 1600 ? 2 : n <= 6000 ? 4 : 8);
  }
  static Index entries(Index n) { return LowerMatrix(n, nullptr).offset_of_end(); }
  static double bytes(Index n) { return flops(entries(n), sizeof(T)); }

  explicit LowerMatrix(Index n) : LowerMatrix(n, nullptr) {
    storage_ = Buffer<T>(offset_of_end());
    data_ = storage_.data();
  }
  // Borrows entries(n) numbers.
  LowerMatrix(Index n, T* data) : panels_{n, tile_for(n)}, data_(data) {}

  Index size() const { return panels_.total; }
  const Partition& panels() const { return panels_; }

  View<T> panel(Index j) const {
    return {data_ + offset(j), size() - panels_.start(j), panels_.size(j), 1, stride(j)};
  }
  // What is left of a panel from the diagonal entry of `column` on.
  View<T> panel_from(Index column) const {
    return panel(column / panels_.step)
        .rows_from(column % panels_.step)
        .cols_from(column % panels_.step);
  }
  View<T> tile(Index i, Index j) const {
    return panel(j).row_range(panels_.start(i - j), panels_.size(i));
  }
  View<T> below_diagonal(Index j) const { return panel(j).rows_from(panels_.size(j)); }
  T& diagonal(Index i) const { return panel_from(i)(0, 0); }

  // Runs body(row, col, block) on blocks that cover the panels from `first` on, in order.
  // A block starts at a tile and is a few tiles tall.
  template <class Body>
  void for_each_block(Index first, Job job, Workers& workers, const Body& body) const {
    const Index tiles_tall = panels_.step > kBlockUnit ? 4 : 8;
    std::vector<std::pair<Index, Index>> corners;
    for (Index j = first; j < panels_.count(); ++j) {
      for (Index i = j; i < panels_.count(); i += tiles_tall) corners.emplace_back(i, j);
    }
    job.tasks = static_cast<Index>(corners.size());
    workers.run(job, [&](Index task) {
      const auto [i, j] = corners[static_cast<std::size_t>(task)];
      const Index row = panels_.start(i), col = panels_.start(j);
      const Index height = std::min(tiles_tall * panels_.step, size() - row);
      body(row, col, panel(j).row_range(row - col, height));
    });
  }

  void assign(Input<double> full, Workers& workers) {
    for_each_block(0, {0, flops(size(), size())}, workers, [&](Index row, Index col, View<T> to) {
      as_eigen(to) = as_eigen(full.block(row, col, to.rows, to.cols)).template cast<T>();
    });
  }

  void copy_symmetric(View<T> full) const {
    for (Index j = 0; j < panels_.count(); ++j) {
      const Index first = panels_.start(j);
      as_eigen(full.block(first, first, size() - first, panels_.size(j))) = as_eigen(panel(j));
    }
    mirror_lower(full);
  }

 private:
  // Columns start on cache lines.
  Index stride(Index j) const { return (size() + 15) / 16 * 16 - panels_.start(j); }
  Index offset(Index j) const { return panels_.step * j * (stride(0) + stride(j - 1)) / 2; }
  Index offset_of_end() const {
    const Index last = panels_.count() - 1;
    return last < 0 ? 0 : offset(last) + stride(last) * panels_.size(last);
  }

  Partition panels_;
  Buffer<T> storage_;
  T* data_;
};

// a x for the symmetric matrix that starts at row and column `first`. Diagonal tiles must be whole.
inline Matrix multiply_symmetric(const LowerMatrix<double>& a, Index first, Input<double> x,
                                 Workers& workers) {
  // Narrow strips share out evenly, but products with many columns need wide ones.
  const Partition strips{a.size(), x.cols <= kFewColumns ? kBlockUnit : a.panels().step};
  const Index skipped = first / strips.step, n = x.rows;
  const Job job{strips.count() - skipped, 2 * flops(n, n, x.cols)};
  return sum_over_tasks(job, n, x.cols, workers, [&](Index task, View<double> y) {
    const Index s = skipped + task;
    const Index start = std::max(first, strips.start(s)), top = start - first;
    const Index width = strips.start(s) + strips.size(s) - start;
    const Input<double> strip = a.panel_from(start).col_range(0, width),
                        own = x.row_range(top, width);
    multiply(y.row_range(top, width), strip.row_range(0, width), own, 1, Store::add);
    multiply_both_ways(strip.rows_from(width), own, y.rows_from(top + width),
                       x.rows_from(top + width), y.row_range(top, width));
  });
}

}  // namespace kernridge
