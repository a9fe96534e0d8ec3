# marginaleffects takes a comparison between two tables, whose rows it labels by `term` and
# `contrast`. Whichever table comes first is the base, and the other is the base plus a change. The
# change's variance is then computed directly, and does not rest on two rows' loadings cancelling.
#
# A slope's change is a tiny step along the slope of average_effects(), since a rough function has
# no derivative.

# The default `eps` of marginaleffects, as a fraction of a variable's range.
default_step <- 1e-4

# The rows of each comparison in a table, with its `term` and whether it is a `slope`.
comparisons_in <- function(newdata) {
  labels <- .subset(newdata, grep("^(term$|contrast)", names(newdata)))
  if (length(labels) < 2L) {
    return(list())
  }
  groups <- split(seq_len(nrow(newdata)), group_numbers(new_data_frame(labels, nrow(newdata))))
  lapply(unname(groups), function(index) {
    label <- vapply(labels, function(column) as.character(column[[index[[1L]]]]), "")
    slope <- any(grepl("[de]Y/[de]X", label))
    list(index = index, label = label, term = unname(label["term"]), slope = slope)
  })
}

# Puts a new `table` in front of the cached `tables`, with its `base`. The last table that had the
# same comparisons is their other side, or else is left from an earlier call and does no harm. An
# elasticity has a third table between its two, which shares their base.
pair_table <- function(fit, table, tables) {
  same <- vapply(tables, function(other) identical(other$comparisons, table$comparisons), NA)
  if (length(table$comparisons) == 0L || !any(same)) {
    return(c(list(c(table, list(base = table$data))), tables))
  }
  other <- tables[same][[1L]]
  is_near <- function(own) {
    sides <- lapply(list(table$data, other$base), function(x) x[own$index, , drop = FALSE])
    is_step(fit, sides[[1L]], sides[[2L]], own)
  }
  if (!any(vapply(table$comparisons, is_near, NA))) {
    other <- c(other[names(table)], list(base = other$data))
    tables <- c(list(other), tables[!same])
  }
  c(list(c(table, list(base = other$base))), tables)
}

# Whether `data` is no more than the default step of a slope from its `base`.
is_step <- function(fit, data, base, comparison) {
  name <- comparison$term
  if (!comparison$slope || !name %in% names(data)) {
    return(FALSE)
  }
  steps <- abs(as.double(data[[name]]) - as.double(base[[name]]))
  identical(data[names(data) != name], base[names(base) != name]) &&
    all(steps <= 1.01 * default_step * diff(training_range(fit, name)), na.rm = TRUE)
}

training_range <- function(fit, name) range(as.double(predictor_table(fit)[[name]]), na.rm = TRUE)

# The change from `base` to `data` is steps * shares * (f(upper) - f(lower)). For a `rough`
# function's slope, that defines the values of `data`.
comparison_change <- function(fit, state, data, base, comparison) {
  if (!is_step(fit, data, base, comparison)) {
    ends <- lapply(list(upper = data, lower = base), function(x) new_rows(fit, state, x))
    return(c(ends, list(shares = rep(1, nrow(data)), steps = 1, rough = FALSE)))
  }
  name <- comparison$term
  steps <- as.double(data[[name]]) - as.double(base[[name]])
  at <- as.double(base[[name]]) + steps / 2
  # Rounding must not move a row off the edge of the data, where its window is cut short.
  for (limit in training_range(fit, name)) at[abs(at - limit) < abs(steps) / 4] <- limit
  base[[name]] <- `attributes<-`(at, attributes(base[[name]]))
  variables <- list_variables(fit)
  rows <- c(variable_rows(fit, state, base, NULL), list(shares = 1))
  c(slope_ends(fit, state, rows, variables[variables$name == name, ]), list(steps = steps))
}
