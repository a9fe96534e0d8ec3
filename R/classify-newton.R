# Newton's method for the penalised multinomial likelihood; see docs/math/classification.md.
#
# A task is a problem (see problem.R) whose `y` has an indicator for each class, whose weights are
# the user's own, and which keeps its `offset`. Inside the solver, latent values are log odds
# against the first class. A point or a direction is a list of
#   theta    the kernel's coefficients above the basis's, with a column for each later class
#   paired   what a gradient is multiplied by to give a slope: theta, with K a in place of a dual a
#   values   the latent values on the task's rows, without the offset

max_newton_steps <- 500L
# A longer conjugate gradient run is better spent after the curvature has been updated.
max_steps_per_direction <- 100L

task_log_probabilities <- function(task, values) {
  log_softmax(with_reference(values + (task$offset %||% 0)))
}

task_losses <- function(task, values) {
  -task$weights * rowSums(task$y * task_log_probabilities(task, values))
}

# The floor keeps the curvature from vanishing, and is far below the rounding of the gradient.
task_probabilities <- function(task, values) pmax(exp(task_log_probabilities(task, values)), 1e-30)

loss_slopes <- function(task, probabilities) {
  task$weights * (task$y - probabilities)[, -1L, drop = FALSE]
}

# Log odds times the metric M in which their penalty is the sum of the centred classes' squared
# norms; and times its inverse.
times_metric <- function(x) if (ncol(x) == 1L) x else x - rowSums(x) / (ncol(x) + 1)
over_metric <- function(x) if (ncol(x) == 1L) x else x + rowSums(x)

penalty_slopes <- function(space, theta, lambda) times_metric(lambda * space$penalised * theta)

penalised_loss <- function(space, task, point, lambda) {
  sum(task_losses(task, point$values)) +
    sum(penalty_slopes(space, point$theta, lambda) * point$paired) / 2
}

move_point <- function(point, direction, size) {
  Map(function(from, along) from + size * along, point, direction)
}

zero_point <- function(space, task) {
  theta <- matrix(0, length(space$penalised), ncol(task$y) - 1L)
  list(theta = theta, paired = theta, values = matrix(0, task$n, ncol(theta)))
}

# Returns the `point` of least penalised loss, that `value`, and the `convergence`. From afar, a
# small lambda allows only very short steps, so larger ones lead the way while they still matter.
minimise_loss <- function(space, task, lambda, run, start = NULL, tolerance = run$tolerance) {
  solution <- list(point = start %||% zero_point(space, task), value = Inf)
  solution$convergence <- list(steps = 0L, iterations = 0L)
  larger <- if (is.null(start)) typical_lambda(space, run) / 4^(0:21)
  for (stage in larger[larger > 3 * lambda]) {
    before <- solution$value
    solution <- descend(space, task, stage, solution, 0.1, run)
    if (solution$value > 0.99 * before) break
  }
  descend(space, task, lambda, solution, tolerance, run)
}

# Goes on from a `solution` until a step promises to gain less than `tolerance` times the value.
descend <- function(space, task, lambda, solution, tolerance, run) {
  point <- solution$point
  value <- penalised_loss(space, task, point, lambda)
  steps <- solution$convergence$steps
  iterations <- solution$convergence$iterations
  gain <- 1
  counted <- task$weights > 0
  perfect <- (lambda == 0) * 1e-6 * min(task$weights[counted]) # every row's class is all but sure
  while (steps < max_newton_steps && iterations < run$max_iterations) {
    report_gain(gain, run)
    accuracy <- min(0.1, max(1e-3, gain^0.25))
    most <- min(max_steps_per_direction, run$max_iterations - iterations)
    newton <- newton_direction(space, task, point, lambda, accuracy, most, run)
    steps <- steps + 1L
    iterations <- iterations + newton$iterations
    gain <- max(0, newton$decrement) / (abs(value) + 0.1 * mean(task$weights))
    moved <- backtrack(space, task, point, value, newton, lambda)
    point <- moved$point
    value <- moved$value
    if (any(gain <= tolerance & newton$solved, value < perfect)) {
      # Where the loss has no minimum, steps stay long although they gain nothing.
      separated <- value < perfect || max(abs(newton$direction$values[counted, ])) > 0.5
      convergence <- list(steps = steps, iterations = iterations, separated = separated)
      return(list(point = point, value = value, convergence = convergence))
    }
  }
  abort(
    class = "kernridge_error_convergence",
    c(
      "The classifier had not converged after {steps} Newton step{?s}, with {iterations} conjugate
       gradient step{?s} in all.",
      i = "Raise {.arg max_iterations}, {.arg memory} or {.arg lambda}."
    )
  )
}

report_gain <- function(gain, run) {
  if (!is.null(run$report)) {
    run$report("Classifying", max(0, min(1, log(gain) / log(run$tolerance))))
  }
}

# Halves the step until it gains a share of what it promised, give or take rounding.
backtrack <- function(space, task, point, value, newton, lambda) {
  for (size in 2^-(0:120)) {
    trial <- move_point(point, newton$direction, size)
    reached <- penalised_loss(space, task, trial, lambda)
    if (isTRUE(reached <= value - 1e-4 * size * newton$decrement + 1e-12 * abs(value))) {
      return(list(point = trial, value = reached))
    }
  }
  list(point = point, value = value)
}

# Preconditioned conjugate gradients in the kernel's own inner product, so every iterate descends.
newton_direction <- function(space, task, point, lambda, accuracy, most, run) {
  probabilities <- task_probabilities(task, point$values)
  update_preconditioner(space, point$values, task$weights * probabilities, lambda, run)
  gradient <- residual <- space$pull(loss_slopes(task, probabilities)) -
    penalty_slopes(space, point$theta, lambda)
  direction <- zero_point(space, task)
  search <- space$expand(precondition(space, residual, lambda, run))
  size <- first <- sum(residual * search$paired)
  if (!is.finite(size)) {
    abort_overflow()
  }
  iterations <- 0L
  enough <- max(accuracy^2 * first, size_rounding(space, residual, search$theta))
  while (size > enough && iterations < most) {
    scores <- with_reference(search$values)
    bent <- task$weights * probabilities * (scores - rowSums(probabilities * scores))
    image <- space$pull(bent[, -1L, drop = FALSE]) + penalty_slopes(space, search$theta, lambda)
    curvature <- sum(image * search$paired)
    iterations <- iterations + 1L
    if (!(curvature > 0)) {
      break # only rounding is left
    }
    direction <- move_point(direction, search, size / curvature)
    residual <- residual - size / curvature * image
    improved <- space$expand(precondition(space, residual, lambda, run))
    previous <- size
    size <- sum(residual * improved$paired)
    enough <- max(accuracy^2 * first, size_rounding(space, residual, improved$theta))
    search <- move_point(improved, search, size / previous)
  }
  space$iterations <- c(space$iterations, iterations)
  list(
    direction = direction,
    decrement = sum(gradient * direction$paired),
    iterations = iterations,
    solved = iterations < most || size <= 0.01 * first
  )
}

# The rounding in r'K s, which is 0 in feature form. Steps that chase it leave the kernel's range.
size_rounding <- function(space, r, s) {
  norm <- function(x) sqrt(sum(space$penalised * x^2))
  .Machine$double.eps * sum(space$diagonal) * norm(r) * norm(s)
}
