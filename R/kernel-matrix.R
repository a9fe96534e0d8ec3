#' Evaluate a kernel
#'
#' `kernel_matrix()` gives the kernel between the rows of `x` and of `z`. `feature_matrix()` gives
#' features \eqn{\Phi} with \eqn{K = \Phi \Phi'}, for a kernel that has finitely many. Both take
#' the inputs as they are, without scaling.
#'
#' @param kernel A kernel with all of its parameters given, such as `fit$kernel`.
#' @param x,z A numeric vector, matrix, data frame or sparse matrix, with a row for each point.
#' @param control A list from [kernridge_control()].
#' @return A numeric matrix with a row for each row of `x`.
#' @family kernels
#' @examples
#' quadratic <- kernel_polynomial(degree = 2)
#' kernel_matrix(quadratic, 0:2)
#' tcrossprod(feature_matrix(quadratic, 0:2))
#' @export
kernel_matrix <- function(kernel, x, z = x, control = kernridge_control()) {
  symmetric <- missing(z)
  given <- plan_as_given(kernel, x)
  other <- if (!symmetric) encode_new(given$blueprint, z)
  if (!is.null(other$complete)) {
    abort("{.arg z} has missing values.")
  }
  with_run(check_control(control), function(run) {
    entries <- as.double(nrow(given$x)) * nrow((other %||% given)$x)
    check_memory(8 * entries, run, "The kernel matrix", "Ask for fewer rows at a time.")
    right <- if (!symmetric) plan_points(given$plan, other$x)
    values <- cpp_kernel_matrix(
      kernel_spec(given$plan, plan_points(given$plan, given$x), right),
      run
    )
    names <- list(given$row_names, (other %||% given)$row_names)
    if (any(vapply(names, is.character, NA))) {
      dimnames(values) <- names
    }
    values
  })
}

#' @rdname kernel_matrix
#' @export
feature_matrix <- function(kernel, x, control = kernridge_control()) {
  given <- plan_as_given(kernel, x)
  count <- feature_count(given$plan)
  if (is.infinite(count)) {
    abort(c(
      "{.code {format(kernel)}} has no finite set of features.",
      i = "Use {.fn kernel_matrix}."
    ))
  }
  bytes <- 3 * 8 * count * nrow(given$x)
  check_memory(bytes, check_control(control), "The feature matrix", "Use `kernel_matrix()`.")
  features <- plan_features(given$plan, given$x)
  rownames(features) <- given$row_names
  features[, !is_spare(colnames(features)), drop = FALSE]
}

plan_as_given <- function(kernel, x) {
  flat <- flatten_kernel(as_kernel(kernel))
  if (has_unknowns(flat)) {
    abort(c(
      "{.code {format(kernel)}} has parameters that are still to be estimated.",
      i = "Give them as numbers, or use the {.code $kernel} of a fit."
    ))
  }
  if (is_precomputed(flat)) {
    abort("A precomputed kernel's matrix is {.arg x} itself.")
  }
  ids <- kernel_ids(flat)
  given <- design_from_xy(
    x,
    numeric(NROW(x)),
    na.action = stats::na.fail,
    intercept = FALSE,
    ids = ids,
    n_total = Inf # These points may be a few of many, so each may have a level of its own.
  )
  given$plan <- new_plan(flat, given$blueprint, new_space(given$x, FALSE, ids), given$x)
  given
}
