# Mean slopes under one smooth kernel of distance, whose derivative in the squared distance is a
# kernel of the same family. Three passes over that one serve all columns, where differences take
# two passes for each. See docs/math/effects.md.

is_radial <- function(fit, state) {
  leaf <- state$plan$leaves[[1L]]
  length(unlist(lapply(state$plan$terms, `[[`, "leaves"))) == 1L &&
    (leaf$type %in% c("rbf", "rational_quadratic") || isTRUE(leaf$nu == 2.5)) &&
    is.null(leaf$warp) &&
    !is_sparse(state$rows$x) &&
    !is_classifier(fit)
}

# The kernel's derivative in r^2 / 2 is minus `factor` times the kernel of this `plan`.
radial_derivative <- function(plan) {
  leaf <- plan$leaves[[1L]]
  factor <- 1
  if (leaf$type == "matern") {
    factor <- leaf$nu / (leaf$nu - 1)
    leaf$nu <- leaf$nu - 1
    leaf$lengthscale <- leaf$lengthscale / sqrt(factor)
  } else if (leaf$type == "rational_quadratic") {
    leaf$lengthscale <- leaf$lengthscale * sqrt(leaf$alpha / (leaf$alpha + 1))
    leaf$alpha <- leaf$alpha + 1
  }
  plan$leaves[[1L]] <- leaf
  list(plan = plan, factor = factor)
}

# As estimate_sums(), for the mean derivative over `rows` in each of the encoded `columns`.
radial_slopes <- function(fit, state, rows, columns, responses, run) {
  derivative <- radial_derivative(state$plan)
  plan <- derivative$plan
  input <- plan$inputs[[1L]]
  rates <- vapply(match(columns, input$columns), function(k) {
    if (is.na(k)) 0 else 1 / length_in_column(state$plan$leaves[[1L]], input, k)
  }, 0)
  coordinates <- function(x) {
    centred <- x[, columns, drop = FALSE] - by_column(rows$x[1L, columns], nrow(x))
    centred * by_column(rates, nrow(x))
  }
  shares <- matrix(rows$shares)
  moments <- rows$shares * coordinates(rows$x)
  points <- plan_points(plan, rows$x)
  level <- sum(shares * cpp_kernel_times(kernel_spec(plan, points), shares, run))
  slopes <- dual_gradients(plan, rows$x, points, columns, shares, run)[[1L]]
  bend <- colSums(moments * slopes[, columns, drop = FALSE]) / replace(rates, rates == 0, 1)
  reduce <- function(model) {
    x <- model$features$centers %||% state$problem$x
    spec <- kernel_spec(plan, plan_points(plan, x), points)
    sums <- cpp_kernel_times(spec, cbind(shares, moments), run)
    list(
      cross = derivative$factor * t(sums[, 1L] * coordinates(x) - sums[, -1L, drop = FALSE]),
      basis = matrix(0, length(columns), ncol(rows$basis)),
      prior = derivative$factor * (level + 2 * bend),
      offset = 0
    )
  }
  lapply(response_sums(fit, state, reduce, responses, run), `*`, rates)
}
