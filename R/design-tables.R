# The containers that data arrive in: data frames, lists, vectors, and dense or sparse matrices.

is_sparse <- function(x) isS4(x) && inherits(x, "sparseMatrix")

is_any_matrix <- function(x) is.matrix(x) || (isS4(x) && length(dim(x)) == 2L)

is_number_matrix <- function(x) is_any_matrix(x) && (isS4(x) || is.numeric(x) || is.logical(x))

# A Matrix read from a file has no methods until its package is loaded.
load_matrix_methods <- function(x) {
  if (isS4(x)) loadNamespace("Matrix")
  invisible()
}

# Column names with the blanks filled in by position.
matrix_names <- function(x, prefix = "x") {
  fill_names(colnames(x), ncol(x), prefix)
}

fill_names <- function(names, width, prefix) {
  if (is.null(names)) {
    return(numbered_names(prefix, width))
  }
  blank <- which(is.na(names) | !nzchar(names))
  if (length(blank) > 0L) names[blank] <- paste0(prefix, blank)
  names
}

# Making 100,000 strings takes longer than a small sparse fit, so the longest set is kept.
numbered_names <- function(prefix, width) {
  known <- the$numbered_names
  if (length(known) == width && identical(known[1L], paste0(prefix, 1L))) {
    return(known)
  }
  names <- sprintf("%s%d", prefix, seq_len(width))
  if (width >= length(known)) the$numbered_names <- names
  names
}

# NULL for automatic row names.
input_row_names <- function(x) {
  if (is.data.frame(x)) {
    if (.row_names_info(x) > 0L) attr(x, "row.names")
  } else if (is_any_matrix(x)) {
    rownames(x)
  } else if (is.atomic(x) && !inherits(x, "kernridge_long")) {
    names(x)
  }
}

new_data_frame <- function(columns, n) {
  attributes(columns) <- list(
    names = as.character(names(columns)), class = "data.frame", row.names = .set_row_names(n)
  )
  columns
}

matrix_columns <- function(x) {
  if (isS4(x)) x <- as.matrix(x)
  names <- colnames(x)
  if (!is.null(rownames(x))) dimnames(x) <- NULL
  columns <- lapply(seq_len(ncol(x)), function(j) unname(x[, j]))
  names(columns) <- names
  columns
}

# A double matrix or a dgCMatrix. A clean one is returned without a copy.
as_numeric_matrix <- function(x, sparse = is_sparse(x)) {
  if (sparse) {
    return(as_sparse_matrix(x))
  }
  if (isS4(x)) x <- as.matrix(x)
  if (inherits(x, "integer64")) x <- from_integer64(x)
  if (is.object(x)) attributes(x) <- list(dim = dim(x), dimnames = dimnames(x))
  if (!is.double(x)) storage.mode(x) <- "double"
  x
}

as_sparse_matrix <- function(x) {
  if (inherits(x, "dgCMatrix")) {
    return(x)
  }
  loadNamespace("Matrix")
  if (!isS4(x)) x <- as_numeric_matrix(x)
  methods::as(methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix"), "dMatrix")
}

# As in model.frame(), a table or a time series stands for its data frame.
as_model_data <- function(x) {
  if (is.array(x) && is.object(x) && !inherits(x, c("AsIs", "integer64"))) as.data.frame(x) else x
}

# New data as list(columns, names, n, row_names). `inputs` names the variables that are wanted.
as_table <- function(x, inputs, arg, prefix = "x") {
  if (is.environment(x)) {
    x <- Filter(Negate(is.null), lapply(stats::setNames(nm = inputs), find_variable, x))
  }
  if (is.data.frame(x)) {
    n <- .row_names_info(x, 2L)
    return(list(columns = unclass(x), names = names(x), n = n, row_names = input_row_names(x)))
  }
  if (is.list(x) && !inherits(x, "POSIXlt")) {
    first <- c(which(names(x) %in% inputs), 1L)[[1L]]
    return(list(columns = x, names = names(x), n = if (length(x) > 0L) NROW(x[[first]]) else 0L))
  }
  if (is_any_matrix(x)) {
    names <- if (!is.null(colnames(x))) matrix_names(x, prefix)
    return(list(columns = matrix_columns(x), names = names, n = nrow(x), row_names = rownames(x)))
  }
  x <- standardise_column(x)
  check_is_vector(x, arg)
  if (is_one_row(x, inputs)) {
    list(columns = as.list(x), names = names(x), n = 1L)
  } else {
    list(columns = list(x), n = length(x), row_names = input_row_names(x))
  }
}

check_is_vector <- function(x, arg) {
  if (is.null(x) || !is.atomic(x) || !is.null(dim(x))) {
    abort("{.arg {arg}} must be a data frame, a matrix or a vector, not {describe_value(x)}.")
  }
}

# A bare vector is one row, unless the model has one column and the names do not include it.
is_one_row <- function(x, inputs) {
  length(inputs) > 1L || any(inputs %in% names(x))
}

# New rows for a model that was given a numeric matrix, in the same storage as that matrix.
read_new_matrix <- function(reader, x, arg) {
  if (is.atomic(x) && is.null(dim(x)) && is_plain_number(unname(x))) {
    x <- if (is_one_row(x, reader$inputs)) t(x) else as.matrix(x)
  }
  row_names <- input_row_names(x)
  if (is_number_matrix(x)) {
    names <- if (!is.null(colnames(x))) matrix_names(x, reader$prefix)
    positions <- locate_columns(reader, names, ncol(x), arg)
    x <- as_numeric_matrix(x)
    if (!identical(positions, seq_len(ncol(x)))) x <- x[, positions, drop = FALSE]
  } else {
    x <- table_to_matrix(reader, as_table(x, reader$inputs, arg, reader$prefix), arg)
  }
  list(values = list(as_numeric_matrix(x, reader$sparse)), n = nrow(x), row_names = row_names)
}

table_to_matrix <- function(reader, table, arg) {
  columns <- table$columns[locate_columns(reader, table$names, length(table$columns), arg)]
  names(columns) <- reader$inputs
  special <- which(!are_plain_numbers(columns))
  for (i in special) {
    column <- if (is.logical(columns[[i]])) columns[[i]] + 0 else columns[[i]]
    columns[[i]] <- declare_missing(conform_column(column, double(), reader$inputs[[i]]))
  }
  check_rows(columns, special, table$n, "the new data")
  bind_columns(columns, table$n, reader$inputs)
}
