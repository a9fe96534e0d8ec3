#' Predict from a kernel model
#'
#' Returns one row for each row of `newdata`, with `NA` where a predictor is missing. Columns are
#' matched by name, and the formula's transforms are replayed.
#'
#' Standard errors are those of the Gaussian process posterior whose noise variance is
#' `sigma(fit)^2` and whose signal variance is that over `lambda`. They include the uncertainty of
#' the intercept and the `fixed` terms, and grow away from the data. The first call factors the
#' kernel matrix, and later ones reuse the factor. For an exact fit of over 20,000 rows they come
#' from a low-rank model, and a message says so. Intervals use the t distribution with
#' [df.residual()] degrees of freedom. Where those are under 50, it has the noise estimate's
#' Satterthwaite degrees of freedom, up to 50, which do not vanish as a fit nears interpolation.
#'
#' @param object A fit from [kernridge()].
#' @param newdata A data frame or matrix of new rows. The default is the training rows.
#' @param type A string: `"response"`, or `"gradient"` for the derivatives in each numeric
#'   predictor's own units. For a factor response, `"class"` (the default) or `"prob"`.
#' @param se.fit `TRUE` or `FALSE`: whether to return standard errors.
#' @param interval A string: `"none"`, `"confidence"` for the mean, or `"prediction"` for a new
#'   observation.
#' @param level A number between 0 and 1: the interval's coverage.
#' @param weights A positive number or vector: a prediction interval adds the noise variance over
#'   the weight. The default is each training row's own weight, and for `newdata` their mean.
#' @param fixed A matrix of the new rows' fixed terms, for a model fitted to `x` and `y`.
#' @param diagonal A number or vector: k(z, z) for each new row, for standard errors with
#'   [kernel_precomputed()].
#' @param covariance `TRUE` or `FALSE`: whether to return the joint covariance of the predictions.
#' @param ... Must be empty.
#' @return As for [predict.lm()]: a vector, or with an `interval` a matrix with the columns `fit`,
#'   `lwr` and `upr`. With `se.fit` or `covariance`, a list of `fit`, `se.fit`, `df`,
#'   `residual.scale` and, if asked for, `covariance`. Several responses, and gradients, add a
#'   last dimension.
#' @examples
#' fit <- kernridge(dist ~ speed, cars)
#' predict(fit, data.frame(speed = c(10, 20)), interval = "prediction")
#' predict(fit, data.frame(speed = c(10, 20)), type = "gradient")
#' @export
predict.kernridge <- function(
  object,
  newdata = NULL,
  type = c("response", "gradient", "class", "prob"),
  se.fit = FALSE, # nolint: object_name_linter.
  interval = c("none", "confidence", "prediction"),
  level = 0.95,
  weights = NULL,
  fixed = NULL,
  diagonal = NULL,
  covariance = FALSE,
  ...
) {
  check_no_dots(...)
  type <- check_choice(type, c("response", "gradient", "class", "prob"))
  request <- new_request(se.fit, interval, level, weights, covariance)
  if (type %in% c("class", "prob")) {
    abort("{.code type = \"{type}\"} needs a factor response.")
  }
  check_newdata(object, newdata, fixed %||% diagonal, "predict()")
  if (type == "gradient") {
    if (request$uncertain || !is.null(diagonal)) {
      abort("Gradients have no standard errors; see {.fn average_effects} for their averages.")
    }
    return(predict_gradient(object, newdata, fixed))
  }
  with_fit(object, function(state, run) {
    rows <- rows_for(object, state, newdata, fixed, diagonal)
    values <- if (is.null(newdata)) object$fitted else predict_rows(object, state, rows, run)
    if (!request$uncertain) {
      return(present_responses(values, object, rows))
    }
    add_uncertainty(values, object, state, rows, request, run)
  })
}

# `companion` is any argument that describes the new rows.
check_newdata <- function(fit, newdata, companion, caller) {
  if (is.null(newdata) && !is.null(companion)) {
    abort("{.arg fixed} and {.arg diagonal} describe {.arg newdata}, which is missing.")
  }
  if (is.null(newdata)) {
    check_has_rows(fit, paste(caller, "without `newdata`"))
  }
}

rows_for <- function(fit, state, newdata, fixed, diagonal = NULL) {
  if (is.null(newdata)) {
    training_rows(fit, state)
  } else {
    new_rows(fit, state, newdata, fixed, diagonal)
  }
}

new_request <- function(se_fit, interval, level, weights, covariance) {
  check_flag(se_fit, "se.fit")
  check_flag(covariance)
  interval <- check_choice(interval, c("none", "confidence", "prediction"))
  check_number(level, 0, 1, exclusive = TRUE)
  if (!is.null(weights)) {
    check_positive(weights, allow_vector = TRUE)
    if (interval != "prediction") abort("{.arg weights} is only for a prediction interval.")
  }
  list(
    listed = se_fit || covariance,
    covariance = covariance,
    interval = interval,
    level = level,
    weights = weights,
    uncertain = se_fit || covariance || interval != "none"
  )
}

predict_rows <- function(fit, state, rows, run) {
  values <- model_values(fit$model, rows$plan, state$anchors, rows, run)
  if (anyNA(values)) {
    abort_overflow()
  }
  to_response_units(values, fit$units, rows$offset)
}

add_uncertainty <- function(values, fit, state, rows, request, run) {
  n <- nrow(values)
  spread <- fit$units$spread
  variances <- row_variances(fit, state, rows, run)
  scales <- noise_summary(fit, state, run)
  result <- present_responses(values, fit, rows)
  if (request$interval != "none") {
    total <- variances
    if (request$interval == "prediction") {
      total <- total + outer(noise_factors(fit, state, rows, request$weights), scales$noise)
    }
    margin <- sqrt(total) * by_column(spread * stats::qt((1 + request$level) / 2, scales$t_df), n)
    result <- for_each_response(fit, function(j) {
      limits <- values[, j] + cbind(numeric(n), -margin[, j], margin[, j])
      present_rows(limits, rows, c("fit", "lwr", "upr"))
    })
  }
  if (!request$listed) {
    return(result)
  }
  errors <- present_responses(sqrt(variances) * by_column(spread, n), fit, rows)
  result <- list(fit = result, se.fit = errors, df = scales$df, residual.scale = scales$sigma)
  if (request$covariance) {
    result$covariance <- for_each_response(fit, function(j) {
      square <- row_covariance(fit, state, rows, j, run) * spread[[j]]^2
      half <- present_rows(square, rows, seq_len(n))
      present_rows(t(half), rows, rownames(half) %||% character())
    })
  }
  result
}

# The matrices make(j), stacked along a third dimension if there are several responses.
for_each_response <- function(fit, make) {
  slices <- lapply(seq_along(fit$model$lambda), make)
  if (length(slices) == 1L) {
    return(slices[[1L]])
  }
  first <- slices[[1L]]
  array(
    unlist(slices), c(dim(first), length(slices)), c(dimnames(first), list(fit$blueprint$response))
  )
}
