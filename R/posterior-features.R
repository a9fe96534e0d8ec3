# The Gaussian process posterior from the Gram matrix of a kernel's own features, or of those of
# some centres. See posterior.R for the operations.

feature_operations <- function() {
  new_form(
    feature_variances, feature_loadings, feature_shares, feature_diagnostics, feature_directions,
    feature_likelihood,
    row_cost = function(posterior) posterior$model$features$count^2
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
    form = feature_operations(),
    root = solved$root,
    span = solved$span,
    residual_df = max(0, own$n - p - rank + lambda * sum(solved$root^2)),
    log_determinant = solved$log_determinant + log_determinant(summary$basis_factor, p)
  )
}

interpolates <- function(posterior) posterior$residual_df < 1e-7

feature_variances <- function(posterior, response) {
  lambda <- posterior$lambda
  if (interpolates(posterior)) {
    pulled <- crossprod(posterior$root, posterior$model$beta[, response])
    signal <- sum(pulled^2) / sum(posterior$root^2)
    return(list(signal = signal, noise = lambda * signal, scale = lambda * signal))
  }
  scale <- posterior$rss[[response]] / posterior$residual_df
  list(
    signal = if (lambda == 0 && scale < 1e-24) 0 else scale / lambda,
    noise = scale / posterior$repetition,
    scale = scale
  )
}

feature_loadings <- function(posterior, cross, basis, run) {
  model <- posterior$model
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

feature_shares <- function(posterior, rows, run) {
  map_rows(rows, chunk_size(posterior$model$features$count, run), function(chunk) {
    parts <- feature_loadings(posterior, posterior_cross(posterior, chunk, run), chunk$basis, run)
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

feature_diagnostics <- function(posterior, index, plan, run) {
  model <- posterior$model
  summary <- model$summary
  rows <- select_from(posterior$problem, index)
  map_rows(rows, chunk_size(model$features$count, run), function(chunk) {
    left <- features_beyond_basis(model, plan, chunk, run)
    whitened <- times(left, posterior$root, run)
    by_basis <- chunk$weights * row_squares(whiten(chunk$basis, summary$basis_factor, run))
    leverage <- pmin(1, by_basis + chunk$weights * row_squares(whitened))
    loo <- if (interpolates(posterior)) {
      pulled <- tcross(whitened, posterior$root, run) # the limit of 0 / 0 as lambda falls
      times(pulled, model$beta, run) / (chunk$weights * row_squares(pulled))
    } else {
      errors <- chunk$y - chunk$basis %*% summary$base - times(left, model$beta, run)
      errors / replace(1 - leverage, leverage > 1 - 1e-11, NaN)
    }
    loo[by_basis > 1 - 1e-10, ] <- NaN
    cbind(leverage, loo)
  })
}

# R has the eigenvalues of lambda root' root, and 1 in each direction that the features miss.
feature_directions <- function(posterior, run) {
  problem <- posterior$problem
  missed <- problem$n - ncol(problem$basis) - ncol(posterior$root)
  inner <- cross(posterior$root, posterior$root, run)
  if (missed < 0 && posterior$residual_df < 0.01) {
    # Surplus features have eigenvalues of 1, which would swamp the tiny ones: use r (1 - r).
    inner <- inner - posterior$lambda * times(inner, inner, run)
    missed <- 0
  }
  if (missed == 0) {
    return(sum(diag(inner))^2 / sum(inner^2))
  }
  posterior$residual_df^2 / max(0, missed + sum((posterior$lambda * inner)^2))
}

feature_likelihood <- function(posterior, response) {
  lambda <- posterior$lambda
  list(
    squares = posterior$rss[[response]] + lambda * sum(posterior$model$beta[, response]^2),
    determinant = posterior$log_determinant - ncol(posterior$root) * log(lambda)
  )
}
