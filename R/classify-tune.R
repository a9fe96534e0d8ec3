# Estimating a classifier's lambda.

# The pivots, times the latent functions, behind the criterion of a fit in dual form. Many
# classes have a Hessian each, and so can share a fixed number.
tuning_size <- 800L
many_class_pivots <- 200L
# Lambda is searched in steps of this ratio, and a gain below `least_gain` nats ends the search.
lambda_ratio <- 4
least_gain <- 0.02

# Leave-one-out judges the probabilities that predict() gives, which the Laplace approximation to
# the marginal likelihood makes too timid where the classes are well apart.
classifier_select <- function(settings) settings$select %||% "loo"

# At most about `count` rows, among them some of every class.
sample_task <- function(task, count) {
  if (task$n <= count) {
    return(task)
  }
  rows <- private_rows(task$n, count)
  for (class in which(colSums(task$y[rows, , drop = FALSE]) < 5)) {
    rows <- union(rows, utils::head(which(task$y[, class] == 1), 5L))
  }
  as_sample(select_from(task, sort(rows)))
}

scoring_space <- function(plan, task, solver, size, lambda, run) {
  rank <- if (has_many_classes(task)) many_class_pivots else size %/% (ncol(task$y) - 1L)
  space <- dual_space(plan, task, solver, rank, lambda, run)
  space$keeps_pivots <- TRUE # so that all lambdas are scored alike
  space
}

tuning_space <- function(plan, task, features, solver, lambda, run) {
  if (is.null(features)) {
    task <- sample_task(task, max_exact_tuning_rows)
    return(scoring_space(plan, task, solver, tuning_size, lambda, run))
  }
  row_cost <- (features$count * (ncol(task$y) - 1))^2 + 1e5
  feature_space(plan, sample_task(task, max(10000, floor(2e10 / row_cost))), features, run)
}

# Returns the `tuning`, as choose_lambda() does, and a `start` near the best fit. `choice` has the
# `select`, any candidates for `lambda`, and perhaps a `hint` of where to begin.
tune_classifier_lambda <- function(space, choice, run) {
  select <- choice$select
  candidates <- choice$lambda
  tried <- list()
  nearest <- function(lambda) {
    distances <- abs(log(vapply(tried, `[[`, 0, "lambda") + 1e-300) - log(lambda + 1e-300))
    if (length(tried) > 0L) tried[[which.min(distances)]]$point
  }
  score <- function(lambda) {
    solution <- minimise_loss(space, space$task, lambda, run, nearest(lambda), 1e-5)
    if (length(tried) == 0L && isFALSE(space$complete)) {
      set_pivots(space, space$features$count, run, solution$point$values)
    }
    tried[[length(tried) + 1L]] <<- list(lambda = lambda, point = solution$point)
    finite_scores(classifier_score(space, solution, lambda, select, run))
  }
  tuning <- if (is.null(candidates)) {
    largest <- max(space$task$weights * kernel_diagonal(space$plan, space$task$x, run))
    least <- if (space$form == "primal") 0 else least_lambda(space$task$n, largest)
    walk_lambda(score, choice$hint %||% typical_lambda(space, run), least)
  } else {
    path <- list(range = c(1, 1), refinements = 0L)
    path$score <- function(lambdas, columns) rev(vapply(rev(lambdas), score, 0))
    choose_lambda(path, list(lambda = candidates), 1L)
  }
  tuning$value <- tuning$value %||% min(finite_scores(tuning$scores))
  tuning$select <- select
  tuning$rows <- space$task$n
  list(tuning = tuning, start = nearest(tuning$lambda))
}

# The lambda at which the latent functions vary by a few units over the rows.
typical_lambda <- function(space, run) {
  x <- space$task$x[private_rows(space$task$n, 100L), , drop = FALSE]
  values <- cpp_kernel_matrix(own_spec(space$plan, x), run)
  variance <- max(mean(diag(values)) - mean(values), 1e-8 * mean(diag(values)))
  mean(space$task$weights) * if (variance > 0) variance / 20 else 1
}

# Walks downhill from `start`, whose score may be known, in at most `most` steps of this `ratio`,
# until the score rises or levels off. Returns the `grid` in order, with its `scores`.
walk_downhill <- function(score, start, ratio, most, first = score(start)) {
  grid <- start * c(1, ratio)
  scores <- c(first, score(grid[[2L]]))
  if (scores[[1L]] < scores[[2L]]) {
    grid <- rev(grid)
    scores <- rev(scores)
    ratio <- 1 / ratio
  }
  for (last in 1L + seq_len(most)) {
    grid <- c(grid, grid[[last]] * ratio)
    scores <- c(scores, score(grid[[last + 1L]]))
    if (scores[[last + 1L]] > scores[[last]] - least_gain) break
  }
  list(grid = sort(grid), scores = scores[order(grid)])
}

# Below the `least` lambda, the kernel's rounding would decide the fit.
walk_lambda <- function(score, start, least) {
  bounded <- function(lambda) if (lambda < least) unscored else score(lambda)
  walk <- walk_downhill(bounded, max(start, least), lambda_ratio, 12L)
  grid <- walk$grid
  scores <- walk$scores
  best <- which.min(scores)
  inside <- best > 1L && best < length(grid) && all(scores[best + c(-1L, 1L)] < unscored)
  lambda <- grid[[best]]
  value <- scores[[best]]
  if (inside) {
    around <- matrix(scores[best + -1:1], 1L)
    lambda <- refine_lambda(list(refinements = 0L), lambda, 1L, around, log(lambda_ratio))
    value <- value - (around[[1L]] - around[[3L]]) * log(lambda / grid[[best]], lambda_ratio) / 4
  }
  scores[scores == unscored] <- NA
  list(
    lambda = lambda,
    value = value,
    grid = grid,
    scores = matrix(scores),
    at_bound = !inside,
    estimated = TRUE
  )
}

# Every criterion is a negative log likelihood.
classifier_score <- function(space, solution, lambda, select, run) {
  values <- solution$point$values
  if (select == "cv") {
    held_out <- fold_values(space, solution$point, lambda, run)
    return(sum(task_losses(space$task, held_out), na.rm = TRUE))
  }
  laplace <- new_laplace(space, values, lambda, run, by_row = select != "reml")
  if (select == "reml") {
    return(solution$value + laplace$log_ratio / 2)
  }
  left_out <- leave_one_out(space, laplace, run, with_leverage = select == "gcv")
  shift <- left_out$shift
  if (select == "gcv") {
    # A shift is the row's slope times its variance, over what its leverage leaves. Both of those
    # become means: with the leverage alone, the score would fall to 0 as the classes separate.
    spare <- ncol(values) - left_out$leverage
    rates <- pmax(sqrt(row_squares(shift) / pmax(row_squares(laplace$slopes), 1e-300)), 1e-300)
    shift <- shift / rates * stats::weighted.mean(rates, spare)
  }
  sum(task_losses(space$task, values + shift))
}

# Each row's log odds from a fit without its fold, or NA if no other fold has its class.
fold_values <- function(space, start, lambda, run, tolerance = 1e-5) {
  task <- space$task
  values <- matrix(NA_real_, task$n, ncol(task$y) - 1L)
  for (held in split(seq_len(task$n), task$folds)) {
    others <- task
    others$weights[held] <- 0
    seen <- colSums(task$y[-held, , drop = FALSE]) > 0
    scored <- held[task$y[held, , drop = FALSE] %*% seen > 0]
    refit <- minimise_loss(space, others, lambda, run, start, tolerance)
    values[scored, ] <- refit$point$values[scored, ]
  }
  values
}
