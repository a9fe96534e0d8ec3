// Passes over the columns of the data.
#include <string_view>

#include "kernels/moments.h"
#include "kernels/warp.h"
#include "r_bridge.h"

using namespace kernridge;

namespace {

void write_indicators(SEXP block, View<double> out) {
  const int* codes = read_indices(field(block, "codes"), out.rows, out.cols, 0);
  const bool cumulative = Rf_asLogical(field(block, "cumulative")) == TRUE;
  for (Index j = 0; j < out.cols; ++j) {
    const Index highest = cumulative ? out.cols : j + 1;
    std::transform(codes, codes + out.rows, out.column(j), [=](int code) {
      return static_cast<double>(int{code > j} & int{code <= highest});
    });
  }
}

}  // namespace

// Whether a vector, a dgCMatrix or a list of them has no missing or infinite value.
// [[Rcpp::export(rng = false)]]
bool all_finite(SEXP x) {
  if (is_sparse(x)) return all_finite(Rf_getAttrib(x, Rf_install("x")));
  const Index count = Rf_xlength(x);
  switch (TYPEOF(x)) {
    case REALSXP:
      return (Eigen::Map<const Vector>(REAL_RO(x), count) * 0).sum() == 0;
    case INTSXP:
    case LGLSXP:
      return std::find(INTEGER_RO(x), INTEGER_RO(x) + count, NA_INTEGER) == INTEGER_RO(x) + count;
    case STRSXP:
      return std::find(STRING_PTR_RO(x), STRING_PTR_RO(x) + count, NA_STRING) ==
             STRING_PTR_RO(x) + count;
    case VECSXP:
      for (Index k = 0; k < count; ++k) {
        if (!all_finite(VECTOR_ELT(x, k))) return false;
      }
      return true;
    default:
      return count == 0;
  }
}

// Which of a list's columns are numbers with no class, dimensions or names.
// [[Rcpp::export(rng = false)]]
SEXP are_plain_numbers(Rcpp::List columns) {
  Rcpp::LogicalVector plain(columns.size());
  for (Index k = 0; k < columns.size(); ++k) {
    SEXP x = VECTOR_ELT(columns, k);
    const auto lacks = [x](SEXP attribute) { return Rf_getAttrib(x, attribute) == R_NilValue; };
    plain[k] = static_cast<int>((TYPEOF(x) == REALSXP || TYPEOF(x) == INTSXP) &&
                                lacks(R_ClassSymbol) && lacks(R_DimSymbol) && lacks(R_NamesSymbol));
  }
  return plain;
}

// The positions of the strings that have a byte beyond ASCII.
// [[Rcpp::export(rng = false)]]
SEXP which_not_ascii(SEXP x) {
  std::vector<int> positions;
  const int count = TYPEOF(x) == STRSXP ? Rf_length(x) : 0;
  for (int k = 0; k < count; ++k) {
    const std::string_view text(CHAR(STRING_ELT(x, k)));
    if (std::any_of(text.begin(), text.end(), [](unsigned char byte) { return byte > 127; })) {
      positions.push_back(k + 1);
    }
  }
  return Rcpp::wrap(positions);
}

// Numeric vectors and matrices with `rows` rows, side by side. A list stands for the indicators of
// a factor's `codes`, from 1 to `width`, which may be `cumulative`.
// [[Rcpp::export(rng = false)]]
SEXP bind_columns(SEXP blocks, int rows, SEXP names) {
  Rcpp::NumericVector bound = new_matrix(rows, Rf_xlength(names));
  bound.attr("dimnames") = Rcpp::List::create(R_NilValue, names);
  Index filled = 0;
  for (Index k = 0; k < Rf_xlength(blocks); ++k) {
    SEXP block = VECTOR_ELT(blocks, k);
    const bool coded = TYPEOF(block) == VECSXP;
    const Index width = coded ? Rf_asInteger(field(block, "width")) : 0;
    const Index count = coded ? rows * width : Rf_xlength(block);
    if (count == 0) continue;
    require(coded || Rf_isNumeric(block) == TRUE, "numbers were expected");
    require(count > 0 && filled + count <= bound.size(), "sizes do not match");
    if (coded) {
      write_indicators(block, column_major(REAL(bound) + filled, rows, width));
    } else if (TYPEOF(block) == REALSXP) {
      std::copy_n(REAL_RO(block), count, REAL(bound) + filled);
    } else {
      std::transform(INTEGER_RO(block), INTEGER_RO(block) + count, REAL(bound) + filled,
                     [](int value) { return value == NA_INTEGER ? NA_REAL : value; });
    }
    filled += count;
  }
  require(filled == bound.size(), "sizes do not match");
  return bound;
}

// The sum of squares in each row of a matrix.
// [[Rcpp::export(rng = false)]]
SEXP row_squares(SEXP x) {
  const auto values = as_eigen(read_matrix(x));
  const Rcpp::NumericVector result = new_vector(values.rows());
  auto sums = as_eigen(writable(result)).col(0);
  sums.setZero();
  for (Index j = 0; j < values.cols(); ++j) sums += values.col(j).cwiseAbs2();
  return result;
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

// A row for each column of a matrix or a dgCMatrix: its mean and standard deviation.
// [[Rcpp::export(rng = false)]]
SEXP column_moments(SEXP x, SEXP control = R_NilValue) {
  Workers workers = start_workers(control);
  const auto moments_of = [&](const auto& columns) {
    const Rcpp::NumericVector moments = new_matrix(columns.cols, 2);
    write_moments(columns, writable(moments), workers);
    return moments;
  };
  return is_sparse(x) ? moments_of(read_sparse(x)) : moments_of(read_matrix(x));
}
