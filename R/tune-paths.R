# The exact model's path of lambdas (see tune-lambda.R). One tridiagonal form serves all lambdas and
# responses.

dual_path_bytes <- function(n, select) {
  as.double(n)^2 * if (select %in% c("reml", "gcv")) 12 else 32
}

path_summaries <- function(form, lambdas, columns, run) {
  values <- cpp_path_solve(form, form$targets, lambdas, columns, FALSE, run)$summaries
  list(fit = values[, 1L], size = values[, 2L], log_ratio = values[, 3L], trace = values[, 4L])
}

path_solutions <- function(form, lambdas, columns, run) {
  cpp_path_solve(form, form$targets, lambdas, columns, TRUE, run)$solutions
}

rotate_in <- function(form, columns, run) cpp_rotate_columns(form, columns, FALSE, run)
rotate_out <- function(form, columns, run) cpp_rotate_columns(form, columns, TRUE, run)

# The tridiagonal form of a weighted kernel, given as a spec or a matrix, with the responses as its
# `targets`. `free` are the directions that the unpenalised terms leave.
dual_form <- function(kernel, problem, run) {
  roots <- sqrt(problem$weights)
  form <- cpp_tridiagonalize(kernel, roots, roots * problem$basis, run)
  form$free <- ncol(problem$basis) + seq_along(form$diagonal)
  targets <- rotate_in(form, roots * problem$y, run)[form$free, , drop = FALSE]
  targets[, colSums(targets^2) < 1e-26 * problem$n] <- 0 # only rounding is left
  form$targets <- targets
  form
}

dual_path <- function(spec, problem, select, run) {
  n <- problem$n
  p <- ncol(problem$basis)
  k <- ncol(problem$y)
  form <- dual_form(spec, problem, run)
  closed_form <- function(lambdas, columns) {
    at <- path_summaries(form, lambdas, columns, run)
    if (select == "gcv") {
      return(error_score(at$size / at$trace^2, n))
    }
    reml_score(lambdas * at$fit, at$log_ratio, n - p)
  }
  held_out <- select %in% c("loo", "cv")
  largest <- max(problem$weights * cpp_kernel_diagonal(spec, run))
  list(
    range = lambda_range(sum(form$diagonal), least_lambda(n, largest)),
    score = if (held_out) held_out_score(spec, form, problem, select, run) else closed_form,
    refinements = if (held_out && k > 8L) 0L else 3L,
    kernel_basis = form$pulled,
    solve = function(lambda) {
      solutions <- path_solutions(form, lambda, seq_len(k), run)
      sqrt(problem$weights) * rotate_out(form, rbind(matrix(0, p, k), solutions), run)
    }
  )
}

# Well above the rounding in a kernel matrix whose diagonal reaches `size`.
least_lambda <- function(n, size) 100 * max(n, 100) * .Machine$double.eps * size

held_out_score <- function(spec, form, problem, select, run) {
  layout <- holdout_layout(problem, select)
  squares <- if (select == "cv" && length(layout$ends) <= max_refitted_folds) {
    refitted_squares(spec, problem, run)
  } else {
    downdated_squares(form, layout, ncol(problem$basis), select, run)
  }
  function(lambdas, columns) {
    batches <- lapply(row_runs(length(lambdas), 1000L), function(i) squares(lambdas[i], columns[i]))
    error_score(unlist(batches), problem$n)
  }
}

# Both return function(lambdas, columns), which gives the weighted sums of squared held-out errors.
downdated_squares <- function(form, layout, p, select, run) {
  z <- cpp_path_basis(form, layout$order, p, run)
  function(lambdas, columns) {
    errors <- times(z, path_solutions(form, lambdas, columns, run), run)
    values <- unique(lambdas)
    if (select == "loo") {
      errors <- errors / cpp_path_diagonals(form, z, values, run)[, match(lambdas, values)]
    } else {
      for (lambda in values) {
        at <- lambdas == lambda
        own <- errors[, at, drop = FALSE]
        errors[, at] <- cpp_path_held_out(form, z, lambda, own, layout$ends, run)
      }
    }
    colSums(errors[layout$score_weights > 0, , drop = FALSE]^2)
  }
}

refitted_squares <- function(spec, problem, run) {
  kernel <- cpp_kernel_matrix(spec, run)
  folds <- lapply(split(seq_len(problem$n), problem$folds), fold_form, kernel, problem, run)
  function(lambdas, columns) {
    Reduce(`+`, lapply(folds, function(fold) {
      fitted <- times(fold$rows, path_solutions(fold, lambdas, columns, run), run)
      colSums((fold$y[, columns, drop = FALSE] - fitted)^2)
    }))
  }
}

# The form of the rows that are not `held`. The held rows' weighted errors are y - rows solution.
fold_form <- function(held, kernel, problem, run) {
  others <- select_from(problem, -held)
  form <- dual_form(kernel[-held, -held, drop = FALSE], others, run)
  # At the solution, the unpenalised terms are a weighted fit to what the kernel's part leaves.
  roots <- sqrt(others$weights)
  rotation <- rotation_map(roots * others$basis, NULL, tolerance = 0)$rotation
  estimator <- roots * (roots * others$basis) %*% rotation
  basis <- problem$basis[held, , drop = FALSE] %*% rotation
  beyond_basis <- function(x) {
    explained <- cross(estimator, x[-held, , drop = FALSE], run)
    sqrt(problem$weights[held]) * (x[held, , drop = FALSE] - times(basis, explained, run))
  }
  rows <- beyond_basis(kernel[, -held, drop = FALSE]) * by_column(roots, length(held))
  form$rows <- cpp_rotate_rows(form, rows, FALSE, run)[, form$free, drop = FALSE]
  form$y <- beyond_basis(problem$y)
  form$reflectors <- NULL
  form
}
