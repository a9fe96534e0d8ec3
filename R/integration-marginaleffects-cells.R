# The posterior of what a marginaleffects call depends on, as loadings on independent directions.
#
# The call's tables (one for predictions; low, high and perhaps observed values for comparisons)
# have matching rows. Those are grouped into cells that the result sees only through their means. A
# cell has a quantity for each side and output, where the first side is the first table's mean and
# the others are differences from it, and an output is a response or a class. Moving all rows of a
# cell by a draw of its quantities then moves the result as a draw from the posterior would.

posterior_directions <- function(fit, request, variables) {
  layout <- cell_layout(request, variables)
  count <- layout$count * layout$block
  if (layout$needs_all && count > max_quantities()) {
    abort(c(
      "This average depends on {format_count(count)} separate predictions, and the limit for
       standard errors is {format_count(max_quantities())}.",
      i = "Raise {.code options(kernridge.max_quantities = )}, use fewer rows, or give
           {.code vcov = FALSE}."
    ))
  }
  layout$loadings <- with_fit(fit, function(state, run) {
    covariance <- function(cells) cell_covariance(fit, state, request$tables, layout, cells, run)
    direction_loadings(covariance, layout$count, layout$block, max_quantities(), run)
  })
  layout
}

# The change in one table's values when the directions move by `nudge`.
direction_shifts <- function(directions, table, nudge) {
  sides <- directions$sides
  moved <- matrix(directions$loadings %*% nudge, nrow(sides$reach))
  shifts <- t(matrix(crossprod(sides$reach[, table], moved), directions$outputs))
  rbind(shifts, 0)[replace(directions$cell, is.na(directions$cell), nrow(shifts) + 1L), ]
}

# For each row, its `cell` or NA, and its `share` of that cell's mean. `needs_all` says that the
# result combines the cells.
cell_layout <- function(request, variables) {
  tables <- request$tables
  data <- tables[[1L]]$data
  kind <- comparison_kind(request, variables)
  pooled <- kind$averaged || !isFALSE(request$by %||% FALSE)
  keys <- if (pooled && kind$of_means) grouping_columns(request, names(variables))
  used <- Reduce(`&`, lapply(tables, function(table) !is.na(table$values[, 1L])))
  used <- used & !(data[["rowid"]] %||% 1) < 0 # Negative ids mark rows that only pad the levels.
  weights <- if (!is.null(keys)) data[["marginaleffects_wts_internal"]]
  weights <- weights %||% rep(1, nrow(data))
  used <- used & weights != 0
  cell <- share <- rep(NA_integer_, nrow(data))
  cell[used] <- if (is.null(keys)) seq_len(sum(used)) else group_numbers(keys[used, , drop = FALSE])
  share[used] <- weights[used] / rowsum(weights[used], cell[used])[cell[used]]
  sides <- new_sides(length(tables), kind$of_differences)
  outputs <- ncol(tables[[1L]]$values)
  list(
    cell = cell,
    share = share,
    count = max(0L, cell, na.rm = TRUE),
    sides = sides,
    outputs = outputs,
    block = nrow(sides$reach) * outputs,
    needs_all = pooled && is.null(keys)
  )
}

comparison_kind <- function(request, variables) {
  if (length(request$tables) == 1L) {
    linear <- vapply(list(NULL, mean, sum), identical, NA, request$byfun)
    return(list(averaged = FALSE, of_means = any(linear), of_differences = FALSE))
  }
  name <- variables[[1L]]$comparison
  if (!is.character(name)) {
    # A custom function may do anything with the rows.
    return(list(averaged = TRUE, of_means = FALSE, of_differences = FALSE))
  }
  of_differences <- grepl("^(difference|dydx)", name)
  list(
    averaged = grepl("avg", name, fixed = TRUE),
    of_means = of_differences || grepl("^(ratio|lnratio|lnor|lift)avg", name),
    of_differences = of_differences
  )
}

# A data frame of what tells the averages apart, or NULL if that is not known. In a comparison's
# tables, the `focal` variables no longer have the values that the rows are grouped by.
grouping_columns <- function(request, focal) {
  data <- request$tables[[1L]]$data
  by <- if (is.data.frame(request$by)) names(request$by) else as.character(request$by)
  keys <- data[names(data) %in% by | grepl("^(term$|contrast$|contrast_)", names(data))]
  changed <- intersect(by, focal)
  if (length(changed) > 0L) {
    index <- match(data$rowid, request$original[["rowid"]])
    if (anyNA(index) || anyDuplicated(request$original[["rowid"]]) > 0L) {
      return(NULL)
    }
    keys[changed] <- request$original[index, changed, drop = FALSE]
  }
  keys
}

# With a row for each side: `reach` says which tables it moves, and `signs` make it from the means
# of the tables and then of the two ends of their difference (see difference_ends()).
new_sides <- function(tables, of_differences) {
  reach <- diag(tables)
  signs <- diag(1, tables, tables + 2L)
  reach[1L, ] <- 1
  signs[-1L, 1L] <- -1
  if (tables > 1L) {
    signs[2L, ] <- c(numeric(tables), -1, 1)
  }
  kept <- if (of_differences) 2L else seq_len(tables)
  list(signs = signs[kept, , drop = FALSE], reach = reach[kept, , drop = FALSE])
}

cell_covariance <- function(fit, state, tables, layout, cells, run) {
  index <- which(layout$cell %in% cells)
  data <- lapply(tables, function(table) table$data[index, , drop = FALSE])
  signs <- layout$sides$signs
  used <- colSums(signs != 0) > 0L
  parts <- vector("list", ncol(signs))
  shares <- matrix(layout$share[index], length(index), ncol(signs))
  for (table in which(used[seq_along(data)])) {
    parts[[table]] <- new_rows(fit, state, data[[table]])
  }
  if (length(data) > 1L) {
    ends <- difference_ends(fit, state, data[[1L]], data[[2L]])
    parts[length(data) + 1:2] <- ends[c("lower", "upper")]
    shares[, length(data) + 1:2] <- layout$share[index] * ends$scale
  }
  means <- list(
    parts = parts[used],
    shares = shares[, used, drop = FALSE],
    cell = match(layout$cell[index], cells)
  )
  covariance <- means_covariance(fit, state, means, signs[, used, drop = FALSE], run)
  # marginaleffects would drop such an estimate, and give the others' standard errors out of line.
  if (!all_finite(covariance)) {
    abort(c(
      "The data don't determine some of these estimates, so they have no finite standard errors.",
      i = "Refit with a positive {.arg lambda}, or give {.code vcov = FALSE}."
    ))
  }
  covariance
}
