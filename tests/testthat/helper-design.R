# One column of each ordinary type, with every combination of levels present.
typed_data <- function(n = 120) {
  withr::local_seed(1)
  data.frame(
    y = rnorm(n), x = rnorm(n), z = runif(n, 1, 2), w = sample(9L, n, replace = TRUE),
    f = factor(rep_len(c("a", "b", "c"), n)), g = sample(c("u", "v"), n, replace = TRUE),
    o = ordered(sample(c("lo", "mid", "hi"), n, replace = TRUE), c("lo", "mid", "hi")),
    l = runif(n) > 0.5
  )
}

bare <- function(x) matrix(as.vector(as.matrix(x)), nrow(x), ncol(x))

without_spares <- function(x) x[, !is_spare(colnames(x)), drop = FALSE]

expect_refusal <- function(object, pattern) {
  expect_error(object, pattern, class = "kernridge_error")
}

# Each of these rows, encoded by itself as new data, must be as it was in training.
expect_replays <- function(design, data, rows = c(1L, 7L)) {
  for (i in rows) {
    new <- encode_new(design$blueprint, data[i, , drop = FALSE])
    expect_equal(bare(new$x), bare(design$x[i, , drop = FALSE]))
    expect_equal(new$fixed, design$fixed[i, , drop = FALSE])
    expect_equal(new$offset, design$offset[i])
  }
}
