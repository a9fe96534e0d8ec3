# The functions that a classifier searches among, for one task and solver. A space is an
# environment, because its preconditioner is kept between Newton steps and between lambdas:
#   form, solver  as in a model (see solve.R)
#   penalised     for each row of theta, 1 or 0
#   expand, pull  theta as a point, and slopes on the rows as a gradient (see classify-newton.R)
#   features      those of the model or, in dual form, of some pivots among the rows
#   design        function(index): those rows' features and basis
#   remainder     for each row, what the features miss of the kernel's diagonal, in dual form
#   step_cost     of one conjugate gradient step, in multiplications

max_stored_kernel_bytes <- 2^31

can_store <- function(bytes, run) {
  bytes <= max_stored_kernel_bytes && 2 * bytes <= memory_budget(run, 2 * bytes)
}

# A function that calls make() when it is first needed, and then remembers the result.
once <- function(make) {
  made <- NULL
  function() made <<- made %||% make()
}

new_latent_space <- function(form, solver, count, plan, task) {
  space <- new.env(parent = emptyenv())
  space$form <- form
  space$solver <- solver
  space$plan <- plan
  space$task <- task
  space$penalised <- rep(c(1, 0), c(count, ncol(task$basis)))
  space
}

# `lambda` is the least that the user gave, or NULL.
dual_space <- function(plan, task, solver, rank, lambda, run) {
  n <- task$n
  bytes <- 8 * as.double(n)^2
  if (solver == "dual") {
    check_dual_memory(bytes, n, run)
  }
  spec <- own_spec(plan, task$x)
  storing <- solver == "dual" || can_store(bytes, run)
  if (solver == "auto") {
    solver <- if (storing) "dual" else "iterative"
  }
  stored <- once(function() cpp_kernel_matrix(spec, run))
  space <- new_latent_space("dual", solver, n, plan, task)
  space$step_cost <- 10 * as.double(n)^2
  space$diagonal <- drop(cpp_kernel_diagonal(spec, run))
  space$expand <- function(theta) {
    a <- theta[seq_len(n), , drop = FALSE]
    b <- theta[-seq_len(n), , drop = FALSE]
    image <- if (storing) cross(stored(), a, run) else cpp_kernel_times(spec, a, run)
    list(theta = theta, paired = rbind(image, b), values = image + task$basis %*% b)
  }
  space$pull <- function(slopes) rbind(slopes, crossprod(task$basis, slopes))
  negligible <- isTRUE(lambda < least_lambda(n, max(task$weights * space$diagonal)))
  set_pivots(space, if (negligible) n else rank, run)
  if (negligible && !space$complete) {
    abort(
      class = "kernridge_error_memory",
      c(
        "{.arg lambda} is too small to matter beside this kernel, whose rank is over
         {space$features$count}.",
        i = "Raise {.arg lambda} or {.arg memory}."
      )
    )
  }
  space
}

# Their features, and the Hessian among them, must fit in memory.
most_pivots <- function(task, run) {
  most <- min(task$n, max_posterior_size)
  budget <- memory_budget(run, 32 * task$n * most)
  widest <- sqrt((run$memory %||% Inf) / 24) / (ncol(task$y) - 1) - ncol(task$basis)
  max(1, floor(min(most, budget / (32 * task$n), widest)))
}

set_pivots <- function(space, rank, run, importance = space$task$weights) {
  task <- space$task
  rank <- min(rank, most_pivots(task, run))
  features <- pivot_features(space$plan, task, rank, importance, run)
  space$features <- features
  space$own <- feature_rows(features, space$plan, task$x, run)
  space$complete <- features$count == task$n || features$count < rank || features$missed == 0
  space$remainder <- if (!space$complete) pmax(0, space$diagonal - row_squares(space$own))
  space$design <- function(index) {
    cbind(space$own[index, , drop = FALSE], task$basis[index, , drop = FALSE])
  }
  space$hessian <- NULL
}

# As nystrom_features(), but knowing which rows the centres are.
pivot_features <- function(plan, task, rank, importance, run) {
  chosen <- cpp_choose_pivots(own_spec(plan, task$x), importance, rank, 0, run)
  if (chosen$indefinite) {
    abort_indefinite()
  }
  if (!all_finite(chosen$missed)) {
    abort_overflow()
  }
  c(
    chosen[c("pivots", "factor")],
    list(
      form = "nystrom",
      count = length(chosen$pivots),
      centers = task$x[chosen$pivots, , drop = FALSE],
      missed = sum(chosen$missed)
    )
  )
}

feature_space <- function(plan, task, features, run) {
  m <- features$count
  space <- new_latent_space(features$form, features$form, m, plan, task)
  space$features <- features
  space$step_cost <- 40 * as.double(task$n) * m
  products <- feature_products(plan, task, features, run)
  space$expand <- function(theta) {
    values <- products$times(center_coefficients(features, theta[seq_len(m), , drop = FALSE], run))
    values <- values + task$basis %*% theta[space$penalised == 0, , drop = FALSE]
    list(theta = theta, paired = theta, values = values)
  }
  space$pull <- function(slopes) {
    pulled <- products$cross(slopes)
    if (features$form == "nystrom") {
      pulled <- t(whiten(t(pulled), features$factor, run))
    }
    rbind(pulled, crossprod(task$basis, slopes))
  }
  space$design <- function(index) design_rows(features, plan, select_from(task, index), run)
  space
}

design_rows <- function(features, plan, rows, run) {
  cbind(feature_rows(features, plan, rows$x, run), rows$basis)
}

center_coefficients <- function(features, beta, run) {
  if (features$form == "primal") beta else t(unwhiten(t(beta), features$factor, run))
}

# Products with the explicit features, or with the kernel between the rows and the centres.
feature_products <- function(plan, task, features, run) {
  primal <- features$form == "primal"
  if (can_store(8 * as.double(nrow(task$x)) * features$count, run)) {
    stored <- once(function() {
      if (primal) {
        feature_rows(features, plan, task$x, run)
      } else {
        cpp_kernel_matrix(center_spec(features, plan, task$x), run)
      }
    })
    return(list(
      times = function(v) times(stored(), v, run),
      cross = function(v) cross(stored(), v, run)
    ))
  }
  if (!primal) {
    return(center_products(plan, task, features, run))
  }
  size <- chunk_size(features$count, run)
  list(
    times = function(v) {
      map_rows(task["x"], size, function(chunk) {
        cpp_primal_times(primal_points(features, plan, chunk$x), v, run)
      })
    },
    cross = function(v) {
      stream_rows(list(x = task$x, y = v, n = nrow(v)), size, function(chunk) {
        cross(feature_rows(features, plan, chunk$x, run), chunk$y, run)
      })
    }
  )
}

center_products <- function(plan, task, features, run) {
  rows <- plan_points(plan, task$x)
  centers <- plan_points(plan, features$centers)
  list(
    times = function(v) cpp_kernel_times(kernel_spec(plan, rows, centers), v, run),
    cross = function(v) cpp_kernel_times(kernel_spec(plan, centers, rows), v, run)
  )
}

# The Hessian is renewed once the steps taken with the old one have cost as much as a new one. In
# dual form, slow progress with a new one asks for more pivots.
update_preconditioner <- function(space, curvature, lambda, run) {
  if (wants_pivots(space, ncol(curvature), run)) {
    set_pivots(space, 2L * space$features$count, run, row_importance(curvature))
  }
  width <- space$features$count + ncol(space$task$basis)
  rows <- min(nrow(curvature), max(10 * width, 2e8 / width^2))
  spent <- sum(space$iterations + 1) * (space$step_cost + 2e7)
  if (is.null(space$hessian) || spent >= hessian_cost(rows, width, ncol(curvature))) {
    space$hessian <- new_hessian(space, thin_curvature(curvature, rows), lambda, run)
    space$iterations <- NULL
  }
}

wants_pivots <- function(space, classes, run) {
  n <- space$task$n
  count <- space$features$count
  isFALSE(space$complete) &&
    !isTRUE(space$keeps_pivots) &&
    max(0, space$iterations) > max(12, hessian_cost(n, 2 * count, classes) / space$step_cost) &&
    count < most_pivots(space$task, run)
}

# Shares that sum to one, mostly in proportion to the trace of each row's curvature.
row_importance <- function(curvature) {
  sizes <- rowSums(curvature * (1 - curvature / pmax(rowSums(curvature), 1e-300)))
  0.95 * sizes / max(sum(sizes), 1e-300) + 0.05 / length(sizes)
}

# Moves the pivots toward the rows whose class is in doubt at these latent `values`, which are the
# rows that shape the posterior.
focus_pivots <- function(space, values, run) {
  if (isFALSE(space$complete)) {
    curvature <- space$task$weights * task_probabilities(space$task, values)
    set_pivots(space, space$features$count, run, row_importance(curvature))
  }
  space
}

# About `count` rows, taken in proportion to their curvature and weighted to stand for all.
thin_curvature <- function(curvature, count) {
  n <- nrow(curvature)
  if (count >= n) {
    return(curvature)
  }
  chances <- pmin(1, count * row_importance(curvature))
  curvature * (cpp_private_sample(n, n) <= n * chances) / chances
}

# The Hessian's inverse within the span of the features, and the penalty's beyond it.
precondition <- function(space, residual, lambda, run) {
  if (space$form != "dual") {
    return(solve_hessian(space$hessian, residual, run))
  }
  features <- space$features
  own <- residual[space$penalised == 1, , drop = FALSE]
  projected <- cross(space$own, own, run)
  stacked <- rbind(projected, residual[space$penalised == 0, , drop = FALSE])
  solved <- solve_hessian(space$hessian, stacked, run)
  inside <- seq_len(nrow(solved)) <= features$count
  beyond <- if (space$complete) diag(0, ncol(own)) else solve(penalty_metric(ncol(own))) / lambda
  a <- own %*% beyond
  a[features$pivots, ] <- a[features$pivots, ] +
    center_coefficients(features, solved[inside, , drop = FALSE] - projected %*% beyond, run)
  rbind(a, solved[!inside, , drop = FALSE])
}
