# Mean slopes under one smooth kernel of distance, whose derivative in the squared distance is a
# kernel of the same family. Three passes over such kernels serve all columns, where differences
# take two for each. See docs/math/effects.md.

is_radial <- function(fit, state) {
  leaf <- state$plan$leaves[[1L]]
  alone <- length(unlist(lapply(state$plan$terms, `[[`, "leaves"))) == 1L
  smooth <- leaf$type %in% c("rbf", "rational_quadratic") || isTRUE(leaf$nu == 2.5)
  others <- c(!is.null(leaf$warp), widens(state$plan), is_sparse(state$rows$x))
  alone && smooth && !any(others) && identical(fit_family(fit)$linkinv, identity)
}

# Minus the derivative in r^2 / 2 of a `kernel` that is a `plan` times a `factor`, and whose own
# squared distance is `stretch` times r^2.
radial_derivative <- function(kernel) {
  leaf <- kernel$plan$leaves[[1L]]
  ratio <- 1
  if (leaf$type == "matern") {
    ratio <- leaf$nu / (leaf$nu - 1)
    leaf$nu <- leaf$nu - 1
  } else if (leaf$type == "rational_quadratic") {
    ratio <- (leaf$alpha + 1) / leaf$alpha
    leaf$alpha <- leaf$alpha + 1
  }
  leaf$lengthscale <- leaf$lengthscale / sqrt(ratio)
  kernel$plan$leaves[[1L]] <- leaf
  kernel$factor <- kernel$factor * kernel$stretch * if (leaf$type == "matern") ratio else 1
  kernel$stretch <- kernel$stretch * ratio
  kernel
}

# As estimate_sums(), for the mean derivative over `rows` in each of the encoded `columns`.
radial_slopes <- function(fit, state, rows, columns, responses, run) {
  first <- radial_derivative(list(plan = state$plan, factor = 1, stretch = 1))
  input <- state$plan$inputs[[1L]]
  rates <- vapply(match(columns, input$columns), function(k) {
    if (is.na(k)) 0 else 1 / length_in_column(state$plan$leaves[[1L]], input, k)
  }, 0)
  center <- apply(rows$x[, columns, drop = FALSE], 2L, stats::median)
  coordinates <- function(x) t((t(x[, columns, drop = FALSE]) - center) * rates)
  u <- coordinates(rows$x)
  shares <- rows$shares
  # At each of the points `x`, the kernel's mean over the rows, and that of it times the separation.
  moments <- function(kernel, x = rows$x) {
    others <- if (!missing(x)) plan_points(kernel$plan, rows$x)
    spec <- kernel_spec(kernel$plan, plan_points(kernel$plan, x), others)
    sums <- kernel$factor * cpp_kernel_times(spec, shares * cbind(1, u), run)
    list(total = sums[, 1L], around = sums[, 1L] * coordinates(x) - sums[, -1L])
  }
  prior <- sum(shares * moments(first)$total) -
    2 * colSums(shares * u * moments(radial_derivative(first))$around)
  reduce <- function(model, x) {
    cross <- t(moments(first, model$features$centers %||% x)$around)
    basis <- matrix(0, length(columns), ncol(rows$basis))
    list(cross = cross, basis = basis, prior = prior, offset = 0)
  }
  lapply(reduced_sums(fit, state, reduce, responses, run), `*`, rates)
}
