#' Simulate from a kernel model
#'
#' Draws jointly from the Gaussian process posterior that gives [predict.kernridge()] its standard
#' errors. The kernel, lambda and the noise variance are held at their estimates. Unlike
#' [simulate()] for [lm()], which adds noise to the fitted values, draws of new responses include
#' the uncertainty of the fit. The time is cubic in the number of rows simulated.
#'
#' @param object A fit from [kernridge()].
#' @param nsim A whole number of draws.
#' @param seed `NULL` to continue the random stream, or a number for [set.seed()], after which the
#'   stream is put back as it was.
#' @param newdata A data frame or matrix of new rows. The default is the training rows.
#' @param type A string: `"response"` for new observations, or `"mean"` for the function without
#'   noise.
#' @param weights A positive number or vector: a new observation's noise variance is `sigma(fit)^2`
#'   over its weight. The default is each training row's own weight, and for other rows the mean.
#' @param fixed A matrix of the new rows' fixed terms, for a model fitted to `x` and `y`.
#' @param ... Must be empty.
#' @return A data frame with a row for each row, a column for each draw, and the attribute `seed`,
#'   as for [simulate()]. With several responses each column is a matrix, and they are independent.
#' @examples
#' fit <- kernridge(dist ~ speed, cars)
#' grid <- data.frame(speed = 0:30)
#' curves <- simulate(fit, 20, seed = 1, newdata = grid, type = "mean")
#' matplot(grid$speed, curves, type = "l", lty = 1, col = "grey50")
#' @importFrom stats simulate
#' @export
simulate.kernridge <- function(
  object,
  nsim = 1,
  seed = NULL,
  newdata = NULL,
  type = c("response", "mean"),
  weights = NULL,
  fixed = NULL,
  ...
) {
  check_no_dots(...)
  check_fit(object)
  check_draws(nsim, seed)
  type <- check_choice(type, c("response", "mean"))
  if (!is.null(weights)) {
    check_positive(weights, allow_vector = TRUE)
    if (type == "mean") abort("{.arg weights} is only for {.code type = \"response\"}.")
  }
  check_newdata(object, newdata, fixed, "simulate()")
  with_fit(object, function(state, run) {
    rows <- rows_for(object, state, newdata, fixed)
    means <- if (is.null(newdata)) object$fitted else predict_rows(object, state, rows, run)
    noise <- if (type == "mean") 0 else noise_factors(object, state, rows, weights)
    with_seed(seed, function() {
      draws <- lapply(seq_len(ncol(means)), function(j) {
        means[, j] + draw_errors(object, state, rows, j, noise, nsim, run)
      })
      present_draws(draws, object, rows)
    })
  })
}

check_draws <- function(nsim, seed) {
  check_number(nsim, 1, .Machine$integer.max, whole = TRUE)
  check_number(seed, -.Machine$integer.max, .Machine$integer.max, allow_null = TRUE)
}

# The convention of stats::simulate(): the result records what would reproduce it.
with_seed <- function(seed, draw) {
  global <- globalenv()
  if (is.null(global$.Random.seed)) {
    stats::runif(1L)
  }
  before <- global$.Random.seed
  if (is.null(seed)) {
    return(structure(draw(), seed = before))
  }
  on.exit(global$.Random.seed <- before)
  set.seed(seed)
  structure(draw(), seed = structure(seed, kind = as.list(RNGkind())))
}

draw_errors <- function(fit, state, rows, response, noise, nsim, run) {
  n <- nrow(rows$x)
  covariance <- row_covariance(fit, state, rows, response, run)
  noise <- noise * posterior(fit, state, response, run)$noise
  diag(covariance) <- diag(covariance) + noise
  if (!all_finite(covariance)) {
    abort(c(
      "The posterior variance is infinite for some rows, so they can't be simulated.",
      i = "Fit with a positive {.arg lambda}."
    ))
  }
  normals <- matrix(stats::rnorm(n * nsim), n, nsim)
  if (n == 0L) {
    return(normals)
  }
  root <- covariance_root(covariance, all(noise > 1e-6 * diag(covariance)), run)
  # L z, as C L^-T z, which needs no more of L than its rows at the pivots.
  pulled <- unwhiten(t(normals[seq_along(root$pivots), , drop = FALSE]), root$factor, run)
  tcross(covariance[, root$pivots, drop = FALSE], pulled, run) * fit$units$spread[[response]]
}

# The Cholesky `factor` of the covariance among some `pivots` that span it. Unless it is `noisy` it
# may be singular, so they stop where only rounding is left.
covariance_root <- function(covariance, noisy, run) {
  n <- nrow(covariance)
  factor <- if (noisy) cholesky(covariance, run)
  if (!is.null(factor)) {
    return(list(factor = factor, pivots = seq_len(n)))
  }
  plan <- list(
    leaves = list(list(type = "precomputed")),
    inputs = list(list(table = covariance)),
    terms = list(list(leaves = 1L))
  )
  cpp_choose_pivots(own_spec(plan, table_ids(n)), rep(1, n), n, 0, run)
}

present_draws <- function(draws, fit, rows) {
  draws <- lapply(draws, present_rows, rows, seq_len(ncol(draws[[1L]])))
  names <- rownames(draws[[1L]])
  draws <- array(unlist(draws), c(dim(draws[[1L]]), length(draws)))
  columns <- lapply(seq_len(ncol(draws)), function(k) {
    if (length(fit$lambda) == 1L) {
      return(draws[, k, 1L])
    }
    array(draws[, k, ], dim(draws)[-2L], list(NULL, fit$blueprint$response))
  })
  draws_frame(columns, names)
}

draws_frame <- function(columns, row_names) {
  names(columns) <- paste0("sim_", seq_along(columns))
  frame <- new_data_frame(columns, length(row_names))
  `rownames<-`(frame, if (length(row_names) > 0L) make.unique(row_names))
}
