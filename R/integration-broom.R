#' Tidy summaries of a kernel model
#'
#' Methods for the generics that broom and tidymodels use.
#'
#' @param x A fit from [kernridge()].
#' @param type A string:
#'   * `"effects"`: the [average_effects()]; for a classifier, those on its probabilities.
#'   * `"fixed"`: the intercept and the `fixed` terms. They have standard errors unless there are
#'     more than two classes.
#'   * `"primal"` or `"dual"`: the [coefficients][coef.kernridge] of that type.
#' @param conf.int `TRUE` or `FALSE`: whether to add confidence limits.
#' @param conf.level A number between 0 and 1: the intervals' coverage.
#' @param variables A character vector: the variables whose effects to report. The default is all.
#' @param data A data frame: the training data, with or without the rows that were left out for
#'   missing values. The default is the variables that the fit keeps.
#' @param newdata A data frame or matrix of new rows, to use instead.
#' @param se_fit `TRUE` or `FALSE`: whether to add standard errors.
#' @param interval A string: `"none"`, `"confidence"` or `"prediction"`.
#' @param ... For `augment()`, other arguments of [predict.kernridge()]. Otherwise it must be empty.
#' @return A tibble.
#'   * `tidy()` has a row for each `term`, with `estimate` and, where there are any, `std.error`,
#'     `statistic` and `p.value`. Several responses or classes add the column `response`.
#'   * `glance()` has a row for each response, with the statistics of [summary.kernridge()], or for
#'     a classifier its accuracy and log loss. `logLik`, `AIC` and `BIC` are for the whole fit.
#'   * `augment()` adds `.fitted`, and `.resid` where the response is known. Training rows also get
#'     the leverage `.hat` and the leave-one-out residual `.loo.resid`. On request come `.se.fit`,
#'     `.lower` and `.upper`. A classifier adds `.class`, and its `.fitted` are probabilities, as
#'     from `predict(type = "response")`. Several responses or classes are told apart by a suffix.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- kernridge(mpg ~ wt + hp, mtcars, fixed = ~am)
#' generics::tidy(fit, conf.int = TRUE)
#' generics::tidy(fit, type = "fixed")
#' generics::glance(fit)
#' generics::augment(fit, newdata = mtcars[1:3, ], interval = "prediction")
#' @name kernridge-tidiers
NULL

# nolint start: object_name_linter.

#' @rdname kernridge-tidiers
#' @exportS3Method generics::tidy
tidy.kernridge <- function(
  x,
  type = c("effects", "fixed", "primal", "dual"),
  conf.int = FALSE,
  conf.level = 0.95,
  variables = NULL,
  ...
) {
  check_no_dots(...)
  type <- check_choice(type, c("effects", "fixed", "primal", "dual"))
  check_flag(conf.int)
  check_number(conf.level, 0, 1, exclusive = TRUE)
  if (!is.null(variables) && type != "effects") {
    abort("{.arg variables} is only for {.code type = \"effects\"}.")
  }
  columns <- as.list(switch(
    type,
    effects = average_effects(x, variables = variables, level = conf.level),
    fixed = tidy_fixed(x, conf.level),
    tidy_coefficients(x, type)
  ))
  if (conf.int && is.null(columns$conf.low)) {
    abort("These coefficients have no standard errors, so {.arg conf.int} must be FALSE.")
  }
  if (!conf.int) {
    columns[c("conf.low", "conf.high")] <- NULL
  }
  as_tidy(columns, length(columns$term))
}

#' @rdname kernridge-tidiers
#' @exportS3Method generics::glance
glance.kernridge <- function(x, ...) {
  check_no_dots(...)
  likelihood <- stats::logLik(x)
  columns <- c(
    if (length(x$lambda) > 1L) list(response = x$blueprint$response),
    if (is_classifier(x)) glance_classifier(x) else glance_regression(x),
    list(
      lambda = x$lambda,
      logLik = as.numeric(likelihood),
      AIC = stats::AIC(likelihood),
      BIC = stats::BIC(likelihood),
      deviance = stats::deviance(x),
      df.residual = stats::df.residual(x),
      nobs = x$n,
      kernel = format(x$kernel),
      solver = x$solver
    )
  )
  as_tidy(lapply(columns, rep_len, length(x$lambda)), length(x$lambda))
}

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
  predicted <- stats::predict(
    x,
    newdata,
    type = "response",
    se.fit = se_fit,
    interval = interval,
    level = conf.level,
    ...
  )
  added <- c(
    if (is_classifier(x)) list(.class = unname(stats::predict(x, newdata, type = "class", ...))),
    fitted_columns(predicted, interval)
  )
  if (is.null(newdata)) {
    augment_training(x, c(added, training_columns(x)), data, left_out)
  } else {
    bind_augmented(newdata, c(added, residual_columns(x, newdata, added)))
  }
}

# nolint end

tidy_coefficients <- function(fit, type) {
  values <- as.matrix(stats::coef(fit, type = type))
  columns <- list(term = rep(as.character(rownames(values)), ncol(values)), estimate = c(values))
  c(if (ncol(values) > 1L) list(response = rep(colnames(values), each = nrow(values))), columns)
}

tidy_fixed <- function(fit, level) {
  if (!is_classifier(fit)) {
    responses <- seq_along(fit$lambda)
    return(with_fit(fit, function(state, run) fixed_table(fit, state, responses, level, run)))
  }
  tested <- if (length(fit$classes) == 2L) class_fixed_table(fit, level)
  tested %||% tidy_coefficients(fit, "fixed")
}

glance_regression <- function(fit) {
  errors <- with_fit(fit, function(state, run) {
    summarise_errors(fit, state, seq_along(fit$lambda), run)
  })
  for (note in errors$notes) {
    inform("{note}")
  }
  errors[c("r.squared", "loo.r.squared", "loo.rmse", "sigma", "gcv", "edf")]
}

glance_classifier <- function(fit) {
  summary(fit, effects = FALSE)[c("accuracy", "log.loss", "loo.accuracy", "loo.log.loss", "edf")]
}

fitted_columns <- function(predicted, interval) {
  values <- if (is.list(predicted)) predicted$fit else predicted
  columns <- if (interval == "none") {
    suffixed_columns(values, ".fitted")
  } else {
    limit_columns(values, c(fit = ".fitted", lwr = ".lower", upr = ".upper"))
  }
  c(columns, if (is.list(predicted)) suffixed_columns(predicted$se.fit, ".se.fit"))
}

training_columns <- function(fit) {
  c(
    suffixed_columns(stats::residuals(fit), ".resid"),
    suffixed_columns(stats::hatvalues(fit), ".hat"),
    suffixed_columns(stats::residuals(fit, type = "loo"), ".loo.resid")
  )
}

# Only where `newdata` has what the formula's response reads.
residual_columns <- function(fit, newdata, added) {
  blueprint <- fit$blueprint
  if (is.null(blueprint$formula) || !all(blueprint$parts$y$reader$inputs %in% colnames(newdata))) {
    return(NULL)
  }
  fitted <- added[startsWith(names(added), ".fitted")]
  observed <- encode_response(blueprint, newdata)
  if (is_classifier(fit)) {
    classes <- if (length(fitted) == 1L) reported_classes(fit) else levels(fit$observed)
    observed <- outer(as.character(observed), classes, `==`)
  }
  errors <- Map(`-`, suffixed_columns(observed, ""), fitted)
  stats::setNames(errors, sub(".fitted", ".resid", names(fitted), fixed = TRUE))
}

# As in lm(), na.exclude keeps the incomplete rows of `data`, and na.omit drops them.
augment_training <- function(fit, added, data, left_out) {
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
