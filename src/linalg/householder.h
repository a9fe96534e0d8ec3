#pragma once

#include "linalg/products.h"

// Reflectors I - v v', and the QR decomposition that they make.
namespace kernridge {

// Turns x into the v for which (I - v v') x is a multiple of the first axis, and returns that.
double make_reflector(View<double> column);

// columns = (I - v v') columns.
void reflect_columns(Input<double> v, View<double> columns);

// Reflectors multiply to I - V L^-T V', where L is V'V with a unit diagonal. Takes V', gives L.
Matrix reflector_coupling(Input<double> transposed);

// Q' a for the Q that makes the `leading` columns upper triangular, with a row for each of them
// that is independent of those before it: at least `tolerance` of its length is outside their span.
Matrix triangulate(Input<double> a, Index leading, double tolerance, Workers& workers);

}  // namespace kernridge
