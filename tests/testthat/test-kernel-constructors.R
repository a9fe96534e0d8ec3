test_that("constructors refuse bad parameters by name", {
  expect_refusal(kernel_rbf(1, gamma = 1), "not both")
  expect_refusal(kernel_rbf(-1), "lengthscale")
  expect_refusal(kernel_rbf(1, ard = TRUE), "ard")
  expect_refusal(kernel_matern(nu = 2), "nu")
  expect_refusal(kernel_periodic(), "period")
  expect_refusal(kernel_polynomial(1.5), "degree")
  expect_refusal(kernel_linear(columns = c("a", "a")), "each once")
  expect_refusal(kernel_features(1), "phi")
  expect_equal(kernel_rbf(gamma = 2)[c("lengthscale", "gamma")], list(lengthscale = 0.5, gamma = 2))
})

test_that("a lookup table is checked, and its columns follow its rows", {
  table <- matrix(c(2, 1, 1, 3), 2, dimnames = list(c("a", "b"), c("a", "b")))
  expect_identical(kernel_lookup(as.data.frame(table[, 2:1]), "id")$K, table)
  expect_refusal(kernel_lookup(table), "id column")
  expect_refusal(kernel_lookup(unname(table), "id"), "row name")
  expect_refusal(kernel_lookup(table[, 1, drop = FALSE], "id"), "square")
  expect_refusal(kernel_lookup(table * NA, "id"), "finite")
  expect_refusal(kernel_lookup(`colnames<-`(table, c("a", "c")), "id"), "same row and column")
})

test_that("only sums, products and positive multiples are kernels", {
  kernel <- kernel_rbf(1)
  expect_refusal(kernel - kernel, "not be a kernel")
  expect_refusal(-1 * kernel, "greater than 0")
  expect_refusal(kernel_sum(), "at least one")
  expect_refusal(kernel_sum(kernel, kernel, weights = 1), "weights")
  expect_refusal(kernridge(1:3, 1:3, "rbf"), "must be a kernel")
  expect_output(print((kernel + kernel_linear()) * kernel), "(rbf(lengthscale = 1) +", fixed = TRUE)
  expect_match(format(kernel_sum(kernel, kernel_matern())), "^sum.*lengthscale = [?]")
})

test_that("a user's function must return the right shape", {
  x <- matrix(1:12, 6)
  expect_refusal(kernel_matrix(kernel_function(function(x, z) x), x), "column for each row")
  expect_refusal(kernel_matrix(kernel_features(function(x) "a"), x), "numeric matrix")
  expect_refusal(kernel_matrix(kernel_features(function(x) x[-1, ]), x), "row for each row")
  expect_refusal(kernel_matrix(kernel_features(function(x) x / 0), x), "infinite")
  expect_refusal(kernel_matrix(kernel_features(tcrossprod), x, x[1:2, ]), "that row alone")
})

test_that("matrices need a complete kernel and complete rows", {
  expect_refusal(kernel_matrix(kernel_rbf(), 1:3), "still to be estimated")
  expect_refusal(kernel_matrix(kernel_precomputed(), diag(2)), "itself")
  expect_refusal(kernel_matrix(kernel_rbf(1), 1:3, c(1, NA)), "missing")
  expect_refusal(kernel_matrix(kernel_rbf(1), 1:3, control = list()), "kernridge_control")
  expect_refusal(feature_matrix(kernel_rbf(1), 1:3), "no finite set")
})
