#pragma once

#include <string>
#include <vector>

#include "core/view.h"

// The tile primitives: single-threaded, and compiled once for each instruction set.
// Outputs must have contiguous columns.
namespace kernridge::simd {

// What is summed over the coordinates of two rows.
enum class Pairing { product, squared_difference, absolute_difference };

// A kernel's value as a function of its metric t.
enum class Shape {
  power,               // (t + offset)^exponent
  exponential,         // exp(-t)
  matern12,            // exp(-s), where s = sqrt(t)
  matern32,            // (1 + s) exp(-s)
  matern52,            // (1 + s + s^2 / 3) exp(-s)
  rational_quadratic,  // (1 + t / exponent)^-exponent
  logarithm            // log(1 + t / exponent), for the derivative of the last in its exponent
};

struct Profile {
  Shape shape;
  double exponent;
  double offset;
};

enum class Store { overwrite, add, add_lower };  // add_lower may spoil the upper triangle

template <class T>
struct Algebra {
  // c(i, j) takes scale * the pairing of row i of a with row j of b.
  void (*pair_rows)(Pairing pairing, View<T> c, Input<T> a, Input<T> b, T scale, Store store);
  // b = b lower^-T, for a triangle of side at most Scratch::kSide.
  void (*solve_right)(View<T> b, Input<T> lower);
  // y += scale a x and v += scale a' u, in one pass over a. Either x or u may be null.
  void (*matrix_vector)(Input<T> a, T scale, const T* x, T* y, const T* u, T* v);
};

struct Primitives {
  const char* name;
  Algebra<float> single_precision;
  Algebra<double> double_precision;
  // values takes weight * profile(metric); slopes, unless empty, its derivative in the metric.
  void (*apply_profile)(const Profile& profile, Input<double> metric, double weight, Store store,
                        View<double> values, View<double> slopes);
  // Adds a'a to the lower triangle of c, and may spoil the upper. The rows of a fill whole packets.
  void (*add_gram)(Input<double> a, View<double> c);
  // Adds the derivatives of sum(weights * pairing(a, b)) in a and in b.
  void (*pull_back)(Pairing pairing, Input<double> weights, Input<double> a, Input<double> b,
                    View<double> a_gradient, View<double> b_gradient);
  // For each row of a: the sum of weights[j] u[j]^2, where u[j] = a[j] - multipliers[j] u[j - 1].
  void (*recurrence_norms)(Input<double> a, const double* multipliers, const double* weights,
                           double* norms);
};

// MinGW misaligns AVX spills on the stack (GCC bug 54412), so Windows keeps the baseline.
#if defined(__x86_64__) && !defined(_WIN32)
#define KERNRIDGE_HAS_AVX 1
extern const Primitives kAvx2, kAvx512;
#endif
extern const Primitives kBaseline;

// The sets that this CPU runs, fastest first. The fastest is active until another is chosen.
std::vector<std::string> supported_sets();
void choose_set(const std::string& name);
const Primitives& active();

template <class T>
const Algebra<T>& algebra() {
  if constexpr (std::is_same_v<T, float>) {
    return active().single_precision;
  } else {
    return active().double_precision;
  }
}

}  // namespace kernridge::simd
