test_that("the stored model gives the training rows again, without running user code", {
  data <- typed_data()
  data$x[3] <- NA
  noisy <- function(v) v + runif(length(v))
  design <- design_from_formula(y ~ noisy(x) + f * o + offset(z), data, fixed = ~g)
  expect_identical(encode_model(design$blueprint, design$model), design[c("x", "fixed", "offset")])
})

test_that("model_variables() are new data for the training rows", {
  data <- typed_data()
  data$x[3] <- NA
  designs <- list(
    design_from_formula(y ~ log(z) + f + x:o + offset(w), data, fixed = ~ g + x),
    design_from_formula(y ~ 1, data),
    design_from_xy(data[2:5], data$y, fixed = data[6:8]),
    design_from_xy(as.matrix(data[2:3]), data$y, fixed = data$w),
    design_from_xy(data$f, data$y)
  )
  for (design in designs) {
    variables <- model_variables(design$blueprint, design$model)
    new <- encode_new(design$blueprint, variables, model_fixed(design$blueprint, design$model))
    expect_identical(new[1:3], design[c("x", "fixed", "offset")])
  }
})

test_that("new data may differ in order, storage and level order", {
  data <- typed_data()
  design <- design_from_formula(y ~ ., data)
  new <- transform(rev(data), f = factor(f, c("c", "z", "b", "a")), o = as.character(o), w = w + 0)
  expect_identical(encode_new(design$blueprint, new)$x, design$x)
  expect_identical(dim(encode_new(design$blueprint, new[0, ])$x), c(0L, ncol(design$x)))
  for (name in names(data)[-1]) {
    encoded <- encode_new(design$blueprint, replace(data[1:2, ], name, NA))
    expect_identical(encoded$complete, c(FALSE, FALSE))
    expect_identical(nrow(encoded$x), 0L)
  }
})

test_that("bad new data are refused by name", {
  data <- typed_data()
  blueprint <- design_from_formula(y ~ ., data)$blueprint
  x <- data$x
  expect_refusal(encode_new(blueprint, data[-2]), "missing 1 column: x")
  expect_refusal(encode_new(blueprint, transform(data, x = format(x))), "x holds text.*as.numeric")
  expect_refusal(encode_new(blueprint, transform(data, f = 1)), "f holds numbers")
  expect_refusal(encode_new(blueprint, transform(data, z = Inf)), "z has 120 infinite")
  expect_refusal(encode_new(blueprint, replace(as.list(data), "z", 1)), "z has 1 row,")
  expect_refusal(encode_new(blueprint, sum), "`newdata` must be")
  expect_refusal(encode_new(blueprint, data, fixed = 1), "`fixed` is only for")
})

test_that("fixed terms given beside x must come with new rows", {
  blueprint <- design_from_xy(1:3, 1:3, fixed = c(2, 4, 8))$blueprint
  new <- encode_new(blueprint, 1:2, c(NA, 5))
  expect_equal(new$fixed, cbind(`(Intercept)` = 1, fixed1 = 5))
  expect_refusal(encode_new(blueprint, 1:2), "`fixed` must give")
  expect_refusal(encode_new(blueprint, 1:2, 1:3), "`fixed` has 3 rows")
  expect_refusal(encode_new(design_from_xy(1:3, 1:3)$blueprint, 1, 1), "no fixed terms")
})
