# The engine for numeric responses (see assemble_fit()): one solve of a linear system.

least_squares_engine <- function() {
  new_engine(
    encode = function(design, settings, run) design,
    units = function(rows, intercept) new_units(rows$fixed, rows$y, rows$weights, intercept),
    learn = learn_least_squares
  )
}

# Estimates what is unknown and solves the problem. Returns the `plan` and the `model`.
learn_least_squares <- function(state, space, units, settings, run) {
  problem <- state$problem
  check_solver_size(settings, problem$n, run)
  choice <- list(
    select = settings$select %||% "reml",
    lambda = if (!is.null(settings$lambda)) settings$lambda / units$weight,
    search = length(settings$lambda) != 1L || !is.null(settings$select)
  )
  plan <- if (!is.null(settings$flat)) state_plan(state, settings$flat, space)
  check_user_kernels(plan, problem$x, run)
  delayedAssign("seen", observations(problem, state_repeats(state)))
  tuned <- learn_kernel(plan, state, space, seen, choice, run)
  choice$hint <- tuned$lambda
  choice$penalty <- tuned$penalty
  chooses <- length(choice$lambda) != 1L
  model <- if (chooses && repeats_decide_lambda(problem, state_repeats(state))) {
    solve_after_observations(tuned$plan, problem, seen, choice, settings$solver, run)
  } else {
    solve_problem(tuned$plan, problem, choice, settings$solver, run)
  }
  if (!all_finite(model$coefficients)) {
    abort_overflow()
  }
  model$search <- tuned$search
  list(plan = tuned$plan, model = model)
}

# `plan` is NULL for the default kernel. What is `seen` is only evaluated if there is a search.
learn_kernel <- function(plan, state, space, seen, choice, run) {
  if (!is.null(plan) && !has_unknowns(plan)) {
    return(list(plan = plan))
  }
  problem <- seen$problem %||% state$problem
  choice <- in_observed_units(choice, seen)
  if (is.null(plan)) {
    choose <- function(space) choose_kernel(state$columns, space, problem, choice, run)
    return(in_observed_space(state, space, problem$x, choose))
  }
  tune_kernel(plan, problem, choice, run)
}
