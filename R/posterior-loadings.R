# The loadings of outputs on the posterior's directions (see posterior-directions.R).

# The loadings of shares * f(rows) or, for two sets of rows in `ends`, of shares times their
# difference, by output and then by row. The spare directions take what the landmarks leave of each
# row's variance, and of that of the rows' mean.
output_loadings <- function(fit, state, ends, shares, run) {
  directions <- posterior_directions(fit, state, run)
  n <- length(shares)
  explain <- function(index, shares) {
    rows <- stack_parts(lapply(ends, select_from, index))
    shares <- if (length(ends) == 2L) rbind(shares, -shares) else shares
    explained_sums(directions, posterior_sums(fit, state, rows, shares, run), run)
  }
  runs <- map_outputs(fit, n, identity)
  each <- lapply(runs, function(index) explain(index, diag(shares[index], length(index))))
  each <- do.call(Map, c(list(rbind), each))
  outputs <- seq_len(output_count(fit))
  owner <- unlist(lapply(runs, function(index) rep(outputs, each = length(index))))
  mean <- explain(seq_len(n), matrix(shares / n))
  # The fit's own weighted mean is a landmark, which needs nothing added.
  weights <- cbind(rep(1, n), if (length(fit$weights) == n) fit$weights)
  do.call(rbind, lapply(outputs, function(k) {
    own <- lapply(each, function(x) x[owner == k, , drop = FALSE])
    common <- mean$heading[k, ] * sqrt(mean$left[[k]] / sum(mean$heading[k, ]^2))
    cbind(own$known, spare_loadings(own$heading, c(own$left), common, weights))
  }))
}

# For posterior_sums(): their loadings on the `known` directions, the variance that those have
# `left`, and the `heading` in which it would point among the spare directions.
explained_sums <- function(directions, sums, run) {
  if (!all(sums$finite)) {
    abort(c(
      "The data don't determine some of these estimates, so they have no finite standard errors.",
      i = "Refit with a positive {.arg lambda}, or give {.code vcov = FALSE}."
    ))
  }
  loadings <- times(landmark_covariance(sums, directions$landmarks, run), directions$weights, run)
  spare <- ncol(loadings) - spare_directions + seq_len(spare_directions)
  heading <- loadings[, spare, drop = FALSE]
  heading[row_squares(heading) < 1e-280, ] <- 1
  known <- loadings[, -spare, drop = FALSE]
  variances <- pmax(0, diag(sums_covariance(sums, sums, run)))
  # The directions that are mixed at random can overshoot.
  known <- known * sqrt(pmin(1, variances / pmax(row_squares(known), 1e-300)))
  list(known = known, left = cbind(pmax(0, variances - row_squares(known))), heading = heading)
}

# Rows near their `headings`, whose squares sum to `left` and whose mean under each column of
# `weights` is `common`. The two demands are met in turn, which converges.
spare_loadings <- function(headings, left, common, weights) {
  means <- qr(weights)
  rescale <- function(rows) rows * sqrt(left / pmax(row_squares(rows), 1e-300))
  for (round in seq_len(spare_rounds)) {
    headings <- qr.resid(means, rescale(headings)) + by_column(common, nrow(headings))
  }
  rescale(headings)
}

spare_rounds <- 50L
