#pragma once

#include "linalg/lower_matrix.h"

namespace kernridge {

// Both overwrite a with L, where a = L L', and return false if a is not positive definite.
template <class T>
bool factor_square(View<T> a);
template <class T>
bool factor(LowerMatrix<T>& a, Workers& workers);

// b = b L^-T and b = b L^-1 on the calling thread, for a plain lower triangle.
template <class T>
void forward_rows(View<T> b, Input<T> lower);
template <class T>
void backward_rows(View<T> b, Input<T> lower);

// b = b L^-T on the calling thread, for the columns from `first` up to `last`, where b starts at
// column `first`. Later columns are left with their share taken out.
template <class T>
void forward_rows(View<T> b, const LowerMatrix<T>& lower, Index first, Index last,
                  Workers& workers);

// b = b L^-T, or b L^-1 if `backward`, shared among the workers.
template <class T>
void solve_rows(View<T> b, const LowerMatrix<T>& lower, bool backward, Workers& workers);

// b = (L L')^-1 b.
template <class T>
void solve(const LowerMatrix<T>& lower, View<T> b, Workers& workers);

double log_determinant(const LowerMatrix<double>& lower);

// Overwrites L with the lower triangle of (L L')^-1.
void invert(LowerMatrix<double>& lower, Workers& workers);
Vector inverse_diagonal(const LowerMatrix<double>& lower, Workers& workers);

}  // namespace kernridge
