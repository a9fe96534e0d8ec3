#include "solvers/shifted.h"

#include "linalg/small.h"

namespace kernridge {

ShiftedDual::ShiftedDual(const DualProblem& problem, Workers& workers)
    : factor_(problem.y.rows),
      roots_(as_eigen(problem.noise).cwiseSqrt()),
      basis_(as_eigen(problem.basis)),
      y_(as_eigen(problem.y)) {
  KernelSystem(problem.kernel, problem.noise).write(factor_, workers);
  if (!factor(factor_, workers)) return;
  Matrix pulled = basis_;
  kernridge::solve(factor_, view(pulled), workers);
  Matrix coupling = cross(basis_, pulled);
  if (!factor_square(view(coupling))) return;
  estimator_ = solve_with(coupling, pulled.transpose()).transpose();
  const Matrix beyond_basis = y_ - times(basis_, cross(basis_, y_));
  steps_.push_back(normalized(roots_.cwiseInverse().asDiagonal() * beyond_basis));
}

ShiftedDual::Step ShiftedDual::normalized(const Matrix& vectors) {
  const Each norm = vectors.colwise().norm();
  return {vectors.array().rowwise() / norm.max(1e-300), norm, {}};
}

// Lost orthogonality spoils neither the recurrence nor its residuals, so it is not restored.
void ShiftedDual::extend(Workers& workers) {
  Step& last = steps_.back();
  Matrix image = roots_.asDiagonal() * last.vectors;
  image -= times(basis_, cross(estimator_, image));
  kernridge::solve(factor_, view(image), workers);
  image.array().colwise() *= roots_.array();
  if (steps_.size() > 1) image.array() -= steps_.end()[-2].vectors.array().rowwise() * last.norm;
  last.diagonal = image.cwiseProduct(last.vectors).colwise().sum();
  image.array() -= last.vectors.array().rowwise() * last.diagonal;
  steps_.push_back(normalized(image));
}

std::optional<ShiftedDual::Solution> ShiftedDual::solve(double shift, double tolerance,
                                                        Index max_steps, Workers& workers) {
  if (steps_.empty()) return {};
  workers.begin_stage("Iterating", flops(2 * max_steps, y_.rows(), y_.size()));
  // Forward elimination on the tridiagonal system. What it carries to the next row is the residual.
  std::vector<Each> z, multipliers;
  Each residual = steps_[0].norm;
  while (!(residual.abs() <= tolerance * steps_[0].norm).all()) {
    const std::size_t k = z.size();
    if (static_cast<Index>(k) == max_steps) return {};
    if (k + 1 == steps_.size()) extend(workers);
    Each pivot = 1 + shift * steps_[k].diagonal;
    if (k > 0) pivot -= shift * steps_[k].norm * multipliers.back();
    z.emplace_back(residual / pivot);
    multipliers.emplace_back(shift * steps_[k + 1].norm / pivot);
    residual *= -multipliers.back();
  }
  for (std::size_t k = z.size(); k > 1; --k) z[k - 2] -= multipliers[k - 2] * z[k - 1];
  return assemble(z, shift);
}

ShiftedDual::Solution ShiftedDual::assemble(const std::vector<Each>& z, double shift) const {
  Matrix image = Matrix::Zero(y_.rows(), y_.cols());  // P z
  for (std::size_t k = 0; k <= z.size(); ++k) {
    Each share = Each::Zero(y_.cols());
    if (k > 0) share += steps_[k].norm * z[k - 1];
    if (k < z.size()) share += steps_[k].diagonal * z[k];
    if (k + 1 < z.size()) share += steps_[k + 1].norm * z[k + 1];
    image.array() += steps_[k].vectors.array().rowwise() * share;
  }
  return {roots_.cwiseInverse().asDiagonal() * image,
          cross(estimator_, y_ - shift * roots_.asDiagonal() * image)};
}

}  // namespace kernridge
