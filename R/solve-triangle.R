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

# R's own routines are slow and can't be interrupted, so they only see this many columns at a time.
panel_width <- 64L

# Q' a for the Q that makes the `leading` columns upper triangular, with a row for each of them that
# is independent of those before it: more than `tolerance` of its length is outside their span.
triangulate <- function(a, run, leading = ncol(a), tolerance = 0) {
  dimnames(a) <- NULL
  if (ncol(a) <= min(panel_width, leading) && tolerance == 0) {
    return(qr.R(qr(a, tol = 0)))
  }
  least <- numeric(leading)
  if (tolerance > 0) least <- tolerance * column_lengths(a[, seq_len(leading), drop = FALSE])
  rows <- matrix(0, min(nrow(a), leading), ncol(a))
  done <- rank <- 0L
  while (done < leading && nrow(a) > 0L) {
    panel <- seq_len(min(panel_width, leading - done))
    reflections <- independent_qr(a[, panel, drop = FALSE], least[done + panel])
    new <- seq_len(reflections$rank)
    rest <- reflect(reflections, a[, -panel, drop = FALSE], run)
    own <- qr.qty(reflections, a[, panel, drop = FALSE])[new, , drop = FALSE]
    own[reflections$columns[new] > col(own)] <- 0
    rows[rank + new, done + seq_len(ncol(a))] <- cbind(own, rest[new, , drop = FALSE])
    a <- rest[seq_len(nrow(rest)) > length(new), , drop = FALSE]
    done <- done + length(panel)
    rank <- rank + length(new)
  }
  rows[seq_len(rank), , drop = FALSE]
}

# qr() of the `columns` of which at least `least` is left when the earlier ones are taken out.
independent_qr <- function(panel, least) {
  columns <- seq_len(ncol(panel))
  if (any(least > 0)) columns <- which(column_lengths(panel) >= least)
  repeat {
    reflections <- qr(panel[, columns, drop = FALSE], tol = 0)
    left <- abs(diag(reflections$qr))
    aliased <- which(left < least[columns[seq_along(left)]])
    if (length(aliased) == 0L) break
    columns <- columns[-aliased[[1L]]]
  }
  reflections$columns <- columns
  reflections
}

# Never zero, so that a column of zeros falls short of any share of its length.
column_lengths <- function(a) {
  moments <- column_moments(a)
  size <- pmax(abs(moments[, 1L]), moments[, 2L], 1e-300)
  size * sqrt(pmax(1, drop((moments / size)^2 %*% (nrow(a) - 0:1))))
}

# qr.qty(), with all the reflections applied in two products.
reflect <- function(reflections, a, run) {
  leads <- reflections$qraux[seq_len(min(reflections$rank, nrow(a) - 1L))]
  used <- which(leads != 0)
  if (length(used) == 0L || ncol(a) == 0L) {
    return(a)
  }
  vectors <- reflections$qr[, seq_along(leads), drop = FALSE]
  top <- vectors[seq_along(leads), , drop = FALSE]
  vectors[seq_along(leads), ] <- top * lower.tri(top) + diag(leads, length(leads))
  vectors <- vectors[, used, drop = FALSE]
  coupling <- cross(vectors, vectors, run)
  diag(coupling) <- leads[used]
  a - times(vectors, backsolve(coupling, cross(vectors, a, run), transpose = TRUE), run)
}

invert_upper <- function(upper, run) {
  n <- nrow(upper)
  if (n <= panel_width) {
    return(backsolve(upper, diag(n)))
  }
  half <- seq_len(n %/% 2L)
  first <- invert_upper(upper[half, half], run)
  last <- invert_upper(upper[-half, -half], run)
  corner <- -times(first, times(upper[half, -half], last, run), run)
  rbind(cbind(first, corner), cbind(0 * t(corner), last))
}
