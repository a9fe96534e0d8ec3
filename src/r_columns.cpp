// Passes over the columns of the data.
#include "kernels/warp.h"
#include "r_bridge.h"

using namespace kernridge;

// [[Rcpp::export(rng = false)]]
bool cpp_all_finite(SEXP x) {
  const Input<double> values = read_matrix(x);
  return (Eigen::Map<const Vector>(values.data, values.rows * values.cols) * 0).sum() == 0;
}

// Numeric vectors and matrices with `rows` rows, side by side.
// [[Rcpp::export(rng = false)]]
SEXP cpp_bind_columns(SEXP blocks, int rows, int cols) {
  const Rcpp::NumericVector bound = new_matrix(rows, cols);
  Index filled = 0;
  for (Index k = 0; k < Rf_xlength(blocks); ++k) {
    if (VECTOR_ELT(blocks, k) == R_NilValue) continue;
    require(Rf_isNumeric(VECTOR_ELT(blocks, k)) == TRUE, "numbers were expected");
    const Rcpp::NumericVector block(VECTOR_ELT(blocks, k));
    require(filled + block.size() <= bound.size(), "sizes do not match");
    std::copy(block.begin(), block.end(), REAL(bound) + filled);
    filled += block.size();
  }
  require(filled == bound.size(), "sizes do not match");
  return bound;
}

// The warped columns of x or, if `derivative`, their slopes.
// [[Rcpp::export(rng = false)]]
SEXP cpp_warp(SEXP x, SEXP knots, SEXP slopes, SEXP tails, bool derivative) {
  const Input<double> values = read_matrix(x), places = read_matrix(knots, kAnySize, values.cols);
  const Input<double> rates = read_matrix(slopes, places.rows, values.cols);
  const Input<double> widths = read_matrix(tails, values.cols, 1);
  require(places.rows > 0, "a warp has no knots");
  const Rcpp::NumericVector result = new_matrix(values.rows, values.cols);
  const View<double> warped = writable(result);
  for (Index j = 0; j < values.cols; ++j) {
    const Warp warp{places.col_range(j, 1), rates.col_range(j, 1), widths(j, 0)};
    for (Index i = 0; i < values.rows; ++i) {
      const Warp::Point point = warp(values(i, j));
      warped(i, j) = derivative ? point.slope : point.value;
    }
  }
  return result;
}

// Each column's mean and standard deviation, safe from overflow and from large offsets.
// [[Rcpp::export(rng = false)]]
SEXP cpp_column_moments(SEXP x) {
  const auto values = as_eigen(read_matrix(x));
  const double n = flops(values.rows());
  Matrix moments = Matrix::Zero(values.cols(), 2);
  for (Index j = 0; n > 0 && j < values.cols(); ++j) {
    const auto column = values.col(j).array();
    const double size = std::max(column.abs().maxCoeff(), 1e-307);
    const double unit = std::ldexp(1.0, -std::ilogb(size));  // a power of two scales exactly
    const auto shifted = column * unit - column(0) * unit;
    const double mean = shifted.sum() / n;
    moments(j, 0) = (column(0) * unit + mean) / unit;
    moments(j, 1) = std::sqrt((shifted - mean).square().sum() / std::max(1.0, n - 1)) / unit;
  }
  return to_r(view(moments));
}
