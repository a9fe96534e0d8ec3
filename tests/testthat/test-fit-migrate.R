# The first release saved these fits, with their formula_answers() on the rows in `newdata`.
saved <- readRDS(test_path("fixtures", "formulas-format-1.rds"))

test_that("fits of format 1 give the answers that they gave, whatever their formula", {
  for (name in names(saved$examples)) {
    example <- saved$examples[[name]]
    expect_identical(check_fit(example$fit)$format, fit_format)
    expect_equal(formula_answers(example$fit, saved$newdata), example$answers, label = name)
    expect_output(print(summary(example$fit)), "Kernel")
    expect_identical(nrow(model.matrix(example$fit)), nrow(example$answers$frame))
  }
})

test_that("a fit of format 1 has no column for a new level, and says so", {
  new <- transform(saved$newdata, f = "z")
  expect_refusal(predict(saved$examples[[1L]]$fit, new), "\"z\".*earlier release")
})
