#pragma once

#include <Rcpp/Lightest>

#include "kernels/gradient.h"
#include "linalg/lower_matrix.h"
#include "solvers/dual.h"

// Between R's objects and the core's. Shapes are checked here, so that a damaged fit gives an
// error and never an access out of bounds. Views borrow from R objects that outlive the call.
namespace kernridge {

void require(bool condition, const char* what);
SEXP field(SEXP list, const char* name);  // NULL if absent

constexpr Index kAnySize = -1;
Input<double> read_matrix(SEXP x, Index rows = kAnySize, Index cols = kAnySize);
inline bool is_sparse(SEXP x) { return TYPEOF(x) == S4SXP; }
SparseColumns read_sparse(SEXP x);  // a dgCMatrix
double read_number(SEXP x);
const int* read_indices(SEXP x, Index count, Index largest, Index least = 1);
std::vector<Index> read_fold_starts(SEXP x, Index rows);
LowerMatrix<double> read_factor(SEXP x, Index size);
SparsePoints read_sparse_points(SEXP points);
DensePoints read_dense_points(SEXP points);
DenseFeatures read_dense_features(SEXP points);
Kernel read_kernel(SEXP spec, Workers& workers, Use use = Use::values);
Kernel read_symmetric_kernel(SEXP spec, Workers& workers, Use use = Use::values);
DualProblem read_problem(const Kernel& kernel, SEXP task);  // its noise, basis and y

// `control` gives the threads and a progress function, or is NULL for one quiet thread. Reports
// also check for interrupts.
Workers start_workers(SEXP control);

// R's allocation failures unwind the C++ stack like any other error.
Rcpp::NumericVector new_vector(Index size);
Rcpp::NumericVector new_matrix(Index rows, Index cols);
Rcpp::NumericVector new_factor(Index size);  // zeroed, because its padding may be saved in a fit
View<double> writable(SEXP x);
Rcpp::NumericVector to_r(Input<double> matrix);
Rcpp::List to_r(const std::vector<FactorGradient>& gradients);

}  // namespace kernridge
