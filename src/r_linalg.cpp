// The tuned dense algebra, for R code that must not depend on the speed of R's BLAS.
#include <random>
#include <unordered_map>
#include <utility>

#include "linalg/cholesky.h"
#include "linalg/householder.h"
#include "r_bridge.h"

using namespace kernridge;

// [[Rcpp::export(rng = false)]]
SEXP cpp_instruction_sets() { return Rcpp::wrap(simd::supported_sets()); }

// [[Rcpp::export(rng = false)]]
void cpp_choose_instruction_set(const std::string& name) { simd::choose_set(name); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_multiply(SEXP a, SEXP b, bool transpose_a, bool transpose_b, SEXP control) {
  const Input<double> left = transpose_a ? read_matrix(a).transposed() : read_matrix(a);
  const Input<double> right = transpose_b ? read_matrix(b).transposed() : read_matrix(b);
  require(left.cols == right.rows, "sizes do not match");
  const Rcpp::NumericVector product = new_matrix(left.rows, right.cols);
  Workers workers = start_workers(control);
  workers.begin_stage("Multiplying", flops(2, left.rows, left.cols, right.cols));
  multiply(writable(product), left, right, 1, Store::overwrite, workers);
  return product;
}

// The packed Cholesky factor of a + diag(addition), or NULL if that is not positive definite.
// [[Rcpp::export(rng = false)]]
SEXP cpp_cholesky(SEXP a, SEXP addition, SEXP control) {
  const Input<double> extra = read_matrix(addition, kAnySize, 1);
  const Rcpp::NumericVector packed = new_factor(extra.rows);
  LowerMatrix<double> lower = read_factor(packed, extra.rows);
  Workers workers = start_workers(control);
  lower.assign(read_matrix(a, extra.rows, extra.rows), workers);
  for (Index i = 0; i < extra.rows; ++i) lower.diagonal(i) += extra(i, 0);
  return factor(lower, workers) ? SEXP{packed} : R_NilValue;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_factor_diagonal(SEXP packed, int size) {
  const LowerMatrix<double> lower = read_factor(packed, size);
  Rcpp::NumericVector pivots = new_vector(size);
  for (Index i = 0; i < size; ++i) pivots[i] = lower.diagonal(i);
  return pivots;
}

// rows L^-T, or rows L^-1 if `backward`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_solve_rows(SEXP packed, SEXP rows, bool backward, SEXP control) {
  const Rcpp::NumericVector solved = to_r(read_matrix(rows));
  const View<double> b = writable(solved);
  Workers workers = start_workers(control);
  workers.begin_stage("Solving", flops(b.rows, b.cols, b.cols));
  solve_rows(b, read_factor(packed, b.cols), backward, workers);
  return solved;
}

// (L L')^-1 b.
// [[Rcpp::export(rng = false)]]
SEXP cpp_solve(SEXP packed, SEXP b, SEXP control) {
  const Rcpp::NumericVector solved = to_r(read_matrix(b));
  Workers workers = start_workers(control);
  solve(read_factor(packed, writable(solved).rows), writable(solved), workers);
  return solved;
}

// (L L')^-1.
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

// [[Rcpp::export(rng = false)]]
SEXP cpp_inverse_diagonal(SEXP packed, int size, SEXP control) {
  Workers workers = start_workers(control);
  return to_r(view(inverse_diagonal(read_factor(packed, size), workers)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_triangulate(SEXP a, int leading, double tolerance, SEXP control) {
  const Input<double> columns = read_matrix(a);
  require(leading >= 0 && leading <= columns.cols, "sizes do not match");
  Workers workers = start_workers(control);
  return to_r(view(triangulate(columns, leading, tolerance, workers)));
}

// The first `count` of a shuffle of 1 to n that is the same on every machine and leaves R's
// random stream alone.
// [[Rcpp::export(rng = false)]]
SEXP cpp_private_sample(int n, int count) {
  require(count >= 0 && count <= n, "sizes do not match");
  std::unordered_map<int, int> moved;  // the places that no longer hold their own number
  const auto at = [&](int place) -> int& {
    return moved.try_emplace(place, place + 1).first->second;
  };
  Rcpp::IntegerVector rows(count);
  std::mt19937_64 random;
  for (int i = 0; i < count; ++i) {
    int& drawn = at(i + static_cast<int>(random() % static_cast<std::uint64_t>(n - i)));
    rows[i] = std::exchange(drawn, int{at(i)});
  }
  return rows;
}
