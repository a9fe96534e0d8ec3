#include "solvers/dual.h"

#include <cmath>
#include <limits>

#include "linalg/cholesky.h"

namespace kernridge {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Below these sizes, the cleverer route costs more to set up than it saves.
constexpr Index kRowsForSinglePrecision = 500;
constexpr Index kRowsForIterating = 2500;

template <class T>
Matrix apply_inverse(const LowerMatrix<T>& lower, const Matrix& b, Workers& workers) {
  // Unit columns keep small residuals within the range of single precision.
  const Eigen::RowVectorXd norms = b.colwise().norm().cwiseMax(1e-300);
  Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> x =
      (b.array().rowwise() / norms.array()).template cast<T>();
  solve(lower, view(x), workers);
  return x.template cast<double>().array().rowwise() * norms.array();
}

// A factor can succeed on a singular matrix by luck. Inverse iteration on the matrix scaled to a
// unit diagonal finds an eigenvalue that is only rounding.
bool singular_to_rounding(const LowerMatrix<double>& lower, const Vector& diagonal, double rounding,
                          Workers& workers) {
  const Vector roots = diagonal.cwiseSqrt();
  Matrix x = Eigen::ArrayXd::LinSpaced(lower.size(), 1, flops(lower.size())).square().sin();
  for (int step = 0; step < 3; ++step) {
    x = x.normalized().cwiseProduct(roots);
    x = apply_inverse(lower, x, workers).cwiseProduct(roots);
  }
  return !(x.norm() * rounding < 1);
}

class DualSolver {
 public:
  DualSolver(const DualProblem& problem, const DualOptions& options, Workers& workers)
      : problem_(problem),
        options_(options),
        workers_(workers),
        n_(problem.y.rows),
        y_(as_eigen(problem.y)),
        system_(problem.kernel, problem.noise),
        solver_([this](const Matrix& v) { return multiply(v); }, as_eigen(problem.basis), y_,
                options.tolerance),
        diagonal_(problem.kernel.diagonal(workers) + as_eigen(problem.noise).col(0)),
        noise_share_(as_eigen(problem.noise).col(0).cwiseQuotient(diagonal_).minCoeff()) {}

  DualSolution solve() {
    const Outcome outcome = try_routes();
    return {outcome,
            route_,
            solver_.solution(),
            solver_.basis_coefficients(),
            solver_.residuals(),
            solver_.relative_residual(),
            solver_.iterations(),
            rank_};
  }

 private:
  Outcome try_routes() {
    if (!diagonal_.allFinite()) return Outcome::overflow;
    const double double_bytes = LowerMatrix<double>::bytes(n_);
    const bool single_fits = options_.may_factor && double_bytes / 2 <= options_.memory;
    const bool double_fits = options_.may_factor && double_bytes <= options_.memory;
    // Rounding the entries to single precision moves eigenvalues by about 1e-7 sqrt(n).
    const bool single_suits =
        single_fits && noise_share_ > 1e-7 * std::sqrt(flops(n_)) &&
        (!double_fits || (n_ >= kRowsForSinglePrecision && 6 * step_cost() < factor_cost()));
    const bool can_factor = single_suits || double_fits;
    may_store_ = 1.5 * double_bytes <= options_.memory && (single_suits || !double_fits);
    store_if_worthwhile();
    if (options_.may_iterate && noise_share_ > rounding() &&
        (!can_factor || n_ >= kRowsForIterating)) {
      const double rival = single_suits ? factor_cost() / 2 + 5 * step_cost() : factor_cost();
      const IterativeRun run =
          iterate(problem_, system_, options_, can_factor ? rival : kInfinity, solver_, workers_);
      rank_ = run.rank;
      if (run.outcome != Outcome::unconverged || !can_factor) return run.outcome;
    }
    if (single_suits && solve_in_single(double_fits ? factor_cost() / step_cost() : kInfinity)) {
      return Outcome::solved;
    }
    if (double_fits) return solve_in_double();
    return noise_share_ > rounding() ? Outcome::unconverged : Outcome::singular;
  }

  // A solve takes at least a few products, and one that has taken many will take as many more.
  void store_if_worthwhile() {
    const double products = std::max(5.0, flops(solver_.iterations()));
    if (may_store_ && !system_.stored() && system_.worth_storing(products)) system_.store(workers_);
  }

  Matrix multiply(const Matrix& v) {
    store_if_worthwhile();
    return system_.times(v, workers_);
  }

  bool solve_in_single(double affordable_steps) {
    route_ = Route::single_factor;
    LowerMatrix<float> lower(n_);
    system_.write(lower, workers_);
    return factor(lower, workers_) && refine(lower, affordable_steps);
  }

  Outcome solve_in_double() {
    route_ = Route::double_factor;
    may_store_ = false;
    system_.release();
    solver_.restart();
    LowerMatrix<double> lower(n_);
    system_.write(lower, workers_);
    if (!factor(lower, workers_)) return Outcome::singular;
    if (!(noise_share_ > rounding()) &&
        singular_to_rounding(lower, diagonal_, rounding(), workers_)) {
      return Outcome::singular;
    }
    if (refine(lower, kInfinity)) return Outcome::solved;
    return solver_.iterations() < options_.max_iterations ? Outcome::singular
                                                          : Outcome::unconverged;
  }

  template <class T>
  bool refine(const LowerMatrix<T>& lower, double affordable_steps) {
    workers_.begin_stage("Refining", 5 * step_cost());
    Pace pace(options_.tolerance);
    return solver_.run([&](const Matrix& b) { return apply_inverse(lower, b, workers_); },
                       [&](Index steps, double residual) {
                         const double left = pace.steps_left(residual);
                         return steps < options_.max_iterations &&
                                (steps < 4 || left <= affordable_steps);
                       });
  }

  double rounding() const { return 4 * flops(n_) * std::numeric_limits<double>::epsilon(); }
  double factor_cost() const { return flops(n_, n_, n_) / 3; }
  double step_cost() const { return flops(n_, n_, 20 + 4 * y_.cols()); }

  const DualProblem& problem_;
  const DualOptions& options_;
  Workers& workers_;
  const Index n_;
  const Matrix y_;
  KernelSystem system_;
  ConjugateGradient solver_;
  const Vector diagonal_;
  const double noise_share_;  // the least, over the rows, of the noise's share of the diagonal
  Route route_ = Route::low_rank;
  Index rank_ = 0;
  bool may_store_ = false;
};

}  // namespace

double Pace::steps_left(double residual) {
  best_.push_back(best_.empty() ? residual : std::min(residual, best_.back()));
  const std::size_t middle = (best_.size() - 1) / 2;
  const double gain = std::log(best_[middle] / best_.back());
  if (!(gain > 0)) return std::numeric_limits<double>::max();
  return std::log(best_.back() / tolerance_) * flops(best_.size() - 1 - middle) / gain;
}

DualSolution solve_dual(const DualProblem& problem, const DualOptions& options, Workers& workers) {
  return DualSolver(problem, options, workers).solve();
}

}  // namespace kernridge
