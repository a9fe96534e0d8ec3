#' Average marginal effects
#'
#' The effect of each variable on the prediction, averaged over rows, with its standard error.
#'
#' A numeric variable's effect is the mean of its derivative, in its own units and through every
#' term that reads it. For a factor, it is the mean change in the prediction when all rows move from
#' the first level to another. A number with only two values in the training data, or one that the
#' formula turns into a factor, is treated as a factor.
#'
#' A kernel with a Laplace or Matern 1/2 part, as the default may have, describes functions that are
#' too rough to have a derivative. There, a row's slope is taken across a window: a quarter of a
#' standard deviation on each side, or the usual gap between the variable's values if that is wider,
#' but not beyond the range of the training data.
#'
#' Standard errors are those of the posterior in [predict.kernridge()], with the rows, the kernel
#' and lambda taken as given. One length scale for all predictors can smooth away the bends in one
#' of them, and that effect's interval then misses far too often. For inference, use `ard = TRUE` or
#' the default kernel. For a classifier, effects are on the probabilities.
#'
#' @param fit A fit from [kernridge()].
#' @param newdata A data frame or matrix: the rows to average over, less any incomplete ones. The
#'   default is the training rows, with their weights. Of a large fit's rows, a fixed sample is
#'   used, and a message says so.
#' @param variables A character vector: the variables to report. The default is all that have an
#'   effect to report, up to the 100 most relevant.
#' @param level A number between 0 and 1: the intervals' coverage.
#' @param responses A character or integer vector: the responses, or classes, to report. The
#'   default is all, or the second of two classes.
#' @param fixed A matrix of the new rows' fixed terms, for a model fitted to `x` and `y`.
#' @return A data frame with a row for each effect, and the columns `term`, `contrast` (`"slope"`,
#'   or the levels compared), `estimate`, `std.error`, `statistic`, `p.value`, `conf.low` and
#'   `conf.high`. With several responses, `response` comes first. The attribute `rows` is the number
#'   of rows averaged over.
#' @seealso [summary.kernridge()], and [predict.kernridge()] for each row's derivatives.
#' @examples
#' fit <- kernridge(mpg ~ wt + hp + factor(cyl) + am, mtcars)
#' average_effects(fit)
#' average_effects(fit, subset(mtcars, wt > 3), "hp", level = 0.9)
#' @export
average_effects <- function(
  fit,
  newdata = NULL,
  variables = NULL,
  level = 0.95,
  responses = NULL,
  fixed = NULL
) {
  if (!inherits(fit, "kernridge")) {
    abort("{.arg fit} must be a fit from {.fn kernridge}, not {describe_value(fit)}.")
  }
  check_number(level, 0, 1, exclusive = TRUE)
  outputs <- choose_outputs(check_fit(fit), responses)
  if (is.null(newdata) && !is.null(fixed)) {
    abort("{.arg fixed} describes {.arg newdata}, which is missing.")
  }
  with_fit(fit, function(state, run) {
    request <- list(outputs = outputs, level = level, strict = !is.null(variables))
    known <- choose_variables(fit, state, variables)
    chosen <- most_relevant(fit, known, if (request$strict) Inf else max_effect_variables, outputs)
    request$rows <- if (!is.null(newdata)) with_shares(variable_rows(fit, state, newdata, fixed))
    result <- estimate_effects(fit, state, chosen, request, run)
    for (note in c(describe_leading(nrow(chosen), nrow(known)), result$notes)) {
      inform("{note}", class = "kernridge_message_effects")
    }
    result$table
  })
}

max_effect_variables <- 100L

choose_variables <- function(fit, state, names) {
  if (!is.null(state$table)) {
    abort("A precomputed kernel has no predictors whose effects or derivatives could be shown.")
  }
  variables <- list_variables(fit)
  if (is.null(names)) {
    return(variables[variables$kind != "other", ])
  }
  if (!is.character(names) || length(names) == 0L) {
    abort("{.arg variables} must be names of variables, not {describe_value(names)}.")
  }
  names <- as_utf8(names)
  known <- variables$name[variables$kind != "other"]
  if (!all(names %in% known)) {
    abort(c(
      "{.arg variables} has {.val {setdiff(names, known)[[1L]]}}, which has no effect to show.",
      i = "The model's variables are {.field {utils::head(known, 20L)}}."
    ))
  }
  variables[match(unique(names), variables$name), ]
}

# Unless they are asked for by name, variables with more levels than this are left out.
max_contrast_levels <- 20L

# The training values that a variable is compared at, or NULL if it has a slope.
variable_levels <- function(fit, variable) {
  values <- get_variable(fit$design$model, variable)[is_counted(fit)]
  values <- unique(values[!is.na(values)])
  if (variable$kind == "numeric" && length(values) != 2L) {
    return(NULL)
  }
  values[order(if (is.character(values)) as_utf8(values) else values, method = "radix")]
}

# For each variable: its row of list_variables(), its `levels`, the `count` of its effects, and
# whether it is `plain`: a derivative in one encoded column.
plan_effects <- function(fit, state, variables, strict) {
  lapply(seq_len(nrow(variables)), function(v) {
    variable <- variables[v, ]
    levels <- variable_levels(fit, variable)
    crowded <- !strict && length(levels) > max_contrast_levels
    count <- if (is.null(levels)) 1L else if (crowded) 0L else length(levels) - 1L
    plain <- is.null(levels) && !is.na(variable$direct) && !is_rough(state$plan, variable$direct)
    list(variable = variable, levels = levels, count = count, plain = plain)
  })
}

describe_leading <- function(count, total) {
  if (count < total) {
    leading <- paste(count, "most relevant of", format_count(total))
    paste("Effects are for the", leading, "variables; see average_effects(variables = ).")
  }
}
