test_that("draws have the posterior's mean and covariance", {
  data <- regression_data(25L)
  rows <- rbind(data$z, data$z[1L, ])
  for (solver in c("dual", "nystrom", "primal")) {
    fit <- fit_by(solver, data$x, data$y, kernel_polynomial(), 0.5, weights = data$w)
    joint <- predict(fit, rows, covariance = TRUE)
    means <- t(simulate(fit, 4000L, 1L, rows, "mean"))
    expect_lt(max(abs(colMeans(means) - joint$fit) / joint$se.fit), 4 / sqrt(4000))
    expect_equal(cov(means), joint$covariance, tolerance = 0.08, ignore_attr = TRUE)
    expect_equal(means[, 1L], means[, 8L])
    noisy <- t(simulate(fit, 4000L, 1L, rows, weights = 1:8))
    expect_equal(diag(cov(noisy)), joint$se.fit^2 + sigma(fit)^2 / 1:8, tolerance = 0.05)
  }
})

test_that("training rows have their own weights", {
  data <- mixed_data(20L)
  fit <- kernridge(y ~ a, data, kernel_rbf(1), 1, weights = w^3)
  expected <- predict(fit, se.fit = TRUE)$se.fit^2 + sigma(fit)^2 / data$w^3
  expect_equal(apply(simulate(fit, 3000L, 1L), 1L, var), expected, tolerance = 0.06)
})

test_that("a nearly singular covariance gives draws of the right size", {
  x <- seq(0, 1, length.out = 30L)
  grid <- seq(0, 1, length.out = 200L)
  fit <- kernridge(x, sin(5 * x), kernel_rbf(1), 1e-10)
  spread <- apply(simulate(fit, 1000L, 1L, grid, "mean"), 1L, sd)
  expect_lt(max(abs(spread / predict(fit, grid, se.fit = TRUE)$se.fit - 1)), 0.1)
})

test_that("seeds work as for lm()", {
  fit <- kernridge(dist ~ speed, cars, kernel_rbf(1), 1)
  withr::local_seed(5)
  before <- .Random.seed
  seeded <- simulate(fit, 2L, seed = 9)
  expect_identical(.Random.seed, before)
  expect_identical(attributes(seeded), attributes(simulate(lm(dist ~ speed, cars), 2L, seed = 9)))
  expect_identical(attr(simulate(fit), "seed"), before)
  expect_false(identical(.Random.seed, before))
  set.seed(9)
  expect_equal(simulate(fit, 2L), seeded, ignore_attr = TRUE)
})

test_that("missing rows stay missing, and several responses are matrices", {
  data <- mixed_data()
  fit <- kernridge(cbind(y, w) ~ a, data, kernel_rbf(1), 1)
  draws <- simulate(fit, 3L, 1L, data.frame(a = c(0, NA)))
  expect_named(draws, paste0("sim_", 1:3))
  expect_identical(is.na(draws$sim_2), cbind(y = c(FALSE, TRUE), w = c(FALSE, TRUE)))
  expect_identical(dim(simulate(fit, 2L, 1L, data[0L, ])), c(0L, 2L))
  expect_error(simulate(fit, 0), "nsim", class = "kernridge_error")
  expect_error(simulate(fit, type = "mean", weights = 2), "weights", class = "kernridge_error")
})

test_that("draws without variance are the fit, and infinite variance is refused", {
  fit <- kernridge(1:10, rep(3, 10), kernel_rbf(1), 1)
  expect_equal(simulate(fit, seed = 1)$sim_1, rep(3, 10))
  fit <- kernridge(c(1, 1, 2, 3), c(1, 2, 5, 4), kernel_rbf(1), 0)
  expect_refusal(simulate(fit, newdata = 9), "infinite")
})
