# The Gaussian process posterior behind standard errors, leverage and the likelihood, for one
# lambda, in the problem's units.

# Beyond this many rows, the posterior of an exact fit comes from a low-rank model.
max_exact_posterior_rows <- 20000

# One for each response. Responses with the same lambda share the expensive part.
posterior <- function(fit, state, response, run) {
  lambda <- fit$model$lambda[[response]]
  slot <- match(lambda, fit$model$lambda)
  if (is.null(state$posteriors)) {
    state$posteriors <- vector("list", length(fit$model$lambda))
  }
  shared <- state$posteriors[[slot]]
  if (is.null(shared)) {
    shared <- new_posterior(fit, state, lambda, run)
    if (state$bytes + shared$bytes > max_cached_bytes) {
      state$posteriors[] <- list(NULL)
    }
    state$posteriors[[slot]] <- shared
    state$bytes <- state$bytes + shared$bytes
    trim_cache()
  }
  c(shared, posterior_variances(shared, state$problem, response))
}

new_posterior <- function(fit, state, lambda, run) {
  problem <- state$problem
  model <- fit$model
  # A sparse linear fit may have been solved by products, although its primal form is the smaller.
  by_products <- model$form == "dual" && is_sparse_linear(state$plan, problem$x)
  if (by_products && automatic_solver(state$plan, problem, run) == "primal") {
    choice <- list(lambda = model$lambda, search = FALSE)
    model <- state$primal <-
      state$primal %||% solve_with_features(state$plan, problem, choice, "primal", run)
  }
  affordable <- problem$n <= max_exact_posterior_rows &&
    triangle_bytes(problem$n) <= max(run$memory %||% Inf, 2^20)
  if (model$form == "dual" && affordable) {
    return(dual_posterior(model, state, lambda, run))
  }
  if (model$form == "dual") {
    model <- state$low_rank <- state$low_rank %||% low_rank_stand_in(model, state, run)
  }
  feature_posterior(model, state, lambda, run)
}

low_rank_stand_in <- function(model, state, run) {
  problem <- state$problem
  choice <- list(lambda = min(model$lambda), search = FALSE)
  features <- choose_centers(state$plan, problem, choice, FALSE, run)
  inform(
    class = "kernridge_message_low_rank",
    "Standard errors, leverage and the likelihood come
    from a low-rank model with {features$count} centre{?s}: the exact ones are too dear for
    {format_count(problem$n)} rows."
  )
  summary <- summarise_features(features, state$plan, problem, run)
  solve_summary(features, summary, state$plan, problem, model$lambda, run)
}

dual_posterior <- function(model, state, lambda, run) {
  problem <- state$problem
  n <- problem$n
  check_memory(
    triangle_bytes(n) - 1600 * n, run, "The posterior",
    "Give a smaller `memory` to use a low-rank one."
  )
  factor <- cpp_kernel_cholesky(
    kernel_spec(state$plan, state$anchors), lambda / problem$weights, run
  )
  if (is.null(factor)) {
    abort_indefinite()
  }
  basis <- whiten(t(problem$basis), factor, run)
  basis_factor <- cholesky(tcross(basis, basis, run), run) %||% abort_unidentified_fixed()
  absorbed <- whiten(t(unwhiten(basis, factor, run)), basis_factor, run)
  # The diagonal of P, where a = P y.
  precision <- pmax(0, drop(cpp_inverse_diagonal(factor, n, run)) - row_squares(absorbed))
  precision[row_squares(problem$basis) > 1 - 1e-10] <- 0
  list(
    model = model,
    lambda = lambda,
    anchors = state$anchors,
    factor = factor,
    basis = t(basis),
    basis_factor = basis_factor,
    precision = precision,
    residual_df = lambda * sum(precision / problem$weights),
    bytes = 8 * length(factor),
    log_determinant = log_determinant(factor, n) + log_determinant(basis_factor, nrow(basis))
  )
}

feature_posterior <- function(model, state, lambda, run) {
  summary <- model$summary
  m <- model$features$count
  p <- nrow(summary$coupling)
  solved <- if (is.null(summary$triangle)) {
    factor <- cholesky(summary$gram, run, lambda) %||% abort_indefinite()
    list(root = whiten(diag(m), factor, run), log_determinant = log_determinant(factor, m))
  } else {
    solve_triangle(summary, lambda, run, with_root = TRUE)
  }
  rank <- ncol(solved$root)
  list(
    model = model,
    lambda = lambda,
    root = solved$root,
    span = solved$span,
    bytes = 8 * m * rank,
    residual_df = max(0, state$problem$n - p - rank + lambda * sum(solved$root^2)),
    log_determinant = solved$log_determinant + log_determinant(summary$basis_factor, p),
    rss = residual_squares(model, state, run)
  )
}

residual_squares <- function(model, state, run) {
  if (is.null(state$rss)) {
    anchors <- model_anchors(model, state$plan, NULL)
    state$rss <- stream_rows(state$problem, Inf, chunk_squares, model, state$plan, anchors, run)
  }
  state$rss
}

chunk_squares <- function(chunk, model, plan, anchors, run) {
  colSums(chunk$weights * (chunk$y - model_values(model, plan, anchors, chunk, run))^2)
}

# noise = RSS / (n - edf) and signal = noise / lambda, each written so that it has its limit at 0.
posterior_variances <- function(posterior, problem, response) {
  model <- posterior$model
  lambda <- posterior$lambda
  if ((model$copies %||% 0) > 0.1 * posterior$residual_df && lambda > 0) {
    # Copied rows add degrees of freedom but no error, so REML's estimate without them is used.
    free <- problem$n - model$copies - ncol(problem$basis)
    signal <- penalised_squares(posterior, problem, response) / lambda / free
    noise <- lambda * signal
    scale <- if (model$form == "dual") signal else noise
    return(list(signal = signal, noise = noise, scale = scale, t_df = free))
  }
  if (model$form == "dual") {
    unit <- max(1, lambda) # keeps the squares from vanishing
    squares <- sum((unit * model$coefficients[, response])^2 / problem$weights)
    signal <- squares / sum(unit * posterior$precision / problem$weights) / unit
    return(list(signal = signal, noise = lambda * signal, scale = signal))
  }
  if (interpolates(posterior)) {
    signal <- sum(crossprod(posterior$root, model$beta[, response])^2) / sum(posterior$root^2)
    return(list(signal = signal, noise = lambda * signal, scale = lambda * signal))
  }
  noise <- posterior$rss[[response]] / posterior$residual_df
  list(
    signal = if (lambda == 0 && noise < 1e-24) 0 else noise / lambda,
    noise = noise,
    scale = noise
  )
}

# RSS + lambda |f|^2.
penalised_squares <- function(posterior, problem, response) {
  model <- posterior$model
  if (model$form == "dual") {
    return(posterior$lambda * sum(model$coefficients[, response] * problem$y[, response]))
  }
  posterior$rss[[response]] + posterior$lambda * sum(model$beta[, response]^2)
}

interpolates <- function(posterior) posterior$residual_df < 1e-7
