#pragma once

#include "linalg/cholesky.h"

// Algebra on thin matrices, on the calling thread.
namespace kernridge {

inline Matrix times(Input<double> a, Input<double> b) {
  Matrix c(a.rows, b.cols);
  multiply(view(c), a, b, 1, Store::overwrite);
  return c;
}
inline Matrix times(const Matrix& a, const Matrix& b) { return times(view(a), view(b)); }
inline Matrix cross(const Matrix& a, const Matrix& b) {
  return times(view(a).transposed(), view(b));
}

// (L L')^-1 b.
inline Matrix solve_with(const Matrix& lower, const Matrix& b) {
  Matrix rows = b.transpose();
  if (rows.size() > 0) {
    forward_rows(view(rows), view(lower));
    backward_rows(view(rows), view(lower));
  }
  return rows.transpose();
}

}  // namespace kernridge
