# The response: a double matrix with a column for each response, or a factor.

# Returns list(names, levels), with NULL levels for a numeric response.
plan_response <- function(part) {
  y <- part$values[[1L]]
  name <- as_utf8(names(part$values)[[1L]])
  if (inherits(part$reader$prototypes[[1L]], "Surv")) {
    abort("The response {.field {name}} is censored, which is not supported.")
  }
  if (is_categorical(y)) {
    return(list(names = name, levels = observed_levels(y)))
  }
  if (NCOL(y) == 0L) abort("The response {.field {name}} has no columns.")
  list(names = if (NCOL(y) == 1L) name else response_names(y, part$spec$calls))
}

# cbind() names only the arguments that are bare names.
response_names <- function(y, calls) {
  names <- colnames(y) %||% character(ncol(y))
  call <- if (length(calls) == 1L) calls[[1L]]
  if (!is.null(call) && call_name(call) == "cbind" && length(call) == ncol(y) + 1L) {
    blank <- !nzchar(names)
    names[blank] <- vapply(as.list(call)[-1L][blank], deparse_label, "")
  }
  make.unique(as_utf8(fill_names(names, ncol(y), "y")))
}

# Missing values stay missing, and classes without training rows come last.
encode_y <- function(y, layout) {
  names <- layout$names
  if (!is.null(layout$levels)) {
    new <- is.na(level_codes(y, layout$levels)) & !is.na(y)
    levels <- c(layout$levels, unique(as.character(y[new])))
    return(new_factor(level_codes(y, levels), levels))
  }
  n <- NROW(y)
  y <- as.double(unclass(y))
  dim(y) <- c(n, length(names))
  if (length(names) > 1L) dimnames(y) <- list(NULL, names)
  if (any(is.infinite(y))) abort_not_finite(replace(y, is.na(y), 0), names)
  y
}

# The `y` of the x, y interface as a named list of one vector or matrix.
response_column <- function(y) {
  load_matrix_methods(y)
  if (is.null(y)) abort("{.arg y} is missing. Supply the response.")
  if (isS4(y) && is_any_matrix(y)) y <- as.matrix(y)
  if (is.data.frame(y) && length(y) == 1L) {
    return(stats::setNames(list(y[[1L]]), fill_names(names(y), 1L, "y")))
  }
  if (is.data.frame(y)) y <- bind_responses(y)
  if (is.logical(y) && identical(dim(y)[-1L], 1L)) y <- as.vector(y)
  list(y = y)
}

bind_responses <- function(y) {
  columns <- lapply(lapply(y, standardise_column), declare_missing)
  numeric <- vapply(columns, function(x) is.numeric(x) && NCOL(x) == 1L, NA)
  if (!all(numeric)) {
    abort("Column {.field {names(y)[!numeric][[1L]]}} of {.arg y} must be numeric.")
  }
  bind_columns(columns, nrow(y), names(y))
}

# The response for every new row. For the x, y interface, `newdata` is the new `y` itself.
encode_response <- function(blueprint, newdata) {
  part <- blueprint$parts$y
  table <- if (is.null(blueprint$formula)) {
    columns <- response_column(newdata)
    list(columns = columns, n = NROW(columns[[1L]]))
  } else {
    as_table(newdata, part$reader$inputs, "newdata")
  }
  encode_y(read_new(part$reader, table, "newdata")[[1L]], part$layout)
}
