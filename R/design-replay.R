# Replaying a blueprint, on the stored training rows or on new ones.

encode_model <- function(blueprint, model, finite = FALSE) {
  if (blueprint$sparse) loadNamespace("Matrix")
  encode_values(blueprint, model, model$n, finite)
}

# `x`, `fixed`, `offset` and the parts' `values` hold the complete rows, which `complete` marks
# unless all are.
encode_new <- function(blueprint, newdata, fixed = NULL) {
  load_matrix_methods(newdata)
  parts <- blueprint$parts
  read <- if (is.null(blueprint$formula)) read_new_xy else read_new_formula
  new <- read(parts, newdata, fixed)
  values <- new$values
  complete <- NULL
  finite <- all_finite(values)
  if (!finite) {
    variables <- lapply(names(values), function(name) {
      part_variables(list(values = values[[name]], reader = parts[[name]]$reader))
    })
    missing <- missing_rows(do.call(c, variables), new$n)
    if (any(missing)) {
      complete <- !missing
      values <- lapply(values, take_column_rows, which(complete))
    }
  }
  values$n <- if (is.null(complete)) new$n else sum(complete)
  check_new_levels(parts, values)
  c(
    encode_values(blueprint, values, values$n, finite),
    list(values = values, complete = complete, row_names = new$row_names, n = new$n)
  )
}

read_new_formula <- function(parts, newdata, fixed) {
  if (!is.null(fixed)) {
    abort(c(
      "{.arg fixed} is only for a model that was fitted to {.arg x} and {.arg y}.",
      i = "This model reads all of its variables from {.arg newdata}."
    ))
  }
  inputs <- parts$x$reader$inputs
  if (!is.null(parts$fixed)) inputs <- union(inputs, parts$fixed$reader$inputs)
  table <- if (is_matrix_variable(newdata, inputs, parts$x$reader)) {
    list(columns = list(newdata), n = nrow(newdata), row_names = rownames(newdata))
  } else {
    as_table(as_model_data(newdata), inputs, "newdata")
  }
  if (is.null(table$names) && length(inputs) > 0L) {
    locate_columns(list(inputs = inputs), NULL, length(table$columns), "newdata")
    table$names <- inputs
  }
  values <- list(x = read_new(parts$x$reader, table, "newdata"))
  if (!is.null(parts$fixed)) values$fixed <- read_new(parts$fixed$reader, table, "newdata")
  list(values = values, n = table$n, row_names = table$row_names)
}

# For `y ~ X`, a bare matrix is new rows of X.
is_matrix_variable <- function(newdata, inputs, reader) {
  is.matrix(newdata) && length(inputs) == 1L && length(reader$slots) == 1L &&
    NCOL(reader$prototypes[[reader$slots]]) > 1L
}

read_new_xy <- function(parts, newdata, fixed) {
  new <- read_new_input(parts$x$reader, newdata, "newdata")
  new$values <- list(x = new$values)
  if (is.null(parts$fixed)) {
    if (!is.null(fixed)) abort("{.arg fixed} was given, but the model has no fixed terms.")
    return(new)
  }
  if (is.null(fixed)) {
    abort("The model has fixed terms, so {.arg fixed} must give their values for the new rows.")
  }
  load_matrix_methods(fixed)
  terms <- read_new_input(parts$fixed$reader, fixed, "fixed")
  if (terms$n != new$n) {
    abort("{.arg fixed} has {terms$n} row{?s}, but {.arg newdata} has {new$n}.")
  }
  new$values$fixed <- terms$values
  new
}

read_new_input <- function(reader, x, arg) {
  if (isTRUE(reader$matrix)) {
    return(read_new_matrix(reader, x, arg))
  }
  table <- as_table(x, reader$inputs, arg, reader$prefix)
  list(values = read_new(reader, table, arg), n = table$n, row_names = table$row_names)
}

# The training rows' raw variables, as `newdata` for encode_new().
model_variables <- function(blueprint, model) {
  parts <- blueprint$parts
  variables <- raw_variables(parts$x$reader, model$x, model$n)
  if (is.null(blueprint$formula) || is.null(parts$fixed)) {
    return(variables)
  }
  others <- unclass(raw_variables(parts$fixed$reader, model$fixed, model$n))
  new_data_frame(c(unclass(variables), others[!names(others) %in% names(variables)]), model$n)
}

# The `fixed` that goes with model_variables(): NULL unless it was given beside `x` and `y`.
model_fixed <- function(blueprint, model) {
  if (is.null(blueprint$formula) && !is.null(blueprint$parts$fixed)) {
    raw_variables(blueprint$parts$fixed$reader, model$fixed, model$n)
  }
}

raw_variables <- function(reader, values, n) {
  if (isTRUE(reader$matrix)) values[[1L]] else new_data_frame(values[reader$slots], n)
}
