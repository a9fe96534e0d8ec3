# The predictions and loadings on a table of rows. marginaleffects asks for the same few tables once
# for each coefficient, so the latest are cached with the fit.

max_cached_tables <- 3L

# The `values`, with a column for each output, and the numbers of the `complete` rows. If
# `uncertain`, also the `loadings`, with a row for each output of each complete row.
predicted_table <- function(fit, newdata, uncertain) {
  state <- fit_state(fit)
  inputs <- remember(state, "input names", names(predictor_table(fit)))
  data <- new_data_frame(.subset(newdata, intersect(inputs, names(newdata))), nrow(newdata))
  key <- list(data = data, comparisons = comparisons_in(newdata), count = direction_count())
  tables <- recall(state, "tables")
  slot <- Position(function(table) identical(table[names(key)], key), tables, nomatch = 0L)
  tables <- if (slot > 0L) {
    c(tables[slot], tables[-slot])
  } else {
    pair_table(fit, rlang::duplicate(key), tables) # data.table changes columns in place.
  }
  table <- tables[[1L]]
  if (is.null(table$values) || (uncertain && is.null(table$loadings))) {
    tables[[1L]][c("values", "complete", "loadings")] <- with_run(fit$control, function(run) {
      suppressWarnings(evaluate_table(fit, state, table, uncertain, run))
    })
  }
  bytes <- function(tables) 8 * sum(lengths(lapply(tables, `[[`, "loadings")))
  store(state, "tables", utils::head(tables, max_cached_tables), bytes)[[1L]]
}

# `table` has the `data`, their `base` and the `comparisons` (see
# integration-marginaleffects-pairs.R).
evaluate_table <- function(fit, state, table, uncertain, run) {
  given <- new_rows(fit, state, table$data)
  complete <- which(given$complete %||% rep(TRUE, given$n))
  values <- matrix(NA_real_, given$n, output_count(fit))
  if (length(complete) == 0L) {
    return(list(values = values, complete = complete, loadings = matrix(0, 0L, direction_count())))
  }
  at <- function(rows) output_values(fit, state, rows, run)
  values[complete, ] <- at(given)
  lacking <- which(!(new_rows(fit, state, table$base)$complete %||% TRUE))
  table$base[lacking, ] <- table$data[lacking, , drop = FALSE]
  base <- new_rows(fit, state, table$base[complete, , drop = FALSE])
  changes <- table_changes(fit, state, table, complete)
  for (change in Filter(function(change) change$rough, changes)) {
    rise <- change$steps * change$shares * (at(change$upper) - at(change$lower))
    values[complete[change$index], ] <- at(select_from(base, change$index)) + rise
  }
  loadings <- if (uncertain) table_loadings(fit, state, base, changes, run)
  list(values = values, complete = complete, loadings = loadings)
}

# Each comparison's change from its base, if any, with the `index` of its rows among the `complete`.
table_changes <- function(fit, state, table, complete) {
  changes <- lapply(table$comparisons, function(own) {
    rows <- intersect(own$index, complete)
    data <- table$data[rows, , drop = FALSE]
    base <- table$base[rows, , drop = FALSE]
    if (!identical(data, base)) {
      c(comparison_change(fit, state, data, base, own), list(index = match(rows, complete)))
    }
  })
  Filter(Negate(is.null), changes)
}

table_loadings <- function(fit, state, base, changes, run) {
  n <- nrow(base$x)
  outputs <- output_count(fit)
  check_memory(
    8 * n * outputs * direction_count(), run, "Finding these standard errors",
    "Give a sample of the rows as `newdata`, or `vcov = FALSE`."
  )
  loadings <- output_loadings(fit, state, list(base), rep(1, n), run)
  for (change in changes) {
    index <- c(outer(change$index, n * (seq_len(outputs) - 1L), `+`))
    own <- output_loadings(fit, state, change[c("upper", "lower")], change$shares, run)
    loadings[index, ] <- loadings[index, ] + change$steps * own
  }
  loadings
}
