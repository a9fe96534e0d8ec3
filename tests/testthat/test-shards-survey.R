skip_if_not_installed("withr")

test_that("the sample is uniform, and has every shard and level", {
  sizes <- c(1, 4000, 2, 12000)
  # Shards drawn from the seeds 1, 2, ... must not steer the sample.
  read <- function(i) {
    x <- withr::with_seed(i, runif(sizes[[i]]))
    data.frame(x, y = i + x, shard = i, g = replace(rep("usual", length(x)), 1, paste0("own", i)))
  }
  fit <- kernridge(y ~ ., kernridge_shards(1:4, read, 1000), kernel_linear(), 1)
  sample <- fit$design$model$x
  expect_setequal(sample$shard, 1:4)
  expect_setequal(sample$g, c("usual", paste0("own", 1:4)))
  expect_lte(length(sample$x), 1000 + 4 + 5)
  expect_gt(ks.test(sample$x, "punif")$p.value, 0.001)
  expect_gt(binom.test(sum(sample$shard == 4), length(sample$x), 0.75)$p.value, 0.001)
})

test_that("a narrow subset still fills the sample", {
  data <- shard_test_data(5000)
  fit <- kernridge(
    y ~ x1,
    as_shards(data),
    kernel_linear(),
    1,
    subset = z > 1.5,
    weights = site - 1
  )
  expect_gte(sum(fit$weights > 0), 60)
  expect_equal(nobs(fit), sum(data$z > 1.5 & data$site > 1))
})

test_that("a reference level may be missing from a shard", {
  data <- shard_test_data()
  fit <- expect_shards_agree(
    kernridge(y ~ x1, data, kernel_linear(), 1, fixed = ~ relevel(factor(g), "b")),
    data
  )
  expect_length(fit$shards$sampled_transforms, 0)
})
