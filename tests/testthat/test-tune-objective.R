# The criterion that the search descends, and its gradient in every kind of unknown.

data <- regression_data(60L)
frame <- data.frame(data$x, f = gl(3L, 1L, 60L), trend = data$trend, y = data$y, y2 = sin(data$y))
folds <- rep_len(c(2, 1, 3, 3), 60L)

# The criterion as a function of the logarithms of the kernel's unknowns and of lambda.
objective <- function(kernel, select, formula = cbind(y, y2) ~ x1 + f + x2 + x3, rows = frame) {
  fit <- kernridge(
    formula,
    rows,
    kernel_linear(),
    1,
    weights = data$w,
    fixed = ~trend,
    folds = folds
  )
  with_fit(fit, function(state, run) {
    plan <- state_plan(state, flatten_kernel(kernel), fit$space)
    slots <- parameter_slots(plan, state$problem)
    if (anyNA(plan$weights)) {
      slots <- c(slots, list(weight_slot(apply_slots(plan, slots), state$problem$x, run)))
    }
    slots <- c(spread_lengthscales(slots, plan), list(new_slot(0L, "lambda", 0.2, 10)))
    coordinates <- needs_coordinates(slots, plan)
    trial <- new_trial(plan, state$problem, nrow(rows), select, run, coordinates)
    start <- slot_field(slots, "start")
    list(
      start = start + sin(seq_along(start)) / 3,
      at = function(theta) score_slots(plan, restart_slots(slots, theta), trial, coordinates, run)
    )
  })
}

expect_gradient <- function(objective, label) {
  theta <- objective$start
  differences <- apply(diag(1e-5, length(theta)), 2L, function(step) {
    (objective$at(theta + step)$value - objective$at(theta - step)$value) / 2e-5
  })
  expect_close(objective$at(theta)$gradient, differences, "gradient", label = label)
}

unknown_kernels <- list(
  kernel_rbf(),
  kernel_rbf(ard = TRUE),
  kernel_matern(nu = 0.5),
  kernel_matern(nu = 0.5, ard = TRUE),
  kernel_matern(ard = TRUE),
  kernel_matern(nu = 2.5, ard = TRUE, columns = c("x3", "f")),
  kernel_laplace(),
  kernel_laplace(ard = TRUE),
  kernel_rational_quadratic(alpha = NULL, ard = TRUE),
  kernel_periodic(NULL, columns = c("x1", "x2")),
  kernel_linear(NULL),
  kernel_polynomial(3, NULL, NULL),
  kernel_sum(kernel_rbf(ard = TRUE), kernel_linear(), kernel_tanimoto()),
  kernel_sum(kernel_matern(), kernel_function(function(x, z) x %*% t(z))) * kernel_rbf(columns = 1),
  kernel_sum(kernel_sum(kernel_cosine(), kernel_laplace()), 2 * kernel_rbf() * kernel_linear(NULL))
)

for (select in c("reml", "loo", "gcv", "cv")) {
  test_that(paste("the gradient of", select, "equals finite differences"), {
    for (kernel in unknown_kernels) {
      expect_gradient(objective(kernel, select), format(kernel))
    }
  })

  test_that(paste("the value of", select, "is that of refits"), {
    score <- objective(kernel_rbf(), select, y ~ x1 + x2 + x3)
    direct <- function(lengthscale, lambda) {
      k <- direct_gaussian(scale(data$x), lengthscale = lengthscale)
      direct_criterion(
        select,
        k,
        data$y,
        lambda * mean(data$w),
        cbind(1, data$trend),
        data$w,
        folds
      )
    }
    expect_close(
      score$at(log(c(1, 0.5)))$value - score$at(log(c(3, 0.01)))$value,
      direct(1, 0.5) - direct(3, 0.01),
      "derived"
    )
  })
}

test_that("gradients hold with duplicate rows, tabulated wide input and on each instruction set", {
  repeated <- frame
  repeated[2:3, 1:4] <- repeated[1L, 1:4]
  wide <- data.frame(regression_data(60L, 70L)$x, frame[c("trend", "y")])
  on_each_platform(function(threads, label) {
    expect_gradient(objective(kernel_matern(nu = 0.5, ard = TRUE), "reml", rows = repeated), label)
    expect_gradient(objective(kernel_laplace(ard = TRUE), "loo", rows = repeated), label)
    expect_gradient(objective(kernel_matern(), "reml", y ~ ., wide), label)
  })
})

test_that("where the criterion has no value, the search is led back to its best point", {
  best <- list(theta = c(1, 2), value = 7)
  wall <- wall_around(best, c(2, 0))
  expect_gt(wall$value, best$value)
  differences <- apply(diag(1e-5, 2L), 2L, function(step) {
    (wall_around(best, c(2, 0) + step)$value - wall_around(best, c(2, 0) - step)$value) / 2e-5
  })
  expect_close(wall$gradient, differences, "gradient")

  line <- seq(0, 1, length.out = 40L)
  fit <- kernridge(line, sin(3 * line), kernel_rbf(), lambda = 0)
  expect_equal(unname(predict(fit, 0.51)), sin(1.53), tolerance = 1e-3)
})
