# The posterior covariance of averaged predictions, of responses or of probabilities. `means` has
#   parts    copies of the same rows, encoded, at different values of some variables
#   cell     for each row, the number of the average that it belongs to
#   shares   for each row, its weight in that average

# Each row of `signs` combines the parts' means. The result is ordered by cell, then by output (a
# response or a reported class), then by row of `signs`.
means_covariance <- function(fit, state, means, signs, run) {
  rows <- means$parts[[1L]]
  rows$x <- do.call(rbind, lapply(means$parts, `[[`, "x"))
  rows$basis <- do.call(rbind, lapply(means$parts, `[[`, "basis"))
  rows$offset <- unlist(lapply(means$parts, `[[`, "offset"))
  n <- nrow(rows$x)
  values <- output_values(fit, state, rows, run)
  block <- nrow(signs) * ncol(values)
  shares <- kronecker(t(signs), means$shares)[, rep(seq_len(nrow(signs)), ncol(values))]
  places <- cbind(seq_len(n), (means$cell - 1L) * block + rep(seq_len(block), each = n))
  contrasts <- lapply(seq_len(ncol(fit$fitted)), function(latent) {
    slopes <- output_slopes(fit, values, latent)[, rep(seq_len(ncol(values)), each = nrow(signs))]
    replace(matrix(0, n, max(means$cell) * block), places, shares * slopes)
  })
  if (is_classifier(fit)) {
    return(link_covariance(fit, state, rows, contrasts, run))
  }
  Reduce(
    `+`,
    lapply(seq_along(contrasts), function(response) {
      row_covariance(fit, state, rows, response, run, contrasts[[response]])
    })
  )
}

reported_classes <- function(fit) if (length(fit$classes) == 2L) fit$classes[[2L]] else fit$classes

output_values <- function(fit, state, rows, run) {
  values <- predict_rows(fit, state, rows, run)
  if (!is_classifier(fit)) {
    return(values)
  }
  link_probabilities(values)[, match(reported_classes(fit), fit$classes), drop = FALSE]
}

# The derivatives of the outputs `values` in one of the model's latent functions.
output_slopes <- function(fit, values, latent) {
  own <- col(values) == latent
  if (is_classifier(fit)) values * (own - values[, latent]) else own * fit$units$spread[[latent]]
}

# Where `slopes` says that two parts differ by a tiny step, takes the step that average_effects()
# would, and scales the shares to match.
widen_slopes <- function(fit, state, means, slopes) {
  lower <- means$parts[[1L]]
  upper <- means$parts[[2L]]
  change <- as.matrix(upper$x - lower$x) * slopes
  columns <- which(colSums(change != 0) > 0L)
  steps <- slope_steps(
    fit,
    state,
    lower$x,
    list(columns = columns, x = change[, columns, drop = FALSE])
  )
  widths <- ifelse(slopes, pmax(1, 2 * steps), 1)
  for (name in intersect(c("x", "basis", "offset"), names(Filter(length, lower)))) {
    margin <- (upper[[name]] - lower[[name]]) * (widths - 1) / 2
    lower[[name]] <- lower[[name]] - margin
    upper[[name]] <- upper[[name]] + margin
  }
  list(parts = list(lower, upper), cell = means$cell, shares = means$shares / widths)
}
