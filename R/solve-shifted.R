# Dual models for lambdas that arrive one at a time. Those near a "pole" share the Cholesky factor
# at that lambda (see src/solvers/shifted.h). The poles are kept in the environment `grid`.

# Poles are this many times apart, with the fit's own lambda midway between two. Each then needs
# about 40 steps, which together cost about as much as its factor.
pole_spacing <- 500
max_pole_steps <- 100L
# Each digit costs a seventh of the steps, so a grid stops this far short of the fit's tolerance.
grid_slack <- 1e3

# NULL where two factors are too large, or where the pole does not lead to `lambda`.
solve_near_pole <- function(grid, state, center, lambda, run) {
  problem <- state$problem
  bytes <- 2 * (triangle_bytes(problem$n) + 8 * max_pole_steps * length(problem$y))
  if (bytes > min(max_cached_bytes, memory_budget(run, bytes))) {
    return(NULL)
  }
  center <- max(center, grid$least_lambda)
  at <- center * pole_spacing^(floor(log(lambda / center, pole_spacing)) + 0.5)
  at <- max(at, grid$least_lambda)
  tolerance <- min(grid_slack * run$tolerance, 0.1)
  solver <- pole_solver(grid, state, at, run)
  solution <- cpp_solve_shifted(solver, lambda / at - 1, tolerance, max_pole_steps, run)
  if (!is.null(solution)) c(list(form = "dual"), solution)
}

pole_solver <- function(grid, state, at, run) {
  for (pole in grid$poles) {
    if (pole$lambda == at) {
      return(pole$solver)
    }
  }
  # Two cover the default range, and a sorted grid never returns to a pole.
  release_poles(grid, kept = 1L)
  problem <- state$problem
  spec <- kernel_spec(state$plan, state$anchors)
  solver <- cpp_new_shifted(spec, at / problem$weights, problem$basis, problem$y, run)
  grid$poles <- c(list(list(lambda = at, solver = solver)), grid$poles)
  solver
}

release_poles <- function(grid, kept = 0L) {
  dropped <- grid$poles[seq_along(grid$poles) > kept]
  grid$poles <- utils::head(grid$poles, kept)
  for (pole in dropped) cpp_release_shifted(pole$solver)
}
