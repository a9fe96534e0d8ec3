skip_without("parsnip", "workflows", "dials", "hardhat")

data <- framework_data()
new <- framework_data(6, seed = 2)
numbers <- function(x) unname(as.matrix(x))

test_that("regression matches a direct call, with intervals, weights and engine arguments", {
  spec <- kernel_ridge("regression", penalty = 0.2, lengthscale = 1.5, kernel = "matern") |>
    parsnip::set_engine("kernridge", fixed = ~g)
  data$weights <- 1 # must not be taken for the case weights
  weights <- hardhat::importance_weights(data$w)
  fit <- parsnip::fit(spec, y ~ a + log(b), data, case_weights = weights)
  direct <- kernridge(y ~ a + log(b), data, kernel_matern(1.5), 0.2, weights = w, fixed = ~g)
  expect_equal(predict(fit, new)$.pred, unname(predict(direct, new)))
  expect_equal(predict(fit, new, type = "raw"), predict(direct, new))
  for (type in c("conf_int", "pred_int")) {
    interval <- if (type == "conf_int") "confidence" else "prediction"
    expected <- predict(direct, new, se.fit = TRUE, interval = interval, level = 0.8)
    result <- predict(fit, new, type = type, level = 0.8, std_error = TRUE)
    expect_named(result, c(".pred_lower", ".pred_upper", ".std_error"))
    expect_equal(numbers(result), numbers(cbind(expected$fit[, -1], expected$se.fit)))
  }
  expect_equal(generics::tidy(fit), generics::tidy(direct))
  # The call keeps its kernel, and nothing that grows with the rows.
  expect_lt(nchar(deparse1(replace(fit$fit$call, "kernel", NULL))), 200)
})

test_that("arguments that are left out tune themselves", {
  fit <- parsnip::fit(kernel_ridge("regression"), y ~ a + b + g, data)
  expect_equal(predict(fit, new)$.pred, unname(predict(kernridge(y ~ a + b + g, data), new)))
  fit <- parsnip::fit_xy(kernel_ridge("regression", lengthscale = 2), data[1:2], data$y)
  expect_equal(fit$fit$lambda, kernridge(y ~ a + b, data, kernel_rbf(2))$lambda)
})

test_that("a length scale fills the open ones in a kernel, or is refused", {
  kernel <- framework_kernel(kernel_linear() + kernel_matern(nu = 2.5) * kernel_rbf(9), 2)
  expect_identical(kernel, kernel_linear() + kernel_matern(2, nu = 2.5) * kernel_rbf(9))
  for (kernel in list("linear", kernel_rbf(3), kernel_rbf(ard = TRUE))) {
    expect_error(framework_kernel(kernel, 2), "none left open", class = "kernridge_error")
  }
  expect_error(framework_kernel("gauss"), "must be one of", class = "kernridge_error")
})

test_that("several responses get a column each", {
  fit <- parsnip::fit(kernel_ridge("regression", 0.1, 2), cbind(y, w) ~ a + b, data)
  direct <- kernridge(cbind(y, w) ~ a + b, data, kernel_rbf(2), 0.1)
  expect_named(predict(fit, new), c(".pred_y", ".pred_w"))
  expect_equal(numbers(predict(fit, new)), numbers(predict(direct, new)))
  limits <- predict(fit, new[1, ], type = "conf_int")
  expect_equal(limits$.pred_upper_w, predict(direct, new, interval = "confidence")[1, "upr", "w"])
})

test_that("classification matches a direct call", {
  for (formula in c(two ~ a + b, three ~ a + b)) {
    fit <- parsnip::fit(kernel_ridge("classification", 0.3, 1.5), formula, data)
    direct <- kernridge(formula, data, kernel_rbf(1.5), 0.3)
    expect_equal(predict(fit, new)$.pred_class, unname(predict(direct, new)))
    probabilities <- predict(fit, new, type = "prob")
    expect_named(probabilities, paste0(".pred_", direct$classes))
    expect_equal(numbers(probabilities), numbers(predict(direct, new, type = "prob")))
    limits <- predict(direct, new, type = "prob", interval = "confidence")
    result <- predict(fit, new, type = "conf_int")
    expect_equal(
      numbers(result[paste0(".pred_lower_", direct$classes)]),
      numbers(limits[, "lwr", ])
    )

    other <- kernridge(formula, data, kernel_rbf(1.5), 0.01)
    for_type <- function(type) {
      do.call(rbind, parsnip::multi_predict(fit, new, type, penalty = 0.01)$.pred)[-1]
    }
    expect_equal(for_type("class")$.pred_class, unname(predict(other, new)))
    expected <- numbers(predict(other, new, type = "prob"))
    expect_equal(numbers(for_type("prob")), expected, tolerance = 1e-5)
  }
})

test_that("the specification prints, updates and has its dials ranges", {
  spec <- kernel_ridge("regression", hardhat::tune(), hardhat::tune(), hardhat::tune())
  expect_output(print(spec), "Kernel Ridge Model Specification")
  parameters <- hardhat::extract_parameter_set_dials(spec)
  expect_equal(parameters$id, c("penalty", "lengthscale", "kernel"))
  expect_equal(unlist(dials::range_get(parameters$object[[1]])), c(lower = 1e-4, upper = 10))
  expect_equal(dials::range_get(parameters$object[[2]])$upper, 10^1.5)
  updated <- update(spec, data.frame(penalty = 2), kernel = "laplace", lengthscale = 3)
  expect_equal(parsnip::fit(updated, y ~ a, data)$fit$kernel, kernel_laplace(3))
  expect_error(kernel_ridge("censored regression"), "mode")
})

test_that("a saved workflow predicts in a process that never attaches kernridge", {
  fit <- parsnip::fit(workflows::workflow(y ~ a + b + g, kernel_ridge("regression", 1, 1)), data)
  result <- after_restart(fit, new = new, function(fit, new) {
    loadNamespace("workflows")
    predict(fit, new, type = "pred_int")
  })
  expected <- predict(
    kernridge(y ~ a + b + g, data, kernel_rbf(1), 1),
    new,
    interval = "prediction"
  )
  expect_equal(numbers(result), numbers(expected[, -1]))
})

test_that("`subset` and `folds` among the engine's arguments read the data", {
  least <- 40
  spec <- kernel_ridge("regression", lengthscale = 2) |>
    parsnip::set_engine("kernridge", subset = b > least, folds = g)
  columns <- data[c("y", "a", "b", "g")]
  fit <- parsnip::fit(spec, y ~ ., columns)
  direct <- kernridge(y ~ a + b, data, kernel_rbf(2), subset = b > 40, folds = g)
  expect_equal(predict(fit, new[1:2])$.pred, unname(predict(direct, new)))
  expect_equal(parsnip::fit_xy(spec, columns[-1], data$y)$fit$lambda, direct$lambda)
})

test_that("odd names, missing values, no rows and absent classes keep their places", {
  names(data)[[1]] <- names(new)[[1]] <- "a {b}"
  data$three <- ordered(data$three, c("none", levels(data$three)))
  new$b[[2]] <- NA
  fit <- parsnip::fit_xy(kernel_ridge("classification", 0.3, 2), data[1:2], data$three)
  direct <- kernridge(data[1:2], data$three, kernel_rbf(2), 0.3)
  stacked <- function(...) do.call(rbind, parsnip::multi_predict(fit, new, ...)$.pred)
  expect_equal(stacked()$.pred_class, unname(predict(direct, new)))
  expect_equal(numbers(stacked("prob")[-1]), numbers(predict(direct, new, type = "prob")))
  expect_equal(stacked(penalty = c(2, 1, 2))$penalty, rep(c(2, 1, 2), 6))
  expect_equal(nrow(parsnip::multi_predict(fit, new[0, ])), 0)
  expect_equal(dim(predict(fit, new[0, ], type = "conf_int")), c(0, 8))
})

test_that("a package that is needed is named", {
  expect_error(check_installed("no.such", "f"), "no.such package", class = "kernridge_error")
})

test_that("a column named in folds or subset wins over an object of that name", {
  rows <- transform(framework_data(60)[c("y", "a", "b")], fold = rep(1:3, each = 20))
  fold <- rep(1:2, 30)
  a <- rep(1, 60)
  limit <- -1
  spec <- kernel_ridge("regression", lengthscale = 1)
  spec <- parsnip::set_engine(spec, "kernridge", folds = fold, subset = a > limit)
  expected <- kernridge(y ~ a + b, rows[rows$a > -1, ], kernel_rbf(1), folds = fold)
  fits <- list(parsnip::fit(spec, y ~ ., rows), parsnip::fit_xy(spec, rows[-1], rows$y))
  for (fit in fits) {
    expect_equal(unname(residuals(fit$fit, "cv")), unname(residuals(expected, "cv")))
  }
  outside <- parsnip::fit(spec, y ~ ., rows[1:3])$fit
  expected <- kernridge(y ~ a + b, rows[1:3], kernel_rbf(1), folds = fold, subset = a > -1)
  expect_equal(outside$lambda, expected$lambda)
})

test_that("sparse predictors stay sparse, and predict as kernridge() does", {
  withr::local_seed(1)
  x <- Matrix::rsparsematrix(80, 200, 0.03, dimnames = list(NULL, paste0("word", 1:200)))
  y <- as.vector(x %*% rnorm(200)) + rnorm(80)
  spec <- kernel_ridge("regression", penalty = 0.5, kernel = "linear")
  expected <- function(lambda) unname(predict(kernridge(x, y, kernel_linear(), lambda), x[1:5, ]))
  table <- sparsevctrs::coerce_to_sparse_tibble(cbind(x, y = y))
  table$y <- y
  for (fit in list(parsnip::fit_xy(spec, x, y), parsnip::fit(spec, y ~ ., table))) {
    expect_true(is_sparse(fit_state(fit$fit)$rows$x))
    for (new in list(x[1:5, ], table[1:5, ], as.data.frame(as.matrix(x[1:5, ])))) {
      expect_equal(predict(fit, new)$.pred, expected(0.5))
      several <- parsnip::multi_predict(fit, new, penalty = c(0.5, 2))$.pred
      expect_equal(vapply(several, function(row) row$.pred[[2]], 0), expected(2), tolerance = 1e-6)
    }
  }
  classes <- parsnip::fit_xy(parsnip::set_mode(spec, "classification"), x, factor(y > 0))
  direct <- kernridge(x, factor(y > 0), kernel_linear(), 0.5)
  expect_equal(predict(classes, x, "prob")[[2]], unname(predict(direct, x, type = "response")))
  transformed <- parsnip::fit(spec, y ~ word1 + abs(word2), table)
  expect_equal(predict(transformed, x)$.pred, unname(fitted(transformed$fit)))
  skip_without("workflows", "recipes")
  flow <- parsnip::fit(workflows::workflow(recipes::recipe(y ~ ., table), spec), table)
  expect_true(is_sparse(fit_state(workflows::extract_fit_engine(flow))$rows$x))
  expect_equal(predict(flow, table[1:5, ])$.pred, expected(0.5))
})

test_that("a recipe's dummy variables fit alike whether they are sparse or not", {
  skip_without("workflows", "recipes")
  rows <- transform(framework_data(200)[c("y", "a", "g")], id = factor(rep(1:50, 4)))
  predictions <- function(sparse) {
    recipe <- recipes::step_dummy(recipes::recipe(y ~ ., rows), "g", "id", sparse = sparse)
    flow <- workflows::workflow(recipe, kernel_ridge("regression", 0.1, 2))
    predict(parsnip::fit(flow, rows), rows[1:9, ])
  }
  expect_equal(predictions("yes"), predictions("no"))
  # With a factor left over, the recipe must stay dense.
  recipe <- recipes::step_dummy(recipes::recipe(y ~ ., rows), "id")
  flow <- parsnip::fit(workflows::workflow(recipe, kernel_ridge("regression", 0.1, 2)), rows)
  expect_equal(predict(flow, rows)$.pred, unname(fitted(workflows::extract_fit_engine(flow))))
})
