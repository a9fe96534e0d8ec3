# Models with a limited number of features: a kernel's own (primal), or those of some centres
# (Nystrom). The rows enter only through sums, so they can come in chunks or from elsewhere.

# A few square matrices: the Gram matrix, its reduced form and their factors.
feature_bytes <- function(count) 4 * 8 * as.double(count)^2

solve_with_features <- function(plan, problem, choice, solver, run, as_pilot = FALSE) {
  features <- if (solver == "primal") {
    primal_features(plan, problem, run)
  } else {
    choose_centers(plan, problem, choice, as_pilot, run)
  }
  summary <- summarise_features(features, plan, problem, run)
  tuning <- path <- NULL
  if (choice$search) {
    path <- feature_path(features, summary, plan, problem, choice$select, run)
    tuning <- choose_lambda(path, choice, ncol(problem$y))
  }
  lambda <- tuning$lambda %||% rep_len(choice$lambda, ncol(problem$y))
  model <- solve_summary(features, summary, plan, problem, lambda, run, path)
  model$tuning <- tuning
  if (solver == "nystrom") {
    missed <- max(0, summary$kernel_trace - sum(summary$squares))
    model$exact <- missed <= 1e-11 * summary$kernel_trace
    model$approximation <- list(
      centers = features$count,
      missed = missed / problem$n,
      error = missed / max(summary$kernel_trace, .Machine$double.xmin)
    )
  }
  model
}

# With an intercept, dense features are centred, and `shift` is what that took from them.
primal_features <- function(plan, problem, run) {
  count <- feature_count(plan)
  if (count > max_features) {
    abort(c(
      "The kernel has {format_count(count)} features, and the primal solver's limit is
       {format_count(max_features)}.",
      i = "Use {.code solver = \"auto\"}."
    ))
  }
  check_memory(
    feature_bytes(count), run, paste("The primal solver on", format_count(count), "features"),
    "Use `solver = \"auto\"`."
  )
  shift <- numeric(count)
  if (isTRUE(plan$intercept)) {
    some <- feature_points(plan, problem$x[private_rows(nrow(problem$x), 200L), , drop = FALSE])
    if (!is_sparse(some$x)) shift <- column_moments(cpp_coordinates(some))[, 1L]
  }
  list(form = "primal", count = count, shift = shift)
}

primal_points <- function(features, plan, x) feature_points(plan, x, features$shift)

center_spec <- function(features, plan, x) {
  kernel_spec(plan, plan_points(plan, x), plan_points(plan, features$centers))
}

feature_rows <- function(features, plan, x, run) {
  if (features$form == "primal") {
    return(cpp_coordinates(dense_points(primal_points(features, plan, x))))
  }
  whiten(cpp_kernel_matrix(center_spec(features, plan, x), run), features$factor, run)
}

# `model` needs only its `features` and their `summary`.
features_beyond_basis <- function(model, plan, chunk, run) {
  feature_rows(model$features, plan, chunk$x, run) - times(chunk$basis, model$summary$coupling, run)
}

summarise_features <- function(features, plan, problem, run) {
  total <- gram_over_rows(features, plan, problem, run)
  summary <- reduce_gram(total$gram, features$count, ncol(problem$basis), run)
  summary$kernel_trace <- total$kernel_trace
  summary
}

# Takes the unpenalised terms out of a Gram matrix of [features, basis, y]:
#   gram, targets, totals    the cross products of what is left of the features and of y
#   coupling, base           the coefficients of the features and of y on the basis
#   basis_factor, squares    the basis's own factor, and the features' sums of squares
reduce_gram <- function(gram, m, p, run) {
  own <- seq_len(m)
  basis <- m + seq_len(p)
  responses <- seq.int(m + p + 1, nrow(gram))
  factor <- cholesky(gram[basis, basis, drop = FALSE], run)
  if (is.null(factor) || any(cpp_factor_diagonal(factor, p)^2 < 1e-13 * diag(gram)[basis])) {
    abort_unidentified_fixed()
  }
  shares <- whiten(gram[own, basis, drop = FALSE], factor, run)
  explained <- whiten(gram[responses, basis, drop = FALSE], factor, run)
  list(
    gram = gram[own, own, drop = FALSE] - tcross(shares, shares, run),
    targets = gram[own, responses, drop = FALSE] - tcross(shares, explained, run),
    totals = diag(gram)[responses] - row_squares(explained),
    coupling = t(unwhiten(shares, factor, run)),
    base = t(unwhiten(explained, factor, run)),
    basis_factor = factor,
    squares = diag(gram)[own]
  )
}

abort_unidentified_fixed <- function() {
  abort(c(
    "The {.arg fixed} terms can't be estimated from the rows that carry weight.",
    i = "With {.arg folds}, each level of a fixed factor must occur in at least two folds."
  ))
}

# The model on these `features` at a known `lambda`.
solve_on_features <- function(features, plan, problem, lambda, run) {
  summary <- summarise_features(features, plan, problem, run)
  solve_summary(features, summary, plan, problem, lambda, run)
}

solve_summary <- function(features, summary, plan, problem, lambda, run, path = NULL) {
  beta <- matrix(0, features$count, length(lambda))
  values <- unique(lambda)
  if (length(values) > 1L && !is.null(path) && min(values) >= 1e4 * path$range[[1L]]) {
    beta <- path$solve(lambda)
    values <- NULL
  }
  for (value in sort(values)) {
    columns <- which(lambda == value)
    factor <- if (is.null(summary$triangle)) accurate_factor(summary, value, features, run)
    if (!is.null(factor)) {
      beta[, columns] <- cpp_solve(factor, summary$targets[, columns, drop = FALSE], run)
      next
    }
    summary$triangle <- summary$triangle %||% triangle_over_rows(features, plan, problem, run)
    beta[, columns] <- solve_triangle(summary, value, run)$beta[, columns]
  }
  if (!is.null(summary$triangle)) {
    summary$gram <- NULL
  }
  list(
    form = features$form,
    solver = features$form,
    exact = TRUE,
    lambda = lambda,
    beta = beta,
    coefficients = if (features$form == "primal") {
      beta
    } else {
      t(unwhiten(t(beta), features$factor, run))
    },
    basis_coefficients = summary$base - summary$coupling %*% beta,
    features = features,
    summary = summary
  )
}

# NULL where forming the Gram matrix has lost too many digits.
accurate_factor <- function(summary, lambda, features, run) {
  factor <- cholesky(summary$gram, run, lambda)
  least_share <- if (features$form == "primal" || features$count <= 500L) 1e-6 else 1e-10
  if (is.null(factor)) {
    return(NULL)
  }
  pivots <- cpp_factor_diagonal(factor, features$count)^2
  if (all(pivots >= least_share * summary$squares)) factor
}
