test_that("a Hessian for each of many classes leads to the same minimum", {
  data <- many_class_data(110, 7)
  fit <- gaussian_classifier(data, 0.05)
  errors <- diag(7)[data$y, ] - fitted(fit)
  link <- direct_gaussian(data$x, lengthscale = 1.5) %*% errors / 0.05
  expect_near(predict(fit, type = "link"), link + rep(coef(fit, "fixed"), each = 110L), 1e-4)
  expect_near(colSums(errors), numeric(7), 1e-5)
})

test_that("without the terms between classes, criteria choose about the same lambda", {
  fit <- gaussian_classifier(many_class_data(70, 8), 0.05)
  best <- function(select, most_coupled) {
    with_fit(fit, function(state, run) {
      space <- fit_space(fit, state, 70L, run)
      space$most_coupled <- most_coupled
      tune_classifier_lambda(space, list(select = select), run)$tuning$lambda
    })
  }
  for (select in c("loo", "gcv")) {
    expect_lt(abs(log2(best(select, 0) / best(select, Inf))), 1, label = select)
  }
})

test_that("under a firm penalty, the terms between classes hardly change the marginal likelihood", {
  data <- many_class_data(70, 8)
  fit <- gaussian_classifier(data, 3)
  separate <- with_fit(fit, function(state, run) {
    space <- fit_space(fit, state, 70L, run)
    space$most_coupled <- 0
    new_laplace(space, fit_log_odds(fit, state), 3, run)$log_ratio
  })
  whole <- with_fit(fit, function(state, run) classifier_posterior(fit, state, run)$log_ratio)
  expect_near(separate, whole, 0.2)
})

test_that("many classes on many rows say what their errors leave out, and stay near the whole", {
  data <- many_class_data(330, 14)
  fit <- gaussian_classifier(data, 0.1, lengthscale = 0.7)
  expect_message(result <- summary(fit), "without the terms between classes")
  expect_match(result$notes, "first 4 of 14 classes")
  errors <- function() {
    effects <- average_effects(fit, data$x[1:50, ], "a", responses = 1:3)
    c(effects$std.error, predict(fit, data$new, "link", se.fit = TRUE)$se.fit)
  }
  separate <- errors()
  with_fit(fit, function(state, run) {
    space <- fit_space(fit, state, 200L, run)
    space$most_coupled <- Inf
    state$laplace$features <- space$features
    state$laplace$hessian <- new_laplace(space, fit_log_odds(fit, state), 0.1, run)$hessian
  })
  expect_equal(separate, errors(), tolerance = 0.1)
})

test_that("a kernel too rich for a negligible lambda is refused", {
  control <- kernridge_control(memory = 1e5)
  expect_error(
    gaussian_classifier(class_data(130), 0, control = control, lengthscale = 0.5),
    "too small to matter",
    class = "kernridge_error_memory"
  )
})

test_that("features that are not stored give the same fit", {
  data <- class_data(400, 3)
  fit <- function(...) {
    kernridge(data$x, data$y, kernel_polynomial(), 1, control = kernridge_control(...))
  }
  expect_near(fitted(fit(memory = 4e4)), fitted(fit()))
})

test_that("classes in a row converge under a flexible kernel and a small lambda", {
  withr::local_seed(1)
  x <- matrix(rnorm(900L), ncol = 3L)
  y <- cut(rank(x[, 1L] + rnorm(300L, sd = 0.1)), 16L)
  fit <- kernridge(x, y, kernel_polynomial(4), 1e-5, scale = FALSE)
  slopes <- crossprod(feature_matrix(kernel_polynomial(4), x), diag(16)[y, ] - fitted(fit))
  expect_near(slopes, 1e-5 * coef(fit, "primal")[-1L, ], 1e-4)
})

test_that("steps that crawl regain the terms between classes, and end with a warning", {
  skip_if_not_installed("mlbench")
  data("LetterRecognition", package = "mlbench", envir = environment())
  rows <- LetterRecognition[1:1500, ]
  x <- as.matrix(rows[-1L])
  expect_warning(
    fit <- kernridge(cbind(x, x^2), rows$lettr, kernel_linear(), 0),
    class = "kernridge_warning_separation"
  )
  expect_identical(unname(predict(fit)), rows$lettr)
})

test_that("free memory does not change a classifier's standard errors", {
  data <- class_data(600, 2)
  errors <- function() {
    the$cache <- NULL
    fit <- kernridge(data$x, data$y, kernel_matern(0.5, nu = 0.5))
    c(fit$lambda, predict(fit, data$new, "link", se.fit = TRUE)$se.fit)
  }
  expected <- errors()
  replace_in_package("small_memory", 0)
  replace_in_package("free_memory", function() 1.5e7)
  expect_near(errors(), expected)
  replace_in_package("free_memory", function() 3e6)
  expect_error(errors(), "is free", class = "kernridge_error_memory")
})

test_that("a classifier that can't fit in memory is refused before it is tuned, with apt advice", {
  replace_in_package("classifier_kernel", function(...) stop("It was tuned."))
  x <- seq_len(9000)
  small <- kernridge_control(memory = 1e8)
  expect_error(
    kernridge(x, x > 4000, solver = "dual", control = small),
    "iterative", class = "kernridge_error_memory"
  )
  expect_error(
    kernridge(x, gl(900, 10), control = small),
    "900 classes.*Merge the rare classes", class = "kernridge_error_memory"
  )
  expect_refusal(kernridge(x, gl(3000, 3)), "3,000 classes.*Merge the rare classes")
})
