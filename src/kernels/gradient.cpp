#include "kernels/gradient.h"

#include <cmath>

#include "core/memory.h"
#include "linalg/products.h"

namespace kernridge {
namespace {

// All sums live in one matrix. A factor has a column for each coordinate, with a row for each
// left and then each right point, and one more column that starts with its three scalars.
constexpr Index kScalars = 3;

Index coordinates_of(const Factor& factor) {
  return factor.wants_coordinate_gradient ? factor.metric->coordinates() : 0;
}

auto flat(View<double> tile) {
  return Eigen::Map<Eigen::ArrayXd>(tile.data, tile.rows * tile.cols);
}

struct FactorTile {
  Scratch metric_space, value_space, slope_space;
  View<double> metric, values, slopes;

  void evaluate(const Factor& factor, Rows left, Rows right) {
    metric = metric_space.matrix(left.count, right.count);
    values = value_space.matrix(left.count, right.count);
    slopes = slope_space.matrix(left.count, right.count);
    factor.metric->block(left, right, metric);
    simd::active().apply_profile(factor.profile, metric, 1, Store::overwrite, values, slopes);
  }
};

double shape_derivative(const simd::Profile& profile, const FactorTile& tile, View<double> pull) {
  if (profile.shape == simd::Shape::power) return flat(pull).sum();
  if (profile.shape != simd::Shape::rational_quadratic) return 0;
  const Scratch space;
  const View<double> logs = space.matrix(pull.rows, pull.cols);
  simd::active().apply_profile({simd::Shape::logarithm, profile.exponent, 0}, tile.metric, 1,
                               Store::overwrite, logs, {});
  const auto ratio = flat(tile.metric) * (1 / profile.exponent);
  return (flat(pull) * ((1 + ratio) * flat(logs) - ratio)).sum();
}

// Adds one tile's share for one term, and returns the columns of `sums` that are left.
View<double> add_term(const Term& term, double scale, Rows left, Rows right, Index right_offset,
                      View<double> weights, View<double> sums) {
  std::vector<FactorTile> tiles(term.factors.size());
  for (std::size_t f = 0; f < tiles.size(); ++f) tiles[f].evaluate(term.factors[f], left, right);
  for (std::size_t f = 0; f < tiles.size(); ++f) {
    const Factor& factor = term.factors[f];
    const View<double> pull = tiles[f].slopes;  // becomes the derivative in each metric value
    flat(pull) *= scale * flat(weights);
    for (std::size_t other = 0; other < tiles.size(); ++other) {
      if (other != f) flat(pull) *= flat(tiles[other].values);
    }
    const Index width = coordinates_of(factor);
    sums(1, width) += (flat(pull) * flat(tiles[f].metric)).sum();
    sums(2, width) += shape_derivative(factor.profile, tiles[f], pull);
    if (width > 0) {
      factor.metric->pull_back(left, right, pull, sums.block(left.first, 0, left.count, width),
                               sums.block(right_offset + right.first, 0, right.count, width));
    }
    if (f + 1 == tiles.size()) {
      for (std::size_t other = 0; other < f; ++other) {
        flat(tiles[f].values) *= flat(tiles[other].values);
      }
      sums(0, width) += scale * (flat(weights) * flat(tiles[f].values)).sum();
    }
    sums = sums.cols_from(width + 1);
  }
  return sums;
}

}  // namespace

std::vector<FactorGradient> kernel_gradient(const Kernel& kernel, const BlockFunction& weights,
                                            Workers& workers) {
  Index columns = 0;
  for (const Term& term : kernel.terms) {
    for (const Factor& factor : term.factors) columns += coordinates_of(factor) + 1;
  }
  const Index right_offset = kernel.symmetric ? 0 : kernel.rows;
  const Job job =
      kernel.job(kernel.tile_columns().count(), kernel.distinct_pairs(), flops(6, columns));
  workers.begin_stage("Differentiating", job.flops);
  const Index rows = std::max(kScalars, right_offset + kernel.cols);
  const Matrix sums = sum_over_tasks(job, rows, columns, workers, [&](Index j, View<double> lane) {
    const Scratch space;
    kernel.for_each_tile_in_column(j, workers, [&](Rows left, Rows right) {
      const View<double> tile = space.matrix(left.count, right.count);
      weights(left, right, tile);
      const double copies = kernel.symmetric && left.first != right.first ? 2 : 1;
      View<double> rest = lane;
      for (const Term& term : kernel.terms) {
        rest = add_term(term, copies * term.weight, left, right, right_offset, tile, rest);
      }
    });
  });

  std::vector<FactorGradient> gradients;
  Index column = 0;
  for (const Term& term : kernel.terms) {
    for (const Factor& factor : term.factors) {
      const Index width = coordinates_of(factor);
      gradients.push_back({sums(0, column + width), sums(1, column + width),
                           sums(2, column + width), sums.block(0, column, kernel.rows, width)});
      column += width + 1;
    }
  }
  return gradients;
}

}  // namespace kernridge
