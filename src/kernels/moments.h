#pragma once

#include "kernels/points.h"

// Each column's mean and standard deviation, safe from overflow and from large offsets.
namespace kernridge {

void write_moments(Input<double> x, View<double> moments, Workers& workers);
void write_moments(const SparseColumns& x, View<double> moments, Workers& workers);

}  // namespace kernridge
