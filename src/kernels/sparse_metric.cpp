#include <cmath>

#include "kernels/metric.h"

namespace kernridge {
namespace {

using simd::Pairing;

double term(Pairing pairing, double a, double b) {
  if (pairing == Pairing::product) return a * b;
  return pairing == Pairing::squared_difference ? (a - b) * (a - b) : std::abs(a - b);
}

struct Entry {
  Index column;
  double value;
};

// The points row by row, and what each contributes against a point of zeros. Distances ignore the
// centre, and products take it as a shift for each row.
class SparseRows {
 public:
  SparseRows(Pairing pairing, const SparsePoints& points)
      : starts_(static_cast<std::size_t>(points.x.rows) + 2),
        entries_(static_cast<std::size_t>(points.x.starts[points.x.cols])),
        alone_(Vector::Zero(points.x.rows)) {
    const SparseColumns& x = points.x;
    Index* next = starts_.data() + 1;
    for (std::size_t e = 0; e < entries_.size(); ++e) ++next[x.row_indices[e] + 1];
    for (Index i = 1; i <= x.rows; ++i) next[i] += next[i - 1];
    double center_squared = 0;
    for (Index k = 0; k < x.cols; ++k) {
      const double center =
          pairing == Pairing::product ? points.center[k] * points.multiplier[k] : 0;
      center_squared += center * center;
      for (Index e = x.starts[k]; e < x.starts[k + 1]; ++e) {
        const Index row = x.row_indices[e];
        const double value = x.values[e] * points.multiplier[k];
        entries_.data()[next[row]++] = {k, value};
        alone_(row) += term(pairing, value, -center);
      }
    }
    alone_.array() += center_squared / 2;
  }

  const Entry* begin(Index row) const { return entries_.data() + starts_.data()[row]; }
  const Entry* end(Index row) const { return begin(row + 1); }
  double alone(Index row) const { return alone_(row); }

 private:
  std::vector<Index> starts_;
  std::vector<Entry> entries_;
  Vector alone_;
};

class SparseMetric final : public Metric {
 public:
  SparseMetric(Pairing pairing, const SparsePoints& left, const SparsePoints* right)
      : pairing_(pairing),
        columns_(left),
        left_(std::make_shared<SparseRows>(pairing, left)),
        right_(right == nullptr ? left_ : std::make_shared<SparseRows>(pairing, *right)) {}

  void block(Rows left, Rows right, View<double> out) const override {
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
  SparsePoints columns_;
  std::shared_ptr<const SparseRows> left_, right_;
};

}  // namespace

std::unique_ptr<Metric> sparse_metric(Pairing pairing, const SparsePoints& left,
                                      const SparsePoints* right) {
  return std::make_unique<SparseMetric>(pairing, left, right);
}

}  // namespace kernridge
