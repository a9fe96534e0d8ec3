# Predictions of a fit at other lambdas, with its kernel, encoding and scaling as they are. What the
# lambdas share stays in the fit's state, because tune asks for them one call at a time.

# Poles (see integration-krylov.R) are this many times apart, with the fit's own lambda midway
# between two. Each then needs at most 40 steps, which together cost about as much as its factor.
pole_spacing <- 500
# Each digit costs a seventh of the steps, so a grid stops this far short of the fit's tolerance.
grid_slack <- 1e3
max_held_bytes <- 2^25

# For each lambda, a matrix with a row for each row of `newdata` and a column for each response or,
# from a classifier, for each class's probability.
predict_penalties <- function(fit, newdata, lambdas, arg = "penalty") {
  check_number(lambdas, min = 0, allow_vector = TRUE, arg = arg)
  if (!inherits(fit, "kernridge")) {
    abort("Other penalties need the training data, which {.pkg butcher} has removed.")
  }
  with_fit(fit, function(state, run) {
    rows <- held_rows(fit, state, newdata, run)
    falling <- sort(unique(lambdas), decreasing = TRUE)
    results <- lapply(falling, function(lambda) {
      own <- all(lambda == fit$lambda)
      model <- if (own) fit$model else model_at_penalty(fit, state, lambda / fit$units$weight, run)
      values <- if (model$form == "dual" && !is.null(rows$kernel)) {
        times(rows$kernel, model$coefficients, run) + rows$basis %*% model$basis_coefficients
      } else {
        model_values(model, rows$plan, model_anchors(model, state$plan, state$problem$x), rows, run)
      }
      if (anyNA(values)) {
        abort_overflow()
      }
      values <- to_response_units(values, fit$units, rows$offset)
      if (is_classifier(fit)) {
        values <- on_scale(link_probabilities(values), "prob", fit)
      }
      present_rows(
        values,
        rows,
        if (is_classifier(fit)) colnames(values) else fit$blueprint$response
      )
    })
    results[match(lambdas, falling)]
  })
}

# The encoded rows of the last `newdata`, with their kernel if that is small.
held_rows <- function(fit, state, newdata, run) {
  if (!is.null(state$held) && identical(state$held$newdata, newdata, num.eq = FALSE)) {
    return(state$held$rows)
  }
  rows <- new_rows(fit, state, newdata)
  bytes <- 8 * as.double(nrow(rows$x)) * state$problem$n
  if (fit$model$form == "dual" && bytes <= min(max_held_bytes, (run$memory %||% Inf) / 8)) {
    spec <- kernel_spec(rows$plan, plan_points(rows$plan, rows$x), state$anchors)
    rows$kernel <- cpp_kernel_matrix(spec, run)
  }
  # A data.table can change in place, which the comparison above would miss.
  if (!inherits(newdata, "data.table")) {
    state$held <- list(newdata = newdata, rows = rows)
  }
  rows
}

model_at_penalty <- function(fit, state, lambda, run) {
  if (is_classifier(fit)) {
    return(classifier_at_penalty(fit, state, lambda, run))
  }
  model <- fit$model
  problem <- state$problem
  lambdas <- rep(lambda, ncol(problem$y))
  if (fit$solver %in% c("primal", "nystrom")) {
    return(solve_summary(model$features, model$summary, state$plan, problem, lambdas, run))
  }
  pole <- if (suits_poles(fit, state, lambda, run)) {
    find_pole(state, model$lambda[[1L]], lambda, run)
  }
  shared <- if (!is.null(pole)) {
    solve_from_pole(pole, problem, lambda, min(grid_slack * run$tolerance, 0.1), run)
  }
  shared %||% solve_dual(state$plan, problem, lambdas, "auto", run)
}

# The kernel matrix, the preconditioner and the last solution carry over to the next lambda.
classifier_at_penalty <- function(fit, state, lambda, run) {
  path <- state$class_path
  task <- fit_task(fit, state)
  if (is.null(path) || (lambda < least_problem_lambda(state, run) && fit$model$form == "dual")) {
    fit$lambda <- lambda
    path <- list(space = fit_space(fit, state, starting_rank(task), run))
    if (is.null(state$class_path)) {
      state$bytes <- state$bytes + 8 * as.double(task$n) * nrow(fit$model$coefficients)
      trim_cache()
    }
  }
  # A smaller lambda's solution and Hessian are too extreme to start from.
  if (!isTRUE(path$lambda >= lambda)) {
    path$start <- path$space$hessian <- NULL
  }
  solution <- minimise_loss(path$space, task, lambda, run, path$start)
  state$class_path <- list(space = path$space, lambda = lambda, start = solution$point)
  classifier_model(path$space, solution, lambda, run)
}

least_problem_lambda <- function(state, run) {
  problem <- state$problem
  state$least_lambda <- state$least_lambda %||%
    least_lambda(problem$n, max(problem$weights * kernel_diagonal(state$plan, problem$x, run)))
}

# Not where a factor is too large, or where lambda is lost in the kernel's rounding.
suits_poles <- function(fit, state, lambda, run) {
  bytes <- 2 * triangle_bytes(state$problem$n)
  fit$model$form == "dual" &&
    lambda >= least_problem_lambda(state, run) &&
    bytes <= min(max_cached_bytes, memory_budget(run, bytes))
}

find_pole <- function(state, center, lambda, run) {
  center <- max(center, state$least_lambda)
  at <- max(
    center * pole_spacing^(floor(log(lambda / center, pole_spacing)) + 0.5),
    state$least_lambda
  )
  known <- vapply(state$poles, `[[`, 0, "lambda")
  if (at %in% known) {
    return(state$poles[[match(at, known)]])
  }
  pole <- new_pole(state, at, run)
  if (!is.null(pole)) {
    # Two cover the default range, and a sorted grid never returns to a pole.
    dropped <- vapply(state$poles[-1L], `[[`, 0, "bytes")
    state$poles <- c(list(pole), utils::head(state$poles, 1L))
    state$bytes <- state$bytes + pole$bytes - sum(dropped)
    trim_cache()
  }
  pole
}

# The middle of a grid, which is nearest to the rest of it.
central_position <- function(values) order(values)[[length(values) %/% 2L + 1L]]
