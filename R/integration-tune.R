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
  values <- predict_penalties(object$fit, engine_rows(new_data, object), penalty)
  n <- nrow(values[[1L]])
  values <- do.call(rbind, values)
  columns <- if (type == "class") {
    classes <- factor(likeliest_class(values), object$lvl, ordered = isTRUE(object$ordered))
    list(.pred_class = classes)
  } else {
    suffixed_columns(values, ".pred")
  }
  columns <- c(list(penalty = rep(unname(penalty), each = n)), columns)
  row <- new_factor(rep(seq_len(n), length(penalty)), as.character(seq_len(n)))
  prototype <- as_tidy(columns, length(penalty))
  as_tidy(list(.pred = cpp_nested_tables(lapply(columns, split.default, row), prototype, n)), n)
}

#' @exportS3Method parsnip::multi_predict "_kernridge_classifier"
multi_predict._kernridge_classifier <- multi_predict._kernridge

# parsnip would turn a table with a sparse column into a matrix, which fails if it has a factor too.
#' @exportS3Method stats::predict "_kernridge"
predict._kernridge <- function(object, new_data, ...) {
  if (is.data.frame(new_data) && !all(vapply(new_data, is.numeric, NA))) {
    sparse <- vapply(new_data, sparsevctrs::is_sparse_vector, NA)
    new_data[sparse] <- lapply(new_data[sparse], function(column) column[])
  }
  parsnip::predict.model_fit(object, new_data, ...)
}

#' @exportS3Method stats::predict "_kernridge_classifier"
predict._kernridge_classifier <- predict._kernridge

# One row for each setting of the other parameters, at its middle penalty.
#' @exportS3Method generics::min_grid
min_grid.kernel_ridge <- function(x, grid, ...) {
  tuned <- generics::tune_args(x)
  id <- intersect(tuned$id[tuned$name == "penalty"], names(grid))
  if (length(id) == 0L) {
    return(as_tidy(c(grid, list(.submodels = rep(list(list()), nrow(grid)))), nrow(grid)))
  }
  groups <- penalty_groups(grid, id)
  fitted <- vapply(groups, `[[`, 0L, 1L)
  submodels <- lapply(groups, function(rows) {
    if (length(rows) == 1L) list() else stats::setNames(list(grid[[id]][rows[-1L]]), id)
  })
  as_tidy(c(lapply(grid, `[`, fitted), list(.submodels = submodels)), length(fitted))
}

# nolint end
