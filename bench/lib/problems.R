# The data of the speed jobs.

# The first n rows train and the rest test, as matrices and as data frames, with default parameters.
problem <- function(x, y, n, penalty = 0.1, lengthscale = sqrt(ncol(x))) {
  rows <- seq_len(n)
  y <- as.matrix(y)
  parts <- list(
    x = x[rows, , drop = FALSE], y = y[rows, ], x_test = x[-rows, , drop = FALSE],
    y_test = y[-rows, ], penalty = penalty, lengthscale = lengthscale, gamma = 0.5 / lengthscale^2
  )
  if (is.matrix(x) && ncol(y) == 1) {
    parts$train <- cbind(y = parts$y, as.data.frame(parts$x))
    parts$test <- as.data.frame(parts$x_test)
  }
  parts
}

# Scale by the first n rows, so that a model which scales its inputs and one which doesn't agree.
standardise <- function(x, n) {
  training <- x[seq_len(n), , drop = FALSE]
  t((t(x) - colMeans(training)) / apply(training, 2, stats::sd))
}

normal_matrix <- function(rows, columns) matrix(stats::rnorm(rows * columns), rows)

# Noisy nonlinear responses with mean zero.
smooth_responses <- function(x, responses = 1) {
  index <- as.vector(x %*% rep(1 / sqrt(ncol(x)), ncol(x)))
  signal <- outer(2 * index, seq_len(responses), function(s, j) sin(s + pi * (j - 1)))
  noise_sd <- rep(seq(0.3, 2, length.out = responses), each = nrow(x))
  signal + x[, 1] * x[, 2] / 2 + noise_sd * normal_matrix(nrow(x), responses)
}

synthetic <- function(n, d = 10, n_test = 500, responses = 1, ...) {
  set.seed(1)
  x <- standardise(normal_matrix(n + n_test, d), n)
  problem(x, smooth_responses(x, responses), n, ...)
}

# Nine standardised columns, with the ordered factors as ranks, and the centred log price.
# Several responses are that price with more and more noise.
diamonds <- function(n, n_test = 2000, responses = 1) {
  data <- diamond_rows(n + n_test)
  x <- standardise(data.matrix(data[-1]), n)
  noise <- normal_matrix(nrow(x), responses) %*% diag(seq(0, 2, length.out = responses), responses)
  problem(x, data$y - mean(data$y[seq_len(n)]) + noise, n)
}

diamond_rows <- function(n = Inf) {
  do.call(data_set, list(shipped("ggplot2", "diamonds"), quote(log(price)), max_rows = n))
}

# A data set as it comes, split 80/20.
as_shipped <- function(data) split_data(data, test_splits(nrow(data))[[1]])

two_classes <- function(n) {
  data <- synthetic(n)
  data$train$y <- data$y <- factor(data$y > 0)
  data$y_test <- as.numeric(data$y_test > 0)
  data
}

fingerprints <- function(n, bits = 256) {
  set.seed(1)
  x <- 1 * (normal_matrix(n + 500, bits) > 1)
  problem(x, smooth_responses(x), n)
}

# 50 counts a row. Python builds its matrices from the entries.
sparse_counts <- function(n, columns = 1e5) {
  set.seed(1)
  rows <- rep(seq_len(n + 500), each = 50)
  positions <- ceiling(columns * stats::runif(length(rows))^3)
  x <- Matrix::sparseMatrix(rows, positions, x = 1, dims = c(n + 500, columns))
  data <- problem(x, as.vector(x %*% stats::rnorm(columns)), n, lengthscale = 10)
  entries <- lapply(data[c("x", "x_test")], function(x) as.matrix(Matrix::summary(x)))
  c(data, list(entries = entries$x, entries_test = entries$x_test, columns = columns))
}

# Three factors in which every level is seen in training.
many_levels <- function(n, levels) {
  set.seed(1)
  x <- replicate(3, c(sample(rep_len(seq_len(levels), n)), sample(levels, 500, replace = TRUE)))
  data <- problem(x, rowSums(sin(x)), n)
  for (part in c("train", "test")) {
    data[[part]][paste0("V", 1:3)] <- lapply(data[[part]][paste0("V", 1:3)], factor)
  }
  data
}

# Files in this process's temporary folder, with test rows from the same distribution.
shard_files <- function(shards, rows) {
  set.seed(1)
  draw <- function(n) {
    x <- normal_matrix(n, 10)
    cbind(y = drop(smooth_responses(x)), as.data.frame(x))
  }
  files <- tempfile(rep("shard", shards))
  for (file in files) saveRDS(draw(rows), file, compress = FALSE)
  test <- draw(2000)
  list(files = files, test = test, y_test = test$y)
}
