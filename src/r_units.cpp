// The centre and multiplier of each column that a kernel reads.
#include <cmath>
#include <limits>

#include "r_bridge.h"

using namespace kernridge;
using Rcpp::Named;

// `space` holds all columns' moments. Numeric ones may be scaled: by their `spans`, if any, or else
// their standard deviations. `rule` says which to centre: `all`, the `scaled` ones, or those whose
// mean exceeds `offset` standard deviations. `filled` lists those whose centre is far beyond their
// spread.
// [[Rcpp::export(rng = false)]]
SEXP cpp_column_units(SEXP space, SEXP columns, SEXP kinds, SEXP spans, SEXP rule) {
  const Input<double> means = read_matrix(field(space, "mean"), kAnySize, 1);
  const Input<double> sds = read_matrix(field(space, "sd"), means.rows, 1);
  const Index count = Rf_xlength(columns);
  const int* chosen = read_indices(columns, count, means.rows);
  require(TYPEOF(kinds) == STRSXP && Rf_xlength(kinds) == means.rows, "sizes do not match");
  const double* given = spans == R_NilValue ? nullptr : read_matrix(spans, count, 1).data;
  const bool scale = Rf_asLogical(field(space, "scale")) == TRUE;
  const bool centre_scaled = Rf_asLogical(field(rule, "scaled")) == TRUE;
  const bool centre_all = Rf_asLogical(field(rule, "all")) == TRUE;
  const double offset_limit = read_number(field(rule, "offset"));
  Rcpp::NumericVector center = new_vector(count), multiplier = new_vector(count),
                      sd = new_vector(count);
  const Rcpp::Shield<SEXP> numeric(Rf_mkChar("numeric"));
  const SEXP* kind = STRING_PTR_RO(kinds);
  std::vector<int> filled;
  for (Index k = 0; k < count; ++k) {
    const Index j = chosen[k] - 1;
    const double size = std::abs(means(j, 0)), spread = sds(j, 0);
    const double divisor = given == nullptr ? spread : given[k];
    const bool scaled = scale && kind[j] == numeric;
    const bool constant =
        spread <= 4 * std::numeric_limits<double>::epsilon() * size || divisor == 0;
    const bool centred = centre_all || (scaled && centre_scaled) || size > offset_limit * spread;
    center[k] = centred ? means(j, 0) : 0;
    multiplier[k] = !scaled ? 1 : !constant ? 1 / divisor : centred ? 0 : 1;
    sd[k] = spread * multiplier[k];
    if (std::abs(center[k] * multiplier[k]) > 10 * sd[k]) filled.push_back(static_cast<int>(k) + 1);
  }
  return Rcpp::List::create(Named("center") = center, Named("multiplier") = multiplier,
                            Named("sd") = sd, Named("filled") = filled);
}
