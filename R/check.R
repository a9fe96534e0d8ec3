# Argument checks. Each names the argument, what it must be and what it was.

check_number <- function(x, min = -Inf, max = Inf, exclusive = FALSE, whole = FALSE,
                         allow_null = FALSE, allow_vector = FALSE, arg = deparse(substitute(x))) {
  if (is.null(x) && allow_null) {
    return(invisible(x))
  }
  sized <- length(x) == 1L | (allow_vector & length(x) > 0L)
  if (is.numeric(x) && sized) {
    valid <- is.finite(x) & x <= max & (if (exclusive) x > min else x >= min)
    if (whole) valid <- valid & x == round(x)
    if (all(valid)) {
      return(invisible(x))
    }
    force(arg)
    x <- x[!valid][1L]
  }
  wanted <- describe_numbers(min, max, exclusive, whole, allow_vector)
  if (allow_null) wanted <- paste(wanted, "or NULL")
  abort("{.arg {arg}} must be {wanted}, not {describe_value(x)}.")
}

check_flag <- function(x, arg = deparse(substitute(x))) {
  if (!is.logical(x) || length(x) != 1L || is.na(x)) {
    abort("{.arg {arg}} must be TRUE or FALSE, not {describe_value(x)}.")
  }
  invisible(x)
}

# As in match.arg(), the whole vector of choices means the first and a unique prefix is enough.
check_choice <- function(x, choices, arg = deparse(substitute(x))) {
  if (identical(x, choices)) {
    return(choices[[1L]])
  }
  position <- if (is.character(x) && length(x) == 1L) pmatch(x, choices) else NA
  if (is.na(position)) {
    options <- toString(encodeString(choices, quote = "\"")) # nolint: object_usage_linter.
    abort("{.arg {arg}} must be one of {options}, not {describe_value(x)}.")
  }
  choices[[position]]
}

check_no_dots <- function(...) {
  if (...length() == 0L) {
    return(invisible())
  }
  dots <- as.list(substitute(list(...)))[-1L]
  labels <- names(dots) %||% character(length(dots))
  unnamed <- !nzchar(labels)
  labels[unnamed] <- vapply(dots[unnamed], function(dot) deparse(dot, nlines = 1L), "")
  labels <- labels[nzchar(labels)] # A trailing comma leaves an empty argument.
  if (length(labels) > 0L) {
    abort(c(
      "{cli::qty(length(labels))}Unknown argument{?s}: {.arg {labels}}.",
      i = "Check the spelling against the help page, and name every optional argument."
    ))
  }
  invisible()
}

describe_numbers <- function(min, max, exclusive, whole, several) {
  noun <- if (whole) "whole number" else "finite number"
  bounds <- c(
    if (min > -Inf) paste(if (exclusive) "greater than" else "no less than", format(min)),
    if (max < Inf) paste("no greater than", format(max))
  )
  noun <- if (several) paste0("one or more ", noun, "s") else paste("a", noun)
  trimws(paste(noun, paste(bounds, collapse = " and ")))
}

describe_value <- function(x) {
  if (is.null(x)) {
    "NULL"
  } else if (is.function(x)) {
    "a function"
  } else if (is.object(x) || !is.vector(x)) {
    paste0("an object of class <", class(x)[[1L]], ">")
  } else if (is.list(x)) {
    paste("a list of length", length(x))
  } else if (length(x) != 1L) {
    paste("a", mode(x), "vector of length", length(x))
  } else if (is.character(x)) {
    encodeString(x, quote = "\"")
  } else {
    format(unname(x), digits = 15L)
  }
}
