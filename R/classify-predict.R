#' Predict classes and their probabilities
#'
#' Returns one row for each row of `newdata`, with `NA` where a predictor is missing.
#' Probabilities are those at the fitted latent functions, as for [glm()]. Standard errors come from
#' the Laplace approximation to their posterior, and grow away from the data. Intervals for a
#' probability are formed on its log odds, so they stay between 0 and 1.
#'
#' @inheritParams predict.kernridge
#' @param object A [classifier][kernridge_classifier] from [kernridge()].
#' @param type A string:
#'   * `"class"`: the most probable class, as a factor with the response's levels.
#'   * `"prob"`: a matrix of probabilities with a column for each level.
#'   * `"response"`: for two classes the probability of the second, and otherwise as `"prob"`.
#'   * `"link"`: for two classes the log odds of the second, and otherwise a matrix of latent values
#'     whose rows sum to zero.
#'   * `"gradient"`: the derivatives of `"response"` in each numeric predictor's own units.
#' @param interval A string: `"none"` or `"confidence"`.
#' @return As `type` says. An `interval` adds a second dimension with `fit`, `lwr` and `upr`. With
#'   `se.fit`, a list of `fit`, `se.fit` and `residual.scale`, which is 1.
#' @examples
#' fit <- kernridge(Species ~ ., iris)
#' predict(fit, iris[c(1, 51, 101), ])
#' predict(fit, iris[c(1, 51, 101), ], type = "prob", se.fit = TRUE)
#' @export
predict.kernridge_classifier <- function(
  object,
  newdata = NULL,
  type = c("class", "prob", "response", "link", "gradient"),
  se.fit = FALSE, # nolint: object_name_linter.
  interval = c("none", "confidence"),
  level = 0.95,
  fixed = NULL,
  diagonal = NULL,
  ...
) {
  check_no_dots(...)
  type <- check_choice(type, c("class", "prob", "response", "link", "gradient"))
  interval <- check_choice(interval, c("none", "confidence"))
  request <- new_request(se.fit, interval, level, NULL, FALSE)
  if (request$uncertain && type %in% c("class", "gradient")) {
    abort("Standard errors and intervals need a {.arg type} of \"prob\", \"response\" or \"link\".")
  }
  check_newdata(object, newdata, fixed %||% diagonal, "predict()")
  if (type == "gradient") {
    return(predict_gradient(object, newdata, fixed))
  }
  with_fit(object, function(state, run) {
    rows <- rows_for(object, state, newdata, fixed, diagonal)
    link <- if (is.null(newdata)) object$fitted else predict_rows(object, state, rows, run)
    if (!all_finite(link)) {
      abort_overflow()
    }
    if (type == "class") {
      return(present_classes(likeliest_classes(link, object), rows))
    }
    if (request$uncertain) {
      covariances <- log_odds_covariances(object, state, rows, run)
      return(uncertain_classes(link, covariances, type, object, rows, request))
    }
    present_scale(if (type == "link") link else link_probabilities(link), type, object, rows)
  })
}

likeliest_classes <- function(link, fit) {
  as_classes(match(fit$classes, levels(fit$observed))[max.col(link_scores(link), "first")], fit)
}

as_classes <- function(codes, fit) `attributes<-`(codes, attributes(fit$observed))

present_classes <- function(classes, rows) {
  positions <- present_rows(matrix(seq_along(classes)), rows)
  stats::setNames(classes[positions], names(positions))
}

# `values` has a column for each latent function (for the link) or class. Levels that no training
# row had get a probability of zero.
on_scale <- function(values, type, fit) {
  if (length(fit$classes) == 2L && type != "prob") {
    return(values[, ncol(values), drop = FALSE])
  }
  columns <- if (type == "link") fit$classes else levels(fit$observed)
  all <- matrix(0, nrow(values), length(columns), dimnames = list(NULL, columns))
  all[, match(fit$classes, columns)] <- values
  all
}

present_scale <- function(values, type, fit, rows = c(fit$design["row_names"], fit["na.action"])) {
  values <- on_scale(values, type, fit)
  present_rows(values, rows, if (ncol(values) > 1L) colnames(values))
}

# Matrices with named columns: one alone, or several along a third dimension.
present_slices <- function(slices, rows) {
  slices <- lapply(slices, function(slice) present_rows(slice, rows, colnames(slice)))
  first <- slices[[1L]]
  if (length(slices) == 1L) {
    return(first)
  }
  values <- unlist(slices, use.names = FALSE)
  array(values, c(dim(first), length(slices)), c(dimnames(first), list(names(slices))))
}

# Each reported value is a link, or the logistic function of a class's log odds against the rest.
# Returns those inner `values` and their standard `errors`.
inner_errors <- function(link, covariances, type) {
  scores <- link_scores(link)
  n <- nrow(scores)
  classes <- ncol(scores)
  values <- errors <- scores
  for (k in seq_len(classes)) {
    if (type == "link" && classes > 2L) {
      direction <- matrix(by_column((seq_len(classes) == k) - 1 / classes, n), n, classes)
      values[, k] <- link[, k]
    } else {
      rest <- log_softmax(scores[, -k, drop = FALSE])
      direction <- matrix(1, n, classes)
      direction[, -k] <- -exp(rest)
      values[, k] <- scores[, k] - (scores[, -k, drop = FALSE] - rest)[, 1L]
    }
    direction <- direction[, -1L, drop = FALSE]
    variances <- rowSums(direction * stack_apply(covariances, direction))
    errors[, k] <- sqrt(pmax(0, replace(variances, is.nan(variances), Inf))) # Inf - Inf at lambda 0
  }
  list(values = values, errors = errors)
}

uncertain_classes <- function(link, covariances, type, fit, rows, request) {
  inner <- inner_errors(link, covariances, type)
  outer <- if (type == "link") identity else function(x) array(stats::plogis(x), dim(x))
  result <- present_scale(outer(inner$values), type, fit, rows)
  if (request$interval != "none") {
    margin <- inner$errors * stats::qnorm((1 + request$level) / 2)
    limits <- lapply(list(fit = 0, lwr = -margin, upr = margin), function(move) {
      on_scale(outer(inner$values + move), type, fit)
    })
    slices <- lapply(seq_len(ncol(limits$fit)), function(k) {
      do.call(cbind, lapply(limits, function(limit) limit[, k]))
    })
    result <- present_slices(stats::setNames(slices, colnames(limits$fit)), rows)
  }
  if (!request$listed) {
    return(result)
  }
  errors <- inner$errors * if (type == "link") 1 else stats::dlogis(inner$values)
  list(fit = result, se.fit = present_scale(errors, type, fit, rows), residual.scale = 1)
}
