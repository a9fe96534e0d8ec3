# Running the solver that route.R chooses. Each returns a model:
#   form                "dual", "primal" or "nystrom"
#   solver, exact       what the user is told
#   lambda              for each response, in the problem's units
#   coefficients        on the training rows (dual), the features (primal) or the centres (nystrom)
#   basis_coefficients  on the problem's basis
#   fitted              if the solver has them anyway
# and, for the last two forms, the `features` and their `summary`.

# `choice` holds `select`, and `lambda`: NULL or candidates. `search` says whether to score them.
solve_problem <- function(plan, problem, choice, solver, run) {
  chosen <- resolve_solver(solver, plan, problem, run)
  quick <- if (solver == "auto" && chosen == "primal" && !choice$search) {
    lambda <- rep_len(choice$lambda, ncol(problem$y))
    solve_by_products(plan, problem, lambda, sparse_primal_cost(problem$x), run)
  }
  quick %||% run_solver(plan, problem, choice, chosen, run)
}

# Chooses lambda on the observations that were `seen` (see observations()), and then fits all rows.
solve_after_observations <- function(plan, problem, seen, choice, solver, run) {
  pilot <- solve_problem(plan, seen$problem, in_observed_units(choice, seen), solver, run)
  tuning <- in_row_units(pilot$tuning, choice, seen)
  choice[c("lambda", "search")] <- list(tuning$lambda, FALSE)
  # A low-rank model that was good enough for the observations serves their copies too.
  if (!pilot$exact && problem$n >= seen$problem$n) solver <- "nystrom"
  c(solve_problem(plan, problem, choice, solver, run), list(tuning = tuning))
}

run_solver <- function(plan, problem, choice, solver, run) {
  if (solver %in% c("primal", "nystrom")) {
    return(solve_with_features(plan, problem, choice, solver, run))
  }
  if (!choice$search) {
    return(solve_dual(plan, problem, rep_len(choice$lambda, ncol(problem$y)), solver, run))
  }
  if (has_exact_path(problem, choice$select, solver, run)) {
    return(solve_dual_by_path(plan, problem, choice, solver, run))
  }
  solve_after_pilot(plan, problem, choice, solver, run)
}

# Lambda comes from a low-rank model of all rows, which is kept if it is large and faithful.
solve_after_pilot <- function(plan, problem, choice, solver, run) {
  may_keep <- may_keep_pilot(problem, solver)
  pilot <- if (has_useful_pilot(plan, problem)) {
    solve_with_features(plan, problem, choice, "nystrom", run, as_pilot = !may_keep)
  }
  faithful <- !is.null(pilot) && is_faithful(pilot$approximation$missed, pilot$lambda)
  if (may_keep && faithful) {
    return(pilot)
  }
  tuning <- pilot$tuning
  if (!faithful) {
    # It took too much signal for noise, so the exact model of some of the rows knows better.
    some <- sample_problem(problem, tuning_rows(problem, max_exact_tuning_rows, run))
    path <- dual_path(own_spec(plan, some$x), some, choice$select, run)
    tuning <- choose_lambda(path, choice, ncol(problem$y))
    if (is.null(choice$lambda)) {
      tuning$lambda <- pmax(tuning$lambda, path$range[[1L]] * problem$n / some$n)
    }
  } else if (is.null(choice$lambda)) {
    tuning$lambda <- tuning$lambda - pilot$approximation$missed
  }
  pilot <- path <- NULL
  c(solve_dual(plan, problem, tuning$lambda, solver, run), list(tuning = tuning))
}

# The model's values on `rows`, in the problem's units. `anchors` are the points that its
# coefficients belong to.
model_values <- function(model, plan, anchors, rows, run) {
  width <- if (model$form == "primal") primal_width(plan, rows$x) else stored_width(rows$x)
  map_rows(rows, if (width == 0) Inf else chunk_size(width, run), function(chunk) {
    kernel_part <- if (model$form == "primal") {
      cpp_primal_times(primal_points(model$features, plan, chunk$x), model$coefficients, run)
    } else {
      spec <- kernel_spec(plan, plan_points(plan, chunk$x), anchors)
      cpp_kernel_times(spec, model$coefficients, run)
    }
    kernel_part + chunk$basis %*% model$basis_coefficients
  })
}

model_anchors <- function(model, plan, x) {
  if (model$form != "primal") plan_points(plan, model$features$centers %||% x)
}
