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
