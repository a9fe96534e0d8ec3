# A space's approximate Hessian (see classify-hessian.R) and, in dual form, the pivots behind it.

max_pivots <- 4000L

# Without a `memory` budget, pivots that decide an answer may take this much on any machine.
default_pivot_bytes <- 2^32

pivot_bytes <- function(task, rank) 32 * as.double(task$n) * rank

# Their features must fit in the `budget`, and the Hessian among them in memory.
most_pivots <- function(task, run, budget = run$memory %||% default_pivot_bytes) {
  widest <- sqrt((run$memory %||% Inf) / 24) / (ncol(task$y) - 1) - ncol(task$basis)
  max(1, floor(min(task$n, max_pivots, budget / pivot_bytes(task, 1), widest)))
}

# Latent `values` move the pivots toward rows whose class is in doubt, which shape the posterior.
set_pivots <- function(space, rank, run, values = NULL) {
  task <- space$task
  rank <- min(rank, most_pivots(task, run))
  check_memory(
    pivot_bytes(task, rank - 1), run, "The classifier's low-rank Hessian",
    "Give `kernridge_control(memory = )` a budget, which lowers its rank."
  )
  importance <- task$weights
  if (!is.null(values)) {
    importance <- row_importance(importance * task_probabilities(task, values))
  }
  features <- nystrom_features(space$plan, task$x, importance, rank, 0, run)
  space$features <- features
  own <- feature_rows(features, space$plan, task$x, run)
  space$all_design <- cbind(own, task$basis)
  space$complete <- features$count == task$n || features$count < rank || features$missed == 0
  space$remainder <- if (!space$complete) pmax(0, space$diagonal - row_squares(own))
  space$hessian <- NULL
}

# The Hessian is renewed once the steps taken with the old one have cost as much as a new one, or
# when they crawl. Slow progress with a new one asks for more pivots, or the terms between classes.
update_preconditioner <- function(space, values, curvature, lambda, run) {
  crawling <- any(space$iterations >= max_steps_per_direction / 2)
  if (wants_pivots(space, run)) {
    set_pivots(space, 2L * space$features$count, run, values)
  } else if (crawling && length(space$iterations) == 1L && is.null(run$memory)) {
    space$most_coupled <- max_coupled_size
  }
  width <- space$features$count + ncol(space$task$basis)
  rows <- min(nrow(curvature), max(10 * width, 2e8 / width^2))
  spent <- sum(space$iterations + 1) * (space$step_cost + 2e7)
  if (is.null(space$hessian) || crawling || spent >= hessian_cost(space, rows, width)) {
    space$hessian <- new_hessian(space, thin_curvature(curvature, rows), lambda, run)
    space$iterations <- NULL
  }
}

wants_pivots <- function(space, run) {
  n <- space$task$n
  count <- space$features$count
  isFALSE(space$complete) &&
    !isTRUE(space$keeps_pivots) &&
    max(0, space$iterations) > max(12, hessian_cost(space, n, 2 * count) / space$step_cost) &&
    count < most_pivots(space$task, run) &&
    fits_in_memory(pivot_bytes(space$task, min(2 * count, most_pivots(space$task, run))), run)
}

# Shares that sum to one, mostly in proportion to the trace of each row's curvature.
row_importance <- function(curvature) {
  sizes <- rowSums(class_curvature(curvature))
  0.95 * sizes / max(sum(sizes), 1e-300) + 0.05 / length(sizes)
}

# About `count` rows, taken in proportion to their curvature and weighted to stand for all.
thin_curvature <- function(curvature, count) {
  n <- nrow(curvature)
  if (count >= n) {
    return(curvature)
  }
  chances <- pmin(1, count * row_importance(curvature))
  # Multiples of the golden ratio fill (0, 1) evenly over any run of rows.
  curvature * ((seq_len(n) * (sqrt(5) - 1) / 2) %% 1 <= chances) / chances
}

# The Hessian's inverse within the span of the features, and the penalty's beyond it.
precondition <- function(space, residual, lambda, run) {
  if (space$form != "dual") {
    return(solve_hessian(space$hessian, residual, run))
  }
  features <- space$features
  inside <- seq_len(features$count)
  own <- residual[space$penalised == 1, , drop = FALSE]
  projected <- cross(space$all_design, own, run)[inside, , drop = FALSE]
  stacked <- rbind(projected, residual[space$penalised == 0, , drop = FALSE])
  solved <- solve_hessian(space$hessian, stacked, run)
  beyond <- function(x) if (space$complete) 0 * x else over_metric(x) / lambda
  a <- beyond(own)
  a[features$pivots, ] <- a[features$pivots, ] +
    center_coefficients(features, solved[inside, , drop = FALSE] - beyond(projected), run)
  rbind(a, solved[seq_len(nrow(solved)) > features$count, , drop = FALSE])
}
