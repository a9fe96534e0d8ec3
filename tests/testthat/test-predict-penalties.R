data <- framework_data(150)
new <- framework_data(12, seed = 2)
new$a[[3]] <- NA

expect_as_separate_fits <- function(fit_at, lambdas, ..., tolerance = 1e-6) {
  shared <- predict_penalties(fit_at(0.03), new, lambdas)
  for (i in seq_along(lambdas)) {
    expected <- predict(fit_at(lambdas[[i]]), new, ...)
    expect_equal(c(shared[[i]]), c(unname(expected)), tolerance = tolerance)
  }
}

test_that("one fit gives what separate fits give, from any solver", {
  lambdas <- c(10^seq(-7, 5), 0.03)
  expect_as_separate_fits(function(l) kernridge(y ~ a + b + g, data, kernel_rbf(1), l), lambdas)
  expect_as_separate_fits(
    function(l) {
      kernridge(
        cbind(y, w) ~ a + offset(b / 9),
        data,
        kernel_matern(2),
        l,
        weights = w * (b > 40),
        fixed = ~ g + b
      )
    },
    lambdas[-(1:2)]
  )
  expect_as_separate_fits(
    function(l) kernridge(y ~ a + b - 1, data, kernel_laplace(2), l, solver = "iterative"),
    c(0, 1e-3, 5)
  )
  expect_as_separate_fits(function(l) kernridge(y ~ a + b, data, kernel_polynomial(3), l), c(0, 4))
  expect_as_separate_fits(
    function(l) kernridge(y ~ a + b, data, kernel_linear(), l, solver = "dual"),
    c(0, 1e-3, 4)
  )
  centers <- kernridge_control(centers = 1:20)
  expect_as_separate_fits(
    function(l) kernridge(y ~ a + b, data, kernel_rbf(1), l, control = centers),
    c(1e-4, 4)
  )
})

test_that("tiny problems, constant responses and fits at lambda = 0 are served too", {
  expect_as_separate_fits(
    function(l) kernridge(y ~ a + b, data[1:3, ], kernel_rbf(1), l),
    c(0.01, 2)
  )
  expect_as_separate_fits(function(l) kernridge(0 * y + 2 ~ a, data, kernel_rbf(1), l), c(0.01, 2))
  for (kernel in list(kernel_laplace(1), kernel_rbf(3))) {
    shared <- predict_penalties(kernridge(y ~ a, data, kernel, 0), new, 0.5)[[1]]
    expect_equal(shared[, 1], predict(kernridge(y ~ a, data, kernel, 0.5), new), tolerance = 1e-6)
  }
})

test_that("classifiers give what separate fits give", {
  for (kernel in list(kernel_rbf(1.5), kernel_linear())) {
    for (formula in c(two ~ a + b, three ~ a + b)) {
      fit_at <- function(l) kernridge(formula, data, kernel, l, weights = w)
      expect_as_separate_fits(fit_at, c(1e-3, 10, 0.1), type = "prob", tolerance = 1e-5)
      expect_as_separate_fits(fit_at, 5, type = "prob", tolerance = 1e-5) # after a smaller one
    }
  }
})

test_that("five decades of lambda share two factors, in any order", {
  fit <- kernridge(y ~ a + b + g, data, kernel_matern(2), 0.03)
  lambdas <- 10^seq(-4, 1, length.out = 20)
  rising <- lapply(lambdas, function(lambda) predict_penalties(fit, new, lambda)[[1]])
  bases <- the$grid$bases
  expect_equal(vapply(bases, `[[`, 0, "lambda"), 0.03 * 500^c(0.5, -0.5))
  for (base in bases) {
    for (shift in 500^c(0.5, -0.5) - 1) {
      expect_type(cpp_solve_shifted(base$solver, shift, 1e-7, 48L, one_thread), "list")
      expect_null(cpp_solve_shifted(base$solver, shift, 1e-7, 3L, one_thread))
    }
  }
  the$cache <- NULL
  expect_equal(rev(predict_penalties(fit, new, rev(lambdas))), rising, tolerance = 1e-12)
  expect_error(predict_penalties(fit, new, -1), "penalty", class = "kernridge_error")
})

test_that("another fit's turn releases the factors, and fits may take turns", {
  fits <- lapply(1:2, function(width) kernridge(y ~ a + b, data, kernel_rbf(width), 0.03))
  first <- predict_penalties(fits[[1]], new, 1)
  solver <- the$grid$bases[[1]]$solver
  expect_false(identical(predict_penalties(fits[[2]], new, 1), first))
  expect_error(cpp_solve_shifted(solver, 1, 1e-7, 48L, one_thread), "not valid")
  expect_identical(predict_penalties(fits[[1]], new, 1), first)
})

test_that("a budget too small for the factors gives the same answers without them", {
  control <- kernridge_control(memory = 1e5)
  fit_at <- function(l) kernridge(y ~ a + b, data, kernel_rbf(1), l, control = control)
  expect_as_separate_fits(fit_at, c(0.01, 2))
  expect_null(the$grid$bases)
})

test_that("a data.table that changes in place is read again", {
  skip_without("data.table")
  fit <- kernridge(y ~ a + b, data, kernel_rbf(1), 0.03)
  table <- data.table::as.data.table(new)
  predict_penalties(fit, table, 0.03)
  data.table::set(table, 1L, "a", 0)
  expect_equal(c(predict_penalties(fit, table, 0.03)[[1]]), unname(predict(fit, table)))
})

test_that("a classifier that has converged takes no step along the kernel's null space", {
  fit <- kernridge(two ~ a + b, data, kernel_rbf(1.5), 10, weights = w)
  with_fit(fit, function(state, run) {
    task <- new_task(state)
    space <- fit_space(fit, state, task$n, run)
    best <- point <- minimise_loss(space, task, 10, run)$point
    for (again in 1:30) point <- minimise_loss(space, task, 10, run, point)$point
    expect_equal(point$values, best$values, tolerance = 1e-7)
    expect_lt(max(abs(point$theta)), 2 * max(abs(best$theta)))
  })
})
