#' Shrink a fit for storage
#'
#' Methods for the butcher package. A fit is already lean: it holds no kernel matrix and none of its
#' caller's environment, so `axe_env()` and `axe_ctrl()` have nothing to remove.
#'
#' * `axe_call()` removes the call, which can hold the data if it was made by [do.call()].
#' * `axe_fitted()` removes the fitted values. Predictions on new rows, and for regression their
#'   standard errors, remain.
#' * `axe_data()` removes the training rows of a primal or Nystrom fit, whose size then no longer
#'   depends on their number. Only predictions on new rows remain, without standard errors. A dual
#'   fit predicts from its training rows, so it keeps them.
#'
#' `butcher()` does all three.
#'
#' @param x A fit from [kernridge()].
#' @param verbose `TRUE` or `FALSE`: whether to report the memory released.
#' @param ... Must be empty.
#' @return A fit. Without its fitted values or rows it has the class `butchered_kernridge`, whose
#'   only methods are `predict()` and `print()`.
#' @examplesIf requireNamespace("butcher", quietly = TRUE)
#' fit <- kernridge(mag ~ ., quakes, kernel = kernel_polynomial())
#' small <- butcher::butcher(fit, verbose = TRUE)
#' predict(small, quakes[1:3, ])
#' @name kernridge-butcher
NULL

# nolint start: object_name_linter, object_length_linter.

#' @rdname kernridge-butcher
#' @exportS3Method butcher::axe_call
axe_call.kernridge <- function(x, verbose = FALSE, ...) {
  axe(x, verbose, ..., cut = function(fit) replace(fit, "call", list(call("dummy_call"))))
}

#' @rdname kernridge-butcher
#' @exportS3Method butcher::axe_fitted
axe_fitted.kernridge <- function(x, verbose = FALSE, ...) {
  axe(x, verbose, ..., cut = function(fit) replace(fit, "fitted", NULL))
}

#' @rdname kernridge-butcher
#' @exportS3Method butcher::axe_data
axe_data.kernridge <- function(x, verbose = FALSE, ...) {
  axe(x, verbose, ..., cut = without_rows)
}

#' @exportS3Method butcher::axe_call
axe_call.butchered_kernridge <- axe_call.kernridge

#' @exportS3Method butcher::axe_fitted
axe_fitted.butchered_kernridge <- axe_fitted.kernridge

#' @exportS3Method butcher::axe_data
axe_data.butchered_kernridge <- axe_data.kernridge

# nolint end

# A fit that has lost parts goes inside an object of another class, out of reach of the methods that
# would need them.
axe <- function(x, verbose, ..., cut) {
  check_no_dots(...)
  check_flag(verbose)
  result <- cut(check_fit(inner_fit(x)))
  if (is.null(result[["fitted"]])) {
    result <- structure(list(fit = result), class = "butchered_kernridge")
  }
  if (verbose) {
    inform("Memory released: {format_bytes(max(0, saved_bytes(x) - saved_bytes(result)))}.")
  }
  result
}

inner_fit <- function(x) if (inherits(x, "butchered_kernridge")) x$fit else x

saved_bytes <- function(x) length(serialize(x, NULL))

# One row stays, from which the width of the encoding and of a feature map is rebuilt.
without_rows <- function(fit) {
  if (fit$model$form == "dual" || is_precomputed(flatten_kernel(fit$kernel))) {
    return(fit)
  }
  values <- lapply(fit$design$model[c("x", "fixed")], take_column_rows, 1L)
  fit$design <- list(model = c(values, list(n = 1L)), y = fit$design$y[1L, , drop = FALSE])
  fit$model$summary <- NULL
  fit$observed <- fit$observed[1L]
  fit[c("weights", "na.action")] <- list(NULL)
  fit[c("fitted", "shards")] <- NULL
  fit$lacks_rows <- TRUE
  fit
}

gives_errors <- function(fit) !is_classifier(fit) && is.null(fit[["lacks_rows"]])

#' @export
predict.butchered_kernridge <- function(object, newdata = NULL, type = NULL, ...) {
  fit <- object$fit
  if (is.null(newdata)) {
    abort("{.pkg butcher} has removed the fitted values, so {.arg newdata} is needed.")
  }
  arguments <- c(list(...), if (!is.null(type)) list(type = type))
  plain <- vapply(arguments, function(value) isFALSE(value) || identical(value, "none"), NA)
  if (!gives_errors(fit) && !all(names(arguments)[!plain] %in% c("type", "fixed", "level"))) {
    abort("{.pkg butcher} has left this fit able to predict, but not to give standard errors.")
  }
  do.call(stats::predict, c(list(fit, newdata), arguments))
}

#' @export
print.butchered_kernridge <- function(x, ...) {
  can <- if (gives_errors(x$fit)) "with standard errors" else "without standard errors"
  title <- paste("Butchered kernel model: it predicts new rows,", can)
  cat(describe_fit(replace(x$fit, "shards", NULL), title), sep = "\n")
  invisible(x)
}
