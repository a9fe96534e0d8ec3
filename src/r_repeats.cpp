// Finding rows that repeat.
#include <cmath>
#include <numeric>

#include "core/matrix.h"
#include "kernels/near_copies.h"
#include "r_bridge.h"

using namespace kernridge;

// For each row of a finite matrix, the number of the first row that equals it.
// [[Rcpp::export(rng = false)]]
SEXP first_equal_rows(SEXP x) {
  const Input<double> values = read_matrix(x);
  require(as_eigen(values).allFinite(), "finite values were expected");
  const auto precedes = [&](int a, int b) {
    for (Index j = 0; j < values.cols; ++j) {
      if (values(a, j) != values(b, j)) return values(a, j) < values(b, j);
    }
    return false;
  };
  Rcpp::IntegerVector order(values.rows), first(values.rows);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), precedes);
  for (Index i = 0; i < values.rows; ++i) {
    const bool repeated = i > 0 && !precedes(order[i - 1], order[i]);
    first[order[i]] = repeated ? first[order[i - 1]] : order[i] + 1;
  }
  return first;
}

// For each row of a finite matrix, the number of the first row among its near copies.
// [[Rcpp::export(rng = false)]]
SEXP first_near_rows(SEXP x) {
  const Input<double> points = read_matrix(x);
  require(points.cols > 1 && as_eigen(points).allFinite(), "finite values were expected");
  const std::vector<Index> first = near_copies(points);
  Rcpp::IntegerVector numbers(points.rows);
  std::transform(first.begin(), first.end(), numbers.begin(),
                 [](Index row) { return static_cast<int>(row) + 1; });
  return numbers;
}
