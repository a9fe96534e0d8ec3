#' Kernel ridge regression for tidymodels
#'
#' `kernel_ridge()` is a parsnip model for regression and classification, fitted by [kernridge()].
#' Arguments that are left out are estimated from the data, and any can be marked with `tune()`.
#'
#' # Fitting and prediction
#' Predictors need no dummy variables or normalisation. Case weights are the `weights` of
#' [kernridge()], and its other arguments, such as `select`, `scale` and `control`, go in
#' `set_engine()`. The prediction types are `"numeric"`, `"conf_int"` and `"pred_int"` for
#' regression, `"class"`, `"prob"` and `"conf_int"` for classification, and `"raw"`.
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
#' @param new_data A data frame of new rows.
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

#' The engine behind `kernel_ridge()`
#'
#' parsnip calls this function. Use [kernridge()] or [kernel_ridge()] instead.
#'
#' @inheritParams kernridge
#' @inheritParams kernel_ridge
#' @param ... Other arguments of [kernridge()].
#' @return A fit, as from [kernridge()].
#' @examples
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
  ...
) {
  kernel <- framework_kernel(kernel, lengthscale)
  fit_with_values(list(formula, data, kernel = kernel, lambda = lambda, weights = weights, ...))
}

#' Tuning parameters for `kernel_ridge()`
#'
#' The dials parameters behind `lengthscale = tune()` and `kernel = tune()`.
#'
#' @param range Two numbers: the least and greatest length scale, on the scale of `trans`. The
#'   default, 0.3 to 32 standard deviations, suits up to a few hundred predictors.
#' @param trans A transformation from the scales package, or `NULL` for none. The default is log10.
#' @param values A character vector of the kernel names in [kernel_ridge()].
#' @return A dials parameter.
#' @examplesIf requireNamespace("dials", quietly = TRUE)
#' dials::grid_regular(param_lengthscale(), param_kernel(c("rbf", "matern")), levels = 3)
#' @export
param_lengthscale <- function(range = c(-0.5, 1.5), trans = dials::penalty()$trans) {
  check_installed("dials", "param_lengthscale")
  dials::new_quant_param(
    type = "double",
    range = range,
    inclusive = c(TRUE, TRUE),
    trans = trans,
    label = c(lengthscale = "Length Scale")
  )
}

#' @rdname param_lengthscale
#' @export
param_kernel <- function(values = c("rbf", "matern", "laplace", "rational_quadratic")) {
  check_installed("dials", "param_kernel")
  dials::new_qual_param(type = "character", values = values, label = c(kernel = "Kernel"))
}

# nolint start: object_name_linter, object_length_linter.

#' @rdname kernel_ridge
#' @exportS3Method parsnip::multi_predict "_kernridge"
multi_predict._kernridge <- function(object, new_data, type = NULL, penalty = NULL, ...) {
  check_no_dots(...)
  if (inherits(object$fit, "butchered_kernridge")) {
    abort("Other penalties need the training data, which {.pkg butcher} has removed.")
  }
  types <- if (object$spec$mode == "regression") "numeric" else c("class", "prob")
  type <- check_choice(type %||% types, types, "type")
  penalty <- penalty %||% unique(object$fit[["lambda"]])
  values <- predict_penalties(object$fit, new_data, penalty)
  n <- nrow(values[[1L]])
  columns <- prediction_columns(do.call(rbind, values), type, object)
  columns <- c(list(penalty = rep(unname(penalty), each = n)), columns)
  row <- new_factor(rep(seq_len(n), length(penalty)), as.character(seq_len(n)))
  prototype <- as_tidy(columns, length(penalty))
  as_tidy(list(.pred = cpp_nested_tables(lapply(columns, split.default, row), prototype, n)), n)
}

#' @exportS3Method parsnip::multi_predict "_kernridge_classifier"
multi_predict._kernridge_classifier <- multi_predict._kernridge

# One row for each setting of the other parameters, at its middle penalty.
#' @exportS3Method generics::min_grid
min_grid.kernel_ridge <- function(x, grid, ...) {
  tuned <- generics::tune_args(x)
  id <- intersect(tuned$id[tuned$name == "penalty"], names(grid))
  if (length(id) == 0L) {
    return(as_tidy(c(grid, list(.submodels = rep(list(list()), nrow(grid)))), nrow(grid)))
  }
  groups <- unname(split(seq_len(nrow(grid)), group_numbers(grid[names(grid) != id])))
  fitted <- vapply(groups, function(rows) rows[[central_position(grid[[id]][rows])]], 0L)
  submodels <- lapply(seq_along(groups), function(g) {
    others <- setdiff(groups[[g]], fitted[[g]])
    if (length(others) == 0L) list() else stats::setNames(list(grid[[id]][others]), id)
  })
  as_tidy(c(lapply(grid, `[`, fitted), list(.submodels = submodels)), length(fitted))
}

# nolint end

# A list of columns with parsnip's names.
prediction_columns <- function(values, type, object) {
  if (type == "class") {
    classes <- factor(likeliest_class(values), object$lvl, ordered = isTRUE(object$ordered))
    return(list(.pred_class = classes))
  }
  suffixed_columns(values, ".pred")
}
