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
  formulas <- list(
    y ~ rank(x1),
    y ~ cumsum(x1),
    y ~ I(x1 / sum(abs(x1 - mean(x1)))),
    y ~ I(x1 - sum(x1, z) / length(x1)),
    y ~ I(z / NROW(z)),
    y ~ I(z / sqrt(c(crossprod(z))))
  )
  for (formula in formulas) {
    expect_error(
      kernridge(formula, as_shards(data), matern),
      "over shards",
      class = "kernridge_error"
    )
  }
})

test_that("weights that count rows are refused, unless the sample is everything", {
  fit_to <- function(data) kernridge(y ~ x1, data, kernel_linear(), 1, weights = 1 / c(table(g))[g])
  expect_error(fit_to(as_shards(data)), "a total or a count", class = "kernridge_error")
  expect_same_fit(fit_to(as_shards(data, sample_size = 600)), fit_to(data), data)
})

test_that("summaries that a sample can estimate are not taken for totals", {
  formulas <- list(
    y ~ poly(x1, z, degree = 2),
    y ~ poly(x1 - median(x1), 2),
    y ~ splines::ns(x2, df = 4),
    y ~ I(x1 / mad(x1)) + I(z > quantile(z, 0.9)),
    y ~ scale(cbind(x1, z)) + I(x2 - mean(x2, trim = 0.1))
  )
  for (formula in formulas) {
    fit <- kernridge(formula, as_shards(data), kernel_linear(), 0)
    expect_equal(fit$shards$sampled_transforms, labels(terms(formula)))
    expect_equal(sigma(fit), sigma(lm(formula, data)), tolerance = 0.05)
  }
})

test_that("a user's own mean(), missing values and too few values act as in memory", {
  mean <- function(x) x / 2
  expect_shards_agree(kernridge(y ~ mean(x1), data, kernel_linear(), 1, scale = FALSE), data)
  data$x2[1:120] <- NA
  refused <- function(formula, text) {
    expect_error(kernridge(formula, as_shards(data), matern), text, class = "kernridge_error")
  }
  refused(y ~ I(z / max(x2)), "every row has a missing value")
  refused(y ~ poly(site, 5), "more than 5 distinct values")
})
