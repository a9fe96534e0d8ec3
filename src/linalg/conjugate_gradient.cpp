#include "linalg/conjugate_gradient.h"

#include <limits>
#include <utility>

#include "linalg/small.h"

namespace kernridge {

ConjugateGradient::ConjugateGradient(Operator product, Matrix basis, const Matrix& y,
                                     double tolerance)
    : product_(std::move(product)), basis_(std::move(basis)), y_(y), tolerance_(tolerance) {
  restart();
}

void ConjugateGradient::restart() {
  solution_.setZero(y_.rows(), y_.cols());
  coefficients_.setZero(basis_.cols(), y_.cols());
  residuals_ = y_;
  move_residuals_to_basis();
  initial_norms_ = residuals_.colwise().norm().cwiseMax(std::numeric_limits<double>::min());
}

void ConjugateGradient::move_residuals_to_basis() {
  const Matrix share = cross(basis_, residuals_);
  coefficients_ += share;
  residuals_ -= times(basis_, share);
}

double ConjugateGradient::relative_residual() const {
  const Vector ratios = residuals_.colwise().norm().transpose().cwiseQuotient(initial_norms_);
  return ratios.allFinite() ? ratios.maxCoeff() : std::numeric_limits<double>::infinity();
}

bool ConjugateGradient::run(const Operator& preconditioner, const Patience& patience) {
  if (relative_residual() <= tolerance_) return true;
  // Corrections are kept orthogonal to Q in the preconditioner's own geometry.
  const Matrix pulled = basis_.cols() > 0 ? preconditioner(basis_) : basis_;
  Matrix coupling = cross(basis_, pulled);
  if (!factor_square(view(coupling))) return false;

  Matrix directions, images;
  Vector curvatures(y_.cols());
  for (Index steps = 0; patience(steps, relative_residual()); ++steps, ++iterations_) {
    Matrix next = preconditioner(residuals_);
    next -= times(pulled, solve_with(coupling, cross(basis_, next)));
    next -= times(basis_, cross(basis_, next));
    // The flexible form, because a single-precision preconditioner is not quite linear.
    for (Index j = 0; steps > 0 && j < next.cols(); ++j) {
      if (curvatures(j) <= 0) continue;
      next.col(j) -= next.col(j).dot(images.col(j)) / curvatures(j) * directions.col(j);
    }
    directions = std::move(next);
    images = product_(directions);
    for (Index j = 0; j < directions.cols(); ++j) {
      curvatures(j) = directions.col(j).dot(images.col(j));
      if (!(curvatures(j) > 0)) {
        if (residuals_.col(j).norm() <= tolerance_ * initial_norms_(j)) continue;
        return false;
      }
      const double length = directions.col(j).dot(residuals_.col(j)) / curvatures(j);
      solution_.col(j) += length * directions.col(j);
      residuals_.col(j) -= length * images.col(j);
    }
    move_residuals_to_basis();
    if (relative_residual() <= tolerance_) {
      ++iterations_;
      return true;
    }
  }
  return false;
}

}  // namespace kernridge
