# Rows that were entered twice look like proof that there is no noise: every criterion then drives
# lambda to zero. Where most repeated rows repeat their response too, tuning sees each such row
# once, with the summed weight, which leaves the fit at any given lambda as it is.

merge_copies <- function(problem) {
  if (!is.null(problem$folds)) {
    return(problem)
  }
  same_x <- row_groups(problem$basis, row_groups(problem$x))
  if (anyDuplicated(same_x) == 0L) {
    return(problem)
  }
  same_row <- row_groups(problem$y, same_x)
  repeated <- unique(same_x[duplicated(same_x)])
  copied <- setdiff(repeated, same_x[same_row != same_x])
  if (length(copied) <= length(repeated) / 2) {
    return(problem)
  }
  group <- ifelse(same_x %in% copied, same_x, seq_along(same_x))
  merged <- select_from(problem, !duplicated(group))
  merged$weights <- as.vector(rowsum(problem$weights, group, reorder = FALSE))
  merged$basis <- independent_columns(merged$basis)
  merged
}

# For each row, the first row of its `group` that equals it.
row_groups <- function(x, group = rep(1L, nrow(x))) {
  if (is_sparse(x)) {
    x <- as.matrix(x %*% matrix(sin(seq_len(2L * ncol(x))^2), ncol = 2L))
  }
  for (j in seq_len(ncol(x))) {
    open <- which(group %in% group[duplicated(group)])
    if (length(open) == 0L) {
      break
    }
    values <- x[open, j]
    key <- as.double(group[open]) * length(group) + match(values, values)
    group[open] <- open[match(key, key)]
  }
  group
}
