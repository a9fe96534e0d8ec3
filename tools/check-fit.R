# For tools/check-install: fits the given number of diamonds, and checks a fit against base R.

library(kernridge)
n <- as.integer(commandArgs(trailingOnly = TRUE))
utils::data("diamonds", package = "ggplot2")
diamonds <- as.data.frame(diamonds)
fit <- kernridge(log(price) ~ ., diamonds[1:n, ], kernel_rbf(lengthscale = 4), lambda = 0.1)
stopifnot(is.finite(predict(fit, diamonds[n + 1:n, ])))

x <- scale(diamonds[1:500, c("carat", "depth", "table")])
y <- log(diamonds$price[1:500])
gram <- exp(-as.matrix(dist(x))^2 / 2)
fit <- kernridge(x, y, kernel_rbf(lengthscale = 1), 0.1, intercept = FALSE, scale = FALSE)
error <- max(abs(predict(fit, x) - gram %*% solve(gram + diag(0.1, 500), y)))
cat("Fitted", n, "rows; largest difference from solve():", format(error, digits = 2), "\n")
stopifnot(error < 1e-8 * sd(y))
