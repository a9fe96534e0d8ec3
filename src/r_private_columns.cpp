// A fit's own copies of the user's columns, which data.table could otherwise change in place. A
// column that the encoded matrix already holds is a window on that, and is saved as a plain vector.
#include "r_bridge.h"
// clang-format off: this header needs R's types.
#include <R_ext/Altrep.h>
// clang-format on

using namespace kernridge;

namespace {

// The first datum is the matrix, and the second the column's number.
R_altrep_class_t matrix_column;

R_xlen_t count_rows(SEXP column) { return Rf_nrows(R_altrep_data1(column)); }

void* first_value(SEXP column) {
  const Index before = Rf_asInteger(R_altrep_data2(column)) - 1;
  return REAL(R_altrep_data1(column)) + before * count_rows(column);
}

}  // namespace

// [[Rcpp::init]]
void register_matrix_column(DllInfo* dll) {
  matrix_column = R_make_altreal_class("matrix_column", "kernridge", dll);
  R_set_altrep_Length_method(matrix_column, count_rows);
  R_set_altvec_Dataptr_method(matrix_column, [](SEXP x, Rboolean) { return first_value(x); });
  R_set_altvec_Dataptr_or_null_method(matrix_column,
                                      [](SEXP x) -> const void* { return first_value(x); });
}

// `places` gives each column's number in the `encoded` matrix, or NA.
// [[Rcpp::export(rng = false)]]
SEXP cpp_private_columns(SEXP columns, SEXP encoded, Rcpp::IntegerVector places) {
  require(TYPEOF(columns) == VECSXP && Rf_xlength(columns) == places.size(), "sizes do not match");
  const int* place = places.begin();
  return Rcpp::unwindProtect([=] {
    SEXP own = PROTECT(Rf_shallow_duplicate(columns));
    for (Index k = 0; k < Rf_xlength(own); ++k) {
      SEXP column = VECTOR_ELT(own, k);
      if (place[k] == NA_INTEGER || TYPEOF(column) != REALSXP) {
        SET_VECTOR_ELT(own, k, Rf_duplicate(column));
        continue;
      }
      SEXP number = PROTECT(Rf_ScalarInteger(place[k]));
      SHALLOW_DUPLICATE_ATTRIB(SET_VECTOR_ELT(own, k, R_new_altrep(matrix_column, encoded, number)),
                               column);
      UNPROTECT(1);
    }
    UNPROTECT(1);
    return own;
  });
}
