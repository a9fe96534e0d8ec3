#pragma once

#include <optional>

#include "solvers/dual.h"

namespace kernridge {

// Solves a dual problem for many multiples of its noise D, from one Cholesky factor.
//
// Let P map D^-1/2 y to D^1/2 a, where a holds the dual coefficients of y. With the noise
// (1 + shift) D they are D^-1/2 P z, where (I + shift P) z = D^-1/2 y. The Krylov space of P is the
// same for every shift, so its Lanczos vectors are computed once, as they are needed. Each costs
// n^2, where another factor would cost n^3 / 3.
class ShiftedDual {
 public:
  struct Solution {
    Matrix coefficients, basis_coefficients;
  };

  ShiftedDual(const DualProblem& problem, Workers& workers);

  // Uses the fewest vectors that meet the tolerance, so that earlier requests don't change the
  // answer. There is none if the factor failed, or if more than `max_steps` would be needed.
  std::optional<Solution> solve(double shift, double tolerance, Index max_steps, Workers& workers);

 private:
  using Each = Eigen::Array<double, 1, Eigen::Dynamic>;  // a number for each response

  // P takes `vectors` to `diagonal` times them, plus each neighbour times the later one's `norm`.
  struct Step {
    Matrix vectors;
    Each norm, diagonal;
  };

  static Step normalized(const Matrix& vectors);
  void extend(Workers& workers);
  Solution assemble(const std::vector<Each>& z, double shift) const;

  LowerMatrix<double> factor_;
  Vector roots_;  // of the noise
  Matrix basis_, y_;
  Matrix estimator_;  // its transpose maps y to the basis coefficients
  std::vector<Step> steps_;
};

}  // namespace kernridge
