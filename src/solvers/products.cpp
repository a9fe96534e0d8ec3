#include "linalg/small.h"
#include "solvers/dual.h"

namespace kernridge {

DualSolution solve_by_products(const DualProblem& problem, double tolerance, Index max_steps,
                               Workers& workers) {
  const KernelSystem system(problem.kernel, problem.noise);
  const Matrix y = as_eigen(problem.y), basis = as_eigen(problem.basis);
  const Vector precision = as_eigen(problem.noise).cwiseInverse();
  ConjugateGradient solver([&](const Matrix& v) { return system.times(v, workers); }, basis, y,
                           tolerance);
  workers.begin_stage("Iterating", 100 * system.product_cost(y.cols()));
  bool solved = solver.run([&](const Matrix& b) -> Matrix { return precision.asDiagonal() * b; },
                           [&](Index steps, double) { return steps < max_steps; });
  // At a tiny lambda the products cancel, which only residuals computed afresh can show.
  const Matrix residuals =
      y - system.times(solver.solution(), workers) - times(basis, solver.basis_coefficients());
  const double allowed = 3 * std::max(tolerance, 1e-12);
  solved =
      solved && (residuals.colwise().norm().array() <= allowed * y.colwise().norm().array()).all();
  return {solved ? Outcome::solved : Outcome::unconverged,
          Route::products,
          solver.solution(),
          solver.basis_coefficients(),
          residuals,
          solver.relative_residual(),
          solver.iterations(),
          0};
}

}  // namespace kernridge
