#include "linalg/tridiagonal.h"

#include <cmath>
#include <limits>

#include "linalg/householder.h"
#include "linalg/small.h"

namespace kernridge {
namespace {

constexpr Index kDelayed = 16;  // reflectors whose updates are applied together

// The first touch of fresh memory is worth sharing.
void set_zero(View<double> matrix, Workers& workers) {
  const Partition runs{matrix.cols, kBlockUnit};
  workers.run({runs.count(), streaming_flops(matrix.rows, matrix.cols)}, [&](Index run) {
    as_eigen(matrix.col_range(runs.start(run), runs.size(run))).setZero();
  });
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

constexpr Index kReflectorBlock = 2 * kBlockUnit;

void reflect_rows(View<double> rows, Input<double> reflectors, Index first, bool backward,
                  Workers& workers) {
  const Index height = reflectors.rows - first;
  const Input<double> v = reflectors.block(first, first, height, std::min(height, kReflectorBlock));
  Matrix turned(v.cols, v.rows);
  copy_transposed(v, view(turned));
  const Matrix coupling = reflector_coupling(view(turned));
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

// Forming the blocks would cost more than applying the reflectors one by one.
void rotate_few_rows(View<double> rows, Input<double> reflectors, bool backward) {
  const Index n = reflectors.rows;
  Matrix columns = as_eigen(rows).transpose();
  for (Index step = 0; step < n; ++step) {
    const Index k = backward ? n - 1 - step : step;
    reflect_columns(reflectors.block(k, k, n - k, 1), view(columns).rows_from(k));
  }
  as_eigen(rows) = columns.transpose();
}

}  // namespace

// Reflector k acts on rows k and later. It clears constraint k or, after those, column k - 1.
Tridiagonal tridiagonalize(LowerMatrix<double>& a, Matrix constraints, View<double> reflectors,
                           Workers& workers) {
  const Index n = a.size(), p = constraints.cols();
  workers.begin_stage("Reducing", 4 * flops(n, n, n) / 3);
  Tridiagonal result{Vector(n - p), Vector::Zero(n - p)};
  PendingUpdate pending{Matrix(n, 2 * kDelayed), Matrix(n, 2 * kDelayed)};
  set_zero(reflectors, workers);
  for (Index k = 0; k < n; ++k) {
    if (k == p) continue;
    const View<double> v = reflectors.block(k, k, n - k, 1);
    if (k < p) {
      as_eigen(v) = constraints.block(k, k, n - k, 1);
      make_reflector(v);
      reflect_columns(v, view(constraints).rows_from(k).cols_from(k + 1));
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

void rotate_rows(View<double> rows, Input<double> reflectors, bool backward, Workers& workers) {
  if (rows.rows <= kFewColumns) return rotate_few_rows(rows, reflectors, backward);
  const Partition blocks{reflectors.rows, kReflectorBlock};
  workers.begin_stage("Rotating", 2 * flops(rows.rows, blocks.total, blocks.total));
  for (Index step = 0; step < blocks.count(); ++step) {
    const Index b = backward ? blocks.count() - 1 - step : step;
    reflect_rows(rows, reflectors, blocks.start(b), backward, workers);
  }
}

// Rows above a block of reflectors are still those of the identity, which it leaves alone.
void write_rotation(View<double> out, Input<double> reflectors, Workers& workers) {
  const Partition blocks{reflectors.rows, kReflectorBlock};
  workers.begin_stage("Rotating", 4 * flops(out.rows, out.rows, out.rows) / 3);
  set_zero(out, workers);
  as_eigen(out).diagonal().setOnes();
  for (Index b = blocks.count() - 1; b >= 0; --b) {
    reflect_rows(out.rows_from(blocks.start(b)), reflectors, blocks.start(b), true, workers);
  }
}

ShiftedFactors::ShiftedFactors(const Tridiagonal& matrix, const Each& shifts) {
  const Index n = matrix.diagonal.size();
  multipliers.resize(kCount, n);
  inverse_pivots.resize(kCount, n);
  Each inverse = Each::Zero(), pivot_slope = inverse, least = Each::Ones(), product = least;
  log_ratio = inverse_trace = inverse;
  for (Index i = 0; i < n; ++i) {
    const Each multiplier = matrix.off_diagonal(i) * inverse;
    const Each pivot = matrix.diagonal(i) + shifts - multiplier * matrix.off_diagonal(i);
    least = least.min(pivot);
    multipliers.col(i) = multiplier;
    inverse_pivots.col(i) = inverse = pivot.inverse();
    // The trace of the inverse is the derivative of the log determinant in the shift.
    pivot_slope = 1 + multiplier.square() * pivot_slope;
    inverse_trace += pivot_slope * inverse;
    product *= shifts * inverse;
    if (i + 1 == n || product.minCoeff() < 1e-150) {
      log_ratio -= product.log();
      product.setOnes();
    }
  }
  for (int k = 0; k < kCount; ++k) {
    if (!(least(k) > 0)) inverse_pivots.row(k).fill(std::numeric_limits<double>::quiet_NaN());
  }
}

ShiftedFactors::Each ShiftedFactors::solve(Series& b) const {
  Each carried = Each::Zero(), fit = carried;
  for (Index i = 0; i < b.cols(); ++i) {
    carried = b.col(i) - multipliers.col(i) * carried;
    b.col(i) = carried * inverse_pivots.col(i);
    fit += carried * b.col(i);
  }
  for (Index i = b.cols() - 1; i > 0; --i) b.col(i - 1) -= multipliers.col(i) * b.col(i);
  return fit;
}

Matrix ShiftedFactors::whiten(Input<double> rows) const {
  Matrix whitened(rows.rows, rows.cols);
  Vector carried = Vector::Zero(rows.rows);
  for (Index j = 0; j < rows.cols; ++j) {
    carried = as_eigen(rows).col(j) - multipliers(0, j) * carried;
    whitened.col(j) = carried * std::sqrt(inverse_pivots(0, j));
  }
  return whitened;
}

}  // namespace kernridge
