test_that("a template that is broken in the source is one line", {
  expect_error(abort("One
    line."), "^One line.$")
})

test_that("conditions carry the package's classes and extra fields", {
  error <- expect_error(abort("No.", size = 3, class = "special"), class = "kernridge_error")
  expect_s3_class(error, "special")
  expect_equal(error$size, 3)
  expect_warning(warn("Careful."), "Careful.", class = "kernridge_warning")
  expect_message(inform("Hello."), "Hello.", class = "kernridge_message")
  expect_silent(suppressWarnings(warn("Careful.")))
  expect_silent(suppressMessages(inform("Hello.")))
})

test_that("templates are filled in the caller's frame, and values are never templates", {
  fail <- function(name, n) abort(c("{.field {name}} has {n} value{?s}.", i = "See {name}."))
  text <- conditionMessage(expect_error(fail("{stop('run')}", 2)))
  expect_match(text, "{stop('run')} has 2 values.\n", fixed = TRUE)
  expect_match(text, " See {stop('run')}.", fixed = TRUE)
})

test_that("messages are neither wrapped nor coloured", {
  withr::local_options(cli.num_colors = 256, cli.width = 20, width = 20)
  words <- paste(rep("word", 60), collapse = " ")
  expect_identical(conditionMessage(expect_error(abort("{.field {words}}"))), words)
})
