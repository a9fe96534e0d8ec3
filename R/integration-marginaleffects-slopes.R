# A rough function has no derivative, so average_effects() takes its slope across a window.
# marginaleffects takes a tiny step instead. A row at either end of that step from a training value
# is therefore placed on the line that has the window's slope. A smooth function keeps its values,
# and only its loadings come from its narrow window.

# The default `eps` of marginaleffects, as a fraction of a variable's range.
default_step <- 1e-4

# The complete rows `data`, moved back to those training values, and a list of `windows`. Each has
# the `index` of its rows, their `lower` and `upper` ends, the `scale` of their difference, and
# whether the function is `rough`.
slope_windows <- function(fit, state, data) {
  windows <- list()
  variables <- list_variables(fit)
  training <- predictor_table(fit)
  for (v in which(variables$kind == "numeric" & variables$name %in% names(training))) {
    name <- variables$name[[v]]
    if (!is_plain_number(training[[name]])) next
    middles <- step_middles(data[[name]], sort(unique(training[[name]])))
    index <- which(!is.na(middles))
    if (length(index) == 0L) next
    middle <- data[index, , drop = FALSE]
    middle[[name]] <- middles[index]
    rows <- variable_rows(fit, state, middle, NULL)
    rows$shares <- data[[name]][index] - middles[index]
    ends <- slope_ends(fit, state, rows, variables[v, ])
    data[[name]][index] <- middles[index]
    window <- c(ends[c("lower", "upper", "rough")], list(index = index, scale = ends$shares))
    windows <- c(windows, list(window))
  }
  list(data = data, windows = windows)
}

# For each of `x`, the one of the sorted `values` that is half a step away, or NA.
step_middles <- function(x, values) {
  half <- default_step * diff(range(values)) / 2
  tolerance <- 1e-6 * half + 4 * .Machine$double.eps * max(abs(values))
  value_at <- function(x) {
    below <- c(NA, values)[findInterval(x + tolerance, values) + 1L]
    replace(below, abs(below - x) > tolerance, NA)
  }
  above <- value_at(x + half)
  below <- value_at(x - half)
  ifelse(is.na(value_at(x)) & xor(is.na(above), is.na(below)), pmin(above, below, na.rm = TRUE), NA)
}
