# Estimating a classifier's kernel and lambda.

# The pivots, times the latent functions, behind the criterion of a fit in dual form.
tuning_size <- 800L
# Lambda is searched in steps of this ratio, and a gain below `least_gain` nats ends the search.
lambda_ratio <- 4
least_gain <- 0.02

# Kernel parameters are those that suit a regression on the class indicators.
classifier_kernel <- function(state, space, settings, run) {
  rows <- counted_rows(replace(state$rows, "offset", list(NULL)))
  plan <- if (!is.null(settings$flat)) state_plan(state, settings$flat, space)
  if (!is.null(plan)) {
    check_user_kernels(plan, rows$x, run)
    if (!has_unknowns(plan)) {
      return(list(plan = plan))
    }
  }
  units <- new_units(rows$fixed, rows$y, rows$weights, state$columns$intercept)
  problem <- new_problem(rows, units)
  choice <- list(select = settings$select %||% "reml", search = TRUE)
  if (is.null(plan)) {
    choose_kernel(state$columns, space, problem, choice, run)
  } else {
    tune_kernel(plan, problem, choice, run)
  }
}

# At most about `count` rows, among them some of every class.
sample_task <- function(task, count) {
  if (task$n <= count) {
    return(task)
  }
  rows <- private_rows(task$n, count)
  for (class in which(colSums(task$y[rows, , drop = FALSE]) < 5)) {
    rows <- union(rows, utils::head(which(task$y[, class] == 1), 5L))
  }
  sample <- select_from(task, sort(rows))
  sample$basis <- independent_columns(sample$basis)
  sample
}

tuning_space <- function(plan, task, features, solver, lambda, run) {
  if (is.null(features)) {
    task <- sample_task(task, max_exact_tuning_rows)
    rank <- max(100L, tuning_size %/% (ncol(task$y) - 1L))
    space <- dual_space(plan, task, solver, rank, lambda, run)
    space$keeps_pivots <- TRUE # so that all lambdas are scored alike
    return(space)
  }
  row_cost <- (features$count * (ncol(task$y) - 1))^2 + 1e5
  feature_space(plan, sample_task(task, max(10000, floor(2e10 / row_cost))), features, run)
}

# Returns the `tuning`, as choose_lambda() does, and a `start` near the best fit.
tune_classifier_lambda <- function(space, candidates, select, run) {
  tried <- list()
  nearest <- function(lambda) {
    distances <- abs(log(vapply(tried, `[[`, 0, "lambda") + 1e-300) - log(lambda + 1e-300))
    if (length(tried) > 0L) tried[[which.min(distances)]]$point
  }
  score <- function(lambda) {
    solution <- minimise_loss(space, space$task, lambda, run, nearest(lambda), 1e-5)
    tried[[length(tried) + 1L]] <<- list(lambda = lambda, point = solution$point)
    finite_scores(classifier_score(space, solution, lambda, select, run))
  }
  tuning <- if (is.null(candidates)) {
    walk_lambda(score, typical_lambda(space, run))
  } else {
    path <- list(range = c(1, 1), refinements = 0L)
    path$score <- function(lambdas, columns) rev(vapply(rev(lambdas), score, 0))
    choose_lambda(path, list(lambda = candidates), 1L)
  }
  tuning$select <- select
  tuning$rows <- space$task$n
  list(tuning = tuning, start = nearest(tuning$lambda))
}

# The lambda at which the latent functions vary by a few units over the rows.
typical_lambda <- function(space, run) {
  x <- space$task$x
  values <- cpp_kernel_matrix(
    own_spec(space$plan, x[private_rows(nrow(x), 100L), , drop = FALSE]),
    run
  )
  variance <- max(mean(diag(values)) - mean(values), 1e-8 * mean(diag(values)))
  mean(space$task$weights) * if (variance > 0) variance / 20 else 1
}

# Walks downhill from `start` until the score rises or levels off.
walk_lambda <- function(score, start) {
  grid <- start * c(1, lambda_ratio)
  scores <- rev(vapply(rev(grid), score, 0))
  falling <- scores[[1L]] < scores[[2L]]
  for (step in seq_len(if (falling) 10L else 14L)) {
    if (falling) {
      grid <- c(grid[[1L]] / lambda_ratio, grid)
      scores <- c(score(grid[[1L]]), scores)
    } else {
      grid <- c(grid, max(grid) * lambda_ratio)
      scores <- c(scores, score(max(grid)))
    }
    last <- if (falling) scores[1:2] else rev(scores)[1:2]
    if (last[[1L]] > last[[2L]] - least_gain) break
  }
  best <- which.min(scores)
  inside <- best > 1L && best < length(grid)
  lambda <- grid[[best]]
  if (inside) {
    around <- matrix(scores[best + -1:1], 1L)
    lambda <- refine_lambda(list(refinements = 0L), lambda, 1L, around, log(lambda_ratio))
  }
  scores[scores == unscored] <- NA
  list(lambda = lambda, grid = grid, scores = matrix(scores), at_bound = !inside, estimated = TRUE)
}

# Every criterion is a negative log likelihood.
classifier_score <- function(space, solution, lambda, select, run) {
  values <- solution$point$values
  if (select == "cv") {
    return(sum(
      task_losses(space$task, fold_values(space, solution$point, lambda, run)),
      na.rm = TRUE
    ))
  }
  laplace <- new_laplace(space, values, lambda, run)
  if (select == "reml") {
    return(solution$value + laplace$log_ratio / 2)
  }
  left_out <- leave_one_out(space, laplace, run)
  shift <- left_out$shift
  if (select == "gcv") {
    spare <- ncol(values) - left_out$leverage
    shift <- shift * spare / mean(spare)
  }
  sum(task_losses(space$task, values + shift))
}

# Each row's log odds from a fit without its fold, or NA if no other fold has its class.
fold_values <- function(space, start, lambda, run, tolerance = 1e-5) {
  task <- space$task
  values <- matrix(NA_real_, task$n, ncol(task$y) - 1L)
  for (held in split(seq_len(task$n), task$folds)) {
    if (ncol(task$basis) > 0L && norm(task$basis[held, , drop = FALSE], "2") > 1 - 1e-10) {
      abort_unidentified_fixed()
    }
    others <- task
    others$weights[held] <- 0
    seen <- colSums(task$y[-held, , drop = FALSE]) > 0
    scored <- held[task$y[held, , drop = FALSE] %*% seen > 0]
    refit <- minimise_loss(space, others, lambda, run, start, tolerance)
    values[scored, ] <- refit$point$values[scored, ]
  }
  values
}
