n <- 200L
measured <- withr::with_seed(1L, data.frame(x = runif(n), y = rnorm(n), v = rlnorm(n, 6)))
days <- as.Date("2024-01-01") + seq_len(n)
fit_with <- function(column, formula = y ~ x + odd, ...) {
  kernridge(formula, transform(measured, odd = column), kernel_linear(), 1, ...)
}

test_that("numbers and dates that were read as text are refused with a remedy", {
  withr::local_locale(c(LC_TIME = "C"))
  v <- measured$v
  numbers <- list(
    format(round(v, 1L), decimal.mark = ","), format(round(v, 1L), big.mark = ","),
    format(round(v), big.mark = " "), sprintf("$%.2f", v), sprintf("%.0f \u20ac", v),
    sprintf("%d%%", round(v) %% 40), sprintf("(%.1f)", v), c("?", round(v[-1L]) %% 50),
    as.character(v)
  )
  dates <- lapply(
    c("%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%d-%b-%Y"),
    function(format) format(as.POSIXct(days), format)
  )
  remedies <- rep(c("odd looks like numbers.*as.numeric", "odd looks like dates.*as.Date"), c(9, 6))
  for (i in seq_along(remedies)) {
    text <- c(numbers, dates)[[i]]
    for (column in list(text, factor(text))) {
      expect_refusal(fit_with(column), remedies[[i]])
      expect_refusal(fit_with(column, odd ~ x), remedies[[i]])
      expect_refusal(fit_with(column, y ~ x, fixed = ~odd), remedies[[i]])
      expect_refusal(kernridge(data.frame(odd = column), measured$y), remedies[[i]])
      shards <- as_shards(transform(measured, odd = column), sample_size = 20)
      expect_refusal(kernridge(y ~ odd, shards), remedies[[i]])
    }
  }
})

test_that("an id with a level for nearly every row is refused", {
  ids <- paste0("P", c(1:190, 1:10))
  for (column in list(ids, factor(ids))) {
    expect_refusal(fit_with(column), "odd looks like an id.*Leave it out")
    expect_refusal(fit_with(column, odd ~ x), "odd looks like an id.*response")
    expect_refusal(kernridge(y ~ ., as_shards(transform(measured, odd = column))), "odd.*an id")
  }
})

test_that("factors that are made on purpose are fitted", {
  columns <- list(
    factor(c(4, 6, 8, 6)), factor(c(0, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)), factor(1:20 / 4),
    factor(paste0(1:5 * 5, "%")), factor(c(1:23, "X", "Y")), factor(1:100), factor(days[1:50]),
    format(days[1:10]), paste0("site", 1:100), ordered(format(days)), I(factor(format(days)))
  )
  for (column in columns) {
    column <- column[rep_len(seq_along(column), n)]
    width <- length(unique(column)) - is.ordered(column)
    expect_length(coef(fit_with(column), "primal"), 2L + width)
  }
  expect_length(coef(fit_with(format(days), y ~ factor(odd)), "primal"), n + 1L)

  ids <- format(days)
  relation <- matrix(diag(n), n, dimnames = list(ids, ids))
  fit <- kernridge(y ~ id, cbind(measured, id = ids), kernel_lookup(relation, "id"), 1)
  expect_close(fitted(fit), (measured$y + mean(measured$y)) / 2)
})

test_that("levels that differ only in spaces around them get a warning", {
  expect_warning(fit_with(c("a", "b", "a ", "b")), "odd has both \"a \" and \"a\"")
  expect_silent(fit_with(c(" a", " b")))
})

test_that("misread numbers stop the survey at the first shard", {
  pieces <- cut_into_shards(transform(measured, v = sprintf("$%.2f", v)))
  expect_refusal(kernridge(y ~ v, kernridge_shards(pieces, identity)), "shard 1.*v looks like")
})
