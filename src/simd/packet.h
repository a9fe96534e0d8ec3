// One register of numbers, as a GCC and clang vector type. A plain number is a packet of one, so
// the same template handles a loop's body and its remainder.
using Floats = float __attribute__((vector_size(kVectorBytes)));
using Doubles = double __attribute__((vector_size(kVectorBytes)));
using Bits = std::uint64_t __attribute__((vector_size(kVectorBytes)));

template <class T>
struct PacketOf {
  using type = Doubles;
};
template <>
struct PacketOf<float> {
  using type = Floats;
};
template <class T>
using Packet = typename PacketOf<T>::type;

template <class T>
constexpr Index kLanes = kVectorBytes / Index{sizeof(T)};

template <class P, class T>
constexpr Index kNumbersIn = std::is_same_v<P, T> ? 1 : kLanes<T>;

template <class P, class T>
KERNRIDGE_INLINE P load(const T* from) {
  P packet;
  std::memcpy(&packet, from, sizeof packet);
  return packet;
}

template <class P, class T>
KERNRIDGE_INLINE void put(T* to, P packet) {
  std::memcpy(to, &packet, sizeof packet);
}

template <class To, class From>
KERNRIDGE_INLINE To same_bits(From from) {
  return load<To>(&from);
}

// Subtracting zero is exact, so compilers reduce this to a broadcast.
template <class P, class T>
KERNRIDGE_INLINE P repeat(T value) {
  return value - P{};
}

template <class T, class P>
KERNRIDGE_INLINE T total(P packet) {
  if constexpr (std::is_same_v<P, T>) {
    return packet;
  } else {
    T sums[kLanes<T>];
    put(sums, packet);
    KERNRIDGE_UNROLL
    for (Index width = kLanes<T> / 2; width > 0; width /= 2) {
      KERNRIDGE_UNROLL
      for (Index i = 0; i < width; ++i) sums[i] += sums[i + width];
    }
    return sums[0];
  }
}

KERNRIDGE_INLINE Doubles magnitude(Doubles x) {
  return same_bits<Doubles>(same_bits<Bits>(x) & (~std::uint64_t{0} >> 1));
}

KERNRIDGE_INLINE Doubles at_most(Doubles x, double limit) {
  return x > limit ? repeat<Doubles>(limit) : x;
}
