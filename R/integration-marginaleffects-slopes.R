# marginaleffects takes a slope between a `low` and a `high` table, a tiny step apart. Here those
# become the ends that average_effects() uses.

# The encoded `lower` and `upper` ends of the differences between two tables, with the `scale` that
# takes each back to the tables' own step. A slope at marginaleffects' default step gets the ends
# that average_effects() uses, and is marked `rough` if those define it.
difference_ends <- function(fit, state, low, high) {
  ends <- list(lower = new_rows(fit, state, low), upper = new_rows(fit, state, high))
  ends$scale <- rep(1, nrow(low))
  ends$rough <- logical(nrow(low))
  slopes <- is_slope(low)
  variables <- list_variables(fit)
  for (v in which(variables$kind == "numeric" & variables$name %in% low[["term"]][slopes])) {
    name <- variables$name[[v]]
    limits <- range(get_variable(fit$design$model, variables[v, ]))
    steps <- as.numeric(high[[name]]) - as.numeric(low[[name]])
    default <- abs(steps / diff(as.numeric(limits)) / 1e-4 - 1) < 1e-3
    index <- which(slopes & low$term == name & default)
    if (length(index) == 0L) {
      next
    }
    middle <- low[index, , drop = FALSE]
    middle[[name]] <- middle[[name]] + steps[index] / 2
    for (limit in as.list(limits)) {
      # Rounding must not move a row off the edge of the data.
      middle[[name]][abs(as.numeric(middle[[name]] - limit)) < 1e-3 * steps[index]] <- limit
    }
    rows <- c(variable_rows(fit, state, middle, NULL), list(shares = steps[index]))
    own <- slope_ends(fit, state, rows, variables[v, ])
    ends$lower <- replace_rows(ends$lower, index, own$lower)
    ends$upper <- replace_rows(ends$upper, index, own$upper)
    ends$scale[index] <- own$shares
    ends$rough[index] <- own$rough
  }
  ends
}

is_slope <- function(table) grepl("[de]Y/[de]X", table[["contrast"]] %||% character(nrow(table)))

replace_rows <- function(rows, index, others) {
  rows$x[index, ] <- others$x
  rows$basis[index, ] <- others$basis
  if (!is.null(rows$offset)) {
    rows$offset[index] <- others$offset
  }
  rows
}

# The `high` table's values, moved so that a rough function's slopes are those across their windows.
windowed_values <- function(fit, low, high) {
  index <- which(is_slope(low$data) & !is.na(low$values[, 1L] + high$values[, 1L]))
  with_fit(fit, function(state, run) {
    if (length(index) == 0L || !any(is_rough(state$plan, seq_len(ncol(state$rows$x))))) {
      return(high$values)
    }
    tables <- lapply(list(low, high), function(table) table$data[index, , drop = FALSE])
    ends <- difference_ends(fit, state, tables[[1L]], tables[[2L]])
    at <- lapply(ends[c("lower", "upper")], function(rows) output_values(fit, state, rows, run))
    moved <- low$values[index, , drop = FALSE] + (at$upper - at$lower) * ends$scale
    high$values[index[ends$rough], ] <- moved[ends$rough, ]
    high$values
  })
}
