#pragma once

#include <functional>

#include "core/matrix.h"

namespace kernridge {

// Solves A x + Q b = y subject to Q'x = 0, for a positive definite A and orthonormal columns Q.
// The columns of y are separate problems that share each product with A. Progress is kept
// between runs, so a run that stalls can be continued with a better preconditioner.
class ConjugateGradient {
 public:
  using Operator = std::function<Matrix(const Matrix&)>;
  // Given the steps of this run so far and the relative residual, says whether to go on.
  using Patience = std::function<bool(Index steps, double residual)>;

  ConjugateGradient(Operator product, Matrix basis, const Matrix& y, double tolerance);

  // Returns whether the tolerance was reached.
  bool run(const Operator& preconditioner, const Patience& patience);
  void restart();

  const Matrix& solution() const { return solution_; }
  const Matrix& basis_coefficients() const { return coefficients_; }
  const Matrix& residuals() const { return residuals_; }
  double relative_residual() const;
  Index iterations() const { return iterations_; }

 private:
  void move_residuals_to_basis();

  Operator product_;
  Matrix basis_;
  const Matrix& y_;
  double tolerance_;
  Matrix solution_, coefficients_, residuals_;
  Vector initial_norms_;
  Index iterations_ = 0;
};

}  // namespace kernridge
