test_that("dates are days, times are seconds and time differences keep their units", {
  data <- data.frame(y = 1:3, day = as.Date("2020-01-01") + 0:2)
  data$time <- as.POSIXlt("2020-01-01", tz = "UTC") + 0:2
  data$time <- as.POSIXlt(data$time)
  data$gap <- as.difftime(1:3, units = "hours")
  design <- design_from_formula(y ~ ., data)
  expect_equal(bare(design$x), cbind(18262 + 0:2, 1577836800 + 0:2, 1:3))
  units(data$gap) <- "mins"
  expect_replays(design, data, 2)
  data$day <- as.POSIXct(data$day)
  expect_refusal(encode_new(design$blueprint, data), "day holds date-times, but held dates")
})

test_that("labelled and integer64 columns are numbers", {
  skip_if_not_installed("haven")
  skip_if_not_installed("bit64")
  data <- tibble::tibble(
    y = bit64::as.integer64(1:4), big = bit64::as.integer64(c(2^40, 2, 3, NA)),
    code = haven::labelled(c(1, 2, 1, 2), c(no = 1, yes = 2))
  )
  design <- design_from_formula(y ~ . + haven::as_factor(code), data)
  expect_equal(bare(design$x), cbind(c(2^40, 2, 3), c(1, 2, 1), c(1, 0, 1), c(0, 1, 0), 0))
  expect_equal(design$y[, 1], 1:3)
  expect_replays(design, data, 1:2)

  ids <- c("9007199254740993", "9007199254740992", "5")
  long <- data.frame(y = c(1, 2, NA), id = bit64::as.integer64(ids))
  design <- design_from_formula(y ~ id, long, ids = list(levels = list(id = ids)))
  expect_equal(design$x[, 1], 1:2)
  expect_replays(design, long, 1:2)
})

test_that("odd names and levels are only ever text", {
  skip_if_not(l10n_info()[["UTF-8"]])
  data <- data.frame(1:3, c(1, 4, 9), c("{stop()}", "a, b", "\u00e9"), 3:1)
  names(data) <- c("my y", "stop('x')", "gr\u00f6\u00dfe {x}", "a`b")
  design <- design_from_formula(`my y` ~ ., data)
  expect_identical(design$blueprint$predictors, names(data)[-1])
  expect_replays(design, data, 1:3)
  data[[3]] <- "{new}"
  expect_warning(encode_new(design$blueprint, data), "\\{x\\} has 1 level.*\\{new\\}")
})

test_that("text levels are in the same order in every locale", {
  design <- design_from_xy(data.frame(g = c("b", "B", "a")), 1:3)
  expect_identical(colnames(without_spares(design$x)), c("gB", "ga", "gb"))
})

test_that("matrix columns are matched by name and width", {
  data <- data.frame(y = 1:3)
  data$m <- cbind(a = c(1, 2, 4), b = 4:6)
  design <- design_from_formula(y ~ m, data)
  expect_identical(colnames(design$x), c("ma", "mb"))
  expect_equal(encode_new(design$blueprint, list(m = data$m[, 2:1]))$x, design$x)
  expect_equal(encode_new(design$blueprint, data$m)$x, design$x)
  expect_refusal(encode_new(design$blueprint, list(m = 1:3)), "m has 1 column, but had 2")
})

test_that("columns that are not data are refused by name", {
  with_column <- function(odd) design_from_formula(y ~ odd, list(y = 1:20, odd = odd))
  expect_refusal(with_column(as.list(1:20)), "odd has type <list>")
  expect_refusal(with_column(1:20 + 1i), "odd has type <complex>")
  expect_refusal(with_column(data.frame(a = 1:20)), "odd has type <data.frame>")
  expect_refusal(with_column(c("n/a", 2:20)), "odd looks like numbers.*n/a.*as.numeric")
  expect_refusal(with_column(c(Inf, -Inf, 3:20)), "odd has 2 infinite")
  expect_refusal(with_column(1:19), "odd has 19 rows")
  expect_equal(ncol(without_spares(with_column(factor(1:20))$x)), 20)
  expect_equal(with_column(rep(1e308, 20))$x[[1]], 1e308)
})
