# Which rows and which model a regression's posterior rests on. They are the fit's own, unless some
# rows are copies or the exact posterior is too dear.

# A few ties in ordinary data are left as lm() would leave them. Near interpolation, one is too
# many.
copies_matter <- function(fit, state, run) {
  copies <- copy_count(state_repeats(state))
  problem <- state$problem
  if (copies == 0L || is_sample(problem)) {
    return(FALSE)
  }
  given <- function() shared_posterior(fit, state, "given", min(fit$model$lambda), run)
  remember(
    state, "copies matter",
    copies > negligible_copies * problem$n || copies > negligible_copies * given()$residual_df
  )
}

# The model behind a posterior, with the `problem` that it solves. Its lambdas are the fit's over
# the `multiple`. `n` counts the observations, and `repetition` the copies that each still has.
conditioned_model <- function(fit, state, rows, run) {
  remember(state, paste("model of", rows, "rows"), bytes = function(value) 0, {
    repeats <- state_repeats(state)
    own <- switch(
      rows,
      given = list(problem = state$problem, multiple = 1),
      pooled = list(problem = pooled_problem(state$problem, repeats$first), multiple = 1),
      distinct = distinct_problem(state$problem, repeats$first)
    )
    problem <- own$problem
    model <- fit$model
    if (rows != "given") {
      model <- refit_model(fit, state$plan, problem, model$lambda / own$multiple, run)
    }
    own$model <- affordable_model(model, state$plan, problem, run)
    own$anchors <- model_anchors(own$model, state$plan, problem$x)
    own$counts <- repeats$counts
    own$repetition <- repetition(problem, repeats$first)
    own$n <- problem$n * mean(own$counts %||% 1) / own$repetition
    if (own$model$form != "dual") {
      own$rss <- (if (rows == "given") fit$shards$rss) %||%
        residual_squares(own$model, state$plan, problem, run)
    }
    own$log_weights <- own$n * (log(own$repetition) + mean_log_weight(fit, problem, own$counts))
    own
  })
}

# Of an observation, among all rows of the shards or those at hand.
mean_log_weight <- function(fit, problem, counts) {
  if (!is.null(counts)) {
    return(stats::weighted.mean(log(problem$weights / counts), counts))
  }
  if (is_sample(problem)) fit$shards$log_weights / problem$n else mean(log(problem$weights))
}

# The fit's own kind of model, for other rows.
refit_model <- function(fit, plan, problem, lambda, run) {
  if (fit$solver %in% c("primal", "nystrom")) {
    return(solve_on_features(fit$model$features, plan, problem, lambda, run))
  }
  # Some rows of the basis are no longer orthonormal, which the dual solver needs.
  rotation <- fixed_map(problem$basis, FALSE)$rotation
  rotated <- replace(problem, "basis", list(problem$basis %*% rotation))
  model <- solve_dual(plan, rotated, lambda, "auto", run)
  if (model$form != "dual") {
    return(solve_on_features(model$features, plan, problem, lambda, run))
  }
  model$basis_coefficients <- rotation %*% model$basis_coefficients
  model
}

# The model itself, or one whose posterior costs less.
affordable_model <- function(model, plan, problem, run) {
  if (model$form != "dual") {
    return(model)
  }
  # A sparse linear fit may have been solved by products, although its primal form is the smaller.
  if (is_sparse_linear(plan, problem$x) && automatic_solver(plan, problem, run) == "primal") {
    choice <- list(lambda = model$lambda, search = FALSE)
    return(solve_with_features(plan, problem, choice, "primal", run))
  }
  if (has_exact_posterior(problem, run)) model else low_rank_stand_in(model, plan, problem, run)
}

low_rank_stand_in <- function(model, plan, problem, run) {
  choice <- list(lambda = min(model$lambda), search = FALSE)
  features <- choose_centers(plan, problem, choice, FALSE, run)
  inform(
    class = "kernridge_message_low_rank",
    "Standard errors, leverage and the likelihood come
    from a low-rank model with {features$count} centre{?s}: the exact ones are too dear for
    {format_count(problem$n)} rows."
  )
  solve_on_features(features, plan, problem, model$lambda, run)
}

residual_squares <- function(model, plan, problem, run) {
  stream_rows(problem, Inf, chunk_squares, model, plan, model_anchors(model, plan, NULL), run)
}

chunk_squares <- function(chunk, model, plan, anchors, run) {
  colSums(chunk$weights * (chunk$y - model_values(model, plan, anchors, chunk, run))^2)
}
