# The conversions in vignettes/conversions.Rmd, on the same rows.

predictors <- as.matrix(mtcars[c("wt", "drat", "qsec")])
x <- predictors[1:25, ]
y <- mtcars$mpg[1:25]
new_x <- predictors[26:28, ]

with_mean_subtracted <- function(kernel, lambda) {
  mean(y) + unname(predict(kernridge(x, y - mean(y), kernel, lambda, intercept = FALSE), new_x))
}

without_intercept <- function(kernel, lambda, scale = FALSE, weights = NULL) {
  fit <- kernridge(x, y, kernel, lambda, intercept = FALSE, scale = scale, weights = weights)
  unname(predict(fit, new_x))
}

test_that("a length scale and gamma are two names for the Gaussian kernel's width", {
  expect_equal(
    without_intercept(kernel_rbf(lengthscale = 2), 0.2),
    without_intercept(kernel_rbf(gamma = 1 / 8), 0.2)
  )
})

test_that("kernlab's gausspr() converts", {
  skip_if_not_installed("kernlab")
  gausspr <- function(kernel, ...) {
    c(kernlab::predict(kernlab::gausspr(x, y, kernel = kernel, var = 0.2, ...), new_x))
  }
  expect_equal(with_mean_subtracted(kernel_rbf(gamma = 0.3), 0.2), gausspr(kernlab::rbfdot(0.3)))
  expect_equal(
    with_mean_subtracted(kernel_matern(1 / 0.3, nu = 0.5), 0.2),
    gausspr(kernlab::laplacedot(0.3))
  )
  expect_equal(
    without_intercept(kernel_function(kernlab::rbfdot(0.3)), 0.2),
    gausspr(kernlab::rbfdot(0.3), scaled = FALSE)
  )
  # Without an intercept, kernridge does not centre the columns for these two.
  standard <- scale(x)
  new_standard <- scale(new_x, attr(standard, "scaled:center"), attr(standard, "scaled:scale"))
  standardised <- function(kernel) {
    fit <- kernridge(standard, y - mean(y), kernel, 0.2, intercept = FALSE, scale = FALSE)
    mean(y) + unname(predict(fit, new_standard))
  }
  expect_equal(standardised(kernel_polynomial(3, 0.5, 2)), gausspr(kernlab::polydot(3, 0.5, 2)))
  expect_equal(standardised(kernel_linear()), gausspr(kernlab::vanilladot()))
})

test_that("KRLS converts, with its average derivatives", {
  skip_if_not_installed("KRLS")
  theirs <- KRLS::krls(x, y, sigma = 3, lambda = 0.2, print.level = 0)
  kernel <- kernel_rbf(gamma = 1 / 3)
  expect_equal(with_mean_subtracted(kernel, 0.2), c(predict(theirs, new_x)$fit))
  ours <- kernridge(x, y - mean(y), kernel, 0.2, intercept = FALSE)
  expect_equal(colMeans(predict(ours, type = "gradient")), theirs$avgderivatives[1, ])
})

test_that("FastKRR converts", {
  skip_if_not_installed("FastKRR", "0.2.2")
  fastkrr <- function(kernel) {
    predict(FastKRR::fastkrr(x, y, kernel, rho = 0.3, lambda = 0.01, verbose = FALSE), new_x)
  }
  expect_equal(without_intercept(kernel_rbf(gamma = 0.3), 0.01 * nrow(x)), fastkrr("gaussian"))
  expect_equal(without_intercept(kernel_laplace(1 / 0.3), 0.01 * nrow(x)), fastkrr("laplace"))
})

# From KernelRidge(alpha=0.2, ...).fit(x, y).predict(new_x) in scikit-learn 1.9.1.
test_that("scikit-learn's KernelRidge converts", {
  expect_sklearn <- function(expected, kernel, ...) {
    expect_equal(without_intercept(kernel, 0.2, ...), expected)
  }
  expect_sklearn(c(27.0417459931, 25.1166077972, 25.3044510537), kernel_linear())
  expect_sklearn(c(28.6745484110, 17.5192366245, 13.7481976962), kernel_rbf(gamma = 0.3))
  expect_sklearn(c(27.5555341442, 20.6019785662, 19.5269622925), kernel_laplace(1 / 0.3))
  expect_sklearn(c(28.7894489694, 23.5661016112, 26.5291441651), kernel_polynomial(3, 0.03, 1))
  expect_sklearn(c(21.6297240162, 21.2856847748, 21.9742333423), kernel_cosine())

  default_gamma <- c(28.7487861300, 17.0264365938, 12.9613824687)
  expect_sklearn(default_gamma, kernel_rbf(gamma = 1 / ncol(x)))
  weighted <- c(31.0199638881, 17.5826371263, 11.4659603143)
  expect_sklearn(weighted, kernel_rbf(gamma = 0.3), weights = 1:25)
  standard_scaler <- c(28.9004892735, 21.0609972933, 14.4538928628)
  expect_sklearn(standard_scaler, kernel_rbf(gamma = 0.3 * 25 / 24), scale = TRUE)
})
