# The posterior's variances and covariances for predicted rows, in the problem's units:
#   signal * (k(z, z') - known known') + scale * added added'
# where `known` and `added` have a row for each prediction, and `scale` is the signal variance in
# dual form and the noise variance in feature form.

# `cross` is the kernel between the predictions and the model's rows or centres, or their features
# in primal form. Any linear combinations of such rows will do.
posterior_loadings <- function(posterior, cross, basis, run) {
  model <- posterior$model
  if (model$form == "dual") {
    known <- whiten(cross, posterior$factor, run)
    added <- whiten(basis - times(known, posterior$basis, run), posterior$basis_factor, run)
    return(list(known = known, added = added))
  }
  features <- if (model$form == "primal") cross else whiten(cross, model$features$factor, run)
  left <- features - times(basis, model$summary$coupling, run)
  added <- cbind(whiten(basis, model$summary$basis_factor, run), times(left, posterior$root, run))
  # Directions that no training row spans keep their prior variance.
  free <- if (!is.null(posterior$span)) {
    left - tcross(times(left, posterior$span, run), posterior$span, run)
  }
  size <- row_squares(features)
  list(
    known = if (model$form != "primal") features,
    added = added,
    free = free,
    size = size,
    # Centred features vanish near the mean row, where their rounding does not.
    rounding = 1e-10 * size + 1e-24 * sum(model$summary$squares) / max(1, ncol(features))
  )
}

posterior_cross <- function(posterior, rows, run) {
  model <- posterior$model
  if (model$form == "primal") {
    return(feature_rows(model$features, rows$plan, rows$x, run))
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

# Two columns: what multiplies the signal variance, and what multiplies `scale`.
variance_shares <- function(posterior, rows, run) {
  model <- posterior$model
  width <- if (model$form == "dual") stored_width(rows$x) else model$features$count
  map_rows(rows, chunk_size(width, run), function(chunk) {
    if (model$form == "dual") {
      sums <- cpp_whitened_summary(
        anchor_spec(posterior, chunk), posterior$factor, posterior$basis, run
      )
      added <- whiten(chunk$basis - sums[, -1L, drop = FALSE], posterior$basis_factor, run)
      return(cbind(pmax(0, prior_variances(chunk, run) - sums[, 1L]), row_squares(added)))
    }
    parts <- posterior_loadings(posterior, posterior_cross(posterior, chunk, run), chunk$basis, run)
    outside <- if (is.null(parts$known)) {
      numeric(nrow(chunk$x))
    } else {
      prior_variances(chunk, run) - parts$size
    }
    if (!is.null(parts$free)) {
      outside <- outside + row_squares(parts$free)
    }
    cbind(outside * (outside > parts$rounding), row_squares(parts$added))
  })
}

# An infinite signal variance adds nothing where the data leave nothing unknown.
times_signal <- function(shares, signal) replace(shares * signal, shares == 0, 0)

# The variances of the predictions on `rows`, with a column for each response.
row_variances <- function(fit, state, rows, run) {
  lambda <- fit$model$lambda
  variances <- matrix(0, nrow(rows$x), length(lambda))
  for (value in unique(lambda)) {
    shares <- variance_shares(posterior(fit, state, match(value, lambda), run), rows, run)
    for (response in which(lambda == value)) {
      own <- posterior(fit, state, response, run)
      variances[, response] <- times_signal(shares[, 1L], own$signal) + own$scale * shares[, 2L]
      response_noise(response, fit, state, run) # is remembered while its factor is at hand
    }
  }
  variances + row_squares(extrapolation_loadings(fit, state, rows$x))
}

# The covariance of one response's predictions on `rows`, or of t(contrasts) %*% those predictions,
# which never forms a matrix of all pairs of rows.
row_covariance <- function(fit, state, rows, response, run, contrasts = NULL) {
  if (isTRUE(rows$needs_diagonal)) {
    abort("A precomputed kernel does not give the covariance between new rows.")
  }
  own <- posterior(fit, state, response, run)
  primal <- own$model$form == "primal"
  if (is.null(contrasts)) {
    check_memory(32 * nrow(rows$x)^2, run, "The covariance", "Ask for fewer rows.")
    sums <- list(
      cross = posterior_cross(own, rows, run), basis = rows$basis,
      prior = if (!primal) cpp_kernel_matrix(own_spec(rows$plan, rows$x), run)
    )
  } else {
    sums <- reduce_rows(rows, list(contrasts), own$model$features, own$anchors, run)
  }
  beyond <- extrapolation_loadings(fit, state, rows$x, contrasts)
  assemble_covariance(own, posterior_loadings(own, sums$cross, sums$basis, run), sums$prior, run) +
    tcross(beyond, beyond, run)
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
