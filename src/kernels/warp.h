#pragma once

#include <cmath>

#include "core/view.h"

namespace kernridge {

// A smooth rising map of one column, which is 0 at the first knot. Its slope is linear between
// the knots. Beyond them it levels off, as tanh does, over the width `tail`.
struct Warp {
  Input<double> knots;
  Input<double> slopes;
  double tail;

  struct Point {
    double value, slope;
  };

  Point operator()(double x) const {
    if (x < knots(0, 0)) return beyond(0, x, 0);
    double value = 0;
    for (Index k = 0; k + 1 < knots.rows; ++k) {
      const double width = knots(k + 1, 0) - knots(k, 0), step = x - knots(k, 0);
      if (step < width) {
        const double slope = slopes(k, 0) + (slopes(k + 1, 0) - slopes(k, 0)) * (step / width);
        return {value + step * (slopes(k, 0) + slope) / 2, slope};
      }
      value += width * (slopes(k, 0) + slopes(k + 1, 0)) / 2;
    }
    return beyond(knots.rows - 1, x, value);
  }

 private:
  Point beyond(Index k, double x, double value) const {
    const double share = std::tanh((x - knots(k, 0)) / tail);
    return {value + slopes(k, 0) * tail * share, slopes(k, 0) * (1 - share * share)};
  }
};

}  // namespace kernridge
