friedman <- function(n, noise = 0.5, seed = 1) {
  withr::local_seed(seed)
  x <- matrix(runif(6 * n), n)
  truth <- 10 * sin(pi * x[, 1] * x[, 2]) + 20 * (x[, 3] - 0.5)^2 + 10 * x[, 4]
  data.frame(x, y = truth + rnorm(n, sd = noise))
}

rmse <- function(fit, data) sqrt(mean((predict(fit, data) - data$y)^2))

test_that("a smooth function gets the smooth kernel, which nearly reaches the noise", {
  fit <- kernridge(y ~ ., friedman(300))
  expect_match(format(fit$kernel), "^rational_quadratic")
  expect_lt(rmse(fit, friedman(500, noise = 0, seed = 2)), 0.3)
  expect_equal(sigma(fit), 0.5, tolerance = 0.15)
  expect_output(print(fit), "chosen")
})

test_that("steps along the axes get the rough kernel, which beats a tuned Gaussian", {
  steps <- function(seed) {
    data <- friedman(700, seed = seed)
    data$y <- with(data, 2 * (X1 > 0.3) + 3 * (X2 > 0.6) - 2 * (X3 > 0.5) + 0.03 * y)
    data
  }
  fit <- kernridge(y ~ ., steps(1))
  expect_identical(fit$kernel$type, "sum")
  expect_lt(rmse(fit, steps(2)), 0.7 * rmse(kernridge(y ~ ., steps(1), kernel_rbf()), steps(2)))
})

test_that("few rows keep the length scales together, unless most predictors are irrelevant", {
  withr::local_seed(1)
  x <- matrix(runif(360 * 12), 360)
  spread <- function(fit) sd(log((fit$kernel$parts[[1L]] %||% fit$kernel)$lengthscale))
  dense <- data.frame(x, y = rowSums(x) + rnorm(360, sd = 0.6))
  expect_lt(spread(kernridge(y ~ ., dense[1:60, ])), 0.1)

  sparse <- data.frame(x, y = sin(6 * x[, 1]) + rnorm(360, sd = 0.1))
  fit <- kernridge(y ~ ., sparse[1:60, ])
  expect_gt(spread(fit), 0.5)
  expect_lt(rmse(fit, sparse[-(1:60), ]), 0.2)
})

test_that("the Matern part evens out a skewed predictor only where that suits the response", {
  withr::local_seed(1)
  x <- matrix(rlnorm(300, sdlog = 1.5), 150)
  noise <- rnorm(150, sd = 0.2)
  is_even <- function(y) {
    parts <- kernridge(x, y + noise)$kernel$parts
    expect_false(is.null(parts[[2L]]$warp))
    identical(parts[[1L]]$warp, parts[[2L]]$warp)
  }
  expect_true(is_even(log(x[, 1]) + (x[, 2] > 1)))
  expect_false(is_even(3 * sin(x[, 1] / 2) + (x[, 2] > 1)))
})

test_that("the default is repeatable, and the same in other units and for sparse input", {
  data <- friedman(120)
  fit <- kernridge(y ~ ., data)
  expect_identical(fitted(kernridge(y ~ ., data)), fitted(fit))
  moved <- transform(data, y = 1e6 * y + 5, X1 = X1 * 1e-8, X2 = X2 + 1000)
  refit <- kernridge(y ~ ., moved, weights = rep(1e10, 120))
  expect_equal((fitted(refit) - 5) / 1e6, fitted(fit), tolerance = 1e-5)

  x <- as.matrix(data[1:6]) * (seq_len(720) %% 7 == 0)
  sparse <- kernridge(Matrix::Matrix(x, sparse = TRUE), data$y)
  expect_equal(fitted(sparse), fitted(kernridge(x, data$y)), tolerance = 1e-5)
})

test_that("a wild value gets a wide interval in new data, and does no harm in training", {
  data <- friedman(200)
  wild <- data[1:6, ]
  wild[cbind(1:6, 1:6)] <- c(1e3, -1e9, 1e200)
  for (response in list(data$y, (data$X1 > 0.5) + 0.1 * data$y)) {
    fit <- kernridge(data[1:6], response)
    limits <- predict(fit, wild, interval = "confidence")
    expect_true(all(is.finite(limits[, "fit"])))
    expect_true(all(limits[, "lwr"] < min(fitted(fit)) & limits[, "upr"] > max(fitted(fit))))
  }
  classes <- predict(kernridge(y > 10 ~ ., data), wild, "response", interval = "confidence")
  expect_true(all(classes[, "lwr"] < 0.1 & classes[, "upr"] > 0.9))

  data$X4[[1L]] <- 1e9
  expect_lt(rmse(kernridge(y ~ ., data), friedman(300, noise = 0, seed = 2)), 1.5)
})

test_that("the rough part does not pass for noise", {
  fit <- kernridge(mpg ~ ., mtcars)
  expect_gt(sigma(fit), 0.5 * sqrt(mean(residuals(fit, "loo")^2)))
})

test_that("the default's lambda stays clear of interpolation where REML is flat", {
  data <- transform(MASS::UScrime, y = log(y))
  fit <- kernridge(y ~ ., data)
  plain <- kernridge(y ~ ., data, fit$kernel)
  expect_gt(sigma(fit), 0.5 * sqrt(mean(residuals(fit, "loo")^2)))
  expect_gt(fit$lambda, 2 * plain$lambda)
  expect_lt(as.numeric(logLik(plain) - logLik(fit)), 3)
})

test_that("degenerate data gets a sensible default", {
  data <- friedman(60)
  expect_equal(unname(predict(kernridge(y ~ ., transform(data, y = 3)), data)), rep(3, 60))
  expect_equal(unname(fitted(kernridge(y ~ 1, data))), rep(mean(data$y), 60))
  expect_true(all(is.finite(predict(kernridge(y ~ ., data[1:3, ]), data))))
  expect_equal(unname(predict(kernridge(y ~ ., data[1, ]), data[2, ])), data$y[[1L]])
  noise <- transform(data, y = withr::with_seed(1, rnorm(60)))
  expect_lt(sd(predict(kernridge(y ~ ., noise), friedman(100, seed = 2))), 0.4)
  curve <- data.frame(x = seq(0, 10, length.out = 40))
  expect_equal(
    unname(predict(kernridge(sin(x) ~ x, curve), list(x = 4.4))),
    sin(4.4),
    tolerance = 1e-4
  )
})

test_that("the gradient of the priors matches central differences", {
  design <- design_from_formula(y ~ ., friedman(50))
  units <- new_units(design$fixed, design$y, NULL, TRUE)
  problem <- new_problem(counted_rows(design), units)
  run <- list(threads = 1L)
  plan <- default_candidates(design$blueprint, new_space(design$x, TRUE), design$x)$rough
  slots <- screen_candidate(plan, problem, list(select = "reml"), 50L, run)$slots
  trial <- new_trial(plan, problem, 50L, "reml", run, c(TRUE, TRUE))
  score <- function(theta) score_slots(plan, restart_slots(slots, theta), trial, c(TRUE, TRUE), run)
  theta <- slot_field(slots, "start") + 0.3
  differences <- apply(1e-5 * diag(length(theta)), 1L, function(step) {
    (score(theta + step)$value - score(theta - step)$value) / 2e-5
  })
  expect_equal(score(theta)$gradient, differences, tolerance = 1e-5)
})

test_that("a copied row does not shrink the intervals of a fit that nearly interpolates", {
  data <- friedman(60, noise = 0)
  new <- friedman(20, seed = 2)
  margins <- function(rows) {
    bands <- predict(kernridge(y ~ ., data[rows, ], kernel_matern(3)), new, interval = "confidence")
    bands[, "upr"] - bands[, "fit"]
  }
  expect_lt(max(abs(log(margins(c(1:60, 1)) / margins(1:60)))), log(2.5))
})

test_that("rare columns of wide input do not drown the common ones", {
  withr::local_seed(1)
  x <- cbind(matrix(rbinom(3000, 1, 0.3), 300), matrix(rbinom(3e5, 1, 0.004), 300))
  y <- drop(x[, 1:10] %*% rnorm(10)) + rnorm(300, sd = 0.1)
  sparse <- Matrix::Matrix(x, sparse = TRUE)
  fit <- kernridge(sparse[1:200, ], y[1:200])
  predictions <- predict(fit, sparse[201:300, ])
  expect_lt(sd(predictions - y[201:300]), 0.5 * sd(y))
  expect_equal(
    predict(kernridge(x[1:200, ], y[1:200]), x[201:300, ]),
    predictions,
    tolerance = 1e-5
  )
  expect_error(kernridge(x[, 1:5], y, fit$kernel), "1010 columns", class = "kernridge_error")
  expect_equal(column_limits(sparse - 2 * sparse[, 1L]), t(apply(x - 2 * x[, 1L], 2L, range)))
})

test_that("intervals keep widening beyond the data, and cover a trend that goes on", {
  withr::local_seed(1)
  x <- seq(0, 10, length.out = 150L)
  new <- c(12, 20, 50, 500)
  for (truth in list(function(x) -3 * x, function(x) x + 2 * sin(2 * x), log1p, sqrt)) {
    fit <- kernridge(x, truth(x) + rnorm(150L, sd = 0.1))
    limits <- predict(fit, new, interval = "prediction")
    expect_true(all(limits[, "lwr"] < truth(new) & truth(new) < limits[, "upr"]))
    expect_true(all(diff(limits[, "upr"] - limits[, "lwr"]) > 0))
  }
  joint <- predict(fit, new, covariance = TRUE)
  expect_close(diag(joint$covariance), joint$se.fit^2, "derived")
  again <- kernridge(x, fit$design$y, fit$kernel, fit$lambda)
  expect_close(predict(again, new, se.fit = TRUE)$se.fit, joint$se.fit, "derived")
})

test_that("an effect beyond the data is as uncertain as the predictions that it compares", {
  data <- friedman(100)
  fit <- kernridge(y ~ X4, data)
  ends <- predict(fit, data.frame(X4 = 5 + c(-0.01, 0.01)), covariance = TRUE)
  expected <- sqrt(sum(ends$covariance * c(1, -1, -1, 1))) / 0.02
  expect_equal(average_effects(fit, data.frame(X4 = 5))$std.error, expected, tolerance = 0.01)
})

test_that("a skewed predictor's trend is followed beside another's curve", {
  withr::local_seed(1)
  data <- data.frame(size = rlnorm(1300L, 0, 2), angle = runif(1300L, 0, 6), other = rexp(1300L))
  data$y <- 0.5 * data$size + sin(data$angle) + rnorm(1300L, sd = 0.2)
  fit <- kernridge(y ~ ., data[1:300, ])
  expect_match(format(fit$kernel), "linear")
  expect_lt(rmse(fit, data[-(1:300), ]), 0.3)
})
