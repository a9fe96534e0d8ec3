#include "kernels/kernel.h"

#include "core/memory.h"
#include "linalg/products.h"

namespace kernridge {
namespace {

constexpr double kProfileFlops = 60;  // what a product gets through while one exp is evaluated

void store_term(const Term& term, Rows left, Rows right, Store store, View<double> out) {
  const Scratch first_space, second_space;
  const View<double> first = first_space.matrix(out.rows, out.cols);
  const View<double> second = second_space.matrix(out.rows, out.cols);
  const auto apply_profile = simd::active().apply_profile;
  const Factor& leading = term.factors.front();
  leading.metric->block(left, right, first);
  if (term.factors.size() == 1) {
    return apply_profile(leading.profile, first, term.weight, store, out, {});
  }
  apply_profile(leading.profile, first, term.weight, Store::overwrite, first, {});
  for (auto factor = term.factors.begin() + 1; factor != term.factors.end(); ++factor) {
    factor->metric->block(left, right, second);
    apply_profile(factor->profile, second, 1, Store::overwrite, second, {});
    as_eigen(first).array() *= as_eigen(second).array();
  }
  if (store == Store::add) as_eigen(first) += as_eigen(out);
  as_eigen(out) = as_eigen(first);
}

Matrix symmetric_times(const Kernel& kernel, Input<double> v, Workers& workers) {
  const Job job =
      kernel.job(kernel.tile_columns().count(), kernel.distinct_pairs(), flops(4, v.cols));
  return sum_over_tasks(job, v.rows, v.cols, workers, [&](Index column, View<double> sum) {
    const Scratch space;
    kernel.for_each_tile_in_column(column, workers, [&](Rows left, Rows right) {
      const View<double> tile = space.matrix(left.count, right.count);
      const Input<double> across = v.row_range(right.first, right.count);
      const View<double> down = sum.row_range(left.first, left.count);
      kernel.block(left, right, tile);
      if (left.first == right.first) return multiply(down, tile, across, 1, Store::add);
      multiply_both_ways(tile, across, down, v.row_range(left.first, left.count),
                         sum.row_range(right.first, right.count));
    });
  });
}

}  // namespace

void Kernel::block(Rows left, Rows right, View<double> out) const {
  const Partition down{left.count, kTile}, across{right.count, kTile};
  for (Index j = 0; j < across.count(); ++j) {
    for (Index i = 0; i < down.count(); ++i) {
      const View<double> tile =
          out.block(down.start(i), across.start(j), down.size(i), across.size(j));
      for (const Term& term : terms) {
        store_term(term, left.range(down.start(i), tile.rows),
                   right.range(across.start(j), tile.cols),
                   &term == &terms.front() ? Store::overwrite : Store::add, tile);
      }
    }
  }
}

Job Kernel::job(Index tasks, double pairs, double extra_flops_per_pair) const {
  Job result{tasks, pairs * extra_flops_per_pair};
  for (const Term& term : terms) {
    for (const Factor& factor : term.factors) {
      result.flops += pairs * (factor.metric->flops_per_pair() + kProfileFlops);
      result.main_thread_only = result.main_thread_only || factor.metric->main_thread_only();
    }
  }
  return result;
}

Vector Kernel::diagonal(Workers& workers) const {
  constexpr Index kSide = 24;  // the smallest square that wastes no register lanes
  const Partition squares{rows, kSide};
  Vector values(rows);
  workers.run(job(squares.count(), flops(rows, kSide)), [&](Index s) {
    const Rows own{squares.start(s), squares.size(s)};
    Matrix square(own.count, own.count);
    block(own, own, view(square));
    values.segment(own.first, own.count) = square.diagonal();
  });
  return values;
}

void Kernel::fill(View<double> out, Workers& workers) const {
  const Partition across = tile_columns(), down{rows, across.step};
  const Job tiles = job(down.count() * across.count(), distinct_pairs());
  workers.begin_stage("Evaluating the kernel", tiles.flops);
  workers.run(tiles, [&](Index task) {
    const Index i = task % down.count(), j = task / down.count();
    if (symmetric && i < j) return;
    const Rows left{down.start(i), down.size(i)}, right{across.start(j), across.size(j)};
    const View<double> tile = out.block(left.first, right.first, left.count, right.count);
    block(left, right, tile);
    if (!symmetric) return;
    if (i == j) return mirror_lower(tile);
    copy_transposed(tile, out.block(right.first, left.first, right.count, left.count));
  });
}

double Kernel::product_flops() const {
  const Factor& first = terms.front().factors.front();
  const bool linear = first.profile.shape == simd::Shape::power && first.profile.exponent == 1;
  if (terms.size() > 1 || terms.front().factors.size() > 1 || !linear) return 0;
  return first.metric->product_flops();
}

Matrix Kernel::times(Input<double> v, Workers& workers) const {
  if (product_flops() > 0) {
    const Factor& only = terms.front().factors.front();
    Matrix result = only.metric->times(v, workers);
    result.rowwise() += only.profile.offset * as_eigen(v).colwise().sum();
    return terms.front().weight * result;
  }
  if (symmetric) return symmetric_times(*this, v, workers);
  const Partition down{rows, kTile}, across = tile_columns();
  Matrix result = Matrix::Zero(rows, v.cols);
  workers.run(job(down.count(), distinct_pairs(), flops(2, v.cols)), [&](Index i) {
    const Scratch space;
    const Rows left{down.start(i), down.size(i)};
    for (Index j = 0; j < across.count(); ++j) {
      const View<double> tile = space.matrix(left.count, across.size(j));
      block(left, {across.start(j), tile.cols}, tile);
      multiply(view(result).row_range(left.first, left.count), tile,
               v.row_range(across.start(j), tile.cols), 1, Store::add);
      workers.checkpoint();
    }
  });
  return result;
}

}  // namespace kernridge
