#pragma once

#include "core/matrix.h"
#include "core/workers.h"
#include "kernels/metric.h"

namespace kernridge {

struct Factor {
  std::unique_ptr<Metric> metric;
  simd::Profile profile;
  bool wants_coordinate_gradient;
};

struct Term {
  double weight;
  std::vector<Factor> factors;
};

// A weighted sum of products of factors, between a left and a right set of points.
struct Kernel {
  static constexpr Index kTile = 192;  // a tile of values stays in the second-level cache

  std::vector<Term> terms;
  Index rows;
  Index cols;
  bool symmetric;  // both sides are the same points

  void block(Rows left, Rows right, View<double> out) const;
  Job job(Index tasks, double pairs, double extra_flops_per_pair = 0) const;

  Vector diagonal(Workers& workers) const;
  void fill(View<double> out, Workers& workers) const;
  // Not 0 for a kernel that is linear in sparse points; see Metric::product_flops().
  double product_flops() const;
  // K v, without storing K.
  Matrix times(Input<double> v, Workers& workers) const;

  // Runs body(left, right) on the tiles of one task. A symmetric kernel has only its lower tiles.
  // Small triangles get small tiles, which waste less on the diagonal and share out better.
  Partition tile_columns() const { return {cols, symmetric && cols <= 1500 ? kTile / 2 : kTile}; }
  template <class Body>
  void for_each_tile_in_column(Index column, Workers& workers, const Body& body) const {
    const Partition right = tile_columns(), left{rows, right.step};
    for (Index i = symmetric ? column : 0; i < left.count(); ++i) {
      body(Rows{left.start(i), left.size(i)}, Rows{right.start(column), right.size(column)});
      workers.checkpoint();
    }
  }
  double distinct_pairs() const { return flops(rows, cols) / (symmetric ? 2 : 1); }
};

}  // namespace kernridge
