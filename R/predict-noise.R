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
  most <- min(ample_df, problem$n - ncol(problem$basis))
  max(1, df, min(posterior$form$directions(posterior, run), most, na.rm = TRUE))
}
