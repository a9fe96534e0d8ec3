#pragma once

#include <optional>

#include "kernels/kernel.h"
#include "linalg/lower_matrix.h"

namespace kernridge {

// K + diag(noise) for a symmetric kernel: stored if asked, and otherwise recomputed in tiles.
class KernelSystem {
 public:
  KernelSystem(const Kernel& kernel, Input<double> noise) : kernel_(kernel), noise_(noise) {}

  Index size() const { return kernel_.rows; }
  bool stored() const { return stored_.has_value(); }

  void store(Workers& workers) {
    LowerMatrix<double> values(size());
    fill_kernel(values, workers);
    stored_ = std::move(values);
  }
  void release() { stored_.reset(); }

  template <class T>
  void write(LowerMatrix<T>& out, Workers& workers) const {
    fill_kernel(out, workers);
    for (Index i = 0; i < size(); ++i) out.diagonal(i) += static_cast<T>(noise_(i, 0));
  }

  Matrix times(const Matrix& v, Workers& workers) const {
    Matrix result = stored_ ? multiply_symmetric(*stored_, 0, view(v), workers)
                            : kernel_.times(view(v), workers);
    result.array() += v.array().colwise() * as_eigen(noise_).col(0).array();
    return result;
  }

  // Storing costs an evaluation, and for a large matrix the first touch of fresh memory too.
  bool worth_storing(double products) const {
    if (product_cost(1) < kernel_.distinct_pairs() * kFlopsPerStoredPair) return false;
    const double pairs = kernel_.distinct_pairs(), evaluation = kernel_.job(1, pairs).flops;
    const double touching = LowerMatrix<double>::bytes(size()) < 32e6 ? 0 : kFlopsPerFreshPair;
    return products * (evaluation - pairs * kFlopsPerStoredPair) > evaluation + pairs * touching;
  }

  // The time of times(), in the flops that a large product would get through meanwhile.
  double product_cost(Index columns) const {
    if (kernel_.product_flops() > 0 && !stored_) return flops(kernel_.product_flops(), columns);
    const double pairs = kernel_.distinct_pairs(), arithmetic = flops(4, columns);
    return stored_ ? pairs * (kFlopsPerStoredPair + arithmetic)
                   : kernel_.job(1, pairs, arithmetic).flops;
  }

 private:
  static constexpr double kFlopsPerStoredPair = 40;
  static constexpr double kFlopsPerFreshPair = 600;

  template <class T>
  void fill_kernel(LowerMatrix<T>& out, Workers& workers) const {
    const Job job =
        stored_ ? Job{0, flops(10, size(), size())} : kernel_.job(0, kernel_.distinct_pairs());
    workers.begin_stage("Evaluating the kernel", job.flops);
    out.for_each_block(0, job, workers, [&](Index row, Index col, View<T> block) {
      if (stored_) {
        const Input<double> panel = stored_->panel(col / out.panels().step);
        as_eigen(block) = as_eigen(panel.row_range(row - col, block.rows)).template cast<T>();
      } else if constexpr (std::is_same_v<T, double>) {
        kernel_.block({row, block.rows}, {col, block.cols}, block);
      } else {
        const Scratch space;
        for (Index i = 0; i < block.rows; i += Kernel::kTile) {
          const Index height = std::min(Kernel::kTile, block.rows - i);
          kernel_.block({row + i, height}, {col, block.cols}, space.matrix(height, block.cols));
          as_eigen(block.row_range(i, height)) =
              as_eigen(space.matrix(height, block.cols)).template cast<T>();
        }
      }
    });
  }

  const Kernel& kernel_;
  Input<double> noise_;
  std::optional<LowerMatrix<double>> stored_;
};

}  // namespace kernridge
