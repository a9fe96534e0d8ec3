skewed_data <- function(n = 150) {
  withr::local_seed(1)
  data <- data.frame(a = rlnorm(n), b = runif(n), ties = rpois(n, 0.3), f = gl(3, 1, n))
  data$y <- log(data$a) + sin(5 * data$b) + data$ties + as.integer(data$f) + rnorm(n, sd = 0.1)
  data
}

warped_leaf <- function(data) {
  design <- design_from_formula(y ~ ., data)
  flat <- flatten_kernel(kernel_rbf(lengthscale = 1))
  input <- new_plan(flat, design$blueprint, new_space(design$x, TRUE), design$x)$inputs[[1L]]
  warp <- new_warp(input, design$blueprint$column_kind, design$x)
  list(leaf = list(warp = warp), input = input, x = design$x)
}

test_that("warps rise, level off, keep unit spread and have the slopes that they claim", {
  with(warped_leaf(skewed_data()), {
    expect_equal(apply(warp_columns(leaf, input, x)[, 1:3], 2L, sd), rep(1, 3L))
    grid <- matrix(seq(-3, 15, length.out = 401L) + 1e-3, 401L, ncol(x))
    at <- function(shift) warp_columns(leaf, input, grid + shift)
    expect_true(all(diff(at(0)) >= 0))
    expect_equal(warp_slopes(leaf, input, grid), (at(1e-6) - at(-1e-6)) / 2e-6, tolerance = 1e-6)
    expect_identical(at(1e6)[, 1:3], at(1e300)[, 1:3])
  })
})

test_that("a warp lessens skew, and keeps apart both the outliers and the other rows", {
  data <- skewed_data(6000L)
  first_column <- function(data) with(warped_leaf(data), warp_columns(leaf, input, x)[, 1L])
  skew <- function(x) mean(scale(x)^3)
  expect_lt(skew(first_column(data)), 0.7 * skew(data$a))
  data$a[1:4] <- c(1e3, 1e5, 1e7, 1e9)
  warped <- first_column(data)
  expect_gt(min(diff(warped[1:4])), 1)
  expect_gt(IQR(warped), 0.5)
})

test_that("a warped kernel finds its columns by name in another fit", {
  data <- skewed_data()
  fit <- kernridge(y ~ ., data)
  again <- kernridge(y ~ f + ties + b + a, data, fit$kernel, fit$lambda)
  expect_equal(fitted(again), fitted(fit), tolerance = 1e-7)
})
