#pragma once

#include "kernels/kernel.h"
#include "linalg/lower_matrix.h"

// Passes over the rows for models with a limited number of features. The Gram matrices are those
// of [features, extra], with each row multiplied by its root weight.
namespace kernridge {

Matrix primal_gram(const DenseFeatures& features, Input<double> extra, Input<double> root_weights,
                   Workers& workers);
Matrix primal_gram(const SparsePoints& features, Input<double> extra, Input<double> root_weights,
                   Workers& workers);

Matrix primal_times(const DenseFeatures& features, Input<double> coefficients, Workers& workers);

// The features are K L^-T, for the kernel between rows and centres and the centres' factor L.
// Only the first `whitened` are transformed row by row, which removes the large entries whose
// rounding would swamp the others. The rest are transformed in the Gram matrix, at half the cost.
Matrix nystrom_gram(const Kernel& kernel, const LowerMatrix<double>& lower, Index whitened,
                    Input<double> extra, Input<double> root_weights, Workers& workers);

// For the rows of K L^-T: their squared norms, and then their products with `against`.
Matrix whitened_summary(const Kernel& kernel, const LowerMatrix<double>& lower,
                        Input<double> against, Workers& workers);

}  // namespace kernridge
