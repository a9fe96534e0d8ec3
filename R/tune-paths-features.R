# The path of lambdas (see tune-lambda.R) for a model with features, from their Gram matrix.

feature_form <- function(summary, run) {
  m <- nrow(summary$gram)
  form <- cpp_tridiagonalize(summary$gram, rep(1, m), matrix(0, m, 0L), run)
  form$targets <- rotate_in(form, summary$targets, run)
  form
}

feature_solutions <- function(form, lambdas, columns, run) {
  rotate_out(form, path_solutions(form, lambdas, columns, run), run)
}

feature_path <- function(features, summary, plan, problem, select, run) {
  n <- problem$n
  p <- ncol(problem$basis)
  m <- features$count
  form <- feature_form(summary, run)
  closed_form <- function(lambdas, columns) {
    at <- path_summaries(form, lambdas, columns, run)
    totals <- summary$totals[columns]
    totals[totals < 1e-14 * n] <- NaN # the unpenalised terms leave only rounding
    penalised <- pmax(totals - at$fit, 1e-14 * totals)
    if (select == "reml") {
      return(reml_score(penalised, at$log_ratio, n - p))
    }
    rss <- pmax(penalised - lambdas * at$size, 1e-14 * totals)
    spare <- n - p - m + lambdas * at$trace
    # Near interpolation, both it and the RSS are only rounding.
    spare[spare < pmin(1, pmax(1e-3, 1e-13 * sum(form$diagonal) / lambdas))] <- NaN
    error_score(rss / spare^2, n)
  }
  score <- switch(
    select,
    loo = function(lambdas, columns) {
      size <- chunk_size(max(m, length(lambdas)), run)
      model <- list(features = features, summary = summary)
      squares <- stream_rows(problem, size, chunk_loo, model, form, plan, lambdas, columns, run)
      error_score(squares, n)
    },
    cv = feature_cv(features, plan, problem, run),
    closed_form
  )
  passes_are_cheap <- as.double(n) * m^2 * ncol(problem$y) < 1e9 && is.null(problem$stream)
  list(
    range = lambda_range(sum(form$diagonal), 1e-14 * sum(summary$squares)),
    score = score,
    refinements = if (select %in% c("reml", "gcv") || passes_are_cheap) 3L else 0L,
    solve = function(lambda) feature_solutions(form, lambda, seq_along(lambda), run)
  )
}

chunk_loo <- function(chunk, model, form, plan, lambdas, columns, run) {
  summary <- model$summary
  roots <- sqrt(chunk$weights)
  z <- cpp_rotate_rows(form, roots * features_beyond_basis(model, plan, chunk, run), FALSE, run)
  y <- roots * (chunk$y - chunk$basis %*% summary$base)
  residuals <- y[, columns, drop = FALSE] -
    times(z, path_solutions(form, lambdas, columns, run), run)
  values <- unique(lambdas)
  spare <- 1 - row_squares(whiten(roots * chunk$basis, summary$basis_factor, run))
  kept <- spare - cpp_path_diagonals(form, z, values, run)
  kept[kept < 1e-9] <- NaN # too close to interpolation for the division
  errors <- residuals / kept[, match(lambdas, values), drop = FALSE]
  colSums(errors[spare > 1e-10, , drop = FALSE]^2)
}

# Each fold is fitted from the Gram matrix of the others, and scored with its own.
feature_cv <- function(features, plan, problem, run) {
  folds <- problem$fold_count %||% max(problem$folds)
  grams <- fold_grams(features, plan, problem, folds, run)
  function(lambdas, columns) {
    squares <- 0
    responses <- diag(-1, ncol(problem$y))[, columns, drop = FALSE]
    for (fold in seq_len(folds)) {
      own <- grams$of(fold)
      others <- reduce_gram(grams$total - own, features$count, ncol(problem$basis), run)
      beta <- feature_solutions(feature_form(others, run), lambdas, columns, run)
      theta <- rbind(
        beta,
        others$base[, columns, drop = FALSE] - others$coupling %*% beta,
        responses
      )
      # Adding the size of the rounding keeps it from winning.
      squares <- squares + colSums(theta * (times(own, theta, run) + 1e-14 * diag(own) * theta))
    }
    error_score(squares, problem$n)
  }
}
