#pragma once

#include "kernels/system.h"
#include "linalg/conjugate_gradient.h"

namespace kernridge {

// (K + diag(noise)) a + basis b = y with basis' a = 0, where basis has orthonormal columns.
struct DualProblem {
  const Kernel& kernel;
  Input<double> noise;
  Input<double> basis;
  Input<double> y;
};

struct DualOptions {
  bool may_iterate;  // with a low-rank preconditioner
  bool may_factor;
  double tolerance;
  Index max_iterations;
  double memory;  // bytes
};

enum class Outcome { solved, singular, indefinite, unconverged, overflow };
enum class Route { products, low_rank, single_factor, double_factor };

struct DualSolution {
  Outcome outcome;
  Route route;
  Matrix coefficients;
  Matrix basis_coefficients;
  Matrix unexplained;  // the linear system's own residuals
  double residual;
  Index iterations;
  Index rank;
};

DualSolution solve_dual(const DualProblem& problem, const DualOptions& options, Workers& workers);

// Conjugate gradients preconditioned by the noise alone, for kernels whose products cost less than
// any better preconditioner would.
DualSolution solve_by_products(const DualProblem& problem, double tolerance, Index max_steps,
                               Workers& workers);

struct IterativeRun {
  Outcome outcome;
  Index rank;
};

// Runs the solver with a pivoted low-rank preconditioner whose rank grows as needed. It gives
// up as soon as finishing looks dearer than `rival_cost`, in flops.
IterativeRun iterate(const DualProblem& problem, const KernelSystem& system,
                     const DualOptions& options, double rival_cost, ConjugateGradient& solver,
                     Workers& workers);

// Steps still needed if the residual keeps falling as it did over the last half of the run.
class Pace {
 public:
  explicit Pace(double tolerance) : tolerance_(tolerance) {}
  double steps_left(double residual);

 private:
  double tolerance_;
  std::vector<double> best_;
};

}  // namespace kernridge
