#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

namespace kernridge {

using Index = std::ptrdiff_t;

// A strided window on numbers that someone else owns. It is all that crosses into the code
// compiled for each instruction set, where Eigen's types would change alignment.
template <class T>
struct View {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 0;

  T& operator()(Index i, Index j) const { return data[i * row_stride + j * col_stride]; }
  T* column(Index j) const { return data + j * col_stride; }
  bool empty() const { return rows == 0 || cols == 0; }

  View block(Index i, Index j, Index height, Index width) const {
    const Index start = height == 0 || width == 0 ? 0 : i * row_stride + j * col_stride;
    return {data + start, height, width, row_stride, col_stride};
  }
  View row_range(Index i, Index height) const { return block(i, 0, height, cols); }
  View col_range(Index j, Index width) const { return block(0, j, rows, width); }
  View rows_from(Index i) const { return row_range(i, rows - i); }
  View cols_from(Index j) const { return col_range(j, cols - j); }
  View transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  View cols_reversed() const { return {column(cols - 1), rows, cols, row_stride, -col_stride}; }

  template <class U, class = std::enable_if_t<std::is_same_v<U, const T> && !std::is_const_v<T>>>
  operator View<U>() const {
    return {data, rows, cols, row_stride, col_stride};
  }
};

// A read-only argument. It takes no part in deducing T, so a writable view converts to it.
template <class T>
using Input = View<const std::remove_const_t<T>>;

template <class T>
View<T> column_major(T* data, Index rows, Index cols) {
  return {data, rows, cols, 1, rows};
}

// `total` items cut into consecutive pieces of `step`; the last may be shorter.
struct Partition {
  Index total;
  Index step;

  Index count() const { return (total + step - 1) / step; }
  Index start(Index piece) const { return piece * step; }
  Index size(Index piece) const { return std::min(step, total - piece * step); }
};

// Flop counts overflow integers, so they are multiplied as doubles.
template <class... Factors>
double flops(Factors... factors) {
  return (static_cast<double>(factors) * ...);
}

// What a large product gets through while a matrix of this size is read from memory.
inline double streaming_flops(Index rows, Index cols) { return flops(30, rows, cols); }

}  // namespace kernridge
