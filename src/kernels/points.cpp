#include "kernels/points.h"

namespace kernridge {

void DensePoints::write(Rows rows, Index first, View<double> out) const {
  for (Index j = 0, k = first; j < out.cols; ++j, ++k) {
    const Input<double> from = x.col_range(columns[k] - 1, 1);
    if (rows.indices == nullptr) {
      const auto run = as_eigen(from.row_range(rows.first, rows.count)).col(0).array();
      as_eigen(out).col(j) = (run - center[k]) * multiplier[k];
      continue;
    }
    for (Index i = 0; i < rows.count; ++i) {
      out(i, j) = (from(rows[i], 0) - center[k]) * multiplier[k];
    }
  }
}

Vector DensePoints::squared_norms(Workers& workers) const {
  const Partition strips{x.rows, 256};
  Vector norms = Vector::Zero(x.rows);
  workers.run({strips.count(), streaming_flops(x.rows, dimension)}, [&](Index s) {
    const auto strip = as_eigen(x.row_range(strips.start(s), strips.size(s)));
    for (Index k = 0; k < dimension; ++k) {
      norms.segment(strips.start(s), strip.rows()).array() +=
          ((strip.col(columns[k] - 1).array() - center[k]) * multiplier[k]).square();
    }
  });
  return norms;
}

Vector SparsePoints::squared_norms(Workers&) const {
  Vector norms = Vector::Zero(x.rows);
  for (Index k = 0; k < x.cols; ++k) {
    for (Index e = x.starts[k]; e < x.starts[k + 1]; ++e) {
      const double coordinate = x.values[e] * multiplier[k];
      norms(x.row_indices[e]) += coordinate * coordinate;
    }
  }
  return norms;
}

}  // namespace kernridge
