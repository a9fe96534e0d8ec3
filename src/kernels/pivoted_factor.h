#pragma once

#include <random>

#include "core/memory.h"
#include "kernels/kernel.h"

namespace kernridge {

// K ~ F F' by randomly pivoted Cholesky, in the blocked form of Epperly, Tropp and Webber
// (arXiv 2410.03969). A row is picked in proportion to its importance times what F misses of it.
class PivotedFactor {
 public:
  PivotedFactor(const Kernel& kernel, Vector importance, Index capacity, Workers& workers);

  // Stops early at the numerical rank, or when the weighted misses sum to `enough`.
  void grow(Index rank, double enough, Workers& workers);

  Index rank() const { return static_cast<Index>(pivots_.size()); }
  const std::vector<Index>& pivots() const { return pivots_; }
  Input<double> columns() const { return factor_.col_range(0, rank()); }
  const Vector& missed() const { return missed_; }
  double weighted_miss() const { return missed_.dot(importance_); }
  bool indefinite() const { return indefinite_; }
  bool noisy() const { return noise_ > 0; }

 private:
  double uniform() { return static_cast<double>(random_() >> 11) * 0x1p-53; }
  std::vector<Index> propose(Index count);
  Matrix accept(std::vector<Index>& proposals, Index most, Workers& workers);
  void append(const std::vector<Index>& pivots, const Matrix& lower, Workers& workers);
  double overshoot() const;
  Matrix gather(const std::vector<Index>& rows) const;

  const Kernel& kernel_;
  Vector importance_, diagonal_, missed_;
  Vector residual_;   // the diagonal of K - F F', negative entries too
  double noise_ = 0;  // misses below this are errors in K
  Buffer<double> storage_;
  View<double> factor_;
  std::vector<Index> pivots_;
  std::mt19937_64 random_;  // its default seed and sequence are the same everywhere
  bool indefinite_ = false;
};

}  // namespace kernridge
