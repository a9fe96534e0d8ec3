#pragma once

#include "kernels/gradient.h"

// What tuning minimises, and its gradient, from one inverse of A = K + diag(lambda / weights).
// With H the unpenalised terms, P = A^-1 - A^-1 H (H' A^-1 H)^-1 H' A^-1 and a = P y.
namespace kernridge {

// Each is on the scale of a negative log likelihood, without constants, summed over responses.
enum class Criterion {
  reml,     // ((n - p) log(y' P y) + log |A| + log |H' A^-1 H|) / 2
  gcv,      // n log(RSS / (n - edf)^2) / 2
  held_out  // n log(weighted sum of squared held-out residuals) / 2
};

struct TuningProblem {
  const Kernel& kernel;
  double lambda;
  Input<double> weights;
  Input<double> basis;
  Input<double> y;
  Criterion criterion;
  // Folds are runs of rows. A score weight of 0 marks a row that cannot be held out.
  std::vector<Index> fold_starts;
  Input<double> score_weights;
};

struct Score {
  double value;                // infinite where A cannot be factored
  double lambda_gradient = 0;  // in log(lambda)
  std::vector<FactorGradient> kernel_gradient;
};

Score score(const TuningProblem& problem, bool with_gradient, Workers& workers);

}  // namespace kernridge
