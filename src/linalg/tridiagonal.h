#pragma once

#include "linalg/lower_matrix.h"

namespace kernridge {

// A symmetric tridiagonal matrix; off_diagonal(i) joins rows i - 1 and i, and starts with 0.
struct Tridiagonal {
  Vector diagonal;
  Vector off_diagonal;
};

// Finds an orthogonal Q whose first columns span `constraints`, and whose other columns Z make
// Z' a Z tridiagonal. Q is the product of I - v v' over the columns v of `reflectors`.
// The diagonal tiles of a must be whole, and a is destroyed.
Tridiagonal tridiagonalize(LowerMatrix<double>& a, Matrix constraints, View<double> reflectors,
                           Workers& workers);

// rows = rows Q, or rows Q' if `backward`.
void rotate_rows(View<double> rows, Input<double> reflectors, bool backward, Workers& workers);

// Writes Q', with two thirds of the work of rotating an identity.
void write_rotation(View<double> out, Input<double> reflectors, Workers& workers);

// T + shift I = L D L', with a unit lower bidiagonal L, for several shifts side by side so that
// their recurrences overlap. A shift that leaves no positive definite matrix gives NaN.
struct ShiftedFactors {
  static constexpr int kCount = 8;
  using Each = Eigen::Array<double, kCount, 1>;
  using Series = Eigen::Array<double, kCount, Eigen::Dynamic>;  // a column for each row of T

  ShiftedFactors(const Tridiagonal& matrix, const Each& shifts);

  // Overwrites b with x = (T + shift I)^-1 b, and returns b'x.
  Each solve(Series& b) const;
  // rows L^-T D^-1/2 for the first shift, whose cross products are those under (T + shift I)^-1.
  Matrix whiten(Input<double> rows) const;

  Series multipliers, inverse_pivots;
  Each log_ratio;  // log |I + T / shift|
  Each inverse_trace;
};

}  // namespace kernridge
