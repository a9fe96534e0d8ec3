# What a tuned model must not depend on, and data from which little can be learnt.

data <- regression_data(70L)
kernels <- list(
  shared = kernel_rbf(),
  ard = kernel_matern(ard = TRUE),
  linear = kernel_linear(),
  sum = kernel_sum(kernel_linear(), kernel_matern()),
  default = NULL
)

for (name in names(kernels)) {
  kernel <- kernels[[name]]

  for (select in if (name == "shared") c("reml", "loo", "gcv") else "reml") {
    test_that(paste("units do not change the", name, "kernel tuned by", select), {
      at <- function(y = data$y, move = identity, w = data$w) {
        predict(kernridge(move(data$x), y, kernel, weights = w, select = select), move(data$z))
      }
      expected <- at()
      expect_same <- function(actual) expect_close(actual, expected, "tuned", sd(data$y))
      expect_same((at(1e7 * data$y + 1e9) - 1e9) / 1e7)
      expect_same(at(-1e-200 * data$y) / -1e-200)
      expect_same(at(move = function(x) t(t(x) * c(1e6, 1e-6, 1) + c(0, 1, 1e6))))
      expect_same(at(w = 1e10 * data$w))
    })
  }

  test_that(paste("the", name, "kernel gives sensible fits to degenerate data"), {
    at <- function(y, x = data$x, z = data$z) predict(kernridge(x, y, kernel), z)
    expect_close(at(rep(4.2, 70L)), rep(4.2, 7L))

    expect_close(at(data$y, rep(3, 70L), 3), mean(data$y))

    plane <- function(x) drop(x %*% c(1, -2, 0.5))
    inside <- (data$x[1:7, ] + data$x[8:14, ]) / 2
    expect_lt(max(abs(at(plane(data$x), z = inside) - plane(inside))), 0.01 * sd(plane(data$x)))

    noise <- withr::with_seed(5L, rnorm(70L))
    expect_lt(sqrt(mean(at(noise)^2)), 0.5)

    # Entering each row twice teaches nothing, but must not do much harm either.
    test <- regression_data(300L, seed = 2L)
    error <- function(rows) mean((at(data$y[rows], data$x[rows, ], test$x) - test$y)^2)
    expect_lt(error(c(1:70, 1:70)), 1.5 * error(1:70))

    for (n in 1:4) {
      expect_true(all(is.finite(at(data$y[1:n], data$x[1:n, , drop = FALSE]))))
    }
  })

  test_that(paste("the", name, "kernel learns from more columns than rows"), {
    withr::local_seed(3L)
    latent <- rnorm(140L)
    x <- outer(latent, rnorm(80L)) + rnorm(140L * 80L)
    y <- latent + rnorm(140L, sd = 0.2)
    fit <- kernridge(x[1:40, ], y[1:40], kernel)
    expect_lt(sqrt(mean((predict(fit, x[-(1:40), ]) - y[-(1:40)])^2)), 0.5)
  })
}

test_that("a bootstrap sample is tuned about as well as its distinct rows", {
  test <- regression_data(300L, seed = 2L)
  for (n in c(150L, 900L)) {
    data <- regression_data(n)
    rows <- withr::with_seed(1L, sample(n, replace = TRUE))
    for (kernel in kernels[c("shared", "ard")]) {
      error <- function(rows) {
        mean((predict(kernridge(data$x[rows, ], data$y[rows], kernel), test$x) - test$y)^2)
      }
      expect_lt(error(rows), 1.25 * error(unique(rows)))
    }
  }
})

test_that("the search ends at an optimum of the direct criterion", {
  h <- matrix(1, 70L)
  for (select in c("reml", "loo", "gcv")) {
    fit <- kernridge(data$x, data$y, kernel_rbf(), weights = data$w, select = select, scale = FALSE)
    criterion <- function(theta) {
      k <- direct_gaussian(data$x, lengthscale = exp(theta[[1L]]))
      direct_criterion(select, k, data$y, exp(theta[[2L]]), h, data$w)
    }
    found <- log(c(fit$kernel$lengthscale, fit$lambda))
    nearby <- apply(found + cbind(diag(0.1, 2L), diag(-0.1, 2L)), 2L, criterion)
    expect_lte(criterion(found), min(nearby) + tolerances$tuned)
  }
})

test_that("the reported kernel and lambda reproduce the fit", {
  for (kernel in kernels[c("ard", "sum")]) {
    fit <- kernridge(data$x, data$y, kernel, weights = data$w)
    again <- kernridge(data$x, data$y, fit$kernel, fit$lambda, weights = data$w)
    expect_close(predict(again, data$z), predict(fit, data$z))
  }
})

test_that("a period and an irrelevant predictor are found", {
  withr::local_seed(4L)
  x <- cbind(time = runif(120L, 0, 60), other = rnorm(120L))
  y <- sinpi(2 * x[, "time"] / 7.3) + rnorm(120L, sd = 0.2)
  fit <- kernridge(x, y, kernel_periodic(NULL, columns = "time"))
  expect_equal(fit$kernel$period, 7.3, tolerance = 0.01)
  scales <- kernridge(x, y, kernel_rbf(ard = TRUE))$kernel$lengthscale
  expect_gt(scales[["other"]], 10 * scales[["time"]])
})

test_that("an unknown smoothness or degree is the one with the highest likelihood", {
  for (make in list(function(nu) kernel_matern(nu = nu), function(d) kernel_polynomial(d, NULL))) {
    fit <- kernridge(data$x, data$y, make(NULL))
    values <- if (fit$kernel$type == "matern") c(0.5, 1.5, 2.5) else 1:4
    each <- vapply(values, function(value) c(logLik(kernridge(data$x, data$y, make(value)))), 0)
    expect_equal(fit$kernel$nu %||% fit$kernel$degree, values[[which.max(each)]])
  }
  plain <- kernridge(data$x, data$y, kernel_matern(2, nu = NULL), 0.1)
  each <- lapply(c(0.5, 1.5, 2.5), function(nu) kernel_matern(2, nu))
  scores <- vapply(each, function(kernel) c(logLik(kernridge(data$x, data$y, kernel, 0.1))), 0)
  expect_identical(plain$kernel$nu, each[[which.max(scores)]]$nu)
})

test_that("a length scale is tuned for the lambdas that were given", {
  for (lambda in list(5, c(5, 10))) {
    fit <- kernridge(data$x, data$y, kernel_rbf(), lambda)
    expect_identical(fit$lambda, 5)
    at <- function(scale) logLik(kernridge(data$x, data$y, kernel_rbf(exp(scale)), 5))
    best <- optimize(at, c(-1, 3), maximum = TRUE)$maximum
    expect_equal(fit$kernel$lengthscale, exp(best), tolerance = 0.01)
  }
})

test_that("a small memory budget tunes on fewer rows", {
  many <- regression_data(300L)
  fit <- kernridge(many$x, many$y, kernel_rbf(), control = kernridge_control(memory = 32 * 250^2))
  expect_equal(fit$model$search$rows, 250)
})

test_that("a constant column has a period that changes nothing", {
  fit <- kernridge(rep(3, 70L), data$y, kernel_periodic(NULL))
  expect_close(predict(fit, 3), mean(data$y))
})

test_that("folds are checked on all rows, and not on the sample that tuning sees", {
  data <- regression_data(700L)
  rows <- data.frame(data$x, y = data$y, fold = 1:2)
  rows$pair <- factor(c(rep(1:40, each = 2L), rep(0L, 620L)))
  fit <- kernridge(y ~ x1 + x3, rows, kernel_rbf(), fixed = ~pair, folds = fold)
  expect_lt(sd(residuals(fit, "cv")), 0.85 * sd(rows$y))
  rows$fold[1:2] <- 1L
  expect_refusal(kernridge(y ~ x1, rows, kernel_rbf(), fixed = ~pair, folds = fold), "two folds")
})
