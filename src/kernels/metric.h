#pragma once

#include <functional>
#include <memory>

#include "core/matrix.h"
#include "core/workers.h"
#include "kernels/points.h"
#include "simd/primitives.h"

namespace kernridge {

// A number for each pair of a left and a right point, which a profile turns into a kernel value.
class Metric {
 public:
  virtual ~Metric() = default;
  virtual void block(Rows left, Rows right, View<double> out) const = 0;
  virtual double flops_per_pair() const = 0;
  virtual bool main_thread_only() const { return false; }

  // A product of sparse points multiplies a vector in this many flops, without any pairing. Other
  // metrics give 0, and have no times().
  virtual double product_flops() const { return 0; }
  virtual Matrix times(Input<double>, Workers&) const { return {}; }

  // Metrics of dense coordinates can be differentiated in them; see simd::Primitives::pull_back.
  virtual Index coordinates() const { return 0; }
  virtual void pull_back(Rows, Rows, Input<double>, View<double>, View<double>) const {}
};

// How a metric will be used, which decides what is worth computing in advance.
enum class Use { diagonal, values, gradient };

// A distance found from products has lost too many digits below this share of a squared norm.
constexpr double kLeastTrustedShare = 1e-3;

// `right` is null where both sides are the same points.
std::unique_ptr<Metric> dense_metric(simd::Pairing pairing, const DensePoints& left,
                                     const DensePoints* right, Use use, Workers& workers);
std::unique_ptr<Metric> sparse_metric(simd::Pairing pairing, const SparsePoints& left,
                                      const SparsePoints* right);

// x'z / (x'x + z'z - x'z), from a metric of products and each point's x'x.
std::unique_ptr<Metric> tanimoto_metric(std::unique_ptr<Metric> products, Vector left_norms,
                                        Vector right_norms);

// scale * table(left_ids[i], right_ids[j]), with ids counted from 1.
std::unique_ptr<Metric> table_metric(Input<double> table, double scale, const int* left_ids,
                                     const int* right_ids);

using BlockFunction = std::function<void(Rows left, Rows right, View<double> out)>;
std::unique_ptr<Metric> main_thread_metric(BlockFunction function);

}  // namespace kernridge
