sparse_problem <- function(n, columns, seed = 1L) {
  withr::local_seed(seed)
  x <- Matrix::rsparsematrix(n + 20L, columns, 0.01)
  x[, 2L] <- 1e4 + rnorm(n + 20L) # filled, and far from zero
  signal <- as.vector(x[, -2L] %*% rnorm(columns - 1L))
  y <- cbind(a = signal + rnorm(n + 20L), b = rnorm(n + 20L))
  rows <- seq_len(n)
  list(x = x[rows, ], z = x[-rows, ], y = y[rows, ], w = runif(n, 0.2, 3), h = matrix(rnorm(n)))
}

# Weighted ridge on standardised columns, by least squares on the augmented rows.
augmented_ridge <- function(data, lambda, fixed = NULL) {
  x <- scale(as.matrix(data$x))
  z <- scale(as.matrix(data$z), attr(x, "scaled:center"), attr(x, "scaled:scale"))
  free <- cbind(rep(1, nrow(x)), fixed)
  penalty <- cbind(matrix(0, ncol(x), ncol(free)), diag(sqrt(lambda), ncol(x)))
  targets <- rbind(sqrt(data$w) * data$y, matrix(0, ncol(x), 2L))
  beta <- qr.solve(rbind(sqrt(data$w) * cbind(free, x), penalty), targets)
  list(z = cbind(1, if (!is.null(fixed)) 0, z) %*% beta, fitted = cbind(free, x) %*% beta)
}

test_that("every route for a sparse linear kernel equals least squares in base R", {
  data <- sparse_problem(900L, 300L)
  expected <- augmented_ridge(data, 20, data$h)
  on_each_platform(function(threads, label) {
    for (solver in c("auto", "primal", "dual", "iterative")) {
      fit <- kernridge(
        data$x, data$y, kernel_linear(), 20,
        weights = data$w, fixed = data$h, solver = solver,
        control = kernridge_control(threads = threads)
      )
      expect_close(predict(fit, data$z, fixed = numeric(20L)), expected$z, label = solver)
      expect_close(fitted(fit), expected$fitted, label = solver)
    }
    expect_identical(fit$model$convergence$route, "products")
  })
})

test_that("a fit by products has the primal fit's coefficients and uncertainty", {
  data <- sparse_problem(1500L, 500L)
  fits <- lapply(c("auto", "primal"), function(solver) {
    kernridge(data$x, data$y[, 1L], kernel_linear(), 50, weights = data$w, solver = solver)
  })
  expect_identical(fits[[1L]]$solver, "iterative")
  readers <- list(
    function(fit) coef(fit, "primal"), function(fit) predict(fit, data$z, se.fit = TRUE)$se.fit,
    function(fit) residuals(fit, "loo"), function(fit) c(logLik(fit)), vcov, sigma
  )
  for (read in readers) expect_equal(read(fits[[1L]]), read(fits[[2L]]), tolerance = 1e-7)
})

test_that("products that would cancel at a tiny lambda give way to the primal solver", {
  data <- sparse_problem(1500L, 500L)
  fit <- kernridge(data$x, data$y, kernel_linear(), 1e-8, weights = data$w)
  expect_identical(fit$solver, "primal")
  expect_close(predict(fit, data$z), augmented_ridge(data, 1e-8)$z)
})

test_that("sparse linear and cosine fits stay exact beyond the other kernels' limit", {
  withr::local_seed(1L)
  x <- Matrix::rsparsematrix(60000L, 30000L, nnz = 3e5)
  y <- rnorm(60000L)
  for (kernel in list(kernel_linear(), kernel_cosine())) {
    fit <- kernridge(x, y, kernel, 2, intercept = FALSE, scale = FALSE)
    sizes <- if (kernel$type == "cosine") pmax(1e-9, sqrt(Matrix::rowSums(x^2))) else 1
    features <- x / sizes
    a <- coef(fit)
    expect_true(fit$exact)
    expect_close(as.vector(features %*% Matrix::crossprod(features, a)) + 2 * a, y)
  }
})
