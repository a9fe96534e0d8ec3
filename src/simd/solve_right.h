// Forward substitution for a register tile of rows at a time.

// Each strip of the triangle is packed up to its diagonal block, which holds reciprocal pivots.
template <class T>
void pack_triangle(Input<T> lower, T* to) {
  for (Index j = 0; j < lower.rows; j += kRegisterCols) {
    const Index height = std::min(kRegisterCols, lower.rows - j);
    pack_strips<kRegisterCols>(lower.block(j, 0, height, j), to);
    to += j * kRegisterCols;
    std::fill_n(to, kRegisterCols * kRegisterCols, T{0});
    for (Index k = 0; k < height; ++k) {
      to[k * kRegisterCols + k] = 1 / lower(j + k, j + k);
      for (Index i = k + 1; i < height; ++i) to[k * kRegisterCols + i] = lower(j + i, j + k);
    }
    to += kRegisterCols * kRegisterCols;
  }
}

template <class T>
void substitute_strip(T* strip, const T* triangle, Index side) {
  using P = Packet<T>;
  for (Index first = 0; first < side; first += kRegisterCols) {
    RegisterTile<T> known = sum_strips<Pairing::product>(strip, triangle, first);
    triangle += first * kRegisterCols;
    KERNRIDGE_UNROLL
    for (Index j = 0; j < kRegisterCols; ++j, triangle += kRegisterCols) {
      KERNRIDGE_UNROLL
      for (Index i = 0; i < kRegisterPackets; ++i) {
        T* target = strip + (first + j) * kRegisterRows<T> + i * kLanes<T>;
        const P solved = (load<P>(target) - known.sums[j][i]) * triangle[j];
        put(target, solved);
        KERNRIDGE_UNROLL
        for (Index later = j + 1; later < kRegisterCols; ++later) {
          known.sums[later][i] += solved * triangle[later];
        }
      }
    }
  }
}

template <class T>
void solve_right(View<T> b, Input<T> lower) {
  if (b.empty()) return;
  constexpr Index kRows = kRegisterRows<T>;
  const Scratch triangle, rows;
  T* strip = rows.as<T>();
  pack_triangle<T>(lower, triangle.as<T>());
  for (Index i = 0; i < b.rows; i += kRows) {
    const Index height = std::min(kRows, b.rows - i);
    pack_strips<kRows>(Input<T>(b.row_range(i, height)), strip);
    std::fill_n(strip + b.cols * kRows, kRegisterCols * kRows, T{0});
    substitute_strip(strip, triangle.as<T>(), b.cols);
    for (Index j = 0; j < b.cols; ++j) {
      if (height == kRows) {
        std::memcpy(&b(i, j), strip + j * kRows, kRows * sizeof(T));  // fixed size: inlined
      } else {
        std::copy_n(strip + j * kRows, height, &b(i, j));
      }
    }
  }
}
