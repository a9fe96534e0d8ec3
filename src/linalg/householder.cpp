#include "linalg/householder.h"

#include <cmath>

#include "linalg/small.h"

namespace kernridge {
namespace {

// Applies the reflectors in the columns of v, first to last.
void reflect_by_block(Input<double> v, View<double> columns, Workers& workers) {
  if (v.empty() || columns.empty()) return;
  const Matrix coupling = reflector_coupling(v.transposed());
  const double cost = 4 * flops(v.rows, v.cols, columns.cols);
  const Partition strips = row_strips(columns.cols, workers.lanes({columns.cols, cost}));
  workers.run({strips.count(), cost}, [&](Index s) {
    const View<double> strip = columns.col_range(strips.start(s), strips.size(s));
    Matrix shares = times(strip.transposed(), v);
    forward_rows(view(shares), view(coupling));
    multiply(strip, v, view(shares).transposed(), -1, Store::add);
  });
}

}  // namespace

double make_reflector(View<double> column) {
  auto x = as_eigen(column).col(0);
  const double norm = x.norm();
  if (norm < 1e-140) {
    x.setZero();
    return 0;
  }
  const double image = x(0) > 0 ? -norm : norm;
  x(0) -= image;
  x /= std::sqrt(-image * x(0));
  return image;
}

void reflect_columns(Input<double> v, View<double> columns) {
  const auto direction = as_eigen(v).col(0);
  for (Index j = 0; j < columns.cols; ++j) {
    auto x = as_eigen(columns).col(j);
    x -= direction.dot(x) * direction;
  }
}

Matrix reflector_coupling(Input<double> transposed) {
  Matrix coupling = Matrix::Zero(transposed.rows, transposed.rows);
  multiply(view(coupling), transposed, transposed.transposed(), 1, Store::add_lower);
  coupling.diagonal().setOnes();
  return coupling;
}

Matrix triangulate(Input<double> a, Index leading, double tolerance, Workers& workers) {
  if (a.empty()) return Matrix(0, a.cols);
  Matrix work = as_eigen(a);
  Vector units(a.cols), least(a.cols);  // powers of two keep the squares in range
  for (Index j = 0; j < a.cols; ++j) {
    units(j) = unit_for(work.col(j).cwiseAbs().maxCoeff());
    work.col(j) *= units(j);
    least(j) = tolerance * std::max(work.col(j).norm(), 1.0);
  }
  workers.begin_stage("Triangulating", 2 * flops(a.rows, a.cols, leading));
  const Partition panels{leading, kBlockUnit};
  Index rank = 0;
  for (Index p = 0; p < panels.count() && rank < a.rows; ++p) {
    const Index top = rank, end = panels.start(p) + panels.size(p);
    Matrix reflectors = Matrix::Zero(a.rows - top, panels.size(p));
    for (Index j = panels.start(p); j < end && rank < a.rows; ++j) {
      auto rest = work.col(j).tail(a.rows - rank);
      if (rest.norm() < least(j)) {
        rest.setZero();
        continue;
      }
      const View<double> v = view(reflectors).block(rank - top, rank - top, rest.size(), 1);
      as_eigen(v) = rest;
      rest.setZero();
      rest(0) = make_reflector(v);
      reflect_columns(v, view(work).block(rank++, j + 1, v.rows, end - j - 1));
      workers.checkpoint();
    }
    reflect_by_block(view(reflectors).col_range(0, rank - top),
                     view(work).rows_from(top).cols_from(end), workers);
  }
  return work.topRows(rank).array().rowwise() / units.transpose().array();
}

}  // namespace kernridge
