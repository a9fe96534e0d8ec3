// The solvers' entry points. They return a status, and R words the conditions.
#include "linalg/cholesky.h"
#include "r_bridge.h"
#include "solvers/dual.h"
#include "solvers/features.h"

using namespace kernridge;
using Rcpp::Named;

namespace {

SEXP describe(const DualSolution& solution) {
  constexpr const char* kOutcomes[] = {"solved", "singular", "indefinite", "unconverged",
                                       "overflow"};
  constexpr const char* kRoutes[] = {"products", "low rank", "single precision",
                                     "double precision"};
  return Rcpp::List::create(Named("outcome") = kOutcomes[static_cast<int>(solution.outcome)],
                            Named("route") = kRoutes[static_cast<int>(solution.route)],
                            Named("coefficients") = to_r(view(solution.coefficients)),
                            Named("basis_coefficients") = to_r(view(solution.basis_coefficients)),
                            Named("unexplained") = to_r(view(solution.unexplained)),
                            Named("residual") = solution.residual,
                            Named("iterations") = static_cast<int>(solution.iterations),
                            Named("rank") = static_cast<int>(solution.rank));
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_solve_dual(SEXP spec, SEXP task, bool may_iterate, bool may_factor, double memory,
                    SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_symmetric_kernel(spec, workers);
  const DualOptions options{may_iterate, may_factor, Rf_asReal(field(control, "tolerance")),
                            Rf_asInteger(field(control, "max_iterations")), memory};
  return describe(solve_dual(read_problem(kernel, task), options, workers));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_solve_by_products(SEXP spec, SEXP task, int max_steps, SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_symmetric_kernel(spec, workers);
  const double tolerance = Rf_asReal(field(control, "tolerance"));
  return describe(solve_by_products(read_problem(kernel, task), tolerance, max_steps, workers));
}

// The packed Cholesky factor of K + diag(noise), or NULL if that is not positive definite.
// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_cholesky(SEXP spec, SEXP noise, SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_symmetric_kernel(spec, workers);
  const Rcpp::NumericVector packed = new_factor(kernel.rows);
  LowerMatrix<double> lower = read_factor(packed, kernel.rows);
  KernelSystem(kernel, read_matrix(noise, kernel.rows, 1)).write(lower, workers);
  return factor(lower, workers) ? SEXP{packed} : R_NilValue;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_primal_gram(SEXP points, SEXP extra, SEXP root_weights, SEXP control) {
  Workers workers = start_workers(control);
  const Input<double> roots = read_matrix(root_weights, kAnySize, 1);
  const auto gram_of = [&](const auto& features, Index rows) {
    require(rows == roots.rows, "sizes do not match");
    return to_r(view(primal_gram(features, read_matrix(extra, rows), roots, workers)));
  };
  if (is_sparse(field(points, "x"))) {
    const SparsePoints features = read_sparse_points(points);
    return gram_of(features, features.x.rows);
  }
  const DenseFeatures features = read_dense_features(points);
  return gram_of(features, features.base.x.rows);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_primal_times(SEXP points, SEXP coefficients, SEXP control) {
  Workers workers = start_workers(control);
  if (is_sparse(field(points, "x"))) {
    const SparsePoints features = read_sparse_points(points);
    return to_r(view(features.times(read_matrix(coefficients, features.x.cols), workers)));
  }
  const DenseFeatures features = read_dense_features(points);
  return to_r(view(primal_times(features, read_matrix(coefficients, features.count), workers)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_nystrom_gram(SEXP spec, SEXP packed, int whitened, SEXP extra, SEXP root_weights,
                      SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_kernel(spec, workers);
  return to_r(view(nystrom_gram(kernel, read_factor(packed, kernel.cols), std::max(0, whitened),
                                read_matrix(extra, kernel.rows),
                                read_matrix(root_weights, kernel.rows, 1), workers)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_whitened_summary(SEXP spec, SEXP packed, SEXP against, SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_kernel(spec, workers);
  return to_r(view(whitened_summary(kernel, read_factor(packed, kernel.cols),
                                    read_matrix(against, kernel.cols), workers)));
}
