#include <cmath>
#include <mutex>
#include <utility>

#include "kernels/metric.h"
#include "kernels/sparse_rows.h"
#include "linalg/products.h"

namespace kernridge {
namespace {

using simd::Pairing;

double term(Pairing pairing, double a, double b) {
  if (pairing == Pairing::product) return a * b;
  return pairing == Pairing::squared_difference ? (a - b) * (a - b) : std::abs(a - b);
}

using Entry = SparseRows::Entry;

// One side's rows, and what each contributes against a point of zeros. Distances ignore the centre,
// and products take it as a shift for each row.
class Side : public SparseRows {
 public:
  Side(Pairing pairing, const SparsePoints& points)
      : SparseRows(points), alone_(Vector::Zero(points.x.rows)) {
    Vector center = Vector::Zero(points.x.cols);
    for (Index k = 0; pairing == Pairing::product && k < points.x.cols; ++k) {
      center(k) = points.center[k] * points.multiplier[k];
    }
    alone_.setConstant(center.squaredNorm() / 2);
    for (Index i = 0; i < points.x.rows; ++i) {
      for (const Entry* entry = begin(i); entry != end(i); ++entry) {
        alone_(i) += term(pairing, entry->value, -center(entry->column));
      }
    }
  }

  double alone(Index row) const { return alone_(row); }

  // The products of these rows with each other, times v.
  Vector gram_times(const Vector& v, const SparseColumns& x, Workers& workers) const {
    const Partition runs{x.rows, 1 + (x.rows << 14) / (x.entries() + 1)};
    const Job job{runs.count(), x.product_flops(1)};
    const Matrix primal =
        sum_over_tasks(job, x.cols, 1, workers, [&](Index run, View<double> sums) {
          for (Index i = runs.start(run); i < runs.start(run) + runs.size(run); ++i) {
            const double factor = v(i);
            for (const Entry* entry = begin(i); entry != end(i); ++entry) {
              sums.data[entry->column] += entry->value * factor;
            }
          }
        });
    Vector result = (alone_ * v.sum()).array() + alone_.dot(v);
    workers.run(job, [&](Index run) {
      for (Index i = runs.start(run); i < runs.start(run) + runs.size(run); ++i) {
        double sum = 0;
        for (const Entry* entry = begin(i); entry != end(i); ++entry) {
          sum += entry->value * primal(entry->column);
        }
        result(i) += sum;
      }
    });
    return result;
  }

 private:
  Vector alone_;
};

class SparseMetric final : public Metric {
 public:
  SparseMetric(Pairing pairing, const SparsePoints& left, const SparsePoints* right)
      : pairing_(pairing),
        columns_(left),
        right_columns_(right == nullptr ? left : *right),
        symmetric_(right == nullptr) {}

  double product_flops() const override {
    if (pairing_ != Pairing::product) return 0;
    return columns_.x.product_flops(1) + right_columns_.x.product_flops(1);
  }

  Matrix times(Input<double> v, Workers& workers) const override {
    if (!symmetric_ || v.cols > kFewColumns || !std::exchange(multiplied_, true)) {
      const Matrix primal = right_columns_.cross(v, workers);
      return columns_.times(view(primal), workers);
    }
    // Rows have more even lengths than columns, which repays arranging them from the second use on.
    arrange_rows();
    Matrix result(v.rows, v.cols);
    for (Index j = 0; j < v.cols; ++j) {
      result.col(j) = left_->gram_times(as_eigen(v).col(j), columns_.x, workers);
    }
    return result;
  }

  void block(Rows left, Rows right, View<double> out) const override {
    arrange_rows();
    for (Index j = 0; j < right.count; ++j) {
      double* values = out.column(j);
      if (left.indices == nullptr) {
        add_overlaps(left, right[j], values);
      } else {
        for (Index i = 0; i < left.count; ++i) values[i] = merged(left[i], right[j]);
      }
    }
  }

  double flops_per_pair() const override { return 200; }

 private:
  // On first use, because predictions by products never need them.
  void arrange_rows() const {
    const std::lock_guard<std::mutex> lock(arranging_);
    if (!left_) left_ = std::make_shared<Side>(pairing_, columns_);
    if (!right_) right_ = symmetric_ ? left_ : std::make_shared<Side>(pairing_, right_columns_);
  }

  // Starts from points that share no column, and corrects for the columns that they do share.
  void add_overlaps(Rows left, Index right, double* values) const {
    const double own = right_->alone(right);
    for (Index i = 0; i < left.count; ++i) values[i] = left_->alone(left[i]) + own;
    const int* rows = columns_.x.row_indices;
    for (const Entry* entry = right_->begin(right); entry != right_->end(right); ++entry) {
      const int* end = rows + columns_.x.starts[entry->column + 1];
      const int* row = std::lower_bound(rows + columns_.x.starts[entry->column], end, left.first);
      const double multiplier = columns_.multiplier[entry->column];
      for (; row != end && *row < left.first + left.count; ++row) {
        values[*row - left.first] +=
            overlap(columns_.x.values[row - rows] * multiplier, entry->value);
      }
    }
    if (pairing_ == Pairing::product) return;
    for (Index i = 0; i < left.count; ++i) {  // near-duplicates have cancelled
      if (!(values[i] >= kLeastTrustedShare * own)) values[i] = merged(left[i], right);
    }
  }

  double overlap(double a, double b) const {
    if (pairing_ == Pairing::absolute_difference) {
      return std::abs(a - b) - std::abs(a) - std::abs(b);
    }
    return pairing_ == Pairing::product ? a * b : -2 * a * b;
  }

  double merged(Index left, Index right) const {
    double sum = pairing_ == Pairing::product ? left_->alone(left) + right_->alone(right) : 0;
    const Entry *a = left_->begin(left), *b = right_->begin(right);
    const Entry *a_end = left_->end(left), *b_end = right_->end(right);
    while (a != a_end || b != b_end) {
      const bool take_a = b == b_end || (a != a_end && a->column <= b->column);
      const bool take_b = a == a_end || (b != b_end && b->column <= a->column);
      sum += term(pairing_, take_a ? (a++)->value : 0, take_b ? (b++)->value : 0);
    }
    return sum;
  }

  Pairing pairing_;
  SparsePoints columns_, right_columns_;
  bool symmetric_;
  mutable bool multiplied_ = false;
  mutable std::mutex arranging_;
  mutable std::shared_ptr<const Side> left_, right_;
};

}  // namespace

std::unique_ptr<Metric> sparse_metric(Pairing pairing, const SparsePoints& left,
                                      const SparsePoints* right) {
  return std::make_unique<SparseMetric>(pairing, left, right);
}

}  // namespace kernridge
