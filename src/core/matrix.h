#pragma once

#include <Eigen/Core>
#include <cmath>

#include "core/view.h"

namespace kernridge {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

template <class Derived>
View<typename Derived::Scalar> view(Eigen::PlainObjectBase<Derived>& matrix) {
  return column_major(matrix.data(), matrix.rows(), matrix.cols());
}

template <class Derived>
Input<typename Derived::Scalar> view(const Eigen::PlainObjectBase<Derived>& matrix) {
  return column_major(matrix.data(), matrix.rows(), matrix.cols());
}

// Eigen's expressions on a view whose columns are contiguous.
template <class T>
auto as_eigen(View<T> window) {
  using Plain = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic>;
  using Target = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
  return Eigen::Map<Target, Eigen::Unaligned, Eigen::OuterStride<>>(
      window.data, window.rows, window.cols, Eigen::OuterStride<>(window.col_stride));
}

// Short runs of rows keep both sides in cache.
template <class T>
void copy_transposed(Input<T> from, View<T> to) {
  const Partition runs{to.rows, 16};
  for (Index run = 0; run < runs.count(); ++run) {
    const Index first = runs.start(run), last = first + runs.size(run);
    for (Index j = 0; j < to.cols; ++j) {
      for (Index i = first; i < last; ++i) to(i, j) = from(j, i);
    }
  }
}

template <class T>
void mirror_lower(View<T> square) {
  const Partition strips{square.cols, 16};
  for (Index strip = 0; strip < strips.count(); ++strip) {
    const Index first = strips.start(strip), last = first + strips.size(strip);
    for (Index i = first + 1; i < square.rows; ++i) {
      for (Index j = first; j < std::min(i, last); ++j) square(j, i) = square(i, j);
    }
  }
}

// A power of two that brings `largest` near 1. It scales exactly, and keeps squares in range.
inline double unit_for(double largest) {
  return std::ldexp(1.0, -std::ilogb(std::max(largest, 1e-307)));
}

}  // namespace kernridge
