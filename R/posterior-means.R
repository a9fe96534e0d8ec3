# The posterior covariance of averaged predictions, of responses or of probabilities. `means` has
#   parts    copies of the same rows, encoded, at different values of some variables
#   cell     for each row, the number of the average that it belongs to
#   shares   a matrix of rows by parts: the weights in those averages

# Each row of `signs` combines the parts' means. The result is ordered by cell, then by output (a
# response or a reported class), then by row of `signs`.
means_covariance <- function(fit, state, means, signs, run) {
  rows <- stack_parts(means$parts)
  n <- nrow(rows$x)
  values <- output_values(fit, state, rows, run)
  block <- nrow(signs) * ncol(values)
  shares <- c(means$shares) * t(signs)[col(means$shares), rep(seq_len(nrow(signs)), ncol(values))]
  places <- cbind(seq_len(n), (means$cell - 1L) * block + rep(seq_len(block), each = n))
  contrasts <- lapply(seq_len(ncol(fit$fitted)), function(latent) {
    slopes <- output_slopes(fit, values, latent)[, rep(seq_len(ncol(values)), each = nrow(signs))]
    replace(matrix(0, n, max(means$cell) * block), places, shares * slopes)
  })
  if (is_classifier(fit)) {
    return(link_covariance(fit, state, rows, contrasts, run))
  }
  covariance <- function(j) row_covariance(fit, state, rows, j, run, contrasts[[j]])
  Reduce(`+`, lapply(seq_along(contrasts), covariance))
}

output_values <- function(fit, state, rows, run) {
  values <- predict_rows(fit, state, rows, run)
  if (!is_classifier(fit)) {
    return(values)
  }
  link_probabilities(values)[, choose_outputs(fit, NULL), drop = FALSE]
}

# The derivatives of the outputs `values` in one of the model's latent functions.
output_slopes <- function(fit, values, latent) {
  own <- col(values) == latent
  if (is_classifier(fit)) values * (own - values[, latent]) else own * fit$units$spread[[latent]]
}
