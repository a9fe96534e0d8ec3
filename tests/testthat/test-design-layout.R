spans_same_space <- function(a, b) {
  qr(a)$rank == qr(b)$rank && qr(cbind(a, b))$rank == qr(b)$rank
}

random_formulas <- function(count) {
  withr::local_seed(2)
  variables <- c("x", "z", "f", "g", "o", "l", "poly(w, 2)")
  replicate(count, {
    terms <- replicate(sample(4, 1), paste(sample(variables, sample(3, 1)), collapse = ":"))
    reformulate(terms, "y", intercept = runif(1) > 0.4)
  })
}

test_that("the kernel's columns span the space of lm()", {
  data <- typed_data(300)
  chosen <- c(
    y ~ ., y ~ . - 1, y ~ .^2, y ~ l - 1, y ~ o - 1, y ~ x:l, y ~ x:o, y ~ f / x, y ~ l * o * f,
    y ~ x:z + x:f, y ~ x:z + x:o, y ~ . - z + z:f, y ~ z:f + f:o + g:f:o, y ~ 1
  )
  for (formula in c(chosen, random_formulas(150))) {
    design <- design_from_formula(formula, data)
    same <- spans_same_space(cbind(design$fixed, design$x), model.matrix(formula, data))
    expect_true(same, label = deparse_label(formula))
  }
})

test_that("fixed terms are the columns of model.matrix()", {
  data <- typed_data()
  contrasts(data$f) <- contr.sum(3)
  for (formula in random_formulas(60)) {
    design <- design_from_formula(y ~ 1, data, fixed = formula[-2])
    expected <- model.matrix(formula, data)
    expect_equal(bare(design$fixed), bare(expected), label = deparse_label(formula))
    expect_identical(colnames(design$fixed), colnames(expected))
  }
})

test_that("columns have names, kinds and predictors", {
  design <- design_from_formula(y ~ f + o + l + poly(x, 2) + z:l + z, typed_data())
  blueprint <- design$blueprint
  expect_identical(blueprint$predictors, c("f", "o", "l", "poly(x, 2)", "z", "l:z"))
  expect_identical(blueprint$column_predictor, rep(1:6, c(4, 3, 1, 2, 1, 1)))
  expect_identical(
    blueprint$column_names[1:8],
    c("fa", "fb", "fc", "f<new level>", "o>=mid", "o>=hi", "o<new level>", "lTRUE")
  )
  expect_identical(
    blueprint$column_kind, rep(c("indicator", "cumulative", "indicator", "numeric"), c(4, 3, 1, 4))
  )
  expect_identical(unname(blueprint$predictor_variables[4:6]), list("x", "z", c("l", "z")))
})

test_that("unused levels go, and NA or a lone level is a level like any other", {
  data <- data.frame(y = 1:4, f = addNA(factor(c("a", NA, "c", NA), letters)), one = "k")
  design <- design_from_formula(y ~ ., data)
  expect_identical(colnames(without_spares(design$x)), c("fa", "fc", "fNA", "onek"))
  expect_replays(design, data, 1:2)
  expect_refusal(design_from_formula(y ~ f, data, fixed = ~one), "one has the single level")
})

test_that("a factor with many levels gives sparse columns", {
  data <- data.frame(y = 1:700, x = sqrt(1:700), id = factor(1:700), l = c(TRUE, FALSE))
  design <- design_from_formula(y ~ x + id + l + x:id, data)
  expect_s4_class(design$x, "dgCMatrix")
  expect_equal(bare(without_spares(design$x)), cbind(data$x, diag(700), data$l, diag(data$x)))
  expect_replays(design, data)
  expect_identical(dim(encode_new(design$blueprint, data[0, ])$x), c(0L, 1404L))
})

test_that("ids are positions among the known ids, matched as text", {
  data <- data.frame(y = 1:3, x = c(2, 4, 8), id = c(100000, 7, 7))
  ids <- list(levels = list(id = c("7", "new", "100000")))
  design <- design_from_formula(y ~ ., data, ids = ids)
  expect_equal(design$x, cbind(x = data$x, id = c(3, 1, 1)))
  expect_identical(design$blueprint$column_kind, c("numeric", "id"))
  expect_equal(encode_new(design$blueprint, list(x = 1, id = factor("new")))$x[[2]], 2)
  expect_refusal(encode_new(design$blueprint, list(x = 1, id = 8)), "id has 1 id.*\"8\"")
  expect_equal(design_from_xy(as.matrix(data[-1]), data$y, ids = ids)$x, design$x)
  expect_refusal(design_from_formula(y ~ x, data, ids = ids), "id is not one of the predictors")

  data$id <- c("100000", "7", "7")
  both <- design_from_formula(y ~ id + x, data, ids = c(ids, plain = "id"))
  expect_identical(both$blueprint$column_kind, c("id", rep("indicator", 3), "numeric"))
  expect_identical(both$blueprint$column_predictor, c(1L, 1L, 1L, 1L, 2L))
  expect_equal(without_spares(both$x)[1, ], c(id = 3, id100000 = 1, id7 = 0, x = 2))
})
