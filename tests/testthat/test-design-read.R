# A linear kernel at lambda = 0 is least squares, so lm() is the oracle.
expect_as_lm <- function(formula, data, newdata = data, ...) {
  reference <- lm(formula, data, ...)
  fit <- kernridge(formula, data, kernel_linear(), 0, ...)
  expect_equal(c(fitted(fit)), c(fitted(reference)))
  expect_equal(predict(fit, newdata), predict(reference, newdata))
  invisible(fit)
}

test_that("a variable that is named indirectly comes from the data", {
  v <- "wt"
  both <- c("wt", "hp")
  response <- "mpg"
  wt <- rev(mtcars$wt)
  formulas <- c(
    mpg ~ get(v), mpg ~ log(get("wt")) + hp, get(response) ~ poly(get(v), 2),
    mpg ~ eval(as.name(v)), mpg ~ eval(parse(text = "wt / hp")), mpg ~ do.call(pmax, mget(both))
  )
  for (formula in formulas) expect_as_lm(formula, mtcars, mtcars[3:5, ])

  fit <- kernridge(mpg ~ get(v), mtcars, kernel_linear(), 0)
  shards <- kernridge_shards(split(mtcars, 1:2), identity)
  expect_equal(predict(update(fit, data = shards), mtcars), fitted(fit))
  weighted <- kernridge(mpg ~ hp, mtcars, kernel_linear(), 0, weights = get(v))
  expect_equal(weights(weighted), mtcars$wt)
  v <- "hp"
  expect_equal(predict(fit, mtcars), fitted(fit))
  expect_equal(average_effects(fit)$estimate, coef(lm(mpg ~ wt, mtcars))[["wt"]])
})

test_that("a formula may be text or a call", {
  k <- 2
  expected <- fitted(lm(mpg ~ I(wt^2) + am, mtcars))
  for (formula in list("mpg ~ I(wt^k)", quote(mpg ~ I(wt^k)))) {
    fit <- kernridge(formula, mtcars, kernel_linear(), 0, fixed = "~ am")
    expect_equal(fitted(fit), expected)
    expect_equal(fitted(update(fit, . ~ . + 1)), expected)
  }
  expect_refusal(kernridge("mpg ~ wt +", mtcars), "not valid")
})

test_that("tables, time series and environments are data", {
  expect_as_lm(Freq ~ Class + Sex * Age, Titanic)
  expect_as_lm(Freq ~ ., HairEyeColor[, , 1L])
  expect_as_lm(DAX ~ SMI + log(FTSE), window(EuStockMarkets, end = 1992))
  expect_as_lm(y ~ ., freeny, freeny[1:3, ])
  inner <- list2env(list(mpg = mtcars$mpg), parent = list2env(list(wt = mtcars$wt)))
  expect_as_lm(mpg ~ log(wt), inner)
})

test_that("a variable that only factor() reads may come as numbers, text or a factor", {
  for (new in list(c(6, 4), c("6", "4"), factor(c(6, 4)))) {
    newdata <- data.frame(wt = 3, cyl = new)
    expect_as_lm(mpg ~ wt + factor(cyl), mtcars, newdata)
    expect_as_lm(mpg ~ wt * as.factor(cyl), transform(mtcars, cyl = as.character(cyl)), newdata)
    fit <- kernridge(mpg ~ wt, mtcars, kernel_linear(), 0, fixed = ~ relevel(factor(cyl), "8"))
    expect_equal(predict(fit, newdata), predict(lm(mpg ~ wt + factor(cyl), mtcars), newdata))
  }
  fit <- kernridge(mpg ~ wt * factor(cyl), mtcars, kernel_linear(), 1)
  expect_equal(
    average_effects(fit, data.frame(wt = 3, cyl = factor(6))),
    average_effects(fit, data.frame(wt = 3, cyl = 6))
  )
  fit <- kernridge(mpg ~ factor(cyl > 5), mtcars, kernel_linear(), 0)
  expect_refusal(predict(fit, data.frame(cyl = "10")), "cyl holds text")
})

test_that("a class's own is.na() says what is missing", {
  skip_if_not_installed("haven")
  coded <- function(x, rows, code) {
    haven::labelled_spss(replace(x, rows, code), c(refused = code), na_values = code)
  }
  data <- gaps <- typed_data(60L)[c("y", "x", "z", "g")]
  gaps$y[1:2] <- gaps$x[3:4] <- gaps$z[[5L]] <- gaps$g[[6L]] <- NA
  data <- transform(
    data,
    y = coded(y, 1:2, 999), x = coded(x, 3:4, -9), z = coded(z, 5L, 99), g = coded(g, 6L, "?")
  )
  reference <- lm(y ~ x + g, gaps, weights = z)
  for (given in list(data, kernridge_shards(split(data, 1:2), identity))) {
    fit <- kernridge(y ~ x + g, given, kernel_linear(), 0, weights = z)
    expect_equal(nobs(fit), 54)
    expect_equal(predict(fit, data), predict(reference, gaps))
  }
  fit <- kernridge(data[c("x", "g")], data$y, kernel_linear(), 0, weights = data$z)
  expect_equal(fitted(fit), fitted(reference))
  fit <- kernridge(as.matrix(gaps["x"]), gaps$y, kernel_linear(), 0)
  expect_equal(predict(fit, data), predict(lm(y ~ x, gaps), gaps))
})

test_that("a variable that is missing, or only a function, is named", {
  expect_refusal(kernridge(mpg ~ wt + absent, mtcars), "Can't find absent")
  expect_refusal(kernridge(mpg ~ time, mtcars), "Can't find time")
})
