// The whole inverse of a factored matrix, whose blocks are a classifier's covariances.
#include "linalg/cholesky.h"
#include "r_bridge.h"

using namespace kernridge;

// [[Rcpp::export(rng = false)]]
SEXP cpp_inverse(SEXP packed, int size, SEXP control) {
  const Rcpp::NumericVector copy = to_r(read_matrix(packed));
  LowerMatrix<double> lower = read_factor(copy, size);
  const Rcpp::NumericVector inverse = new_matrix(size, size);
  Workers workers = start_workers(control);
  invert(lower, workers);
  lower.copy_symmetric(writable(inverse));
  return inverse;
}
