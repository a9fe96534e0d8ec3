# Each of these would take minutes or more than the machine's memory if it were attempted.

n <- 200000L
many <- withr::with_seed(1L, data.frame(a = rnorm(n), b = rnorm(n), y = rnorm(n), id = factor(1:n)))

expect_no_room <- function(object, pattern) {
  expect_error(object, pattern, class = "kernridge_error_memory")
}

test_that("counts past their limits are refused", {
  fit <- function(kernel, ...) kernridge(y ~ a + b, many, kernel, 1, ...)
  wide <- regression_data(30L, 2001L)
  centers <- kernridge_control(centers = 20001)
  expect_refusal(fit(kernel_rbf(1), control = centers), "limit is 20,000")
  expect_refusal(kernridge(wide$x, wide$y, kernel_polynomial(), solver = "primal"), "20,000")
  expect_refusal(kernridge(wide$x, wide$y, kernel_rbf(ard = TRUE)), "at most 2,?000")
  expect_refusal(fit(kernel_rbf(1), fixed = ~id), "limit is 5,000.*id")
  expect_refusal(kernridge(y ~ id:factor(a), many), "would have")
  expect_refusal(kernel_polynomial(101), "no greater than 100")
  expect_refusal(fit(Reduce(`*`, rep(list(kernel_rbf(1) + kernel_linear()), 10L))), "1,000 terms")
})

test_that("jobs past the budget are refused with their need", {
  control <- kernridge_control(memory = 1e9)
  fit <- function(...) kernridge(y ~ a + b, many, kernel_rbf(1), ..., control = control)
  expect_no_room(fit(1, solver = "dual"), "needs 160 GB.*iterative")
  expect_no_room(fit(solver = "dual"), "needs 480 GB")
  expect_no_room(fit(solver = "dual", select = "loo"), "needs 1.3 TB")
  expect_no_room(kernel_matrix(kernel_rbf(1), many$a, control = control), "needs 320 GB")
  expect_no_room(feature_matrix(kernel_polynomial(99), many[1:2], control), "feature matrix")
  control$centers <- 10000
  expect_no_room(fit(1), "10,000 centres needs 3.2 GB")
})

test_that("a dual fit that can't be held is refused before its kernel is tuned", {
  unreached <- kernel_rbf() * kernel_function(function(x, z) stop("The kernel was evaluated."))
  control <- kernridge_control(memory = 1e9)
  expect_no_room(kernridge(y ~ a + b, many, unreached, solver = "dual", control = control), "dual")
  control$centers <- 30000
  expect_refusal(kernridge(y ~ a + b, many, unreached, control = control), "20,000")
})

test_that("an ordered factor too large to encode is refused by name", {
  skip_if(free_memory() > 1e12)
  expect_no_room(kernridge(y ~ a + id, transform(many, id = as.ordered(id))), "columns of id")
})

test_that("a large factor in `fixed` gets advice that applies to it", {
  expect_refusal(kernridge(y ~ a, many, fixed = ~id), "Take id out of `fixed`")
  wide <- matrix(0, 3L, 5001L)
  expect_refusal(kernridge(1:3, 1:3, fixed = wide), "Keep in `fixed` only")
  skip_if(free_memory() > 1e11)
  long <- data.frame(a = 0, y = 0, g = gl(2500L, 1000L))
  expect_no_room(kernridge(y ~ a, long, fixed = ~g), "Take g out of `fixed`")
})
