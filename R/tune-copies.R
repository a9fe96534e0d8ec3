# Rows that were entered twice, or drawn twice by a bootstrap, agree exactly. Every criterion takes
# that as proof of no noise, so tuning must see them as one row with their total weight.

# The problem with its copies merged, or NULL if it has none. Where the same predictors often come
# with different responses, or most rows are repeats, agreement is the nature of the data.
merge_copies <- function(problem) {
  n <- problem$n
  if (!is.null(problem$stream) || !is.null(problem$folds) || anyDuplicated(problem$y[, 1L]) == 0L) {
    return(NULL)
  }
  # Rounding tells apart rows of the basis that were the same.
  inputs <- row_groups(round(problem$basis, 9L), row_groups(problem$x))
  groups <- row_groups(problem$y, inputs)
  first <- which(groups == seq_len(n))
  count <- length(first)
  if (count == n || count < max(10, n / 4) || sum(inputs == seq_len(n)) < 0.9 * count) {
    return(NULL)
  }
  merged <- select_from(problem, first)
  merged$weights <- as.vector(rowsum(problem$weights, groups))
  merged$basis <- independent_columns(merged$basis)
  merged
}

# For each row, the first that has the same values and is in the same one of `groups`. Rows are told
# apart by a 53-bit hash, whose rare collisions could only merge a pair of rows while tuning.
row_groups <- function(x, groups = integer(nrow(x))) {
  hashes <- cpp_row_hashes(x, groups)
  match(hashes, hashes)
}
