#include <utility>

#include "kernels/metric.h"

namespace kernridge {
namespace {

class FunctionMetric final : public Metric {
 public:
  FunctionMetric(BlockFunction function, double flops_per_pair, bool main_thread_only)
      : function_(std::move(function)), flops_(flops_per_pair), main_only_(main_thread_only) {}

  void block(Rows left, Rows right, View<double> out) const override {
    function_(left, right, out);
  }
  double flops_per_pair() const override { return flops_; }
  bool main_thread_only() const override { return main_only_; }

 private:
  BlockFunction function_;
  double flops_;
  bool main_only_;
};

}  // namespace

std::unique_ptr<Metric> tanimoto_metric(std::unique_ptr<Metric> products, Vector left_norms,
                                        Vector right_norms) {
  const std::shared_ptr<Metric> inner = std::move(products);
  const auto block = [inner, left_norms = std::move(left_norms),
                      right_norms = std::move(right_norms)](Rows left, Rows right,
                                                            View<double> out) {
    inner->block(left, right, out);
    Eigen::ArrayXd norms(left.count);
    for (Index i = 0; i < left.count; ++i) norms(i) = left_norms(left[i]);
    for (Index j = 0; j < right.count; ++j) {
      auto values = as_eigen(out).col(j).array();
      const double own = right_norms(right[j]);
      if (own > 0) {
        values /= norms + own - values;
      } else {
        values = (norms == 0).cast<double>();  // two rows of zeros are alike
      }
    }
  };
  return std::make_unique<FunctionMetric>(block, inner->flops_per_pair() + 40, false);
}

std::unique_ptr<Metric> table_metric(Input<double> table, double scale, const int* left_ids,
                                     const int* right_ids) {
  const auto block = [=](Rows left, Rows right, View<double> out) {
    for (Index j = 0; j < right.count; ++j) {
      const double* from = table.column(right_ids[right[j]] - 1);
      double* values = out.column(j);
      for (Index i = 0; i < left.count; ++i) values[i] = scale * from[left_ids[left[i]] - 1];
    }
  };
  return std::make_unique<FunctionMetric>(block, 100, false);
}

std::unique_ptr<Metric> main_thread_metric(BlockFunction function) {
  return std::make_unique<FunctionMetric>(std::move(function), 2000, true);
}

}  // namespace kernridge
