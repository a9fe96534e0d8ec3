grouped <- withr::with_seed(1L, {
  data <- data.frame(x = runif(120L), f = factor(rep_len(c("a", "b", "c"), 120L), letters[1:4]))
  transform(data, y = sin(4 * x) + c(-1, 0, 2)[f] + rnorm(120L, sd = 0.2))
})
each_level <- data.frame(x = 0.5, f = letters[1:4])

widths <- function(fit, newdata) c(predict(fit, newdata, interval = "confidence") %*% c(0, -1, 1))

test_that("a level without rows is predicted as one whose rows have no weight", {
  padded <- rbind(transform(grouped, w = 1), data.frame(x = 0, f = "d", y = 0, w = 0))
  kernels <- list(
    kernel_rbf(1), kernel_laplace(2), kernel_matern(c(1, 2)), kernel_linear(), kernel_polynomial(),
    kernel_cosine(), kernel_tanimoto(), kernel_periodic(3, 1),
    kernel_function(function(x, z) direct_gaussian(x, z)),
    kernel_rbf(1, columns = "x") * kernel_linear(columns = "f")
  )
  for (kernel in kernels) {
    fit <- kernridge(y ~ x + f, grouped, kernel, 0.1)
    reference <- kernridge(y ~ x + f, padded, kernel, 0.1, weights = w)
    expect_silent(actual <- predict(fit, each_level, interval = "confidence"))
    expect_close(actual, predict(reference, each_level, interval = "confidence"))
    expect_identical(which.max(widths(fit, each_level)), 4L)
  }
})

test_that("a new level is as far from the known levels as they are from each other", {
  for (kernel in list(kernel_rbf(1), kernel_laplace(1), kernel_linear())) {
    known <- data.frame(f = grouped$f[1:3])
    between <- kernel_matrix(kernel, known)[1L, 2L]
    expect_equal(c(kernel_matrix(kernel, known, data.frame(f = "d"))), rep(between, 3L))
  }
})

test_that("a new level has the widest interval in every kind of fit", {
  shards <- kernridge_shards(split(grouped, grouped$f), identity)
  fits <- list(
    kernridge(y ~ x + f, grouped),
    kernridge(y ~ x * f, grouped),
    kernridge(y ~ x * f, grouped, kernel_linear(), 1),
    kernridge(y ~ x + x:f, grouped, kernel_rbf(2), 0.1),
    kernridge(y ~ x + f, grouped, kernel_rbf(1), 0.1, control = kernridge_control(centers = 30)),
    kernridge(y ~ x + f, shards, kernel_rbf(1), 0.1),
    kernridge(y ~ x + f, shards, kernel_linear(), 0.1),
    kernridge(grouped[c("x", "f")], grouped$y, kernel_rbf())
  )
  for (fit in fits) {
    expect_silent(width <- widths(fit, each_level))
    expect_gt(width[[4L]], 1.5 * max(width[1:3]))
  }
  classifier <- kernridge(y > 1 ~ x + f, grouped, kernel_rbf(1), 0.1)
  p <- predict(classifier, each_level, type = "prob")[, 2L]
  expect_true(p[[4L]] > p[[1L]] && p[[4L]] < p[[3L]])
})

test_that("a new level's slope is in the units of the known levels' slopes", {
  width <- function(unit) {
    fit <- kernridge(y ~ x * f, transform(grouped, x = unit * x), kernel_linear(), 1)
    widths(fit, transform(each_level, x = unit * x))
  }
  expect_close(width(1e6), width(1))
})

test_that("a sparse factor has a column for new levels", {
  withr::local_seed(2L)
  data <- data.frame(g = gl(600L, 2L), y = rep(rnorm(600L), each = 2L) + rnorm(1200L, sd = 0.1))
  fit <- kernridge(y ~ g, data, kernel_rbf(1), 0.01)
  expect_true(fit$blueprint$sparse)
  expect_warning(both <- predict(fit, data.frame(g = c("1", "601")), se.fit = TRUE), "\"601\"")
  expect_close(both$fit[[2L]], mean(data$y))
  expect_gt(both$se.fit[[2L]], 5 * both$se.fit[[1L]])
})

test_that("a declared level keeps its place in an order, and another is equally far from all", {
  data <- transform(grouped, f = ordered(c("a", "b", "d")[f], letters[1:4]))
  fit <- kernridge(y ~ x + f, data, kernel_linear(), 0.1)
  expect_silent(values <- predict(fit, each_level))
  expect_close(values[[3L]], mean(values[c(2L, 4L)]))
  expect_identical(which.max(widths(fit, each_level)), 3L)

  known <- data.frame(f = ordered(letters[1:4]))
  for (kernel in list(kernel_rbf(1), kernel_laplace(1))) {
    expect_warning(values <- kernel_matrix(kernel, known, data.frame(f = "z")), "\"z\"")
    expect_equal(c(values), rep(values[[1L]], 4L))
  }
})

test_that("an undeclared level is named, and a slip or a fixed level is refused", {
  fit <- kernridge(y ~ x * f, grouped, kernel_rbf(1), 0.1)
  expect_warning(
    values <- predict(fit, data.frame(x = 0.5, f = c("d", "z"))),
    "f has 1 level not seen in training: \"z\"",
    class = "kernridge_warning_new_level"
  )
  expect_equal(values[[1L]], values[[2L]])
  expect_silent(predict(fit, data.frame(x = NA, f = "z")))
  for (slip in c("B", " b", "b ")) {
    expect_refusal(predict(fit, data.frame(x = 0, f = slip)), paste0("\"", slip, "\".*\"b\""))
  }
  fixed <- kernridge(y ~ x, grouped, kernel_rbf(1), 0.1, fixed = ~f)
  expect_refusal(predict(fixed, each_level), "f has 1 level.*\"d\".*`fixed`")
})

test_that("the spare columns are not shown to users", {
  fit <- kernridge(y ~ x + f, grouped, kernel_linear(), 1)
  expect_named(coef(fit, "primal"), c("(Intercept)", "x", "fa", "fb", "fc"))
  expect_identical(ncol(feature_matrix(kernel_polynomial(), grouped[1:2])), 15L)
  four <- function(x, z = diag(4L)) if (ncol(x) == 4L) tcrossprod(x, z) else stop("Not 4 columns.")
  for (kernel in list(kernel_function(four), kernel_features(four))) {
    expect_close(
      fitted(kernridge(y ~ x + f, grouped, kernel, 1)),
      fitted(kernridge(y ~ x + f, grouped, kernel_linear(), 1, scale = FALSE))
    )
  }
})

test_that("an id that a lookup reads is a label for other kernels", {
  ids <- c("1", "2", "100000", "7")
  relation <- matrix(0.5 + diag(0.5, 4L), 4L, dimnames = list(ids, ids))
  text <- transform(grouped, f = ids[f])
  numbers <- transform(text, f = as.numeric(f))
  lookup <- kernel_lookup(relation, "f")
  cases <- list(
    list(y ~ x + f, lookup + kernel_rbf(1, columns = c("x", "f"))),
    list(y ~ x * f, lookup + kernel_linear())
  )
  for (case in cases) {
    expected <- predict(kernridge(case[[1L]], text, case[[2L]], 0.1), data.frame(x = 1, f = ids))
    fit <- kernridge(case[[1L]], numbers, case[[2L]], 0.1)
    expect_silent(actual <- predict(fit, data.frame(x = 1, f = as.numeric(ids))))
    expect_close(actual, expected)
  }
})
