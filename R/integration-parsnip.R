#' Kernel ridge regression for tidymodels
#'
#' `kernel_ridge()` is a parsnip model for regression and classification, fitted by [kernridge()].
#' Arguments that are left out are estimated from the data, and any can be marked with `tune()`.
#'
#' # Fitting and prediction
#' Predictors need no dummy variables or normalisation. Case weights are the `weights` of
#' [kernridge()], and its other arguments, such as `select`, `scale` and `control`, go in
#' `set_engine()`, where `subset` and `folds` may name columns that reach the model. A column wins
#' over an object of the same name.
#'
#' A sparse matrix, or a table with sparse columns such as a recipe makes, stays sparse if all the
#' predictors are numeric and the formula only lists them, as `y ~ .` does.
#'
#' The prediction types are `"numeric"`, `"conf_int"` and `"pred_int"` for regression, and
#' `"class"`, `"prob"` and `"conf_int"` for classification, and `"raw"`.
#'
#' # Grids of penalties
#' `tune_grid()` fits once for each length scale and kernel, at the middle penalty of its grid, and
#' `multi_predict()` gives the other penalties from that fit. They equal separate fits with the same
#' kernel parameters, to about seven digits.
#'
#' Kernel parameters that are left to tune themselves are estimated once, at the fit's own penalty,
#' and then held. A separate fit, such as `last_fit()`, estimates them for its own penalty, so it
#' can differ a little from the grid's. Tune `lengthscale` too if the two must agree. A Nystrom fit
#' likewise keeps its centres.
#'
#' @param mode A string: `"regression"`, `"classification"` or `"unknown"`.
#' @param penalty A number, zero or more: the `lambda` of [kernridge()]. It is tuned from 1e-4 to
#'   10. For `multi_predict()`, a vector.
#' @param lengthscale A positive number, in standard deviations of the predictors. It fills each
#'   length scale that `kernel` leaves open.
#' @param kernel A kernel such as [kernel_matern()], or a string: `"rbf"`, `"matern"`, `"laplace"`,
#'   `"rational_quadratic"`, `"linear"`, `"polynomial"`, `"cosine"` or `"tanimoto"`. The default is
#'   `"rbf"` with a `lengthscale`, and otherwise a kernel chosen from the data.
#' @param engine The string `"kernridge"`.
#' @param object A model specification or, for `multi_predict()`, a parsnip fit.
#' @param parameters A one-row data frame or a named list of main arguments to update.
#' @param fresh `TRUE` or `FALSE`: whether to replace all arguments instead of modifying them.
#' @param new_data A data frame or sparse matrix of new rows.
#' @param type A string: `"numeric"`, `"class"` or `"prob"`. The default suits the mode.
#' @param ... For `update()`, engine arguments. For `multi_predict()`, it must be empty.
#' @return A model specification. `multi_predict()` returns a tibble whose list column `.pred` has,
#'   for each row, a tibble of the penalties and their predictions.
#' @seealso [param_lengthscale()], and `vignette("frameworks", "kernridge")`.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' spec <- kernel_ridge("regression", penalty = 0.1, lengthscale = 3)
#' fit <- parsnip::fit(spec, mpg ~ ., mtcars)
#' predict(fit, mtcars[1:3, ], type = "pred_int")
#' parsnip::multi_predict(fit, mtcars[1, ], penalty = c(0.01, 1))$.pred
#' @export
kernel_ridge <- function(
  mode = "unknown",
  penalty = NULL,
  lengthscale = NULL,
  kernel = NULL,
  engine = "kernridge"
) {
  check_installed("parsnip", "kernel_ridge")
  parsnip::new_model_spec(
    "kernel_ridge",
    args = list(
      penalty = rlang::enquo(penalty),
      lengthscale = rlang::enquo(lengthscale),
      kernel = rlang::enquo(kernel)
    ),
    eng_args = NULL,
    mode = mode,
    user_specified_mode = !missing(mode),
    method = NULL,
    engine = engine,
    user_specified_engine = !missing(engine)
  )
}

#' @rdname kernel_ridge
#' @importFrom stats update
#' @export
update.kernel_ridge <- function(
  object,
  parameters = NULL,
  penalty = NULL,
  lengthscale = NULL,
  kernel = NULL,
  fresh = FALSE,
  ...
) {
  arguments <- list(
    penalty = rlang::enquo(penalty),
    lengthscale = rlang::enquo(lengthscale),
    kernel = rlang::enquo(kernel)
  )
  parsnip::update_spec(object, parameters, arguments, fresh, "kernel_ridge", ...)
}

#' @export
print.kernel_ridge <- function(x, ...) {
  parsnip::print_model_spec(x, desc = "Kernel Ridge", ...)
}

# parsnip evaluates each argument that is a quosure where it was written, without the data. Inside
# parentheses, `subset` and `folds` reach the engine as they are.
#' @exportS3Method parsnip::translate
translate.kernel_ridge <- function(x, engine = x$engine, ...) { # nolint: object_name_linter.
  x <- NextMethod()
  for (name in intersect(names(x$method$fit$args), c("subset", "folds"))) {
    argument <- x$method$fit$args[[name]]
    if (rlang::is_quosure(argument)) x$method$fit$args[[name]] <- call("(", argument)
  }
  x
}

#' The engine behind `kernel_ridge()`
#'
#' parsnip calls this function. Use [kernridge()] or [kernel_ridge()] instead.
#'
#' @inheritParams kernridge
#' @inheritParams kernel_ridge
#' @param ... Other arguments of [kernridge()].
#' @return A fit, as from [kernridge()].
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' kernridge_engine(mpg ~ wt, mtcars, lambda = 0.1, lengthscale = 2, kernel = "matern")
#' @keywords internal
#' @export
kernridge_engine <- function(
  formula,
  data,
  weights = NULL,
  lambda = NULL,
  lengthscale = NULL,
  kernel = NULL,
  subset = NULL,
  folds = NULL,
  ...
) {
  # A column stays a name, so that `.` leaves out the folds.
  by_row <- lapply(list(subset = rlang::enquo(subset), folds = rlang::enquo(folds)), function(arg) {
    expr <- rlang::quo_squash(arg)
    while (rlang::is_call(expr, "(")) expr <- expr[[2L]]
    if (is.name(expr) && as.character(expr) %in% names(data)) expr else rlang::eval_tidy(arg, data)
  })
  others <- list(
    kernel = framework_kernel(kernel, lengthscale), lambda = lambda, weights = weights, ...
  )
  columns <- if (is.null(others[["fixed"]])) sparse_predictors(formula, data, by_row$folds)
  if (is.null(columns)) {
    return(fit_with_values(c(list(formula, data), others, by_row)))
  }
  x <- sparsevctrs::coerce_to_sparse_matrix(data[columns])
  y <- eval(formula[[2L]], data, environment(formula))
  by_row <- lapply(by_row, function(arg) if (is.name(arg)) data[[as.character(arg)]] else arg)
  fit_with_values(c(list(x, y), others, by_row))
}

# The names of the predictors, if some are sparse, all are numeric and the formula only lists them.
sparse_predictors <- function(formula, data, folds) {
  listed <- all.vars(formula[[3L]])
  plain_sum <- sum_of_terms(lapply(listed, as.name))
  if (!identical(plain_sum, formula[[3L]]) || !all(listed %in% c(".", names(data)))) {
    return(NULL)
  }
  if ("." %in% listed) {
    rest <- setdiff(names(data), outside_dot(formula[[2L]], folds, environment(formula)))
    listed <- union(rest, setdiff(listed, "."))
  }
  plain <- vapply(data[listed], function(column) is.numeric(column) && is.null(dim(column)), NA)
  if (all(plain) && sparsevctrs::has_sparse_elements(data[listed])) listed
}
