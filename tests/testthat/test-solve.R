# Routes that only large fits take.

wavy_data <- function(n, d = 2L, noise = 0.3) {
  withr::local_seed(1)
  x <- matrix(runif(n * d, 0, 5), n)
  truth <- sin(2 * x[, 1L]) + x[, 2L]
  list(x = x, y = truth + rnorm(n, sd = noise), truth = truth)
}

test_that("lambda from a low-rank pilot is near the exact one, faithful or not", {
  for (kernel in list(kernel_matern(2), kernel_matern(2, nu = 0.5))) {
    data <- wavy_data(900L, noise = if (kernel$nu > 1) 0.3 else 0.15)
    exact <- kernridge(data$x, data$y, kernel)
    piloted <- kernridge(data$x, data$y, kernel, control = kernridge_control(memory = 4e6))
    expect_true(piloted$exact)
    expect_lt(abs(log(piloted$lambda / exact$lambda)), if (kernel$nu > 1) 0.05 else 1.5)
    expect_close(fitted(piloted), fitted(kernridge(data$x, data$y, kernel, piloted$lambda)))
  }
})

test_that("a large self-tuned fit keeps a low-rank model that misses next to nothing", {
  data <- wavy_data(max_quick_exact_rows + 1)
  fit <- kernridge(data$x, data$y, kernel_rbf(1))
  expect_identical(fit$solver, "nystrom")
  expect_lt(sd(fitted(fit) - data$truth), 0.03)
  expect_equal(sigma(fit), 0.3, tolerance = 0.02)
})

test_that("whitening only the leading columns gives the fully whitened Gram matrix", {
  data <- wavy_data(1500L, d = 6L)
  fit <- kernridge(data$x, data$y, kernel_rbf(3), 0.1, control = kernridge_control(centers = 450))
  with_fit(fit, function(state, run) {
    features <- fit$model$features
    gram <- function(whitened) {
      features$whitened <- whitened
      gram_over_rows(features, state$plan, state$problem, run)$gram
    }
    needed <- columns_to_whiten(features, 1e5, 0.1)
    expect_lt(needed, features$count)
    for (whitened in c(needed, 144L)) {
      expect_lt(max(abs(gram(whitened) - gram(features$count))), 1e-6)
    }
  })
})

test_that("a solver that can't serve the request says so", {
  centers <- kernridge_control(centers = 3)
  expect_refusal(kernridge(1:5, 1:5, kernel_rbf(1), 1, solver = "dual", control = centers), "Nys")
  expect_refusal(kernridge(1:5, 1:5, kernel_rbf(1), 1, solver = "primal"), "finitely many")
})

test_that("long work reports its progress, which changes nothing", {
  data <- wavy_data(200L)
  fit <- function(progress) {
    kernridge(data$x, data$y, kernel_rbf(), control = kernridge_control(progress = progress))
  }
  withr::local_options(cli.progress_show_after = 0, cli.progress_handlers_only = "logger")
  expect_output(shown <- fit(TRUE), "cli-")
  expect_identical(fitted(shown), fitted(fit(FALSE)))
})
