# The feature solver's route for nearly collinear features: a QR decomposition of the rows, as in
# lm(), in place of their Gram matrix.

# R in the QR decomposition of the weighted [basis, features, y].
triangle_over_rows <- function(features, plan, problem, run) {
  # Short chunks keep each call to qr() brief enough to interrupt.
  size <- max(features$count, min(chunk_size(features$count, run), 5e8 / features$count^2))
  stream_rows(problem, size, chunk_triangle, features, plan, run, combine = merge_triangles)
}

chunk_triangle <- function(chunk, features, plan, run) {
  columns <- cbind(chunk$basis, feature_rows(features, plan, chunk$x, run), chunk$y)
  merge_triangles(sqrt(chunk$weights) * columns, NULL)
}

merge_triangles <- function(a, b) unname(qr.R(qr(rbind(a, b), tol = 0)))

# Returns the coefficients `beta`, a `root` with root root' = (G + lambda I)^+, and the `span` of
# the features' independent directions if they are fewer than the features.
solve_triangle <- function(summary, lambda) {
  p <- nrow(summary$coupling)
  m <- ncol(summary$coupling)
  inputs <- seq_len(p + m)
  # Without a penalty, columns are aliased at the tolerance of lm().
  pivoted <- qr(summary$triangle[, inputs, drop = FALSE], tol = if (lambda == 0) 1e-7 else 1e-13)
  kept <- p + seq_len(pivoted$rank - p)
  rank <- length(kept)
  reduced <- qr.R(pivoted)[kept, order(pivoted$pivot)[p + seq_len(m)], drop = FALSE]
  targets <- qr.qty(pivoted, summary$triangle[, -inputs, drop = FALSE])[kept, , drop = FALSE]
  span <- NULL
  if (rank < m) {
    span <- qr.Q(qr(t(reduced), tol = 0))
    reduced <- reduced %*% span
  }
  if (rank == 0L) {
    return(list(beta = matrix(0, m, ncol(targets)), root = span, span = span, log_determinant = 0))
  }
  penalised <- qr(rbind(reduced, diag(sqrt(lambda), rank)), tol = 0)
  expand <- function(x) if (is.null(span)) x else span %*% x
  list(
    beta = expand(qr.coef(penalised, rbind(targets, 0 * targets))),
    root = expand(backsolve(penalised$qr, diag(rank), rank)), span = span,
    log_determinant = 2 * sum(log(abs(diag(penalised$qr))))
  )
}
