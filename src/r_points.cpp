// Points and features described by R.
#include "r_bridge.h"

namespace kernridge {

SparsePoints read_sparse_points(SEXP points) {
  const SparseColumns x = read_sparse(field(points, "x"));
  return {x, read_matrix(field(points, "center"), x.cols, 1).data,
          read_matrix(field(points, "multiplier"), x.cols, 1).data};
}

DensePoints read_dense_points(SEXP points) {
  const Input<double> x = read_matrix(field(points, "x"));
  const Index count = Rf_xlength(field(points, "columns"));
  return {x, count, read_indices(field(points, "columns"), count, x.cols),
          read_matrix(field(points, "center"), count, 1).data,
          read_matrix(field(points, "multiplier"), count, 1).data};
}

DenseFeatures read_dense_features(SEXP points) {
  const DensePoints base = read_dense_points(points);
  SEXP monomials = field(points, "monomials");
  if (monomials == R_NilValue) return {base, base.dimension};
  const Input<double> scales = read_matrix(field(monomials, "scales"), kAnySize, 1);
  SEXP factors = field(monomials, "factors");
  const Index degree = Rf_xlength(factors) / std::max<Index>(1, scales.rows);
  const int* numbers = read_indices(factors, scales.rows * degree, base.dimension, 0);
  return {base, scales.rows, column_major(numbers, scales.rows, degree), scales.data,
          read_matrix(field(monomials, "shifts"), scales.rows, 1).data};
}

}  // namespace kernridge

using namespace kernridge;

// The coordinates or features that a description of dense points stands for.
// [[Rcpp::export(rng = false)]]
SEXP cpp_coordinates(SEXP points) {
  const DenseFeatures features = read_dense_features(points);
  const Rcpp::NumericVector values = new_matrix(features.base.x.rows, features.count);
  features.write(0, 0, writable(values));
  return values;
}
