// A ShiftedDual that R keeps between calls. Its factor is outside R's heap, where an allocation of
// that size sets off a garbage collection that costs more than the factor. So R can't tell how much
// it holds, and must release it.
#include "r_bridge.h"
#include "solvers/shifted.h"

using namespace kernridge;
using Handle = Rcpp::XPtr<ShiftedDual>;

// [[Rcpp::export(rng = false)]]
SEXP cpp_new_shifted(SEXP spec, SEXP task, SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_symmetric_kernel(spec, workers);
  return Handle(new ShiftedDual(read_problem(kernel, task), workers));
}

// NULL if there is no solution within `max_steps`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_solve_shifted(SEXP handle, double shift, double tolerance, int max_steps, SEXP control) {
  Workers workers = start_workers(control);
  const auto solution = Handle(handle)->solve(shift, tolerance, max_steps, workers);
  if (!solution) return R_NilValue;
  return Rcpp::List::create(
      Rcpp::Named("coefficients") = to_r(view(solution->coefficients)),
      Rcpp::Named("basis_coefficients") = to_r(view(solution->basis_coefficients)));
}

// [[Rcpp::export(rng = false)]]
void cpp_release_shifted(SEXP handle) { Handle(handle).release(); }
