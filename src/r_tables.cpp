#include "r_bridge.h"

using namespace kernridge;

// Table i has piece i of each list in `columns`, and the attributes of `prototype`. parsnip wants a
// table for each predicted row, and making them in R takes longer than predicting.
// [[Rcpp::export(rng = false)]]
SEXP cpp_nested_tables(SEXP columns, SEXP prototype, int count) {
  const Rcpp::List lists(columns), tables(count);
  for (R_xlen_t i = 0; i < count; ++i) {
    SEXP table = SET_VECTOR_ELT(tables, i, Rf_allocVector(VECSXP, lists.size()));
    for (R_xlen_t j = 0; j < lists.size(); ++j) SET_VECTOR_ELT(table, j, VECTOR_ELT(lists[j], i));
    SHALLOW_DUPLICATE_ATTRIB(table, prototype);
  }
  return tables;
}
