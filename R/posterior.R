# The Gaussian process posterior behind standard errors, leverage and the likelihood, for one
# lambda, in the problem's units. The covariance of predictions is
#   signal * (k(z, z') - known known') + scale * added added'
# where `known` and `added` have a row for each prediction, and `scale` is the signal variance in
# dual form and the noise variance in feature form.

# Beyond this many rows, the posterior of an exact fit comes from a low-rank model.
max_exact_posterior_rows <- 20000

# One for each response. Responses with the same lambda share the expensive part.
posterior <- function(fit, state, response, run) {
  lambda <- fit$model$lambda[[response]]
  slot <- match(lambda, fit$model$lambda)
  if (is.null(state$posteriors)) {
    state$posteriors <- vector("list", length(fit$model$lambda))
  }
  shared <- state$posteriors[[slot]]
  if (is.null(shared)) {
    shared <- new_posterior(fit, state, lambda, run)
    if (state$bytes + shared$bytes > max_cached_bytes) {
      state$posteriors[] <- list(NULL)
    }
    state$posteriors[[slot]] <- shared
    state$bytes <- state$bytes + shared$bytes
    trim_cache()
  }
  c(shared, posterior_variances(shared, state$problem, response))
}

new_posterior <- function(fit, state, lambda, run) {
  problem <- state$problem
  model <- fit$model
  affordable <- problem$n <= max_exact_posterior_rows &&
    triangle_bytes(problem$n) <= max(run$memory %||% Inf, 2^20)
  if (model$form == "dual" && affordable) {
    return(dual_posterior(model, state, lambda, run))
  }
  if (model$form == "dual") {
    model <- state$low_rank <- state$low_rank %||% low_rank_stand_in(model, state, run)
  }
  feature_posterior(model, state, lambda, run)
}

low_rank_stand_in <- function(model, state, run) {
  problem <- state$problem
  choice <- list(lambda = min(model$lambda), search = FALSE)
  features <- choose_centers(state$plan, problem, choice, FALSE, run)
  inform(
    class = "kernridge_message_low_rank",
    "Standard errors, leverage and the likelihood come
    from a low-rank model with {features$count} centre{?s}: the exact ones are too dear for
    {format_count(problem$n)} rows."
  )
  summary <- summarise_features(features, state$plan, problem, run)
  solve_summary(features, summary, state$plan, problem, model$lambda, run)
}

dual_posterior <- function(model, state, lambda, run) {
  problem <- state$problem
  n <- problem$n
  check_memory(
    triangle_bytes(n) - 1600 * n,
    run,
    "The posterior",
    "Give a smaller `memory` to use a low-rank one."
  )
  factor <- cpp_kernel_cholesky(
    kernel_spec(state$plan, state$anchors),
    lambda / problem$weights,
    run
  )
  if (is.null(factor)) {
    abort_indefinite()
  }
  basis <- whiten(t(problem$basis), factor, run)
  basis_factor <- cholesky(tcross(basis, basis, run), run) %||% abort_unidentified_fixed()
  absorbed <- whiten(t(unwhiten(basis, factor, run)), basis_factor, run)
  # The diagonal of P, where a = P y.
  precision <- pmax(0, drop(cpp_inverse_diagonal(factor, n, run)) - row_squares(absorbed))
  precision[row_squares(problem$basis) > 1 - 1e-10] <- 0
  list(
    model = model,
    lambda = lambda,
    anchors = state$anchors,
    factor = factor,
    basis = t(basis),
    basis_factor = basis_factor,
    precision = precision,
    residual_df = lambda * sum(precision / problem$weights),
    bytes = 8 * length(factor),
    log_determinant = log_determinant(factor, n) + log_determinant(basis_factor, nrow(basis))
  )
}

feature_posterior <- function(model, state, lambda, run) {
  summary <- model$summary
  m <- model$features$count
  p <- nrow(summary$coupling)
  solved <- if (is.null(summary$triangle)) {
    factor <- cholesky(summary$gram, run, lambda) %||% abort_indefinite()
    list(root = whiten(diag(m), factor, run), log_determinant = log_determinant(factor, m))
  } else {
    solve_triangle(summary, lambda, run, with_root = TRUE)
  }
  rank <- ncol(solved$root)
  list(
    model = model,
    lambda = lambda,
    root = solved$root,
    span = solved$span,
    bytes = 8 * m * rank,
    residual_df = max(0, state$problem$n - p - rank + lambda * sum(solved$root^2)),
    log_determinant = solved$log_determinant + log_determinant(summary$basis_factor, p),
    rss = residual_squares(model, state, run)
  )
}

residual_squares <- function(model, state, run) {
  if (is.null(state$rss)) {
    anchors <- model_anchors(model, state$plan, NULL)
    state$rss <- stream_rows(state$problem, Inf, chunk_squares, model, state$plan, anchors, run)
  }
  state$rss
}

chunk_squares <- function(chunk, model, plan, anchors, run) {
  colSums(chunk$weights * (chunk$y - model_values(model, plan, anchors, chunk, run))^2)
}

# noise = RSS / (n - edf) and signal = noise / lambda, each written so that it has its limit at 0.
posterior_variances <- function(posterior, problem, response) {
  model <- posterior$model
  lambda <- posterior$lambda
  if ((model$copies %||% 0) > 0.1 * posterior$residual_df && lambda > 0) {
    # Copied rows add degrees of freedom but no error, so REML's estimate without them is used.
    free <- problem$n - model$copies - ncol(problem$basis)
    signal <- penalised_squares(posterior, problem, response) / lambda / free
    noise <- lambda * signal
    scale <- if (model$form == "dual") signal else noise
    return(list(signal = signal, noise = noise, scale = scale, t_df = free))
  }
  if (model$form == "dual") {
    unit <- max(1, lambda) # keeps the squares from vanishing
    squares <- sum((unit * model$coefficients[, response])^2 / problem$weights)
    signal <- squares / sum(unit * posterior$precision / problem$weights) / unit
    return(list(signal = signal, noise = lambda * signal, scale = signal))
  }
  if (interpolates(posterior)) {
    signal <- sum(crossprod(posterior$root, model$beta[, response])^2) / sum(posterior$root^2)
    return(list(signal = signal, noise = lambda * signal, scale = lambda * signal))
  }
  noise <- posterior$rss[[response]] / posterior$residual_df
  list(
    signal = if (lambda == 0 && noise < 1e-24) 0 else noise / lambda,
    noise = noise,
    scale = noise
  )
}

# RSS + lambda |f|^2.
penalised_squares <- function(posterior, problem, response) {
  model <- posterior$model
  if (model$form == "dual") {
    return(posterior$lambda * sum(model$coefficients[, response] * problem$y[, response]))
  }
  posterior$rss[[response]] + posterior$lambda * sum(model$beta[, response]^2)
}

interpolates <- function(posterior) posterior$residual_df < 1e-7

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
  list(
    known = if (model$form != "primal") features,
    added = added,
    free = free,
    size = row_squares(features)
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
  anchors <- posterior$anchors %||% model_anchors(posterior$model, rows$plan, NULL)
  kernel_spec(rows$plan, plan_points(rows$plan, rows$x), anchors)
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
        anchor_spec(posterior, chunk),
        posterior$factor,
        posterior$basis,
        run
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
    cbind(outside * (outside > 1e-10 * parts$size), row_squares(parts$added))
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
    }
  }
  variances
}

# The covariance of one response's predictions on `rows`, or of t(contrasts) %*% those predictions,
# which never forms a matrix of all pairs of rows.
row_covariance <- function(fit, state, rows, response, run, contrasts = NULL) {
  if (isTRUE(rows$needs_diagonal)) {
    abort("A precomputed kernel does not give the covariance between new rows.")
  }
  own <- posterior(fit, state, response, run)
  primal <- own$model$form == "primal"
  spec <- if (!primal) own_spec(rows$plan, rows$x)
  if (is.null(contrasts)) {
    check_memory(32 * nrow(rows$x)^2, run, "The covariance", "Ask for fewer rows.")
    parts <- posterior_loadings(own, posterior_cross(own, rows, run), rows$basis, run)
    return(assemble_covariance(own, parts, if (!primal) cpp_kernel_matrix(spec, run), run))
  }
  combined <- if (primal) {
    cross(contrasts, posterior_cross(own, rows, run), run)
  } else {
    anchors <- own$anchors %||% model_anchors(own$model, rows$plan, NULL)
    t(cpp_kernel_times(
      kernel_spec(rows$plan, anchors, plan_points(rows$plan, rows$x)),
      contrasts,
      run
    ))
  }
  parts <- posterior_loadings(own, combined, cross(contrasts, rows$basis, run), run)
  prior <- if (!primal) cross(contrasts, cpp_kernel_times(spec, contrasts, run), run)
  assemble_covariance(own, parts, prior, run)
}

assemble_covariance <- function(posterior, parts, prior, run) {
  inside <- tcross(parts$added, parts$added, run)
  outside <- if (is.null(prior)) 0 * inside else prior - tcross(parts$known, parts$known, run)
  if (!is.null(parts$free)) {
    outside <- outside + tcross(parts$free, parts$free, run)
  }
  spanned <- diag(outside) <= 1e-10 * (parts$size %||% 0)
  outside[spanned, ] <- 0
  outside[, spanned] <- 0
  times_signal(outside, posterior$signal) + posterior$scale * inside
}
