withr::local_envvar(TZ = "UTC") # or loading caret asks the system for its time zone
skip_without("caret")

data <- framework_data()
new <- framework_data(6, seed = 2)
index <- list(first = 1:60, second = 31:90)
grid <- expand.grid(lengthscale = c(1, 3), lambda = c(1, 1e-2, 0.1))

# train() attaches its own dependencies, with messages.
train <- function(...) suppressPackageStartupMessages(caret::train(...))

test_that("regression scores as separate fits do, and the final model is a direct fit", {
  x <- data[c("a", "b", "g")]
  trained <- train(
    x,
    data$y,
    kernridge_caret("matern"),
    weights = data$w,
    intercept = FALSE,
    tuneGrid = grid,
    trControl = caret::trainControl("cv", index = index)
  )
  fit_rows <- function(rows, at) {
    kernridge(
      x[rows, ],
      data$y[rows],
      kernel_matern(at$lengthscale),
      at$lambda,
      weights = data$w[rows],
      intercept = FALSE
    )
  }
  expected <- vapply(seq_len(nrow(grid)), FUN.VALUE = 0, function(i) {
    mean(vapply(index, FUN.VALUE = 0, function(rows) {
      sqrt(mean((data$y[-rows] - predict(fit_rows(rows, trained$results[i, ]), x[-rows, ]))^2))
    }))
  })
  expect_equal(trained$results$RMSE, expected, tolerance = 1e-6)

  direct <- fit_rows(1:90, trained$bestTune)
  expect_equal(unname(predict(trained, new)), unname(predict(direct, new)))
  importance <- caret::varImp(trained, scale = FALSE)$importance
  expect_equal(importance[c("a", "b", "g"), ], unname(summary(direct)$relevance[c("a", "b", "g")]))
  restored <- after_restart(trained, function(fit, new) caret::predict.train(fit, new), new)
  expect_equal(unname(restored), unname(predict(direct, new)))
})

test_that("classification gives classes and probabilities for each lambda", {
  control <- caret::trainControl("cv", index = index, classProbs = TRUE, savePredictions = "all")
  trained <- train(
    three ~ a + b,
    data,
    method = kernridge_caret(),
    tuneGrid = grid,
    trControl = control
  )
  held <- subset(trained$pred, Resample == "first" & lengthscale == 3 & lambda == 1)
  direct <- kernridge(three ~ a + b, data[index$first, ], kernel_rbf(3), 1)
  expect_equal(held$pred, unname(predict(direct, data[held$rowIndex, ])))
  expected <- predict(direct, data[held$rowIndex, ], type = "prob")
  expect_equal(as.matrix(held[levels(data$three)]), expected, ignore_attr = TRUE, tolerance = 1e-5)

  best <- trained$bestTune
  direct <- kernridge(three ~ a + b, data, kernel_rbf(best$lengthscale), best$lambda)
  expect_equal(predict(trained, new), unname(predict(direct, new)))
  importance <- caret::varImp(trained, scale = FALSE)$importance
  expect_equal(importance[c("a", "b"), ], unname(summary(direct)$relevance[c("a", "b")]))
  result <- as.matrix(predict(trained, new, type = "prob"))
  expect_equal(result, predict(direct, new, type = "prob"), ignore_attr = TRUE)
})

test_that("default and random grids tune both parameters", {
  withr::local_seed(1)
  for (search in c("grid", "random")) {
    control <- caret::trainControl("cv", index = index, search = search)
    trained <- train(y ~ a + b + g, data, method = kernridge_caret(), trControl = control)
    expect_equal(lengths(lapply(trained$results[1:2], unique)), c(lengthscale = 3, lambda = 3))
    expect_lt(min(trained$results$RMSE), 0.75 * sd(data$y))
  }
  expect_equal(nrow(caret_loop(grid)$loop), 2)
  expect_equal(unlist(caret_grid(data[1:2], len = 1)), c(lengthscale = 2, lambda = 0.0316))
})

train_once <- function(...) {
  train(..., kernridge_caret(), tuneGrid = grid[1, ], trControl = caret::trainControl("none"))
}

test_that("a butchered final model predicts as before", {
  skip_without("butcher")
  small <- trained <- train_once(data[1:2], data$three)
  small$finalModel <- butcher::butcher(trained$finalModel)
  expect_equal(predict(small, new), predict(trained, new))
  expect_equal(predict(small, new, type = "prob"), predict(trained, new, type = "prob"))
  expect_equal(caret::predictors(small), c("a", "b"))
})

test_that("what the grid sets can't be given again", {
  expect_error(kernridge_caret("linear"), "none left open", class = "kernridge_error")
  expect_error(
    train_once(data[1:2], data$y, lambda = 1),
    "`lambda` is set by the model",
    class = "kernridge_error"
  )
})
