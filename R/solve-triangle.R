# The feature solver's route for nearly collinear features: a QR decomposition of the rows, as in
# lm(), in place of their Gram matrix.

# R in the QR decomposition of the weighted [basis, features, y].
triangle_over_rows <- function(features, plan, problem, run) {
  size <- max(features$count, chunk_size(features$count, run))
  stream_rows(problem, size, chunk_triangle, features, plan, run, combine = merge_triangles)
}

chunk_triangle <- function(chunk, features, plan, run) {
  columns <- cbind(chunk$basis, feature_rows(features, plan, chunk$x, run), chunk$y)
  triangulate(sqrt(chunk$weights) * columns, run)
}

merge_triangles <- function(a, b) triangulate(rbind(a, b), one_thread)

# Returns the coefficients `beta` and the `span` of the features' independent directions, if they
# are fewer than the features. `with_root` adds a `root` with root root' = (G + lambda I)^+.
solve_triangle <- function(summary, lambda, run, with_root = FALSE) {
  p <- nrow(summary$coupling)
  m <- ncol(summary$coupling)
  # Without a penalty, columns are aliased at the tolerance of lm().
  rows <- triangulate(summary$triangle, run, p + m, if (lambda == 0) 1e-7 else 1e-13)
  rank <- nrow(rows) - p
  own <- seq_len(rank)
  reduced <- rows[p + own, p + seq_len(m), drop = FALSE]
  targets <- rows[p + own, seq_len(ncol(rows)) > p + m, drop = FALSE]
  if (rank == 0L) {
    span <- matrix(0, m, 0L)
    return(list(beta = matrix(0, m, ncol(targets)), root = span, span = span, log_determinant = 0))
  }
  span <- NULL
  if (rank < m) {
    span <- t(triangulate(cbind(t(reduced), diag(m)), run, rank)[, -own, drop = FALSE])
    reduced <- times(reduced, span, run)
  }
  rows <- cbind(reduced, targets)
  if (lambda > 0 || rank < m) {
    rows <- triangulate(rbind(rows, diag(sqrt(lambda), rank, ncol(rows))), run, rank)
  }
  upper <- rows[, own, drop = FALSE]
  expand <- function(x) if (is.null(span)) x else times(span, x, run)
  list(
    beta = expand(backsolve(upper, rows[, -own, drop = FALSE])),
    root = if (with_root) expand(invert_upper(upper, run)),
    span = span,
    log_determinant = 2 * sum(log(abs(diag(upper))))
  )
}
