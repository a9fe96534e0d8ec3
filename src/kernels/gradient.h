#pragma once

#include "kernels/kernel.h"

namespace kernridge {

// Derivatives of sum(G * K), one entry for each factor in the order of the terms.
struct FactorGradient {
  double term_weight;  // in the log of its term's weight; only on the last factor of a term
  double metric;       // in the log of a multiplier of the metric
  double shape;        // in the offset of a power, or the exponent of a rational quadratic
  Matrix coordinates;  // in the left points, if the factor wants it
};

// `weights` writes a tile of G. For a symmetric kernel G is symmetric, and both sides move.
std::vector<FactorGradient> kernel_gradient(const Kernel& kernel, const BlockFunction& weights,
                                            Workers& workers);

}  // namespace kernridge
