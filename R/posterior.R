# The Gaussian process posterior behind standard errors, leverage and the likelihood, for one
# lambda, in the problem's units.

# One for each response. Responses with the same lambda share the expensive part. It rests on each
# observation once, or if `pooled` on the fit's own weights, which leverage and held-out errors
# need.
posterior <- function(fit, state, response, run, pooled = FALSE) {
  rows <- if (!copies_matter(fit, state, run)) "given" else if (pooled) "pooled" else "distinct"
  shared <- shared_posterior(fit, state, rows, fit$model$lambda[[response]], run)
  c(shared, posterior_variances(shared, response))
}

shared_posterior <- function(fit, state, rows, lambda, run) {
  remember(
    state, sprintf("posterior of %s rows at %a", rows, lambda),
    new_posterior(conditioned_model(fit, state, rows, run), state$plan, lambda, run),
    function(posterior) 8 * (length(posterior$factor) + length(posterior$root))
  )
}

new_posterior <- function(conditioned, plan, lambda, run) {
  conditioned$lambda <- lambda / conditioned$multiple
  build <- if (conditioned$model$form == "dual") dual_posterior else feature_posterior
  c(conditioned, build(conditioned, plan, run))
}

dual_posterior <- function(own, plan, run) {
  problem <- own$problem
  n <- problem$n
  check_memory(
    triangle_bytes(n) - 1600 * n, run, "The posterior",
    "Give a smaller `memory` to use a low-rank one."
  )
  factor <- cpp_kernel_cholesky(kernel_spec(plan, own$anchors), own$lambda / problem$weights, run)
  if (is.null(factor)) {
    abort_indefinite()
  }
  basis <- whiten(t(problem$basis), factor, run)
  basis_factor <- cholesky(tcross(basis, basis, run), run) %||% abort_unidentified_fixed()
  absorbed <- whiten(t(unwhiten(basis, factor, run)), basis_factor, run)
  # The diagonal of P, where a = P y.
  precision <- pmax(0, drop(cpp_inverse_diagonal(factor, n, run)) - row_squares(absorbed))
  precision[row_squares(independent_columns(problem$basis)) > 1 - 1e-10] <- 0
  list(
    factor = factor,
    basis = t(basis),
    basis_factor = basis_factor,
    precision = precision,
    residual_df = own$lambda * sum(precision / problem$weights) + (own$n - n),
    log_determinant = log_determinant(factor, n) + log_determinant(basis_factor, nrow(basis))
  )
}

feature_posterior <- function(own, plan, run) {
  summary <- own$model$summary
  lambda <- own$lambda
  m <- own$model$features$count
  p <- nrow(summary$coupling)
  solved <- if (is.null(summary$triangle)) {
    factor <- cholesky(summary$gram, run, lambda) %||% abort_indefinite()
    list(root = whiten(diag(m), factor, run), log_determinant = log_determinant(factor, m))
  } else {
    solve_triangle(summary, lambda, run, with_root = TRUE)
  }
  rank <- ncol(solved$root)
  list(
    root = solved$root,
    span = solved$span,
    residual_df = max(0, own$n - p - rank + lambda * sum(solved$root^2)),
    log_determinant = solved$log_determinant + log_determinant(summary$basis_factor, p)
  )
}

# noise = RSS / (n - edf) and signal = noise / lambda, each written so that it has its limit at 0.
posterior_variances <- function(posterior, response) {
  model <- posterior$model
  lambda <- posterior$lambda
  if (model$form == "dual") {
    weights <- posterior$problem$weights
    unit <- max(1, lambda) # keeps the squares from vanishing
    squares <- sum((unit * model$coefficients[, response])^2 / weights)
    replicates <- times_signal(posterior$n - length(weights), unit / lambda)
    signal <- squares / (sum(unit * posterior$precision / weights) + replicates) / unit
    return(list(signal = signal, noise = lambda * signal, scale = signal))
  }
  if (interpolates(posterior)) {
    signal <- sum(crossprod(posterior$root, model$beta[, response])^2) / sum(posterior$root^2)
    return(list(signal = signal, noise = lambda * signal, scale = lambda * signal))
  }
  scale <- posterior$rss[[response]] / posterior$residual_df
  list(
    signal = if (lambda == 0 && scale < 1e-24) 0 else scale / lambda,
    noise = scale / posterior$repetition,
    scale = scale
  )
}

interpolates <- function(posterior) posterior$residual_df < 1e-7
