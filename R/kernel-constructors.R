#' Kernels of the distance between rows
#'
#' With \eqn{r = |x - z| / } `lengthscale`:
#' * `kernel_rbf()` is the Gaussian kernel \eqn{\exp(-r^2 / 2)}, or
#'   \eqn{\exp(-\gamma |x - z|^2)}. It gives very smooth functions.
#' * `kernel_matern()` is \eqn{\exp(-s)}, \eqn{(1 + s) \exp(-s)} or
#'   \eqn{(1 + s + s^2 / 3) \exp(-s)}, in \eqn{s = \sqrt{2 \nu} r}, for `nu` of 0.5, 1.5 or 2.5.
#' * `kernel_laplace()` is \eqn{\exp(-\sum_j |x_j - z_j| / } `lengthscale`\eqn{)}, as in
#'   scikit-learn. kernlab's `laplacedot` is `kernel_matern(nu = 0.5)`.
#' * `kernel_rational_quadratic()` is \eqn{(1 + r^2 / (2 \alpha))^{-\alpha}}.
#' * `kernel_periodic()` is \eqn{\exp(-2 \sum_j \sin^2(\pi (x_j - z_j) / } `period`\eqn{) / }
#'   `lengthscale`\eqn{^2)}. It reads its columns unscaled, so `period` is in their own units:
#'   days for a date, and seconds for a time.
#'
#' [kernridge()] estimates any parameter that is `NULL`.
#'
#' @param lengthscale A positive number, a vector with one for each predictor (matched by name if
#'   it has names), or `NULL`. Under `scale = TRUE` it is in standard deviations.
#' @param gamma A positive number or `NULL`: another way to give the width,
#'   `1 / (2 * lengthscale^2)`.
#' @param ard `TRUE` or `FALSE`: whether to estimate a length scale for each predictor. A factor is
#'   one predictor.
#' @param nu 0.5, 1.5, 2.5 or `NULL`: the smoothness.
#' @param alpha A positive number or `NULL`: small values mix many length scales.
#' @param period A positive number, a vector with one for each predictor, or `NULL`.
#' @param columns A character or integer vector: the predictors that the kernel reads. The default
#'   is all of them.
#' @return A kernel, which can be added to and multiplied by others; see [kernel_sum()].
#' @family kernels
#' @examples
#' kernridge(mpg ~ wt + hp, mtcars, kernel = kernel_matern(ard = TRUE))$kernel
#' kernel_matrix(kernel_rbf(lengthscale = 2), 1:3)
#' @export
kernel_rbf <- function(lengthscale = NULL, gamma = NULL, ard = FALSE, columns = NULL) {
  if (!is.null(gamma)) {
    if (!is.null(lengthscale)) abort("Give {.arg lengthscale} or {.arg gamma}, not both.")
    check_positive(gamma, allow_vector = TRUE)
    return(new_distance_kernel("rbf", columns, 1 / sqrt(2 * gamma), ard, gamma = gamma))
  }
  new_distance_kernel("rbf", columns, lengthscale, ard)
}

#' @rdname kernel_rbf
#' @export
kernel_matern <- function(lengthscale = NULL, nu = 1.5, ard = FALSE, columns = NULL) {
  check_positive(nu)
  if (!is.null(nu) && !nu %in% c(0.5, 1.5, 2.5)) {
    abort("{.arg nu} must be 0.5, 1.5, 2.5 or NULL, not {describe_value(nu)}.")
  }
  new_distance_kernel("matern", columns, lengthscale, ard, nu = nu)
}

#' @rdname kernel_rbf
#' @export
kernel_laplace <- function(lengthscale = NULL, ard = FALSE, columns = NULL) {
  new_distance_kernel("laplace", columns, lengthscale, ard)
}

#' @rdname kernel_rbf
#' @export
kernel_rational_quadratic <- function(lengthscale = NULL, alpha = 1, ard = FALSE, columns = NULL) {
  check_positive(alpha)
  new_distance_kernel("rational_quadratic", columns, lengthscale, ard, alpha = alpha)
}

#' @rdname kernel_rbf
#' @export
kernel_periodic <- function(period, lengthscale = NULL, columns = NULL) {
  if (missing(period)) abort("{.arg period} is missing. Give a number, or NULL to estimate it.")
  check_positive(period, allow_vector = TRUE)
  new_distance_kernel("periodic", columns, lengthscale, FALSE, period = period)
}

#' Kernels of the inner product of rows
#'
#' * `kernel_linear()` is \eqn{x'z + } `offset`: ridge regression.
#' * `kernel_polynomial()` is \eqn{(\gamma x'z + } `offset`\eqn{)} to the power `degree`.
#' * `kernel_cosine()` is \eqn{x'z / (|x| |z|)}, and 0 for a row of zeros.
#' * `kernel_tanimoto()` is \eqn{x'z / (x'x + z'z - x'z)}, and 1 between rows of zeros.
#' * `kernel_features()` is \eqn{\phi(x)'\phi(z)}.
#'
#' The last three read their columns unscaled. All but Tanimoto have finitely many features, so
#' the primal solver can fit them in time linear in the rows. [kernridge()] estimates any parameter
#' that is `NULL`.
#'
#' @param offset A number, zero or more, or `NULL`.
#' @param degree A whole number from 1 to 100, or `NULL` to choose among 1 to 4.
#' @param gamma A positive number or `NULL`.
#' @param phi A function that maps a matrix of rows to a matrix of features, row by row.
#' @inheritParams kernel_rbf
#' @inherit kernel_rbf return
#' @family kernels
#' @examples
#' fit <- kernridge(mpg ~ wt + hp, mtcars, kernel = kernel_linear(), lambda = 0)
#' coef(fit, type = "primal")
#' feature_matrix(kernel_features(function(x) cbind(x^2, x, 1)), 0:2)
#' @export
kernel_linear <- function(offset = 0, columns = NULL) {
  check_number(offset, min = 0, allow_null = TRUE)
  new_kernel("linear", columns, offset = offset)
}

#' @rdname kernel_linear
#' @export
kernel_polynomial <- function(degree = 2, gamma = 1, offset = 1, columns = NULL) {
  check_number(degree, min = 1, max = 100, whole = TRUE, allow_null = TRUE)
  check_positive(gamma)
  check_number(offset, min = 0, allow_null = TRUE)
  new_kernel("polynomial", columns, degree = degree, gamma = gamma, offset = offset)
}

#' @rdname kernel_linear
#' @export
kernel_cosine <- function(columns = NULL) new_kernel("cosine", columns)

#' @rdname kernel_linear
#' @export
kernel_tanimoto <- function(columns = NULL) new_kernel("tanimoto", columns)

#' @rdname kernel_linear
#' @export
kernel_features <- function(phi, columns = NULL) {
  new_kernel("features", columns, phi = portable_function(phi))
}

#' Kernels that you supply
#'
#' * `kernel_function()` calls an R function on blocks of unscaled rows, on the main thread.
#' * `kernel_precomputed()` takes the kernel matrix itself as `x`. `newdata` is then the kernel
#'   between new rows and all training rows, and standard errors need the new rows' own kernel
#'   values as `diagonal`.
#' * `kernel_lookup()` indexes a matrix, such as a kinship or graph kernel, by an id column.
#'   Ids are matched as text, so they may be strings, factors or numbers. Any id in `K` can be
#'   predicted, with or without a response. Another kernel reads the id column only if it names it.
#'
#' [kernridge()] refuses a kernel that is not symmetric and positive semi-definite.
#'
#' @param f A function `f(x, z)` that returns the `nrow(x)` by `nrow(z)` kernel matrix for two
#'   matrices of rows, or a kernel object from kernlab.
#' @param K A symmetric numeric matrix whose row names are the ids.
#' @param columns A character or integer vector: the predictors that the kernel reads. For
#'   `kernel_lookup()`, the name of the id column.
#' @inherit kernel_rbf return
#' @family kernels
#' @examples
#' brownian <- kernel_function(function(x, z) outer(x[, 1], z[, 1], pmin))
#' kernridge(dist ~ speed, cars, kernel = brownian)
#'
#' gram <- kernel_matrix(kernel_rbf(lengthscale = 10), cars$speed)
#' fit <- kernridge(gram[1:40, 1:40], cars$dist[1:40], kernel = kernel_precomputed())
#' predict(fit, gram[41:50, 1:40])
#'
#' # Four relatives, of whom the last has no response
#' kinship <- 0.5^abs(outer(1:4, 1:4, "-"))
#' rownames(kinship) <- c("a", "b", "c", "d")
#' trial <- data.frame(line = c("a", "a", "b", "c"), yield = c(4.1, 4.4, 5.2, 6.3))
#' fit <- kernridge(yield ~ line, trial, kernel = kernel_lookup(kinship, "line"), lambda = 0.5)
#' predict(fit, data.frame(line = "d"))
#' @export
kernel_function <- function(f, columns = NULL) {
  new_kernel("function", columns, f = if (isS4(f) && is.function(f)) f else portable_function(f))
}

#' @rdname kernel_function
#' @export
kernel_precomputed <- function() new_kernel("precomputed", NULL)

#' @rdname kernel_function
#' @export
kernel_lookup <- function(K, columns) { # nolint: object_name_linter.
  if (missing(columns) || !is.character(columns) || length(columns) != 1L) {
    abort("{.arg columns} must be the name of one id column.")
  }
  new_kernel("lookup", columns, K = as_lookup_table(K))
}

new_kernel <- function(type, columns, ...) {
  if (!is.null(columns)) {
    if (!is.character(columns)) check_number(columns, min = 1, whole = TRUE, allow_vector = TRUE)
    if (length(columns) == 0L || anyNA(columns) || anyDuplicated(columns) > 0L) {
      abort("{.arg columns} must name one or more predictors, each once.")
    }
  }
  kernel <- list(type = type, ..., columns = columns)
  class(kernel) <- "kernridge_kernel"
  kernel
}

new_distance_kernel <- function(type, columns, lengthscale, ard, ...) {
  check_positive(lengthscale, allow_vector = TRUE)
  check_flag(ard)
  if (ard && length(lengthscale) == 1L && is.null(names(lengthscale))) {
    abort(c(
      "{.code ard = TRUE} estimates the length scales, but one was given.",
      i = "Leave out {.arg ard}, or the length scale."
    ))
  }
  new_kernel(type, columns, lengthscale = lengthscale, ..., ard = ard)
}

check_positive <- function(x, allow_vector = FALSE, arg = deparse(substitute(x))) {
  check_number(x, 0, exclusive = TRUE, allow_null = TRUE, allow_vector = allow_vector, arg = arg)
}

# A copy that holds what the function uses, and not the rest of its environment.
portable_function <- function(f, arg = deparse(substitute(f))) {
  if (!is.function(f)) abort("{.arg {arg}} must be a function, not {describe_value(f)}.")
  detach_value(f)
}

as_lookup_table <- function(table) {
  if (is.data.frame(table) || isS4(table)) table <- as.matrix(table)
  check_kernel_table(table, "K")
  ids <- rownames(table) %||% colnames(table)
  if (is.null(ids) || anyNA(ids) || anyDuplicated(ids) > 0L) {
    abort("{.arg K} must have a different row name for each id.")
  }
  if (!is.null(colnames(table)) && !identical(colnames(table), ids)) {
    if (!setequal(colnames(table), ids)) abort("{.arg K} must have the same row and column names.")
    table <- table[, match(ids, colnames(table)), drop = FALSE]
  }
  storage.mode(table) <- "double"
  dimnames(table) <- list(ids, ids)
  table
}

check_kernel_table <- function(table, arg) {
  if (!is.matrix(table) || !is.numeric(table) || nrow(table) != ncol(table)) {
    abort("{.arg {arg}} must be a square numeric matrix of kernel values.")
  }
  if (length(table) == 0L || !all_finite(table)) {
    abort("{.arg {arg}} must hold finite kernel values, with none missing.")
  }
}
