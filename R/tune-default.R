# The model for `kernel = NULL`; docs/math/default-kernel.md gives the reasons. Candidates are
# fitted on a few rows, and the best is finished on many.

max_default_rows <- 2500L
max_default_ard <- 300L
max_warped_columns <- 800L

choose_kernel <- function(columns, space, problem, choice, run) {
  rows <- tuning_rows(problem, max_default_rows, run)
  plans <- default_candidates(columns, space, problem$x)
  results <- lapply(plans, screen_candidate, problem, choice, min(rows, screening_rows), run)
  evaluations <- sum(slot_field(results, "evaluations"))
  # The first candidate is the most flexible, and gains most from the rows still to come.
  handicap <- c(0, rep(if (rows > screening_rows) 8 else 2, length(results) - 1L))
  best <- results[[which.min(slot_field(results, "value") + handicap)]]
  for (size in if (best$evaluations > 0) stage_sizes(rows)[-1L]) {
    best <- continue_candidate(best, problem, choice, size, run)
    evaluations <- evaluations + best$evaluations
  }
  tuned <- finish_search(best, evaluations, rows, choice)
  tuned$search$chosen <- TRUE
  tuned
}

default_candidates <- function(columns, space, x) {
  predictors <- length(columns$predictors)
  ard <- predictors > 1L && predictors <= max_default_ard
  kernels <- list(
    kernel_matern(nu = 2.5, ard = ard) + kernel_laplace(ard = ard),
    kernel_rational_quadratic(alpha = NULL, ard = ard && predictors <= 20L)
  )
  plans <- lapply(kernels, function(kernel) new_plan(flatten_kernel(kernel), columns, space, x))
  plans[[1L]]$weights[[2L]] <- NA
  if (ncol(x) <= max_warped_columns) {
    input <- plans[[1L]]$inputs[[1L]]
    bounded <- new_warp(input, columns$column_kind, x, even = FALSE)
    plans[[1L]]$leaves[[1L]]$warp <- plans[[2L]]$leaves[[1L]]$warp <- bounded
    plans[[1L]]$leaves[[2L]]$warp <- new_warp(input, columns$column_kind, x, even = TRUE)
  }
  plans
}

# Shared length scales first, and then one for each predictor, drawn toward their mean.
screen_candidate <- function(plan, problem, choice, rows, run) {
  slots <- lapply(parameter_slots(plan, problem), function(slot) {
    if (slot$name == "alpha") {
      slot$prior <- list(mean = 1, sd = 2)
    }
    slot
  })
  if (anyNA(plan$weights)) {
    share <- list(which = 2L, prior = list(mean = -1, sd = 3))
    slots <- c(slots, list(c(new_slot(0L, "weights", 0.1, 1e9, 1e4), share)))
  }
  trial <- new_trial(plan, problem, rows, choice$select, run)
  if (!is_informative(trial)) {
    return(untuned(plan, slots))
  }
  # The Laplace part, if any, is no scan's concern: it is nearly additive at any long scale.
  result <- screen_starts(
    plan,
    slots,
    trial,
    choice,
    run,
    0.05,
    scanned = 1L,
    valleys = 3L - length(plan$leaves)
  )
  result$slots <- lapply(spread_lengthscales(result$slots, plan), function(slot) {
    if (length(slot$start) > 1L) {
      slot$prior <- list(sd = 1)
    }
    slot
  })
  if (!any(needs_coordinates(result$slots, plan))) {
    return(result)
  }
  continued <- continue_candidate(result, problem, choice, rows, run)
  continued$evaluations <- continued$evaluations + result$evaluations
  continued
}

# Predictions settle long before the criterion does, so the tolerance grows with the rows.
continue_candidate <- function(result, problem, choice, rows, run) {
  trial <- new_trial(
    result$plan,
    problem,
    rows,
    choice$select,
    run,
    needs_coordinates(result$slots, result$plan)
  )
  minimise(result$plan, result$slots, trial, run, tolerance = 1e-4 * max(rows, 200), steps = 60L)
}
