# The exact model's path of lambdas (see tune-lambda.R). One tridiagonal form serves all lambdas and
# responses.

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
