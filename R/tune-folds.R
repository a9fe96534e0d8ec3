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
  groups <- split(seq_len(n), problem$folds)
  for (rows in if (ncol(basis) > 0L) groups) {
    if (norm(basis[rows, , drop = FALSE], "2") > 1 - 1e-10) abort_unidentified_fixed()
  }
  list(order = order, ends = cumsum(lengths(groups, FALSE)), score_weights = problem$weights[order])
}
