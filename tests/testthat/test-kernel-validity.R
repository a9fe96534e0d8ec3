# Kernels that users supply.

data <- regression_data(40L)
k <- direct_gaussian(data$x, lengthscale = 2)

test_that("a kernel that is not positive semi-definite is refused, even if lambda hides it", {
  sigmoid <- kernel_function(function(x, z) tanh(x %*% t(z) - 1))
  lopsided <- kernel_function(function(x, z) direct_gaussian(x, z + 1))
  dented <- k - 0.05 * diag(40L)
  for (solver in exact_solvers) {
    expect_refusal(fit_by(solver, data$x, data$y, sigmoid, 1e3), "not positive semi-definite")
    expect_refusal(fit_by(solver, data$x, data$y, lopsided, 1), "not symmetric")
    expect_refusal(fit_by(solver, dented, data$y, kernel_precomputed(), 1), "negative eigenvalue")
  }
})

test_that("one wrong pair is found in a large matrix, and rounding is forgiven", {
  large <- regression_data(1000L)
  k <- direct_gaussian(large$x, lengthscale = 2)
  fit <- function(k) kernridge(k, large$y, kernel_precomputed(), 5)
  expect_close(fitted(fit(round(k, 5L))), fitted(fit(k)), "tuned")
  k[17L, 903L] <- k[903L, 17L] <- 3
  expect_refusal(fit(k), "negative eigenvalue")
})

test_that("a kinship matrix rounded to a few digits fits as the exact one does", {
  withr::local_seed(1)
  markers <- scale(matrix(rbinom(150 * 40, 2, 0.3), 150)) / sqrt(40)
  ids <- paste0("line", 1:150)
  exact <- `dimnames<-`(tcrossprod(markers), list(ids, ids))
  y <- drop(markers %*% rnorm(40)) + rnorm(150)
  fitters <- list(
    function(k, y, ...) kernridge(k, y, kernel_precomputed(), ...),
    function(k, y, ...) kernridge(y ~ ids, data.frame(y, ids), kernel_lookup(k, "ids"), ...),
    function(k, y, ...) {
      kernel <- kernel_function(function(x, z) k[x[, 1], z[, 1], drop = FALSE])
      kernridge(1:150, y, kernel, ..., scale = FALSE)
    }
  )
  for (rounded in list(round(exact, 3), signif(exact, 3))) {
    expect_lt(min(eigen(rounded, only.values = TRUE)$values), -1e-3)
    for (fit in fitters) {
      direct <- direct_fit(rounded, y, 1)
      for (solver in c("dual", "iterative")) {
        expect_close(fitted(fit(rounded, y, 1, solver = solver)), direct$predict(rounded))
      }
      # A low-rank model leaves out the rounding.
      low_rank <- fit(rounded, y, 1, solver = "nystrom")
      expect_equal(fitted(low_rank), fitted(fit(exact, y, 1)), tolerance = 0.02)
      for (response in list(y, factor(y > 0))) {
        values <- function(k) predict(fit(k, response), type = "response", se.fit = TRUE)[1:2]
        expect_equal(values(rounded), values(exact), tolerance = 0.02)
      }
    }
  }
  for (fit in fitters) {
    expect_refusal(fit(round(exact, 3), y, 1e-4), "negative eigenvalue")
    expect_refusal(fit(round(exact - 0.1 * diag(150), 3), y, 5), "negative eigenvalue")
    expect_refusal(fit((exact > 0.2) + 0, y, 50), "negative eigenvalue")
  }
})

test_that("a function's wrong results are refused by name", {
  fit <- function(kernel) kernridge(data$x, data$y, kernel, 1)
  expect_refusal(fit(kernel_function(function(x, z) 1)), "a row for each row")
  expect_refusal(fit(kernel_function(function(x, z) x %*% t(z) * NA)), "missing or infinite")
  expect_refusal(fit(kernel_function(function(x, z) "a")), "numeric matrix")
  expect_refusal(fit(kernel_features(scale)), "different features")
})

for (solver in exact_solvers) {
  test_that(paste("a precomputed kernel follows subset, NA and zero weights by", solver), {
    y <- replace(data$y, 5L, NA)
    w <- replace(data$w, 9L, 0)
    used <- setdiff(3:36, c(5L, 9L))
    fit <- fit_by(solver, k, y, kernel_precomputed(), 0.2, subset = 36:3, weights = w)
    direct <- direct_fit(k[used, used], y[used], 0.2, w = w[used])
    new_k <- direct_gaussian(data$z, data$x, 2)
    actual <- predict(fit, new_k, se.fit = TRUE, diagonal = 1)
    expect_close(actual$fit, direct$predict(new_k[, used]))
    expect_close(actual$se.fit, direct$se(new_k[, used], 1), "derived")
    expect_close(fitted(fit), direct$predict(k[setdiff(36:3, 5L), used]))
    expect_refusal(predict(fit, new_k, se.fit = TRUE), "diagonal")
  })

  test_that(paste("a lookup kernel predicts ids that have no response by", solver), {
    ids <- paste0("line", 1:40)
    kinship <- `dimnames<-`(k, list(ids, ids))
    rows <- c(30:1, 4L, 4L, 35L)
    trial <- data.frame(id = ids[rows], dose = data$trend[1:33], y = c(data$y[1:32], NA))
    new <- data.frame(id = factor(ids[40:28]), dose = 1)
    kernel <- kernel_lookup(kinship, "id") + kernel_linear()
    fit <- kernridge(y ~ ., trial, kernel, 0.3, scale = FALSE, solver = solver)
    dose <- trial$dose[1:32]
    direct <- direct_fit(k[rows[1:32], rows[1:32]] + outer(dose, dose), trial$y[1:32], 0.3)
    new_k <- k[40:28, rows[1:32]] + outer(new$dose, dose)
    actual <- predict(fit, new, se.fit = TRUE)
    expect_close(actual$fit, direct$predict(new_k))
    expect_close(actual$se.fit, direct$se(new_k, 2), "derived")
    expect_refusal(predict(fit, data.frame(id = "line41", dose = 1)), "line41")
  })
}
