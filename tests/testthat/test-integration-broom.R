skip_without("broom")

data <- framework_data()
new <- framework_data(6, seed = 2)
fit <- kernridge(y ~ a + log(b), data, kernel_rbf(1), 0.1, fixed = ~g)

test_that("a linear kernel at lambda = 0 tidies as lm() does", {
  linear <- kernridge(y ~ a + b, data, kernel_linear(), 0, fixed = ~g)
  reference <- lm(y ~ g + a + b, data)
  expected <- broom::tidy(reference, conf.int = TRUE, conf.level = 0.9)
  effects <- broom::tidy(linear, conf.int = TRUE, conf.level = 0.9)
  expect_equal(effects[-(1:2)], expected[c(4, 5, 2, 3), -1], tolerance = 1e-6)
  expect_equal(broom::tidy(linear, "fixed")[-1, ], expected[2:3, 1:5])
  expect_equal(broom::tidy(linear, "primal"), expected[1:2])
  shared <- c("r.squared", "sigma", "deviance", "df.residual", "nobs")
  expect_equal(broom::glance(linear)[shared], broom::glance(reference)[shared])
  shared <- c("y", "a", ".fitted", ".resid", ".hat", ".se.fit", ".lower", ".upper")
  augmented <- lapply(list(linear, reference), function(model) {
    lapply(broom::augment(model, data, se_fit = TRUE, interval = "confidence")[shared], unname)
  })
  expect_equal(augmented[[1]], augmented[[2]])
})

test_that("a linear classifier at lambda = 0 tidies as glm() does", {
  linear <- kernridge(two ~ a, data, kernel_linear(), 0, fixed = ~g)
  reference <- glm(two ~ g + a, binomial, data, epsilon = 1e-14)
  expect_equal(broom::tidy(linear, "fixed")[-1, ], broom::tidy(reference)[2:3, ], tolerance = 1e-5)
  expect_equal(broom::glance(linear)$AIC, AIC(reference))
  # The average slope of the probability, and its delta method standard error.
  x <- model.matrix(reference)
  p <- fitted(reference)
  slope <- coef(reference)[["a"]]
  gradient <- colMeans(slope * p * (1 - p) * (1 - 2 * p) * x) + c(0, 0, 0, mean(p * (1 - p)))
  effect <- broom::tidy(linear, variables = "a")
  expect_equal(effect$estimate, slope * mean(p * (1 - p)), tolerance = 1e-6)
  expect_equal(effect$std.error^2, c(gradient %*% vcov(reference) %*% gradient), tolerance = 1e-4)
  augmented <- broom::augment(linear, newdata = new)
  expect_equal(augmented$.fitted, unname(predict(reference, new, type = "response")))
  expect_equal(augmented$.resid, (new$two == "yes") - augmented$.fitted)
})

test_that("the tidiers report what direct calls do, after a restart too", {
  expect_equal(broom::tidy(fit)$std.error, average_effects(fit)$std.error)
  expect_equal(broom::tidy(fit, "dual")$estimate, unname(coef(fit)))
  expect_equal(broom::glance(fit)$loo.rmse, sqrt(mean(residuals(fit, "loo")^2)))
  augmented <- broom::augment(fit)
  expect_named(augmented, c("y", "a", "b", "g", ".fitted", ".resid", ".hat", ".loo.resid"))
  expect_equal(as.list(augmented[1:4]), as.list(data[c("y", "a", "b", "g")]))
  expect_equal(broom::augment(fit, newdata = new)$.resid, new$y - unname(predict(fit, new)))
  expect_false(".resid" %in% names(broom::augment(fit, newdata = new[1:3])))
  restored <- after_restart(fit, function(fit) {
    loadNamespace("kernridge")
    list(broom::tidy(fit), broom::glance(fit), broom::augment(fit))
  })
  expect_equal(restored, list(broom::tidy(fit), broom::glance(fit), augmented))
})

test_that("incomplete rows, row names and matrices line up", {
  cars <- mtcars
  cars$wt[[2]] <- NA
  omitted <- kernridge(mpg ~ wt, cars, kernel_rbf(1), 0.1)
  expect_equal(broom::augment(omitted, cars)$.rownames, rownames(cars)[-2])
  expect_equal(broom::augment(omitted)$.rownames, rownames(cars)[-2])
  excluded <- update(omitted, na.action = na.exclude)
  expect_equal(broom::augment(excluded, cars)$.resid, unname(residuals(excluded)))
  x <- as.matrix(data[c("a", "b")])
  plain <- kernridge(x, data$y, kernel_rbf(1), 0.1)
  expect_equal(broom::augment(plain)$b, data$b)
  expect_equal(broom::augment(plain, newdata = x[1:2, ])$.fitted, unname(fitted(plain)[1:2]))
})

test_that("several responses and classes are told apart", {
  both <- kernridge(cbind(y, w) ~ a + b, data, kernel_rbf(1))
  expect_equal(broom::tidy(both)$response, c("y", "y", "w", "w"))
  expect_equal(broom::glance(both)$lambda, unname(both$lambda))
  augmented <- broom::augment(both, newdata = new, interval = "prediction")
  expect_equal(augmented$.upper_w, unname(predict(both, new, interval = "prediction")[, 3, "w"]))
  expect_equal(augmented$.resid_w, new$w - augmented$.fitted_w)

  classes <- kernridge(three ~ a + g, data, kernel_rbf(1), 0.5)
  effects <- broom::tidy(classes)
  at <- function(level) colMeans(predict(classes, transform(data, g = level), type = "prob"))
  expect_equal(subset(effects, contrast == "q - p")$estimate, unname(at("q") - at("p")))
  expect_equal(broom::tidy(classes, "fixed")$response, levels(data$three))
  augmented <- broom::augment(classes)
  expect_equal(broom::glance(classes)$accuracy, mean(augmented$.class == data$three))
  expect_equal(augmented$.fitted_mid, unname(fitted(classes)[, "mid"]))
})

test_that("requests that can't be met are refused", {
  expect_error(broom::tidy(fit, "dual", conf.int = TRUE), "conf.int", class = "kernridge_error")
  expect_error(broom::tidy(fit, "fixed", variables = "a"), "variables", class = "kernridge_error")
  expect_error(broom::augment(fit, data, new), "not both", class = "kernridge_error")
  expect_error(broom::augment(fit, new), "6 rows", class = "kernridge_error")
  expect_error(broom::augment(fit, new_data = new), "new_data", class = "kernridge_error")
})

test_that("the response is found in a list, and kept beside a predictor called y", {
  expect_equal(broom::augment(fit, newdata = as.list(new)), broom::augment(fit, newdata = new))
  spatial <- kernridge(cbind(x = data$a, y = data$b), data$y, kernel_rbf(1), 0.1)
  expect_equal(as.list(broom::augment(spatial)[c(".y", "y")]), list(.y = data$y, y = data$b))
})

test_that("each class gets its own residual", {
  classes <- kernridge(three ~ a, data, kernel_rbf(1), 0.5)
  augmented <- broom::augment(classes, newdata = new)
  expect_equal(augmented$.resid_mid, (new$three == "mid") - augmented$.fitted_mid)
})

test_that("a fit to shards says what comes from its sample", {
  sharded <- kernridge(y ~ a, as_shards(data, sample_size = 20), kernel_linear(), 0)
  expect_message(glanced <- broom::glance(sharded), "sample")
  expect_equal(glanced$sigma, sigma(lm(y ~ a, data)))
  expect_error(broom::augment(sharded), "every training row", class = "kernridge_error")
})

test_that("tidy() and glance() ignore arguments meant for other models", {
  fit <- kernridge(mpg ~ wt + hp, mtcars, kernel_rbf(1), 0.1)
  expect_identical(broom::tidy(fit, vcov = NULL, effects = "all"), broom::tidy(fit))
  expect_identical(broom::glance(fit, metrics = "all"), broom::glance(fit))
})

test_that("modelsummary() has a row for each effect, level and class", {
  skip_without("modelsummary")
  rows <- framework_data(60)
  for (formula in c(y ~ a + g, three ~ a + g, cbind(y, w) ~ a + g)) {
    fit <- kernridge(formula, rows, kernel_rbf(1), 0.1)
    # It has no place for glance()'s rows of several responses.
    scores <- if (length(fit$lambda) > 1L) NA
    table <- modelsummary::modelsummary(list(kernel = fit), "data.frame", gof_map = scores)
    expected <- average_effects(fit)
    shown <- function(statistic) table$kernel[table$statistic == statistic]
    expect_identical(shown("estimate"), sprintf("%.3f", expected$estimate))
    expect_identical(shown("std.error"), sprintf("(%.3f)", expected$std.error))
    if (is.null(scores)) expect_identical(table$kernel[table$term == "Num.Obs."], "60")
  }
})
