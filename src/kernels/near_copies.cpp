#include "kernels/near_copies.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/matrix.h"

namespace kernridge {
namespace {

using Indices = Eigen::Array<Index, Eigen::Dynamic, 1>;

// Distances are counted in octaves below kReach. Copies lie at least kGap octaves below it, and
// the kGap octaves above them must be nearly empty.
constexpr double kReach = 0.32;
constexpr Index kGap = 2;
constexpr Index kOctaves = 32;
// Rows whose predictors are equal may be precise replicates, so theirs must be this much closer.
constexpr double kReplicateStretch = 64;

// Each row is compared with this many of those before it in sorted order.
Index window_size(Index rows) { return std::max<Index>(32, 4000000 / std::max<Index>(1, rows)); }

Index octave(double distance) {
  const double ratio = kReach / std::max(distance, 1e-30);
  return ratio < 1 ? 0 : std::min<Index>(kOctaves - 1, std::ilogb(ratio));
}

struct Neighbours {
  // pairs(s, l) counts the pairs in octave l, among rows whose window is complete from octave s on.
  Matrix pairs = Matrix::Zero(kOctaves, kOctaves);
  Vector rows = Vector::Zero(kOctaves);
  std::vector<std::pair<Index, Index>> nearest;  // each row's nearest earlier one, and its octave
};

// `sorted` has a column for each row, in the order of `keys`, which differ by no more than they do.
Neighbours find_neighbours(const Matrix& sorted, const Vector& keys) {
  Neighbours found;
  const Index last = sorted.rows() - 1;
  for (Index i = 0; i < keys.size(); ++i) {
    const Index start = std::max<Index>(0, i - window_size(keys.size()));
    const double window = start > 0 ? keys(i) - keys(start) : kReach;
    const Index complete = window >= kReach ? 0 : std::min(kOctaves - 1, octave(window) + 1);
    found.rows(complete) += 1;
    std::pair<Index, Index> nearest{i, 0};
    for (Index j = i - 1; j >= start && keys(i) - keys(j) <= kReach; --j) {
      const double apart = (sorted.col(i) - sorted.col(j)).head(last).cwiseAbs().maxCoeff();
      const double response = std::abs(sorted(last, i) - sorted(last, j));
      const double distance = apart == 0 ? kReplicateStretch * response : std::max(apart, response);
      if (distance > kReach) continue;
      const Index level = octave(distance);
      found.pairs(complete, level) += 1;
      if (level > nearest.second) nearest = {j, level};
    }
    found.nearest.push_back(nearest);
  }
  return found;
}

// The widest octave whose pairs far outnumber those just above it, or kOctaves if there is none.
// Chance would put at least three times as many above. A pair counts more the closer it is, and a
// row too crowded to see all of its neighbours counts as a full window of them.
Index copies_octave(const Neighbours& found) {
  const double window = flops(window_size(static_cast<Index>(found.nearest.size())));
  for (Index level = kGap; level < kOctaves; ++level) {
    const Index seen = level - kGap + 1;
    const Vector counts = found.pairs.topRows(seen).colwise().sum();
    const double above =
        counts.segment(level - kGap, kGap).sum() + window * found.rows.tail(kOctaves - seen).sum();
    double evidence = 0;
    for (Index l = level; l < kOctaves; ++l) {
      evidence += counts(l) * std::min(4.0, flops(l - level + kGap) / kGap);
    }
    if (evidence >= 4 * (1 + above)) return level;
  }
  return kOctaves;
}

}  // namespace

std::vector<Index> near_copies(Input<double> points) {
  const Index n = points.rows;
  const auto values = as_eigen(points);
  const Vector keys = (values.col(0) + values.col(points.cols - 1)) / 2;
  Indices order(n);
  std::iota(order.data(), order.data() + n, 0);
  std::stable_sort(order.data(), order.data() + n,
                   [&](Index a, Index b) { return keys(a) < keys(b); });
  Matrix sorted(points.cols, n);
  Vector sorted_keys(n);
  for (Index i = 0; i < n; ++i) {
    sorted.col(i) = values.row(order(i));
    sorted_keys(i) = keys(order(i));
  }
  const Neighbours found = find_neighbours(sorted, sorted_keys);
  const Index level = copies_octave(found);

  // Follow each chain of copies to its root, which learns the least row number in the chain.
  Indices root(n), least = order;
  for (Index i = 0; i < n; ++i) {
    const auto [neighbour, closeness] = found.nearest.data()[i];
    root(i) = closeness >= level ? root(neighbour) : i;
    least(root(i)) = std::min(least(root(i)), order(i));
  }
  std::vector<Index> first(static_cast<std::size_t>(n));
  for (Index i = 0; i < n; ++i) first.data()[order(i)] = least(root(i));
  return first;
}

}  // namespace kernridge
