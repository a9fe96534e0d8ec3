# The model in plain base R, sharing no code with the package, and the tolerances for matching it.

tolerances <- list(
  kernel = 1e-11, # of the largest kernel value
  prediction = 1e-8, # of sd(y)
  pruned = 1e-6, # new rows, where Nystrom left out centres: the root of its threshold of 1e-12
  derived = 1e-6, # standard errors, leverage and the like, which go through an inverse
  printed = 6e-7, # values that are known to six decimals
  gradient = 1e-5, # central differences
  tuned = 1e-3 # where an optimiser decides when to stop
)

# The largest difference, as a share of `unit`. Names and shapes are tested elsewhere.
expect_close <- function(actual, expected, tolerance = "prediction", unit = NULL, label = "") {
  actual <- as.vector(unclass(actual))
  expected <- as.vector(expected)
  unit <- unit %||% max(abs(expected), 1e-300, na.rm = TRUE)
  alike <- length(actual) == length(expected) && identical(is.na(actual), is.na(expected))
  error <- if (alike) max(0, abs(actual - expected) / unit, na.rm = TRUE) else Inf
  allowed <- tolerances[[tolerance]]
  expect(error <= allowed, sprintf("%s is off by %.3g; %.3g is allowed.", label, error, allowed))
}

# One response. `k` is the kernel matrix, and `h` holds the unpenalised terms.
direct_fit <- function(k, y, lambda, h = matrix(1, length(y)), w = rep(1, length(y))) {
  n <- length(y)
  p <- ncol(h)
  covariance <- k + diag(lambda / w, n)
  inverse <- solve(rbind(cbind(covariance, h), cbind(t(h), diag(0, p))), tol = 0)
  own <- seq_len(n)
  solution <- drop(inverse[, own, drop = FALSE] %*% y)
  a <- solution[own]
  hat <- cbind(k, h) %*% inverse[, own, drop = FALSE]
  rss <- sum(w * (y - hat %*% y)^2)
  edf <- sum(diag(hat))
  noise <- rss / (n - edf)
  list(
    a = a,
    b = solution[-own],
    fitted = drop(hat %*% y),
    leverage = diag(hat),
    edf = edf,
    t_df = (n - edf)^2 / sum((diag(n) - hat) * t(diag(n) - hat)), # Satterthwaite's
    rss = rss,
    noise = noise,
    gcv = n * rss / (n - edf)^2,
    vcov = -noise / lambda * inverse[-own, -own, drop = FALSE],
    log_lik = direct_reml(covariance, h, sum(a * y)),
    predict = function(k, h = matrix(1, nrow(k), p)) drop(cbind(k, h) %*% solution),
    se = function(k, diagonal, h = matrix(1, nrow(k), p)) {
      rows <- cbind(k, h)
      sqrt(noise / lambda * pmax(0, diagonal - rowSums((rows %*% inverse) * rows)))
    }
  )
}

direct_reml <- function(covariance, h, fit_term) {
  free <- nrow(h) - ncol(h)
  log_det <- function(a) c(determinant(a)$modulus)
  fixed_part <- if (ncol(h) > 0L) log_det(crossprod(h, solve(covariance, h, tol = 0))) else 0
  -(free * (log(2 * pi * abs(fit_term) / free) + 1) + log_det(covariance) + fixed_part) / 2
}

# Only predictions, for sizes at which an inverse is slow.
direct_predictions <- function(k, y, lambda, new_k) {
  root <- chol(k + diag(lambda, nrow(k)))
  solved <- backsolve(root, backsolve(root, cbind(1, y), transpose = TRUE))
  b <- sum(solved[, 2L]) / sum(solved[, 1L])
  drop(b + new_k %*% (solved[, 2L] - b * solved[, 1L]))
}

# Predictions from explicit features by singular values, which stays accurate down to lambda = 0.
direct_ridge <- function(features, y, lambda, h, w, new_features, new_h) {
  beyond <- function(a) if (ncol(h) > 0L) qr.resid(qr(sqrt(w) * h), sqrt(w) * a) else sqrt(w) * a
  parts <- svd(beyond(features))
  shrunk <- ifelse(parts$d > 1e-11 * sqrt(sum(w * features^2)), parts$d / (parts$d^2 + lambda), 0)
  beta <- parts$v %*% (shrunk * crossprod(parts$u, beyond(y)))
  b <- if (ncol(h) > 0L) qr.coef(qr(sqrt(w) * h), sqrt(w) * (y - features %*% beta)) else numeric()
  drop(new_features %*% beta + new_h %*% b)
}

# Each fold's residuals from a refit without it.
direct_held_out <- function(k, y, lambda, h, w, folds = seq_along(y)) {
  errors <- y
  for (held in split(seq_along(y), folds)) {
    fit <- direct_fit(k[-held, -held], y[-held], lambda, h[-held, , drop = FALSE], w[-held])
    errors[held] <- y[held] - fit$predict(k[held, -held, drop = FALSE], h[held, , drop = FALSE])
  }
  errors
}

# What `select` minimises, on the scale of a negative log likelihood and up to a constant.
direct_criterion <- function(select, k, y, lambda, h, w, folds = NULL) {
  on_scale <- function(error) length(y) * log(error) / 2
  switch(
    select,
    reml = -direct_fit(k, y, lambda, h, w)$log_lik,
    gcv = on_scale(direct_fit(k, y, lambda, h, w)$gcv),
    loo = on_scale(sum(w * direct_held_out(k, y, lambda, h, w)^2)),
    cv = on_scale(sum(w * direct_held_out(k, y, lambda, h, w, folds)^2))
  )
}

direct_gaussian <- function(x, z = x, lengthscale = 1) {
  exp(-squared_distances(as.matrix(x), as.matrix(z)) / (2 * lengthscale^2))
}

# The kernel that a Nystrom fit on these rows as centres stands for.
direct_nystrom <- function(k, centers) {
  k[, centers] %*% solve(k[centers, centers], k[centers, ])
}

# A smooth signal in noise, with weights, a fixed term and new rows.
regression_data <- function(n, d = 3L, new = 7L, seed = 1L) {
  withr::local_seed(seed)
  all <- matrix(rnorm((n + new) * d, 0.5, 1.5), n + new, d)
  colnames(all) <- paste0("x", seq_len(d))
  trend <- rnorm(n + new)
  y <- 2 + sin(all[, 1L]) + all[, d]^2 / 4 + trend + rnorm(n + new, sd = 0.3)
  own <- seq_len(n)
  list(
    x = all[own, , drop = FALSE],
    y = y[own],
    trend = trend[own],
    w = runif(n, 0.5, 3),
    z = all[-own, , drop = FALSE],
    new_trend = trend[-own]
  )
}

exact_solvers <- c("dual", "iterative", "nystrom")

# Nystrom takes every row as a centre, so that all solvers fit the same model.
fit_by <- function(solver, x, y, kernel, lambda, ..., threads = 2L, memory = NULL) {
  centers <- if (solver == "nystrom") NROW(y)
  control <- kernridge_control(threads = threads, memory = memory, centers = centers)
  kernridge(x, y, kernel, lambda, ..., solver = solver, control = control)
}

# Runs check(threads, label) on each instruction set that this CPU has, with 1 and 2 threads.
on_each_platform <- function(check) {
  sets <- cpp_instruction_sets()
  on.exit(cpp_choose_instruction_set(sets[[1L]]))
  for (set in sets) {
    cpp_choose_instruction_set(set)
    for (threads in 1:2) {
      check(threads, paste0(set, " x", threads))
    }
  }
}

# Until the calling test ends.
replace_in_package <- function(name, value, frame = parent.frame()) {
  original <- get(name, asNamespace("kernridge"))
  withr::defer(utils::assignInNamespace(name, original, "kernridge"), frame)
  utils::assignInNamespace(name, value, "kernridge")
}
