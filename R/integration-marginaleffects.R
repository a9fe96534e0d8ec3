#' Using marginaleffects
#'
#' The predictions, comparisons, slopes and plots of the marginaleffects package work on a fit from
#' [kernridge()], with no setup. A classifier gives the probability of its second class, or of each
#' `group` if it has more than two. Several responses are also told apart by `group`.
#'
#' # Standard errors
#' They are those of the posterior in [predict.kernridge()], at new rows too, and agree with it and
#' with [average_effects()] to about five digits. Its intervals are a little narrower, because
#' they use normal quantiles unless it is given `df`. Sandwich estimators do not apply. To average
#' with the fit's weights, as [average_effects()] does, give `wts = TRUE`.
#'
#' No fixed set of coefficients carries that posterior, so each call gets its own: one for each
#' quantity that the result depends on, which is an average or, without `by`, a row. marginaleffects
#' repeats its work for each, so their number is limited to
#' `getOption("kernridge.max_quantities", 300)`. Beyond that:
#'
#' * Each estimate's standard error is still exact. Covariances between estimates, which
#'   `hypothesis` and `vcov()` use, are approximate, and a message says so.
#' * Averages of elasticities or of a custom function need every row's prediction, and are refused.
#'   Raise the option, use fewer rows, or give `vcov = FALSE`.
#'
#' # Slopes of rough functions
#' A kernel with a Laplace or Matern 1/2 part, as the default may have, describes functions that
#' have no derivative. Their slopes and elasticities are taken across the window that
#' [average_effects()] uses, unless you give `eps`.
#'
#' # Limits
#' A fit keeps only the variables that it reads, so give `newdata` to group or weight by others. A
#' model with fixed terms must be given as a formula. For standard errors from a parsnip fit, pass
#' its `extract_fit_engine()`. The time for an average grows with the square of its rows.
#'
#' @examplesIf requireNamespace("marginaleffects", quietly = TRUE)
#' fit <- kernridge(mpg ~ wt + hp + am, mtcars)
#' marginaleffects::avg_slopes(fit)
#' marginaleffects::predictions(fit, newdata = marginaleffects::datagrid(wt = c(2, 7)))
#' @name kernridge-marginaleffects
NULL

# marginaleffects first predicts on one to three tables, then asks for coefficients, and then
# predicts on the same tables with each coefficient nudged. So a `request` attached to the model
# records the tables, and the coefficients are independent standard normal directions of the
# posterior on those tables (see integration-marginaleffects-cells.R).

# Its finite differences are 2^-26 of a coefficient, which from here is 2^-11 standard deviations.
direction_origin <- 2^15

max_quantities <- function() {
  limit <- getOption("kernridge.max_quantities", 300)
  check_number(limit, min = 1, whole = TRUE, arg = "kernridge.max_quantities")
}

direction_names <- function(count) paste0("direction", seq_len(count))

# nolint start: object_name_linter, object_length_linter.

#' @exportS3Method marginaleffects::sanitize_model_specific
sanitize_model_specific.kernridge <- function(model, newdata = NULL, by = FALSE, ...) {
  known <- getOption("marginaleffects_model_classes")
  options(marginaleffects_model_classes = union(known, "kernridge"))
  model$blueprint$parts$x$reader$unnamed <- NULL # Its tables have other columns too.
  if (is.null(model[["nudge"]])) {
    model$request <- new.env(parent = emptyenv())
    model$request$by <- by
    # Left as a promise: it can be a call to datagrid(), which marginaleffects has yet to complete.
    model$request$read_original <- function() newdata
  }
  model
}

#' @exportS3Method marginaleffects::get_predict
get_predict.kernridge <- function(model, newdata = NULL, type = "response", mfx = NULL, ...) {
  check_choice(type %||% "response", c("response", if (is_classifier(model)) "probs"), "type")
  newdata <- as.data.frame(newdata %||% training_table(model))
  values <- if (is.null(model[["nudge"]])) {
    record_table(model, newdata, mfx)
  } else {
    nudged_values(model, newdata)
  }
  result <- data.frame(
    rowid = rep(newdata[["rowid"]] %||% seq_len(nrow(values)), ncol(values)),
    estimate = as.vector(values)
  )
  if (ncol(values) > 1L) {
    result$group <- factor(rep(colnames(values), each = nrow(values)), colnames(values))
  }
  result
}

#' @exportS3Method marginaleffects::get_coef
get_coef.kernridge <- function(model, variables = NULL, ...) {
  request <- model[["request"]]
  if (length(request$tables) == 0L) {
    abort(c(
      "A kernel model has no coefficients for {.pkg marginaleffects} to test.",
      i = "Test the result of {.fn avg_slopes}, {.fn comparisons} or {.fn predictions} instead."
    ))
  }
  request$directions <- request$directions %||% posterior_directions(model, request, variables)
  count <- ncol(request$directions$loadings)
  stats::setNames(rep(direction_origin, count), direction_names(count))
}

#' @exportS3Method marginaleffects::set_coef
set_coef.kernridge <- function(model, coefs, ...) {
  model$nudge <- unname(coefs) - direction_origin
  model
}

# This can be asked for before the directions are known, and is then cut down to them by name.
#' @exportS3Method marginaleffects::get_vcov
get_vcov.kernridge <- function(model, vcov = NULL, ...) {
  if (isFALSE(vcov) || is.null(model[["request"]])) {
    return(NULL)
  }
  if (!is.null(vcov) && !isTRUE(vcov)) {
    abort("{.arg vcov} must be TRUE or FALSE for a kernel model, not {describe_value(vcov)}.")
  }
  known <- if (is.null(vcov)) ncol(model$request$directions$loadings)
  names <- direction_names(known %||% most_directions(3L * ncol(model$fitted), max_quantities()))
  structure(diag(length(names)), dimnames = list(names, names))
}

#' @exportS3Method insight::get_data
get_data.kernridge <- function(x, ...) {
  if (is_sharded(x)) {
    inform("This fit's own data are {sample_note(x)}.")
  }
  table <- training_table(x)
  table[["(weights)"]] <- x$weights
  table
}

#' @exportS3Method insight::find_weights
find_weights.kernridge <- function(x, ...) if (!is.null(x$weights)) "(weights)"

# One formula with every variable and transform, fixed ones too, from which insight finds the rest.
#' @exportS3Method insight::find_formula
find_formula.kernridge <- function(x, ...) {
  blueprint <- x$blueprint
  parts <- blueprint$parts[c("x", if (!is.null(blueprint$formula)) "fixed")]
  terms <- unlist(lapply(parts, function(part) {
    c(lapply(part$reader$inputs, as.name), lapply(part$reader$transforms, factor_call))
  }))
  right <- Reduce(function(left, term) call("+", left, term), unique(terms))
  left <- blueprint$formula[[2L]] %||% as.name(response_columns(blueprint)[[1L]])
  formula <- structure(call("~", left, right %||% 1), class = "formula", .Environment = baseenv())
  structure(list(conditional = formula), class = c("insight_formula", "list"))
}

# nolint end

# marginaleffects reads factor(x) in a formula to mean that x has levels.
factor_call <- function(transform) {
  call <- transform$call
  makes_factor <- call_name(call) %in% c("factor", "as.factor", "ordered", "as.ordered")
  if (makes_factor && is.name(call[[2L]])) call("factor", call[[2L]])
}

# A column for each response, for each class, or for the second of two classes.
effect_scale_values <- function(fit, newdata) {
  if (!is_classifier(fit)) {
    return(as.matrix(stats::predict(fit, newdata)))
  }
  classes <- fit$classes[choose_outputs(fit, NULL)]
  stats::predict(fit, newdata, type = "prob")[, classes, drop = FALSE]
}

record_table <- function(model, newdata, mfx) {
  values <- effect_scale_values(model, newdata)
  request <- model[["request"]]
  if (is.null(request)) {
    return(values)
  }
  if (!is.null(request$directions)) {
    # The model is being used again.
    request$tables <- request$directions <- NULL
  }
  if (!is.null(mfx)) {
    request$byfun <- mfx@byfun
  } else if (!is.null(request$read_original)) {
    request$original <- tryCatch(as.data.frame(request$read_original()), error = function(e) NULL)
  }
  request$read_original <- NULL
  table <- list(data = newdata, values = values)
  if (length(request$tables) == 1L && is.null(mfx)) {
    table$values <- windowed_values(model, request$tables[[1L]], table)
  }
  request$tables <- c(request$tables, list(table))
  table$values
}

nudged_values <- function(model, newdata) {
  request <- model$request
  parts <- model$blueprint$parts
  inputs <- c(parts$x$reader$inputs, parts$fixed$reader$inputs)
  side <- Position(
    function(table) identical(.subset(table$data, inputs), .subset(newdata, inputs)),
    request$tables
  )
  if (is.na(side)) {
    abort("{.pkg marginaleffects} changed its rows while finding standard errors.")
  }
  request$tables[[side]]$values + direction_shifts(request$directions, side, model$nudge)
}
