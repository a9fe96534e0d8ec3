test_that("a numeric response is a matrix, with names when there are several", {
  data <- typed_data()
  expect_identical(design_from_formula(w ~ x + offset(z), data)$y, matrix(data$w + 0))
  design <- design_from_formula(cbind(y, log(z)) ~ ., data)
  expect_identical(design$y, cbind(y = data$y, `log(z)` = log(data$z)))
  expect_identical(encode_response(design$blueprint, data[2, ]), design$y[2, , drop = FALSE])
  expect_identical(design_from_xy(data$x, data[c("y", "z")])$blueprint$response, c("y", "z"))
  expect_identical(design_from_xy(1:2, diag(2))$blueprint$response, c("y1", "y2"))
})

test_that("a categorical response is a factor of the levels that occur", {
  data <- typed_data()
  design <- design_from_formula(f ~ x, data, list(subset = quote(f != "a")))
  expect_identical(design$y, droplevels(data$f[data$f != "a"]))
  new <- encode_response(design$blueprint, list(f = c("c", NA)))
  expect_identical(new, factor(c("c", NA), c("b", "c")))
  expect_identical(design_from_formula(g ~ x, data)$y, factor(data$g))
  expect_identical(levels(design_from_xy(1:2, c(TRUE, TRUE))$y), c("FALSE", "TRUE"))
})

test_that("a transformed response is replayed", {
  data <- typed_data()
  design <- design_from_formula(scale(y) ~ x, data)
  expect_equal(encode_response(design$blueprint, data[5, ]), design$y[5, , drop = FALSE])
  expect_refusal(encode_response(design$blueprint, data[-1]), "missing 1 column: y")
  expect_identical(encode_response(design_from_xy(1:2, 1:2)$blueprint, 3:4), matrix(c(3, 4)))
})

test_that("bad responses are refused by name", {
  expect_refusal(design_from_xy(1:2, c(1, Inf)), "y has 1 infinite")
  expect_refusal(design_from_xy(1:2, list(1, 2)), "y has type <list>")
  expect_refusal(design_from_xy(1:20, as.character(1:20)), "y looks like numbers")
  expect_refusal(design_from_xy(1:2, data.frame(a = 1:2, b = "k")), "b of `y` must be numeric")
})
