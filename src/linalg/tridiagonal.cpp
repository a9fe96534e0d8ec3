#include "linalg/tridiagonal.h"

#include <cmath>
#include <limits>

#include "linalg/small.h"

namespace kernridge {
namespace {

constexpr Index kDelayed = 32;  // reflectors whose updates are applied together

// Turns x into the v for which (I - v v') x is a multiple of the first axis, and returns that.
double make_reflector(View<double> column) {
  auto x = as_eigen(column).col(0);
  const double norm = x.norm();
  if (norm < 1e-140) {
    x.setZero();
    return 0;
  }
  const double image = x(0) > 0 ? -norm : norm;
  x(0) -= image;
  x /= std::sqrt(-image * x(0));
  return image;
}

// a -= V W' + W V' is pending. Columns alternate v, w in `pairs` and w, v in `swapped`.
struct PendingUpdate {
  Matrix pairs, swapped;
  Index width = 0;

  Input<double> left(Index row) const { return view(pairs).rows_from(row).col_range(0, width); }
  Input<double> right(Index row) const { return view(swapped).rows_from(row).col_range(0, width); }

  void add(Index first, Input<double> v, const Matrix& w) {
    pairs.middleCols(width, 2).topRows(first).setZero();
    pairs.col(width).tail(v.rows) = as_eigen(v).col(0);
    pairs.col(width + 1).tail(v.rows) = w.col(0);
    swapped.col(width) = pairs.col(width + 1);
    swapped.col(width + 1) = pairs.col(width);
    width += 2;
  }

  Matrix current_column(const LowerMatrix<double>& a, Index j) const {
    Matrix column = as_eigen(column_major(&a.diagonal(j), a.size() - j, 1));
    const Matrix row = swapped.row(j).head(width).transpose();
    multiply(view(column), left(j), view(row), -1, Store::add);
    return column;
  }

  void flush(LowerMatrix<double>& a, Index first, Workers& workers) {
    const Job job{0, flops(a.size() - first, a.size() - first, width)};
    a.for_each_block(first / a.panels().step, job, workers,
                     [&](Index row, Index col, View<double> block) {
                       multiply(block, left(row).row_range(0, block.rows),
                                right(col).row_range(0, block.cols).transposed(), -1, Store::add);
                     });
    width = 0;
  }
};

}  // namespace

// Reflector k acts on rows k and later. It clears constraint k or, after those, column k - 1.
Tridiagonal tridiagonalize(LowerMatrix<double>& a, Matrix constraints, View<double> reflectors,
                           Workers& workers) {
  const Index n = a.size(), p = constraints.cols();
  workers.begin_stage("Reducing", 4 * flops(n, n, n) / 3);
  Tridiagonal result{Vector(n - p), Vector::Zero(n - p)};
  PendingUpdate pending{Matrix(n, 2 * kDelayed), Matrix(n, 2 * kDelayed)};
  as_eigen(reflectors).setZero();
  for (Index k = 0; k < n; ++k) {
    if (k == p) continue;
    const View<double> v = reflectors.block(k, k, n - k, 1);
    if (k < p) {
      as_eigen(v) = constraints.block(k, k, n - k, 1);
      make_reflector(v);
      const View<double> later = view(constraints).rows_from(k).cols_from(k + 1);
      const Matrix shares = times(later.transposed(), v);
      as_eigen(later) -= times(v, view(shares).transposed());
    } else {
      const Matrix column = pending.current_column(a, k - 1);
      result.diagonal(k - 1 - p) = column(0);
      as_eigen(v) = column.bottomRows(n - k);
      result.off_diagonal(k - p) = make_reflector(v);
    }
    Matrix w = multiply_symmetric(a, k, v, workers);
    const Matrix overlap = times(pending.right(k).transposed(), v);
    multiply(view(w), pending.left(k), view(overlap), -1, Store::add);
    w -= 0.5 * w.col(0).dot(as_eigen(v).col(0)) * as_eigen(v);
    pending.add(k, v, w);
    if (pending.width == 2 * kDelayed) pending.flush(a, k, workers);
  }
  if (n > p) result.diagonal(n - 1 - p) = pending.current_column(a, n - 1)(0);
  return result;
}

// A block of reflectors multiplies to I - V L^-T V', where L is V'V with a unit diagonal.
void rotate_rows(View<double> rows, Input<double> reflectors, bool backward, Workers& workers) {
  const Index n = reflectors.rows;
  const Partition blocks{n, 2 * kBlockUnit};
  workers.begin_stage("Rotating", 2 * flops(rows.rows, n, n));
  for (Index step = 0; step < blocks.count(); ++step) {
    const Index b = backward ? blocks.count() - 1 - step : step, first = blocks.start(b);
    const Input<double> v = reflectors.block(first, first, n - first, blocks.size(b));
    Matrix turned(v.cols, v.rows);
    copy_transposed(v, view(turned));
    Matrix coupling = times(view(turned), view(turned).transposed());
    coupling.diagonal().setOnes();
    const double cost = 4 * flops(rows.rows, v.rows, v.cols);
    const Partition strips = row_strips(rows.rows, workers.lanes({rows.rows, cost}));
    workers.run({strips.count(), cost}, [&](Index s) {
      const View<double> strip = rows.block(strips.start(s), first, strips.size(s), v.rows);
      Matrix shares = times(strip, view(turned).transposed());
      if (backward) {
        backward_rows(view(shares), view(coupling));
      } else {
        forward_rows(view(shares), view(coupling));
      }
      multiply(strip, view(shares), v.transposed(), -1, Store::add);
    });
  }
}

ShiftedFactor::ShiftedFactor(const Tridiagonal& matrix, double shift)
    : multipliers_(matrix.diagonal.size()), inverse_pivots_(matrix.diagonal.size()) {
  double inverse = 0, pivot_slope = 0, product = 1;
  for (Index i = 0; i < multipliers_.size(); ++i) {
    const double multiplier = matrix.off_diagonal(i) * inverse;
    const double pivot = matrix.diagonal(i) + shift - multiplier * matrix.off_diagonal(i);
    inverse = pivot > 0 ? 1 / pivot : std::numeric_limits<double>::quiet_NaN();
    multipliers_(i) = multiplier;
    inverse_pivots_(i) = inverse;
    // The trace of the inverse is the derivative of the log determinant in the shift.
    pivot_slope = 1 + multiplier * multiplier * pivot_slope;
    inverse_trace_ += pivot_slope * inverse;
    product *= shift * inverse;
    if (product < 1e-150) {
      log_ratio_ -= std::log(product);
      product = 1;
    }
  }
  log_ratio_ -= std::log(product);
}

void ShiftedFactor::solve(const double* b, double* x) const {
  const Index n = multipliers_.size();
  double carried = 0;
  for (Index i = 0; i < n; ++i) {
    carried = b[i] - multipliers_(i) * carried;
    x[i] = carried * inverse_pivots_(i);
  }
  for (Index i = n - 1; i > 0; --i) x[i - 1] -= multipliers_(i) * x[i];
}

Matrix ShiftedFactor::whiten(Input<double> rows) const {
  Matrix whitened(rows.rows, rows.cols);
  Vector carried = Vector::Zero(rows.rows);
  for (Index j = 0; j < rows.cols; ++j) {
    carried = as_eigen(rows).col(j) - multipliers_(j) * carried;
    whitened.col(j) = carried * std::sqrt(inverse_pivots_(j));
  }
  return whitened;
}

Vector ShiftedFactor::whitened_norms(Input<double> rows) const {
  Vector carried = Vector::Zero(rows.rows), norms = carried;
  for (Index j = 0; j < rows.cols; ++j) {
    carried = as_eigen(rows).col(j) - multipliers_(j) * carried;
    norms += carried.cwiseAbs2() * inverse_pivots_(j);
  }
  return norms;
}

}  // namespace kernridge
