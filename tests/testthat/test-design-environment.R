# nolint start: object_usage_linter.
fit_inside_function <- function(data) {
  large <- v <- local <- sqrt(seq_len(1e6))
  power <- 2
  inner <- function(v) if (any(v > 100)) outer_step(v / 100) else v^power
  outer_step <- function(v) {
    local <- inner(v)
    local + list(large = 1)$large
  }
  shift <- 3
  design_from_formula(log(z) ~ outer_step(x) + I(w + shift), data, fixed = ~ inner(y))
}
# nolint end

test_that("a design keeps what its formula names and nothing else", {
  data <- typed_data()
  design <- fit_inside_function(data)
  saved <- serialize(design, NULL)
  expect_lt(length(saved), 5e4)
  expect_equal(design$x[, 1], data$x^2 + 1)
  expect_replays(unserialize(saved), data)
})

test_that("later changes to a constant do not change a design", {
  data <- typed_data()
  k <- 2
  design <- design_from_formula(y ~ I(x^k), data)
  k <- 3
  expect_replays(design, data)
  expect_replays(design_from_formula(y ~ I(x^k), data[1, ]), data, 1)
  expect_replays(design_from_formula(y ~ I(x^k), c(data, k = 4)), data)
})

test_that("global functions travel with the design", {
  withr::defer(rm("kernridge_test_f", "kernridge_test_k", envir = globalenv()))
  evalq(kernridge_test_k <- 2, globalenv())
  evalq(kernridge_test_f <- function(v) v * kernridge_test_k, globalenv())
  design <- design_from_formula(y ~ kernridge_test_f(x), typed_data())
  evalq(kernridge_test_f <- kernridge_test_k <- NULL, globalenv())
  expect_replays(unserialize(serialize(design, NULL)), typed_data())
})

test_that("variables from the environment must come with new data", {
  x <- c(1, 2, 4)
  y <- c(a = 3, b = 2, c = 1)
  design <- design_from_formula(y ~ log(x))
  expect_identical(design$row_names, names(y))
  expect_refusal(encode_new(design$blueprint, data.frame(z = 1:3)), "missing 1 column: x")
  expect_identical(design_from_formula(design$blueprint$formula)$x, design$x)
})

test_that("free_names() skips arguments, locals and fields", {
  free <- free_names(quote(function(a, b = k) {
    for (i in a) names(total)[i] <- base::sum(b$field, m[, i])
    own <- 1
    own + helper(a)
  }))
  expect_setequal(free$variables, c("k", "total", "m"))
  expect_true("helper" %in% free$functions)
})
