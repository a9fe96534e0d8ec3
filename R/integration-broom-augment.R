# nolint start: object_name_linter.

#' @rdname kernridge-tidiers
#' @exportS3Method generics::augment
augment.kernridge <- function(
  x,
  data = NULL,
  newdata = NULL,
  se_fit = FALSE,
  interval = c("none", "confidence", "prediction"),
  conf.level = 0.95,
  ...
) {
  check_flag(se_fit)
  if (!is.null(data) && !is.null(newdata)) {
    abort("Give {.arg data} or {.arg newdata}, not both.")
  }
  if (is.null(newdata)) {
    check_has_rows(x, "augment()")
    left_out <- x$na.action
    x$na.action <- NULL
  }
  interval <- check_choice(interval, c("none", "confidence", "prediction"))
  predicted <- stats::predict(x, newdata, "response", se_fit, interval, conf.level, ...)
  stems <- c(fit = ".fitted", lwr = ".lower", upr = ".upper")
  added <- c(
    if (is_classifier(x)) list(.class = unname(stats::predict(x, newdata, type = "class", ...))),
    predicted_columns(predicted, if (interval == "none") ".fitted" else stems, ".se.fit")
  )
  if (is.null(newdata)) {
    augment_training(x, added, data, left_out)
  } else {
    bind_augmented(newdata, c(added, residual_columns(x, newdata, added)))
  }
}

# nolint end

# Only where `newdata` has what the formula's response reads.
residual_columns <- function(fit, newdata, added) {
  blueprint <- fit$blueprint
  given <- colnames(newdata) %||% names(newdata)
  if (is.null(blueprint$formula) || !all(blueprint$parts$y$reader$inputs %in% given)) {
    return(NULL)
  }
  fitted <- added[startsWith(names(added), ".fitted")]
  observed <- encode_response(blueprint, newdata)
  if (is_classifier(fit)) {
    classes <- if (length(fitted) == 1L) fit$classes[[2L]] else levels(fit$observed)
    observed <- outer(as.character(observed), classes, `==`)
  }
  errors <- Map(`-`, suffixed_columns(observed, ""), fitted)
  stats::setNames(errors, sub(".fitted", ".resid", names(fitted), fixed = TRUE))
}

# As in lm(), na.exclude keeps the incomplete rows of `data`, and na.omit drops them.
augment_training <- function(fit, added, data, left_out) {
  added <- c(
    added,
    suffixed_columns(stats::residuals(fit), ".resid"),
    suffixed_columns(stats::hatvalues(fit), ".hat"),
    suffixed_columns(stats::residuals(fit, type = "loo"), ".loo.resid")
  )
  n <- nrow(fit$fitted)
  if (is.null(data)) {
    data <- training_table(fit)
    if (is.character(fit$design$row_names)) {
      added <- c(list(.rownames = fit$design$row_names), added)
    }
  } else if (NROW(data) != n) {
    if (NROW(data) != n + length(left_out)) {
      abort(c(
        "{.arg data} has {NROW(data)} row{?s}, but the model was fitted to {n}.",
        i = "For other rows, use {.arg newdata}."
      ))
    }
    if (inherits(left_out, "exclude")) {
      added <- lapply(added, `[`, match(seq_len(NROW(data)), seq_len(NROW(data))[-left_out]))
    } else {
      data <- data[-left_out, , drop = FALSE]
    }
  }
  bind_augmented(data, added)
}

bind_augmented <- function(data, added) {
  if (!is.data.frame(data)) {
    data <- as.data.frame(if (is.list(data)) data else as.matrix(data))
  }
  row_names <- attr(data, "row.names")
  if (is.character(row_names)) {
    added$.rownames <- row_names
  }
  first <- names(added) == ".rownames"
  as_tidy(c(added[first], as.list(data)[!names(data) %in% names(added)], added[!first]), nrow(data))
}
