// Kernels described by R, and what R asks of them directly.
#include <initializer_list>
#include <string>

#include "kernels/pivoted_factor.h"
#include "r_bridge.h"

namespace kernridge {
namespace {

// The position of a name among the members of an enum.
template <class Enum>
Enum read_choice(SEXP x, std::initializer_list<const char*> names) {
  const auto* found = std::find(names.begin(), names.end(), Rcpp::as<std::string>(x));
  require(found != names.end(), "a kernel is of an unknown kind");
  return static_cast<Enum>(found - names.begin());
}

Rcpp::IntegerVector row_numbers(Rows rows) {
  Rcpp::IntegerVector numbers(rows.count);
  for (Index i = 0; i < rows.count; ++i) numbers[i] = static_cast<int>(rows[i]) + 1;
  return numbers;
}

std::unique_ptr<Metric> read_coordinate_metric(SEXP spec, SEXP left, SEXP right,
                                               const Kernel& kernel, Use use, Workers& workers) {
  const bool tanimoto = Rcpp::as<std::string>(field(spec, "pairing")) == "tanimoto";
  const auto pairing = tanimoto ? simd::Pairing::product
                                : read_choice<simd::Pairing>(field(spec, "pairing"),
                                                             {"product", "euclidean", "manhattan"});
  const auto assemble = [&](const auto& a, const auto& b, std::unique_ptr<Metric> metric) {
    if (!tanimoto) return metric;
    return tanimoto_metric(std::move(metric), a.squared_norms(workers), b.squared_norms(workers));
  };
  if (is_sparse(field(left, "x"))) {
    const SparsePoints a = read_sparse_points(left),
                       b = kernel.symmetric ? a : read_sparse_points(right);
    require(a.x.rows == kernel.rows && b.x.rows == kernel.cols && a.x.cols == b.x.cols,
            "sizes do not match");
    return assemble(a, b, sparse_metric(pairing, a, kernel.symmetric ? nullptr : &b));
  }
  const DensePoints a = read_dense_points(left),
                    b = kernel.symmetric ? a : read_dense_points(right);
  require(a.x.rows == kernel.rows && b.x.rows == kernel.cols && a.dimension == b.dimension,
          "sizes do not match");
  return assemble(a, b, dense_metric(pairing, a, kernel.symmetric ? nullptr : &b, use, workers));
}

std::unique_ptr<Metric> read_metric(SEXP spec, const Kernel& kernel, Use use, Workers& workers) {
  SEXP callback = field(spec, "callback");
  if (callback != R_NilValue) {
    return main_thread_metric([callback](Rows left, Rows right, View<double> out) {
      const Rcpp::RObject block = Rcpp::Function(callback)(row_numbers(left), row_numbers(right));
      as_eigen(out) = as_eigen(read_matrix(block, out.rows, out.cols));
    });
  }
  SEXP left = field(spec, "left"), right = kernel.symmetric ? left : field(spec, "right");
  if (field(left, "table") != R_NilValue) {
    const Input<double> table = read_matrix(field(left, "table"));
    return table_metric(table, read_number(field(left, "scale")),
                        read_indices(field(left, "ids"), kernel.rows, table.rows),
                        read_indices(field(right, "ids"), kernel.cols, table.cols));
  }
  return read_coordinate_metric(spec, left, right, kernel, use, workers);
}

Factor read_factor_spec(SEXP spec, const Kernel& kernel, Use use, Workers& workers) {
  const simd::Profile profile{
      read_choice<simd::Shape>(
          field(spec, "shape"),
          {"power", "exponential", "matern12", "matern32", "matern52", "rational_quadratic"}),
      read_number(field(spec, "exponent")), read_number(field(spec, "offset"))};
  require(profile.shape != simd::Shape::power || profile.exponent <= 100, "a degree is too high");
  const bool differentiate = Rf_asLogical(field(spec, "differentiate")) == TRUE;
  return {read_metric(spec, kernel, differentiate ? Use::gradient : use, workers), profile,
          differentiate};
}

}  // namespace

Kernel read_kernel(SEXP spec, Workers& workers, Use use) {
  SEXP terms = field(spec, "terms");
  Kernel kernel{{}, Rf_asInteger(field(spec, "rows")), 0, field(spec, "cols") == R_NilValue};
  kernel.cols = kernel.symmetric ? kernel.rows : Rf_asInteger(field(spec, "cols"));
  require(TYPEOF(terms) == VECSXP && Rf_xlength(terms) > 0 && kernel.rows >= 0 && kernel.cols >= 0,
          "a kernel was expected");
  const Input<double> weights = read_matrix(field(spec, "weights"), Rf_xlength(terms), 1);
  for (Index t = 0; t < weights.rows; ++t) {
    SEXP factors = VECTOR_ELT(terms, t);
    require(TYPEOF(factors) == VECSXP && Rf_xlength(factors) > 0, "a kernel was expected");
    Term term{weights(t, 0), {}};
    for (Index f = 0; f < Rf_xlength(factors); ++f) {
      term.factors.push_back(read_factor_spec(VECTOR_ELT(factors, f), kernel, use, workers));
    }
    kernel.terms.push_back(std::move(term));
  }
  return kernel;
}

Kernel read_symmetric_kernel(SEXP spec, Workers& workers, Use use) {
  Kernel kernel = read_kernel(spec, workers, use);
  require(kernel.symmetric, "a kernel of one set of rows was expected");
  return kernel;
}

}  // namespace kernridge

using namespace kernridge;

// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_matrix(SEXP spec, SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_kernel(spec, workers);
  const Rcpp::NumericVector values = new_matrix(kernel.rows, kernel.cols);
  kernel.fill(writable(values), workers);
  return values;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_diagonal(SEXP spec, SEXP control) {
  Workers workers = start_workers(control);
  return to_r(view(read_symmetric_kernel(spec, workers, Use::diagonal).diagonal(workers)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_times(SEXP spec, SEXP v, SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_kernel(spec, workers);
  workers.begin_stage("Predicting", kernel.job(1, kernel.distinct_pairs()).flops);
  return to_r(view(kernel.times(read_matrix(v, kernel.cols), workers)));
}

// Derivatives of sum(K a), in which each left point moves only its own row.
// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_slopes(SEXP spec, SEXP a, SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_kernel(spec, workers);
  const Input<double> coefficients = read_matrix(a, kernel.cols, 1);
  const auto weights = [&](Rows, Rows right, View<double> out) {
    for (Index j = 0; j < out.cols; ++j) {
      std::fill_n(out.column(j), out.rows, coefficients(right[j], 0));
    }
  };
  return to_r(kernel_gradient(kernel, weights, workers));
}

// Pivots in order, counted from 1, and the Cholesky factor of the kernel among them.
// [[Rcpp::export(rng = false)]]
SEXP cpp_choose_pivots(SEXP spec, SEXP importance, int count, double enough, SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_symmetric_kernel(spec, workers);
  PivotedFactor pivoted(kernel, as_eigen(read_matrix(importance, kernel.rows, 1)).col(0),
                        std::clamp<Index>(count, 0, kernel.rows), workers);
  pivoted.grow(count, enough, workers);
  const Rows pivots{0, pivoted.rank(), pivoted.pivots().data()};
  const Rcpp::NumericVector packed = new_factor(pivots.count);
  read_factor(packed, pivots.count)
      .for_each_block(0, {0, flops(50, pivots.count, pivots.count)}, workers,
                      [&](Index row, Index col, View<double> block) {
                        for (Index j = 0; j < block.cols; ++j) {
                          for (Index i = 0; i < block.rows; ++i) {
                            if (row + i < col + j) continue;
                            block(i, j) = pivoted.columns()(pivots[row + i], col + j);
                          }
                        }
                      });
  return Rcpp::List::create(
      Rcpp::Named("pivots") = row_numbers(pivots), Rcpp::Named("factor") = packed,
      Rcpp::Named("missed") = to_r(view(pivoted.missed())), Rcpp::Named("noisy") = pivoted.noisy(),
      Rcpp::Named("indefinite") = pivoted.indefinite());
}
