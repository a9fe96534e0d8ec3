# A Cholesky factor of K + lambda I can succeed on a K that is no kernel, so users' own kernels
# are checked by themselves, at a small share of the fit's cost.

check_user_kernels <- function(plan, x, run) {
  for (l in seq_along(plan$leaves)) {
    leaf <- plan$leaves[[l]]
    if (leaf$type == "features") check_feature_map(leaf, plan$inputs[[l]], x)
    if (!leaf$type %in% c("function", "precomputed", "lookup")) next
    # Functions are dear to evaluate, so they are judged on a sample.
    rows <- private_rows(nrow(x), if (leaf$type == "function") 500L else 5000L)
    if (leaf$type == "lookup") {
      rows <- rows[!duplicated(x[rows, plan$inputs[[l]]$columns])]
    }
    values <- plan$inputs[[l]]$table
    if (!identical(dim(values), rep(length(rows), 2L))) {
      alone <- single_leaf_plan(plan, l)
      points <- plan_points(alone, x[rows, , drop = FALSE])
      values <- cpp_kernel_matrix(kernel_spec(alone, points, points), run)
    }
    check_positive_definite(values, run)
  }
}

single_leaf_plan <- function(plan, l) {
  list(leaves = plan$leaves[l], inputs = plan$inputs[l], terms = list(list(leaves = 1L)))
}

check_feature_map <- function(leaf, input, x) {
  x <- x[private_rows(nrow(x), 50L), input$columns, drop = FALSE]
  some <- seq_len(ceiling(nrow(x) / 2))
  together <- call_feature_map(leaf, input, x)[some, , drop = FALSE]
  apart <- call_feature_map(leaf, input, x[some, , drop = FALSE])
  if (any(abs(together - apart) > 1e-8 * max(abs(together)))) {
    abort(c(
      "{.arg phi} gives a row different features when it comes with other rows.",
      i = "Fix any centring, scaling or random numbers outside of the function."
    ))
  }
}

# Matrices are often stored to a few digits. Independent errors of one rounding step move the
# eigenvalues by about 0.6 step sqrt(n), and the repeated errors of a regular grid by more.
check_positive_definite <- function(values, run) {
  n <- nrow(values)
  size <- max(abs(diag(values)), .Machine$double.xmin)
  step <- rounding_step(values, size)
  probe <- matrix(sin(seq_len(n)^2))
  asymmetry <- max(abs(times(values, probe, run) - cross(values, probe, run)))
  if (asymmetry > max(1e-6 * size, step) * sqrt(n)) {
    abort(class = "kernridge_error_kernel", c(
      "The kernel is not symmetric, so it is not positive semi-definite.",
      i = "k(x, z) must equal k(z, x)."
    ))
  }
  slack <- max(1e-5 * size, 2 * step) * sqrt(n)
  rows <- private_rows(n, max(300L, n %/% 3L))
  sampled <- cholesky(values[rows, rows, drop = FALSE], run, slack)
  if (is.null(sampled) || (length(rows) < n && lowest_eigenvalue(values, probe, run) < -slack)) {
    abort_indefinite()
  }
}

# The last digit's place in the entries off the diagonal, which may have been rounded to decimals or
# to significant digits, or 0.
rounding_step <- function(values, size) {
  rows <- private_rows(nrow(values), 100L)
  entries <- abs(values[rows, rows, drop = FALSE])
  entries <- entries[upper.tri(entries) & entries > 0]
  # A few distinct entries are round by design, as those of an adjacency matrix are.
  if (length(unique(entries)) < 10L) {
    return(0)
  }
  decades <- 10^floor(log10(entries))
  for (digits in 1:6) {
    for (steps in list(10^(round(log10(size)) - digits - 1), decades / 10^digits)) {
      if (all(abs(entries / steps - round(entries / steps)) < 1e-6)) {
        return(min(sqrt(mean(steps^2)), 0.04 * size))
      }
    }
  }
  0
}

# An upper bound, from a Krylov space.
lowest_eigenvalue <- function(values, start, run, steps = 30L) {
  basis <- images <- matrix(0, nrow(values), 0L)
  direction <- start
  for (step in seq_len(steps)) {
    before <- sqrt(sum(direction^2))
    for (pass in 1:2) direction <- direction - basis %*% crossprod(basis, direction)
    size <- sqrt(sum(direction^2))
    if (size <= 1e-10 * before) break
    basis <- cbind(basis, direction / size)
    direction <- times(values, direction / size, run)
    images <- cbind(images, direction)
  }
  min(eigen(crossprod(basis, images), symmetric = TRUE, only.values = TRUE)$values)
}

abort_indefinite <- function() {
  abort(class = "kernridge_error_kernel", c(
    "The kernel is not positive semi-definite: its matrix has a negative eigenvalue.",
    i = "Use a valid kernel. If the matrix was rounded, raise {.arg lambda} or set its negative
         eigenvalues to zero."
  ))
}
