test_that("a straight line's relevance is its slope times the standard deviation", {
  data <- mixed_data(30L)
  fit <- kernridge(y ~ a + b + g, data, kernel_linear(), 0)
  expected <- apply(predict(lm(y ~ a + b + g, data), type = "terms"), 2L, sd)
  expect_equal(kernel_relevance(fit)[, 1L], expected)
})

test_that("the same holds beyond a hundred predictors", {
  withr::local_seed(1)
  x <- matrix(rnorm(30L * 120L), 30L)
  fit <- kernridge(x, rnorm(30L), kernel_linear(), 1)
  expect_close(kernel_relevance(fit), abs(coef(fit, "primal")[-1L]) * apply(x, 2L, sd))
})

test_that("relevance finds what matters under any kernel, without using the random stream", {
  withr::local_seed(1)
  data <- data.frame(
    a = rnorm(200),
    b = rnorm(200),
    noise = rnorm(200),
    g = gl(2, 100),
    h = gl(4, 1, 200)
  )
  data$y <- with(data, a * b + 2 * (g == 1) + rnorm(200, sd = 0.1))
  before <- .Random.seed
  for (kernel in list(NULL, kernel_rbf(), kernel_matern(4) + kernel_laplace(30))) {
    relevance <- kernel_relevance(kernridge(y ~ ., data, kernel))[, 1L]
    expect_equal(unname(relevance[c("a", "b", "g")]), c(1, 1, 1), tolerance = 0.2)
    expect_lt(max(relevance[c("noise", "h")]), 0.2)
  }
  expect_identical(.Random.seed, before)
})

test_that("predictors too dear to rank are said to be", {
  withr::local_seed(1)
  x <- matrix(rnorm(40L * 700L), 40L)
  fit <- kernridge(x, rnorm(40L), kernel_function(tcrossprod), 1)
  expect_match(summary(fit)$notes, "too many predictors")
  expect_refusal(average_effects(fit), "too many predictors")
  expect_refusal(plot(fit, "relevance"), "few enough")
})

test_that("variables that only fixed terms read need no ranking", {
  withr::local_seed(1)
  data <- as.data.frame(matrix(rnorm(60L * 33L), 60L))
  fit <- kernridge(V33 ~ 1, data, kernel_rbf(1), 1, fixed = reformulate(names(data)[-33L]))
  expect_close(summary(fit)$effects$estimate, coef(lm(V33 ~ ., data))[2:21], "derived")
})
