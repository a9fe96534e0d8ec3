# Other packages' fits of exp(-width |x - z|^2) with `penalty` on the diagonal.
width <- 0.3
penalty <- 0.2
data <- regression_data(50L)

ours <- function(y = data$y, ...) kernridge(data$x, y, kernel_rbf(gamma = width), penalty, ...)

# These peers centre y and then fit no intercept.
centred_predictions <- function(...) {
  mean(data$y) + predict(ours(data$y - mean(data$y), intercept = FALSE, ...), data$z)
}

test_that("predictions match kernlab", {
  skip_if_not_installed("kernlab")
  peer <- kernlab::gausspr(data$x, data$y, kpar = list(sigma = width), var = penalty)
  expect_close(centred_predictions(), kernlab::predict(peer, data$z), unit = sd(data$y))
})

test_that("kernlab's kernel objects are the kernels that the manual says", {
  skip_if_not_installed("kernlab")
  at <- function(kernel) predict(kernridge(data$x, data$y, kernel, penalty, scale = FALSE), data$z)
  expect_close(at(kernlab::rbfdot(width)), at(kernel_rbf(gamma = width)))
  expect_close(at(kernlab::polydot(2, 0.5, 1)), at(kernel_polynomial(2, 0.5, 1)))
  # kernlab takes the root of a distance that has cancelled, which leaves half of its digits.
  expect_close(at(kernlab::laplacedot(0.5)), at(kernel_matern(2, 0.5)), "derived")
})

test_that("predictions match KRLS", {
  skip_if_not_installed("KRLS")
  peer <- KRLS::krls(
    data$x,
    data$y,
    sigma = 1 / width,
    lambda = penalty,
    derivative = FALSE,
    print.level = 0
  )
  expect_close(centred_predictions(), predict(peer, data$z)$fit, unit = sd(data$y))
})

test_that("predictions match fields, with an intercept and with a linear trend", {
  skip_if_not_installed("fields")
  withr::local_package("fields") # It finds its covariance functions by name.
  peer <- function(m) {
    fit <- fields::mKrig(
      data$x,
      data$y,
      data$w,
      cov.function = "Exp.cov",
      p = 2,
      aRange = 1 / sqrt(width),
      lambda = penalty,
      m = m
    )
    predict(fit, data$z)
  }
  expect_close(predict(ours(scale = FALSE, weights = data$w), data$z), peer(1), unit = sd(data$y))
  trend <- ours(scale = FALSE, weights = data$w, fixed = data$x)
  expect_close(predict(trend, data$z, fixed = data$z), peer(2), unit = sd(data$y))
})

test_that("REML matches rrBLUP on the same kernel matrix", {
  skip_if_not_installed("rrBLUP")
  k <- direct_gaussian(data$x, lengthscale = 2)
  peer <- rrBLUP::mixed.solve(data$y, K = k, X = cbind(1, data$trend))
  fit <- kernridge(k, data$y, kernel_precomputed(), fixed = data$trend)
  expect_close(fit$lambda, peer$Ve / peer$Vu, "tuned")
  expect_close(coef(fit, "fixed"), peer$beta, "tuned")
  expect_close(k %*% coef(fit), peer$u, "tuned")
})

# tools/make-sklearn-fixture.py stored scikit-learn's answers.
stored <- read.csv(test_path("fixtures", "sklearn.csv"))

like_sklearn <- function(kernel) {
  rows <- stored[stored$training == 1, ]
  kernridge(y ~ x1 + x2 + x3 - 1, rows, kernel, 0.3, weights = rows$w, scale = FALSE)
}

test_that("predictions match scikit-learn's KernelRidge", {
  kernels <- list(
    ridge_rbf = kernel_rbf(gamma = 0.4),
    ridge_laplace = kernel_laplace(4),
    ridge_linear = kernel_linear(),
    ridge_polynomial = kernel_polynomial(3, 0.5, 2),
    ridge_cosine = kernel_cosine()
  )
  for (name in names(kernels)) {
    actual <- predict(like_sklearn(kernels[[name]]), stored)
    expect_close(actual, stored[[name]], unit = sd(stored$y), label = name)
  }
})

test_that("standard errors match scikit-learn's Gaussian process, whose signal variance is 1", {
  kernels <- list(
    process_rbf = kernel_rbf(c(1, 2, 3)),
    process_matern12 = kernel_matern(2, 0.5),
    process_matern32 = kernel_matern(2, 1.5),
    process_matern52 = kernel_matern(2, 2.5),
    process_rational = kernel_rational_quadratic(2, 0.7)
  )
  for (name in names(kernels)) {
    fit <- like_sklearn(kernels[[name]])
    actual <- predict(fit, stored, se.fit = TRUE)
    expect_close(actual$fit, stored[[name]], unit = sd(stored$y), label = name)
    expect_close(
      actual$se.fit * sqrt(0.3) / sigma(fit),
      stored[[paste0(name, "_sd")]],
      label = name
    )
  }
})
