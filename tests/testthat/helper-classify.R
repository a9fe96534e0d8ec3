class_data <- function(n, classes = 2L, seed = 1L) {
  withr::local_seed(seed)
  x <- matrix(rnorm(3 * (n + 6)), ncol = 3L, dimnames = list(NULL, c("a", "b", "c")))
  scores <- 2 * cbind(0, sin(2 * x[, 1L]) + x[, 2L], x[, 1L] * x[, 3L], -x[, 2L])[, 1:classes]
  y <- factor(letters[max.col(scores - log(rexp(length(scores))))])
  list(x = x[1:n, ], y = y[1:n], new = x[-(1:n), ], w = runif(n, 0.5, 2), h = rnorm(n))
}

# Plain Newton steps on the explicit features `phi`, with a latent function for each class (or one
# for two). The unpenalised terms `h` are left out of the first of several classes.
direct_logistic <- function(phi, y, lambda, h = matrix(1, length(y)), w = 1, offset = 0) {
  n <- length(y)
  classes <- nlevels(y)
  own <- if (classes == 2L) 2L else seq_len(classes)
  spread <- function(phi, h) {
    cbind(diag(classes)[, own, drop = FALSE] %x% phi, diag(classes)[, -1L, drop = FALSE] %x% h)
  }
  design <- spread(phi, h)
  penalty <- rep(c(lambda, 0), c(length(own) * ncol(phi), (classes - 1L) * ncol(h)))
  softmax <- function(scores) exp(scores) / rowSums(exp(scores))
  indicators <- diag(classes)[y, ]
  theta <- 0 * penalty
  for (step in 1:25) {
    scores <- matrix(design %*% theta, n) + outer(rep_len(offset, n), seq_len(classes) == 2L)
    p <- softmax(scores)
    means <- rowsum(c(p) * design, rep(1:n, classes))
    hessian <- crossprod(sqrt(c(w * p)) * design) - crossprod(sqrt(w) * means) + diag(penalty)
    move <- solve(hessian, crossprod(design, c(w * (indicators - p))) - penalty * theta)
    theta <- theta + drop(move)
    if (max(abs(move)) < 1e-11) break
  }
  value <- -sum(w * indicators * log(p)) + sum(penalty * theta^2) / 2
  occam <- determinant(hessian)$modulus -
    sum(log(penalty[penalty > 0])) -
    sum(penalty == 0) * log(2 * pi)
  list(
    p = p,
    edf = length(theta) - sum(diag(solve(hessian)) * penalty),
    evidence = c(-value - occam / 2),
    predict = function(phi, h = matrix(1, nrow(phi))) {
      softmax(matrix(spread(phi, h) %*% theta, nrow(phi)))
    },
    # Of the scores, stacked by class.
    covariance = function(phi, h = matrix(1, nrow(phi))) {
      spread(phi, h) %*% solve(hessian, t(spread(phi, h)))
    }
  )
}

# Features that reproduce a kernel matrix.
matrix_features <- function(k) {
  spectrum <- eigen(k, symmetric = TRUE)
  kept <- spectrum$values > 1e-13 * spectrum$values[[1L]]
  spectrum$vectors[, kept] %*% diag(sqrt(spectrum$values[kept]))
}

# The Gaussian kernel's features for the `old` and `new` rows of class_data().
gaussian_features <- function(data, lengthscale = 1.5) {
  distances <- unname(as.matrix(dist(rbind(data$x, data$new))))
  phi <- matrix_features(exp(-(distances / lengthscale)^2 / 2))
  list(old = phi[seq_along(data$y), ], new = phi[-seq_along(data$y), ])
}

gaussian_classifier <- function(data, lambda, ..., lengthscale = 1.5) {
  kernridge(data$x, data$y, kernel_rbf(lengthscale), lambda, scale = FALSE, ...)
}

expect_near <- function(actual, expected, tolerance = 1e-6, label = NULL) {
  expect_identical(length(actual), length(expected))
  expect_lt(max(abs(c(actual) - c(expected))), tolerance, label = label)
}

many_class_data <- function(n, classes) {
  data <- class_data(n)
  withr::local_seed(1)
  angles <- atan2(data$x[, 1L], data$x[, 2L]) + rnorm(n, sd = 0.2)
  data$y <- cut(rank(angles), classes, letters[seq_len(classes)])
  data
}
