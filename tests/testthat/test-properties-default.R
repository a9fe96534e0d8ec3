# What the default call must do on any table. A case is determined by its seed, as in
# test-properties.R, and there is one for every 20 of those.

random_table <- function(n, d) {
  draws <- list(runif, rnorm, rexp)[sample.int(3L, d, replace = TRUE)]
  x <- data.frame(lapply(stats::setNames(draws, paste0("x", seq_len(d))), function(draw) draw(n)))
  x$g <- gl(3L, 1L, n)
  cbind(x, y = sin(2 * x$x1) + x[[d]] / 2 + (x$g == "2") + rnorm(n, sd = runif(1L, 0.1, 0.6)))
}

check_invariances <- function() {
  n <- sample(40:140, 1L)
  all <- random_table(n + 50L, sample.int(4L, 1L))
  classes <- runif(1L) < 0.3
  if (classes) all$y <- all$y > median(all$y)
  data <- all[seq_len(n), ]
  new <- all[-seq_len(n), ]
  answers <- function(data, new) predict(kernridge(y ~ ., data), new, type = "response")
  expected <- answers(data, new)
  expect_barely_moves <- function(actual, label, allowed = 0.01) {
    expect_lt(sqrt(mean((actual - expected)^2)) / sd(expected), allowed, label = label)
  }
  expect_barely_moves(answers(data[rep(seq_len(n), sample(2:6, 1L)), ], new), "All rows repeated")
  # These rows weigh twice as much in the fit, but the kernel must not change.
  uneven <- kernridge(y ~ ., data[c(seq_len(n), 1:3), ])
  if (!classes) {
    refit <- kernridge(y ~ ., data, uneven$kernel, uneven$lambda / 2^(3 / n))
    expect_barely_moves(predict(refit, new), "Three rows repeated")
  }
  expect_barely_moves(predict(uneven, new, type = "response"), "Three rows weighted", 0.75)
  expect_barely_moves(answers(cbind(k = 7, data, h = "a"), cbind(new, k = 7, h = "a")), "Constants")
  unit <- 10^runif(1L, -8, 8)
  in_units <- function(data) replace(data, "x1", list(unit * (data$x1 - 50)))
  expect_barely_moves(answers(in_units(data), in_units(new)), "A predictor's units")
  if (!classes) {
    data$y <- unit * (data$y + 50)
    expect_barely_moves(answers(data, new) / unit - 50, "The response's units")
  }
}

check_linear_truth <- function() {
  n <- sample(80:300, 1L)
  d <- sample.int(5L, 1L)
  x <- matrix(rlnorm((n + 500L) * d, 0, runif(1L, 1, 2)), ncol = d)
  slopes <- rnorm(d) * c(1, runif(d - 1L) < 0.6)
  all <- data.frame(x, y = drop(x %*% slopes) + rnorm(n + 500L, sd = 10^runif(1L, -1.5, 0)))
  error <- function(fit) sqrt(mean((predict(fit, all) - all$y)[-seq_len(n)]^2))
  expect_lt(error(kernridge(y ~ ., all[seq_len(n), ])), 2 * error(lm(y ~ ., all[seq_len(n), ])))
}

first_seed <- as.integer(Sys.getenv("KERNRIDGE_FIRST_CASE", "1"))
for (seed in seq(first_seed, length.out = as.integer(Sys.getenv("KERNRIDGE_CASES", "200")) / 20)) {
  test_that(paste("default case", seed, "ignores repeats, constants and units"), {
    withr::with_seed(seed, check_invariances())
  })
  test_that(paste("default case", seed, "keeps up with lm() on skewed predictors"), {
    withr::with_seed(seed, check_linear_truth())
  })
}
