test_that("predictions have the shapes and values of predict.lm()", {
  data <- mixed_data()
  new <- data[1:5, ]
  new$a[[2L]] <- NA
  fit <- kernridge(y ~ a + log(b) + g, data, kernel_linear(), 0)
  peer <- lm(y ~ a + log(b) + g, data)
  for (interval in c("none", "confidence", "prediction")) {
    for (se in c(FALSE, TRUE)) {
      expect_equal(
        predict(fit, new, se.fit = se, interval = interval, level = 0.8),
        predict(peer, new, se.fit = se, interval = interval, level = 0.8)
      )
    }
  }
  expect_equal(
    predict(fit, new, interval = "prediction", weights = 1:5),
    predict(peer, new, interval = "prediction", weights = 1:5)
  )
  expect_equal(predict(fit), predict(peer))
})

test_that("no rows, one row and only missing rows keep their shape", {
  fit <- kernridge(dist ~ speed, cars, kernel_rbf(1), 1)
  for (speed in list(double(), 10, c(NA, NA))) {
    n <- length(speed)
    result <- predict(fit, data.frame(speed), interval = "confidence", covariance = TRUE)
    expect_identical(dim(result$fit), c(n, 3L))
    expect_identical(dim(result$covariance), c(n, n))
    expect_identical(unname(is.na(result$se.fit)), is.na(speed))
  }
})

test_that("the joint covariance is the posterior's, with the rows' names", {
  data <- regression_data(20L)
  fit <- kernridge(data$x, data$y, kernel_rbf(2), 0.3, intercept = FALSE, scale = FALSE)
  z <- `rownames<-`(data$z, letters[1:7])
  between <- direct_gaussian(z, data$x, 2)
  known <- between %*% solve(direct_gaussian(data$x, lengthscale = 2) + diag(0.3, 20L), t(between))
  result <- predict(fit, z, covariance = TRUE)
  expect_close(result$covariance, sigma(fit)^2 / 0.3 * (direct_gaussian(z, z, 2) - known))
  expect_equal(sqrt(diag(result$covariance)), result$se.fit)
})

test_that("several responses add a last dimension", {
  data <- mixed_data()
  both <- kernridge(cbind(y, w) ~ a + b, data, kernel_rbf(2))
  alone <- kernridge(w ~ a + b, data, kernel_rbf(2), both$lambda[["w"]])
  actual <- predict(both, data[1:3, ], interval = "prediction", covariance = TRUE)
  expected <- predict(alone, data[1:3, ], interval = "prediction", covariance = TRUE)
  expect_equal(actual$fit[, , "w"], expected$fit)
  expect_equal(actual$se.fit[, "w"], expected$se.fit)
  expect_equal(actual$covariance[, , "w"], expected$covariance)
})

test_that("near interpolation, intervals use Satterthwaite's degrees of freedom", {
  data <- regression_data(12L, 20L)
  k <- tcrossprod(data$x)
  for (lambda in c(1e-4, 1, 100)) {
    precision <- solve(k + diag(lambda / data$w))
    precision <- precision - tcrossprod(rowSums(precision)) / sum(precision)
    residual <- precision / data$w
    df <- sum(diag(residual))^2 / sum(residual * t(residual))
    for (solver in c("dual", "primal", "nystrom")) {
      fit <- fit_by(
        solver,
        data$x,
        data$y,
        kernel_linear(),
        lambda,
        weights = data$w,
        scale = FALSE
      )
      result <- predict(fit, data$z, se.fit = TRUE, interval = "confidence")
      quantiles <- (result$fit[, "upr"] - result$fit[, "fit"]) / result$se.fit
      expect_close(quantiles, rep(qt(0.975, df), 7L), "tuned", label = paste(solver, lambda))
    }
  }
})

test_that("a large interpolating fit has ample degrees of freedom", {
  data <- regression_data(1100L, 8L)
  fit <- kernridge(data$x, data$y, kernel_laplace(3), 1e-6)
  result <- predict(fit, data$z, se.fit = TRUE, interval = "confidence")
  expect_lt(result$df, 1)
  expect_close((result$fit[, "upr"] - result$fit[, "fit"]) / result$se.fit, rep(qt(0.975, 50), 7L))
})

test_that("no argument is ignored", {
  fit <- kernridge(dist ~ speed, cars, kernel_rbf(1), 1)
  refuses <- function(text, ...) expect_error(predict(fit, ...), text, class = "kernridge_error")
  refuses("new_data", new_data = cars)
  refuses("type", type = "link")
  refuses("factor response", type = "prob")
  refuses("se.fit", se.fit = "yes")
  refuses("level", level = 95)
  refuses("level", level = 0, interval = "confidence")
  refuses("prediction interval", weights = 2)
  refuses("3 values for 50 rows", cars, interval = "prediction", weights = 1:3)
  refuses("newdata", fixed = 1)
  refuses("precomputed", cars, diagonal = 1)
  refuses("standard errors", type = "gradient", se.fit = TRUE)
})

test_that("an interval that can't be had leaves the prediction as it is", {
  for (n in 1:2) {
    fit <- kernridge(dist ~ speed, cars[c(1, 10)[1:n], ], kernel_linear(), 0)
    limits <- predict(fit, cars[20:21, ], interval = "prediction")
    expect_identical(limits[, "fit"], predict(fit, cars[20:21, ]))
  }
})

test_that("training rows have their own weights in a prediction interval, as in lm()", {
  fit <- kernridge(dist ~ speed, cars, kernel_linear(), 0, weights = 1 / speed)
  reference <- lm(dist ~ speed, cars, weights = 1 / speed)
  expected <- suppressWarnings(predict(reference, interval = "prediction"))
  expect_close(predict(fit, interval = "prediction"), expected, "derived")
})
