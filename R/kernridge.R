#' Kernel ridge regression
#'
#' Fits \eqn{f(x) = h(x)'b + k(x)'a} with \eqn{a = (K + \lambda W^{-1})^{-1} (y - H b)}, where
#' \eqn{H} holds the unpenalised terms and \eqn{b} is their generalised least squares estimate.
#' Whatever is `NULL` is estimated from the data, so `kernridge(y ~ ., data)` needs no settings.
#' The textbook equation \eqn{k(x)' (K + \lambda I)^{-1} y} is `intercept = FALSE, scale = FALSE`.
#'
#' # Predictors
#' An unordered factor becomes an indicator for each level, so its levels are equally far apart.
#' An ordered one becomes cumulative indicators. Dates are days and times are seconds. `a:b` is a
#' product column. `.` leaves out the variables in `fixed`, whose factors have contrasts as in
#' [lm()].
#'
#' A level without training rows is as far from each known level as those are from each other, so
#' it gets a prediction with a wider interval. In an ordered factor, a declared level keeps its
#' place in the order. A warning names a level that the training factor did not declare. It is an
#' error if the level is in `fixed`, or differs from a known level only in case or spaces.
#'
#' Nothing is converted by guesswork. Numbers or dates that were read as text or as a factor, such
#' as `"1,5"`, `"$1.50"` or `"2024-03-01"`, are an error, and so is an id with a level for nearly
#' every row. To use such a column as labels, write `factor(column)` in the formula, or make it
#' `I(factor(column))` in the data. An id that [kernel_lookup()] reads is a label for other kernels
#' too, even if it is a number.
#'
#' `scale = TRUE` divides numeric columns by their standard deviation. It centres them where that
#' leaves the space of fitted functions unchanged, which is not so for a linear kernel without an
#' intercept. Sparse input gives the same fit as dense, and stays sparse.
#'
#' # Solvers
#' * `"primal"` works on a kernel's explicit features, in time linear in the rows.
#' * `"dual"` factors the kernel matrix.
#' * `"iterative"` reaches the same answer by preconditioned conjugate gradients, and recomputes
#'   the kernel if it does not fit in memory.
#' * `"nystrom"` approximates the kernel through a few thousand centres, in time linear in the rows.
#' * `"auto"` takes the cheapest exact solver up to 50,000 rows, and Nystrom beyond, unless the
#'   primal solver applies or the kernel is linear or cosine on sparse columns. A fit of over
#'   20,000 rows that tunes itself keeps its Nystrom model where that misses little.
#'
#' `print()` says whether a fit is exact. The same call on the same data gives the same model on any
#' machine, up to rounding; only random folds depend on [set.seed()].
#'
#' @param formula A formula or its text, as for [lm()]. The response may be a matrix, such as
#'   `cbind(a, b)`. Its columns share the kernel and its parameters, and each has its own
#'   `lambda`. A factor, character or logical response gives classification.
#' @param data A data frame, list, matrix, table or environment, or [kernridge_shards()].
#' @param x A numeric vector, matrix, data frame or sparse matrix of predictors.
#' @param y A numeric vector or matrix, or a factor.
#' @param kernel A kernel such as [kernel_rbf()], or `NULL` for [the default][kernridge-default].
#' @param lambda A number, zero or more, to add to the kernel's diagonal; it is never multiplied by
#'   the number of rows. Several numbers are candidates to choose among, and `NULL` estimates it.
#'   Each response gets its own. At 0, a singular kernel gives the minimum-norm fit.
#' @param ... Must be empty.
#' @param weights A numeric vector: row i adds `lambda / weights[i]` to the diagonal. A row of
#'   weight 0 counts for nothing. The counts of a table give the fit of its expanded rows; see
#'   [kernridge-repeats].
#' @param subset A logical or index vector: the rows to use.
#' @param na.action A function for rows with missing values. The default is
#'   `getOption("na.action")`.
#' @param fixed Terms that are not penalised: a one-sided formula or, with `x` and `y`, a matrix.
#' @param intercept `TRUE` or `FALSE`: whether to fit an unpenalised intercept. `- 1` in the formula
#'   means `FALSE`.
#' @param scale `TRUE` or `FALSE`: whether to standardise numeric predictors.
#' @param select A string naming what tuning minimises: `"reml"` (restricted likelihood), `"loo"`
#'   (exact leave-one-out error), `"gcv"` (generalised cross-validation) or `"cv"` (error on
#'   `folds`). A [classifier][kernridge_classifier] has its own versions of these, and defaults to
#'   `"loo"`.
#' @param folds A whole number of random folds, or a vector with a fold label for each row, which
#'   is looked up as `weights` is. Giving it implies `select = "cv"`.
#' @param solver A string; see Solvers.
#' @param control A list from [kernridge_control()].
#' @return A list of class `kernridge`, which [saveRDS()] can store. Its `lambda`, `kernel` and
#'   `solver` are those used, with estimates filled in, and `exact` says whether the solver was
#'   exact. Use methods such as [predict()][predict.kernridge] for the rest.
#' @examples
#' fit <- kernridge(mpg ~ ., mtcars)
#' fit
#' predict(fit, mtcars[1:3, ], interval = "prediction")
#'
#' # The textbook equation
#' kernridge(0:3, c(1, 3, 2, 5), kernel_rbf(lengthscale = 1), 0.5, intercept = FALSE, scale = FALSE)
#' @export
kernridge <- function(x, ...) {
  by_formula <- "formula" %in% ...names() || (!missing(x) && is_formula_text(x))
  if (by_formula) UseMethod("kernridge", y ~ 1) else UseMethod("kernridge")
}

#' @rdname kernridge
#' @export
kernridge.formula <- function(
  formula,
  data = NULL,
  kernel = NULL,
  lambda = NULL,
  ...,
  weights,
  subset,
  na.action = NULL, # nolint: object_name_linter.
  fixed = NULL,
  intercept = TRUE,
  scale = TRUE,
  select = c("reml", "loo", "gcv", "cv"),
  folds = 10,
  solver = c("auto", "primal", "dual", "iterative", "nystrom"),
  control = kernridge_control()
) {
  check_no_dots(...)
  call <- match.call()
  formula <- as_model_formula(formula, parent.frame())
  fixed <- as_model_formula(fixed, parent.frame())
  settings <- new_settings(
    kernel, lambda, scale, if (!missing(select)) select, solver, control, call
  )
  extras <- list(weights = call[["weights"]], subset = call[["subset"]], folds = call[["folds"]])
  if (missing(intercept)) {
    intercept <- NULL
  }
  if (inherits(data, "kernridge_shards")) {
    ids <- settings$ids
    request <- new_shard_request(formula, extras, parent.frame(), na.action, fixed, intercept, ids)
    return(fit_shards(data, request, settings))
  }
  design <- design_from_formula(
    formula, data, extras, parent.frame(), na.action, fixed, intercept, settings$ids
  )
  fit_design(design, settings)
}

#' @rdname kernridge
#' @export
kernridge.default <- function(
  x,
  y,
  kernel = NULL,
  lambda = NULL,
  ...,
  weights = NULL,
  subset = NULL,
  na.action = NULL, # nolint: object_name_linter.
  fixed = NULL,
  intercept = TRUE,
  scale = TRUE,
  select = c("reml", "loo", "gcv", "cv"),
  folds = 10,
  solver = c("auto", "primal", "dual", "iterative", "nystrom"),
  control = kernridge_control()
) {
  if (missing(x) || missing(y) || inherits(y, "formula") || inherits(x, "kernridge_shards")) {
    abort("Call {.code kernridge(formula, data)} or {.code kernridge(x, y)}.")
  }
  check_no_dots(...)
  settings <- new_settings(
    kernel, lambda, scale, if (!missing(select)) select, solver, control, match.call()
  )
  extras <- list(weights = weights, subset = subset, folds = if (!missing(folds)) folds)
  fit_design(design_from_xy(x, y, extras, na.action, fixed, intercept, settings$ids), settings)
}

# The checked arguments. `select` is NULL unless the user gave it.
new_settings <- function(kernel, lambda, scale, select, solver, control, call) {
  check_number(lambda, min = 0, allow_null = TRUE, allow_vector = TRUE)
  check_flag(scale)
  flat <- if (!is.null(kernel)) flatten_kernel(as_kernel(kernel))
  call[[1L]] <- quote(kernridge)
  list(
    flat = flat,
    ids = kernel_ids(flat),
    scale = scale,
    call = without_data(call),
    lambda = if (length(lambda) > 1L) sort(unique(as.double(lambda))) else unname(lambda),
    select = if (!is.null(select)) check_choice(select, c("reml", "loo", "gcv", "cv")),
    solver = check_choice(solver, c("auto", "primal", "dual", "iterative", "nystrom")),
    control = check_control(control)
  )
}

# Larger settings hold data, as the matrix of a lookup kernel does.
max_setting_bytes <- 2^15

# do.call() writes values into the call. A fit keeps settings, and a placeholder for other values.
without_data <- function(call) {
  for (name in names(call)[-1L]) {
    value <- call[[name]]
    if (inherits(value, "formula") && is.null(environment(value)$.kernridge_captured)) {
      call[[name]] <- `attributes<-`(value, NULL) # Its environment may hold anything.
    } else if (!is.language(value) && !is_setting(value, name)) {
      call[[name]] <- placeholder(name)
    }
  }
  call
}

is_setting <- function(value, name) {
  if (name %in% c("kernel", "lambda", "control", "select", "solver")) {
    return(utils::object.size(value) <= max_setting_bytes && !is.function(value))
  }
  if (is.function(value)) {
    return(isNamespace(environment(value)))
  }
  is.null(value) || (is.atomic(value) && length(value) == 1L)
}

placeholder <- function(name) as.name(paste0("<", name, ">"))
