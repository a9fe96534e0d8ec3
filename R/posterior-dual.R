# The Gaussian process posterior from a Cholesky factor of K + lambda W^-1. See posterior.R for the
# operations.

dual_operations <- function() {
  new_form(
    dual_variances, dual_loadings, dual_shares, dual_diagnostics, dual_directions, dual_likelihood,
    row_cost = function(posterior) 0
  )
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
    form = dual_operations(),
    factor = factor,
    basis = t(basis),
    basis_factor = basis_factor,
    precision = precision,
    residual_df = own$lambda * sum(precision / problem$weights) + (own$n - n),
    log_determinant = log_determinant(factor, n) + log_determinant(basis_factor, nrow(basis))
  )
}

dual_variances <- function(posterior, response) {
  lambda <- posterior$lambda
  weights <- posterior$problem$weights
  unit <- max(1, lambda) # keeps the squares from vanishing
  squares <- sum((unit * posterior$model$coefficients[, response])^2 / weights)
  replicates <- times_signal(posterior$n - length(weights), unit / lambda)
  signal <- squares / (sum(unit * posterior$precision / weights) + replicates) / unit
  list(signal = signal, noise = lambda * signal, scale = signal)
}

dual_loadings <- function(posterior, cross, basis, run) {
  known <- whiten(cross, posterior$factor, run)
  added <- whiten(basis - times(known, posterior$basis, run), posterior$basis_factor, run)
  list(known = known, added = added)
}

dual_shares <- function(posterior, rows, run) {
  map_rows(rows, chunk_size(stored_width(rows$x), run), function(chunk) {
    spec <- anchor_spec(posterior, chunk)
    sums <- cpp_whitened_summary(spec, posterior$factor, posterior$basis, run)
    added <- whiten(chunk$basis - sums[, -1L, drop = FALSE], posterior$basis_factor, run)
    cbind(pmax(0, prior_variances(chunk, run) - sums[, 1L]), row_squares(added))
  })
}

dual_diagnostics <- function(posterior, index, plan, run) {
  precision <- posterior$precision
  leverage <- 1 - posterior$lambda * precision / posterior$problem$weights
  loo <- posterior$model$coefficients / replace(precision, precision == 0, NaN)
  cbind(leverage, loo)[index, , drop = FALSE]
}

# R is a multiple of W^-1/2 P W^-1/2. For many rows, tr(R^2) comes from fixed random probes.
dual_directions <- function(posterior, run) {
  problem <- posterior$problem
  n <- problem$n
  probes <- if (n <= 1000) {
    diag(n)
  } else {
    signs <- rep(-1 / 8, 64 * n)
    matrix(replace(signs, cpp_private_sample(64 * n, 32 * n), 1 / 8), 64L)
  }
  roots <- by_column(sqrt(problem$weights), nrow(probes))
  whitened <- whiten(probes / roots, posterior$factor, run)
  basis <- whiten(posterior$basis, posterior$basis_factor, run)
  beyond <- whitened - tcross(times(whitened, basis, run), basis, run)
  pulled <- unwhiten(beyond, posterior$factor, run) / roots
  1 / sum((pulled / sum(posterior$precision / problem$weights))^2)
}

dual_likelihood <- function(posterior, response) {
  problem <- posterior$problem
  replicates <- times_signal(posterior$n - problem$n, log(posterior$lambda))
  list(
    squares = sum(posterior$model$coefficients[, response] * problem$y[, response]),
    determinant = posterior$log_determinant + sum(log(problem$weights)) + replicates
  )
}
