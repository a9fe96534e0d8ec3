# The types of column, and how a new column is brought to the type it had in training.

is_plain_number <- function(x) are_plain_numbers(list(x))

is_categorical <- function(x) {
  is.factor(x) || is.character(x) || (is.logical(x) && is.null(dim(x)))
}

new_factor <- function(codes, levels, class = "factor") {
  attr(codes, "levels") <- levels
  class(codes) <- class
  codes
}

# Worded to follow "holds" in a message. NA for a column that cannot be encoded.
column_type <- function(x) {
  if (!typeof(x) %in% c("double", "integer", "logical", "character") || length(dim(x)) > 2L) {
    NA_character_
  } else if (is.factor(x) || is.character(x)) {
    if (is.null(dim(x))) "text or a factor" else NA_character_
  } else if (inherits(x, "Date")) {
    "dates"
  } else if (inherits(x, "POSIXct")) {
    "date-times"
  } else if (inherits(x, "difftime")) {
    "time differences"
  } else if (is_categorical(x)) {
    "logical values"
  } else {
    "numbers"
  }
}

check_encodable <- function(x, name) {
  if (is.na(column_type(x))) {
    found <- if (is.object(x) && !inherits(x, "AsIs")) class(x)[[1L]] else typeof(x)
    if (is.array(x)) found <- paste(found, "array")
    abort(c(
      "Column {.field {as_utf8(name)}} has type {.cls {found}}, which can't be used in a model.",
      i = if (isS4(x)) {
        "Pass a sparse matrix as {.arg x} in {.code kernridge(x, y)}."
      } else {
        "Convert it to numbers or a factor, or leave it out."
      }
    ))
  }
}

# Removes the representations whose underlying vector is not the value.
standardise_column <- function(x) {
  if (is.null(attributes(x))) {
    x
  } else if (inherits(x, "POSIXlt")) {
    as.POSIXct(x)
  } else if (inherits(x, "integer64")) {
    from_integer64(x)
  } else if (length(dim(x)) == 1L) {
    c(x)
  } else if (is.matrix(x) && ncol(x) == 1L && is.character(x)) {
    as.vector(x)
  } else {
    x
  }
}

# Past 2^53 a double is rounded, which would merge ids, so those keep their digits as names.
from_integer64 <- function(x) {
  if (!requireNamespace("bit64", quietly = TRUE)) {
    abort("Install the {.pkg bit64} package to use {.cls integer64} columns.")
  }
  values <- as.vector(suppressWarnings(as.double(x)))
  dim(values) <- dim(x)
  if (is.null(dim(x)) && any(abs(values) >= 2^53, na.rm = TRUE)) {
    names(values) <- as.character(x)
    class(values) <- "kernridge_long"
  }
  values
}

#' @export
`[.kernridge_long` <- function(x, ...) structure(NextMethod(), class = class(x))

# A class may have its own is.na(), as SPSS's missing codes do. Those values become plain NA.
declare_missing <- function(x) {
  if (!is.object(x) || is.factor(x) || !is.atomic(x)) {
    return(x)
  }
  missing <- is.na(x)
  if (!any(missing) || length(missing) != length(unclass(x))) {
    return(x)
  }
  `oldClass<-`(replace(unclass(x), missing, NA), oldClass(x))
}

take_rows <- function(x, rows) if (length(dim(x)) == 2L) x[rows, , drop = FALSE] else x[rows]

take_column_rows <- function(columns, rows) if (!is.null(columns)) lapply(columns, take_rows, rows)

# `prototype` is the training column with no rows.
conform_column <- function(x, prototype, name) {
  x <- standardise_column(x)
  type <- column_type(prototype)
  if (is.na(type)) {
    return(x)
  }
  if (is.logical(x) && all(is.na(x))) {
    x <- take_rows(prototype, rep(NA_integer_, NROW(x)))
  }
  if (!identical(column_type(x), type)) abort_changed_type(x, type, name)
  switch(type,
    "text or a factor" = conform_levels(x, prototype),
    "numbers" = conform_numbers(x, prototype, name),
    "date-times" = `attr<-`(x, "tzone", attr(prototype, "tzone")),
    "time differences" = as.difftime(as.double(x, units(prototype)), units = units(prototype)),
    x
  )
}

abort_changed_type <- function(x, type, name) {
  check_encodable(x, name)
  abort(c(
    "Column {.field {as_utf8(name)}} holds {column_type(x)}, but held {type} in training.",
    i = if (type == "numbers" && is.character(x)) {
      "If these are numbers read as text, convert them with {.code as.numeric()}."
    } else {
      "Convert it to the type that it had in training."
    }
  ))
}

# The training levels come first, so a transform that reads a factor's codes sees the same ones.
conform_levels <- function(x, prototype) {
  if (!is.factor(prototype)) {
    return(if (is.factor(x)) as.character(x) else x)
  }
  known <- levels(prototype)
  if (identical(levels(x), known) && identical(class(x), class(prototype)) && !anyNA(known)) {
    return(x)
  }
  text <- if (is.factor(x)) as.character(x) else as.vector(unclass(x))
  levels <- c(known, unique(text[!is.na(text) & is.na(match_text(text, known))]))
  new_factor(match_text(text, levels), levels, class(prototype))
}

conform_numbers <- function(x, prototype, name) {
  if (NCOL(x) != NCOL(prototype)) {
    abort(
      "{.field {as_utf8(name)}} has {NCOL(x)} column{?s}, but had {NCOL(prototype)} in training."
    )
  }
  if (NCOL(x) > 1L && !is.null(colnames(x)) && !is.null(colnames(prototype))) {
    positions <- match_columns(matrix_names(prototype), matrix_names(x), name)
    return(x[, positions, drop = FALSE])
  }
  # factor() spells 100000L and 100000 differently.
  if (is_plain_number(x) && typeof(x) != typeof(prototype)) {
    whole <- is.integer(prototype) && all(x == round(x) & abs(x) < 2^31, na.rm = TRUE)
    x <- if (whole) as.integer(x) else as.double(x)
  }
  x
}
