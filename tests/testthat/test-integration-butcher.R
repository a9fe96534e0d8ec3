skip_without("butcher")

data <- framework_data(2000)
new <- framework_data(6, seed = 2)
size <- function(x) length(serialize(x, NULL))

test_that("a butchered dual fit is smaller, and keeps its predictions and standard errors", {
  fit <- do.call(kernridge, list(y ~ a + g, data[1:200, ], kernel_rbf(1), 0.1))
  small <- butcher::butcher(fit)
  expect_lt(size(small), size(fit) - 8 * 200) # Its fitted values have gone.
  expected <- predict(fit, new, se.fit = TRUE)
  restored <- after_restart(small, new = new, function(fit, new) {
    loadNamespace("kernridge")
    predict(fit, new, se.fit = TRUE)
  })
  expect_equal(restored, expected)
  expect_equal(residuals(butcher::axe_call(fit)), residuals(fit))
  expect_error(predict(small), "newdata", class = "kernridge_error")
  expect_output(print(small), "with standard errors")
  expect_message(butcher::axe_fitted(fit, verbose = TRUE), "Memory released: 1")
})

test_that("primal and Nystrom fits lose their rows, and still predict", {
  centers <- kernridge_control(centers = 15)
  fits <- list(
    kernridge(y ~ poly(a, 2) + g, data, kernel_polynomial(), 0.1, weights = w, fixed = ~b),
    kernridge(as.matrix(data[1:2]), data$y, kernel_rbf(1), 0.1, control = centers),
    kernridge(three ~ a + g, data, kernel_rbf(1), 0.1, control = centers)
  )
  for (fit in fits) {
    small <- butcher::butcher(fit)
    expect_lt(size(small), size(fit) / 4)
    expect_equal(predict(small, new), predict(fit, new))
    expect_error(predict(small, new, se.fit = TRUE), "standard errors", class = "kernridge_error")
    expect_identical(butcher::butcher(small), small)
  }
})

test_that("butcher reaches the fit inside a workflow", {
  skip_without("workflows", "parsnip")
  spec <- kernel_ridge("classification", 0.1, kernel = "polynomial")
  fit <- parsnip::fit(workflows::workflow(two ~ a + b, spec), data)
  small <- butcher::butcher(fit)
  expect_s3_class(workflows::extract_fit_engine(small), "butchered_kernridge")
  expect_equal(predict(small, new, type = "prob"), predict(fit, new, type = "prob"))
  expect_error(
    parsnip::multi_predict(workflows::extract_fit_parsnip(small), new, penalty = 1),
    "butcher has removed",
    class = "kernridge_error"
  )
})

test_that("a fit to shards prints and predicts after each axe", {
  fit <- kernridge(y ~ a + g, as_shards(data), kernel_rbf(1), 0.1)
  expect_output(print(butcher::axe_fitted(fit)), "with standard errors.*n = 2,000")
  expect_output(print(butcher::axe_data(fit)), "without standard errors.*n = 2,000")
  expect_equal(predict(butcher::butcher(fit), new), predict(fit, new))
})
