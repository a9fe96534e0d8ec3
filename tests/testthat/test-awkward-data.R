# Data as people bring it, from the call to the prediction.

data <- regression_data(40L)
plain <- data.frame(data$x, f = rep_len(c("a", "b", "c"), 40L), y = data$y)

# With a given kernel and with the default one.
at <- function(rows, new = rows[1:5, ], formula = y ~ .) {
  c(
    predict(kernridge(formula, rows, kernel_matern(2), 0.1), new),
    predict(kernridge(formula, rows), new)
  )
}
expected <- at(plain)
expect_unchanged <- function(...) expect_close(at(...), expected, "tuned", sd(plain$y))

test_that("containers and column classes do not change the fit", {
  for (package in c("tibble", "data.table", "haven", "bit64")) {
    skip_if_not_installed(package)
  }
  expect_unchanged(tibble::as_tibble(plain))
  expect_unchanged(data.table::as.data.table(plain))
  expect_unchanged(transform(plain, x1 = haven::labelled(x1, c(none = 0)), y = haven::labelled(y)))
  expect_unchanged(transform(plain, x1 = bit64::as.integer64(round(x1 * 1e14))))
  expect_unchanged(transform(plain, x1 = .Date(18000 + 99 * x1), x2 = .POSIXct(1.7e9 + 1e5 * x2)))
  expect_unchanged(transform(plain, x3 = as.difftime(x3, units = "hours")))

  nested <- plain[c("f", "y")]
  nested$x <- data$x
  given <- seq_len(5L) # The default kernel takes a matrix as one predictor.
  expect_close(at(nested)[given], expected[given])
})

test_that("names and levels stay text", {
  odd <- transform(plain, f = factor(f, c("a", "b", "c", "d"), c("{stop()}", "a, b", "\u00e9", "")))
  names(odd)[1:3] <- c("per cent (%)", "{x}", "gr\u00f6\u00dfe")
  expect_unchanged(odd)
  fit <- kernridge(y ~ ., odd, kernel_rbf(ard = TRUE))
  expect_named(fit$kernel$lengthscale, names(odd)[1:4])
  expect_output(print(summary(fit)), "{stop()}", fixed = TRUE)
  expect_refusal(predict(fit, odd[-2L]), "\\{x\\}")
  expect_warning(predict(fit, replace(odd, "f", "{new}")), "\\{new\\}")
})

test_that("empty rows are left out, and an id for each row is fitted on request", {
  expect_unchanged(plain[c(1:40, NA, NA), ])
  fit <- kernridge(y ~ . - id + factor(id), cbind(plain, id = paste0("row", 1:40)))
  expect_gt(cor(fitted(fit), plain$y), 0.5)
  expect_length(predict(fit, cbind(plain, id = "row1")[0L, ]), 0L)
})

test_that("unusable data is refused with its column and cause", {
  fit <- function(rows) kernridge(y ~ ., rows)
  expect_refusal(fit(transform(plain, x2 = as.character(x2))), "x2.*numbers read as text")
  expect_refusal(fit(transform(plain, x2 = NA)), "x2")
  expect_refusal(fit(transform(plain, x3 = 1 / (x3 > 0))), "x3.*infinite")
  expect_refusal(fit(transform(plain, y = 1 / (y > 3))), "y.*infinite")
  expect_refusal(fit(plain[0L, ]), "no rows")
  expect_refusal(kernridge(y ~ ., plain, weights = x1), "weights")
  expect_refusal(kernridge(y ~ ., plain, lambda = -1), "lambda")
})

test_that("a value that factor() has no level for is a new level", {
  for (term in c(
    "factor(cyl, labels = 1:3)",
    "factor(cyl, c(4, 6, 8))",
    "relevel(factor(cyl, c(4, 6, 8)), 2)"
  )) {
    fit <- kernridge(reformulate(term, "mpg"), mtcars, kernel_linear(), 0)
    expect_close(predict(fit, data.frame(cyl = c(8, NA))), c(15.1, NA))
    expect_warning(predict(fit, data.frame(cyl = c(8, 5))), "not seen in training: \"5\"")
  }
  # Here the user chose to make a value missing.
  fit <- kernridge(mpg ~ factor(cyl, c(4, 8)), mtcars, kernel_linear(), 0)
  expect_close(predict(fit, data.frame(cyl = c(8, 6))), c(15.1, NA))
})

for (size in c(1e300, 1e-300)) {
  test_that(paste("values near", size, "give the same fit in other units"), {
    kernels <- list(
      kernel_matern(),
      kernel_linear(),
      kernel_polynomial(),
      kernel_cosine(),
      kernel_tanimoto(),
      NULL
    )
    for (kernel in kernels) {
      results <- function(x = 1, y = 1, fixed = 1, w = 1) {
        fit <- kernridge(
          x * data$x,
          y * data$y,
          kernel,
          weights = w * data$w,
          fixed = fixed * data$trend
        )
        limits <- predict(fit, x * data$z, fixed = fixed * data$new_trend, interval = "prediction")
        c(limits, confint(fit)[2L, ] * fixed) / y
      }
      expected <- results()
      for (what in c("x", "y", "fixed", "w")) {
        expect_close(do.call(results, setNames(list(size), what)), expected, "tuned", label = what)
      }
    }
  })

  test_that(paste("unscaled products of values near", size, "are refused by column"), {
    x <- size * data$x[, "x2", drop = FALSE]
    expect_refusal(kernridge(x, data$y, kernel_linear(), scale = FALSE), "x2.*out of the range")
  })
}

test_that("a column too small to scale is refused by name", {
  expect_refusal(kernridge(y ~ ., transform(plain, x2 = 1e-312 * x2)), "x2.*too small")
})

test_that("one wild value does not disturb the other rows", {
  for (wild in c(1e12, 1e18, 1e300)) {
    x <- replace(data$x, 1L, wild)
    fit <- kernridge(x, data$y, kernel_rbf(1), 0.1, scale = FALSE)
    expected <- direct_predictions(direct_gaussian(x), data$y, 0.1, direct_gaussian(data$z, x))
    expect_close(predict(fit, data$z), expected)
  }
  fit <- kernridge(data$x, data$y, kernel_linear(), 0.1)
  expect_false(anyNA(predict(fit, rbind(data$z, 1e300), se.fit = TRUE)$se.fit))
})

test_that("a huge lambda leaves the mean and its standard error", {
  for (kernel in list(kernel_rbf(1), kernel_linear())) {
    actual <- predict(kernridge(data$x, data$y, kernel, 1e300), data$z[1L, ], se.fit = TRUE)
    expect_close(c(actual$fit, actual$se.fit), c(mean(data$y), sd(data$y) / sqrt(40)))
  }
})

test_that("a fit does not change when data.table later changes its data in place", {
  skip_without("data.table")
  original <- transform(quakes, w = as.double(stations), zone = factor(long > 175))
  for (formula in c(mag ~ lat + depth, mag ~ lat + zone + log(w))) {
    data <- data.table::copy(original)
    fit <- kernridge(formula, data, kernel_rbf(1), 0.1, weights = w, fixed = ~long)
    saved <- serialize(fit, NULL)
    for (column in names(data)) data.table::set(data, 1:500, column, data[[column]][[1000L]])
    expect_identical(serialize(fit, NULL), saved)
    expect_identical(model.frame(fit)$lat, original$lat)
  }
})
