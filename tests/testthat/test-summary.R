test_that("the summary's statistics match a direct solve and refits", {
  data <- regression_data(25L)
  k <- direct_gaussian(data$x, lengthscale = 2)
  h <- cbind(1, data$trend)
  direct <- direct_fit(k, data$y, 0.3, h, data$w)
  loo <- weighted.mean(direct_held_out(k, data$y, 0.3, h, data$w)^2, data$w)
  total <- weighted.mean((data$y - weighted.mean(data$y, data$w))^2, data$w)
  for (solver in exact_solvers) {
    fit <- fit_by(
      solver,
      data$x,
      data$y,
      kernel_rbf(2),
      0.3,
      weights = data$w,
      fixed = data$trend,
      scale = FALSE
    )
    result <- summary(fit)
    actual <- unlist(result[c("edf", "sigma", "gcv", "loo.rmse", "loo.r.squared")])
    expected <- c(direct$edf, sqrt(direct$noise), direct$gcv, sqrt(loo), 1 - loo / total)
    expect_close(actual / expected, rep(1, 5), "derived", label = solver)
    expect_close(result$fixed$estimate, direct$b, "derived")
    expect_close(result$fixed$std.error, sqrt(diag(direct$vcov)), "derived")
    expect_close(as.matrix(result$fixed[c("conf.low", "conf.high")]), confint(fit))
    expect_equal(result$effects, average_effects(fit))
    expect_identical(result$notes, character())
  }
})

test_that("R squared is that of lm(), with and without an intercept", {
  for (formula in c(mpg ~ wt + hp, mpg ~ wt + hp - 1)) {
    fit <- kernridge(formula, mtcars, kernel_linear(), 0)
    expect_equal(summary(fit)$r.squared, summary(lm(formula, mtcars))$r.squared)
  }
})

test_that("the printed summary has each part", {
  fit <- kernridge(y ~ a + b + g, mixed_data(), kernel_rbf(), fixed = ~flag)
  text <- paste(capture.output(print(summary(fit, level = 0.9))), collapse = "\n")
  parts <- c(
    "Kernel: rbf",
    "converged",
    "Leave-one-out RMSE",
    "Unpenalised",
    "Relevance",
    "g: v - u",
    "95 %"
  )
  for (part in parts) {
    expect_match(text, part, fixed = TRUE)
  }
  expect_null(summary(fit, effects = FALSE)$effects)
  expect_identical(
    summary(kernridge(dist ~ speed, cars, kernel_rbf(1), 1))$search,
    "Nothing was estimated."
  )
})

test_that("wide and many-response summaries say what they leave out", {
  withr::local_seed(1)
  x <- matrix(rnorm(80L * 40L), 80L)
  y <- 5 * x[, 37L] + matrix(rnorm(80L * 6L), 80L, dimnames = list(NULL, letters[1:6]))
  fit <- kernridge(x, y, kernel_linear())
  result <- summary(fit)
  expect_match(result$notes[[1L]], "first 4 of 6 responses")
  expect_match(result$notes[[2L]], "20 most relevant of 40")
  expect_identical(result$effects$term[[1L]], "x37")
  expect_identical(dim(result$relevance), c(40L, 4L))
  expect_output(print(result), "Response d")
  expect_equal(summary(fit, responses = "f")$sigma, sigma(fit)["f"])
})

test_that("unusual models have summaries", {
  data <- mixed_data()
  kinship <- `dimnames<-`(diag(3) + 0.5, rep(list(c("u", "v", "w")), 2L))
  fits <- list(
    precomputed = kernridge(direct_gaussian(data$a), data$y, kernel_precomputed()),
    lookup = kernridge(y ~ g + a, data, kernel_lookup(kinship, "g") + kernel_rbf(1)),
    constant = kernridge(rep(3, 60) ~ a, data, kernel_rbf(1), 1),
    flat = kernridge(y ~ a + one, cbind(data, one = 1), kernel_laplace(3), 1),
    aliased = kernridge(y ~ a, data, kernel_rbf(1), 1, fixed = ~ b + I(2 * b)),
    interpolating = kernridge(y ~ a + b, data, kernel_laplace(1), 0),
    bare = kernridge(y ~ a - 1, data, kernel_rbf(1), 1)
  )
  for (fit in fits) {
    expect_output(print(result <- summary(fit)), "Leave-one-out RMSE")
    expect_true(all(is.finite(c(result$loo.rmse, result$relevance, result$effects$std.error))))
  }
  expect_identical(summary(fits$lookup)$effects$term, "a")
  expect_named(summary(fits$lookup)$relevance, c("g", "a"))
  expect_error(summary(fits$bare, levl = 0.9), "levl", class = "kernridge_error")
})

test_that("the summary names rows that can't be left out, and searches that ended at a limit", {
  data <- transform(mixed_data(), lone = 1:60 == 1, twice = 2 * a)
  result <- summary(kernridge(twice ~ a, data, kernel_rbf(), fixed = ~lone), effects = FALSE)
  expect_match(result$notes, "omits 1 row")
  expect_match(result$search, "Lambda is at the end of its range\\.")
  result <- summary(kernridge(cbind(y, twice) ~ a, data, kernel_linear()), effects = FALSE)
  expect_match(result$search, "for 1 response")
})

test_that("estimates are printed to their own precision", {
  expect_identical(format_estimate(c(12.3456, 0.0123), 4L), c("12.346", "0.012"))
  expect_identical(format_estimate(c(1.23456e-7, 2e-8), 4L), c("1.23e-07", "2e-08"))
})
