# Which rows are used. As in model.frame(), the variables make one data frame, which `subset`
# indexes and `na.action` then receives.

# Returns the parts cut down to the rows in use, with what is known about those rows.
select_rows <- function(parts, extras, row_names, na_action) {
  by_row <- row_arguments(extras, parts$y$n)
  parts$extras <- list(values = by_row, reader = list(n_variables = length(by_row)))
  used <- use_rows(parts, parts$y$n, extras$subset, as_na_action(na_action), row_names)
  if (used$n == 0L && used$omitted > 0L) {
    abort(c(
      "No rows are left to fit: every row has a missing value.",
      x = "{describe_missing(parts)}",
      i = "Leave out the columns that are mostly missing, or fill them in."
    ))
  }
  if (used$n == 0L) {
    abort("There are no rows to fit{if (parts$y$n == 0L) '' else ': `subset` selects none'}.")
  }
  by_row <- used$parts$extras$values
  c(used, list(weights = check_weights(by_row$weights), folds = by_row$folds %||% extras$folds))
}

# `rows` in the result holds the positions of the rows in use, unless those are all of the rows.
# `omitted` counts the rows that `na_action` dropped, and `finite` says that no value needs a check.
use_rows <- function(parts, n, subset, na_action, row_names = NULL) {
  finite <- all_finite(lapply(parts, `[[`, "values"))
  used <- list(
    parts = parts, n = n, omitted = 0L, rows = NULL, row_names = row_names, na.action = NULL,
    finite = finite
  )
  if (finite && is.null(subset)) {
    return(used)
  }
  frame <- subset_frame(joint_frame(parts, n, row_names), subset)
  selected <- nrow(frame)
  if (anyNA(frame, recursive = TRUE)) frame <- apply_na_action(frame, na_action, parts)
  rows <- frame[["(row)"]]
  used$parts <- split_frame(frame, parts, rows)
  if (anyNA(frame, recursive = TRUE)) abort_missing(used$parts)
  if (!identical(rows, seq_len(n))) {
    used[c("n", "omitted", "rows", "row_names", "na.action")] <- list(
      length(rows), selected - length(rows), rows, attr(frame, "row.names"),
      attr(frame, "na.action")
    )
  }
  used
}

# A data frame can't hold a sparse matrix, so a column that is missing in the same rows stands in.
joint_frame <- function(parts, n, row_names) {
  columns <- do.call(c, lapply(unname(parts), part_variables))
  for (i in which(vapply(columns, isS4, NA))) {
    columns[[i]] <- ifelse(missing_rows(columns[i], n), NA, 0)
  }
  frame <- new_data_frame(c(columns, list(`(row)` = seq_len(n))), n)
  if (is.null(row_names)) frame else structure(frame, row.names = row_names)
}

# The parts with the frame's variables, which `na.action` may have filled in.
split_frame <- function(frame, parts, rows) {
  before <- 0L
  for (name in names(parts)) {
    values <- parts[[name]]$values
    count <- parts[[name]]$reader$n_variables
    framed <- seq_along(values) <= count & !vapply(values, isS4, NA)
    values[framed] <- .subset(frame, before + which(framed))
    values[!framed] <- take_column_rows(values[!framed], rows)
    parts[[name]]$values <- values
    before <- before + count
  }
  parts
}

# As in subset(), NA does not select a row.
subset_frame <- function(frame, subset) {
  if (is.null(subset)) {
    return(frame)
  }
  if (is.logical(subset) && length(subset) != 1L) {
    check_rows(list(subset = subset), NULL, nrow(frame), "the response")
  }
  if (!is.logical(subset) && !is.character(subset) && !is.numeric(subset)) {
    abort("{.arg subset} must be logical, or row numbers or names, not {describe_value(subset)}.")
  }
  subset <- if (is.logical(subset)) as.vector(subset) %in% TRUE else subset[!is.na(subset)]
  frame <- explain_errors(frame[subset, , drop = FALSE], "Can't use `subset`.")
  if (anyNA(frame[["(row)"]])) abort("{.arg subset} selects a row that is not in the data.")
  frame
}

apply_na_action <- function(frame, action, parts) {
  result <- withCallingHandlers(action(frame), error = function(error) {
    abort_missing(parts, conditionMessage(error))
  })
  if (!is.data.frame(result) || !identical(names(result), names(frame))) {
    abort("{.arg na.action} must return a data frame with the same columns.")
  }
  result
}

as_na_action <- function(action) {
  action <- action %||% getOption("na.action") %||% stats::na.fail
  explain_errors(match.fun(action), "`na.action` must be a function or its name.")
}

abort_missing <- function(parts, failure = NULL) {
  abort(c(
    "{describe_missing(parts)}",
    x = if (!is.null(failure)) "{.arg na.action} failed: {failure}",
    i = "Fill them in, or drop those rows with {.code na.action = na.omit}."
  ))
}

# Names the column with the most missing values.
describe_missing <- function(parts) {
  counts <- unlist(lapply(unname(parts), function(part) {
    if (!isTRUE(part$reader$matrix)) {
      return(vapply(part_variables(part), function(x) sum(missing_rows(list(x), NROW(x))), 0))
    }
    x <- is.na(part$values[[1L]])
    stats::setNames(if (isS4(x)) Matrix::colSums(x) else colSums(x), part$reader$inputs)
  }))
  name <- as_utf8(names(which.max(counts)))
  paste0("Column ", name, " has ", count_of(max(counts), "missing value"), ".")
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

# The arguments that have a value for each row.
row_arguments <- function(extras, n) {
  columns <- list()
  if (!is.null(extras$weights)) {
    weights <- declare_missing(standardise_column(extras$weights))
    if (!is.numeric(unclass(weights)) || !identical(column_type(weights), "numbers")) {
      abort("{.arg weights} must be numbers, not {describe_value(weights)}.")
    }
    columns$weights <- as.double(unclass(weights))
  }
  folds <- declare_missing(standardise_column(extras$folds))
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
