// exp and log on packets, to within a few units in the last place.
constexpr double kLog2High = 0.693147180369123816490;  // its low bits are zero: k * it is exact
constexpr double kLog2Low = 1.90821492927058770002e-10;
constexpr double kRoundingShift = 0x1.8p52;  // adding it leaves an integer in the low bits
constexpr double kLargestDecay = 700;        // exp(-x) is taken as 0 from here on

constexpr double kInverseFactorials[] = {
    1.0,        1.0,         1.0 / 2,      1.0 / 6,       1.0 / 24,       1.0 / 120,      1.0 / 720,
    1.0 / 5040, 1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600};

// exp(-x) for x >= 0, as 2^k exp(r) with |r| <= log(2) / 2.
KERNRIDGE_INLINE Doubles decay(Doubles x) {
  const Doubles shifted = kRoundingShift - x * (1 / (kLog2High + kLog2Low));
  const Doubles k = shifted - kRoundingShift;
  const Doubles r = (-x - k * kLog2High) - k * kLog2Low, square = r * r;
  // Even and odd terms are two chains, which halves the wait for each other.
  Doubles even = repeat<Doubles>(kInverseFactorials[12]);
  Doubles odd = repeat<Doubles>(kInverseFactorials[11]);
  KERNRIDGE_UNROLL
  for (int term = 10; term >= 2; term -= 2) {
    even = even * square + kInverseFactorials[term];
    odd = odd * square + kInverseFactorials[term - 1];
  }
  const Doubles series = 1.0 + (odd * r + even * square);
  const Doubles value =
      same_bits<Doubles>(same_bits<Bits>(series) + (same_bits<Bits>(shifted) << 52));
  return x < kLargestDecay ? value : Doubles{};
}

// log(1 + x) for finite x >= 0, as k log(2) + 2 atanh(s) with |s| < 0.172.
KERNRIDGE_INLINE Doubles log_one_plus(Doubles x) {
  const Doubles u = 1.0 + x;
  const Bits exponent = (same_bits<Bits>(u * 1.4142135623730951) >> 52) - 1023;
  const Doubles mantissa = same_bits<Doubles>(same_bits<Bits>(u) - (exponent << 52));
  const Doubles k =
      same_bits<Doubles>(exponent + same_bits<std::uint64_t>(kRoundingShift)) - kRoundingShift;
  const Doubles excess = k > 0.0 ? mantissa - 1.0 : x;  // x keeps the digits that 1 + x lost
  const Doubles s = excess / (2.0 + excess), square = s * s;
  Doubles series = repeat<Doubles>(2.0 / 21);
  KERNRIDGE_UNROLL
  for (int term = 19; term >= 1; term -= 2) series = series * square + 2.0 / term;
  return k * (kLog2High + kLog2Low) + s * series;
}
