# Choosing lambda for each response along a path:
#   range        the lambdas worth trying
#   score        function(lambdas, columns): the criterion for pairs of a lambda and a response
#   refinements  how many rounds of extra scores are cheap
#   solve        function(lambda): coefficients for a lambda for each response

choose_lambda <- function(path, choice, responses) {
  if (!is.null(choice$penalty)) {
    score <- path$score
    path$score <- function(lambdas, columns) score(lambdas, columns) + choice$penalty(lambdas)
  }
  given <- !is.null(choice$lambda)
  steps <- ceiling(log10(path$range[[2L]] / path$range[[1L]]) * if (path$refinements > 0) 2 else 4)
  grid <- choice$lambda %||%
    exp(seq(log(path$range[[1L]]), log(path$range[[2L]]), length.out = steps + 1))
  scores <- score_grid(path, grid, responses)
  # Among equals, the larger lambda wins.
  best <- max.col(-scores + 1e-9 * by_column(rank(grid), responses) / length(grid), "last")
  lambda <- grid[best]
  inside <- given | (best > 1L & best < length(grid))
  if (!given && any(inside)) {
    columns <- which(inside)
    around <- vapply(
      -1:1,
      function(side) scores[cbind(columns, best[columns] + side)],
      numeric(length(columns))
    )
    lambda[columns] <- refine_lambda(
      path, lambda[columns], columns, matrix(around, ncol = 3L), log(grid[[2L]] / grid[[1L]])
    )
  }
  scores[scores == unscored] <- NA
  list(
    select = choice$select,
    lambda = lambda,
    grid = grid,
    scores = t(scores),
    at_bound = !inside,
    estimated = length(grid) > 1L
  )
}

# Stands in for a score that is not finite, so that it never wins.
unscored <- 1e300

finite_scores <- function(scores) replace(scores, !is.finite(scores), unscored)

score_grid <- function(path, grid, responses) {
  scores <- path$score(rep(grid, each = responses), rep(seq_len(responses), length(grid)))
  matrix(finite_scores(scores), responses)
}

# Moves to the bottom of a parabola through three scores, at ever closer spacing. Unlike a search
# that compares scores, this changes smoothly with the data.
refine_lambda <- function(path, lambda, columns, scores, spacing) {
  for (round in 0:path$refinements) {
    if (round > 0L) {
      spacing <- spacing / 6
      lambdas <- outer(lambda, exp(spacing * -1:1))
      scores <- matrix(finite_scores(path$score(c(lambdas), rep(columns, 3L))), ncol = 3L)
    }
    curvature <- scores[, 1L] - 2 * scores[, 2L] + scores[, 3L]
    step <- (scores[, 1L] - scores[, 3L]) / (2 * curvature)
    step[!(curvature > 1e-9) | rowSums(scores == unscored) > 0L] <- 0
    lambda <- lambda * exp(spacing * pmin(2, pmax(-2, step)))
  }
  lambda
}

# The criteria are on the scale of a negative log likelihood, as in src/solvers/criteria.h.
reml_score <- function(penalised_rss, log_ratio, residual_rows) {
  (residual_rows * safe_log(penalised_rss) + log_ratio) / 2
}

error_score <- function(squares, n) n * safe_log(squares) / 2

safe_log <- function(x) log(replace(x, !(x > 0), NaN))

lambda_range <- function(trace, floor) {
  if (!is.finite(trace)) {
    abort_overflow()
  }
  floor <- max(floor, 1e-16 * trace)
  if (trace < floor) {
    return(floor * c(1e9, 1e12)) # the unpenalised terms leave only rounding of the kernel
  }
  if (floor > 0) c(floor, max(1e4 * trace, 1e3 * floor)) else c(1e-3, 1)
}
