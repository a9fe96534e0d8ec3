quadratic <- kernel_features(function(x) cbind(x^2, x, 1))

textbook <- function(solver, x, y, kernel, lambda) {
  fit_by(solver, x, y, kernel, lambda, intercept = FALSE, scale = FALSE)
}

test_that("the worked example has its features, kernel and weights", {
  expect_close(feature_matrix(quadratic, 0:2), rbind(c(0, 0, 1), c(1, 1, 1), c(4, 2, 1)))
  expect_close(kernel_matrix(quadratic, 0:2), rbind(c(1, 1, 1), c(1, 3, 7), c(1, 7, 21)))
  expect_close(kernel_matrix(quadratic, 5, 0:2), c(1, 31, 111))
})

for (solver in c(exact_solvers, "primal", "auto")) {
  test_that(paste("the worked example gives 25, 31 and 46.56 by", solver), {
    at <- function(y, lambda = 0) predict(textbook(solver, 0:2, y, quadratic, lambda), 4:6)
    expect_close(at(diag(3))[2L, ], c(6, -15, 10))
    expect_close(at(c(0, 1, 4)), c(16, 25, 36))
    expect_close(at(c(1, 3, 7)), c(21, 31, 43))
    expect_close(at(c(1.26, 2.36, 7.44)), c(29.54, 46.56, 67.56))
    expect_equal(round(at(c(1.26, 2.36, 7.44), 1)[[2L]], 5), 36.25303)
  })

  test_that(paste("ridge regression is the same on tall and wide data by", solver), {
    for (d in c(4L, 12L, 30L)) {
      data <- regression_data(12L, d)
      at <- function(lambda) {
        predict(textbook(solver, data$x, data$y, kernel_linear(), lambda), data$z)
      }
      ridge <- solve(crossprod(data$x) + diag(0.7, d), crossprod(data$x, data$y))
      expect_close(at(0.7), data$z %*% ridge)
      parts <- svd(data$x)
      expect_close(at(0), data$z %*% parts$v %*% (crossprod(parts$u, data$y) / parts$d))
    }
  })
}

for (solver in c(exact_solvers, "auto")) {
  test_that(paste("four points have their known values by", solver), {
    four <- function(rows = 1:4, lambda = 0.5, ...) {
      fit_by(solver, (0:3)[rows], c(1, 3, 2, 5)[rows], kernel_rbf(1), lambda, scale = FALSE, ...)
    }
    expect_printed <- function(actual, expected) expect_close(actual, expected, "printed", 1)
    fit <- four()
    expect_printed(predict(fit, c(1.5, 100)), c(2.558338, 2.819757))
    expect_printed(predict(four(intercept = FALSE), c(1.5, 100)), c(2.141678, 0))
    expect_printed(predict(four(lambda = 0), 1.5), 2.389310)
    expect_printed(predict(four(weights = c(1, 2, 1, 1)), 1.5), 2.742165)
    expect_printed(predict(four(c(1:4, 2)), 1.5), 2.742165)
    expect_printed(predict(four(weights = c(1, 0, 1, 1)), 1.5), 1.930604)
    expect_printed(predict(four(-2), 1.5), 1.930604)
    expect_printed(residuals(fit, "loo"), c(-2.495513, 1.421300, -1.938522, 3.230713))
    expect_printed(
      residuals(four(folds = c(1, 1, 2, 2)), "cv"),
      c(-2.291443, 0.291066, -0.527377, 2.860962)
    )
    expect_printed(sum(hatvalues(fit)), 2.456550)
    expect_printed(4 * deviance(fit) / df.residual(fit)^2, 4.833295)
    expect_printed(sigma(fit)^2, 1.864988)
    expect_printed(predict(fit, c(1.5, 100), se.fit = TRUE)$se.fit, c(1.010479, 2.455812))
    expect_printed(predict(fit, 1.5, type = "gradient"), 0.434230)
  })

  test_that(paste("a kernel's constant factor moves into lambda by", solver), {
    data <- regression_data(20L)
    at <- function(kernel, lambda) predict(fit_by(solver, data$x, data$y, kernel, lambda), data$z)
    gaussian <- kernel_rbf(gamma = 0.4)
    expect_close(at(gaussian / sqrt(2 * pi), 0.1), at(gaussian, 0.1 * sqrt(2 * pi)))
  })

  test_that(paste("one training point predicts f(s) k(s, t) / k(s, s) by", solver), {
    expect_close(predict(textbook(solver, 2, 5, kernel_rbf(1), 0), 3), 5 * exp(-0.5))
    expect_close(predict(textbook(solver, 2, 5, kernel_polynomial(), 0), 3), 5 * 49 / 25)
  })
}

test_that("the Gaussian kernel orders points by distance, and the linear kernel does not", {
  expect_close(kernel_matrix(kernel_linear(), 1, c(2, 999)), c(2, 999))
  expect_close(kernel_matrix(kernel_rbf(1), 1, c(2, 999)), c(exp(-0.5), 0))
})
