# The predictions and loadings on a table of rows. marginaleffects asks for the same few tables once
# for each coefficient, so the latest are cached with the fit.

max_cached_tables <- 3L

# The `values`, with a column for each output, and the numbers of the `complete` rows. If
# `uncertain`, also the `loadings`, with a row for each output of each complete row.
predicted_table <- function(fit, newdata, uncertain) {
  state <- fit_state(fit)
  state$inputs <- state$inputs %||% names(predictor_table(fit))
  key <- list(.subset(newdata, intersect(state$inputs, names(newdata))), direction_count())
  slot <- Position(function(table) identical(table$key, key), state$tables, nomatch = 0L)
  table <- if (slot > 0L) state$tables[[slot]]
  if (is.null(table) || (uncertain && is.null(table$loadings))) {
    key <- rlang::duplicate(key) # data.table changes columns in place.
    data <- new_data_frame(key[[1L]], nrow(newdata))
    table <- with_run(fit$control, function(run) evaluate_table(fit, state, data, uncertain, run))
    table$key <- key
    others <- state$tables[seq_along(state$tables) != slot]
    cache_in_state(state, "tables", utils::head(c(list(table), others), max_cached_tables))
  }
  table
}

evaluate_table <- function(fit, state, data, uncertain, run) {
  given <- new_rows(fit, state, data)
  complete <- which(given$complete %||% rep(TRUE, nrow(data)))
  values <- matrix(NA_real_, nrow(data), output_count(fit))
  if (length(complete) == 0L) {
    return(list(values = values, complete = complete, loadings = matrix(0, 0L, direction_count())))
  }
  parts <- suppressWarnings(slope_windows(fit, state, data[complete, , drop = FALSE]))
  at <- function(rows) output_values(fit, state, rows, run)
  rows <- suppressWarnings(new_rows(fit, state, parts$data))
  values[complete, ] <- at(given)
  for (window in Filter(function(window) window$rough, parts$windows)) {
    change <- window$scale * (at(window$upper) - at(window$lower))
    values[complete[window$index], ] <- at(select_from(rows, window$index)) + change
  }
  loadings <- if (uncertain) table_loadings(fit, state, rows, parts$windows, run)
  list(values = values, complete = complete, loadings = loadings)
}

table_loadings <- function(fit, state, rows, windows, run) {
  n <- nrow(rows$x)
  outputs <- output_count(fit)
  check_memory(
    8 * n * outputs * direction_count(), run, "Finding these standard errors",
    "Give a sample of the rows as `newdata`, or `vcov = FALSE`."
  )
  directions <- posterior_directions(fit, state, run)
  places <- function(index) c(outer(index, n * (seq_len(outputs) - 1L), `+`))
  loadings <- matrix(0, n * outputs, direction_count())
  for (index in map_outputs(fit, n, identity)) {
    own <- row_loadings(fit, state, directions, select_from(rows, index), run)
    check_determined(own$finite)
    loadings[places(index), ] <- own$loadings
  }
  for (window in windows) {
    for (some in map_outputs(fit, length(window$index), identity)) {
      ends <- stack_parts(lapply(window[c("upper", "lower")], select_from, some))
      shares <- diag(window$scale[some], length(some))
      sums <- posterior_sums(fit, state, ends, rbind(shares, -shares), run)
      check_determined(sums$finite)
      index <- places(window$index[some])
      loadings[index, ] <- loadings[index, ] + sum_loadings(directions, sums, run)
    }
  }
  loadings
}

check_determined <- function(finite) {
  if (!all(finite)) {
    abort(c(
      "The data don't determine some of these estimates, so they have no finite standard errors.",
      i = "Refit with a positive {.arg lambda}, or give {.code vcov = FALSE}."
    ))
  }
}
