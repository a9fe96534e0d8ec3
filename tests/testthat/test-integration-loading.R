skip_without("callr")

test_that("loading the package loads no framework", {
  skip_on_covr() # which loads rlang itself
  loaded <- callr::r(function() {
    library(kernridge)
    kernridge(mpg ~ wt, mtcars)
    loadedNamespaces()
  })
  frameworks <- c("parsnip", "dials", "tune", "caret", "broom", "generics", "marginaleffects")
  expect_length(intersect(loaded, c(frameworks, "insight", "butcher", "rlang", "tibble")), 0)
})

test_that("parsnip knows the model in either load order, and after a reload", {
  skip_without("parsnip")
  expected <- unname(predict(kernridge(mpg ~ wt, mtcars, kernel_rbf(2), 0.1)))
  for (order in list(c("parsnip", "kernridge"), c("kernridge", "parsnip"))) {
    result <- callr::r(args = list(order), function(order) {
      lapply(order, loadNamespace)
      engines <- parsnip::show_engines("kernel_ridge")
      unloadNamespace("kernridge")
      fit <- parsnip::fit(kernridge::kernel_ridge("regression", 0.1, 2), mpg ~ wt, mtcars)
      list(modes = engines$mode, values = predict(fit, mtcars)$.pred)
    })
    expect_equal(result, list(modes = c("regression", "classification"), values = expected))
  }
})
