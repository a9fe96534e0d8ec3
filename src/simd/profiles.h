// The kernels' profiles: each shape's value and slope in its metric t.
#include "simd/elementary.h"

struct ProfilePoint {
  Doubles value, slope;
};

template <Shape kShape>
KERNRIDGE_INLINE ProfilePoint evaluate(Doubles t, const Profile& profile) {
  if constexpr (kShape == Shape::power) {
    const Doubles base = t + profile.offset;
    Doubles one_lower = repeat<Doubles>(1.0);
    for (int factor = 1; factor < profile.exponent; ++factor) one_lower *= base;
    return {one_lower * base, one_lower * profile.exponent};
  } else if constexpr (kShape == Shape::exponential) {
    const Doubles value = decay(t);
    return {value, -value};
  } else if constexpr (kShape == Shape::rational_quadratic) {
    const Doubles ratio = at_most(t * (1 / profile.exponent), 1e300);
    const Doubles value = decay(log_one_plus(ratio) * profile.exponent);
    return {value, -value / (1.0 + ratio)};
  } else if constexpr (kShape == Shape::logarithm) {
    return {log_one_plus(at_most(t * (1 / profile.exponent), 1e300)), 1.0 / (t + profile.exponent)};
  } else {
    const Doubles s = square_root(at_most(t, kLargestDecay * kLargestDecay)), tail = decay(s);
    if constexpr (kShape == Shape::matern12) {
      return {tail, s > 0.0 ? -0.5 * tail / s : Doubles{}};  // the cusp takes its mean slope, 0
    } else if constexpr (kShape == Shape::matern32) {
      return {(1.0 + s) * tail, -0.5 * tail};
    } else {
      return {(1.0 + s + s * s * (1.0 / 3)) * tail, (1.0 + s) * tail * (-1.0 / 6)};
    }
  }
}

template <Shape kShape, bool kSlopes>
__attribute__((noinline)) void profile_packets(const Profile profile, const double* metric,
                                               Index count, double weight, bool add, double* values,
                                               double* slopes) {
  for (Index i = 0; i < count; i += kLanes<double>) {
    const ProfilePoint point = evaluate<kShape>(load<Doubles>(metric + i), profile);
    put(values + i, point.value * weight + (add ? load<Doubles>(values + i) : Doubles{}));
    if constexpr (kSlopes) put(slopes + i, point.slope * weight);
  }
}

template <Shape kShape>
void profile_columns(const Profile& profile, Input<double> metric, double weight, bool add,
                     View<double> values, View<double> slopes) {
  constexpr Index kStep = kLanes<double>;
  const bool sloped = !slopes.empty();
  const auto run = sloped ? profile_packets<kShape, true> : profile_packets<kShape, false>;
  const Index rest = metric.rows % kStep, whole = metric.rows - rest;
  for (Index j = 0; j < metric.cols; ++j) {
    run(profile, metric.column(j), whole, weight, add, values.column(j), slopes.column(j));
    if (rest == 0) continue;
    double last[kStep] = {}, last_values[kStep] = {}, last_slopes[kStep] = {};
    std::copy_n(metric.column(j) + whole, rest, last);
    if (add) std::copy_n(values.column(j) + whole, rest, last_values);
    run(profile, last, kStep, weight, add, last_values, last_slopes);
    std::copy_n(last_values, rest, values.column(j) + whole);
    if (sloped) std::copy_n(last_slopes, rest, slopes.column(j) + whole);
  }
}

inline void apply_profile(const Profile& profile, Input<double> metric, double weight, Store store,
                          View<double> values, View<double> slopes) {
  if (metric.col_stride == metric.rows && values.col_stride == metric.rows &&
      (slopes.empty() || slopes.col_stride == metric.rows)) {
    metric =
        column_major(metric.data, metric.rows * metric.cols, 1);  // short columns fill no packet
  }
  // In the order of Shape.
  constexpr decltype(&profile_columns<Shape::power>) kShapes[] = {
      profile_columns<Shape::power>,    profile_columns<Shape::exponential>,
      profile_columns<Shape::matern12>, profile_columns<Shape::matern32>,
      profile_columns<Shape::matern52>, profile_columns<Shape::rational_quadratic>,
      profile_columns<Shape::logarithm>};
  kShapes[static_cast<int>(profile.shape)](profile, metric, weight, store == Store::add, values,
                                           slopes);
}
