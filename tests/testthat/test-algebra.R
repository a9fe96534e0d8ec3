test_that("column moments equal base R's, dense or sparse, at any magnitude", {
  x <- regression_data(300L, 4L)$x
  x[-(1:20), 2L] <- 0
  x[, 3L] <- 0
  x[, 4L] <- x[, 4L] + 1e9
  expected <- unname(cbind(colMeans(x), apply(x, 2L, sd)))
  for (unit in 2^c(0, -900, 900)) {
    for (input in list(x * unit, as_sparse_matrix(x * unit))) {
      expect_equal(column_moments(input)[, 1L] / unit, expected[, 1L], tolerance = 1e-14)
      expect_equal(column_moments(input)[, 2L] / unit, expected[, 2L], tolerance = 1e-12)
    }
  }
})

test_that("private rows are distinct, and a larger sample holds a smaller one", {
  expect_setequal(cpp_private_sample(500L, 500L), 1:500)
  expect_true(all(private_rows(1e9, 50L) %in% private_rows(1e9, 200L)))
})

test_that("Gram matrices equal crossprod() for narrow, wide and long input", {
  for (shape in list(c(7L, 1L), c(101L, 13L), c(60L, 299L), c(60L, 300L), c(80001L, 3L))) {
    data <- regression_data(shape[[1L]], shape[[2L]])
    expected <- crossprod(sqrt(data$w) * cbind(data$x, data$y))
    on_each_platform(function(threads, label) {
      gram <- cpp_primal_gram(plain_points(data$x), data$y, sqrt(data$w), list(threads = threads))
      expect_close(gram, expected, "kernel", label = label)
    })
  }
})
