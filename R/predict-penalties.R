# Predictions of a fit at other lambdas, with its kernel, encoding and scaling as they are.

max_held_kernel_bytes <- 2^25

# For each lambda, a matrix with a row for each row of `newdata` and a column for each response or,
# from a classifier, for each class's probability.
predict_penalties <- function(fit, newdata, lambdas, arg = "penalty") {
  check_number(lambdas, min = 0, allow_vector = TRUE, arg = arg)
  with_fit(fit, function(state, run) {
    grid <- penalty_grid(state, run)
    rows <- held_rows(grid, fit, state, newdata, run)
    falling <- lambdas[order(-lambdas)]
    results <- lapply(falling, function(lambda) {
      if (any(lambda != fit$lambda)) {
        fit$model <- model_at_penalty(grid, fit, state, lambda / fit$units$weight, run)
      }
      values <- predict_held_rows(fit, state, rows, run)
      if (!is_classifier(fit)) {
        return(present_rows(values, rows, fit$blueprint$response))
      }
      values <- on_scale(link_probabilities(values), "prob", fit)
      present_rows(values, rows, colnames(values))
    })
    results[match(lambdas, falling)]
  })
}

# What the lambdas of one fit share. It outlives the call, because tune asks for one lambda at a
# time, and is emptied when another fit's turn comes.
penalty_grid <- function(state, run) {
  if (is.null(state$grid) || !identical(state$grid, the$grid)) {
    release_grid()
    problem <- state$problem
    largest <- max(problem$weights * kernel_diagonal(state$plan, problem$x, run))
    state$grid <- the$grid <- new.env(parent = emptyenv())
    the$grid$least_lambda <- least_lambda(problem$n, largest)
  }
  the$grid
}

release_grid <- function() {
  grid <- the$grid
  the$grid <- NULL
  if (!is.null(grid)) {
    release_bases(grid)
    rm(list = names(grid), envir = grid)
  }
}

# The encoded rows of the last `newdata`, with their kernel if that is small.
held_rows <- function(grid, fit, state, newdata, run) {
  if (!is.null(grid$rows) && identical(grid$newdata, newdata, num.eq = FALSE)) {
    return(grid$rows)
  }
  rows <- new_rows(fit, state, newdata)
  bytes <- 8 * as.double(nrow(rows$x)) * state$problem$n
  if (fit$model$form == "dual" && bytes <= min(max_held_kernel_bytes, run$memory / 8)) {
    spec <- kernel_spec(rows$plan, plan_points(rows$plan, rows$x), state$anchors)
    rows$kernel <- cpp_kernel_matrix(spec, run)
  }
  # A data.table can change in place, which the comparison above would miss.
  if (!inherits(newdata, "data.table")) {
    list2env(list(newdata = newdata, rows = rows), grid)
  }
  rows
}

predict_held_rows <- function(fit, state, rows, run) {
  model <- fit$model
  if (model$form == "dual" && !is.null(rows$kernel)) {
    values <- times(rows$kernel, model$coefficients, run) + rows$basis %*% model$basis_coefficients
    if (!anyNA(values)) {
      return(to_response_units(values, fit$units, rows$offset))
    }
  }
  predict_rows(fit, list(anchors = model_anchors(model, state$plan, state$problem$x)), rows, run)
}

model_at_penalty <- function(grid, fit, state, lambda, run) {
  if (is_classifier(fit)) {
    return(classifier_at_penalty(grid, fit, state, lambda, run))
  }
  model <- fit$model
  problem <- state$problem
  lambdas <- rep(lambda, ncol(problem$y))
  if (fit$solver %in% c("primal", "nystrom")) {
    return(solve_summary(model$features, model$summary, state$plan, problem, lambdas, run))
  }
  shared <- if (model$form == "dual" && lambda >= grid$least_lambda) {
    solve_near_base(grid, state, model$lambda[[1L]], lambda, run)
  }
  shared %||% solve_dual(state$plan, problem, lambdas, "auto", run)
}

# The kernel matrix, the preconditioner and the last solution carry over to the next lambda.
classifier_at_penalty <- function(grid, fit, state, lambda, run) {
  last <- grid$classifier
  task <- new_task(state)
  if (is.null(last) || (lambda < grid$least_lambda && fit$model$form == "dual")) {
    fit$lambda <- lambda
    last <- list(space = fit_space(fit, state, starting_rank(task, run), run, task = task))
  }
  # A smaller lambda's solution and Hessian are too extreme to start from.
  if (!isTRUE(last$lambda >= lambda)) {
    last$point <- last$space$hessian <- NULL
  }
  solution <- minimise_loss(last$space, task, lambda, run, last$point)
  grid$classifier <- list(space = last$space, lambda = lambda, point = solution$point)
  classifier_model(last$space, solution, lambda, run)
}
