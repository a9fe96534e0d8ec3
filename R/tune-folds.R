# The rows that cross-validation holds out together.

# A count becomes random folds, and labels become whole numbers. Rows of zero weight take no part.
assign_folds <- function(folds, weights, n) {
  counted <- if (is.null(weights)) seq_len(n) else which(weights > 0)
  assigned <- integer(n)
  if (length(folds) == 1L) {
    check_number(folds, min = 2, max = length(counted), whole = TRUE)
    assigned[counted] <- sample(rep_len(seq_len(folds), length(counted)))
  } else {
    assigned[counted] <- match(folds[counted], unique(folds[counted]))
    if (max(assigned) < 2L) abort("{.arg folds} must have at least two different labels.")
  }
  assigned
}

# Rows in the order of their folds, with where each fold ends. A row that alone determines a fixed
# term has no leave-one-out residual, and gets a score weight of 0.
holdout_layout <- function(problem, select) {
  n <- nrow(problem$x)
  basis <- problem$basis
  if (select != "cv") {
    scored <- if (select == "loo") row_squares(basis) < 1 - 1e-10 else TRUE
    return(list(order = seq_len(n), ends = seq_len(n), score_weights = problem$weights * scored))
  }
  order <- order(problem$folds)
  ends <- cumsum(tabulate(problem$folds))
  list(order = order, ends = ends, score_weights = problem$weights[order])
}

# Marks the rows that determine a fixed term which no other fold has. The basis must be orthonormal.
rows_alone_in_fold <- function(problem) {
  alone <- logical(nrow(problem$basis))
  if (!is.null(problem$folds) && ncol(problem$basis) > 0L) {
    for (rows in split(seq_along(alone), problem$folds)) {
      parts <- svd(problem$basis[rows, , drop = FALSE], nv = 0L)
      alone[rows] <- row_squares(parts$u[, parts$d > 1 - 1e-10, drop = FALSE]) > 1e-12
    }
  }
  alone
}

# Shards are checked when their folds are summed, since the rows at hand are only a sample.
check_folds <- function(problem) {
  if (is.null(problem$stream) && any(rows_alone_in_fold(problem))) abort_unidentified_fixed()
}
