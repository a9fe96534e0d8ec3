# Doubt about a trend beyond the training data, for a kernel that `widens`, as the default does.
# Each numeric column gets a random slope that acts only outside its training range. No training row
# sees it, so it changes no fit, and simply adds to the posterior's variance.

# The slope sets in smoothly, over about this share of the range.
extrapolation_onset <- 0.3

# The loadings of the rows `x` on those slopes, in the problem's units, or of t(shares) %*% x.
extrapolation_loadings <- function(fit, state, x, shares = NULL) {
  loadings <- matrix(0, nrow(x), 0L)
  if (widens(state$plan)) {
    trends <- remember(state, "trends", possible_trends(fit, state))
    x <- t(as.matrix(x[, trends$columns, drop = FALSE]))
    beyond <- pmin(pmax(trends$lowest - x, x - trends$highest, 0) / trends$span, 1e100)
    loadings <- t(trends$size * beyond^2 / (beyond + extrapolation_onset))
  }
  if (is.null(shares)) loadings else crossprod(shares, loadings)
}

widens <- function(plan) any(vapply(plan$leaves, function(leaf) isTRUE(leaf$widens), NA))

# The `columns`, their ranges, and the `size` of the change that another `span` of each may bring.
# That is the response's own range for a column that explains it, and a fair share for any other.
possible_trends <- function(fit, state) {
  columns <- which(state$columns$column_kind == "numeric")
  columns <- intersect(columns, varying_columns(fit$space))
  x <- state$problem$x[, columns, drop = FALSE]
  y <- if (state$classes) fit_log_odds(fit, state) else state$problem$y
  limits <- column_limits(x)
  some <- private_rows(nrow(x), 2000L)
  x <- as.matrix(x[some, , drop = FALSE]) / by_column(fit$space$sd[columns], length(some))
  correlations <- suppressWarnings(stats::cor(x, y[some, , drop = FALSE]))
  explained <- apply(replace(correlations, is.na(correlations), 0)^2, 1L, max)
  # A classifier's log odds can change by 4, from 12% to 88%, however flat they were in training.
  reach <- max(diff(range(y)), if (state$classes) 4)
  list(
    columns = columns,
    lowest = limits[, 1L],
    highest = limits[, 2L],
    span = pmax(limits[, 2L] - limits[, 1L], fit$space$sd[columns]),
    size = reach * sqrt(pmin(1, explained + 1 / length(columns)))
  )
}
