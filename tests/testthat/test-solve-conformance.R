# What every solver must do.

expect_solves <- function(data, kernel, k, new_k, solvers, lambda = 0.05, ...) {
  expected <- direct_predictions(k, data$y, lambda, new_k)
  on_each_platform(function(threads, label) {
    for (solver in solvers) {
      fit <- fit_by(solver, data$x, data$y, kernel, lambda, scale = FALSE, threads = threads, ...)
      label <- paste(solver, label, "on", toString(dim(data$x)))
      expect_close(predict(fit, data$z), expected, unit = sd(data$y), label = label)
    }
  })
}

# Too large to solve in R, so some rows of the linear system are checked instead.
expect_satisfies_system <- function(fit, data, lengthscale) {
  a <- coef(fit)
  rows <- round(seq(1, length(a), length.out = 40L))
  values <- direct_gaussian(data$x[rows, ], data$x, lengthscale) %*% a + coef(fit, "fixed")
  expect_close(values + fit$lambda * a[rows], data$y[rows], unit = sd(data$y))
  expect_close(predict(fit, data$x[rows, ]), values, unit = sd(data$y))
  expect_close(sum(a), 0, unit = sum(abs(a)))
}

test_that("solvers agree with a direct solve either side of each tile edge and switch", {
  case <- kernel_cases$matern32
  for (n in c(2, 3, 47:49, 96, 97, 191:193, 384, 385, 400, 401, 499, 500)) {
    data <- regression_data(n)
    expect_solves(
      data,
      case$kernel,
      case$values(data$x),
      case$values(data$z, data$x),
      exact_solvers
    )
  }
})

test_that("the primal solver agrees with a direct solve either side of each tile edge", {
  for (size in list(c(47, 1), c(193, 47), c(385, 48), c(769, 49), c(60, 193), c(200, 401))) {
    data <- regression_data(size[[1L]], size[[2L]])
    expect_solves(data, kernel_linear(), tcrossprod(data$x), data$z %*% t(data$x), "primal", 2)
  }
})

test_that("large fits satisfy their linear system either side of each switch", {
  sizes <- list(dual = c(1600, 1601), auto = c(2499, 2500, 6000, 6001))
  for (solver in names(sizes)) {
    for (n in sizes[[solver]]) {
      data <- regression_data(n)
      fit <- fit_by(solver, data$x, data$y, kernel_rbf(2), 0.1, scale = FALSE)
      expect_satisfies_system(fit, data, 2)
    }
  }
})

test_that("each route of the dual solver is taken, and satisfies the system", {
  routes <- list(
    "single precision" = c(1500, 0.1, 0.5),
    "double precision" = c(700, 1e-6, 0.5),
    "low rank" = c(1500, 0.01, 1)
  )
  for (route in names(routes)) {
    setting <- routes[[route]]
    data <- regression_data(setting[[1L]])
    solver <- if (route == "low rank") "iterative" else "dual"
    on_each_platform(function(threads, label) {
      kernel <- kernel_rbf(setting[[3L]])
      fit <- fit_by(solver, data$x, data$y, kernel, setting[[2L]], scale = FALSE, threads = threads)
      expect_identical(fit$model$convergence$route, route)
      expect_satisfies_system(fit, data, setting[[3L]])
    })
  }
})

test_that("a tiny memory budget changes the route but not the answer", {
  data <- regression_data(600L)
  k <- direct_gaussian(data$x, lengthscale = 3)
  new_k <- direct_gaussian(data$z, data$x, 3)
  expect_solves(data, kernel_rbf(3), k, new_k, c("iterative", "auto"), memory = 4e5)
  expect_solves(data, kernel_rbf(3), k, new_k, "dual", memory = 1.5e6)

  case <- kernel_cases$polynomial
  k <- case$values(data$x)
  expect_solves(data, case$kernel, k, case$values(data$z, data$x), "primal", 1, memory = 2e4)
})

test_that("Nystrom is the exact fit of the kernel that its centres span, under any budget", {
  data <- regression_data(300L)
  centers <- seq(3L, 300L, by = 10L)
  k <- direct_nystrom(kernel_cases$matern32$values(rbind(data$x, data$z)), centers)
  own <- 1:300
  direct <- direct_fit(k[own, own], data$y, 0.1, cbind(1, data$trend), data$w)
  new_h <- cbind(1, data$new_trend)
  for (memory in c(4e4, 1e9)) {
    fit <- kernridge(
      data$x,
      data$y,
      kernel_cases$matern32$kernel,
      0.1,
      weights = data$w,
      fixed = data$trend,
      scale = FALSE,
      control = kernridge_control(centers = centers, memory = memory)
    )
    actual <- predict(fit, data$z, fixed = data$new_trend, se.fit = TRUE)
    expect_false(fit$exact)
    expect_close(actual$fit, direct$predict(k[-own, own], new_h), unit = sd(data$y))
    expect_close(actual$se.fit, direct$se(k[-own, own], 1, new_h), "derived")
    expect_close(hatvalues(fit), direct$leverage, "derived")
  }
})

for (solver in c(exact_solvers, "primal")) {
  test_that(paste(solver, "has the direct solve's coefficients and diagnostics"), {
    data <- regression_data(45L)
    case <- kernel_cases[[if (solver == "primal") "polynomial" else "matern52"]]
    k <- case$values(data$x)
    h <- cbind(1, data$trend + 10)
    folds <- rep_len(c("b", "a", "c", "a"), 45L)
    fit <- fit_by(
      solver,
      data$x,
      data$y,
      case$kernel,
      0.4,
      weights = data$w,
      fixed = h[, 2L],
      folds = folds,
      scale = FALSE
    )
    direct <- direct_fit(k, data$y, 0.4, h, data$w)
    expect_close(fitted(fit), direct$fitted, unit = sd(data$y))
    expect_close(coef(fit, "fixed"), direct$b, "derived")
    if (solver != "nystrom") {
      expect_close(coef(fit), direct$a, "derived")
    }
    expect_close(vcov(fit), direct$vcov, "derived")
    margin <- sqrt(diag(direct$vcov)) * qt(0.95, direct$t_df)
    expect_close(confint(fit, level = 0.9), direct$b + outer(margin, c(-1, 1)), "derived")
    expect_close(hatvalues(fit), direct$leverage, "derived")
    expect_close(sigma(fit)^2, direct$noise, "derived")
    expect_close(logLik(fit), direct$log_lik, "derived")
    expect_close(residuals(fit, "loo"), direct_held_out(k, data$y, 0.4, h, data$w), "derived")
    expect_close(residuals(fit, "cv"), direct_held_out(k, data$y, 0.4, h, data$w, folds), "derived")
  })

  test_that(paste(solver, "fits several responses as it does each"), {
    data <- regression_data(50L)
    kernel <- kernel_cases$polynomial$kernel
    for (count in c(2L, 5L, 49L)) {
      y <- outer(data$y, seq_len(count), function(y, j) sin(j * y) * 10^(j %% 4))
      together <- predict(fit_by(solver, data$x, y, kernel, 0.2), data$z, se.fit = TRUE)
      alone <- predict(fit_by(solver, data$x, y[, count], kernel, 0.2), data$z, se.fit = TRUE)
      expect_close(together$fit[, count], alone$fit)
      expect_close(together$se.fit[, count], alone$se.fit, "derived")
    }
  })
}

expect_unmoved <- function(solver, kernel, x, y, z, scale, when_shifted = "prediction") {
  fit <- function(x, response = y) fit_by(solver, x, response, kernel, 0.1, scale = scale)
  expected <- predict(fit(x), z)
  label <- paste(kernel$type, scale)
  expect_close(predict(fit(x + 1e9), z + 1e9), expected, when_shifted, label = label)
  expect_close(predict(fit(cbind(x, k = 7)), cbind(z, k = 7)), expected, label = label)
  expect_close(predict(fit(x), z[3L, , drop = FALSE]), expected[[3L]], label = label)
  expect_close(head(predict(fit(x), rbind(z, 1e12)), -1L), expected, label = label)
  expect_close(predict(fit(x, 0 * y + 3.3), z), 0 * expected + 3.3, label = label)
}

for (solver in c(exact_solvers, "primal")) {
  test_that(paste(solver, "is unmoved by offsets, constant columns and the other new rows"), {
    data <- regression_data(40L)
    x <- round(data$x * 1024) / 1024 # so that adding 1e9 is exact
    z <- round(data$z * 1024) / 1024
    for (kernel in c(list(kernel_linear()), if (solver != "primal") list(kernel_matern(2, 0.5)))) {
      expect_unmoved(solver, kernel, x, data$y, z, scale = TRUE)
      expect_unmoved(solver, kernel, x, data$y, z, scale = FALSE)
    }
    # A polynomial depends on the columns' means, which round.
    expect_unmoved(solver, kernel_polynomial(), x, data$y, z, scale = TRUE, "derived")
  })
}

for (solver in c(exact_solvers, "primal")) {
  test_that(paste(solver, "gives the minimum-norm fit at lambda = 0 where K is singular"), {
    data <- regression_data(30L)
    kernel <- kernel_polynomial(2, 0.5, 1)
    k <- (0.5 * tcrossprod(data$x) + 1)^2
    parts <- eigen(k, symmetric = TRUE)
    a <- parts$vectors[, 1:10] %*% (crossprod(parts$vectors[, 1:10], data$y) / parts$values[1:10])
    fit <- fit_by(solver, data$x, data$y, kernel, 0, intercept = FALSE, scale = FALSE)
    expect_close(predict(fit, data$z), (0.5 * data$z %*% t(data$x) + 1)^2 %*% a)
    if (solver != "nystrom") expect_close(coef(fit), a, "derived")
  })
}

for (solver in exact_solvers) {
  test_that(paste(solver, "averages duplicate rows at lambda = 0, and fits near-duplicates"), {
    data <- regression_data(20L)
    case <- kernel_cases$matern12
    x <- data$x[c(1:20, 1:2), ]
    y <- c(data$y + c(1, 1, numeric(18L)), data$y[1:2] - 1)
    fit <- fit_by(solver, x, y, case$kernel, 0, scale = FALSE)
    expected <- direct_predictions(case$values(data$x), data$y, 0, case$values(data$z, data$x))
    expect_close(predict(fit, data$z), expected, unit = sd(y))

    x[21:22, ] <- x[21:22, ] + c(1e-10, 1e-7)
    fit <- fit_by(solver, x, y, case$kernel, 0.01, scale = FALSE)
    expected <- direct_predictions(case$values(x), y, 0.01, case$values(data$z, x))
    expect_close(predict(fit, data$z), expected, unit = sd(y))
  })

  test_that(paste(solver, "has standard errors that follow y and survive a tiny lambda"), {
    data <- regression_data(80L, 1L)
    errors <- function(y, lambda) {
      fit <- fit_by(solver, data$x, y, kernel_rbf(1), lambda)
      predict(fit, rbind(data$x, data$z), se.fit = TRUE)$se.fit
    }
    expect_close(errors(1e3 * data$y + 1e6, 0.1), 1e3 * errors(data$y, 0.1), "derived")
    tiny <- errors(data$y, 1e-10)
    expect_true(all(is.finite(tiny) & tiny >= 0))
  })
}

test_that("an iterative fit that runs out of steps is an error", {
  data <- regression_data(600L, 10L)
  control <- kernridge_control(max_iterations = 1, memory = 2e5)
  expect_error(
    kernridge(data$x, data$y, kernel_matern(3), 1e-3, solver = "iterative", control = control),
    class = "kernridge_error_convergence"
  )
})
