test_that("the cache counts only the bytes that it holds, and each response is factored once", {
  withr::local_seed(1L)
  data <- regression_data(600L)
  y <- data$y + outer(rnorm(600L), 1:6)
  fit <- kernridge(data$x, y, kernel_rbf(2))
  expect_length(unique(fit$lambda), 6L)
  factored <- 0L
  factor <- dual_posterior
  replace_in_package("max_cached_bytes", 2 * triangle_bytes(600L))
  replace_in_package("dual_posterior", function(...) {
    factored <<- factored + 1L
    factor(...)
  })
  predict(fit, data$z, interval = "prediction")
  sigma(fit)
  expect_identical(factored, 6L)
  state <- fit_state(fit)
  factors <- lapply(state$memo, function(entry) if (is.list(entry$value)) entry$value$factor)
  expect_lt(state_bytes(state), 2 * triangle_bytes(600L))
  expect_equal(state_bytes(state), 8 * sum(lengths(factors)), tolerance = 0.05)
})

test_that("a value that is evicted is computed again, and a small one stays", {
  state <- new_state(design_from_xy(1:3, 1:3), NULL)
  replace_in_package("max_cached_bytes", 1e7)
  remember(state, "small", 1)
  remember(state, "first", numeric(1e6))
  remember(state, "second", numeric(1e6))
  expect_identical(remember(state, "small", stop("It was evicted.")), 1)
  expect_identical(remember(state, "first", "afresh"), "afresh")
})
