#include "solvers/features.h"

#include "kernels/sparse_rows.h"
#include "linalg/cholesky.h"
#include "linalg/gram.h"

namespace kernridge {
namespace {

template <class Fill>
Matrix weighted_gram(Index features, Input<double> extra, Input<double> root_weights,
                     const Job& filling, Workers& workers, const Fill& fill) {
  const Index cols = features + extra.cols;
  workers.begin_stage("Summarising rows", filling.flops + flops(extra.rows, cols, cols));
  return streamed_gram(extra.rows, cols, filling, workers, [&](Index first, View<double> strip) {
    fill(first, strip.col_range(0, features));
    as_eigen(strip.cols_from(features)) = as_eigen(extra.row_range(first, strip.rows));
    const auto roots = as_eigen(root_weights.row_range(first, strip.rows)).col(0).array();
    if ((roots != 1).any()) as_eigen(strip).array().colwise() *= roots;
  });
}

}  // namespace

Matrix primal_gram(const DenseFeatures& features, Input<double> extra, Input<double> root_weights,
                   Workers& workers) {
  const Job filling{0, streaming_flops(extra.rows, features.count)};
  return weighted_gram(features.count, extra, root_weights, filling, workers,
                       [&](Index first, View<double> strip) { features.write(first, 0, strip); });
}

// The stored entries are paired row by row, and the centre is taken out afterwards.
Matrix primal_gram(const SparsePoints& features, Input<double> extra, Input<double> root_weights,
                   Workers& workers) {
  const SparseColumns& x = features.x;
  const Index m = x.cols;
  const Vector weights = as_eigen(root_weights).cwiseAbs2();
  const Vector center = Eigen::Map<const Vector>(features.center, m)
                            .cwiseProduct(Eigen::Map<const Vector>(features.multiplier, m));
  const Vector centred_sums = features.cross(view(weights), workers);
  const Vector sums = centred_sums + weights.sum() * center;
  const SparseRows rows(features);
  Matrix gram(m + extra.cols, m + extra.cols);
  const Job job{m, flops(20, x.entries(), x.entries() / (x.rows + 1) + 10) + streaming_flops(m, m)};
  workers.begin_stage("Summarising rows", job.flops);
  workers.run(job, [&](Index k) {
    gram.col(k).segment(k, m - k) =
        -center(k) * centred_sums.tail(m - k) - sums(k) * center.tail(m - k);
    for (Index e = x.starts[k]; e < x.starts[k + 1]; ++e) {
      const Index row = x.row_indices[e];
      const double own = weights(row) * x.values[e] * features.multiplier[k];
      for (auto other = rows.end(row); other != rows.begin(row) && (--other)->column >= k;) {
        gram(other->column, k) += own * other->value;
      }
    }
  });
  const Matrix weighted = weights.asDiagonal() * as_eigen(extra);
  gram.bottomLeftCorner(extra.cols, m) = features.cross(view(weighted), workers).transpose();
  gram.bottomRightCorner(extra.cols, extra.cols) =
      weighted_gram(0, extra, root_weights, {0, 0}, workers, [](Index, View<double>) {});
  mirror_lower(view(gram));
  return gram;
}

Matrix primal_times(const DenseFeatures& features, Input<double> coefficients, Workers& workers) {
  // Long runs of a few columns stream best from memory; many responses need deeper products.
  const Partition slabs{features.count, coefficients.cols <= kFewColumns ? 4 : kBlockUnit};
  const Partition strips{features.base.x.rows, 8192 / slabs.step};
  Matrix values = Matrix::Zero(strips.total, coefficients.cols);
  const double cost = flops(strips.total, coefficients.rows, 30 + 2 * coefficients.cols);
  workers.run({strips.count(), cost}, [&](Index s) {
    const Scratch space;
    const Rows rows{strips.start(s), strips.size(s)};
    for (Index k = 0; k < slabs.count(); ++k) {
      const View<double> slab = space.matrix(rows.count, slabs.size(k));
      features.write(rows.first, slabs.start(k), slab);
      multiply(view(values).row_range(rows.first, rows.count), slab,
               coefficients.row_range(slabs.start(k), slab.cols), 1, Store::add);
    }
  });
  return values;
}

Matrix nystrom_gram(const Kernel& kernel, const LowerMatrix<double>& lower, Index whitened,
                    Input<double> extra, Input<double> root_weights, Workers& workers) {
  const Index m = lower.size();
  const Index done = std::min(m, Partition{whitened, kBlockUnit}.count() * kBlockUnit);
  const Job filling = kernel.job(0, kernel.distinct_pairs(), flops(whitened));
  Matrix gram =
      weighted_gram(m, extra, root_weights, filling, workers, [&](Index first, View<double> strip) {
        kernel.block({first, strip.rows}, {0, m}, strip);
        forward_rows(strip, lower, 0, done, workers);
      });
  if (done == m) return gram;

  const Partition strips{gram.rows(), 4 * kBlockUnit};
  for (int side = 0; side < 2; ++side) {
    workers.run({strips.count(), flops(m, m, m)}, [&](Index s) {
      forward_rows(view(gram).block(strips.start(s), done, strips.size(s), m - done), lower, done,
                   m, workers);
    });
    if (side == 0) gram.transposeInPlace();
  }
  mirror_lower(view(gram));
  return gram;
}

Matrix whitened_summary(const Kernel& kernel, const LowerMatrix<double>& lower,
                        Input<double> against, Workers& workers) {
  Job job = kernel.job(kernel.rows, flops(kernel.rows, kernel.cols), flops(kernel.cols));
  const Partition strips = row_strips(kernel.rows, workers.lanes(job));
  job.tasks = strips.count();
  workers.begin_stage("Computing variances", job.flops);
  Matrix summary = Matrix::Zero(kernel.rows, 1 + against.cols);
  workers.run(job, [&](Index s) {
    const Rows rows{strips.start(s), strips.size(s)};
    const Buffer<double> storage(rows.count * kernel.cols);
    const View<double> strip = column_major(storage.data(), rows.count, kernel.cols);
    kernel.block(rows, {0, kernel.cols}, strip);
    forward_rows(strip, lower, 0, lower.size(), workers);
    for (Index j = 0; j < strip.cols; ++j) {
      summary.col(0).segment(rows.first, rows.count) += as_eigen(strip).col(j).cwiseAbs2();
    }
    multiply(view(summary).block(rows.first, 1, rows.count, against.cols), strip, against, 1,
             Store::add);
  });
  return summary;
}

}  // namespace kernridge
