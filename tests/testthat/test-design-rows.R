gappy_data <- function() {
  data <- typed_data(30)
  data$x[c(2, 9)] <- c(NA, NaN)
  data$f[4] <- NA
  data$y[20] <- NA
  data$w[c(5, 6)] <- c(NA, 0)
  data
}

test_that("subset, weights and missing values select the rows that lm() does", {
  data <- gappy_data()
  for (subset in expression(NULL, z > 1.2, -(1:3), c(30:1, 1))) {
    for (action in list(na.omit, na.exclude, "na.exclude")) {
      extras <- list(weights = quote(w), subset = subset, folds = quote(g))
      design <- design_from_formula(y ~ x + f, data, extras, na.action = action)
      fit <- eval(bquote(lm(y ~ x + f, data, .(subset), w, na.action = action)))
      expect_equal(design$y[, 1], fit$model$y)
      expect_equal(design$weights, fit$weights)
      expect_identical(design$na.action, fit$na.action)
      expect_identical(as.character(design$row_names), rownames(fit$model))
      expect_identical(design$folds, data$g[design$rows])
    }
  }
})

test_that("nothing is recorded when every row is kept", {
  design <- design_from_formula(y ~ x, typed_data(), list(subset = TRUE, folds = 5))
  expect_null(c(design$rows, design$row_names, design$na.action, design$weights))
  expect_identical(design$folds, 5)
  named <- design_from_formula(mpg ~ wt, mtcars, list(subset = c("Valiant", "Fiat 128")))
  expect_identical(named$rows, c(6L, 18L))
})

test_that("weights are found in the caller's frame as a last resort", {
  formula <- y ~ x
  wrapper <- function(weights) {
    design_from_formula(formula, typed_data(3), list(weights = quote(weights)), environment())
  }
  expect_identical(wrapper(1:3)$weights, c(1, 2, 3))
})

test_that("a user's na.action may drop rows or fill them in", {
  data <- gappy_data()
  fill <- function(frame) na.exclude(replace(frame, "x", list(replace(frame$x, c(2, 9), 0))))
  design <- design_from_formula(y ~ x, data, na.action = fill)
  expect_equal(design$x[c(2, 9)], c(0, 0))
  expect_identical(design$na.action, structure(c(`20` = 20L), class = "exclude"))
  expect_refusal(design_from_formula(y ~ x, data, na.action = identity), "x has 2 missing")
  expect_refusal(design_from_formula(y ~ x, data, na.action = nrow), "must return a data frame")
})

test_that("bad rows and row arguments are refused by name", {
  data <- gappy_data()
  with_extras <- function(...) design_from_formula(z ~ g, data, list(...))
  expect_refusal(with_extras(weights = quote(-z)), "`weights` must be finite and not negative")
  expect_refusal(with_extras(weights = quote(0 * z)), "all zero")
  expect_refusal(with_extras(weights = quote(f)), "`weights` must be numbers")
  expect_refusal(with_extras(weights = 1:3), "weights has 3 rows")
  expect_refusal(with_extras(weights = quote(absent)), "Can't evaluate `weights`")
  expect_refusal(with_extras(folds = 1:3), "folds has 3 rows")
  expect_refusal(with_extras(subset = quote(z > 9)), "`subset` selects none")
  expect_refusal(with_extras(subset = 31), "not in the data")
  expect_refusal(with_extras(subset = c(-1, 1)), "`subset`")
  expect_refusal(design_from_formula(y ~ ., data[0, ]), "no rows")
  expect_refusal(design_from_formula(y ~ x, data, na.action = na.fail), "x has 2 missing")
  expect_refusal(design_from_formula(y ~ x, data, na.action = "absent"), "`na.action`")
  expect_refusal(design_from_formula(y ~ ., cbind(data, empty = NA)), "empty has 30 missing")
})
