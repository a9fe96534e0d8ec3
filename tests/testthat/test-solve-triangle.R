run <- list(threads = 2L)

test_that("the blocked triangle is that of qr(), tall or wide, either side of a panel", {
  for (size in list(c(1, 3), c(5, 1), c(70, 47), c(48, 48), c(49, 49), c(300, 130), c(70, 200))) {
    a <- regression_data(size[[1L]], size[[2L]])$x
    expect_close(abs(triangulate(a, run)), abs(qr.R(qr(a))))
  }
  a[, c(2L, 66L)] <- 0
  expect_close(crossprod(triangulate(a, run)), crossprod(a))
})

test_that("the triangle scales with columns whose squares would overflow or vanish", {
  a <- regression_data(20L, 3L)$x
  stretch <- function(x) x * by_column(2^c(-900, 0, 900), nrow(x))
  expect_identical(triangulate(stretch(a), run), stretch(triangulate(a, run)))
})

test_that("many aliased features give the fit of lm(), and the coefficients of least norm", {
  data <- regression_data(260L, 150L)
  x <- data$x
  x[, c(3L, 64L, 65L, 140:150)] <- x[, c(1L, 63L, 10L, 100:110)] + x[, 2L]
  x[, 70L] <- 0
  fit <- fit_by("primal", x, data$y, kernel_linear(), 0, scale = FALSE, memory = 1e6)
  model <- lm(data$y ~ x)
  expect_close(fitted(fit), fitted(model))
  expect_close(hatvalues(fit), hatvalues(model))
  parts <- svd(scale(x, scale = FALSE), 135L, 135L)
  expect_close(coef(fit, "primal")[-1L], parts$v %*% (crossprod(parts$u, data$y) / parts$d[1:135]))

  fit <- fit_by("primal", x, data$y, kernel_linear(), 1e-9, scale = FALSE)
  expect_close(fitted(fit), fitted(model))
})
