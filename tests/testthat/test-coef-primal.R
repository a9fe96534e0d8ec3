data <- withr::with_seed(1, {
  x <- data.frame(a = rnorm(50, 3, 10), b = rnorm(50), c = rnorm(50, -2, 9), e = rnorm(50))
  transform(x, y = a * c + b + rnorm(50))
})
on <- function(...) kernel_linear(columns = c(...))

test_that("features and primal coefficients do not depend on how a kernel is written", {
  spellings <- list(
    list(
      (on("a") + on("b")) * (on("c") + on("e")),
      on("a") * on("c") + on("a") * on("e") + on("b") * on("c") + on("b") * on("e"),
      on("e", "c") * on("b", "a")
    ),
    list(on("a") * (on("b") + on("b")), 2 * on("a") * on("b")),
    list(on("a") * on("b") + on("b") * on("a"), 2 * on("a") * on("b")),
    list(on("a", "b") * on("a", "b"), (on("b") + on("a")) * (on("a") + on("b"))),
    list(on("a", "b") + on("b"), 2 * on("b") + on("a"))
  )
  for (kernels in spellings) {
    expected <- coef(kernridge(y ~ ., data, kernels[[1L]], 0.5), "primal")
    features <- feature_matrix(kernels[[1L]], data[1:4])
    for (kernel in kernels) {
      expect_equal(feature_matrix(kernel, data[1:4]), features)
      expect_equal(tcrossprod(features), kernel_matrix(kernel, data[1:4]), ignore_attr = TRUE)
      for (solver in c("primal", "dual")) {
        expect_equal(coef(kernridge(y ~ ., data, kernel, 0.5, solver = solver), "primal"), expected)
      }
      fit <- kernridge(y ~ ., data, kernel, 0.5, scale = FALSE)
      if (any(grepl(":", colnames(features)))) {
        expect_equal(c(cbind(1, features) %*% coef(fit, "primal")), unname(fitted(fit)))
      }
    }
  }
})

test_that("an unpenalised product of sums has the coefficients of lm()", {
  fit <- kernridge(y ~ ., data, (on("a") + on("b")) * (on("c") + on("e")), 0, scale = FALSE)
  expect_equal(coef(fit, "primal"), coef(lm(y ~ (a + b):(c + e), data)))
})
