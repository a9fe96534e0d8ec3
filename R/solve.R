# Choosing a solver, and running it. Each returns a model:
#   form                "dual", "primal" or "nystrom"
#   solver, exact       what the user is told
#   lambda              for each response, in the problem's units
#   coefficients        on the training rows (dual), the features (primal) or the centres (nystrom)
#   basis_coefficients  on the problem's basis
#   fitted              if the solver has them anyway
# and, for the last two forms, the `features` and their `summary`.

# With everything given, fits are exact up to this many rows.
max_exact_rows <- 50000
# Lambda is chosen on the exact model up to this many rows, and beyond on a low-rank one.
max_exact_tuning_rows <- 4000
# After that, fits are exact up to this many rows, or where the low-rank model misses too much.
max_quick_exact_rows <- 20000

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
  path_fits <- dual_path_bytes(problem$n, choice$select) <= (run$memory %||% Inf)
  if (solver == "dual" || (problem$n <= max_exact_tuning_rows && path_fits)) {
    return(solve_dual_by_path(plan, problem, choice, solver, run))
  }
  solve_after_pilot(plan, problem, choice, solver, run)
}

# Lambda comes from a low-rank model of all rows, which is kept if it is large and faithful.
solve_after_pilot <- function(plan, problem, choice, solver, run) {
  may_keep <- solver == "auto" && problem$n > max_quick_exact_rows
  # Thousands of sparse columns are nearly orthogonal, so a few centres can't stand for them.
  pilot <- if (!is_sparse_linear(plan, problem$x) || feature_count(plan) <= max_exact_tuning_rows) {
    solve_with_features(plan, problem, choice, "nystrom", run, as_pilot = !may_keep)
  }
  faithful <- !is.null(pilot) && is_faithful(pilot)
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

# Returns "auto" where the exact solvers are to choose between themselves.
resolve_solver <- function(solver, plan, problem, run) {
  if (!is.null(run$centers)) {
    if (!solver %in% c("auto", "nystrom")) {
      abort("{.arg centers} is for the Nystrom solver, but {.arg solver} is {.val {solver}}.")
    }
    return("nystrom")
  }
  if (solver == "primal" && is.infinite(feature_count(plan))) {
    abort(c(
      "The primal solver needs a kernel with finitely many features.",
      i = "Use {.code solver = \"auto\"}, or a linear, polynomial, cosine or features kernel."
    ))
  }
  if (solver == "auto") automatic_solver(plan, problem, run) else solver
}

automatic_solver <- function(plan, problem, run) {
  n <- as.double(problem$n)
  m <- feature_count(plan)
  exact <- (n <= max_exact_rows || is_sparse_linear(plan, problem$x)) && is.null(problem$stream)
  dual_cost <- if (exact) n^2 * (stored_width(problem$x) + n / 3) else Inf
  primal_fits <- m <= max_features && feature_bytes(m) <= (run$memory %||% Inf)
  # Large dual fits run in single precision, at twice the speed.
  primal_cost <- m^2 * (n + m / 3) * if (m > 500) 2 else 1
  if (primal_fits && primal_cost <= dual_cost) {
    "primal"
  } else if (exact) {
    "auto"
  } else {
    "nystrom"
  }
}

# What the low-rank model misses acts as extra noise. It is faithful while that is a small part.
is_faithful <- function(model) model$approximation$missed <= 0.3 * min(model$lambda)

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
