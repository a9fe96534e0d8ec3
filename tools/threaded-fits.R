# A pass through each threaded phase, for tools/sanitize thread. The sizes span several tiles.

library(kernridge)
set.seed(1)
x <- matrix(rnorm(900 * 4), ncol = 4)
y <- sin(x[, 1]) + x[, 2] * x[, 3] + rnorm(nrow(x), sd = 0.1)
gaussian <- kernel_rbf(lengthscale = 2)

exercise <- function(x, y, ..., settings = list()) {
  fit <- kernridge(x, y, ..., control = do.call(kernridge_control, c(threads = 4, settings)))
  predict(fit, x)
  invisible(fit)
}

fit <- exercise(x, y, gaussian, 0.1, solver = "dual")
invisible(predict(fit, x, se.fit = TRUE))
invisible(predict(fit, x, type = "gradient"))
invisible(residuals(fit, type = "loo"))

exercise(x, y, gaussian, 0)
exercise(x, y, kernel_polynomial(3), 0.1, solver = "primal")
exercise(x, y, gaussian, 0.1, solver = "iterative")
exercise(x, y, gaussian, 0.1, solver = "iterative", settings = list(memory = 3e6))
exercise(x, y, gaussian, solver = "nystrom", settings = list(centers = 400))
exercise(x, y, kernel_laplace(2) * gaussian + kernel_linear(), 0.1)
exercise(x, y, kernel_function(function(x, z) (1 + tcrossprod(x, z))^2), 0.1)
exercise(x, y, kernel_matern(ard = TRUE))
exercise(x, cbind(y, y^2), gaussian, select = "loo")
exercise(x, y, gaussian, folds = 3)
exercise(x, factor(y > 0), gaussian, 0.1)
exercise(Matrix::Matrix(x * (x > 0.5), sparse = TRUE), y, gaussian, 0.1)
exercise(x, y, gaussian, folds = 10)
exercise(x[, c(1:4, 1)], y, kernel_polynomial(4), 0, solver = "primal")

wide <- matrix(rnorm(900 * 1000), 900)
exercise(wide, y, kernel_rbf(30), 0.1)
exercise(wide[, 1:50], y, kernel_rbf(7), 0.1)
sparse <- Matrix::rsparsematrix(3000, 1000, 0.05)
for (solver in c("primal", "iterative")) {
  exercise(sparse, rnorm(3000), kernel_linear(), 100, solver = solver)
}
exercise(sparse[1:900, ], y, kernel_rbf(30), 0.1)
