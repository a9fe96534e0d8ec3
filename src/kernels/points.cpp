#include "kernels/points.h"

#include "linalg/products.h"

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

void DenseFeatures::write(Index first_row, Index first, View<double> out) const {
  if (scales == nullptr) return base.write({first_row, out.rows}, first, out);
  const auto x = as_eigen(base.x.row_range(first_row, out.rows));
  for (Index j = 0, f = first; j < out.cols; ++j, ++f) {
    auto feature = as_eigen(out).col(j).array();
    feature = scales[f];
    for (Index power = 0; power < factors.cols; ++power) {
      const Index k = factors(f, power) - 1;
      if (k < 0) continue;
      feature *= (x.col(base.columns[k] - 1).array() - base.center[k]) * base.multiplier[k];
    }
    feature -= shifts[f];
  }
}

Matrix SparsePoints::times(Input<double> v, Workers& workers) const {
  const Partition runs = x.column_runs();
  const Job job{runs.count(), x.product_flops(v.cols)};
  const auto factor = [&](Index k, Index j) { return multiplier[k] * v(k, j); };
  Matrix values = sum_over_tasks(job, x.rows, v.cols, workers, [&](Index run, View<double> sums) {
    for (Index j = 0; j < v.cols; ++j) {
      for (Index k = runs.start(run); k < runs.start(run) + runs.size(run); ++k) {
        const double scale = factor(k, j);
        for (Index e = x.starts[k]; e < x.starts[k + 1]; ++e) {
          sums.column(j)[x.row_indices[e]] += x.values[e] * scale;
        }
      }
    }
  });
  for (Index j = 0; j < v.cols; ++j) {
    double offset = 0;
    for (Index k = 0; k < x.cols; ++k) offset += center[k] * factor(k, j);
    values.col(j).array() -= offset;
  }
  return values;
}

Matrix SparsePoints::cross(Input<double> v, Workers& workers) const {
  const Partition runs = x.column_runs();
  const Eigen::RowVectorXd totals = as_eigen(v).colwise().sum();
  Matrix values(x.cols, v.cols);
  workers.run({runs.count(), x.product_flops(v.cols)}, [&](Index run) {
    for (Index j = 0; j < v.cols; ++j) {
      for (Index k = runs.start(run); k < runs.start(run) + runs.size(run); ++k) {
        double sum = 0;
        for (Index e = x.starts[k]; e < x.starts[k + 1]; ++e) {
          sum += x.values[e] * v.column(j)[x.row_indices[e]];
        }
        values(k, j) = (sum - center[k] * totals(j)) * multiplier[k];
      }
    }
  });
  return values;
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
