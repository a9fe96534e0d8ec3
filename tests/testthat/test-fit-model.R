test_that("update() changes the formula and other arguments", {
  fit <- kernridge(mpg ~ ., mtcars, kernel_linear(), 0, weights = cyl)
  reference <- lm(mpg ~ ., mtcars, weights = cyl)
  expect_equal(fitted(update(fit, log(.) ~ . - wt)), fitted(update(reference, log(.) ~ . - wt)))
  expect_equal(fitted(update(fit, weights = NULL)), fitted(lm(mpg ~ ., mtcars)))
  expect_equal(update(fit, lambda = 2, subset = NULL)$lambda, 2)
  expect_identical(update(fit, lamb = 2, evaluate = FALSE)$lambda, 2)
  expect_error(update(fit, . ~ ., mtcars), "Name each", class = "kernridge_error")

  xy <- kernridge(mtcars[2:3], mtcars$mpg, kernel_linear(), 1)
  expect_equal(fitted(update(xy, lambda = 0)), fitted(lm(mpg ~ cyl + disp, mtcars)))
  expect_error(update(xy, . ~ . - cyl), "no formula", class = "kernridge_error")
})

test_that("update() works on a formula too wide to spell out", {
  wide <- as.data.frame(matrix(sin(seq_len(20 * 1500)^2), 20))
  fit <- kernridge(V1 ~ ., wide, kernel_linear(), 1)
  expect_equal(
    fitted(update(fit, exp(.) ~ . - V2)),
    fitted(kernridge(wide[-(1:2)], exp(wide$V1), kernel_linear(), 1))
  )
})

test_that("model.frame() and weights() are those of lm()", {
  formula <- log(Ozone) ~ Wind + poly(Temp, 2) + factor(Month)
  fit <- kernridge(formula, airquality, kernel_linear(), 1, weights = Day, na.action = na.exclude)
  reference <- lm(formula, airquality, weights = Day, na.action = na.exclude)
  expect_equal(as.matrix(model.frame(fit)), as.matrix(model.frame(reference)))
  expect_equal(model.response(model.frame(fit)), model.response(model.frame(reference)))
  expect_equal(weights(fit), weights(reference), ignore_attr = TRUE)
  expect_null(weights(kernridge(dist ~ speed, cars, kernel_linear(), 1)))
})

test_that("model.matrix() is that of lm()", {
  data <- typed_data()
  data$x[[3L]] <- NA
  data$`a b` <- sqrt(data$w)
  contrasts(data$f) <- contr.sum(3)
  formulas <- c(
    y ~ ., y ~ 1, y ~ f * g - 1, y ~ o:f + f + log(z), y ~ poly(z, 2L):g + l + offset(x), y ~ . - w
  )
  for (formula in formulas) {
    fit <- kernridge(formula, data, kernel_linear(), 1, subset = w > 1 & !is.na(x))
    expected <- model.matrix(lm(formula, data, subset = w > 1 & !is.na(x)))
    expect_equal(model.matrix(fit), expected)
  }
  fit <- kernridge(y ~ z, data, kernel_linear(), 1, fixed = ~g)
  expect_equal(model.matrix(fit)[, ], model.matrix(y ~ z + g, data)[, ])
  fit <- kernridge(data[c("z", "g")], data$y, kernel_linear(), 1)
  expect_equal(model.matrix(fit), model.matrix(y ~ z + g, data))
  fit <- kernridge(as.matrix(data[3:4]), data$y, kernel_linear(), 1)
  expect_equal(model.matrix(fit), model.matrix(y ~ z + w, data)[, ])
})

test_that("terms() has the predvars that replay a transform", {
  formula <- mpg ~ poly(wt, 2) + scale(hp)
  expect_equal(
    attr(terms(kernridge(formula, mtcars, kernel_linear(), 1)), "predvars"),
    attr(terms(lm(formula, mtcars)), "predvars")
  )
})

test_that("do.call() leaves the caller's data out of the fit", {
  make <- function() {
    data <- cbind(typed_data(), unused = I(matrix(sqrt(1:120000), 120L)))
    list(
      do.call(kernridge, list(y ~ x, data, kernel_rbf(1), 0.1, weights = data$z, fixed = ~w)),
      do.call(kernridge, list(data$x, data$y, kernel_rbf(1), 0.1, na.action = function(x) x))
    )
  }
  fits <- make()
  for (fit in fits) expect_lt(length(serialize(fit, NULL)), 3e4)
  expect_refusal(update(fits[[1L]], lambda = 1), "does not hold `data`")
  expect_equal(fitted(update(fits[[1L]], data = typed_data(), weights = z)), fitted(fits[[1L]]))
})
