# Paths of lambdas (see tune-lambda.R). One tridiagonal form serves all lambdas and responses.

dual_path_bytes <- function(n, select) {
  as.double(n)^2 * if (select %in% c("reml", "gcv")) 12 else 32
}

path_summaries <- function(form, targets, lambdas, columns, run) {
  values <- cpp_path_solve(form, targets, lambdas, columns, FALSE, run)$summaries
  list(fit = values[, 1L], size = values[, 2L], log_ratio = values[, 3L], trace = values[, 4L])
}

path_solutions <- function(form, targets, lambdas, columns, run) {
  cpp_path_solve(form, targets, lambdas, columns, TRUE, run)$solutions
}

rotate_in <- function(form, columns, run) cpp_rotate_columns(form, columns, FALSE, run)
rotate_out <- function(form, columns, run) cpp_rotate_columns(form, columns, TRUE, run)

dual_path <- function(spec, problem, select, run) {
  n <- problem$n
  p <- ncol(problem$basis)
  k <- ncol(problem$y)
  roots <- sqrt(problem$weights)
  form <- cpp_tridiagonalize(spec, roots, roots * problem$basis, run)
  free <- p + seq_len(n - p)
  targets <- rotate_in(form, roots * problem$y, run)[free, , drop = FALSE]
  targets[, colSums(targets^2) < 1e-26 * n] <- 0 # the unpenalised terms leave only rounding
  closed_form <- function(lambdas, columns) {
    at <- path_summaries(form, targets, lambdas, columns, run)
    if (select == "gcv") {
      return(error_score(at$size / at$trace^2, n))
    }
    reml_score(lambdas * at$fit, at$log_ratio, n - p)
  }
  held_out <- select %in% c("loo", "cv")
  largest <- max(problem$weights * cpp_kernel_diagonal(spec, run))
  list(
    range = lambda_range(sum(form$diagonal), least_lambda(n, largest)),
    score = if (held_out) dual_held_out(form, targets, problem, select, run) else closed_form,
    refinements = if (held_out && k > 8L) 0L else 3L,
    solve = function(lambda) {
      solutions <- path_solutions(form, targets, lambda, seq_len(k), run)
      roots * rotate_out(form, rbind(matrix(0, p, k), solutions), run)
    }
  )
}

# Well above the rounding in a kernel matrix whose diagonal reaches `size`.
least_lambda <- function(n, size) 100 * max(n, 100) * .Machine$double.eps * size

dual_held_out <- function(form, targets, problem, select, run) {
  n <- problem$n
  layout <- holdout_layout(problem, select)
  scored <- layout$score_weights > 0
  z <- cpp_path_basis(form, layout$order, ncol(problem$basis), run)
  function(lambdas, columns) {
    values <- unique(lambdas)
    diagonals <- if (select == "loo") cpp_path_diagonals(form, z, values, run)
    squares <- numeric(length(lambdas))
    for (batch in row_runs(length(lambdas), 1000L)) {
      a <- times(z, path_solutions(form, targets, lambdas[batch], columns[batch], run), run)
      errors <- if (select == "loo") {
        a / diagonals[, match(lambdas[batch], values), drop = FALSE]
      } else {
        fold_errors(form, z, lambdas[batch], a, layout$ends, run)
      }
      squares[batch] <- colSums(errors[scored, , drop = FALSE]^2)
    }
    error_score(squares, n)
  }
}

fold_errors <- function(form, z, lambdas, a, ends, run) {
  for (lambda in unique(lambdas)) {
    at <- lambdas == lambda
    a[, at] <- cpp_path_held_out(form, z, lambda, a[, at, drop = FALSE], ends, run)
  }
  a
}

feature_form <- function(summary, run) {
  m <- nrow(summary$gram)
  form <- cpp_tridiagonalize(summary$gram, rep(1, m), matrix(0, m, 0L), run)
  form$targets <- rotate_in(form, summary$targets, run)
  form
}

feature_solutions <- function(form, lambdas, columns, run) {
  rotate_out(form, path_solutions(form, form$targets, lambdas, columns, run), run)
}

feature_path <- function(features, summary, plan, problem, select, run) {
  n <- problem$n
  p <- ncol(problem$basis)
  m <- features$count
  form <- feature_form(summary, run)
  closed_form <- function(lambdas, columns) {
    at <- path_summaries(form, form$targets, lambdas, columns, run)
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
      squares <- stream_rows(
        problem,
        size,
        chunk_loo,
        features,
        summary,
        form,
        plan,
        lambdas,
        columns,
        run
      )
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

chunk_loo <- function(chunk, features, summary, form, plan, lambdas, columns, run) {
  roots <- sqrt(chunk$weights)
  left <- feature_rows(features, plan, chunk$x, run) - times(chunk$basis, summary$coupling, run)
  z <- cpp_rotate_rows(form, roots * left, FALSE, run)
  y <- roots * (chunk$y - chunk$basis %*% summary$base)
  residuals <- y[, columns, drop = FALSE] -
    times(z, path_solutions(form, form$targets, lambdas, columns, run), run)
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
