#include "linalg/cholesky.h"

#include <cmath>

namespace kernridge {
namespace {

template <class T>
bool factor_unblocked(View<T> a) {
  for (Index j = 0; j < a.cols; ++j) {
    if (!(a(j, j) > 0) || std::isinf(a(j, j))) return false;
    const T pivot = std::sqrt(a(j, j)), inverse = 1 / pivot;
    T* column = a.column(j);
    column[j] = pivot;
    for (Index i = j + 1; i < a.rows; ++i) column[i] *= inverse;
    for (Index k = j + 1; k < a.cols; ++k) {
      T* later = a.column(k);
      for (Index i = k; i < a.rows; ++i) later[i] -= column[i] * column[k];
    }
  }
  return true;
}

template <class T>
void backward_panels(View<T> b, const LowerMatrix<T>& lower, Workers& workers) {
  const Partition& panels = lower.panels();
  for (Index j = panels.count() - 1; j >= 0; --j) {
    const View<T> own = b.col_range(panels.start(j), panels.size(j));
    multiply(own, b.cols_from(panels.start(j) + own.cols), lower.below_diagonal(j), -1, Store::add);
    backward_rows(own, lower.tile(j, j));
    workers.checkpoint();
  }
}

template <class T>
void solve_columns(const LowerMatrix<T>& lower, View<T> b, Workers& workers) {
  const Partition& panels = lower.panels();
  for (Index j = 0; j < panels.count(); ++j) {
    const auto tile = as_eigen(lower.tile(j, j));
    const View<T> own = b.row_range(panels.start(j), panels.size(j));
    for (Index c = 0; c < b.cols; ++c) {
      auto x = as_eigen(own).col(c);
      for (Index i = 0, rest = own.rows - 1; rest >= 0; ++i, --rest) {
        x(i) /= tile(i, i);
        x.tail(rest) -= x(i) * tile.col(i).tail(rest);
      }
    }
    multiply(b.rows_from(panels.start(j) + own.rows), lower.below_diagonal(j), own, -1, Store::add,
             workers);
  }
  for (Index j = panels.count() - 1; j >= 0; --j) {
    const auto tile = as_eigen(lower.tile(j, j));
    const View<T> own = b.row_range(panels.start(j), panels.size(j));
    multiply(own, lower.below_diagonal(j).transposed(), b.rows_from(panels.start(j) + own.rows), -1,
             Store::add, workers);
    for (Index c = 0; c < b.cols; ++c) {
      auto x = as_eigen(own).col(c);
      for (Index i = own.rows - 1, rest = 0; i >= 0; --i, ++rest) {
        x(i) = (x(i) - x.tail(rest).dot(tile.col(i).tail(rest))) / tile(i, i);
      }
    }
  }
}

// Rows of L^-T from panel j on, which are zero to the left of it.
void invert_strip(View<double> strip, const LowerMatrix<double>& lower, Index j, Workers& workers) {
  as_eigen(strip).setIdentity();
  forward_rows(strip, lower, lower.panels().start(j), lower.size(), workers);
}

}  // namespace

template <class T>
bool factor_square(View<T> a) {
  if (a.rows <= 16) return factor_unblocked(a);
  const Index half = (a.rows / 2 + 7) / 8 * 8, rest = a.rows - half;
  const View<T> top = a.block(0, 0, half, half), side = a.block(half, 0, rest, half);
  const View<T> corner = a.block(half, half, rest, rest);
  if (!factor_square(top)) return false;
  forward_rows(side, top);
  multiply(corner, side, side.transposed(), -1, Store::add_lower);
  return factor_square(corner);
}

template <class T>
bool factor(LowerMatrix<T>& a, Workers& workers) {
  const Partition& panels = a.panels();
  workers.begin_stage("Factoring", flops(a.size(), a.size(), a.size()) / 3);
  bool positive = a.size() == 0 || factor_square(a.tile(0, 0));
  for (Index k = 0; positive && k + 1 < panels.count(); ++k) {
    const View<T> side = a.below_diagonal(k);
    const Index next = panels.start(k + 1);
    const double solve_cost = flops(side.rows, side.cols, side.cols);
    const Partition strips = row_strips(side.rows, workers.lanes({side.rows, solve_cost}));
    workers.run({strips.count(), solve_cost}, [&](Index s) {
      forward_rows(side.row_range(strips.start(s), strips.size(s)), a.tile(k, k));
    });
    // The first block holds the next diagonal tile, which is factored while the others update.
    const Job update{0, flops(side.rows, side.rows, side.cols)};
    a.for_each_block(k + 1, update, workers, [&](Index row, Index col, View<T> block) {
      multiply(block, side.row_range(row - next, block.rows),
               side.row_range(col - next, block.cols).transposed(), -1,
               row == col ? Store::add_lower : Store::add);
      if (row == next) positive = factor_square(a.tile(k + 1, k + 1));
    });
  }
  return positive;
}

template <class T>
void forward_rows(View<T> b, Input<T> lower) {
  for (Index j = 0; j < b.cols; j += Scratch::kSide) {
    const Index width = std::min(Scratch::kSide, b.cols - j);
    const View<T> own = b.col_range(j, width);
    if (j > 0) {
      multiply(own, b.col_range(0, j), lower.block(j, 0, width, j).transposed(), -1, Store::add);
    }
    simd::algebra<T>().solve_right(own, lower.block(j, j, width, width));
  }
}

// Read from its last row and column backwards, L' is a lower triangle too.
template <class T>
void backward_rows(View<T> b, Input<T> lower) {
  forward_rows(b.cols_reversed(), lower.cols_reversed().transposed().cols_reversed());
}

template <class T>
void forward_rows(View<T> b, const LowerMatrix<T>& lower, Index first, Index last,
                  Workers& workers) {
  while (first < last) {
    const View<T> panel = lower.panel_from(first);
    const Index width = std::min(panel.cols, last - first);
    const View<T> own = b.col_range(0, width);
    b = b.cols_from(width);
    forward_rows(own, panel.block(0, 0, width, width));
    multiply(b, own, panel.col_range(0, width).rows_from(width).transposed(), -1, Store::add);
    first += width;
    workers.checkpoint();
  }
}

template <class T>
void solve_rows(View<T> b, const LowerMatrix<T>& lower, bool backward, Workers& workers) {
  const double cost = flops(b.rows, b.cols, b.cols);
  const Partition strips = row_strips(b.rows, workers.lanes({b.rows, cost}));
  workers.run({strips.count(), cost}, [&](Index s) {
    const View<T> strip = b.row_range(strips.start(s), strips.size(s));
    if (backward) return backward_panels(strip, lower, workers);
    forward_rows(strip, lower, 0, lower.size(), workers);
  });
}

template <class T>
void solve(const LowerMatrix<T>& lower, View<T> b, Workers& workers) {
  if (b.cols <= kFewColumns) return solve_columns(lower, b, workers);
  const Buffer<T> storage(b.rows * b.cols);
  const View<T> rows = column_major(storage.data(), b.cols, b.rows);
  copy_transposed(b, rows);
  solve_rows(rows, lower, false, workers);
  solve_rows(rows, lower, true, workers);
  copy_transposed(rows, b);
}

double log_determinant(const LowerMatrix<double>& lower) {
  double sum = 0;
  for (Index i = 0; i < lower.size(); ++i) sum += std::log(lower.diagonal(i));
  return 2 * sum;
}

void invert(LowerMatrix<double>& lower, Workers& workers) {
  const Partition& panels = lower.panels();
  const Index n = lower.size();
  const double third = flops(n, n, n) / 3;
  workers.begin_stage("Inverting", 2 * third);
  const LowerMatrix<double> storage(n);  // a panel has room for the transposed shape too
  const auto strip = [&](Index j) {
    return column_major(storage.panel(j).data, panels.size(j), n - panels.start(j));
  };
  workers.run({panels.count(), third}, [&](Index j) { invert_strip(strip(j), lower, j, workers); });
  lower.for_each_block(0, {0, third}, workers, [&](Index row, Index col, View<double> block) {
    const Index j = col / panels.step;
    for (Index i = row / panels.step; panels.start(i) < row + block.rows; ++i) {
      if (i == j) as_eigen(lower.tile(j, j)).setZero();
      multiply(lower.tile(i, j), strip(i), strip(j).cols_from(panels.start(i - j)).transposed(), 1,
               i == j ? Store::add_lower : Store::overwrite);
    }
  });
}

Vector inverse_diagonal(const LowerMatrix<double>& lower, Workers& workers) {
  const Partition& panels = lower.panels();
  const Index n = lower.size();
  const Job job{panels.count(), flops(n, n, n) / 3};
  workers.begin_stage("Inverting", job.flops);
  Vector diagonal = Vector::Zero(n);
  workers.run(job, [&](Index j) {
    Matrix strip(panels.size(j), n - panels.start(j));
    invert_strip(view(strip), lower, j, workers);
    for (Index k = 0; k < strip.cols(); ++k) {
      diagonal.segment(panels.start(j), strip.rows()) += strip.col(k).cwiseAbs2();
    }
  });
  return diagonal;
}

template bool factor_square(View<double>);
template bool factor(LowerMatrix<float>&, Workers&);
template bool factor(LowerMatrix<double>&, Workers&);
template void forward_rows(View<double>, Input<double>);
template void backward_rows(View<double>, Input<double>);
template void forward_rows(View<double>, const LowerMatrix<double>&, Index, Index, Workers&);
template void solve_rows(View<double>, const LowerMatrix<double>&, bool, Workers&);
template void solve(const LowerMatrix<float>&, View<float>, Workers&);
template void solve(const LowerMatrix<double>&, View<double>, Workers&);

}  // namespace kernridge
