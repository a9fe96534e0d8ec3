#pragma once

#include "linalg/tridiagonal.h"

// Quantities along a path of lambdas, from one tridiagonal form T. Z holds rows in T's basis.
namespace kernridge {

// Solves (T + lambda) x = c for pairs of a lambda and a column of `targets`.
struct PathPoints {
  Input<double> targets;
  const double* lambdas;
  const int* columns;  // counted from 1
  Index count;
};

// A row for each point: c'x, x'x, log |I + T / lambda| and the trace of (T + lambda)^-1.
// The solutions x are written too, unless `solutions` is empty.
Matrix path_summaries(const Tridiagonal& matrix, const PathPoints& points, View<double> solutions,
                      Workers& workers);

// The diagonal of Z (T + lambda)^-1 Z', with a column for each lambda.
Matrix path_diagonals(const Tridiagonal& matrix, Input<double> z, Input<double> lambdas,
                      Workers& workers);

// Solves each fold's block of Z (T + lambda)^-1 Z' against its rows of a; NaN where singular.
Matrix path_held_out(const Tridiagonal& matrix, Input<double> z, double lambda, Input<double> a,
                     const std::vector<Index>& fold_starts, Workers& workers);

}  // namespace kernridge
