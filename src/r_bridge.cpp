#include "r_bridge.h"

#include <cstring>
#include <stdexcept>

namespace kernridge {

void require(bool condition, const char* what) {
  if (!condition) throw std::invalid_argument(what);
}

SEXP field(SEXP list, const char* name) {
  require(TYPEOF(list) == VECSXP, "a list was expected");
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); ++i) {
    if (std::strcmp(CHAR(STRING_ELT(names, i)), name) == 0) return VECTOR_ELT(list, i);
  }
  return R_NilValue;
}

View<double> writable(SEXP x) {
  const bool matrix = Rf_isMatrix(x) == TRUE;
  return column_major(REAL(x), matrix ? Rf_nrows(x) : Rf_xlength(x), matrix ? Rf_ncols(x) : 1);
}

Input<double> read_matrix(SEXP x, Index rows, Index cols) {
  require(TYPEOF(x) == REALSXP, "numbers were expected");
  const bool matrix = Rf_isMatrix(x) == TRUE;
  const Input<double> values =
      column_major(REAL_RO(x), matrix ? Rf_nrows(x) : Rf_xlength(x), matrix ? Rf_ncols(x) : 1);
  require((rows == kAnySize || values.rows == rows) && (cols == kAnySize || values.cols == cols),
          "sizes do not match");
  return values;
}

SparseColumns read_sparse(SEXP x) {
  const auto slot = [x](const char* name) { return Rf_getAttrib(x, Rf_install(name)); };
  SEXP shape = slot("Dim"), starts = slot("p"), indices = slot("i");
  require(TYPEOF(shape) == INTSXP && Rf_xlength(shape) == 2 && TYPEOF(starts) == INTSXP &&
              Rf_xlength(starts) > 0 && TYPEOF(indices) == INTSXP,
          "sparse columns were expected");
  const Index entries = Rf_xlength(indices);
  const SparseColumns sparse{INTEGER(shape)[0], Rf_xlength(starts) - 1, INTEGER(starts),
                             INTEGER(indices), read_matrix(slot("x"), entries, 1).data};
  const int *first = sparse.starts, *rows = sparse.row_indices;
  require(sparse.rows >= 0 && first[0] == 0 && first[sparse.cols] == entries &&
              std::is_sorted(first, first + sparse.cols + 1),
          "sparse columns are damaged");
  for (Index j = 0; j < sparse.cols; ++j) {
    const int *begin = rows + first[j], *end = rows + first[j + 1];
    require(begin == end || (std::is_sorted(begin, end) && *begin >= 0 && end[-1] < sparse.rows),
            "sparse columns are damaged");
  }
  return sparse;
}

double read_number(SEXP x) {
  require(Rf_isNumeric(x) == TRUE && Rf_xlength(x) == 1, "a number was expected");
  return Rf_asReal(x);
}

const int* read_indices(SEXP x, Index count, Index largest, Index least) {
  require(TYPEOF(x) == INTSXP && Rf_xlength(x) == count, "indices were expected");
  const int* indices = INTEGER(x);
  require(std::all_of(indices, indices + count, [&](int i) { return i >= least && i <= largest; }),
          "an index is out of range");
  return indices;
}

std::vector<Index> read_fold_starts(SEXP x, Index rows) {
  const int* ends = read_indices(x, Rf_xlength(x), rows);
  std::vector<Index> starts{0};
  starts.insert(starts.end(), ends, ends + Rf_xlength(x));
  require(starts.back() == rows && std::is_sorted(starts.begin(), starts.end()),
          "folds do not cover the rows");
  return starts;
}

LowerMatrix<double> read_factor(SEXP x, Index size) {
  read_matrix(x, LowerMatrix<double>::entries(size), 1);
  return {size, REAL(x)};
}

DualProblem read_problem(const Kernel& kernel, SEXP task) {
  const Input<double> y = read_matrix(field(task, "y"), kernel.rows);
  require(!y.empty(), "there is nothing to fit");
  return {kernel, read_matrix(field(task, "noise"), kernel.rows, 1),
          read_matrix(field(task, "basis"), kernel.rows), y};
}

Workers start_workers(SEXP control) {
  const bool given = control != R_NilValue;
  SEXP progress = given ? field(control, "report") : R_NilValue;
  const auto report = [progress](const char* stage, double fraction) {
    Rcpp::unwindProtect([] {
      R_CheckUserInterrupt();
      return R_NilValue;
    });
    if (Rf_isFunction(progress) == TRUE) Rcpp::Function{progress}(stage, fraction);
  };
  return {given ? std::max(1, Rf_asInteger(field(control, "threads"))) : 1, report};
}

Rcpp::NumericVector new_vector(Index size) {
  Rcpp::NumericVector values(Rcpp::unwindProtect([size] { return Rf_allocVector(REALSXP, size); }));
  prefer_huge_pages(values.begin(), static_cast<std::size_t>(size) * sizeof(double));
  return values;
}

Rcpp::NumericVector new_matrix(Index rows, Index cols) {
  Rcpp::NumericVector values = new_vector(rows * cols);
  values.attr("dim") = Rcpp::IntegerVector{static_cast<int>(rows), static_cast<int>(cols)};
  return values;
}

Rcpp::NumericVector new_factor(Index size) {
  Rcpp::NumericVector packed = new_vector(LowerMatrix<double>::entries(size));
  std::fill(packed.begin(), packed.end(), 0.0);
  return packed;
}

Rcpp::NumericVector to_r(Input<double> matrix) {
  Rcpp::NumericVector values = new_matrix(matrix.rows, matrix.cols);
  as_eigen(writable(values)) = as_eigen(matrix);
  return values;
}

Rcpp::List to_r(const std::vector<FactorGradient>& gradients) {
  Rcpp::List result;
  for (const FactorGradient& gradient : gradients) {
    result.push_back(Rcpp::List::create(
        Rcpp::Named("term_weight") = gradient.term_weight, Rcpp::Named("metric") = gradient.metric,
        Rcpp::Named("shape") = gradient.shape,
        Rcpp::Named("coordinates") = to_r(view(gradient.coordinates))));
  }
  return result;
}

}  // namespace kernridge
