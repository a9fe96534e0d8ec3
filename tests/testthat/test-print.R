printed <- function(fit) gsub(" +", " ", paste(capture.output(print(fit)), collapse = " "))

test_that("print() gives the data, how lambda was chosen, and the weighted error", {
  fit <- kernridge(Ozone ~ Wind + Temp, airquality, kernel_linear(), 0, weights = Day)
  reference <- lm(Ozone ~ Wind + Temp, airquality, weights = Day)
  error <- sqrt(deviance(reference) / sum(weights(reference)))
  expect_match(printed(fit), "n = 116, 2 predictors, 37 incomplete rows left out")
  expect_match(printed(fit), paste("training RMSE", signif(error, 4)))
  expect_match(printed(fit), "Lambda: 0 Solver: primal, exact")
  expect_match(printed(update(fit, lambda = NULL, select = "gcv")), "chosen by GCV")
})

test_that("print() says that a fit is approximate, and its size", {
  fit <- kernridge(mpg ~ ., mtcars, kernel_rbf(2), 1, control = kernridge_control(centers = 5))
  expect_match(printed(fit), "nystrom, approximate: 5 centres, estimated approximation error")
})

test_that("the columns of a precomputed kernel are not called predictors", {
  fit <- kernridge(diag(4) + 1, c(1, 3, 2, 5), kernel_precomputed(), 1)
  expect_match(printed(fit), "Data: n = 4 Kernel")
})

test_that("print() abridges many responses and long calls, and names exact low-rank fits", {
  fit <- do.call(kernridge, list(mtcars$wt + pi, as.matrix(mtcars[1:5]), kernel_rbf(1), c(0.1, 5)))
  expect_match(printed(fit), "\\.\\.\\. Data: n = 32, 1 predictor, 5 responses")
  expect_false(grepl("RMSE", printed(fit)))
  fit <- kernridge(mpg ~ factor(cyl), mtcars, kernel_rbf(1), 1, solver = "nystrom")
  expect_match(printed(fit), "exact, 3 centres reproduce the kernel")
  expect_match(printed(update(fit, lambda = 0, solver = "dual")), "numerical rank 3")
})
