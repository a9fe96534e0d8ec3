#include "solvers/criteria.h"

#include <cmath>
#include <limits>

#include "kernels/system.h"
#include "linalg/small.h"

namespace kernridge {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The value, and its derivative in A: multiple * (the matrix left in `work`) + left right'.
struct Sensitivity {
  double value = kInfinity;
  double multiple = 1;
  Matrix left, right;
};

struct Projection {
  Matrix absorbed;  // P = A^-1 - absorbed absorbed'
  Matrix a;
  double log_determinant = 0;
};

bool project(const TuningProblem& problem, const LowerMatrix<double>& lower, Projection& result,
             Workers& workers) {
  const Index p = problem.basis.cols, k = problem.y.cols;
  Matrix solved(lower.size(), p + k);
  solved.leftCols(p) = as_eigen(problem.basis);
  solved.rightCols(k) = as_eigen(problem.y);
  solve(lower, view(solved), workers);
  result.absorbed = solved.leftCols(p);
  Matrix coupling = times(problem.basis.transposed(), view(result.absorbed));
  if (!factor_square(view(coupling))) return false;
  forward_rows(view(result.absorbed), view(coupling));
  result.a = solved.rightCols(k) -
             times(result.absorbed, times(view(result.absorbed).transposed(), problem.y));
  result.log_determinant = log_determinant(lower) + 2 * coupling.diagonal().array().log().sum();
  return true;
}

Sensitivity restricted_likelihood(const TuningProblem& problem, const Projection& projection) {
  const Index n = problem.y.rows, p = problem.basis.cols, k = problem.y.cols;
  const Eigen::ArrayXd fits = projection.a.cwiseProduct(as_eigen(problem.y)).colwise().sum();
  Sensitivity result{(flops(n - p) * fits.log().sum() + flops(k) * projection.log_determinant) / 2,
                     flops(k) / 2, Matrix(n, p + k), Matrix(n, p + k)};
  result.left.leftCols(p) = projection.absorbed;
  result.left.rightCols(k) = projection.a;
  result.right.leftCols(p) = -result.multiple * projection.absorbed;
  result.right.rightCols(k) = projection.a * (-flops(n - p) / 2 / fits).matrix().asDiagonal();
  return result;
}

// A criterion of a and of diagonal blocks of P, with its derivatives u in a and -V in the blocks.
struct BlockScore {
  double value = kInfinity;
  Matrix u;
  std::vector<Matrix> blocks;
};

BlockScore generalised_cv(const TuningProblem& problem, const Matrix& full, const Matrix& a) {
  const Vector variances = as_eigen(problem.weights).col(0).cwiseInverse();
  const double n = flops(a.rows()), k = flops(a.cols()), trace = full.diagonal().dot(variances);
  const Matrix scaled = variances.asDiagonal() * a;
  const Eigen::ArrayXd sums = scaled.cwiseProduct(a).colwise().sum();
  BlockScore result{n / 2 * sums.log().sum() - n * k * std::log(trace),
                    scaled * (n / sums).matrix().asDiagonal(),
                    {}};
  for (Index i = 0; i < a.rows(); ++i) {
    result.blocks.emplace_back(Matrix::Constant(1, 1, n * k / trace * variances(i)));
  }
  return result;
}

// A fold's held-out residuals are its block of P solved against its rows of a.
BlockScore held_out(const TuningProblem& problem, const Matrix& full, const Matrix& a) {
  const auto weights = as_eigen(problem.score_weights).col(0);
  const std::vector<Index>& starts = problem.fold_starts;
  Matrix errors = Matrix::Zero(a.rows(), a.cols()), pulled = errors;
  for (std::size_t f = 0; f + 1 < starts.size(); ++f) {
    const Index first = starts[f], size = starts[f + 1] - first;
    if (weights(first) == 0) continue;
    Matrix lower = full.block(first, first, size, size);
    if (!factor_square(view(lower))) return {};
    errors.middleRows(first, size) = solve_with(lower, a.middleRows(first, size));
    pulled.middleRows(first, size) = solve_with(
        lower, weights.segment(first, size).asDiagonal() * errors.middleRows(first, size));
  }
  const double n = flops(a.rows());
  const Eigen::ArrayXd sums = (weights.asDiagonal() * errors.cwiseAbs2()).colwise().sum();
  BlockScore result{n / 2 * sums.log().sum(), pulled * (n / sums).matrix().asDiagonal(), {}};
  for (std::size_t f = 0; f + 1 < starts.size(); ++f) {
    const Index first = starts[f], size = starts[f + 1] - first;
    const Matrix block = times(view(result.u).row_range(first, size),
                               view(errors).row_range(first, size).transposed());
    result.blocks.emplace_back((block + block.transpose()) / 2);
  }
  return result;
}

// As dP = -P dA P, the derivative in A is P V P less the symmetric part of P u a'.
Sensitivity validation(const TuningProblem& problem, const Projection& projection,
                       LowerMatrix<double>& work, bool with_gradient, Workers& workers) {
  const Index n = work.size(), k = problem.y.cols;
  Matrix full(n, n);
  work.copy_symmetric(view(full));
  multiply(view(full), view(projection.absorbed), view(projection.absorbed).transposed(), -1,
           Store::add, workers);
  const BlockScore scored = problem.criterion == Criterion::gcv
                                ? generalised_cv(problem, full, projection.a)
                                : held_out(problem, full, projection.a);
  Sensitivity result{scored.value, 1, Matrix(n, 2 * k), Matrix(n, 2 * k)};
  if (!with_gradient || !std::isfinite(scored.value)) return result;

  Matrix weighted(n, n);
  Index first = 0;
  for (const Matrix& block : scored.blocks) {
    multiply(view(weighted).col_range(first, block.cols()),
             view(full).col_range(first, block.cols()), view(block), 1, Store::overwrite, workers);
    first += block.cols();
  }
  work.for_each_block(0, {0, flops(n, n, n)}, workers, [&](Index row, Index col, View<double> out) {
    multiply(out, view(weighted).row_range(row, out.rows),
             view(full).row_range(col, out.cols).transposed(), 1, Store::overwrite);
  });
  result.left.leftCols(k) = result.right.rightCols(k) = -0.5 * times(full, scored.u);
  result.left.rightCols(k) = result.right.leftCols(k) = projection.a;
  return result;
}

// Copies any block on or below the diagonal tiles, reading across the diagonal where needed.
void read_symmetric(const LowerMatrix<double>& matrix, double multiple, Rows left, Rows right,
                    View<double> out) {
  for (Index j = 0; j < right.count; ++j) {
    const Index above = std::max<Index>(0, right[j] - left.first), count = left.count - above;
    const double* from = &matrix.diagonal(right[j]) + (left[above] - right[j]);
    as_eigen(out).col(j).tail(count) = multiple * Eigen::Map<const Vector>(from, count);
  }
  if (left.first == right.first) mirror_lower(out);
}

}  // namespace

Score score(const TuningProblem& problem, bool with_gradient, Workers& workers) {
  const Vector noise = problem.lambda * as_eigen(problem.weights).col(0).cwiseInverse();
  LowerMatrix<double> work(noise.size());
  KernelSystem(problem.kernel, view(noise)).write(work, workers);
  Projection projection;
  if (!factor(work, workers) || !project(problem, work, projection, workers)) {
    return {kInfinity, 0, {}};
  }
  if (with_gradient || problem.criterion != Criterion::reml) invert(work, workers);
  const Sensitivity slope = problem.criterion == Criterion::reml
                                ? restricted_likelihood(problem, projection)
                                : validation(problem, projection, work, with_gradient, workers);
  if (!std::isfinite(slope.value)) return {kInfinity, 0, {}};
  if (!with_gradient) return {slope.value, 0, {}};

  Vector diagonal = slope.left.cwiseProduct(slope.right).rowwise().sum();
  for (Index i = 0; i < noise.size(); ++i) diagonal(i) += slope.multiple * work.diagonal(i);
  const auto derivative = [&](Rows left, Rows right, View<double> out) {
    read_symmetric(work, slope.multiple, left, right, out);
    multiply(out, view(slope.left).row_range(left.first, left.count),
             view(slope.right).row_range(right.first, right.count).transposed(), 1, Store::add);
  };
  return {slope.value, diagonal.dot(noise), kernel_gradient(problem.kernel, derivative, workers)};
}

}  // namespace kernridge
