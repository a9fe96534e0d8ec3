problem_of <- function(x, y, fixed = matrix(1, nrow(x))) {
  n <- nrow(x)
  list(x = x, y = cbind(y), basis = independent_columns(fixed), weights = rep(1, n), n = n)
}

test_that("copies become one row with their total weight, in dense and sparse input", {
  data <- regression_data(30L)
  x <- data$x * (data$x > 0)
  rows <- c(1:30, 4L, 9L, 4L)
  for (input in list(x, Matrix::Matrix(x, sparse = TRUE))) {
    merged <- merge_copies(problem_of(input[rows, ], data$y[rows]))
    expect_close(merged$y, data$y)
    expect_close(merged$weights, tabulate(rows))
    expect_close(crossprod(merged$basis), 1)
  }
})

test_that("replicates, and data that repeat by nature, are left alone", {
  data <- regression_data(30L)
  expect_null(merge_copies(problem_of(data$x, round(data$y))))
  expect_null(merge_copies(problem_of(data$x[c(1:30, 1:30), ], c(data$y, data$y + 0:1))))
  expect_null(merge_copies(problem_of(data$x[rep(1:12, 10L), ], rep(1:12 / 2, 10L))))
})
