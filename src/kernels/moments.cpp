#include "kernels/moments.h"

#include <cmath>

namespace kernridge {
namespace {

// Of `rows` numbers: those in `stored`, and zeros. Returns what the results are to be divided by.
double write_column(const double* stored, Index count, Index rows, View<double> moments) {
  moments(0, 0) = moments(0, 1) = 0;
  if (count == 0) return 1;
  const Eigen::Map<const Eigen::ArrayXd> column(stored, count);
  const double n = flops(rows), zeros = flops(rows - count);
  const auto write_in = [&](double unit) {
    const double origin = count == rows ? column(0) * unit : 0;
    const auto shifted = column * unit - origin;
    const double mean = shifted.sum() / n;
    const double squares = (shifted - mean).square().sum() + zeros * mean * mean;
    moments(0, 0) = origin + mean;
    moments(0, 1) = std::sqrt(squares / std::max(1.0, n - 1));
    return unit;
  };
  write_in(1);
  if (moments(0, 1) > 1e-100 && moments(0, 1) < 1e100) return 1;
  // The squares may have overflowed or vanished.
  return write_in(unit_for(column.abs().maxCoeff()));
}

template <class Write>
void share_columns(Index entries, View<double> moments, Workers& workers, const Write& write) {
  const Partition runs{moments.rows, 1 + (moments.rows << 16) / (entries + 1)};
  Eigen::ArrayXd units(moments.rows);
  workers.run({runs.count(), streaming_flops(entries, 1)}, [&](Index run) {
    for (Index j = runs.start(run); j < runs.start(run) + runs.size(run); ++j) {
      units(j) = write(j, moments.rows_from(j));
    }
  });
  as_eigen(moments).array().colwise() /= units;  // workers would round tiny results to zero
}

}  // namespace

void write_moments(Input<double> x, View<double> moments, Workers& workers) {
  share_columns(x.rows * x.cols, moments, workers, [&](Index j, View<double> out) {
    return write_column(x.column(j), x.rows, x.rows, out);
  });
}

void write_moments(const SparseColumns& x, View<double> moments, Workers& workers) {
  share_columns(x.starts[x.cols], moments, workers, [&](Index j, View<double> out) {
    return write_column(x.values + x.starts[j], x.starts[j + 1] - x.starts[j], x.rows, out);
  });
}

}  // namespace kernridge
