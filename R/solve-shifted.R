# Dual models for lambdas that arrive one at a time. Those near a base lambda share the Cholesky
# factor at it (see src/solvers/shifted.h). The bases are kept in the environment `grid`.

# Bases are this many times apart, with the fit's own lambda midway between two. Each then needs
# about 40 steps, which together cost about as much as its factor.
base_spacing <- 500
max_lanczos_steps <- 100L
# Each digit costs a seventh of the steps, so a grid stops this far short of the fit's tolerance.
grid_slack <- 1e3

# NULL where two factors are too large, or where the base does not lead to `lambda`.
solve_near_base <- function(grid, state, center, lambda, run) {
  problem <- state$problem
  bytes <- 2 * (triangle_bytes(problem$n) + 8 * max_lanczos_steps * length(problem$y))
  if (bytes > min(max_cached_bytes, memory_budget(run, bytes))) {
    return(NULL)
  }
  center <- max(center, grid$least_lambda)
  at <- center * base_spacing^(floor(log(lambda / center, base_spacing)) + 0.5)
  at <- max(at, grid$least_lambda)
  tolerance <- min(grid_slack * run$tolerance, 0.1)
  solver <- base_solver(grid, state, at, run)
  solution <- cpp_solve_shifted(solver, lambda / at - 1, tolerance, max_lanczos_steps, run)
  if (!is.null(solution)) c(list(form = "dual"), solution)
}

base_solver <- function(grid, state, at, run) {
  for (base in grid$bases) {
    if (base$lambda == at) {
      return(base$solver)
    }
  }
  # Two cover the default range, and a sorted grid never returns to a base.
  release_bases(grid, kept = 1L)
  problem <- state$problem
  spec <- kernel_spec(state$plan, state$anchors)
  task <- list(noise = at / problem$weights, basis = problem$basis, y = problem$y)
  solver <- cpp_new_shifted(spec, task, run)
  grid$bases <- c(list(list(lambda = at, solver = solver)), grid$bases)
  solver
}

release_bases <- function(grid, kept = 0L) {
  dropped <- grid$bases[seq_along(grid$bases) > kept]
  grid$bases <- utils::head(grid$bases, kept)
  for (base in dropped) cpp_release_shifted(base$solver)
}
