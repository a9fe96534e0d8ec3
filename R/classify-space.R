# The functions that a classifier searches among, for one task and solver. A space is an
# environment, because its preconditioner is kept between Newton steps and between lambdas:
#   form, solver  as in a model (see solve.R)
#   penalised     for each row of theta, 1 or 0
#   expand, pull  theta as a point, and slopes on the rows as a gradient (see classify-newton.R)
#   features      those of the model or, in dual form, of some pivots among the rows
#   design        function(index): those rows' features and basis
#   remainder     for each row, what the features miss of the kernel's diagonal, in dual form
#   step_cost     of one conjugate gradient step, in multiplications
#   most_coupled  see classify-hessian.R

new_latent_space <- function(form, solver, count, plan, task) {
  space <- new.env(parent = emptyenv())
  space$form <- form
  space$solver <- solver
  space$plan <- plan
  space$task <- task
  space$most_coupled <- if (has_many_classes(task)) 600L else max_coupled_size
  space$penalised <- rep(c(1, 0), c(count, ncol(task$basis)))
  space
}

# `lambda` is the least that the user gave, or NULL. Latent `values` focus the pivots.
dual_space <- function(plan, task, solver, rank, lambda, run, values = NULL) {
  n <- task$n
  bytes <- 8 * as.double(n)^2
  if (solver == "dual") {
    check_dual_memory(bytes, n, run)
  }
  spec <- own_spec(plan, task$x)
  by_products <- is_sparse_linear(plan, task$x)
  storing <- solver == "dual" || (!by_products && can_store(bytes, run))
  if (solver == "auto") {
    solver <- if (storing) "dual" else "iterative"
  }
  delayedAssign("stored", cpp_kernel_matrix(spec, run))
  space <- new_latent_space("dual", solver, n, plan, task)
  space$step_cost <- if (by_products) {
    product_cost(task) * ncol(task$y) / 2
  } else {
    (8 + ncol(task$y)) * as.double(n)^2
  }
  space$diagonal <- drop(cpp_kernel_diagonal(spec, run))
  space$expand <- function(theta) {
    a <- theta[seq_len(n), , drop = FALSE]
    b <- theta[-seq_len(n), , drop = FALSE]
    image <- if (storing) cross(stored, a, run) else cpp_kernel_times(spec, a, run)
    list(theta = theta, paired = rbind(image, b), values = image + task$basis %*% b)
  }
  space$pull <- function(slopes) rbind(slopes, crossprod(task$basis, slopes))
  space$design <- function(index) {
    if (length(index) == n) space$all_design else space$all_design[index, , drop = FALSE]
  }
  negligible <- isTRUE(lambda < least_lambda(n, max(task$weights * space$diagonal)))
  set_pivots(space, if (negligible) n else rank, run, values)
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
  block <- function(x) {
    if (primal) {
      return(feature_rows(features, plan, x, run))
    }
    cpp_kernel_matrix(center_spec(features, plan, x), run)
  }
  if (can_store(8 * as.double(nrow(task$x)) * features$count, run)) {
    delayedAssign("stored", block(task$x))
    return(list(
      times = function(v) times(stored, v, run),
      cross = function(v) cross(stored, v, run)
    ))
  }
  if (!primal) {
    rows <- plan_points(plan, task$x)
    centers <- plan_points(plan, features$centers)
    return(list(
      times = function(v) cpp_kernel_times(kernel_spec(plan, rows, centers), v, run),
      cross = function(v) cpp_kernel_times(kernel_spec(plan, centers, rows), v, run)
    ))
  }
  size <- chunk_size(features$count, run)
  list(
    times = function(v) {
      map_rows(task["x"], size, function(chunk) {
        cpp_primal_times(primal_points(features, plan, chunk$x), v, run)
      })
    },
    cross = function(v) {
      rows <- list(x = task$x, y = v, n = nrow(v))
      stream_rows(rows, size, function(chunk) cross(block(chunk$x), chunk$y, run))
    }
  )
}
