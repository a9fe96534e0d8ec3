test_that("a score that is not finite never wins", {
  for (bad in c(NaN, NA, -Inf)) {
    path <- list(
      range = c(1e-6, 1e3),
      refinements = 3L,
      score = function(lambdas, columns) ifelse(lambdas < 1e-3, bad, log(lambdas / 0.5)^2)
    )
    expect_close(choose_lambda(path, list(), 1L)$lambda, 0.5, "tuned")
    expect_identical(choose_lambda(path, list(lambda = c(1e-5, 40)), 1L)$lambda, 40)
  }
})

test_that("a candidate of zero is scored, and loses on noisy data", {
  data <- regression_data(40L)
  for (select in c("reml", "loo", "gcv")) {
    for (solver in exact_solvers) {
      fit <- fit_by(solver, data$x, data$y, kernel_rbf(3), c(0, 0.1), select = select)
      expect_identical(fit$lambda, 0.1)
    }
  }
})

test_that("random folds follow set.seed(), and rows of weight zero take no part", {
  data <- regression_data(40L)
  lambda <- function(seed, rows = 1:40, ...) {
    withr::local_seed(seed)
    kernridge(data$x[rows, ], data$y[rows], kernel_rbf(1), folds = 4, ...)$lambda
  }
  expect_identical(lambda(1L), lambda(1L))
  expect_false(lambda(1L) == lambda(2L))
  expect_close(lambda(1L, weights = rep(0:1, c(5L, 35L))), lambda(1L, 6:40), "derived")
})
