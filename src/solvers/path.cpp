#include "solvers/path.h"

#include <limits>
#include <optional>

#include "linalg/small.h"

namespace kernridge {

namespace {

using Each = ShiftedFactors::Each;
constexpr Index kSideBySide = ShiftedFactors::kCount;

// The lambdas from `first` on, with the last repeated to fill up.
Each next_lambdas(const double* lambdas, Index first, Index count) {
  Each shifts;
  for (Index k = 0; k < kSideBySide; ++k) shifts(k) = lambdas[std::min(first + k, count - 1)];
  return shifts;
}

}  // namespace

Matrix path_summaries(const Tridiagonal& matrix, const PathPoints& points, View<double> solutions,
                      Workers& workers) {
  const Index n = matrix.diagonal.size();
  const Partition runs{points.count, 16 * kSideBySide};
  Matrix summaries(points.count, 4);
  workers.run({runs.count(), flops(100, n, points.count)}, [&](Index run) {
    std::optional<ShiftedFactors> factors;
    Each factored = Each::Zero();
    ShiftedFactors::Series x(kSideBySide, n);
    const Index end = runs.start(run) + runs.size(run);
    for (Index first = runs.start(run); first < end; first += kSideBySide) {
      const Each shifts = next_lambdas(points.lambdas, first, end);
      if (!factors || (shifts != factored).any()) factors.emplace(matrix, factored = shifts);
      for (Index k = 0; k < kSideBySide; ++k) {
        x.row(k) = as_eigen(points.targets).col(points.columns[std::min(first + k, end - 1)] - 1);
      }
      const Each fit = factors->solve(x);
      Each size = Each::Zero();
      for (Index i = 0; i < n; ++i) size += x.col(i).square();
      for (Index k = 0; k < std::min(kSideBySide, end - first); ++k) {
        summaries.row(first + k) << fit(k), size(k), factors->log_ratio(k),
            factors->inverse_trace(k);
        if (!solutions.empty()) as_eigen(solutions).col(first + k) = x.row(k);
      }
    }
  });
  return summaries;
}

Matrix path_diagonals(const Tridiagonal& matrix, Input<double> z, Input<double> lambdas,
                      Workers& workers) {
  Matrix multipliers(z.cols, lambdas.rows), weights(z.cols, lambdas.rows);
  for (Index first = 0; first < lambdas.rows; first += kSideBySide) {
    const ShiftedFactors factors(matrix, next_lambdas(lambdas.data, first, lambdas.rows));
    for (Index k = 0; k < std::min(kSideBySide, lambdas.rows - first); ++k) {
      multipliers.col(first + k) = factors.multipliers.row(k);
      weights.col(first + k) = factors.inverse_pivots.row(k);
    }
  }
  const Partition strips{z.rows, kBlockUnit};
  Matrix diagonals(z.rows, lambdas.rows);
  workers.run({strips.count(), flops(6, z.rows, z.cols, lambdas.rows + 5)}, [&](Index s) {
    const Matrix strip = as_eigen(z.row_range(strips.start(s), strips.size(s)));
    for (Index l = 0; l < lambdas.rows; ++l) {
      simd::active().recurrence_norms(view(strip), multipliers.col(l).data(), weights.col(l).data(),
                                      &diagonals(strips.start(s), l));
    }
  });
  return diagonals;
}

Matrix path_held_out(const Tridiagonal& matrix, Input<double> z, double lambda, Input<double> a,
                     const std::vector<Index>& fold_starts, Workers& workers) {
  const ShiftedFactors factor(matrix, Each::Constant(lambda));
  const Index folds = static_cast<Index>(fold_starts.size()) - 1;
  Matrix errors = Matrix::Constant(a.rows, a.cols, std::numeric_limits<double>::quiet_NaN());
  workers.run({folds, flops(z.rows, z.cols, 30 + z.rows / folds)}, [&](Index f) {
    const Index first = fold_starts.data()[f], size = fold_starts.data()[f + 1] - first;
    const Matrix rows = factor.whiten(z.row_range(first, size));
    Matrix block = Matrix::Zero(size, size);
    multiply(view(block), view(rows), view(rows).transposed(), 1, Store::add_lower);
    if (factor_square(view(block))) {
      errors.middleRows(first, size) = solve_with(block, as_eigen(a.row_range(first, size)));
    }
  });
  return errors;
}

}  // namespace kernridge
