test_that("check_number() accepts what is in range", {
  expect_silent(check_number(0, min = 0))
  expect_silent(check_number(3L, whole = TRUE, max = 3))
  expect_silent(check_number(NULL, allow_null = TRUE))
  expect_silent(check_number(c(1, 2), allow_vector = TRUE))
})

test_that("check_number() names the argument and the value", {
  lambda <- -1
  expect_error(check_number(lambda, min = 0), "`lambda`.*than 0, not -1", class = "kernridge_error")
  expect_error(check_number(0, min = 0, exclusive = TRUE), "greater than 0")
  expect_error(check_number(1.5, whole = TRUE), "whole number, not 1.5")
  expect_error(check_number(c(1, 9), max = 2, allow_vector = TRUE), "not 9")
  for (bad in list(NA, NA_real_, Inf, "1", NULL, 1:2, numeric(), list(1), factor(1), sum)) {
    expect_error(check_number(bad), "`bad`", class = "kernridge_error")
  }
})

test_that("check_flag() wants one TRUE or FALSE", {
  expect_silent(check_flag(FALSE))
  for (bad in list(NA, 1, "TRUE", NULL, c(TRUE, TRUE))) {
    expect_error(check_flag(bad), "`bad` must be TRUE or FALSE", class = "kernridge_error")
  }
})

test_that("check_choice() behaves like match.arg()", {
  choices <- c("none", "confidence", "conformal")
  expect_identical(check_choice(choices, choices), "none")
  expect_identical(check_choice("confi", choices), "confidence")
  for (bad in list("conf", "", NA_character_, 1, NULL, choices[1:2])) {
    expect_error(check_choice(bad, choices), "`bad` must be one of", class = "kernridge_error")
  }
})

test_that("check_no_dots() names unknown arguments without evaluating them", {
  method <- function(...) check_no_dots(...)
  expect_silent(method())
  expect_error(method(new_data = stop("run")), "argument: `new_data`", class = "kernridge_error")
  expect_error(method(a = 1, b + 2), "arguments: `a` and `b + 2`", fixed = TRUE)
})
