# Sorted by `g` and then `x1`, so that no shard is like the whole.
shard_test_data <- function(n = 600) {
  withr::local_seed(11)
  data <- data.frame(
    x1 = rnorm(n, 50, 3),
    x2 = rexp(n),
    g = sample(c("a", "b", "c"), n, replace = TRUE),
    z = rnorm(n),
    w = runif(n, 0.5, 4),
    site = sample(5, n, replace = TRUE)
  )
  data$y <- sin(data$x1 / 2) + log(data$x2) + (data$g == "b") + data$z + rnorm(n, sd = 0.3)
  data <- data[order(data$g, data$x1), ]
  row.names(data) <- NULL
  data
}

cut_into_shards <- function(data, count = 5) {
  unname(split(data, ceiling(seq_len(nrow(data)) * count / nrow(data))))
}

as_shards <- function(data, count = 5, sample_size = 60) {
  kernridge_shards(cut_into_shards(data, count), identity, sample_size)
}

some_centers <- function(data, ...) {
  kernridge_control(centers = data[round(seq(1, nrow(data), length.out = 30)), ], ...)
}

expect_same_fit <- function(sharded, whole, newdata, tolerance = 1e-7) {
  answers <- function(fit) {
    list(
      lambda = fit$lambda,
      prediction = predict(fit, newdata, se.fit = TRUE, interval = "prediction"),
      fixed = coef(fit, "fixed"),
      covariance = vcov(fit),
      likelihood = logLik(fit),
      deviance = deviance(fit),
      n = nobs(fit)
    )
  }
  expect_equal(answers(sharded), answers(whole), tolerance = tolerance)
}

# Fits `call`, whose data is `data`, in memory and in shards.
expect_shards_agree <- function(call, data, shards = as_shards(data), ...) {
  call <- substitute(call)
  whole <- eval(call, list(data = data), parent.frame())
  sharded <- eval(call, list(data = shards), parent.frame())
  expect_same_fit(sharded, whole, data[round(seq(2, nrow(data), length.out = 25)), ], ...)
  invisible(sharded)
}

# The most times that fit(shards) reads any one shard.
count_reads <- function(pieces, fit) {
  reads <- integer(length(pieces))
  fit(kernridge_shards(seq_along(pieces), sample_size = 60, function(i) {
    reads[[i]] <<- reads[[i]] + 1L
    pieces[[i]]
  }))
  max(reads)
}
