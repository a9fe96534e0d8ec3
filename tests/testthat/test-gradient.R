test_that("every kernel's gradient matches central differences, at training points too", {
  data <- regression_data(30L)
  rows <- rbind(data$z, data$x[1:5, ])
  for (name in names(kernel_cases)) {
    case <- kernel_cases[[name]]
    for (solver in setdiff(solvers_for(case), "iterative")) {
      fit <- fit_by(solver, data$x, data$y, case$kernel, 0.3)
      actual <- predict(fit, rows, type = "gradient")
      expect_close(actual, central_gradient(fit, rows), "gradient", label = paste(name, solver))
    }
  }
})

test_that("the default model's gradient matches central differences", {
  data <- mixed_data(120L)
  fit <- kernridge(y ~ a + b + g, data)
  expected <- central_gradient(fit, data, c("a", "b"), 1e-6)
  expect_close(predict(fit, type = "gradient"), expected, "gradient")
})

test_that("primal gradients are right where coordinates are zero", {
  x <- as.matrix(expand.grid(p = -1:2, q = -1:2, r = 0:1))
  y <- x[, 1L]^3 + x[, 1L] * x[, 2L] - x[, 3L]
  for (kernel in list(kernel_polynomial(3), kernel_linear() * kernel_linear(1))) {
    fit <- kernridge(x, y, kernel, 0.01, scale = FALSE, solver = "primal")
    expect_close(predict(fit, type = "gradient"), central_gradient(fit, x), "gradient")
  }
})

test_that("gradients pass through transforms, interactions, fixed terms and offsets", {
  data <- mixed_data()
  formula <- y ~ log(b) + poly(a, 2) + a:g + splines::ns(w, 3) + factor(k) + offset(w^2)
  fit <- kernridge(formula, data, kernel_rbf(3), 0.1, fixed = ~ flag * I(a^2))
  gradient <- predict(fit, data, type = "gradient")
  expect_identical(colnames(gradient), c("b", "a", "w", "flag"))
  expect_close(gradient, central_gradient(fit, data, colnames(gradient)), "gradient")
  expect_equal(predict(fit, type = "gradient"), gradient)
})

test_that("a transform's slope is right over many orders of magnitude, and at a flat point", {
  data <- data.frame(x = 10^seq(-8, 6, length.out = 29), u = c(0:14, -1:-14) / 10 + 1e-14)
  data$y <- 3 * log(data$x) + 5 * data$u^2
  fit <- kernridge(y ~ log(x) + poly(u, 2), data, kernel_linear(), 0)
  gradient <- predict(fit, type = "gradient")
  expect_close(gradient[, "x"] * data$x, rep(3, 29), "gradient")
  expect_close(gradient[, "u"], 10 * data$u, "gradient")
})

test_that("jumps, kinks and edges give finite slopes", {
  data <- data.frame(x = 0:20)
  slopes <- function(formula) {
    unname(predict(kernridge(formula, data, kernel_linear(), 0), type = "gradient")[, 1L])
  }
  expect_close(slopes(I(2 * x + (x > 5)) ~ x + I(x > 5)), rep(2, 21), "gradient")
  expect_close(slopes(I(2 * x + x %/% 4) ~ x + I(x %/% 4)), rep(2, 21), "gradient")
  expect_close(slopes(I(abs(x - 7)) ~ abs(x - 7)), sign(data$x - 7), "gradient")
  roots <- slopes(I(x^0.5) ~ sqrt(x))
  expect_true(is.finite(roots[[1L]]))
  expect_close(roots[-1L], 0.5 / sqrt(1:20), "gradient")

  bounded <- function(x) if (any(x < 0 | x > 20)) stop("out of range") else 3 * x
  expect_close(slopes(I(3 * x) ~ bounded(x)), rep(3, 21), "gradient")
})

test_that("dates are per day, times per second, and a matrix variable has a column for each", {
  data <- mixed_data()
  data$day <- as.Date("2020-01-01") + round(100 * data$w)
  data$time <- as.POSIXct("2020-01-01", tz = "UTC") + 1000 * data$b
  data$m <- cbind(p = data$a, q = data$k)
  data$y <- 2 * as.double(data$day) + 1000 * data$b + data$a - 3 * data$k
  fit <- kernridge(y ~ day + time + m, data, kernel_linear(), 0)
  expect_equal(predict(fit, data, type = "gradient")[1L, ], c(day = 2, time = 1, mp = 1, mq = -3))
})

test_that("fixed terms beside x and y have slopes, shared where names are", {
  data <- regression_data(30L)
  fixed <- cbind(trend = data$trend, x1 = data$x[, 1L])
  fit <- kernridge(data$x, data$y, kernel_rbf(2), 0.1, fixed = fixed)
  gradient <- predict(fit, data$x, fixed = fixed, type = "gradient")
  expected <- cbind(central_gradient(fit, data$x, fixed = fixed), coef(fit, "fixed")[["trend"]])
  expected[, 1L] <- expected[, 1L] + coef(fit, "fixed")[["x1"]]
  expect_identical(colnames(gradient), c("x1", "x2", "x3", "trend"))
  expect_close(gradient, expected, "gradient")
})

test_that("sparse input and a small memory budget give the same gradient", {
  withr::local_seed(1)
  x <- Matrix::rsparsematrix(150L, 80L, 0.05)
  y <- rnorm(150L)
  small <- kernridge_control(memory = 4e5)
  for (kernel in list(kernel_rbf(10), kernel_linear())) {
    dense <- predict(kernridge(as.matrix(x), y, kernel, 1), type = "gradient")
    expect_close(predict(kernridge(x, y, kernel, 1, control = small), type = "gradient"), dense)
  }
})

test_that("gradients have a row for each row and a slice for each response", {
  data <- mixed_data()
  data$a[[2L]] <- NA
  fit <- kernridge(cbind(y, w) ~ a + log(b) + g, data, kernel_rbf(2), 0.1, na.action = na.exclude)
  gradient <- predict(fit, data[1:4, ], type = "gradient")
  expect_identical(dimnames(gradient), list(as.character(1:4), c("a", "b"), c("y", "w")))
  expect_identical(unname(is.na(gradient[, "b", "w"])), 1:4 == 2L)
  alone <- kernridge(w ~ a + log(b) + g, data, kernel_rbf(2), 0.1)
  expect_equal(gradient[, , "w"], predict(alone, data[1:4, ], type = "gradient"))
  expect_equal(predict(fit, type = "gradient")[1:4, , ], gradient)
  expect_identical(dim(predict(alone, data[0L, ], type = "gradient")), c(0L, 2L))
  expect_identical(dim(predict(alone, data[1L, ], type = "gradient")), c(1L, 2L))
})

test_that("models without slopes say so", {
  fit <- kernridge(y ~ g + factor(k), mixed_data(), kernel_rbf(1), 1)
  expect_error(predict(fit, type = "gradient"), "no numeric predictors", class = "kernridge_error")
  fit <- kernridge(diag(4), 1:4, kernel_precomputed(), 1)
  expect_error(predict(fit, type = "gradient"), "precomputed", class = "kernridge_error")
})
