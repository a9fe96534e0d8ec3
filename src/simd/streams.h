// Primitives that read each entry of a matrix once, several columns side by side.
constexpr Index kStreams = kRegisterCols;

// Covers the rows from `row` on that fill whole packets, and returns the first row left over.
template <class P, Index kWidth, bool kForward, bool kBackward, class T>
KERNRIDGE_INLINE Index multiply_rows(Input<T> a, Index row, Index col, T scale, const T* x, T* y,
                                     const T* u, T* v) {
  constexpr Index kStep = kNumbersIn<P, T>;
  const T* columns = a.column(col);
  P factors[kWidth], sums[kWidth];
  KERNRIDGE_UNROLL
  for (Index j = 0; j < kWidth; ++j) {
    factors[j] = repeat<P>(kForward ? scale * x[col + j] : T{0});
    sums[j] = P{};
  }
  for (; row + kStep <= a.rows; row += kStep) {
    P forward = kForward ? load<P>(y + row) : P{};
    const P backward = kBackward ? load<P>(u + row) : P{};
    KERNRIDGE_UNROLL
    for (Index j = 0; j < kWidth; ++j) {
      const P entry = load<P>(columns + j * a.col_stride + row);
      if constexpr (kForward) forward += entry * factors[j];
      if constexpr (kBackward) sums[j] += entry * backward;
    }
    if constexpr (kForward) put(y + row, forward);
  }
  if constexpr (kBackward) {
    KERNRIDGE_UNROLL
    for (Index j = 0; j < kWidth; ++j) v[col + j] += scale * total<T>(sums[j]);
  }
  return row;
}

template <Index kWidth, bool kForward, bool kBackward, class T>
void multiply_columns(Input<T> a, Index col, T scale, const T* x, T* y, const T* u, T* v) {
  for (; col + kWidth <= a.cols; col += kWidth) {
    const Index row =
        multiply_rows<Packet<T>, kWidth, kForward, kBackward>(a, 0, col, scale, x, y, u, v);
    if (row < a.rows) multiply_rows<T, kWidth, kForward, kBackward>(a, row, col, scale, x, y, u, v);
  }
  if constexpr (kWidth > 1) multiply_columns<1, kForward, kBackward>(a, col, scale, x, y, u, v);
}

template <class T>
void matrix_vector(Input<T> a, T scale, const T* x, T* y, const T* u, T* v) {
  if (a.empty()) return;
  if (u == nullptr) return multiply_columns<kStreams, true, false>(a, 0, scale, x, y, u, v);
  if (x == nullptr) return multiply_columns<kStreams, false, true>(a, 0, scale, x, y, u, v);
  multiply_columns<kStreams, true, true>(a, 0, scale, x, y, u, v);
}

// The inner products of three columns with four, or as many as there are, from i and j on.
inline void add_column_products(Input<double> a, Index i, Index j, View<double> c) {
  const double *left[3], *right[4];
  for (Index p = 0; p < 3; ++p) left[p] = a.column(std::min(i + p, a.cols - 1));
  for (Index q = 0; q < 4; ++q) right[q] = a.column(std::min(j + q, a.cols - 1));
  Doubles sums[4][3] = {};
  for (Index row = 0; row < a.rows; row += kLanes<double>) {
    KERNRIDGE_UNROLL
    for (Index q = 0; q < 4; ++q) {
      KERNRIDGE_UNROLL
      for (Index p = 0; p < 3; ++p) {
        sums[q][p] += load<Doubles>(left[p] + row) * load<Doubles>(right[q] + row);
      }
    }
  }
  KERNRIDGE_UNROLL
  for (Index q = 0; q < 4; ++q) {
    KERNRIDGE_UNROLL
    for (Index p = 0; p < 3; ++p) {
      if (i + p < a.cols && j + q < a.cols) c(i + p, j + q) += total<double>(sums[q][p]);
    }
  }
}

inline void add_gram(Input<double> a, View<double> c) {
  for (Index j = 0; j < a.cols; j += 4) {
    for (Index i = j; i < a.cols; i += 3) add_column_products(a, i, j, c);
  }
}

// One coordinate of the rows a and b, with the places that its derivatives are added to.
struct Coordinate {
  const double *a, *b;
  double *a_gradient, *b_gradient;
};

template <class P, Index kWidth, Pairing kPairing>
KERNRIDGE_INLINE Index pull_rows(Input<double> weights, Index row, Index col, Coordinate at) {
  constexpr Index kStep = kNumbersIn<P, double>;
  constexpr double kFactor = kPairing == Pairing::squared_difference ? 2 : 1;
  P sums[kWidth] = {};
  for (; row + kStep <= weights.rows; row += kStep) {
    const P left = load<P>(at.a + row);
    P pull{};
    KERNRIDGE_UNROLL
    for (Index j = 0; j < kWidth; ++j) {
      const P weight = load<P>(weights.column(col + j) + row), right = repeat<P>(at.b[col + j]);
      if constexpr (kPairing == Pairing::product) {
        pull += weight * right;
        sums[j] += weight * left;
      } else {
        const P term = kPairing == Pairing::squared_difference
                           ? weight * (left - right)
                           : (left > right ? weight : P{}) - (left < right ? weight : P{});
        pull += term;
        sums[j] -= term;
      }
    }
    put(at.a_gradient + row, load<P>(at.a_gradient + row) + pull * kFactor);
  }
  KERNRIDGE_UNROLL
  for (Index j = 0; j < kWidth; ++j) at.b_gradient[col + j] += kFactor * total<double>(sums[j]);
  return row;
}

template <Index kWidth, Pairing kPairing>
void pull_columns(Input<double> weights, Index col, Input<double> a, Input<double> b,
                  View<double> a_gradient, View<double> b_gradient) {
  for (; col + kWidth <= weights.cols; col += kWidth) {
    for (Index k = 0; k < a.cols; ++k) {
      const Coordinate at{a.column(k), b.column(k), a_gradient.column(k), b_gradient.column(k)};
      const Index row = pull_rows<Doubles, kWidth, kPairing>(weights, 0, col, at);
      if (row < weights.rows) pull_rows<double, kWidth, kPairing>(weights, row, col, at);
    }
  }
  if constexpr (kWidth > 1) pull_columns<1, kPairing>(weights, col, a, b, a_gradient, b_gradient);
}

inline void pull_back(Pairing pairing, Input<double> weights, Input<double> a, Input<double> b,
                      View<double> a_gradient, View<double> b_gradient) {
  const auto pull = pairing == Pairing::product ? pull_columns<kStreams, Pairing::product>
                    : pairing == Pairing::squared_difference
                        ? pull_columns<kStreams, Pairing::squared_difference>
                        : pull_columns<kStreams, Pairing::absolute_difference>;
  pull(weights, 0, a, b, a_gradient, b_gradient);
}

template <class P, Index kHeight>
KERNRIDGE_INLINE Index recur_rows(Input<double> a, Index row, const double* multipliers,
                                  const double* weights, double* norms) {
  constexpr Index kStep = kNumbersIn<P, double>;
  for (; row + kHeight * kStep <= a.rows; row += kHeight * kStep) {
    P carried[kHeight] = {}, sums[kHeight] = {};
    for (Index j = 0; j < a.cols; ++j) {
      KERNRIDGE_UNROLL
      for (Index i = 0; i < kHeight; ++i) {
        carried[i] = load<P>(a.column(j) + row + i * kStep) - multipliers[j] * carried[i];
        sums[i] += carried[i] * carried[i] * weights[j];
      }
    }
    KERNRIDGE_UNROLL
    for (Index i = 0; i < kHeight; ++i) put(norms + row + i * kStep, sums[i]);
  }
  return row;
}

inline void recurrence_norms(Input<double> a, const double* multipliers, const double* weights,
                             double* norms) {
  Index row = recur_rows<Doubles, 6>(a, 0, multipliers, weights, norms);
  row = recur_rows<Doubles, 1>(a, row, multipliers, weights, norms);
  recur_rows<double, 1>(a, row, multipliers, weights, norms);
}
