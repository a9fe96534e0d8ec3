#' Tidy summaries of a kernel model
#'
#' Methods for the generics that broom and tidymodels use. `modelsummary::modelsummary()` shows the
#' rows of `tidy()`, each labelled with its term, levels and response.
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
#' @param ... For `augment()`, other arguments of [predict.kernridge()]. `tidy()` and `glance()`
#'   ignore it, because packages such as modelsummary pass arguments meant for other models.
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
  likelihood <- stats::logLik(x)
  columns <- c(
    if (length(x$lambda) > 1L) list(response = x$blueprint$response),
    glance_scores(x),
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

# modelsummary asks this before tidy(), and needs each row to have a label of its own.
#' @exportS3Method parameters::model_parameters
model_parameters.kernridge <- function(model, ci = 0.95, ...) {
  table <- tidy.kernridge(model, conf.level = ci %||% 0.95, conf.int = !is.null(ci), ...)
  label <- table$term
  compared <- which(table[["contrast"]] != "slope")
  label[compared] <- paste0(label[compared], " (", table[["contrast"]][compared], ")")
  if (!is.null(table[["response"]])) {
    label <- paste0(label, " [", table$response, "]")
  }
  names <- c(
    Coefficient = "estimate", SE = "std.error", CI_low = "conf.low", CI_high = "conf.high",
    Statistic = "statistic", p = "p.value"
  )
  names <- names[names %in% names(table)]
  data.frame(Parameter = label, lapply(names, function(name) table[[name]]))
}

# nolint end

tidy_coefficients <- function(fit, type) {
  values <- as.matrix(stats::coef(fit, type = type))
  columns <- list(term = rep(as.character(rownames(values)), ncol(values)), estimate = c(values))
  c(if (ncol(values) > 1L) list(response = rep(colnames(values), each = nrow(values))), columns)
}

tidy_fixed <- function(fit, level) {
  if (length(fit$classes) > 2L) {
    return(tidy_coefficients(fit, "fixed"))
  }
  with_fit(fit, function(state, run) fixed_table(fit, state, seq_along(fit$lambda), level, run))
}

glance_scores <- function(fit) {
  if (is_classifier(fit)) {
    scores <- c("accuracy", "log.loss", "loo.accuracy", "loo.log.loss", "edf")
    return(summary(fit, effects = FALSE)[scores])
  }
  errors <- with_fit(fit, function(state, run) {
    summarise_errors(fit, state, seq_along(fit$lambda), run)
  })
  for (note in errors$notes) {
    inform("{note}")
  }
  errors[c("r.squared", "loo.r.squared", "loo.rmse", "sigma", "gcv", "edf")]
}
