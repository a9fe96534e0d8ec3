test_that("`.` leaves out the response, the fixed terms and the folds, but not the weights", {
  extras <- list(weights = quote(w), folds = quote(g))
  design <- design_from_formula(log(z) ~ . - o, typed_data(), extras, fixed = ~ f + I(x^2))
  expect_identical(design$blueprint$predictors, c("y", "w", "l"))
  expect_identical(dim(design_from_formula(y ~ . + 1, typed_data()["y"])$x), c(120L, 0L))
})

test_that("a removed column is not needed, but must exist", {
  data <- transform(typed_data()[1:3], id = NA)
  design <- design_from_formula(y ~ . - id, data)
  expect_replays(design, data[c("z", "x")])
  expect_refusal(design_from_formula(y ~ . - idd, data), "Can't find idd")
})

test_that("a wide `.` gives what terms() would", {
  data <- as.data.frame(matrix(sqrt(1:1500), 10))
  formulas <- c(
    V1 ~ ., log(V9) ~ . - V3 - 1, V1 ~ log(V5) + . + V7:V4 + offset(V2), V1 ~ (. - V2) + V2:V3
  )
  for (formula in formulas) {
    design <- design_from_formula(formula, data)
    expected <- model.matrix(formula, data)
    expect_equal(bare(cbind(design$fixed, design$x)), bare(expected))
    expect_replays(design, rev(data))
  }
  expect_equal(ncol(design_from_formula(V1 ~ V2 * ., data)$x), 149 + 148)
})

test_that("`.` works where terms() gives out", {
  data <- new_data_frame(setNames(rep(list(c(1, 2, 4)), 50000), paste0("v", 1:50000)), 3L)
  design <- design_from_formula(log(v1) ~ . - v2, data)
  expect_identical(colnames(design$x), names(data)[-(1:2)])
  expect_identical(encode_new(design$blueprint, data)$x, design$x)
  expect_refusal(design_from_formula(v1 ~ .^2, data), "interactions")
})

test_that("the reported formula can be updated", {
  data <- typed_data()[1:4]
  fit <- kernridge(y ~ ., data, kernel_linear(), 1)
  expect_identical(deparse(update(formula(fit), . ~ . - z)), "y ~ x + w")
  expect_identical(labels(terms(fit)), labels(terms(lm(y ~ ., data))))
})

test_that("bad formulas are refused", {
  data <- typed_data()
  expect_refusal(design_from_formula(~x, data), "with a response")
  expect_refusal(design_from_formula(y ~ x, data, fixed = y ~ z), "one-sided")
  expect_refusal(design_from_formula(y ~ x^z, data), "not valid")
  expect_refusal(design_from_formula(data$y ~ .), "no `data`")
  expect_refusal(design_from_formula(y ~ x - 1, data, intercept = TRUE), "contradicts")
  expect_warning(design_from_formula(y ~ y + x, data), "response y", class = "kernridge_warning")
  expect_refusal(design_from_formula(y ~ ., cbind(data, x = 1)), "more than one column named x")
  expect_refusal(design_from_formula(y ~ ., setNames(data[1:2], c("y", ""))), "Column 2")
})
