test_that("a clean matrix is not copied", {
  skip_if_not(capabilities("profmem"))
  x <- matrix(sqrt(1:20), 10)
  design <- design_from_xy(x, 1:10)
  address <- tracemem(x)
  expect_identical(tracemem(design$x), address)
  expect_identical(tracemem(encode_new(design$blueprint, x)$x), address)
  untracemem(x)
  expect_identical(design$blueprint$predictors, c("x1", "x2"))
})

test_that("every container gives the same columns", {
  skip_if_not_installed("data.table")
  data <- typed_data()[1:4]
  expected <- design_from_formula(y ~ ., data)$x
  for (convert in c(as.matrix, as.list, data.table::as.data.table, tibble::as_tibble)) {
    design <- design_from_formula(y ~ ., convert(data))
    expect_identical(design$x, expected)
    expect_identical(encode_new(design$blueprint, convert(rev(data)))$x, expected)
  }
  for (convert in c(identity, as.matrix, function(x) Matrix::Matrix(as.matrix(x)))) {
    design <- design_from_xy(convert(data[-1]), data$y)
    expect_identical(design$x, expected)
    expect_identical(encode_new(design$blueprint, rev(data))$x, expected)
    expect_identical(encode_new(design$blueprint, convert(rev(data)))$x, expected)
  }
})

test_that("sparse input stays sparse", {
  x <- Matrix::sparseMatrix(1:4, c(1, 5, 9, 1e5), x = c(1, NA, 3, 4))
  design <- design_from_xy(methods::as(x, "TsparseMatrix"), 1:4)
  expect_identical(design$x, x[-2, ])
  expect_identical(encode_new(design$blueprint, x)$complete, c(TRUE, FALSE, TRUE, TRUE))
  expect_s4_class(encode_new(design$blueprint, as.matrix(x))$x, "dgCMatrix")
  for (special in list(Matrix::Diagonal(4), Matrix::sparseMatrix(1:4, 1:4))) {
    expect_s4_class(design_from_xy(special, 1:4)$x, "dgCMatrix")
  }
  x[2, 5] <- Inf
  expect_refusal(design_from_xy(x, 1:4), "x5 has 1 infinite")
})

test_that("a bare vector is one row, or the one column", {
  two <- design_from_xy(cbind(a = 1:3, b = 4:6), 1:3)$blueprint
  expect_equal(bare(encode_new(two, c(b = 1, a = 2))$x), cbind(2, 1))
  expect_equal(bare(encode_new(two, c(1, 2))$x), cbind(1, 2))
  expect_false(encode_new(two, c(NA, NA))$complete)
  expect_refusal(encode_new(two, 1:3), "3 columns, but the model needs 2")
  expect_equal(encode_new(design_from_xy(1:3, 1:3)$blueprint, 4:5)$n, 2)
  text <- design_from_xy(c("a", "b"), 1:2)$blueprint
  expect_equal(without_spares(encode_new(text, "b")$x), cbind(x1a = 0, x1b = 1))
  expect_equal(encode_new(design_from_formula(y ~ log(z), typed_data())$blueprint, 1:4)$n, 4)
})

test_that("repeated column names must come in the same order", {
  x <- cbind(a = 1:3, a = 4:6, b = 7:9)
  for (convert in c(identity, as.data.frame)) {
    design <- design_from_xy(convert(x), 1:3)
    expect_equal(encode_new(design$blueprint, convert(x))$x, x + 0)
    expect_refusal(encode_new(design$blueprint, x[, 3:1]), "more than one column named a")
    expect_refusal(encode_new(design$blueprint, x[, 2:3]), "more than one column named a")
  }
})

test_that("x and y must be data of the same length", {
  expect_refusal(design_from_xy(1:3, 1:4), "`x` has 3 rows, but `y` has 4")
  expect_refusal(design_from_xy(list(1, 2), 1:2), "`x` must be a data frame")
  expect_refusal(design_from_xy(1:3, NULL), "`y` is missing")
  expect_refusal(design_from_xy(1:3, 1:3, fixed = ~a), "`fixed` can be a formula only")
  expect_refusal(design_from_xy(cbind(a = 1:3, b = NA), 1:3), "b has 3 missing")
})
