# A problem is what solvers see: the rows of positive weight, in units that are safe to compute in.
#   x        encoded predictors
#   basis    orthonormal columns that span the unpenalised terms
#   y        responses, less any offset, standardised
#   weights  with mean 1; lambda is divided by the same unit
#   folds    whole numbers, or NULL; `random_folds` says that they were drawn and not given
#   n        the number of rows
#   stream   NULL, or for rows held elsewhere a function like stream_rows(), without its first
#            argument. The rows above are then a sample, `n` counts all rows, and `fold_count` their
#            folds. Each call reads all rows, so make few.

# `units` go in the fit, to take new rows in and results out.
new_units <- function(fixed, y, weights, intercept) {
  weight <- if (is.null(weights)) 1 else mean(weights)
  units_from_moments(column_moments(y), weight, fixed_map(fixed, intercept), intercept)
}

units_from_moments <- function(moments, weight, map, intercept) {
  center <- if (intercept) moments[, 1L] else numeric(nrow(moments))
  spread <- pmax(moments[, 2L], abs(moments[, 1L] - center))
  spread[spread < .Machine$double.xmin] <- 1
  list(center = center, spread = spread, weight = weight, fixed = map)
}

# basis = (fixed - center) %*% rotation. Aliased columns, as in lm(), get a zero row of rotation.
fixed_map <- function(fixed, intercept) {
  p <- ncol(fixed)
  if (p == intercept) {
    return(list(
      center = numeric(p),
      rotation = matrix(1 / sqrt(nrow(fixed)), p, p),
      kept = seq_len(p)
    ))
  }
  center <- if (intercept) c(0, column_moments(fixed)[-1L, 1L]) else numeric(p)
  rotation_map(fixed - by_column(center, nrow(fixed)), center)
}

rotation_map <- function(centred, center, tolerance = 1e-7) {
  upper <- triangulate(centred, one_thread, tolerance = tolerance)
  kept <- max.col(upper != 0, "first")
  rotation <- matrix(0, ncol(centred), length(kept))
  if (length(kept) > 0L) {
    rotation[kept, ] <- invert_upper(upper[, kept, drop = FALSE], one_thread)
  }
  list(center = center, rotation = rotation, kept = kept)
}

basis_rows <- function(fixed, units) {
  times(fixed - by_column(units$fixed$center, nrow(fixed)), units$fixed$rotation, one_thread)
}

# `rows` has x, fixed, y (less any offset), weights and folds.
new_problem <- function(rows, units) {
  n <- nrow(rows$y)
  list(
    x = rows$x,
    basis = basis_rows(rows$fixed, units),
    y = (rows$y - by_column(units$center, n)) / by_column(units$spread, n),
    weights = if (is.null(rows$weights)) rep(1, n) else rows$weights / units$weight,
    folds = rows$folds,
    n = n
  )
}

to_response_units <- function(values, units, offset = NULL) {
  n <- nrow(values)
  values <- values * by_column(units$spread, n) + by_column(units$center, n)
  if (is.null(offset)) values else values + offset
}

# Cuts down everything in `rows` that has a value for each row.
select_from <- function(rows, index) {
  for (name in intersect(names(rows), c("x", "fixed", "basis", "y"))) {
    if (!is.null(rows[[name]])) rows[[name]] <- rows[[name]][index, , drop = FALSE]
  }
  for (name in intersect(names(rows), c("weights", "folds", "offset", "diagonal"))) {
    if (!is.null(rows[[name]])) rows[[name]] <- rows[[name]][index]
  }
  rows$n <- nrow(rows$x)
  rows
}

# The rows of a design that count. The offset is taken from the response, unless it is kept apart.
counted_rows <- function(design, keep_offset = FALSE) {
  rows <- design[c("x", "fixed", "y", "weights", "folds")]
  if (keep_offset) {
    rows$offset <- as.vector(design$offset)
  } else if (!is.null(design$offset)) {
    rows$y <- rows$y - design$offset
  }
  if (any(rows$weights == 0)) select_from(rows, rows$weights > 0) else rows
}

# At most `count` rows, as a problem of their own.
sample_problem <- function(problem, count) {
  if (problem$n <= count && is.null(problem$stream)) {
    return(problem)
  }
  as_sample(subproblem(problem, private_rows(nrow(problem$x), count)))
}

# The given rows as a problem of their own, in the same basis.
subproblem <- function(problem, rows) {
  problem <- select_from(problem, rows)
  problem[c("stream", "fold_count")] <- NULL
  problem
}

# Some of a problem's rows, made fit for tuning. Their basis becomes orthonormal again. A fixed term
# may by chance have all its sampled rows in one fold, and those rows can't be held out, so they go.
as_sample <- function(problem) {
  problem$basis <- independent_columns(problem$basis)
  alone <- rows_alone_in_fold(problem)
  if (any(alone) && !all(alone)) {
    return(as_sample(select_from(problem, !alone)))
  }
  problem$folds <- if (!is.null(problem$folds)) match(problem$folds, sort(unique(problem$folds)))
  problem
}

independent_columns <- function(basis) {
  decomposition <- qr(basis)
  qr.Q(decomposition)[, seq_len(decomposition$rank), drop = FALSE]
}

# Combines summarise(chunk, ...) over all of a problem's rows, in chunks of at most `size`.
stream_rows <- function(problem, size, summarise, ..., combine = `+`) {
  if (!is.null(problem$stream)) {
    return(problem$stream(size, summarise, ..., combine = combine))
  }
  if (problem$n <= size) {
    return(summarise(problem, ...))
  }
  total <- NULL
  for (index in row_runs(problem$n, size)) {
    part <- summarise(select_from(problem, index), ...)
    total <- if (is.null(total)) part else combine(total, part)
  }
  total
}

# Stacks compute(chunk), a matrix with a row for each row, over chunks of at most `size`.
map_rows <- function(rows, size, compute) {
  n <- nrow(rows$x)
  if (n <= size) {
    return(compute(rows))
  }
  do.call(rbind, lapply(row_runs(n, size), function(index) compute(select_from(rows, index))))
}

# The rows in a chunk whose temporary matrices have `width` columns.
chunk_size <- function(width, run) {
  max(64, min(2^25, (run$memory %||% Inf) / 8) / (8 * max(1, width)))
}

# Sparse rows stay sparse, so only their entries count.
stored_width <- function(x) {
  if (is_sparse(x)) 2 * length(x@x) / max(1, nrow(x)) + max_densified_columns else ncol(x)
}
