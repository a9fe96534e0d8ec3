skip_if_not_installed("marginaleffects", "1.0.0")
withr::local_options(marginaleffects_safe = FALSE) # a reminder about hypotheses like b1 = b2

data <- framework_data(60)
new <- transform(framework_data(8, seed = 2), a = 2 * a) # partly outside the training range
fit <- kernridge(y ~ a + b + g, data, kernel_rbf(1), 0.1)
close <- 0.02 # the agreement that the help page promises

# The posterior covariance of contrasts of the predictions on stacked tables.
contrast_errors <- function(fit, contrasts, ...) {
  covariance <- predict(fit, rbind(...), covariance = TRUE)$covariance
  unname(sqrt(diag(crossprod(contrasts, covariance %*% contrasts))))
}

test_that("predictions at new rows have our standard errors and covariances", {
  fits <- list(
    fit,
    kernridge(y ~ a + b + g, data),
    kernridge(y ~ a + log(b), data, kernel_matern(2), weights = w, fixed = ~g),
    kernridge(y ~ a + b, data, kernel_rbf(1), 0.1, control = kernridge_control(centers = 10)),
    kernridge(as.matrix(data[1:2]), data$y, kernel_polynomial(), 0.1)
  )
  for (model in fits) {
    expected <- predict(model, new, covariance = TRUE)
    result <- marginaleffects::predictions(model, newdata = new)
    expect_equal(result$estimate, unname(expected$fit))
    expect_equal(result$std.error, unname(expected$se.fit), tolerance = close)
    # Only a smooth function's covariances are promised, and the default kernel may be rough.
    if (!is.null(model$call$kernel)) {
      expect_equal(vcov(result), expected$covariance, tolerance = close, ignore_attr = TRUE)
    }
  }
  gap <- marginaleffects::predictions(fit, newdata = new, hypothesis = "b1 - b2 = 0")
  expect_equal(gap$std.error, contrast_errors(fit, c(1, -1), new[1:2, ]), tolerance = close)
})

test_that("average slopes and comparisons match average_effects(), for rough kernels too", {
  fits <- list(
    fit,
    kernridge(y ~ a + b + g, data),
    kernridge(y ~ a + b + g, data, kernel_laplace(3), 0.1),
    kernridge(y ~ a + b + g, data, kernel_rbf(1), 0.1, solver = "iterative"),
    kernridge(y ~ a + log(b), data, kernel_matern(2), 0.1, fixed = ~g)
  )
  for (model in fits) {
    expected <- average_effects(model)
    result <- marginaleffects::avg_slopes(model)
    expect_equal(result$term, expected$term)
    expect_equal(result$estimate, expected$estimate, tolerance = 1e-5)
    expect_equal(result$std.error / expected$std.error, rep(1, 4), tolerance = close)
  }
  result <- marginaleffects::avg_comparisons(fit, variables = list(a = c(0, 3)))
  shares <- rep(c(-1, 1), each = 60) / 60
  expected <- contrast_errors(fit, shares, transform(data, a = 0), transform(data, a = 3))
  expect_equal(result$std.error, expected, tolerance = close)
})

test_that("groups, weights, ratios and elasticities agree with lm() where the models do", {
  linear <- kernridge(y ~ a * g + b, data, kernel_linear(), 0)
  reference <- lm(y ~ a * g + b, data)
  few <- data[1:15, ]
  merged <- data.frame(g = c("p", "q", "r"), by = c("first", "first", "last"))
  calls <- list(
    function(m) marginaleffects::avg_predictions(m, newdata = data, by = "g", wts = "w"),
    function(m) {
      marginaleffects::avg_slopes(m, newdata = data, variables = "a", by = "g", wts = "w")
    },
    function(m) marginaleffects::avg_comparisons(m, variables = "g", by = "g"),
    function(m) marginaleffects::avg_comparisons(m, variables = "g", comparison = "lnratio"),
    function(m) marginaleffects::avg_comparisons(m, variables = c("a", "g"), cross = TRUE),
    function(m) marginaleffects::avg_slopes(m, newdata = few, variables = "b", slope = "eyex"),
    function(m) {
      marginaleffects::comparisons(m, newdata = few, variables = "a", comparison = "ratio")
    },
    function(m) marginaleffects::avg_predictions(m, by = merged),
    function(m) marginaleffects::avg_predictions(m, variables = "g", hypothesis = ~pairwise),
    function(m) marginaleffects::predictions(m, newdata = marginaleffects::datagrid(a = 0:1)),
    function(m) marginaleffects::hypotheses(marginaleffects::avg_slopes(m), "b1 = b3")
  )
  for (call in calls) {
    result <- call(linear)
    expected <- call(reference)
    expect_equal(result$estimate, expected$estimate, tolerance = 1e-6)
    expect_equal(result$std.error, expected$std.error, tolerance = 1e-3)
  }
})

test_that("several responses and classifiers work", {
  both <- kernridge(cbind(y, w) ~ a + b, data, kernel_rbf(1))
  result <- marginaleffects::predictions(both, newdata = new)
  expect_equal(result$std.error, c(predict(both, new, se.fit = TRUE)$se.fit), tolerance = close)
  for (formula in c(two ~ a + g, three ~ a + g)) {
    model <- kernridge(formula, data, kernel_rbf(1), 0.3)
    expected <- predict(model, new, type = "response", se.fit = TRUE)
    result <- marginaleffects::predictions(model, newdata = new)
    expect_equal(result$estimate, unname(c(expected$fit)))
    expect_equal(result$std.error, unname(c(expected$se.fit)), tolerance = close)
    expected <- generics::tidy(model, variables = "a")
    result <- marginaleffects::avg_slopes(model, variables = "a")
    expect_equal(result$std.error, expected$std.error, tolerance = 1e-4)
  }
  linear <- kernridge(two ~ a + g, data, kernel_linear(), 0)
  expected <- marginaleffects::avg_comparisons(glm(two ~ a + g, binomial, data))
  expect_equal(
    marginaleffects::avg_comparisons(linear)$std.error,
    expected$std.error,
    tolerance = 1e-3
  )
})

test_that("plot_predictions() draws our standard errors", {
  skip_without("ggplot2")
  plot <- marginaleffects::plot_predictions(fit, c("a", "g"), points = 0.5)
  expected <- predict(fit, plot$data, se.fit = TRUE)
  upper <- unname(expected$fit + qnorm(0.975) * expected$se.fit)
  expect_equal(plot$data$conf.high, upper, tolerance = close)
  expect_s3_class(ggplot2::ggplot_build(plot), "ggplot_built")
})

test_that("a saved fit needs no data in its new process", {
  restored <- after_restart(fit, function(fit) {
    loadNamespace("kernridge")
    marginaleffects::avg_slopes(fit)$std.error
  })
  expect_equal(restored, average_effects(fit)$std.error, tolerance = 1e-4)
})

test_that("what does not apply is refused", {
  expect_error(marginaleffects::avg_slopes(fit, vcov = "HC3"), "vcov", class = "kernridge_error")
  expect_null(marginaleffects::avg_slopes(fit, vcov = FALSE)$std.error)
})

test_that("factor() and offset() in a formula are read as lm() reads them", {
  data$k <- rep(1:3, 20)
  formula <- y ~ a + factor(k) + offset(a^2)
  result <- marginaleffects::avg_slopes(kernridge(formula, data, kernel_linear(), 0))
  reference <- lm(formula, data)
  expect_equal(result$estimate, unname(coef(reference)[-1]) + c(2 * mean(data$a), 0, 0))
  expect_equal(result$std.error, unname(sqrt(diag(vcov(reference)))[-1]), tolerance = 1e-4)
})

test_that("weights, unnamed columns, a predictor called y and shards match average_effects()", {
  x <- cbind(x = data$a, y = data$b)
  fits <- list(
    kernridge(y ~ a + b, data, kernel_rbf(1), 0.1, weights = w * (g != "p")),
    kernridge(unname(x), data$y, kernel_rbf(1), 0.1),
    kernridge(x, data$y, kernel_rbf(1), 0.1),
    kernridge(y ~ a + b, as_shards(data, sample_size = 20), kernel_rbf(1), 0.1)
  )
  for (model in fits) {
    result <- suppressMessages(marginaleffects::avg_slopes(model, wts = !is.null(model$weights)))
    expected <- suppressMessages(average_effects(model))
    for (column in c("term", "estimate", "std.error")) {
      expect_equal(result[[column]], expected[[column]], tolerance = 1e-4)
    }
  }
  expect_message(insight::get_data(model), "a sample of")
})

test_that("rows that are all missing have missing standard errors", {
  result <- marginaleffects::predictions(fit, newdata = transform(new, a = NA_real_))
  expect_equal(result$std.error, rep(NA_real_, 8))
})

test_that("an estimate with infinite variance is refused, not given another's standard error", {
  # The data never tell a from its double.
  linear <- kernridge(y ~ a + double + b, transform(data, double = 2 * a), kernel_linear(), 0)
  expect_error(marginaleffects::avg_comparisons(linear), "no finite", class = "kernridge_error")
  result <- marginaleffects::avg_comparisons(linear, variables = "b")
  expect_equal(result$std.error, sqrt(vcov(lm(y ~ a + b, data))[3, 3]), tolerance = 1e-4)
})

test_that("a custom comparison gets the errors of the ratio that it computes", {
  compare <- function(comparison) {
    marginaleffects::comparisons(fit, newdata = new, variables = "b", comparison = comparison)
  }
  custom <- compare(function(hi, lo) mean(hi) / mean(lo))
  expect_equal(custom$std.error, compare("ratioavg")$std.error, tolerance = 1e-3)
})

test_that("each row has its own standard error, however far it is and however few the directions", {
  withr::local_options(kernridge.max_quantities = 20)
  rows <- transform(framework_data(300, seed = 3), a = a * seq(1, 50, length.out = 300))
  rows$b[[5]] <- NA
  for (model in list(fit, kernridge(y ~ a + b + g, data, kernel_laplace(3), 0.1))) {
    errors <- marginaleffects::predictions(model, newdata = rows)$std.error
    expected <- predict(model, rows, se.fit = TRUE)$se.fit
    expect_identical(which(is.na(errors)), 5L)
    expect_lt(max(abs(errors / expected - 1), na.rm = TRUE), 0.002)
  }
})

test_that("averages are right where the directions can't hold the whole posterior", {
  withr::local_seed(1)
  wide <- data.frame(matrix(rnorm(300 * 6), 300), g = factor(rep(1:2, 150)))
  wide$y <- sin(2 * wide$X1) + wide$X2 * wide$X3 + rnorm(300, sd = 0.1)
  model <- kernridge(y ~ ., wide, kernel_rbf(1), 0.01)
  expected <- average_effects(model)
  result <- marginaleffects::avg_slopes(model)
  errors <- result$std.error[match(expected$term, result$term)]
  expect_lt(max(abs(errors / expected$std.error - 1)), close)
})

test_that("a smooth function's average slopes over new rows match average_effects()", {
  result <- marginaleffects::avg_slopes(fit, newdata = new)
  expect_lt(max(abs(result$std.error / average_effects(fit, new)$std.error - 1)), close)
})

test_that("a rough function's slope uses its window, or else a given eps", {
  rough <- kernridge(y ~ a + b + g, data, kernel_laplace(3), 0.1)
  row <- data[which.min(abs(data$a)), ]
  for (eps in list(NULL, 0.01)) {
    step <- eps %||% (0.5 * min(sd(data$a), IQR(data$a) / 1.35))
    ends <- predict(rough, transform(row[c(1, 1), ], a = a + step * c(-0.5, 0.5)))
    result <- marginaleffects::slopes(rough, row, "a", eps = eps, vcov = FALSE)
    expect_equal(result$estimate, unname(diff(ends)) / step, tolerance = 1e-5)
  }
})

test_that("simulation draws from the posterior, and keeps probabilities between 0 and 1", {
  skip_without("mvtnorm")
  withr::local_seed(1)
  simulate <- function(x) marginaleffects::inferences(x, method = "simulation", R = 1000)
  draws <- marginaleffects::get_draws(simulate(marginaleffects::avg_slopes(fit)), "DxP")
  # The standard deviation of 1,000 draws has an error of 2.2%.
  expect_lt(max(abs(apply(draws, 2, sd) / average_effects(fit)$std.error - 1)), 0.09)
  model <- kernridge(two ~ a + g, data, kernel_rbf(1), 0.01)
  result <- simulate(marginaleffects::predictions(model, newdata = new))
  expect_true(all(result$conf.low > 0 & result$conf.low < result$estimate & result$conf.high < 1))
})

test_that("a draw does not depend on earlier calls, and follows a table changed in place", {
  skip_without("data.table")
  moved <- marginaleffects::set_coef(fit, marginaleffects::get_coef(fit) + 1)
  ask <- function(rows) marginaleffects::get_predict(moved, rows)$estimate
  first <- ask(new)
  ask(rbind(data, new))
  the$cache <- NULL
  expect_equal(ask(new), first)
  table <- data.table::as.data.table(new)
  expect_equal(ask(table), first)
  data.table::set(table, 1:8, "a", rev(new$a))
  expect_equal(ask(table), ask(transform(new, a = rev(a))))
})

test_that("slopes and differences at new rows, alone and averaged, hold for rough kernels", {
  for (kernel in list(NULL, kernel_laplace(3))) {
    model <- kernridge(y ~ a + b + g, data, kernel)
    expected <- average_effects(model, new, c("a", "b"))
    result <- marginaleffects::avg_slopes(model, newdata = new, variables = c("a", "b"))
    expect_equal(result$estimate, expected$estimate, tolerance = 1e-5)
    expect_lt(max(abs(result$std.error / expected$std.error - 1)), close)
    each <- sapply(1:8, function(i) average_effects(model, new[i, ], "a")$std.error)
    result <- marginaleffects::slopes(model, newdata = new, variables = "a")
    expect_lt(max(abs(result$std.error / each - 1)), close)
    result <- marginaleffects::comparisons(model, newdata = new, variables = list(b = 0.05))
    each <- contrast_errors(model, rbind(-diag(8), diag(8)), new, transform(new, b = b + 0.05))
    expect_lt(max(abs(result$std.error / each - 1)), close)
    predictions <- marginaleffects::predictions(model, newdata = new)
    expect_equal(predictions$estimate, unname(predict(model, new)))
  }
})

test_that("a comparison's standard error does not depend on the calls before it", {
  rough <- kernridge(y ~ a + b, data, kernel_laplace(3), 0.1)
  for (at in c(0.3, 0.5, 0.3, 0.3)) {
    row <- data.frame(a = at, b = 0.4)
    result <- marginaleffects::slopes(rough, newdata = row, variables = "a")
    expect_equal(result$std.error, average_effects(rough, row, "a")$std.error, tolerance = 1e-3)
    for (eps in c(0.01, 0.1)) {
      result <- marginaleffects::slopes(rough, newdata = row, variables = "a", eps = eps)
      ends <- transform(row[c(1, 1), ], a = a + c(-0.5, 0.5) * eps)
      expect_equal(result$std.error, contrast_errors(rough, c(-1, 1) / eps, ends), tolerance = 1e-3)
    }
  }
})
