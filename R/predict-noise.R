# The noise estimate behind standard errors, and its degrees of freedom.

# For each response: `noise` in the problem's units, `sigma` in the user's, the residual `df`,
# `t_df` for intervals, and the number `n` of observations.
noise_summary <- function(fit, state, run, responses = seq_along(fit$model$lambda)) {
  values <- vapply(responses, response_noise, numeric(4L), fit, state, run)
  colnames(values) <- names(fit$lambda)[responses]
  sigma <- sqrt(values[1L, ]) * sqrt(fit$units$weight) * fit$units$spread[responses]
  list(
    noise = values[1L, ], sigma = sigma, df = values[2L, ], t_df = values[3L, ], n = values[4L, ]
  )
}

response_noise <- function(response, fit, state, run) {
  remember(state, paste("noise of response", response), {
    own <- posterior(fit, state, response, run)
    key <- sprintf("degrees of freedom at %a", own$lambda)
    c(own$noise, own$residual_df, remember(state, key, t_degrees(own, run)), own$n)
  })
}

# What multiplies the problem's noise variance for each of `rows`. Without `weights`, a training row
# has its own, and a new row the mean weight of an observation.
noise_factors <- function(fit, state, rows, weights) {
  counts <- state_counts(state) %||% 1
  usual <- fit$units$weight / mean(counts)
  if (is.null(weights) && isTRUE(rows$training) && !is.null(fit$weights)) {
    weights <- replace(rep(usual, rows$n), is_counted(fit), fit$weights[is_counted(fit)] / counts)
  }
  fit$units$weight / for_complete_rows(weights %||% usual, rows, "weights")
}

# Beyond this, more degrees of freedom hardly change a t quantile.
ample_df <- 50

# With R = I - hat matrix, n - edf = tr(R) vanishes as a fit nears interpolation, although the
# variance estimate still rests on many directions. Satterthwaite's tr(R)^2 / tr(R^2) counts them.
# It is never below tr(R), and equals it for least squares.
t_degrees <- function(posterior, run) {
  df <- posterior$residual_df
  problem <- posterior$problem
  if (df >= ample_df || posterior$n != problem$n) {
    return(df)
  }
  count <- if (posterior$model$form == "dual") dual_directions else feature_directions
  most <- min(ample_df, problem$n - ncol(problem$basis))
  max(1, df, min(count(posterior, problem, run), most, na.rm = TRUE))
}

# R is a multiple of W^-1/2 P W^-1/2. For many rows, tr(R^2) comes from fixed random probes.
dual_directions <- function(posterior, problem, run) {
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

# R has the eigenvalues of lambda root' root, and 1 in each direction that the features miss.
feature_directions <- function(posterior, problem, run) {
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
