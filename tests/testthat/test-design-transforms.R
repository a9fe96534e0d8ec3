test_that("relevel() replays on rows that lack its reference level", {
  data <- typed_data()
  for (formula in c(y ~ relevel(f, "b"), y ~ relevel(factor(g), "v"))) {
    expect_replays(design_from_formula(formula, data, fixed = formula[-2L]), data, 1:4)
  }
})

test_that("transforms give a row the same value alone as in training", {
  data <- typed_data()
  knots <- c(-0.5, 0.5)
  terms <- c(
    "log(z)", "poly(x, 3)", "poly(x, z, degree = 2)", "scale(x)", "base::scale(x, TRUE, FALSE)",
    "splines::ns(x, df = 3)", "splines::bs(x, knots = knots)", "I(x - mean(x))", "factor(w)",
    "I(scale(x)^2)", "I((x - min(x)) / diff(range(x)))", "poly(x - mean(x), 2)", "as.numeric(f)",
    "cut(x, quantile(x), include.lowest = TRUE)", "I(x > median(x))", "relevel(f, 'b')",
    "interaction(f, g)", "ifelse(l, x, 0)", "sapply(x, function(x) max(x, 0))", "offset(log(z))",
    "factor(l, labels = c('no', 'yes'))", "polym(x, z, degree = 2)"
  )
  for (term in terms) {
    expect_replays(design_from_formula(reformulate(term, "y"), data), data)
    expect_replays(design_from_formula(y ~ 1, data, fixed = reformulate(term)), data)
  }
})

test_that("a transform that needs the other rows fits but does not predict", {
  data <- typed_data()
  centre <- function(v) v - mean(v)
  clip <- function(v) pmin(v, quantile(v, 0.99))
  terms <- c(
    "rank(x)", "cumsum(x)", "centre(x)", "clip(x)", "ave(x, f)", "cut(x, 3)", "data$x",
    "as.numeric(factor(g))", "seq_along(x)", "I(1:120)", "I(x * c(1, 2))"
  )
  for (term in terms) {
    design <- design_from_formula(reformulate(term, "y"), data)
    expect_identical(encode_model(design$blueprint, design$model)$x, design$x)
    expect_refusal(encode_new(design$blueprint, data), "each row alone|missing 1 column: data")
  }
})

test_that("transforms see a new column as it was in training", {
  data <- transform(typed_data(), w = w * 100000L)
  design <- design_from_formula(y ~ as.numeric(f) + factor(w) + nchar(g), data)
  expect_replays(design, transform(data, f = as.character(f), w = w + 0, g = factor(g)))
})

test_that("missing inputs give incomplete rows, unless the transform fills them in", {
  data <- typed_data()
  design <- design_from_formula(y ~ splines::ns(x, 3) + ifelse(is.na(z), 0, z), data)
  expect_false(encode_new(design$blueprint, list(x = NA, z = 1))$complete)
  expect_identical(encode_new(design$blueprint, list(x = c(NA, 0), z = c(1, NA)))$complete, 1:2 > 1)
  expect_identical(dim(encode_new(design$blueprint, data[0, ])$x), c(0L, 4L))
})

test_that("a failing transform is named", {
  data <- typed_data()
  expect_refusal(design_from_formula(y ~ log(g), data), "Can't compute `log\\(g\\)`")
  expect_refusal(design_from_formula(y ~ log(absent), data), "absent")
  expect_refusal(design_from_formula(y ~ diff(x), data), "diff\\(x\\) has 119 rows")
  expect_refusal(design_from_formula(y ~ log(w - 1), data), "log\\(w - 1\\) has \\d+ infinite")
  expect_refusal(design_from_formula(y ~ offset(g), data), "one number for each row")
  positive <- function(v) if (all(v > 0)) v else stop("not {positive}")
  design <- design_from_formula(y ~ positive(z), data)
  expect_refusal(encode_new(design$blueprint, list(z = -1)), "not \\{positive\\}")
})
