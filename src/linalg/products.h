#pragma once

#include "core/matrix.h"
#include "core/workers.h"
#include "simd/primitives.h"

namespace kernridge {

using simd::Store;

// Every register tile divides this, and every block size is a multiple of it.
constexpr Index kBlockUnit = 48;
// Up to this many columns, a product is quicker as separate matrix-vector passes.
constexpr Index kFewColumns = 4;

// Pieces of rows that are long enough for fast products, and that the lanes can share evenly.
inline Partition row_strips(Index rows, Index lanes) {
  const Index units = Partition{rows, kBlockUnit}.count();
  const Index rounds = std::max<Index>(2, Partition{units, 8 * lanes}.count());
  return {rows, std::max<Index>(1, Partition{units, rounds * lanes}.count()) * kBlockUnit};
}

// c takes scale * a b, on the calling thread.
template <class T>
void multiply(View<T> c, Input<T> a, Input<T> b, std::common_type_t<T> scale, Store store) {
  const simd::Algebra<T>& algebra = simd::algebra<T>();
  if (c.cols > kFewColumns || b.row_stride != 1 || (a.row_stride != 1 && a.col_stride != 1)) {
    return algebra.pair_rows(simd::Pairing::product, c, a, b.transposed(), scale, store);
  }
  for (Index j = 0; j < c.cols; ++j) {
    if (store == Store::overwrite) std::fill_n(c.column(j), c.rows, T{0});
    if (a.row_stride == 1) {
      algebra.matrix_vector(a, scale, b.column(j), c.column(j), nullptr, nullptr);
    } else {
      algebra.matrix_vector(a.transposed(), scale, nullptr, nullptr, b.column(j), c.column(j));
    }
  }
}

// The same, shared among the workers.
template <class T>
void multiply(View<T> c, Input<T> a, Input<T> b, std::common_type_t<T> scale, Store store,
              Workers& workers) {
  const double cost = 2 * flops(c.rows, c.cols, a.cols);
  const Index lanes = workers.lanes({c.rows * c.cols, cost});
  // Matrix-vector passes stream best down long columns.
  const Partition rows = c.cols <= kFewColumns ? Partition{c.rows, (c.rows / (16 * lanes) + 1) * 16}
                                               : row_strips(c.rows, lanes);
  const Partition cols{c.cols, 16 * kBlockUnit};
  workers.run({rows.count() * cols.count(), cost}, [&](Index task) {
    const Index i = task % rows.count(), j = task / rows.count();
    multiply(c.block(rows.start(i), cols.start(j), rows.size(i), cols.size(j)),
             a.row_range(rows.start(i), rows.size(i)), b.col_range(cols.start(j), cols.size(j)),
             scale, store);
  });
}

// y += a x and v += a' u: an off-diagonal block's share in a symmetric product.
inline void multiply_both_ways(Input<double> a, Input<double> x, View<double> y, Input<double> u,
                               View<double> v) {
  if (x.cols > kFewColumns) {
    multiply(y, a, x, 1, Store::add);
    multiply(v, a.transposed(), u, 1, Store::add);
    return;
  }
  for (Index j = 0; j < x.cols; ++j) {
    simd::algebra<double>().matrix_vector(a, 1, x.column(j), y.column(j), u.column(j), v.column(j));
  }
}

// Runs body(task, sum) with a zeroed matrix for each lane, and returns their total.
template <class Body>
Matrix sum_over_tasks(const Job& job, Index rows, Index cols, Workers& workers, const Body& body) {
  constexpr Index kMostEntries = Index{1} << 26;  // 512 MB for all lanes together
  const Index lanes = std::clamp<Index>(kMostEntries / (rows * cols + 1), 1, workers.lanes(job));
  std::vector<Matrix> sums(static_cast<std::size_t>(lanes));
  for (Matrix& sum : sums) sum.setZero(rows, cols);
  workers.run_in_lanes(job, lanes, [&](Index task, Index lane) {
    body(task, view(sums[static_cast<std::size_t>(lane)]));
  });
  for (std::size_t lane = 1; lane < sums.size(); ++lane) sums[0] += sums[lane];
  return std::move(sums[0]);
}

}  // namespace kernridge
