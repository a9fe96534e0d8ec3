// Criteria with their gradients, and paths of lambdas.
#include "kernels/system.h"
#include "r_bridge.h"
#include "solvers/criteria.h"
#include "solvers/path.h"

using namespace kernridge;
using Rcpp::Named;

namespace {

Tridiagonal read_tridiagonal(SEXP form) {
  const Input<double> diagonal = read_matrix(field(form, "diagonal"), kAnySize, 1);
  return {as_eigen(diagonal).col(0),
          as_eigen(read_matrix(field(form, "off_diagonal"), diagonal.rows, 1)).col(0)};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_score(SEXP spec, double lambda, SEXP task, bool with_gradient, SEXP control) {
  Workers workers = start_workers(control);
  const Kernel kernel = read_symmetric_kernel(spec, workers);
  const Index n = kernel.rows;
  const auto select = Rcpp::as<std::string>(field(task, "select"));
  const TuningProblem problem{kernel,
                              lambda,
                              read_matrix(field(task, "weights"), n, 1),
                              read_matrix(field(task, "basis"), n),
                              read_matrix(field(task, "y"), n),
                              select == "reml"  ? Criterion::reml
                              : select == "gcv" ? Criterion::gcv
                                                : Criterion::held_out,
                              read_fold_starts(field(task, "fold_ends"), n),
                              read_matrix(field(task, "score_weights"), n, 1)};
  const Score result = score(problem, with_gradient, workers);
  return Rcpp::List::create(Named("value") = result.value, Named("lambda") = result.lambda_gradient,
                            Named("factors") = to_r(result.kernel_gradient));
}

// The tridiagonal form of diag(scale) a diag(scale), away from the columns of `constraints`.
// `a` is a symmetric matrix or a kernel. `pulled` is a diag(scale)^-1 times the constraints.
// [[Rcpp::export(rng = false)]]
SEXP cpp_tridiagonalize(SEXP a, SEXP scale, SEXP constraints, SEXP control) {
  Workers workers = start_workers(control);
  const auto scales = as_eigen(read_matrix(scale, kAnySize, 1)).col(0).array().eval();
  const Index n = scales.size();
  const Input<double> basis = read_matrix(constraints, n);
  require(basis.cols <= n, "sizes do not match");
  const Rcpp::NumericVector reflectors = new_matrix(n, n);
  LowerMatrix<double> work(n);
  if (TYPEOF(a) == VECSXP) {
    const Kernel kernel = read_symmetric_kernel(a, workers);
    require(kernel.rows == n, "sizes do not match");
    const Vector none = Vector::Zero(n);
    KernelSystem(kernel, view(none)).write(work, workers);
  } else {
    work.assign(read_matrix(a, n, n), workers);
  }
  const Matrix unscaled = as_eigen(basis).array().colwise() / scales;
  const Matrix pulled = multiply_symmetric(work, 0, view(unscaled), workers);
  work.for_each_block(0, {0, flops(n, n)}, workers, [&](Index row, Index col, View<double> block) {
    for (Index j = 0; j < block.cols; ++j) {
      as_eigen(block).col(j).array() *= scales(col + j) * scales.segment(row, block.rows);
    }
  });
  const Tridiagonal form = tridiagonalize(work, as_eigen(basis), writable(reflectors), workers);
  return Rcpp::List::create(Named("diagonal") = to_r(view(form.diagonal)),
                            Named("off_diagonal") = to_r(view(form.off_diagonal)),
                            Named("reflectors") = reflectors, Named("pulled") = to_r(view(pulled)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_rotate_rows(SEXP form, SEXP rows, bool backward, SEXP control) {
  const Rcpp::NumericVector rotated = to_r(read_matrix(rows));
  const Index n = writable(rotated).cols;
  Workers workers = start_workers(control);
  rotate_rows(writable(rotated), read_matrix(field(form, "reflectors"), n, n), backward, workers);
  return rotated;
}

// Q' columns, or Q columns if `backward`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_rotate_columns(SEXP form, SEXP columns, bool backward, SEXP control) {
  const Input<double> from = read_matrix(columns);
  const Rcpp::NumericVector rotated = new_matrix(from.rows, from.cols);
  Matrix rows(from.cols, from.rows);
  copy_transposed(from, view(rows));
  Workers workers = start_workers(control);
  rotate_rows(view(rows), read_matrix(field(form, "reflectors"), from.rows, from.rows), backward,
              workers);
  copy_transposed(view(rows), writable(rotated));
  return rotated;
}

// The columns of Q after the first `skipped`, with their rows in `order`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_path_basis(SEXP form, SEXP order, int skipped, SEXP control) {
  const Index n = Rf_xlength(order);
  const int* rows = read_indices(order, n, n);
  require(skipped >= 0 && skipped <= n, "sizes do not match");
  const Rcpp::NumericVector basis = new_matrix(n, n - skipped);
  const Buffer<double> storage(n * n);
  const View<double> turned = column_major(storage.data(), n, n), out = writable(basis);
  Workers workers = start_workers(control);
  write_rotation(turned, read_matrix(field(form, "reflectors"), n, n), workers);
  const Partition strips{out.cols, 16};
  workers.run({strips.count(), flops(50, n, n)}, [&](Index s) {
    for (Index i = 0; i < n; ++i) {
      for (Index j = strips.start(s); j < strips.start(s) + strips.size(s); ++j) {
        out(i, j) = turned(j + skipped, rows[i] - 1);
      }
    }
  });
  return basis;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_path_solve(SEXP form, SEXP targets, SEXP lambdas, SEXP columns, bool keep, SEXP control) {
  const Tridiagonal matrix = read_tridiagonal(form);
  const Input<double> right = read_matrix(targets, matrix.diagonal.size());
  const Input<double> shifts = read_matrix(lambdas, kAnySize, 1);
  const PathPoints points{right, shifts.data, read_indices(columns, shifts.rows, right.cols),
                          shifts.rows};
  const Rcpp::NumericVector solutions = new_matrix(right.rows, keep ? points.count : 0);
  Workers workers = start_workers(control);
  const Matrix summaries = path_summaries(matrix, points, writable(solutions), workers);
  return Rcpp::List::create(Named("summaries") = to_r(view(summaries)),
                            Named("solutions") = solutions);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_path_diagonals(SEXP form, SEXP z, SEXP lambdas, SEXP control) {
  const Tridiagonal matrix = read_tridiagonal(form);
  Workers workers = start_workers(control);
  return to_r(view(path_diagonals(matrix, read_matrix(z, kAnySize, matrix.diagonal.size()),
                                  read_matrix(lambdas, kAnySize, 1), workers)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_path_held_out(SEXP form, SEXP z, double lambda, SEXP a, SEXP fold_ends, SEXP control) {
  const Tridiagonal matrix = read_tridiagonal(form);
  const Input<double> rows = read_matrix(z, kAnySize, matrix.diagonal.size());
  Workers workers = start_workers(control);
  return to_r(view(path_held_out(matrix, rows, lambda, read_matrix(a, rows.rows),
                                 read_fold_starts(fold_ends, rows.rows), workers)));
}
