#pragma once

#include <vector>

#include "core/view.h"

// Rows that differ only by rounding: pairs that lie far closer together than any others do.
// See docs/math/repeats.md.
namespace kernridge {

// For each row of `points`, the first row among its near copies, which may be itself. The columns,
// of which the last is the response, must have about unit spread. No two rows may be equal.
std::vector<Index> near_copies(Input<double> points);

}  // namespace kernridge
