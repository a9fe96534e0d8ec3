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
#' and lambda taken as given. For a classifier, effects are on the probabilities.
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
  classifier <- inherits(check_fit(fit), "kernridge_classifier")
  responses <- (if (classifier) choose_classes else choose_responses)(fit, responses)
  estimate <- if (classifier) estimate_class_effects else estimate_effects
  if (is.null(newdata) && !is.null(fixed)) {
    abort("{.arg fixed} describes {.arg newdata}, which is missing.")
  }
  with_fit(fit, function(state, run) {
    known <- choose_variables(fit, state, variables)
    chosen <- if (is.null(variables)) most_relevant(fit, known, max_effect_variables) else known
    effects <- plan_effects(fit, chosen, strict = !is.null(variables))
    rows <- if (is.null(newdata)) {
      averaging_rows(fit, state, affordable_rows(fit, state, effects, length(responses)))
    } else {
      with_shares(variable_rows(fit, state, newdata, fixed))
    }
    result <- estimate(fit, state, rows, effects, responses, level, run)
    notes <- c(
      describe_leading(nrow(chosen), nrow(known)),
      if (is.null(newdata)) describe_sample(fit, rows$n, "Effects are"),
      result$notes
    )
    for (note in notes) {
      inform("{note}", class = "kernridge_message_effects")
    }
    result$table
  })
}

max_effect_variables <- 100L

choose_responses <- function(fit, responses, arg = "responses") {
  names <- fit$blueprint$response
  if (is.null(responses)) {
    return(seq_along(names))
  }
  chosen <- match(responses, if (is.numeric(responses)) seq_along(names) else names)
  if (length(chosen) == 0L || anyNA(chosen)) {
    abort("{.arg {arg}} must name or number the responses: {.field {utils::head(names, 10L)}}.")
  }
  unique(chosen)
}

choose_variables <- function(fit, state, names) {
  if (!is.null(state$table)) {
    abort("A precomputed kernel has no predictors whose effects could be shown.")
  }
  variables <- list_variables(fit)
  if (is.null(names)) {
    return(variables[variables$kind != "other", ])
  }
  if (!is.character(names) || length(names) == 0L) {
    abort("{.arg variables} must be names of variables, not {describe_value(names)}.")
  }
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
  sort(values, method = "radix")
}

# For each variable, its row of list_variables() and its `levels`. `strict` says that one whose
# effect can't be had is an error.
plan_effects <- function(fit, variables, strict) {
  lapply(seq_len(nrow(variables)), function(v) {
    levels <- variable_levels(fit, variables[v, ])
    crowded <- !strict && length(levels) > max_contrast_levels
    count <- if (is.null(levels)) {
      1L
    } else if (crowded) {
      0L
    } else {
      length(levels) - 1L
    }
    list(variable = variables[v, ], levels = levels, count = count, strict = strict)
  })
}

# About a second's work, in evaluations of a simple kernel.
effects_budget <- 2e9

# What one pair of rows costs, in the same unit.
pair_cost <- function(state, width = stored_width(state$rows$x)) {
  in_r <- vapply(state$plan$leaves, function(leaf) leaf$type == "function", NA)
  sum(ifelse(in_r, 20, 1)) * max(1, width / 16)
}

# What predicting one row costs. Explicit features are built in R.
row_cost <- function(fit, state, width = stored_width(state$rows$x)) {
  size <- nrow(fit$model$coefficients)
  if (fit$model$form == "primal") 40 * size else size * pair_cost(state, width) + 40 * width
}

# Each effect predicts on two copies of the rows, and pairs those copies with each other.
affordable_rows <- function(fit, state, effects, responses) {
  counts <- c(Inf, 20000, 10000, 5000, 2000, 1000, 500, 200, 100)
  sizes <- pmin(counts, fit$design$model$n)
  among <- if (fit$model$form == "primal") 0 else pair_cost(state) * sizes^2
  each <- 2 * (sizes * (row_cost(fit, state) + 500) + among)
  total <- each * responses * sum(vapply(effects, `[[`, 0L, "count"))
  counts[[min(which(total <= effects_budget), length(counts))]]
}

# At most `count` of the training rows that have weight.
averaging_rows <- function(fit, state, count) {
  rows <- variable_rows(fit, state, NULL, NULL)
  rows$weights <- fit$weights
  index <- sampled_rows(fit, count)
  with_shares(if (length(index) < rows$n) take_variable_rows(rows, index) else rows)
}

sampled_rows <- function(fit, count) {
  index <- seq_len(fit$design$model$n)[is_counted(fit)]
  index[private_rows(length(index), count)]
}

# Adds each row's share of an average.
with_shares <- function(rows) {
  rows$n <- nrow(rows$x)
  if (rows$n == 0L) {
    abort("{.arg newdata} has no complete rows to average over.")
  }
  weights <- rows$weights %||% rep(1, rows$n)
  rows$shares <- weights / sum(weights)
  rows
}

describe_leading <- function(count, total) {
  if (count < total) {
    sprintf(
      "Effects are for the %d most relevant of %s variables; see average_effects(variables = ).",
      count,
      format_count(total)
    )
  }
}

describe_sample <- function(fit, count, subject) {
  if (count < fit$n) {
    sprintf(
      "%s averaged over a sample of %s of the %s rows.",
      subject,
      format_count(count),
      format_count(fit$n)
    )
  }
}
