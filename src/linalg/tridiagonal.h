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

// T + shift I = L D L', with a unit lower bidiagonal L.
class ShiftedFactor {
 public:
  ShiftedFactor(const Tridiagonal& matrix, double shift);

  double log_determinant_ratio() const { return log_ratio_; }  // of I + T / shift; NaN if not PD
  double inverse_trace() const { return inverse_trace_; }
  void solve(const double* b, double* x) const;
  // Returns rows L^-T D^-1/2, whose cross products are those under (T + shift I)^-1.
  Matrix whiten(Input<double> rows) const;
  Vector whitened_norms(Input<double> rows) const;

 private:
  Vector multipliers_, inverse_pivots_;
  double log_ratio_ = 0, inverse_trace_ = 0;
};

}  // namespace kernridge
