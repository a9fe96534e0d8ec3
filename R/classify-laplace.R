# The Laplace approximation at a fitted point: marginal likelihood, leverage and leave-one-out.
# What a dual space's pivots miss of the kernel counts as independent noise in each row.
#
# A stack holds a small square matrix for each row: element j has all their j-th rows.

constant_stack <- function(values, matrix) {
  lapply(seq_len(nrow(matrix)), function(j) outer(values, matrix[j, ]))
}

# a^-1 b, by Gauss-Jordan elimination. The elements of `b` may be vectors.
stack_solve <- function(a, b) {
  for (k in seq_along(a)) {
    b[[k]] <- b[[k]] / a[[k]][, k]
    a[[k]] <- a[[k]] / a[[k]][, k]
    for (j in seq_along(a)[-k]) {
      b[[j]] <- b[[j]] - a[[j]][, k] * b[[k]]
      a[[j]] <- a[[j]] - a[[j]][, k] * a[[k]]
    }
  }
  b
}

# Each row's matrix times that row of `vectors`.
stack_apply <- function(stack, vectors) {
  do.call(cbind, lapply(stack, function(row) rowSums(row * vectors)))
}

# Each row's matrix times its curvature (see classify-hessian.R), less the first class.
times_curvature <- function(stack, curvature) {
  own <- curvature[, -1L, drop = FALSE]
  shares <- own / pmax(rowSums(curvature), 1e-300)
  lapply(stack, function(row) own * (row - rowSums(row * shares)))
}

# The covariance of the log odds, where each latent function has these independent `variances`.
prior_stack <- function(variances, latents) {
  constant_stack(variances, over_metric(diag(latents)))
}

# `by_row` prepares it for the rows' covariances.
new_laplace <- function(space, values, lambda, run, by_row = TRUE) {
  task <- space$task
  probabilities <- task_probabilities(task, values)
  curvature <- damped <- task$weights * probabilities
  row_terms <- 0
  if (!is.null(space$remainder)) {
    # Two classes share their one function's variance.
    noise <- space$remainder / lambda / if (ncol(values) == 1L) 2 else 1
    damped <- curvature / (1 + noise * curvature)
    row_terms <- sum(log1p(noise * curvature)) + sum(log(rowSums(damped) / task$weights))
  }
  hessian <- new_hessian(space, damped, lambda, run)
  # The determinants are in log odds, but an uncoupled Hessian is in centred classes.
  in_metric <- if (hessian$coupled) space$features$count else -ncol(task$basis)
  prior_terms <- space$features$count * ncol(values) * log(lambda) +
    in_metric * log(det(times_metric(diag(ncol(values)))))
  list(
    hessian = if (by_row) with_inverse(hessian, run) else hessian,
    lambda = lambda,
    values = values,
    slopes = loss_slopes(task, probabilities),
    curvature = curvature,
    damped = damped,
    log_ratio = hessian$log_determinant - prior_terms + row_terms
  )
}

laplace_chunk_size <- function(hessian, run) {
  chunk_size(hessian$width / 2 + (hessian$classes - 1)^2, run)
}

# For each row, the `shift` in its log odds after one Newton step without it and, if wanted, its
# `leverage`. Of a row that `counts` several observations, one is left out.
leave_one_out <- function(space, laplace, run, with_leverage = TRUE, counts = 1) {
  hessian <- laplace$hessian
  each <- lapply(laplace[c("slopes", "curvature", "damped")], `/`, counts)
  parts <- lapply(row_runs(space$task$n, laplace_chunk_size(hessian, run)), function(index) {
    own <- lapply(each, function(x) x[index, , drop = FALSE])
    own$missed <- times_signal(space$remainder[index] %||% (0 * index), 1 / laplace$lambda)
    step <- if (hessian$coupled) coupled_step else separate_steps
    step(hessian, space$design(index), own, with_leverage, run)
  })
  parts <- do.call(rbind, parts)
  latents <- seq_len(ncol(laplace$values))
  list(shift = parts[, latents, drop = FALSE], leverage = counts * parts[, -latents])
}

# The shifts of some `rows`, and then any leverage.
coupled_step <- function(hessian, design, rows, with_leverage, run) {
  latents <- hessian$classes - 1L
  identity <- constant_stack(rep(1, nrow(design)), diag(latents))
  known <- design_covariances(hessian, design, run)
  spare <- Map(`-`, identity, times_curvature(known, rows$damped))
  missed <- prior_stack(rows$missed, latents)
  pulled <- lapply(known, function(row) rowSums(row * rows$slopes))
  shift <- -do.call(cbind, stack_solve(spare, pulled)) - stack_apply(missed, rows$slopes)
  if (!with_leverage) {
    return(shift)
  }
  gain <- times_curvature(add_lists(stack_solve(spare, known), missed), rows$curvature)
  hat <- stack_solve(add_lists(identity, gain), gain)
  cbind(shift, Reduce(`+`, lapply(seq_len(latents), function(j) hat[[j]][, j])))
}

# Without terms between the classes, a row must leave each class's own Hessian: taking its whole
# curvature from them would remove more than it put in.
separate_steps <- function(hessian, design, rows, with_leverage, run) {
  known <- factor_variances(hessian, design, run)
  variances <- known / (1 - known * class_curvature(rows$damped)) + rows$missed
  shift <- to_log_odds(variances * cbind(rowSums(rows$slopes), -rows$slopes))
  gain <- variances * class_curvature(rows$curvature)
  cbind(shift, if (with_leverage) rowMeans(gain / (1 + gain)) * ncol(shift))
}
