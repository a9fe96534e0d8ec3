# The posterior's variances and covariances for predicted rows, in the problem's units:
#   signal * (k(z, z') - known known') + scale * added added'
# where `known` and `added` have a row for each prediction, and `scale` is the signal variance in
# dual form and the noise variance in feature form.

posterior_cross <- function(posterior, rows, run) {
  if (is.null(posterior$anchors)) {
    return(feature_rows(posterior$model$features, rows$plan, rows$x, run))
  }
  cpp_kernel_matrix(anchor_spec(posterior, rows), run)
}

anchor_spec <- function(posterior, rows) {
  kernel_spec(rows$plan, plan_points(rows$plan, rows$x), posterior$anchors)
}

prior_variances <- function(rows, run) {
  if (!isTRUE(rows$needs_diagonal)) {
    return(kernel_diagonal(rows$plan, rows$x, run))
  }
  if (is.null(rows$diagonal)) {
    abort(
      "Standard errors for a precomputed kernel need {.arg diagonal}: k(z, z) for each new row."
    )
  }
  rows$diagonal * term_weights(rows$plan)
}

# An infinite signal variance adds nothing where the data leave nothing unknown.
times_signal <- function(shares, signal) replace(shares * signal, shares == 0, 0)

# The variances of the predictions on `rows`, with a column for each response.
row_variances <- function(fit, state, rows, run, responses = seq_along(fit$model$lambda)) {
  lambda <- fit$model$lambda[responses]
  variances <- matrix(0, nrow(rows$x), length(lambda))
  for (value in unique(lambda)) {
    shared <- posterior(fit, state, responses[[match(value, lambda)]], run)
    shares <- shared$form$shares(shared, rows, run)
    for (j in which(lambda == value)) {
      own <- posterior(fit, state, responses[[j]], run)
      variances[, j] <- times_signal(shares[, 1L], own$signal) + own$scale * shares[, 2L]
      response_noise(responses[[j]], fit, state, run) # is remembered while its factor is at hand
    }
  }
  variances + row_squares(extrapolation_loadings(fit, state, rows$x))
}

response_errors <- function(fit, state, rows, outputs, run) {
  spread <- by_column(fit$units$spread[outputs], nrow(rows$x))
  list(
    values = predict_rows(fit, state, rows, run)[, outputs, drop = FALSE],
    errors = sqrt(row_variances(fit, state, rows, run, outputs)) * spread
  )
}

response_fixed_covariance <- function(fit, state, features, basis, response, run) {
  own <- posterior(fit, state, response, run)
  if (!is.null(own$anchors) || ncol(features) != nrow(own$model$coefficients)) {
    features <- matrix(0, nrow(basis), nrow(own$model$coefficients))
  }
  reduced_covariance(own, list(cross = features, basis = basis), run)
}

# The covariance of one response's predictions on `rows`, or of t(contrasts) %*% those predictions,
# which never forms a matrix of all pairs of rows.
row_covariance <- function(fit, state, rows, response, run, contrasts = NULL) {
  if (isTRUE(rows$needs_diagonal)) {
    abort("A precomputed kernel does not give the covariance between new rows.")
  }
  own <- posterior(fit, state, response, run)
  if (is.null(contrasts)) {
    check_memory(32 * nrow(rows$x)^2, run, "The covariance", "Ask for fewer rows.")
    sums <- list(
      cross = posterior_cross(own, rows, run), basis = rows$basis,
      prior = if (!is.null(own$anchors)) cpp_kernel_matrix(own_spec(rows$plan, rows$x), run)
    )
  } else {
    sums <- reduce_rows(rows, list(contrasts), own$model$features, own$anchors, run)
  }
  beyond <- extrapolation_loadings(fit, state, rows$x, contrasts)
  reduced_covariance(own, sums, run) + tcross(beyond, beyond, run)
}

# The covariance of `sums` of rows, as from reduce_rows().
reduced_covariance <- function(posterior, sums, run) {
  parts <- posterior$form$loadings(posterior, sums$cross, sums$basis, run)
  assemble_covariance(posterior, parts, sums$prior, run)
}

assemble_covariance <- function(posterior, parts, prior, run) {
  inside <- tcross(parts$added, parts$added, run)
  outside <- if (is.null(prior)) 0 * inside else prior - tcross(parts$known, parts$known, run)
  if (!is.null(parts$free)) {
    outside <- outside + tcross(parts$free, parts$free, run)
  }
  spanned <- diag(outside) <= (parts$rounding %||% 0)
  outside[spanned, ] <- 0
  outside[, spanned] <- 0
  times_signal(outside, posterior$signal) + posterior$scale * inside
}
