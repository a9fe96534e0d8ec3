skip_without <- function(...) {
  for (package in c(...)) {
    testthat::skip_if_not_installed(package)
  }
}

# Two numbers, a factor and weights, with a numeric, a two-class and a three-class response.
framework_data <- function(n = 90, seed = 1) {
  withr::local_seed(seed)
  data <- data.frame(
    a = stats::runif(n, -2, 2),
    b = stats::rnorm(n, 50, 10),
    g = factor(sample(c("p", "q", "r"), n, TRUE)),
    w = stats::runif(n, 0.5, 3)
  )
  signal <- sin(2 * data$a) + data$b / 20 + (data$g == "q") * data$a / 2
  data$y <- signal + stats::rnorm(n, sd = 0.3)
  data$two <- factor(signal + stats::rnorm(n) > 2.5, labels = c("no", "yes"))
  data$three <- cut(signal + stats::rnorm(n), c(-Inf, 2, 3, Inf), c("low", "mid", "high"))
  data
}

# work(object, ...) in a new R process, which has only read `object` from a file.
after_restart <- function(object, work, ...) {
  testthat::skip_if_not_installed("callr")
  path <- withr::local_tempfile(fileext = ".rds")
  saveRDS(object, path)
  environment(work) <- globalenv()
  callr::r(function(path, work, ...) work(readRDS(path), ...), list(path, work, ...))
}
