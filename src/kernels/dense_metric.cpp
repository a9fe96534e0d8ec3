#include "core/memory.h"
#include "kernels/metric.h"
#include "linalg/products.h"

namespace kernridge {
namespace {

using simd::Pairing;

// From this many coordinates on, distances are quicker from products, which need no subtraction.
constexpr Index kLeastWidthForProducts = 32;
// Points that are fewer than this and than their coordinates are all paired at once.
constexpr Index kMostRowsToTabulate = 1024;
constexpr double kLargestNorm = 1e300;  // sums of larger ones may overflow

// One side's coordinates: kept where they will be read often, and otherwise made when asked for.
class Coordinates {
 public:
  explicit Coordinates(const DensePoints& points) : points_(points) {}

  Index rows() const { return points_.x.rows; }
  Index cols() const { return points_.dimension; }
  Input<double> kept() const { return column_major(storage_.data(), rows(), cols()); }

  void keep(Workers& workers) {
    storage_ = Buffer<double>(rows() * cols());
    const Partition slabs{cols(), 1 + (Index{1} << 18) / (rows() + 1)};
    workers.run({slabs.count(), streaming_flops(rows(), cols())}, [&](Index s) {
      const View<double> all = column_major(storage_.data(), rows(), cols());
      points_.write({0, rows()}, slabs.start(s), all.col_range(slabs.start(s), slabs.size(s)));
    });
  }

  // `space` must have room for the result, which may be put there.
  Input<double> slab(Rows rows, Index first, Index depth, double* space) const {
    if (storage_.data() != nullptr && rows.indices == nullptr) {
      return kept().block(rows.first, first, rows.count, depth);
    }
    const View<double> made = column_major(space, rows.count, depth);
    points_.write(rows, first, made);
    return made;
  }

  Vector norms;  // squared; empty unless distances come from products

 private:
  DensePoints points_;
  Buffer<double> storage_;
};

// Some entries of a block, and the smallest block that holds them all.
class ClosePairs {
 public:
  ClosePairs(Rows left, Rows right) : left_(left), right_(right) {}

  // In the order of their columns.
  void add(Index i, Index j) {
    places_.resize(static_cast<std::size_t>(left_.count), -1);
    Index& place = places_.data()[i];
    if (place < 0) {
      place = count(rows_);
      rows_.push_back(left_[i]);
    }
    if (pairs_.empty() || pairs_.back().j != j) cols_.push_back(right_[j]);
    pairs_.push_back({i, j, place, count(cols_) - 1});
  }

  void replace(View<double> block, const BlockFunction& compute) const {
    if (pairs_.empty()) return;
    const Scratch space;
    const View<double> small = space.matrix(count(rows_), count(cols_));
    compute({0, small.rows, rows_.data()}, {0, small.cols, cols_.data()}, small);
    for (const Pair& pair : pairs_) block(pair.i, pair.j) = small(pair.small_i, pair.small_j);
  }

 private:
  struct Pair {
    Index i, j, small_i, small_j;
  };
  static Index count(const std::vector<Index>& list) { return static_cast<Index>(list.size()); }

  Rows left_, right_;
  std::vector<Index> places_, rows_, cols_;
  std::vector<Pair> pairs_;
};

// Blocks have at most Scratch::kSide rows and columns.
class DenseMetric final : public Metric {
 public:
  DenseMetric(Pairing pairing, const DensePoints& left, const DensePoints* right, Use use,
              Workers& workers)
      : pairing_(pairing),
        left_(std::make_shared<Coordinates>(left)),
        right_(right == nullptr ? left_ : std::make_shared<Coordinates>(*right)) {
    if (use == Use::diagonal) return;
    const Index n = left_->rows();
    by_products_ =
        pairing == Pairing::squared_difference && coordinates() >= kLeastWidthForProducts;
    if (use == Use::values && right == nullptr &&
        n <= std::min(coordinates(), kMostRowsToTabulate)) {
      tabulate(workers);
      return;
    }
    if (by_products_) {
      left_->norms = left.squared_norms(workers);
      if (right != nullptr) right_->norms = right->squared_norms(workers);
    }
    if (use == Use::gradient || right_->rows() > Scratch::kSide) left_->keep(workers);
    if (right != nullptr && (use == Use::gradient || n > Scratch::kSide)) right_->keep(workers);
  }

  void block(Rows left, Rows right, View<double> out) const override {
    if (table_.size() == 0) {
      sum_pairing(summed(), left, right, out);
      if (by_products_) products_to_distances(left, right, out);
      return;
    }
    for (Index j = 0; j < out.cols; ++j) {
      for (Index i = 0; i < out.rows; ++i) out(i, j) = table_(left[i], right[j]);
    }
  }

  double flops_per_pair() const override {
    return table_.size() > 0 ? 20 : flops(2, coordinates());
  }
  Index coordinates() const override { return left_->cols(); }

  void pull_back(Rows left, Rows right, Input<double> weights, View<double> left_gradient,
                 View<double> right_gradient) const override {
    simd::active().pull_back(pairing_, weights, left_->kept().row_range(left.first, left.count),
                             right_->kept().row_range(right.first, right.count), left_gradient,
                             right_gradient);
  }

 private:
  Pairing summed() const { return by_products_ ? Pairing::product : pairing_; }

  void sum_pairing(Pairing pairing, Rows left, Rows right, View<double> out) const {
    const Scratch left_space, right_space;
    for (Index k = 0; k == 0 || k < coordinates(); k += Scratch::kSide) {
      const Index depth = std::min(Scratch::kSide, coordinates() - k);
      Input<double> a = left_->slab(left, k, depth, left_space.as<double>());
      Input<double> b = right_->slab(right, k, depth, right_space.as<double>());
      // Register tiles are tall, so a single row wastes less of them as a column.
      const bool turned = out.rows == 1 && out.col_stride == 1;
      if (turned) std::swap(a, b);
      simd::algebra<double>().pair_rows(pairing, turned ? out.transposed() : out, a, b, 1,
                                        k == 0 ? Store::overwrite : Store::add);
    }
  }

  // Threads share out the coordinates, so each is read once and never copied in full.
  void tabulate(Workers& workers) {
    const Index n = left_->rows();
    Job job{coordinates() / kBlockUnit, flops(n, n, coordinates())};
    const Partition slabs = row_strips(coordinates(), workers.lanes(job));
    job.tasks = slabs.count();
    workers.begin_stage("Evaluating the kernel", job.flops);
    table_ = sum_over_tasks(job, n, n, workers, [&](Index s, View<double> sum) {
      const Buffer<double> space(n * slabs.size(s));
      const Input<double> slab = left_->slab({0, n}, slabs.start(s), slabs.size(s), space.data());
      simd::algebra<double>().pair_rows(summed(), sum, slab, slab, 1, Store::add_lower);
    });
    mirror_lower(view(table_));
    if (!by_products_) return;
    left_->norms = table_.diagonal();
    const Partition tiles{n, 2 * kBlockUnit};
    workers.run({tiles.count(), flops(60, n, n)}, [&](Index j) {
      for (Index i = j; i < tiles.count(); ++i) {
        const Rows a{tiles.start(i), tiles.size(i)}, b{tiles.start(j), tiles.size(j)};
        products_to_distances(a, b, view(table_).block(a.first, b.first, a.count, b.count));
        workers.checkpoint();
      }
    });
    mirror_lower(view(table_));
  }

  // x'x + z'z - 2 x'z cancels for close pairs, which are summed again from their differences.
  void products_to_distances(Rows left, Rows right, View<double> out) const {
    Eigen::ArrayXd norms(left.count);
    for (Index i = 0; i < left.count; ++i) norms(i) = left_->norms(left[i]);
    const bool in_range = (norms < kLargestNorm).all();
    ClosePairs close(left, right);
    for (Index j = 0; j < right.count; ++j) {
      auto values = as_eigen(out).col(j).array();
      const double own = right_->norms(right[j]), least = kLeastTrustedShare * own;
      values = (norms + own) - 2 * values;
      if (in_range && own < kLargestNorm && values.minCoeff() >= least) continue;
      for (Index i = 0; i < left.count; ++i) {
        if (left_ == right_ && left[i] == right[j]) {
          values(i) = 0;
        } else if (!(values(i) >= least && norms(i) + own < kLargestNorm)) {
          close.add(i, j);
        }
      }
    }
    close.replace(out,
                  [&](Rows a, Rows b, View<double> exact) { sum_pairing(pairing_, a, b, exact); });
  }

  Pairing pairing_;
  std::shared_ptr<Coordinates> left_, right_;
  bool by_products_ = false;
  Matrix table_;
};

}  // namespace

std::unique_ptr<Metric> dense_metric(Pairing pairing, const DensePoints& left,
                                     const DensePoints* right, Use use, Workers& workers) {
  return std::make_unique<DenseMetric>(pairing, left, right, use, workers);
}

}  // namespace kernridge
