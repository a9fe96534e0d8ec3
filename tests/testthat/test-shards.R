skip_if_not_installed("withr")
data <- shard_test_data()
control <- some_centers(data)
rbf <- kernel_rbf(lengthscale = 1.5)

test_that("a linear kernel without a penalty is lm() on all rows", {
  formula <- y ~ x1 * g + log(x2) + offset(z)
  fit <- kernridge(formula, as_shards(data), kernel_linear(), 0, weights = w, subset = site != 2)
  reference <- lm(formula, data, weights = w, subset = site != 2)
  expect_equal(fit$solver, "primal")
  expect_equal(predict(fit, data, se.fit = TRUE), predict(reference, data, se.fit = TRUE))
  expect_equal(deviance(fit), deviance(reference))
  expect_equal(nobs(fit), nobs(reference))
})

test_that("shards give the in-memory fit with the same centres", {
  expect_shards_agree(kernridge(y ~ ., data, rbf, 0.1, control = control), data)
  expect_shards_agree(
    kernridge(y ~ x1 + g - 1, data, rbf, 1, scale = FALSE, control = control),
    data
  )
  expect_shards_agree(kernridge(y ~ x1 + x2, data, kernel_polynomial(3), fixed = ~g), data)
  expect_shards_agree(
    kernridge(cbind(y, z) ~ x1 + x2, data, rbf, fixed = ~ g + w + I(2 * w), control = control),
    data
  )
})

test_that("every criterion chooses among candidates as it does in memory", {
  lambdas <- 10^seq(-3, 2, by = 0.25)
  for (select in c("reml", "gcv", "loo")) {
    expect_shards_agree(
      kernridge(y ~ x1 + x2, data, rbf, lambdas, weights = w, select = select, control = control),
      data
    )
  }
  fit <- expect_shards_agree(
    kernridge(y ~ ., data, rbf, lambdas, folds = site, control = control),
    data
  )
  whole <- kernridge(y ~ ., data, rbf, lambdas, folds = site, control = control)
  expect_equal(fit$model$tuning$scores, whole$model$tuning$scores)
})

test_that("random folds follow set.seed(), and nothing else does", {
  scores <- function(seed) {
    withr::local_seed(seed)
    kernridge(y ~ x1 + x2, as_shards(data), rbf, folds = 4, control = control)$model$tuning$scores
  }
  expect_identical(scores(1), scores(1))
  expect_false(identical(scores(1), scores(2)))

  withr::local_seed(1)
  before <- .Random.seed
  first <- predict(kernridge(y ~ x1 + x2, as_shards(data), rbf), data)
  expect_identical(.Random.seed, before)
  set.seed(2)
  expect_identical(predict(kernridge(y ~ x1 + x2, as_shards(data), rbf), data), first)
})

test_that("weights, subset and missing values may empty whole shards", {
  data$w[1:130] <- 0
  data$x2[c(241:360, 400)] <- NA
  data$site[481:600] <- 9L
  pieces <- cut_into_shards(data)
  pieces[[3]]$x2 <- NA
  shards <- kernridge_shards(c(list(NULL), pieces, list(data[0, ])), identity, 40)
  control <- some_centers(data[131:240, ])
  fit_to <- function(data, ...) {
    kernel <- kernel_matern(1, nu = 0.5)
    kernridge(y ~ x1 + x2, data, kernel, weights = w, subset = site < 9, control = control, ...)
  }
  for (action in list(na.exclude, function(frame) na.omit(frame))) {
    expect_warning(fit <- fit_to(shards, na.action = action), "Every row of shard 4 has a missing")
    expect_same_fit(fit, fit_to(data, na.action = action), data[1:60 * 10, ])
  }
  expect_output(print(fit), "121 incomplete rows")
  expect_error(fit_to(shards, na.action = na.fail), "x2", class = "kernridge_error")
})

test_that("the default call tunes on the sample, and predicts well", {
  fit <- kernridge(y ~ x1 + x2 + g + z, as_shards(data[-(1:100 * 6), ], sample_size = 300))
  held_out <- data[1:100 * 6, ]
  expect_lt(sqrt(mean((predict(fit, held_out) - held_out$y)^2)), 0.4 * sd(data$y))
})

test_that("a count of centres gives the in-memory fit when the sample is everything", {
  control <- kernridge_control(centers = 25)
  shards <- as_shards(data, sample_size = 600)
  expect_shards_agree(kernridge(y ~ ., data, rbf, control = control), data, shards)
})

test_that("a tiny memory budget and a nearly perfect fit change nothing", {
  tight <- some_centers(data, memory = 1e5)
  expect_shards_agree(kernridge(y ~ x1 + x2, data, rbf, control = tight), data)
  data$y <- data$x1 - data$x2 + 1e-6 * data$z
  fit <- kernridge(y ~ x1 + x2, as_shards(data), kernel_linear(), 0)
  expect_equal(sigma(fit) / sigma(lm(y ~ x1 + x2, data)), 1, tolerance = 1e-6)
})

test_that("shards are read as few times as they can be", {
  pieces <- cut_into_shards(data)
  reads <- function(formula, ...) {
    count_reads(pieces, function(shards) kernridge(formula, shards, rbf, ..., control = control))
  }
  expect_equal(reads(y ~ x1 + log(x2)), 2)
  expect_equal(reads(y ~ x1 + g), 3)
  expect_equal(reads(y ~ scale(x1) + x2), 3)
  expect_equal(reads(y ~ x1 + x2, select = "loo"), 3)
})

test_that("the fit is small, and needs neither the shards nor this session's cache", {
  large <- shard_test_data(20000)
  files <- withr::local_tempfile(pattern = paste0("part", 1:4))
  Map(saveRDS, cut_into_shards(large, 4), files)
  fit <- kernridge(
    y ~ .,
    kernridge_shards(files, readRDS, 100),
    rbf,
    weights = w,
    control = control
  )
  unlink(files)
  expect_lt(length(serialize(fit, NULL)), length(serialize(large, NULL)) / 10)
  copy <- unserialize(serialize(fit, NULL))
  the$cache <- NULL
  expect_same_fit(copy, kernridge(y ~ ., large, rbf, weights = w, control = control), large[1:5, ])
  expect_output(print(copy), "Shards: 4; the fit keeps a sample of 10\\d of the 20,000 rows")
  for (method in list(fitted, residuals, hatvalues, model.frame, weights)) {
    expect_error(method(copy), "keeps only a sample", class = "kernridge_error")
  }
})

test_that("what shards can't do is refused by name", {
  shards <- as_shards(data)
  refused <- function(call, text) expect_error(call, text, class = "kernridge_error")
  refused(kernridge(y ~ x1, shards, solver = "dual"), "dual")
  refused(kernridge(g ~ x1, shards), "numeric response")
  refused(kernridge(y ~ x1, shards, kernel_precomputed()), "kernel_precomputed")
  refused(kernridge(y ~ x1, shards, control = kernridge_control(centers = 1:3)), "row numbers")
  refused(kernridge(y ~ x1, shards, weights = rep(1, 600)), "weights")
  refused(kernridge(y ~ x1, shards, subset = 1:100), "subset")
  refused(kernridge(y ~ x1, shards, subset = site), "subset")
  refused(kernridge(y ~ x1, shards, subset = site > 100), "no rows")
  refused(kernridge(y ~ x1, kernridge_shards(list(NULL), identity)), "every shard is empty")
  refused(kernridge_shards(character(), read.csv), "sources")
  refused(kernridge_shards(data, read.csv), "sources")
  refused(kernridge_shards("a.csv", "read.csv"), "read")
  expect_output(print(kernridge_shards(c("a.csv", "b.csv"), read.csv)), "2 shards.*2 \\(b.csv\\)")
})

test_that("folds share passes, as many as memory allows", {
  pieces <- cut_into_shards(data)
  fit_to <- function(data, memory = NULL) {
    control$memory <- memory
    kernridge(y ~ x1 + x2, data, rbf, 10^(-2:2), folds = site, control = control)
  }
  expect_equal(count_reads(pieces, fit_to), 3)
  expect_equal(count_reads(pieces, function(shards) fit_to(shards, 1e5)), 5)
  expect_equal(fit_to(as_shards(data), 1e5)$model$tuning$scores, fit_to(data)$model$tuning$scores)
})

test_that("weights may have a class, as tidymodels gives them", {
  skip_if_not_installed("hardhat")
  data$w <- hardhat::importance_weights(replace(data$w, 1:130, 0))
  expect_shards_agree(kernridge(y ~ x1, data, kernel_linear(), 1, weights = w), data)
})

test_that("shards may be files with odd names, matrices, lists or single rows", {
  names(data)[1:3] <- c("a {b}", "\u00e9", "g,")
  files <- withr::local_tempfile(pattern = letters[1:5])
  Map(saveRDS, cut_into_shards(data), files)
  linear <- kernel_linear()
  expect_shards_agree(kernridge(y ~ ., data, linear, 1), data, kernridge_shards(files, readRDS, 40))
  for (convert in list(as.matrix, as.list)) {
    shards <- kernridge_shards(cut_into_shards(data[-3]), convert, 40)
    expect_shards_agree(kernridge(y ~ ., data, linear, 1), data[-3], shards)
  }
  few <- data[1:30 * 20, ]
  rows <- as_shards(few, 30, 10)
  expect_shards_agree(kernridge(y ~ poly(z, 2) + `g,`, data, linear, 1), few, rows)
  expect_output(print(rows), "30 shards.*5\n  \\.\\.\\.")
})
