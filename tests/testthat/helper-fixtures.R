# One small fit of each kind. tools/make-fixtures.R saves them, and tests open and damage them.

example_fits <- function() {
  cars <- transform(datasets::mtcars, cyl = factor(cyl)) # nolint: object_usage_linter.
  sparse <- Matrix::sparseMatrix(rep_len(1:32, 100L), 1:100, x = sin(1:100))
  kinship <- 0.5^abs(outer(1:8, 1:8, `-`))
  rownames(kinship) <- 1:8
  gram <- kinship[cars$carb, cars$carb]
  smooth <- kernel_matern(2)
  with_rows <- function(fit, newdata = cars[1:4, ]) list(fit = fit, newdata = newdata)
  list(
    dual = with_rows(kernridge(log(mpg) ~ poly(wt, 2) + cyl, cars, smooth, 0.1, fixed = ~am)),
    iterative = with_rows(kernridge(
      cbind(mpg, qsec) ~ wt,
      cars,
      smooth,
      0.1,
      solver = "iterative"
    )),
    primal = with_rows(kernridge(mpg ~ wt + hp, cars, kernel_polynomial(), weights = cars$gear)),
    nystrom = with_rows(
      kernridge(mpg ~ wt + hp, cars, smooth, 0.1, control = kernridge_control(centers = 8))
    ),
    singular = with_rows(kernridge(
      mpg ~ wt + I(2 * wt),
      cars,
      kernel_linear(),
      0,
      solver = "dual"
    )),
    sparse = with_rows(kernridge(sparse, cars$mpg, kernel_rbf(20), 0.1), sparse[1:4, ]),
    lookup = with_rows(kernridge(
      mpg ~ carb + wt,
      cars,
      kernel_lookup(kinship, "carb") + smooth,
      1
    )),
    precomputed = with_rows(kernridge(gram, cars$mpg, kernel_precomputed(), 1), gram[1:4, ]),
    default = with_rows(kernridge(mpg ~ wt + hp + disp + cyl, cars)),
    classifier = with_rows(kernridge(cyl ~ wt + hp, cars, smooth, 0.1)),
    sharded = with_rows(
      kernridge(mpg ~ wt + hp, kernridge_shards(split(cars, 1:2), identity), smooth, 0.1)
    )
  )
}

# What a saved fit must go on giving.
example_answers <- function(example) {
  fit <- example$fit
  if (!is.null(fit$blueprint$response_levels)) {
    return(predict(fit, example$newdata, type = "prob"))
  }
  diagonal <- if (fit$kernel$type == "precomputed") 1
  predict(fit, example$newdata, interval = "prediction", diagonal = diagonal)
}

# What a saved fit must go on giving through the methods that read its formula.
formula_answers <- function(fit, newdata) {
  list(
    predicted = predict(fit, newdata, interval = "prediction"),
    gradient = predict(fit, newdata, type = "gradient"),
    effects = suppressMessages(average_effects(fit))[c("estimate", "std.error")],
    fixed = coef(fit, "fixed"),
    frame = model.frame(fit)[-1L]
  )
}
