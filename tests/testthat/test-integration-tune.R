skip_without("parsnip", "workflows", "tune", "dials", "rsample", "yardstick", "hardhat")

data <- framework_data()

withr::local_seed(1)
folds <- rsample::vfold_cv(data, 2)
grid <- expand.grid(ridge = c(1, 1e-3, 0.05), lengthscale = c(1, 3))
flow <- workflows::workflow(
  y ~ a + b + g,
  kernel_ridge("regression", penalty = hardhat::tune("ridge"), lengthscale = hardhat::tune())
)

expect_grid_matches <- function(result) {
  scores <- tune::collect_metrics(result)
  scores <- scores[scores$.metric == "rmse", ]
  expect_equal(nrow(scores), nrow(grid))
  expected <- mapply(scores$ridge, scores$lengthscale, FUN = function(lambda, lengthscale) {
    mean(vapply(folds$splits, FUN.VALUE = 0, function(split) {
      fit <- kernridge(y ~ a + b + g, rsample::analysis(split), kernel_rbf(lengthscale), lambda)
      held <- rsample::assessment(split)
      sqrt(mean((held$y - predict(fit, held))^2))
    }))
  })
  expect_equal(scores$mean, expected, tolerance = 1e-6)
}

test_that("tune_grid() fits once for each length scale, and scores as separate fits do", {
  control <- tune::control_grid(extract = function(x) hardhat::extract_fit_engine(x)$lambda)
  result <- tune::tune_grid(flow, folds, grid = grid, control = control)
  expect_grid_matches(result)
  expect_equal(unique(unlist(tune::collect_extracts(result)$.extracts)), 0.05)

  fewest <- generics::min_grid(hardhat::extract_spec_parsnip(flow), grid)
  expect_equal(fewest$lengthscale, c(1, 3))
  expect_equal(fewest$.submodels[[2]], list(ridge = c(1, 1e-3)))
})

test_that("tune_grid() tunes a classifier's penalty and kernel", {
  spec <- kernel_ridge("classification", hardhat::tune(), 2, kernel = hardhat::tune())
  metrics <- yardstick::metric_set(yardstick::mn_log_loss, yardstick::accuracy)
  grid <- expand.grid(penalty = c(0.1, 1), kernel = c("rbf", "laplace"), stringsAsFactors = FALSE)
  result <- tune::tune_grid(spec, three ~ a + b, folds, grid = grid, metrics = metrics)
  scores <- result$.metrics[[1]]
  score <- subset(scores, .metric == "mn_log_loss" & penalty == 1 & kernel == "laplace")$.estimate
  fit <- kernridge(three ~ a + b, rsample::analysis(folds$splits[[1]]), kernel_laplace(2), 1)
  held <- rsample::assessment(folds$splits[[1]])
  chances <- predict(fit, held, type = "prob")[cbind(seq_len(nrow(held)), held$three)]
  expect_equal(score, -mean(log(chances)), tolerance = 1e-6)
})

test_that("tune_grid() works on parallel workers", {
  skip_on_cran()
  skip_without("future")
  skip_if(system.file(package = "future.apply") == "", "tune needs future.apply for workers")
  previous <- future::plan(future::multisession, workers = 2)
  withr::defer(future::plan(previous))
  expect_grid_matches(tune::tune_grid(flow, folds, grid = grid))
})

test_that("a grid may hold kernels in a list column, and need not have penalties", {
  kernels <- list(kernel_matern(2), kernel_linear())
  spec <- kernel_ridge("regression", 0.1, kernel = hardhat::tune())
  control <- tune::control_grid(extract = function(x) hardhat::extract_fit_engine(x)$kernel)
  grid <- tibble::tibble(kernel = kernels)
  result <- tune::tune_grid(spec, y ~ a + b, folds, grid = grid, control = control)
  expect_setequal(tune::collect_extracts(result)$.extracts, kernels)
  expect_equal(generics::min_grid(spec, grid)$.submodels, list(list(), list()))
})

test_that("a recipe's dummies and case weights reach every penalty", {
  skip_without("recipes")
  data$count <- hardhat::frequency_weights(rep(0:2, 30))
  recipe <- recipes::step_dummy(recipes::recipe(y ~ a + g + count, data), g, one_hot = TRUE)
  flow <- workflows::workflow(recipe, kernel_ridge("regression", hardhat::tune(), 2))
  split <- rsample::make_splits(data[1:60, ], data[61:90, ])
  result <- tune::tune_grid(
    workflows::add_case_weights(flow, count),
    rsample::manual_rset(list(split), "holdout"),
    grid = data.frame(penalty = c(0.01, 0.1, 1)),
    control = tune::control_grid(save_pred = TRUE)
  )
  x <- model.matrix(~ a + g - 1, data)
  direct <- kernridge(x[1:60, ], data$y[1:60], kernel_rbf(2), 0.01, weights = rep(0:2, 20))
  predicted <- subset(tune::collect_predictions(result), penalty == 0.01)
  expect_equal(predicted$.pred, unname(predict(direct, x[61:90, ])), tolerance = 1e-6)
})
