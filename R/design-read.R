# Reading variables. The kernel's inputs, the fixed terms and the response are each a "part":
#   values  a named list of columns: the model's variables, then the raw variables that only
#           transforms read. A numeric matrix given as `x` or `fixed` is a single entry.
#   reader  what read_new() needs to get the same values from new data
#   spec    the terms, which index the values

# `n` is NULL for the response, which sets the number of rows. Columns of `data` are taken as they
# are, so a very wide `.` costs nothing, and model.frame() finds or computes the other variables.
read_part <- function(spec, data, env, n = NULL) {
  check_unambiguous(spec$names, names(data), "data")
  positions <- match_text(spec$names, names(data))
  values <- c(.subset(data %||% list(), positions), vector("list", length(spec$calls)))
  names(values) <- c(spec$names, names(spec$calls))
  others <- c(lapply(spec$names[is.na(positions)], as.name), unname(spec$calls))
  if (length(others) == 0L) {
    return(new_part(values, spec, n))
  }
  sources <- lapply(others, named_values, data, env)
  is_call <- seq_along(others) > sum(is.na(positions))
  for (name in others[!is_call & lengths(sources) == 0L]) abort_not_found(as.character(name))
  frame <- evaluate_variables(others, c(do.call(c, sources), data), env)
  values[c(is.na(positions), rep(TRUE, length(spec$calls)))] <- unclass(frame)
  predvars <- as.list(attr(attr(frame, "terms"), "predvars"))[-1L]
  add_transforms(new_part(values, spec, n), predvars[is_call], sources[is_call], names(data), env)
}

evaluate_variables <- function(variables, data, env) {
  terms <- stats::terms.formula(~1)
  attr(terms, "variables") <- as.call(c(quote(list), variables))
  environment(terms) <- env
  explain_errors(
    stats::model.frame(terms, data[can_be_symbols(names(data))], na.action = NULL),
    sprintf("Can't compute %s.", toString(sprintf("`%s`", lapply(variables, deparse_label)), 200L))
  )
}

# The values that an expression names, from the data or else from its environment.
named_values <- function(expr, data, env) {
  names <- as.character(free_names(expr)$variables)
  check_unambiguous(names, names(data), "data")
  values <- lapply(names, function(name) data[[name]] %||% find_variable(name, env))
  names(values) <- names
  lapply(values[!vapply(values, is.null, NA)], standardise_column)
}

# Raw variables that only transforms read may be missing without the row being so.
part_variables <- function(part) part$values[seq_len(part$reader$n_variables)]

new_part <- function(values, spec, n = NULL) {
  special <- which(!are_plain_numbers(values))
  prototypes <- vector("list", length(values))
  for (i in special) {
    values[i] <- list(declare_missing(standardise_column(values[[i]])))
    check_encodable(values[[i]], names(values)[[i]])
    prototypes[[i]] <- take_rows(values[[i]], 0L)
  }
  n <- n %||% NROW(values[[1L]])
  check_rows(values, special, n, "the response")
  reader <- list(
    inputs = spec$names, slots = seq_along(spec$names), n_variables = length(values),
    prototypes = prototypes
  )
  list(values = values, reader = reader, spec = spec, special = special, n = n)
}

# `special` says which columns may be something other than a vector.
check_rows <- function(columns, special, n, reference) {
  rows <- lengths(columns, use.names = FALSE)
  for (i in special) rows[[i]] <- NROW(columns[[i]])
  if (any(rows != n)) {
    wrong <- which.max(rows != n) # nolint: object_usage_linter.
    abort(c(
      "{.field {names(columns)[[wrong]]}} has {rows[[wrong]]} row{?s}, but {reference} has {n}.",
      i = "Every variable needs one value for each row."
    ))
  }
}

abort_not_found <- function(name) {
  abort(c(
    "Can't find {.field {as_utf8(name)}} in {.arg data} or in the formula's environment.",
    i = "Check its spelling, or add the column to {.arg data}."
  ))
}

check_unambiguous <- function(wanted, available, arg) {
  if (anyDuplicated.default(available) == 0L) {
    return()
  }
  repeated <- intersect(wanted, available[duplicated(available)])
  if (length(repeated) > 0L) {
    abort(c(
      "{.arg {arg}} has more than one column named {.field {as_utf8(repeated[[1L]])}}.",
      i = "Give the columns distinct names."
    ))
  }
}

# A source with a value for each row must come with new data; any other is a constant to keep.
add_transforms <- function(part, predvars, sources, data_names, env) {
  if (length(sources) == 0L) {
    return(part)
  }
  reader <- part$reader
  inputs <- constants <- list()
  for (i in seq_along(sources)) {
    by_row <- vapply(sources[[i]], function(x) NROW(x) == part$n && !is.environment(x), NA)
    in_data <- names(sources[[i]]) %in% data_names
    if (part$n == 1L && any(in_data)) by_row <- by_row & in_data # Or a scalar would be a column.
    given <- sources[[i]][!by_row & in_data]
    slot <- length(part$spec$names) + i
    scope <- if (length(given) > 0L) list2env(given, parent = env) else env
    transform <- learn_transform(
      part$spec$calls[[i]], predvars[[i]], part$values[[slot]], sources[[i]][by_row], scope
    )
    reader$transforms[[i]] <- c(transform, list(slot = slot, label = names(part$values)[[slot]]))
    inputs[transform$reads] <- sources[[i]][by_row]
    if (transform$replayable) constants[names(given)] <- given
  }
  replayable <- vapply(reader$transforms, `[[`, NA, "replayable")
  calls <- part$spec$calls
  calls[!replayable] <- lapply(calls[!replayable], without_variables)
  reader$env <- capture_environment(c(calls, part$spec$indirect), env, names(inputs), constants)
  part$reader <- reader
  add_inputs(part, inputs)
}

# Keeps the raw variables that transforms read, and their types.
add_inputs <- function(part, inputs) {
  reader <- part$reader
  extra <- inputs[!names(inputs) %in% reader$inputs]
  reader$inputs <- c(reader$inputs, names(extra))
  reader$slots <- c(reader$slots, length(part$values) + seq_along(extra))
  reader$prototypes <- c(reader$prototypes, vector("list", length(extra)))
  reader$prototypes[reader$slots[match(names(inputs), reader$inputs)]] <-
    lapply(inputs, take_rows, 0L)
  part$values <- c(part$values, extra)
  part$reader <- reader
  part
}

# Keeps the functions of a call that will not be replayed, for update(), but none of its data.
without_variables <- function(call) {
  call("function", as.pairlist(sapply(all.vars(call), function(name) NULL, simplify = FALSE)), call)
}

# A part's values for new rows. `table` comes from as_table().
read_new <- function(reader, table, arg) {
  positions <- locate_columns(reader, table$names, length(table$columns), arg)
  values <- vector("list", length(reader$prototypes))
  values[reader$slots] <- .subset(table$columns, positions)
  labels <- character(length(values))
  labels[reader$slots] <- reader$inputs
  typed <- !vapply(reader$prototypes, is.null, NA)
  special <- reader$slots[typed[reader$slots] | !are_plain_numbers(values[reader$slots])]
  for (i in special) values[[i]] <- conform_value(values[[i]], reader, i, labels[[i]])
  names(values) <- labels
  inputs <- values[reader$slots]
  check_rows(inputs, match(special, reader$slots), table$n, "the new data")

  for (transform in reader$transforms) {
    label <- transform$label
    value <- replay_transform(transform, inputs[transform$reads], reader$env, table$n, label)
    if (isTRUE(transform$lists_levels) && anyNA(value)) {
      value <- add_unlisted_levels(value, inputs[transform$reads], table$n)
    }
    values[[transform$slot]] <- conform_value(value, reader, transform$slot, label)
    names(values)[[transform$slot]] <- label
    check_rows(values[transform$slot], 1L, table$n, "the new data")
  }
  classed <- intersect(which(!are_plain_numbers(values)), seq_len(reader$n_variables))
  values[classed] <- lapply(values[classed], declare_missing)
  values
}

# An id, and a variable that only factor() reads, may come as text, a factor or numbers.
conform_value <- function(x, reader, slot, name) {
  x <- standardise_column(x)
  prototype <- reader$prototypes[[slot]] %||% double()
  retyped <- !identical(column_type(x), column_type(prototype))
  if (slot %in% reader$id_slots || (retyped && is_label_input(reader, slot, name))) {
    check_encodable(x, name)
    return(x)
  }
  conform_column(x, prototype, name)
}

is_label_input <- function(reader, slot, name) {
  readers <- Filter(function(transform) name %in% transform$reads, reader$transforms)
  calls <- lapply(readers, `[[`, "call")
  slot > reader$n_variables && all(vapply(calls, reads_as_label, NA, name))
}

# By name, unless the training input or the new one has no names.
locate_columns <- function(reader, names, width, arg) {
  if (!is.null(names) && !isTRUE(reader$unnamed)) {
    return(match_columns(reader$inputs, names, arg))
  }
  if (!is.null(names) && all(reader$inputs %in% names) && width == length(reader$inputs)) {
    return(match(reader$inputs, names))
  }
  wanted <- length(reader$inputs)
  if (width != wanted && wanted > 0L) {
    abort(c(
      "{.arg {arg}} has {width} column{?s}, but the model needs {wanted}.",
      i = "Without names on both sides, columns are matched by position."
    ))
  }
  seq_len(wanted)
}

match_columns <- function(wanted, available, arg) {
  if (identical(wanted, available)) {
    return(seq_along(wanted))
  }
  positions <- match_text(wanted, available)
  if (anyNA(positions)) {
    absent <- as_utf8(wanted[is.na(positions)]) # nolint: object_usage_linter.
    abort(c(
      "{.arg {arg}} is missing {length(absent)} column{?s}: {.field {utils::head(absent, 10L)}}.",
      i = "It needs every variable that the model was fitted with, under the same name."
    ))
  }
  check_unambiguous(wanted, available, arg)
  if (anyDuplicated.default(wanted) > 0L) {
    abort(c(
      "The training data had more than one column named {.field {wanted[anyDuplicated(wanted)]}}.",
      i = "Give {.arg {arg}} the same column names in the same order."
    ))
  }
  positions
}
