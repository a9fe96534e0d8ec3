# The default kernel's linear part, which carries a straight trend across gaps in the data and
# beyond them. docs/math/default-kernel.md gives the reasons.

# A column has a trend if its t statistic in a linear fit is above this.
least_trend_statistic <- 3
# The linear part is kept if it lowers the criterion by this much,
trend_gain <- 8
# or if a linear model alone comes within this of the best kernel.
linear_margin <- 3

# The `result` of the screen, or the same kernel with a linear part if the data call for one.
try_trend <- function(result, columns, space, problem, choice, rows, run) {
  trends <- trending_columns(space, sample_problem(problem, max_default_rows), run)
  if (!any(columns$column_kind[trends$columns] == "numeric")) {
    return(result)
  }
  predictors <- unique(columns$column_predictor[trends$columns])
  kernel <- kernel_linear(columns = predictor_labels(columns, predictors))
  linear <- new_plan(flatten_kernel(kernel), columns, space, problem$x)
  trial <- new_trial(linear, problem, rows, choice$select, run)
  alone <- profile_lambda(linear, trial, choice["select"], run)
  start <- with_linear_part(result, linear, alone$lambda)
  both <- continue_candidate(start, problem, choice, rows, run)
  result$evaluations <- both$evaluations
  # Picking columns that only just pass, among many, flatters the criterion.
  picked <- sum(trends$statistics < 3 * least_trend_statistic)
  rival <- result$value - picked - lchoose(length(varying_columns(space)), picked)
  is_linear <- max(alone$value, both$value) < rival + linear_margin
  if (is_linear || both$value < rival - trend_gain) both else result
}

# The `columns` that are left when a linear fit has dropped its weakest one by one, and their t
# `statistics`. NULL if there are none.
trending_columns <- function(space, problem, run) {
  kept <- varying_columns(space)
  if (!length(kept) %in% seq_len(min(max_warped_columns, problem$n / 2))) {
    return(NULL)
  }
  x <- as.matrix(problem$x[, kept, drop = FALSE])
  x <- (x - by_column(space$mean[kept], nrow(x))) / by_column(space$sd[kept], nrow(x))
  weighted <- sqrt(problem$weights) * cbind(x, problem$basis, problem$y)
  summary <- reduce_gram(cross(weighted, weighted, run), ncol(x), ncol(problem$basis), run)
  # A trace of a penalty lets collinear columns, such as a factor's, be dropped like any others.
  inverse <- cpp_inverse(cholesky(summary$gram, run, 1e-9 * max(1, summary$squares)), ncol(x), run)
  slopes <- inverse %*% summary$targets
  left <- pmax(summary$totals - colSums(slopes * summary$targets), 1e-14 * problem$n)
  slopes <- slopes / by_column(sqrt(left / (problem$n - ncol(x))), ncol(x))
  while (length(kept) > 0L) {
    squares <- row_squares(slopes) / ncol(slopes) / diag(inverse)
    j <- which.min(squares)
    if (squares[[j]] > least_trend_statistic^2) {
      return(list(columns = kept, statistics = sqrt(squares)))
    }
    shares <- inverse[-j, j] / inverse[j, j]
    slopes <- slopes[-j, , drop = FALSE] - outer(shares, slopes[j, ])
    inverse <- inverse[-j, -j, drop = FALSE] - outer(shares, inverse[j, -j])
    kept <- kept[-j]
  }
}

# A start at which the `linear` plan does most of the work, at its own best `lambda`.
with_linear_part <- function(result, linear, lambda) {
  plan <- result$plan
  flat <- flatten_kernel(plan$kernel + linear$kernel)
  plan[c("kernel", "terms")] <- flat[c("kernel", "terms")]
  plan$leaves <- c(plan$leaves, linear$leaves)
  plan$inputs <- c(plan$inputs, linear$inputs)
  plan$weights <- c(if (length(plan$weights) > 0L) plan$weights else 1, NA)
  slots <- lapply(result$slots, function(slot) {
    if (slot$name == "lambda") slot$start <- max(0, slot$start)
    if (slot$name == "lengthscale") slot$start <- pmin(slot$start, slot$typical + 1)
    slot
  })
  weight <- new_slot(0L, "weights", apply_slots(plan, slots)$lambda / lambda, 1e6)
  weight$which <- length(plan$weights)
  list(plan = plan, slots = c(slots, list(weight)), evaluations = result$evaluations + 1L)
}
