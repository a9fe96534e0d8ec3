#include "solvers/path.h"

#include <limits>
#include <optional>

#include "linalg/small.h"

namespace kernridge {

Matrix path_summaries(const Tridiagonal& matrix, const PathPoints& points, View<double> solutions,
                      Workers& workers) {
  const Index n = matrix.diagonal.size();
  const Partition runs{points.count, 32};
  Matrix summaries(points.count, 4);
  workers.run({runs.count(), flops(300, n, points.count)}, [&](Index run) {
    std::optional<ShiftedFactor> factor;
    Vector x(n);
    for (Index i = runs.start(run); i < runs.start(run) + runs.size(run); ++i) {
      if (!factor || points.lambdas[i] != points.lambdas[i - 1]) {
        factor.emplace(matrix, points.lambdas[i]);
      }
      const auto target = as_eigen(points.targets).col(points.columns[i] - 1);
      factor->solve(target.data(), x.data());
      summaries(i, 0) = x.dot(target);
      summaries(i, 1) = x.squaredNorm();
      summaries(i, 2) = factor->log_determinant_ratio();
      summaries(i, 3) = factor->inverse_trace();
      if (!solutions.empty()) as_eigen(solutions).col(i) = x;
    }
  });
  return summaries;
}

Matrix path_diagonals(const Tridiagonal& matrix, Input<double> z, Input<double> lambdas,
                      Workers& workers) {
  std::vector<ShiftedFactor> factors;
  factors.reserve(static_cast<std::size_t>(lambdas.rows));
  for (Index l = 0; l < lambdas.rows; ++l) factors.emplace_back(matrix, lambdas(l, 0));
  const Partition strips{z.rows, kBlockUnit};
  Matrix diagonals(z.rows, lambdas.rows);
  workers.run({strips.count(), flops(30, z.rows, z.cols, lambdas.rows)}, [&](Index s) {
    const Matrix strip = as_eigen(z.row_range(strips.start(s), strips.size(s)));
    for (Index l = 0; l < lambdas.rows; ++l) {
      diagonals.col(l).segment(strips.start(s), strip.rows()) =
          factors.data()[l].whitened_norms(view(strip));
    }
  });
  return diagonals;
}

Matrix path_held_out(const Tridiagonal& matrix, Input<double> z, double lambda, Input<double> a,
                     const std::vector<Index>& fold_starts, Workers& workers) {
  const ShiftedFactor factor(matrix, lambda);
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
