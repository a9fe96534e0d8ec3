test_that("each criterion matches its definition", {
  for (classes in 2:3) {
    data <- class_data(45, classes)
    phi <- gaussian_features(data)$old
    lambdas <- c(0.3, 1, 5)
    scores <- function(...) {
      fit <- gaussian_classifier(data, lambdas, weights = data$w, ...)
      expect_identical(fit$lambda, lambdas[[which.min(fit$model$tuning$scores)]])
      c(fit$model$tuning$scores)
    }
    held_out <- function(lambda, folds) {
      losses <- lapply(split(1:45, folds), function(i) {
        refit <- gaussian_classifier(data, lambda, weights = replace(data$w, i, 0))
        -data$w[i] * log(predict(refit, type = "prob")[cbind(i, data$y[i])])
      })
      sum(unlist(losses))
    }
    # The likelihood counts the weights as Kish's effective number of rows.
    unit <- sum(data$w^2) / sum(data$w)
    evidence <- function(lambda) direct_logistic(phi, data$y, lambda, w = data$w / unit)$evidence
    expect_near(diff(scores(select = "reml")) / unit, -diff(sapply(lambdas / unit, evidence)), 1e-3)
    folds <- rep_len(1:3, 45)
    expect_near(scores(folds = folds), vapply(lambdas, held_out, 0, folds), 1e-2)
    # One Newton step stands in for each refit.
    refits <- vapply(lambdas, held_out, 0, 1:45)
    expect_equal(scores(), refits, tolerance = 0.02)
    expect_equal(scores(select = "gcv"), refits, tolerance = 0.1)
  }
})

test_that("an estimated lambda is near the best, for every solver", {
  data <- class_data(120, 3)
  for (select in c("loo", "reml")) {
    best <- gaussian_classifier(data, 10^seq(-2, 0.5, by = 0.1), select = select)$lambda
    for (solver in c("dual", "iterative", "nystrom")) {
      fit <- gaussian_classifier(data, NULL, select = select, solver = solver)
      expect_lt(abs(log10(fit$lambda / best)), 0.15)
      expect_near(fitted(fit), fitted(gaussian_classifier(data, fit$lambda)))
    }
  }
})

test_that("a low-rank Hessian scores as the full one does", {
  data <- class_data(200, 3)
  fit <- kernridge(data$x, data$y, kernel_matern(2), 0.1)
  scores <- with_fit(fit, function(state, run) {
    vapply(
      c(100L, 200L),
      function(rank) {
        space <- fit_space(fit, state, rank, run)
        solution <- list(point = list(values = fit_log_odds(fit, state)), value = 0)
        vapply(
          c("loo", "reml"),
          function(select) classifier_score(space, solution, 0.1, select, run),
          0
        )
      },
      numeric(2L)
    )
  })
  expect_near(scores[, 1L], scores[, 2L], 2)
})

test_that("a sample of rows has every class", {
  task <- list(
    x = matrix(1:1000),
    basis = matrix(1, 1000),
    y = diag(3)[c(rep(1:2, 499), 3, 3), ],
    n = 1000
  )
  expect_identical(sum(sample_task(task, 20)$y[, 3L]), 2)
})

test_that("the default fit is sure where it should be", {
  held <- c(1, 60, 150)
  probabilities <- predict(kernridge(Species ~ ., iris[-held, ]), iris[held, ], "prob")
  expect_true(all(diag(probabilities) > 0.8))
  expect_lt(probabilities[3L, "setosa"], 0.01)
})

test_that("repeated rows do not mislead the choice of kernel", {
  skip_if_not_installed("MASS")
  biopsy <- na.omit(MASS::biopsy[-1L])
  held <- seq(1, nrow(biopsy), by = 2)
  for (kernel in list(NULL, kernel_rbf())) {
    fit <- kernridge(class ~ ., biopsy[-held, ], kernel)
    expect_gt(mean(predict(fit, biopsy[held, ]) == biopsy$class[held]), 0.95)
  }
})

test_that("given parameters stay as given, and tuning leaves the random stream alone", {
  data <- class_data(60)
  withr::local_seed(1)
  before <- .Random.seed
  fit <- kernridge(data$x, data$y, kernel_rbf(2, columns = "a") + kernel_matern(columns = "b"), 0.5)
  expect_identical(flatten_kernel(fit$kernel)$leaves[[1L]]$lengthscale, 2)
  expect_identical(fit$lambda, 0.5)
  expect_identical(.Random.seed, before)
})

test_that("on separable data, lambda stays above the kernel's rounding", {
  x <- class_data(100)$x
  fit <- kernridge(x, cut(x[, 1L] + x[, 2L], 3), kernel_matern(), select = "reml")
  expect_near(predict(fit, x, "prob"), fitted(fit), 1e-4)
})

test_that("a large fit that tunes itself keeps its centres where they miss little", {
  withr::local_seed(1)
  x <- runif(20500L, -2, 2)
  fit <- kernridge(x, sin(2 * x) > rlogis(20500L), kernel_rbf(1))
  expect_identical(fit$solver, "nystrom")
  expect_near(predict(fit, -1:1, "link"), sin(2 * -1:1), 0.1)
})

test_that("a fold that alone has a level of a fixed term is refused", {
  data <- class_data(40)
  folds <- rep(1:2, 20)
  expect_refusal(gaussian_classifier(data, NULL, fixed = folds - 1, folds = folds), "two folds")
})

test_that("a kernel without a length scale keeps what the regression estimated", {
  data <- class_data(60)
  fit <- kernridge(data$x, data$y, kernel_polynomial(gamma = NULL))
  indicator <- kernridge(data$x, 1 * (data$y == "b"), kernel_polynomial(gamma = NULL))
  expect_equal(format(fit$kernel), format(indicator$kernel))
})

test_that("GCV does not prefer a fit that separates noisy classes", {
  data <- class_data(150, 2)
  scores <- function(select) {
    gaussian_classifier(data, 10^c(-8, -4, 0), select = select)$model$tuning$scores
  }
  expect_identical(order(scores("gcv")), order(scores("loo")))
})
