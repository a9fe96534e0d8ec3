# Which rows are used: `subset`, then `na.action`, with the weights and folds that follow them.

# Returns the parts cut down to the rows in use, with what is known about those rows.
select_rows <- function(parts, extras, row_names, na_action) {
  n <- parts$y$n
  by_row <- row_arguments(extras, n)
  parts$extras <- list(values = by_row, reader = list(n_variables = length(by_row)))
  rows <- subset_rows(extras$subset, n, row_names)
  if (!is.null(rows)) {
    parts <- lapply(parts, take_part_rows, rows)
    row_names <- if (is.null(row_names)) rows else row_names[rows]
    if (anyDuplicated(rows) > 0L) row_names <- make.unique(as.character(row_names))
    n <- length(rows)
  }
  if (n == 0L) {
    abort("There are no rows to fit{if (is.null(rows)) '' else ': `subset` selects none'}.")
  }
  omitted <- NULL
  na_action <- as_na_action(na_action)
  finite <- all_finite(lapply(parts, `[[`, "values"))
  if (!finite && any(vapply(parts, function(part) any_missing(part_variables(part)), NA))) {
    outcome <- apply_na_action(parts, n, na_action)
    parts <- outcome$parts
    if (length(outcome$kept) < n) {
      row_names <- row_names %||% seq_len(n)
      dropped <- seq_len(n)[-outcome$kept]
      omitted <- structure(dropped, names = row_names[dropped], class = outcome$class)
      row_names <- row_names[outcome$kept]
      rows <- if (is.null(rows)) outcome$kept else rows[outcome$kept]
      n <- length(rows)
    }
  }
  list(
    parts = parts, n = n, rows = rows, row_names = row_names, na.action = omitted, finite = finite,
    weights = check_weights(parts$extras$values$weights),
    folds = parts$extras$values$folds %||% extras$folds
  )
}

# Raw variables that only transforms read may be missing without the row being so.
part_variables <- function(part) part$values[seq_len(part$reader$n_variables)]

take_part_rows <- function(part, rows) {
  part$values <- take_column_rows(part$values, rows)
  part
}

take_column_rows <- function(columns, rows) {
  plain <- are_plain_numbers(columns)
  columns[plain] <- lapply(columns[plain], `[`, rows)
  columns[!plain] <- lapply(columns[!plain], take_rows, rows)
  columns
}

# The arguments that have a value for each row.
row_arguments <- function(extras, n) {
  columns <- list()
  if (!is.null(extras$weights)) {
    weights <- standardise_column(extras$weights)
    if (!is.numeric(unclass(weights)) || !identical(column_type(weights), "numbers")) {
      abort("{.arg weights} must be numbers, not {describe_value(weights)}.")
    }
    columns$weights <- as.double(unclass(weights))
  }
  folds <- standardise_column(extras$folds)
  if (!is.null(folds) && !(length(folds) == 1L && is.numeric(folds))) {
    if (!is.atomic(folds) || NCOL(folds) != 1L) {
      abort("{.arg folds} must be a count or a label for each row, not {describe_value(folds)}.")
    }
    columns$folds <- if (inherits(folds, "kernridge_long")) id_text(folds) else drop(folds)
  }
  check_rows(columns, NULL, n, "the response")
  columns
}

check_weights <- function(weights) {
  if (is.null(weights)) {
    return(NULL)
  }
  invalid <- weights[!is.finite(weights) | weights < 0]
  if (length(invalid) > 0L) {
    abort(c(
      "{.arg weights} must be finite and not negative.",
      x = "Found {length(invalid)} other value{?s}, such as {format(invalid[[1L]])}."
    ))
  }
  if (!any(weights > 0)) abort("{.arg weights} are all zero. At least one must be positive.")
  weights
}

# Positions, or NULL for all rows. As in subset(), NA does not select a row.
subset_rows <- function(subset, n, row_names) {
  if (is.null(subset)) {
    return(NULL)
  }
  if (is.logical(subset)) {
    if (length(subset) != 1L) check_rows(list(subset = subset), NULL, n, "the response")
    return(if (!isTRUE(all(subset))) which(as.vector(subset)))
  }
  if (!is.character(subset) && !is.numeric(subset)) {
    abort("{.arg subset} must be logical, or row numbers or names, not {describe_value(subset)}.")
  }
  subset <- subset[!is.na(subset)]
  if (is.numeric(subset)) {
    subset <- subset[subset != 0]
    if (all(c(-1, 1) %in% sign(subset))) {
      abort("{.arg subset} can't mix positive and negative row numbers.")
    }
  }
  rows <- if (is.numeric(subset)) seq_len(n)[subset] else match(subset, row_names %||% seq_len(n))
  if (anyNA(rows)) {
    abort("{.arg subset} selects row {.val {subset[is.na(rows)][1L]}}, which is not in the data.")
  }
  rows
}

any_missing <- function(columns) {
  if (length(columns) == 1L && isS4(columns[[1L]])) {
    return(anyNA(columns[[1L]]@x))
  }
  anyNA(columns, recursive = TRUE)
}

missing_rows <- function(columns, n) {
  missing <- logical(n)
  for (x in columns) {
    if (isS4(x)) {
      missing[x@i[is.na(x@x)] + 1L] <- TRUE
    } else if (anyNA(x)) {
      missing <- missing | if (is.null(dim(x))) is.na(x) else !stats::complete.cases(x)
    }
  }
  unname(missing)
}

as_na_action <- function(action) {
  action <- action %||% getOption("na.action") %||% stats::na.fail
  found <- action
  if (is.character(action) && length(action) == 1L && nzchar(action)) {
    found <- get0(action, envir = asNamespace("stats"), mode = "function")
  }
  if (!is.function(found)) {
    abort("{.arg na.action} must be a function or its name, not {describe_value(action)}.")
  }
  found
}

# Returns list(parts, kept, class). The standard actions are done here, without a data frame.
apply_na_action <- function(parts, n, action) {
  is_action <- function(standard) identical(action, standard)
  if (is_action(stats::na.omit) || is_action(stats::na.exclude)) {
    missing <- Reduce(`|`, lapply(parts, function(part) missing_rows(part_variables(part), n)))
    if (all(missing)) abort_no_complete_rows(parts, n)
    kept <- which(!missing)
    class <- if (is_action(stats::na.omit)) "omit" else "exclude"
    return(list(parts = lapply(parts, take_part_rows, kept), kept = kept, class = class))
  }
  if (is_action(stats::na.fail) || is_action(stats::na.pass)) abort_missing_values(parts)
  call_na_action(parts, n, action)
}

# A user's own action sees a model frame, and may drop rows or fill in values.
call_na_action <- function(parts, n, action) {
  variables <- lapply(unname(parts), part_variables)
  frame <- new_data_frame(do.call(c, variables), n)
  result <- withCallingHandlers(action(frame), error = function(error) {
    abort(c("{.arg na.action} failed.", x = "{conditionMessage(error)}"))
  })
  kept <- if (is.data.frame(result)) match(attr(result, "row.names"), seq_len(n))
  if (is.null(kept) || anyNA(kept) || length(result) != length(frame)) {
    abort("{.arg na.action} must return a data frame with the same columns and row names.")
  }
  if (length(kept) == 0L) abort_no_complete_rows(parts, n)
  owner <- rep(seq_along(parts), lengths(variables))
  for (i in seq_along(parts)) {
    parts[[i]] <- take_part_rows(parts[[i]], kept)
    parts[[i]]$values[seq_along(variables[[i]])] <- .subset(result, owner == i)
  }
  if (any(missing_counts(parts) > 0)) abort_missing_values(parts)
  excluded <- inherits(attr(result, "na.action"), "exclude")
  list(parts = parts, kept = kept, class = if (excluded) "exclude" else "omit")
}

# The number of missing values in each column, largest first.
missing_counts <- function(parts) {
  counts <- unlist(lapply(unname(parts), function(part) {
    if (!isTRUE(part$reader$matrix)) {
      return(vapply(part_variables(part), function(x) sum(missing_rows(list(x), NROW(x))), 0))
    }
    x <- part$values[[1L]]
    counts <- if (isS4(x)) Matrix::colSums(is.na(x)) else colSums(is.na(x))
    stats::setNames(counts, part$reader$inputs)
  }))
  counts[order(-counts)]
}

abort_missing_values <- function(parts) {
  counts <- missing_counts(parts) # nolint: object_usage_linter.
  abort(c(
    "Column {.field {names(counts)[[1L]]}} has {counts[[1L]]} missing value{?s}.",
    i = "Fill them in, or drop those rows with {.code na.action = na.omit}."
  ))
}

abort_no_complete_rows <- function(parts, n) {
  counts <- missing_counts(parts) # nolint: object_usage_linter.
  abort(c(
    "No rows are left to fit: every row has a missing value.",
    x = "Column {.field {names(counts)[[1L]]}} is missing in {counts[[1L]]} of {n} row{?s}.",
    i = "Leave out the columns that are mostly missing, or fill them in."
  ))
}
