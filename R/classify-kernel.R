# Estimating a classifier's kernel: a regression on the class indicators proposes one, and the
# classifier's own criterion adjusts it.

# Kernels are compared on this many rows, with this many pivots times latent functions.
comparison_rows <- 2000L
comparison_size <- 500L

# Returns the `plan` and, if anything was estimated, the `search` and a `hint` of lambda. `seen`
# comes from observed_task().
classifier_kernel <- function(state, space, seen, settings, run) {
  plan <- if (!is.null(settings$flat)) state_plan(state, settings$flat, space)
  if (!is.null(plan)) {
    check_user_kernels(plan, state$problem$x, run)
    if (!has_unknowns(plan)) {
      return(list(plan = plan))
    }
  }
  task <- seen$problem
  settings <- in_observed_units(settings, seen)
  problem <- indicator_problem(task, state$columns$intercept)
  choice <- list(select = settings$select %||% "reml", search = TRUE)
  if (is.null(plan)) {
    tuned <- choose_kernel(state$columns, space, problem, choice, run)
    candidates <- list(tuned, plain_candidate(state, space, tuned))
    free <- function(plan) lengths(lapply(plan$leaves, `[[`, "lengthscale")) > 0L
  } else {
    candidates <- list(tune_kernel(plan, problem, choice, run))
    unknown <- vapply(plan$leaves, function(leaf) "lengthscale" %in% unknown_parameters(leaf), NA)
    free <- function(plan) unknown
  }
  if (!any(free(candidates[[1L]]$plan)) && length(candidates) == 1L) {
    return(candidates[[1L]])
  }
  adjust_kernel(candidates, free, sample_task(task, comparison_rows), settings, run)
}

# A regression on the class indicators. It has no weights, which say how much a row matters to the
# classifier and not how precise its indicators are.
indicator_problem <- function(task, intercept) {
  y <- if (ncol(task$y) == 2L) task$y[, 2L, drop = FALSE] else task$y
  units <- units_from_moments(column_moments(y), 1, NULL, intercept)
  task$y <- (y - by_column(units$center, task$n)) / by_column(units$spread, task$n)
  task$weights[] <- 1
  task
}

# Indicators are a crude response, on which many length scales are easily overfitted.
plain_candidate <- function(state, space, tuned) {
  first <- tuned$plan$leaves[[1L]]
  search <- tuned$search
  plan <- state_plan(state, flatten_kernel(kernel_matern(columns = first$columns)), space)
  plan$leaves[[1L]]$widens <- first$widens
  plan$leaves[[1L]]$lengthscale <- 1.5 * typical_distance(plan$leaves[[1L]], plan$inputs[[1L]])
  search[c("parameters", "at_bound", "evaluations", "converged")] <- list(1L, 0L, 0L, TRUE)
  list(plan = plan, search = search)
}

# The best candidate, with the length scales of its free(plan) leaves at their best multiple.
adjust_kernel <- function(candidates, free, task, settings, run) {
  choice <- list(select = classifier_select(settings), lambda = settings$lambda)
  assess <- function(plan, hint = NULL) {
    space <- scoring_space(plan, task, "auto", comparison_size, settings$lambda[1L], run)
    tuning <- tune_classifier_lambda(space, c(choice, list(hint = hint)), run)$tuning
    list(plan = plan, hint = tuning$lambda, value = tuning$value)
  }
  results <- lapply(candidates, function(candidate) assess(candidate$plan))
  # As in Akaike's criterion, each parameter fitted to these rows flatters the loss by about one.
  optimism <- vapply(candidates, function(candidate) as.double(candidate$search$parameters), 0)
  winner <- which.min(vapply(results, `[[`, 0, "value") + optimism)
  base <- best <- results[[winner]]
  leaves <- which(free(base$plan))
  power <- -2 # the best lambda moves roughly as a power of the length scale
  score <- function(multiple) {
    plan <- base$plan
    for (l in leaves) {
      plan$leaves[[l]]$lengthscale <- plan$leaves[[l]]$lengthscale * multiple
    }
    result <- assess(plan, base$hint * multiple^power)
    power <<- max(-4, min(0, log(result$hint / base$hint, multiple), na.rm = TRUE))
    if (result$value < best$value - least_gain) {
      best <<- result
    }
    result$value
  }
  walk <- if (length(leaves) > 0L) walk_downhill(score, 1, 2, 4L, base$value)
  search <- candidates[[winner]]$search
  search$evaluations <- search$evaluations + length(walk$grid)
  search[c("select", "rows")] <- list(choice$select, task$n)
  list(plan = best$plan, hint = best$hint, search = search)
}
