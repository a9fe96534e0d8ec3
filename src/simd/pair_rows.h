// The blocked matrix product of Goto and van de Geijn, with a choice of what is summed. Distances
// are summed from differences, so they do not cancel for near-duplicate rows.
constexpr Index kRegisterPackets = 3;
template <class T>
constexpr Index kRegisterRows = kRegisterPackets* kLanes<T>;

template <class T>
struct RegisterTile {
  Packet<T> sums[kRegisterCols][kRegisterPackets];
};

// Copies `from` into strips of kWidth rows, each contiguous and padded with zeros.
template <Index kWidth, class T>
void pack_strips(Input<T> from, T* to) {
  for (Index first = 0; first < from.rows; first += kWidth, to += kWidth * from.cols) {
    const Index height = std::min(kWidth, from.rows - first);
    if (height == kWidth && from.row_stride == 1) {
      for (Index k = 0; k < from.cols; ++k) {
        std::memcpy(to + k * kWidth, from.column(k) + first, kWidth * sizeof(T));
      }
      continue;
    }
    if (height < kWidth) std::fill_n(to, kWidth * from.cols, T{0});
    for (Index k = 0; k < from.cols; ++k) {
      for (Index i = 0; i < height; ++i) to[k * kWidth + i] = from(first + i, k);
    }
  }
}

template <Pairing kPairing, class T>
KERNRIDGE_INLINE RegisterTile<T> sum_strips(const T* a, const T* b, Index depth) {
  using P = Packet<T>;
  RegisterTile<T> tile;
  KERNRIDGE_UNROLL
  for (Index j = 0; j < kRegisterCols; ++j) {
    KERNRIDGE_UNROLL
    for (Index i = 0; i < kRegisterPackets; ++i) tile.sums[j][i] = P{};
  }
  for (Index k = 0; k < depth; ++k, a += kRegisterRows<T>, b += kRegisterCols) {
    KERNRIDGE_UNROLL
    for (Index j = 0; j < kRegisterCols; ++j) {
      const P right = repeat<P>(b[j]);
      KERNRIDGE_UNROLL
      for (Index i = 0; i < kRegisterPackets; ++i) {
        const P left = load<P>(a + i * kLanes<T>);
        if constexpr (kPairing == Pairing::product) {
          tile.sums[j][i] += left * right;
        } else if constexpr (kPairing == Pairing::squared_difference) {
          tile.sums[j][i] += (left - right) * (left - right);
        } else {
          tile.sums[j][i] += magnitude(left - right);
        }
      }
    }
  }
  return tile;
}

template <Pairing kPairing, class T>
__attribute__((noinline)) void update_tile(T* c, Index stride, const T* a, const T* b, Index depth,
                                           T scale, bool add) {
  using P = Packet<T>;
  KERNRIDGE_UNROLL
  for (Index j = 0; j < kRegisterCols; ++j) {
    KERNRIDGE_UNROLL
    for (Index i = 0; i < kRegisterPackets; ++i) __builtin_prefetch(c + j * stride + i * kLanes<T>);
  }
  const RegisterTile<T> tile = sum_strips<kPairing>(a, b, depth);
  KERNRIDGE_UNROLL
  for (Index j = 0; j < kRegisterCols; ++j) {
    KERNRIDGE_UNROLL
    for (Index i = 0; i < kRegisterPackets; ++i) {
      T* target = c + j * stride + i * kLanes<T>;
      put(target, tile.sums[j][i] * scale + (add ? load<P>(target) : P{}));
    }
  }
}

// Tiles whose last row lies more than `above` rows over the diagonal of c are skipped.
template <Pairing kPairing, class T>
void update_block(View<T> c, const T* a, const T* b, Index depth, T scale, bool add, Index above) {
  constexpr Index kRows = kRegisterRows<T>;
  for (Index j = 0; j < c.cols; j += kRegisterCols) {
    for (Index i = 0; i < c.rows; i += kRows) {
      if (i + kRows + above <= j) continue;
      const Index height = std::min(kRows, c.rows - i), width = std::min(kRegisterCols, c.cols - j);
      const T *left = a + i * depth, *right = b + j * depth;
      if (height == kRows && width == kRegisterCols) {
        update_tile<kPairing>(&c(i, j), c.col_stride, left, right, depth, scale, add);
        continue;
      }
      T edge[kRows * kRegisterCols];
      update_tile<kPairing>(edge, kRows, left, right, depth, scale, false);
      for (Index q = 0; q < width; ++q) {
        T* target = &c(i, j + q);
        for (Index p = 0; p < height; ++p) target[p] = edge[q * kRows + p] + (add ? target[p] : 0);
      }
    }
  }
}

template <Pairing kPairing, class T>
void pair_rows_by(View<T> c, Input<T> a, Input<T> b, T scale, Store store) {
  constexpr Index kSide = Scratch::kSide, kHeight = 4 * kRegisterRows<T>;
  const Scratch packed_a, packed_b;
  for (Index k = 0; k == 0 || k < a.cols; k += kSide) {
    const Index depth = std::min(kSide, a.cols - k);
    for (Index j = 0; j < c.cols; j += kSide) {
      const Index width = std::min(kSide, c.cols - j);
      pack_strips<kRegisterCols>(b.block(j, k, width, depth), packed_b.as<T>());
      for (Index i = store == Store::add_lower ? j : 0; i < c.rows; i += kHeight) {
        const Index height = std::min(kHeight, c.rows - i);
        pack_strips<kRegisterRows<T>>(a.block(i, k, height, depth), packed_a.as<T>());
        update_block<kPairing>(c.block(i, j, height, width), packed_a.as<T>(), packed_b.as<T>(),
                               depth, scale, k > 0 || store != Store::overwrite,
                               store == Store::add_lower ? i - j : width);
      }
    }
  }
}

template <class T>
void pair_rows(Pairing pairing, View<T> c, Input<T> a, Input<T> b, T scale, Store store) {
  if (c.empty()) return;
  if constexpr (std::is_same_v<T, double>) {  // kernels are evaluated in double precision only
    if (pairing == Pairing::squared_difference) {
      return pair_rows_by<Pairing::squared_difference>(c, a, b, scale, store);
    }
    if (pairing == Pairing::absolute_difference) {
      return pair_rows_by<Pairing::absolute_difference>(c, a, b, scale, store);
    }
  }
  pair_rows_by<Pairing::product>(c, a, b, scale, store);
}
