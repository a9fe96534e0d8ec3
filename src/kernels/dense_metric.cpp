#include "core/matrix.h"
#include "core/memory.h"
#include "kernels/metric.h"

namespace kernridge {
namespace {

struct Coordinates {
  Buffer<double> storage;
  View<double> values;

  Coordinates(Index rows, Index cols)
      : storage(rows * cols), values(column_major(storage.data(), rows, cols)) {}
  explicit Coordinates(const DensePoints& points) : Coordinates(points.x.rows, points.dimension()) {
    points.write(0, values);
  }
};

// Listed rows are copied into `gathered`; consecutive ones are read in place.
Input<double> select(Input<double> points, Rows rows, std::unique_ptr<Coordinates>& gathered) {
  if (rows.indices == nullptr) return points.row_range(rows.first, rows.count);
  gathered = std::make_unique<Coordinates>(rows.count, points.cols);
  for (Index k = 0; k < points.cols; ++k) {
    for (Index i = 0; i < rows.count; ++i) gathered->values(i, k) = points(rows[i], k);
  }
  return gathered->values;
}

class DenseMetric final : public Metric {
 public:
  DenseMetric(simd::Pairing pairing, const DensePoints& left, const DensePoints* right)
      : pairing_(pairing), left_(left) {
    if (right != nullptr) right_ = std::make_unique<Coordinates>(*right);
  }

  void block(Rows left, Rows right, View<double> out) const override {
    std::unique_ptr<Coordinates> left_copy, right_copy;
    simd::algebra<double>().pair_rows(pairing_, out, select(left_.values, left, left_copy),
                                      select(right_values(), right, right_copy), 1,
                                      simd::Store::overwrite);
  }

  double flops_per_pair() const override { return flops(2, coordinates()); }
  Index coordinates() const override { return left_.values.cols; }

  void pull_back(Rows left, Rows right, Input<double> weights, View<double> left_gradient,
                 View<double> right_gradient) const override {
    simd::active().pull_back(pairing_, weights, left_.values.row_range(left.first, left.count),
                             right_values().row_range(right.first, right.count), left_gradient,
                             right_gradient);
  }

 private:
  Input<double> right_values() const { return right_ ? right_->values : left_.values; }

  simd::Pairing pairing_;
  Coordinates left_;
  std::unique_ptr<Coordinates> right_;
};

}  // namespace

void DensePoints::write(Index first_row, View<double> out) const {
  const auto from = as_eigen(x.row_range(first_row, out.rows));
  for (std::size_t k = 0; k < columns.size(); ++k) {
    as_eigen(out).col(static_cast<Index>(k)) =
        (from.col(columns[k]).array() - center[k]) * multiplier[k];
  }
}

std::unique_ptr<Metric> dense_metric(simd::Pairing pairing, const DensePoints& left,
                                     const DensePoints* right) {
  return std::make_unique<DenseMetric>(pairing, left, right);
}

}  // namespace kernridge
