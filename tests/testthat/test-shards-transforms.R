skip_if_not_installed("withr")
data <- shard_test_data()
control <- some_centers(data)
matern <- kernel_matern(lengthscale = 2, nu = 0.5)

test_that("moments and extremes in transforms are those of all rows", {
  degree <- 3
  formulas <- list(
    y ~ poly(x1, degree) + poly(log(x2), 2),
    scale(y) ~ scale(x1) + scale(x2, center = FALSE) + scale(z, 1),
    y ~ I((x1 - mean(x1)) / sd(x1)) + I(x2 / max(x2)) + I(z^2 / var(z)),
    y ~ I(x2 / sum(x2) * length(x2)) + I((x1 - min(x1)) / diff(range(x1))),
    y ~ splines::ns(x1, knots = c(48, 52)) + factor(site)
  )
  for (formula in formulas) {
    fit <- expect_shards_agree(
      kernridge(
        formula,
        data,
        matern,
        0.1,
        scale = FALSE,
        subset = site != 3 | z > 0,
        control = control
      ),
      data
    )
    expect_equal(formula(fit), formula, ignore_attr = TRUE)
  }
})

test_that("fixed terms, weights and subset are agreed too, under the user's labels", {
  fit <- expect_shards_agree(
    kernridge(
      y ~ x2,
      data,
      matern,
      0.1,
      fixed = ~ poly(x1, 2),
      weights = w / mean(w),
      subset = x1 > mean(x1) - 4,
      control = control
    ),
    data
  )
  expect_named(coef(fit, "fixed"), c("(Intercept)", "poly(x1, 2)1", "poly(x1, 2)2"))
  expect_length(fit$shards$sampled_transforms, 0)
})

test_that("a variable may be constant within each shard, or have missing values", {
  data$day <- rep(c(1, 2, 4, 8, 9), each = 120) + 1e6
  data$x2[c(3, 500)] <- NA
  formula <- y ~ poly(day, 3) + I(x2 - mean(x2, na.rm = TRUE))
  expect_shards_agree(kernridge(formula, data, kernel_linear(), 1, scale = FALSE), data)
})

test_that("other summaries come from the sample, are the same everywhere, and are reported", {
  fit <- kernridge(y ~ I(x1 > median(x1)), as_shards(data), kernel_linear(), 0)
  expect_output(print(fit), "learnt from a\\s+sample:\\s+I\\(x1")
  upper <- predict(fit, data) == predict(fit, data[which.max(data$x1), ])
  expect_gt(min(data$x1[upper]), max(data$x1[!upper]))
  expect_equal(mean(upper), 0.5, tolerance = 0.3)
  expect_equal(predict(fit, data), fitted(lm(y ~ upper, data)))

  formula <- y ~ splines::bs(x1, df = 5)
  everything <- as_shards(data, sample_size = 600)
  expect_shards_agree(kernridge(formula, data, kernel_linear(), 1), data, everything)
})

test_that("transforms that can't be agreed are refused", {
  for (formula in list(y ~ rank(x1), y ~ cumsum(x1), y ~ I(x1 / sum(abs(x1 - mean(x1)))))) {
    expect_error(
      kernridge(formula, as_shards(data), matern),
      "over shards",
      class = "kernridge_error"
    )
  }
})
