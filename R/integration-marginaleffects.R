#' Using marginaleffects
#'
#' The predictions, comparisons, slopes and plots of marginaleffects, version 1.0.0 or later, work
#' on a fit from [kernridge()] with no setup. So does `inferences(method = "simulation")`. A
#' classifier gives the probability of its second class, or of each `group` if it has more than two.
#' Several responses are also told apart by `group`.
#'
#' # Standard errors
#' marginaleffects needs a model with coefficients, so it is given the posterior's leading
#' directions. There are `getOption("kernridge.max_quantities", 500)` of them, and a few to spare.
#' More are slower and more accurate. They have no meaning one by one, so give `hypotheses()` a
#' result and not the fit.
#'
#' * At any rows, each row's prediction, slope or difference, and their means, have standard errors
#'   within 2% of those of [predict.kernridge()] and [average_effects()]. To average with the fit's
#'   weights, as that does, give `wts = TRUE`.
#' * Other combinations, such as means by group, are as accurate with a smooth kernel and a few
#'   predictors. With a rough kernel or many relevant predictors they are approximate, and
#'   `predict(covariance = TRUE)` is exact.
#'
#' Intervals are a little narrower than ours, because marginaleffects uses normal quantiles unless
#' it is given `df`. Sandwich estimators do not apply.
#'
#' # Slopes of rough functions
#' A kernel with a Laplace or Matern 1/2 part, as the default may have, describes functions that
#' have no derivative. Their slopes and elasticities are taken across the window that
#' [average_effects()] uses, unless you give a larger `eps` than the default.
#'
#' # Limits
#' A fit keeps only the variables that it reads, so give `newdata` to group or weight by others. A
#' model with fixed terms must be given as a formula. For standard errors from a parsnip fit, pass
#' its `extract_fit_engine()`. Standard errors take 4 kB for each row and effect, so give a large
#' fit a sample as `newdata`.
#'
#' @examplesIf requireNamespace("marginaleffects", quietly = TRUE)
#' fit <- kernridge(mpg ~ wt + hp + am, mtcars)
#' marginaleffects::avg_slopes(fit)
#' marginaleffects::predictions(fit, newdata = marginaleffects::datagrid(wt = c(2, 7)))
#' @name kernridge-marginaleffects
NULL

# The coefficients are the posterior's directions (see posterior-directions.R). They are centred
# here instead of at 0, because marginaleffects takes steps in proportion to a coefficient's size.
direction_origin <- 2^13

# nolint start: object_name_linter, object_length_linter.

#' @exportS3Method marginaleffects::get_coef
get_coef.kernridge <- function(model, ...) {
  coefficients <- direction_origin + (model[["draw"]] %||% numeric(direction_count()))
  stats::setNames(coefficients, paste0("direction", seq_along(coefficients)))
}

#' @exportS3Method marginaleffects::set_coef
set_coef.kernridge <- function(model, coefs, ...) {
  model$draw <- unname(coefs) - direction_origin
  model
}

#' @exportS3Method marginaleffects::get_vcov
get_vcov.kernridge <- function(model, vcov = NULL, ...) {
  if (isFALSE(vcov)) {
    return(NULL)
  }
  if (!is.null(vcov) && !isTRUE(vcov)) {
    abort("{.arg vcov} must be TRUE or FALSE for a kernel model, not {describe_value(vcov)}.")
  }
  names <- names(get_coef.kernridge(model))
  structure(diag(length(names)), dimnames = list(names, names))
}

#' @exportS3Method marginaleffects::get_predict
get_predict.kernridge <- function(model, newdata = NULL, type = "response", ...) {
  check_choice(type %||% "response", c("response", if (is_classifier(model)) "probs"), "type")
  newdata <- newdata %||% training_table(model)
  draw <- model[["draw"]]
  table <- predicted_table(model, newdata, uncertain = any(draw != 0))
  values <- table$values
  if (any(draw != 0)) {
    values[table$complete, ] <- move_outputs(model, values[table$complete, ], table$loadings, draw)
  }
  n <- nrow(values)
  ids <- newdata[["rowid"]] %||% seq_len(n)
  result <- list(rowid = rep(ids, ncol(values)), estimate = c(values))
  if (ncol(values) > 1L) {
    result$group <- new_factor(c(col(values)), output_names(model))
  }
  new_data_frame(result, length(values))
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

# One formula with every variable, fixed ones too, from which insight finds the rest.
# marginaleffects reads factor(x) in it to mean that the number x has levels.
#' @exportS3Method insight::find_formula
find_formula.kernridge <- function(x, ...) {
  variables <- list_variables(x)
  terms <- c(
    lapply(unique(variables$input), as.name),
    lapply(variables$input[variables$kind == "stepped"], function(v) call("factor", as.name(v)))
  )
  right <- sum_of_terms(terms)
  left <- x$blueprint$formula[[2L]] %||% as.name(response_columns(x$blueprint)[[1L]])
  formula <- structure(call("~", left, right %||% 1), class = "formula", .Environment = baseenv())
  structure(list(conditional = formula), class = c("insight_formula", "list"))
}

# nolint end

# Outputs move on the scale of their intervals, and so stay within their limits.
move_outputs <- function(fit, values, loadings, draw) {
  moved <- which(draw != 0)
  if (length(moved) < length(draw)) {
    loadings <- loadings[, moved, drop = FALSE]
  }
  shifts <- drop(loadings %*% draw[moved])
  scale <- fit_family(fit)$scale
  link <- scale$linkfun(values)
  values + (scale$linkinv(link + shifts / scale$mu.eta(link)) - scale$linkinv(link))
}
