// Finding rows that repeat.
#include <cmath>
#include <cstdint>
#include <numeric>

#include "core/matrix.h"
#include "kernels/near_copies.h"
#include "r_bridge.h"

using namespace kernridge;

// `count` fixed, pseudo-random mixtures of the standardised columns of a matrix or a dgCMatrix.
// Another `seed` gives other mixtures.
// [[Rcpp::export(rng = false)]]
SEXP mix_columns(SEXP x, SEXP moments, int count, int seed) {
  const Input<double> spreads = read_matrix(moments, kAnySize, 2).col_range(1, 1);
  const bool sparse = is_sparse(x);
  const SparseColumns entries = sparse ? read_sparse(x) : SparseColumns{};
  const Input<double> dense = sparse ? Input<double>{} : read_matrix(x);
  require((sparse ? entries.cols : dense.cols) == spreads.rows && count > 0, "sizes do not match");
  const Rcpp::NumericVector result = new_matrix(sparse ? entries.rows : dense.rows, count);
  auto mixtures = as_eigen(writable(result));
  mixtures.setZero();
  auto state = static_cast<std::uint64_t>(seed);
  for (Index j = 0; j < spreads.rows; ++j) {
    // A constant column takes no draws, so that it leaves the others' mixtures as they are.
    for (Index k = 0; k < count && spreads(j, 0) > 1e-300; ++k) {
      state = state * 6364136223846793005U + 1442695040888963407U;  // Knuth's generator
      const double draw = static_cast<double>(state >> 11U) * 0x1p-52 - 1;
      const double rate = std::copysign(0.25 + 0.75 * std::abs(draw), draw) / spreads(j, 0);
      if (!sparse) mixtures.col(k) += rate * as_eigen(dense).col(j);
      for (Index e = sparse ? entries.starts[j] : 0; sparse && e < entries.starts[j + 1]; ++e) {
        mixtures(entries.row_indices[e], k) += rate * entries.values[e];
      }
    }
  }
  return result;
}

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
