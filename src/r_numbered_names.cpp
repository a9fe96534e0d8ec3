// The names x1, x2, ... of unnamed columns, spelt out only when they are read: making 100,000
// strings takes longer than fitting a few hundred sparse rows.
#include <Rcpp/Lightest>
// clang-format off: this header needs R's types.
#include <R_ext/Altrep.h>
// clang-format on

#include <array>
#include <cstdio>

namespace {

R_altrep_class_t numbered_names;

// The first datum holds the prefix and the count; the second, the strings once they exist.
R_xlen_t count_names(SEXP names) { return Rf_asInteger(CDR(R_altrep_data1(names))); }

SEXP spelt_out(SEXP names) {
  if (R_altrep_data2(names) == R_NilValue) {
    const char* prefix = CHAR(Rf_asChar(CAR(R_altrep_data1(names))));
    SEXP strings = PROTECT(Rf_allocVector(STRSXP, count_names(names)));
    std::array<char, 32> text{};
    for (int i = 0; i < Rf_length(strings); ++i) {
      std::snprintf(text.data(), text.size(), "%.16s%d", prefix, i + 1);
      SET_STRING_ELT(strings, i, Rf_mkChar(text.data()));
    }
    R_set_altrep_data2(names, strings);
    UNPROTECT(1);
  }
  return R_altrep_data2(names);
}

}  // namespace

// [[Rcpp::init]]
void register_numbered_names(DllInfo* dll) {
  numbered_names = R_make_altstring_class("numbered_names", "kernridge", dll);
  R_set_altrep_Length_method(numbered_names, count_names);
  R_set_altvec_Dataptr_method(numbered_names, [](SEXP names, Rboolean) -> void* {
    return const_cast<SEXP*>(STRING_PTR_RO(spelt_out(names)));
  });
  R_set_altstring_Elt_method(
      numbered_names, [](SEXP names, R_xlen_t i) { return STRING_ELT(spelt_out(names), i); });
  R_set_altstring_Set_elt_method(numbered_names, [](SEXP names, R_xlen_t i, SEXP value) {
    SET_STRING_ELT(spelt_out(names), i, value);
  });
}

// They are saved as ordinary strings.
// [[Rcpp::export(rng = false)]]
SEXP cpp_numbered_names(SEXP prefix, SEXP count) {
  const Rcpp::Shield<SEXP> description(Rf_cons(prefix, count));
  return R_new_altrep(numbered_names, description, R_NilValue);
}
