#include <cmath>

#include "kernels/pivoted_factor.h"
#include "linalg/cholesky.h"
#include "linalg/gram.h"
#include "solvers/dual.h"

namespace kernridge {
namespace {

// (F F' + D)^-1 by the Woodbury identity. D is the noise plus what F misses of the diagonal.
class LowRankInverse {
 public:
  LowRankInverse(const PivotedFactor& pivoted, Input<double> noise, Workers& workers)
      : columns_(pivoted.columns()),
        precision_((as_eigen(noise).col(0) + pivoted.missed()).cwiseInverse()),
        core_(columns_.cols) {
    const Vector roots = precision_.cwiseSqrt();
    workers.begin_stage("Preconditioning", flops(columns_.rows, columns_.cols, columns_.cols));
    Matrix gram = streamed_gram(columns_.rows, columns_.cols, {0, 0}, workers,
                                [&](Index first, View<double> strip) {
                                  as_eigen(strip) = roots.segment(first, strip.rows).asDiagonal() *
                                                    as_eigen(columns_.row_range(first, strip.rows));
                                });
    gram.diagonal().array() += 1;
    core_.assign(view(gram), workers);
    usable_ = factor(core_, workers);
  }

  bool usable() const { return usable_; }

  Matrix apply(const Matrix& b, Workers& workers) const {
    Matrix result = precision_.asDiagonal() * b, shares(columns_.cols, b.cols());
    multiply(view(shares), columns_.transposed(), view(result), 1, Store::overwrite, workers);
    solve(core_, view(shares), workers);
    result = b;
    multiply(view(result), columns_, view(shares), -1, Store::add, workers);
    return precision_.asDiagonal() * result;
  }

 private:
  Input<double> columns_;
  Vector precision_;
  LowerMatrix<double> core_;
  bool usable_ = false;
};

// Steps that a problem typically takes, and that pass before its pace can be judged.
constexpr double kUsualSteps = 15;
constexpr Index kStepsToJudge = 5;

}  // namespace

IterativeRun iterate(const DualProblem& problem, const KernelSystem& system,
                     const DualOptions& options, double rival_cost, ConjugateGradient& solver,
                     Workers& workers) {
  const Index n = system.size(), responses = problem.y.cols;
  const auto setup_cost = [&](double rank) { return 2.5 * flops(n) * rank * rank; };
  const auto step_cost = [&](double rank) {
    return system.product_cost(responses) + flops(n, 60 + 4 * responses) * rank;
  };
  // The first rank costs about half as much as the usual steps.
  double rank = std::sqrt(kUsualSteps / 2 * step_cost(0) / setup_cost(1));
  if (setup_cost(rank) + kUsualSteps * step_cost(rank) > rival_cost) {
    return {Outcome::unconverged, 0};
  }
  const double stored = LowerMatrix<double>::bytes(n);  // the kernel may come to be stored
  const double spare = options.memory - (1.5 * stored <= options.memory ? stored : 0);
  const double capacity = std::min({flops(n), 16 * rank, spare / flops(2 * sizeof(double), n)});
  PivotedFactor pivoted(problem.kernel, as_eigen(problem.noise).col(0).cwiseInverse(),
                        static_cast<Index>(capacity), workers);

  for (double enough = 10;; enough = 0, rank *= 2) {
    const Index before = pivoted.rank();
    pivoted.grow(static_cast<Index>(std::ceil(rank)), enough, workers);
    if (pivoted.indefinite()) return {Outcome::indefinite, pivoted.rank()};
    const LowRankInverse inverse(pivoted, problem.noise, workers);
    rank = flops(pivoted.rank());
    const bool can_grow = pivoted.rank() > before && rank + 1 <= capacity;

    bool grow = false;
    Pace pace(options.tolerance);
    const auto patience = [&](Index steps, double residual) {
      const double remaining = pace.steps_left(residual) * step_cost(rank);
      if (solver.iterations() >= options.max_iterations) return false;
      if (steps < kStepsToJudge) return true;
      // Doubling the rank about halves the steps.
      const double grown = setup_cost(2 * rank) + remaining / 2;
      if (std::min(remaining, can_grow ? grown : remaining) > rival_cost) return false;
      grow = can_grow && grown < remaining;
      return !grow;
    };
    workers.begin_stage("Iterating", 2 * kUsualSteps * step_cost(rank));
    if (inverse.usable() &&
        solver.run([&](const Matrix& b) { return inverse.apply(b, workers); }, patience)) {
      return {Outcome::solved, pivoted.rank()};
    }
    if (!grow) return {Outcome::unconverged, pivoted.rank()};
  }
}

}  // namespace kernridge
