# A linear kernel at lambda = 0 is lm().

formulas <- list(
  y ~ x + z,
  y ~ x + z - 1,
  y ~ .,
  y ~ o + x,
  y ~ f + o - 1,
  y ~ f * x + g:l,
  y ~ x:f + o:z,
  y ~ poly(x, 3) + log(z) + offset(w),
  y ~ l + x - 1,
  y ~ 1
)

for (solver in c(exact_solvers, "primal", "auto")) {
  test_that(paste("fits, errors and diagnostics equal those of lm() by", solver), {
    data <- typed_data()
    new <- transform(data[1:8, ], x = x + 1, z = 2 * z)
    for (formula in formulas) {
      label <- deparse(formula)
      fit <- kernridge(formula, data, kernel_linear(), 0, weights = w, solver = solver)
      model <- lm(formula, data, weights = w)
      actual <- predict(fit, new, se.fit = TRUE, interval = "prediction", weights = 2)
      expected <- suppressWarnings(
        # about aliased columns
        predict(model, new, se.fit = TRUE, interval = "prediction", weights = 2)
      )
      expect_close(actual$fit, expected$fit, label = label)
      expect_close(actual$se.fit, expected$se.fit, "derived", label = label)
      expect_close(actual$df, expected$df, label = label)
      expect_close(hatvalues(fit), hatvalues(model), "derived", label = label)
      loo <- residuals(model) / (1 - hatvalues(model))
      expect_close(residuals(fit, "loo"), loo, "derived", label = label)
    }
  })

  test_that(paste("primal coefficients are in the columns' own units by", solver), {
    for (formula in c(mpg ~ wt + hp + disp, mpg ~ wt + hp - 1)) {
      fit <- kernridge(formula, mtcars, kernel_linear(), 0, solver = solver)
      expect_equal(
        coef(fit, "primal"),
        coef(lm(formula, mtcars)),
        tolerance = tolerances$prediction
      )
    }
    fit <- kernridge(mpg ~ wt + hp, mtcars, kernel_linear(), 3, fixed = ~am, solver = solver)
    columns <- with(mtcars, cbind(1, am, wt, hp))
    penalty <- diag(3 * c(0, 0, var(mtcars$wt), var(mtcars$hp)))
    ridge <- solve(crossprod(columns) + penalty, crossprod(columns, mtcars$mpg))
    expect_close(coef(fit, "primal") / ridge, rep(1, 4L))
  })
}

test_that("the primal solver is as accurate as lm() on longley", {
  # NIST's certified values, in the units of R's copy of the data.
  certified <- c(
    -3482.25863459582,
    0.0150618722713733,
    -0.0358191792925910,
    -0.0202022980381683,
    -0.0103322686717359,
    -0.0511041056535807,
    1.82915146461355
  )
  for (scale in c(TRUE, FALSE)) {
    fit <- kernridge(Employed ~ ., longley, kernel_linear(), 0, scale = scale)
    expect_identical(fit$solver, "primal")
    expect_lt(max(abs(coef(fit, "primal") / certified - 1)), 1e-11)
  }
})

test_that("columns of very different sizes are all fitted, as by lm()", {
  data <- transform(typed_data(), x = 1e8 * x, z = 1e-6 * z)
  for (solver in c("auto", "primal")) {
    fit <- kernridge(y ~ x + z + w, data, kernel_linear(), 0, scale = FALSE, solver = solver)
    expect_close(fitted(fit), fitted(lm(y ~ x + z + w, data)), label = solver)
  }
})

test_that("fixed terms have the estimates and intervals of lm() when the kernel adds nothing", {
  data <- transform(typed_data(), twice = 2 * x)
  model <- lm(y ~ x + twice + f + o, data, weights = w)
  fit <- kernridge(y ~ z, data, kernel_rbf(1), 1e13, fixed = ~ x + twice + f + o, weights = w)
  expect_equal(coef(fit, "fixed"), coef(model), tolerance = tolerances$derived)
  expect_equal(vcov(fit), vcov(model), tolerance = tolerances$derived)
  expect_equal(confint(fit), confint(model), tolerance = tolerances$derived)
  expect_close(logLik(fit), logLik(model, REML = TRUE), "derived")
})

test_that("a model without fixed terms has no intervals for them", {
  fit <- kernridge(mpg ~ wt - 1, mtcars, kernel_rbf(1), 1)
  expect_identical(dim(confint(fit)), c(0L, 2L))
  expect_identical(dim(vcov(fit)), c(0L, 0L))
  expect_refusal(confint(fit, "wt"), "fixed terms")
})

test_that("primal coefficients of other kernels go with their features", {
  data <- regression_data(30L)
  for (case in kernel_cases[c("polynomial", "features", "finite_sum", "nested")]) {
    for (solver in solvers_for(case)) {
      fit <- fit_by(solver, data$x, data$y, case$kernel, 0.2, scale = FALSE)
      values <- cbind(1, feature_matrix(case$kernel, data$z)) %*% coef(fit, "primal")
      expect_close(values, predict(fit, data$z), label = solver)
    }
  }
  expect_refusal(coef(kernridge(data$x, data$y, kernel_rbf(1), 1), "primal"), "no finite set")
})

test_that("collinear columns at lambda = 0 have lm()'s standard errors at the mean row too", {
  data <- transform(mtcars[c("mpg", "wt", "hp")], both = wt / 3 + hp / 7)
  new <- as.data.frame(t(colMeans(data)))
  expected <- predict(lm(mpg ~ wt + hp, data), new, se.fit = TRUE)$se.fit
  for (solver in c("primal", "dual")) {
    fit <- kernridge(mpg ~ ., data, kernel_linear(), 0, solver = solver)
    actual <- predict(fit, new, covariance = TRUE)
    expect_equal(unname(actual$se.fit), expected)
    expect_equal(c(actual$covariance), expected^2)
  }
})
