# The posterior of what a marginaleffects call depends on, as loadings on independent directions.
#
# The call's tables (one for predictions; low, high and perhaps observed values for comparisons)
# have matching rows. Those are grouped into cells that the result sees only through their means. A
# cell has a quantity for each side and output, where the first side is the first table's mean and
# the others are differences from it, and an output is a response or a class. Moving all rows of a
# cell by a draw of its quantities then moves the result as a draw from the posterior would.

# With too many quantities, about this many keep their exact covariances with all the others.
pivot_quantities <- 48L
# What they leave unexplained in a cell goes to one of a few sets of directions that cells share.
spare_directions <- 16L

most_directions <- function(fit) {
  block <- 3L * ncol(fit$fitted)
  max(max_quantities(), pivot_quantities + spare_directions + 2L * block)
}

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
    if (layout$count == 0L) {
      matrix(0, 0L, 1L)
    } else if (count <= max_quantities()) {
      direction_root(covariance(seq_len(layout$count)))$root
    } else {
      partial_loadings(covariance, layout, run)
    }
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
  means_covariance(fit, state, means, signs[, used, drop = FALSE], run)
}

# root root' = covariance, with no more columns than matter, and root = covariance %*% inverse.
# Correlations are factored, because a slope's step is tiny beside a prediction.
direction_root <- function(covariance) {
  errors <- sqrt(pmax(diag(covariance), 0))
  usable <- is.finite(errors) & errors > 0
  root <- inverse <- matrix(ifelse(is.finite(errors), 0, NaN), length(errors), 1L)
  if (any(usable)) {
    errors <- errors[usable]
    parts <- eigen(covariance[usable, usable] / outer(errors, errors), symmetric = TRUE)
    kept <- parts$values > 1e-9
    vectors <- parts$vectors[, kept, drop = FALSE]
    sizes <- by_column(sqrt(parts$values[kept]), nrow(vectors))
    root <- root[, rep(1L, sum(kept)), drop = FALSE]
    inverse <- array(0, dim(root))
    root[usable, ] <- errors * vectors * sizes
    inverse[usable, ] <- vectors / errors / sizes
  }
  list(root = root, inverse = inverse)
}

# Loadings that are exact within each cell, and between any cell and a sample of them.
partial_loadings <- function(covariance, layout, run) {
  block <- layout$block
  pivots <- private_rows(layout$count, ceiling(pivot_quantities / block))
  own <- seq_len(length(pivots) * block)
  inverse <- direction_root(covariance(pivots))$inverse
  sets <- ceiling(spare_directions / block)
  loadings <- matrix(0, layout$count * block, ncol(inverse) + sets * block)
  quantities <- function(cells) rep((cells - 1L) * block, each = block) + seq_len(block)
  # Random signs keep the cells that share directions from moving together.
  draws <- cpp_private_sample(layout$count, layout$count)
  others <- setdiff(seq_len(layout$count), pivots)
  unexplained <- 0
  for (part in row_runs(length(others), 200 / block)) {
    cells <- c(pivots, others[part])
    joint <- covariance(cells)
    shared <- times(joint[, own, drop = FALSE], inverse, run)
    loadings[quantities(cells), seq_len(ncol(inverse))] <- shared
    left <- joint - tcross(shared, shared, run)
    unexplained <- max(unexplained, diag(left) / diag(joint), na.rm = TRUE)
    for (i in seq_along(cells)) {
      root <- direction_root(left[quantities(i), quantities(i), drop = FALSE])$root
      draw <- draws[[cells[[i]]]]
      columns <- ncol(inverse) + draw %/% 2L %% sets * block + seq_len(ncol(root))
      loadings[quantities(cells[[i]]), columns] <- (-1)^draw * root
    }
  }
  if (unexplained > 1e-4) {
    inform(
      class = "kernridge_message_covariance",
      c(
        "Covariances between these estimates are approximate, which affects {.arg hypothesis} and
         {.fn vcov}. Each row's own standard error is exact.",
        i = "Average with {.arg by}, or raise {.code options(kernridge.max_quantities = )}."
      )
    )
  }
  loadings
}
