#include "kernels/pivoted_factor.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "linalg/cholesky.h"

namespace kernridge {
namespace {

// Shares of a row's own kernel value.
constexpr double kRounding = 1e-12;
constexpr double kClearlyNegative = -1e-5;
// Pivots far below the largest would magnify rounding in the other rows.
constexpr double kSmallestPivotShare = 1e-3;
// Pivots must exceed the largest overshoot by this factor.
constexpr double kNoiseMargin = 2;
constexpr Index kProposals = 4 * kBlockUnit;

}  // namespace

PivotedFactor::PivotedFactor(const Kernel& kernel, Vector importance, Index capacity,
                             Workers& workers)
    : kernel_(kernel),
      importance_(std::move(importance)),
      diagonal_(kernel.diagonal(workers)),
      missed_(diagonal_.cwiseMax(0)),
      residual_(diagonal_),
      storage_(kernel.rows * capacity),
      factor_(column_major(storage_.data(), kernel.rows, capacity)) {}

void PivotedFactor::grow(Index rank, double enough, Workers& workers) {
  rank = std::min(rank, factor_.cols);
  workers.begin_stage("Choosing pivots",
                      flops(factor_.rows, rank + this->rank(), rank - this->rank()));
  while (this->rank() < rank && weighted_miss() > enough) {
    std::vector<Index> pivots = propose(std::min(kProposals, kernel_.rows));
    const Matrix lower = accept(pivots, rank - this->rank(), workers);
    if (!pivots.empty()) append(pivots, lower, workers);
  }
}

std::vector<Index> PivotedFactor::propose(Index count) {
  Vector cumulative = missed_.cwiseProduct(importance_);
  double *begin = cumulative.data(), *end = begin + cumulative.size();
  const Index largest = std::max_element(begin, end) - begin;
  const double smallest = kSmallestPivotShare * begin[largest];
  cumulative = (cumulative.array() < smallest).select(0, cumulative);
  std::partial_sum(begin, end, begin);
  std::vector<Index> proposals(static_cast<std::size_t>(count));
  for (Index& row : proposals) {
    const double* found = std::upper_bound(begin, end, uniform() * end[-1]);
    row = found == end ? largest : found - begin;
  }
  return proposals;
}

// Rejection sampling: each proposal survives with the share of its miss that earlier ones left.
// Keeps the survivors, and returns the Cholesky factor of what F misses among them.
Matrix PivotedFactor::accept(std::vector<Index>& proposals, Index most, Workers& workers) {
  const Index count = static_cast<Index>(proposals.size());
  const Rows rows{0, count, proposals.data()};
  const Matrix known = gather(proposals);
  Matrix block(count, count), lower(count, count);
  workers.run(kernel_.job(1, flops(count, count)),
              [&](Index) { kernel_.block(rows, rows, view(block)); });
  multiply(view(block), view(known), view(known).transposed(), -1, Store::add, workers);

  std::vector<Index> kept;
  for (Index j = 0, size = 0; j < count && size < most; ++j) {
    const Index row = rows[j];
    const double floor = std::max(kRounding * diagonal_(row), noise_);
    if (!(block(j, j) > floor)) missed_(row) = 0;
    const Matrix own = lower.row(j).head(size).transpose();
    const double left = block(j, j) - own.squaredNorm();
    const double share = std::max(uniform(), kSmallestPivotShare);
    if (!(left > floor) || left < share * block(j, j)) continue;
    lower.col(size).tail(count - j) = block.col(j).tail(count - j);
    multiply(view(lower).block(j, size, count - j, 1), view(lower).block(j, 0, count - j, size),
             view(own), -1, Store::add);
    lower.col(size++).tail(count - j) /= std::sqrt(left);
    kept.push_back(j);
  }

  const Index size = static_cast<Index>(kept.size());
  Matrix triangle = Matrix::Zero(size, size);
  for (Index i = 0; i < size; ++i) {
    Index& position = kept[static_cast<std::size_t>(i)];
    triangle.row(i).head(i + 1) = lower.row(position).head(i + 1);
    position = rows[position];
  }
  proposals = std::move(kept);
  return triangle;
}

void PivotedFactor::append(const std::vector<Index>& pivots, const Matrix& lower,
                           Workers& workers) {
  const Index n = kernel_.rows, count = lower.rows();
  const Matrix known = gather(pivots);
  const Vector before = residual_;
  Job job = kernel_.job(n, flops(n, count), flops(2, rank()));
  const Partition strips = row_strips(n, workers.lanes(job));
  job.tasks = strips.count();
  workers.run(job, [&](Index s) {
    const Rows rows{strips.start(s), strips.size(s)};
    const View<double> fresh = factor_.block(rows.first, rank(), rows.count, count);
    kernel_.block(rows, {0, count, pivots.data()}, fresh);
    multiply(fresh, columns().row_range(rows.first, rows.count), view(known).transposed(), -1,
             Store::add);
    forward_rows(fresh, view(lower));
    for (Index j = 0; j < count; ++j) {
      residual_.segment(rows.first, rows.count) -= as_eigen(fresh).col(j).cwiseAbs2();
    }
  });
  Index kept = count;
  if (overshoot() > 0) {
    // The later pivots were accepted before the noise was known, so they are dropped.
    residual_ = before;
    kept = 0;
    do {
      residual_ -= as_eigen(factor_).col(rank() + kept++).cwiseAbs2();
    } while (kept < count && overshoot() == 0);
    indefinite_ = indefinite_ || overshoot() > diagonal_.maxCoeff();
    noise_ = std::max(noise_, kNoiseMargin * overshoot());
  }
  pivots_.insert(pivots_.end(), pivots.begin(), pivots.begin() + kept);
  const auto floors = (kRounding * diagonal_.array().abs()).max(noise_);
  missed_ = (missed_.array() > 0 && residual_.array() > floors).select(residual_, 0);
  for (Index j = 0; j < kept; ++j) missed_(pivots[static_cast<std::size_t>(j)]) = 0;
}

// How far F F' exceeds the diagonal of K, if by more than the noise known so far; otherwise 0.
// A kernel that is stored to a few digits does this once F has taken up all but its rounding.
double PivotedFactor::overshoot() const {
  const auto limits = (kClearlyNegative * diagonal_.array()).min(-noise_);
  return -(residual_.array() < limits).select(residual_, 0).minCoeff();
}

Matrix PivotedFactor::gather(const std::vector<Index>& rows) const {
  Matrix gathered(static_cast<Index>(rows.size()), rank());
  for (Index j = 0; j < rank(); ++j) {
    for (Index i = 0; i < gathered.rows(); ++i) gathered(i, j) = factor_(rows.data()[i], j);
  }
  return gathered;
}

}  // namespace kernridge
