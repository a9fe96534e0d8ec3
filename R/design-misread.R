# Columns that are text or factors only because a file was read wrongly. They are refused and never
# converted, since "1,234" and "01/03/2024" each have two readings.

# Digits with any separators, and perhaps a sign, a currency, an exponent or a percent sign.
number_pattern <- local({
  currency <- "(?:[A-Z]{0,2}\\p{Sc}|USD|EUR|GBP|CHF|JPY)?"
  digits <- "[.,]?\\d+(?:[.,'\\x{2019}]\\d+)*[.,]?(?:[eE][-+]?\\d+)?"
  sign <- "[-+\\x{2212}]?"
  paste0("^[(<>]?", sign, currency, sign, digits, "%?", currency, "[-)]?$")
})

# A date in numbers or with a month's name, and perhaps a time; or a time alone.
date_pattern <- local({
  month <- "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
  time <- "\\d{1,2}:\\d\\d(?::\\d\\d(?:[.,]\\d+)?)?[A-Za-z]{0,4}(?:[-+]\\d\\d:?\\d{0,2})?"
  dates <- c(
    "\\d{4}([-/.])\\d{1,2}\\1\\d{1,2}", "\\d{1,2}([-/.])\\d{1,2}\\2(?:\\d\\d){1,2}",
    "\\d{4}[-/](?:0[1-9]|1[0-2])", paste0("\\d{0,2}[-/.]?", month, "[-/]?\\d{0,2},?\\d{2,4}")
  )
  date <- paste0("(?:[A-Za-z]{3,9},)?(?:", paste(dates, collapse = "|"), ")")
  paste0("^(?:", date, "(?:[T,]?", time, ")?|", time, ")$")
})

# What people type for a missing value.
gap_pattern <- "^(?i:[[:punct:]]*|#?n[./]?[ad]\\.?|nan|null|none|missing|#\\w+(?:/0)?[!?])$"

min_misread_levels <- 5L # Fewer values do no harm as labels.
max_dose_levels <- 12L # Up to this many numbers may be doses or codes.
max_day_levels <- 31L # Up to this many dates in text may be groups.
min_group_rows <- 3 # Groups have at least this many rows each, on average.
min_misread_share <- 0.8 # The rest of the levels may be notes and typing errors.
max_inspected_levels <- 200L # An even sample of this many tells as much as all of them.
min_id_share <- 0.9 # An id has a level for at least this share of the rows.
min_id_levels <- 20L # With fewer, a level for each row may be a small table of groups.

# Refuses variables whose levels are not groups. `n` counts the rows that the levels come from.
check_text_columns <- function(parts, n, ids) {
  for (role in c("y", "x", "fixed")) {
    part <- parts[[role]]
    for (slot in part$special) {
      name <- names(part$values)[[slot]]
      if (may_be_misread(part, slot) && !name %in% names(ids$levels)) {
        check_text(part$values[[slot]], as_utf8(name), n, role == "y")
      }
    }
  }
}

# Factors that the formula makes, ordered factors and I() are taken at their word.
may_be_misread <- function(part, slot) {
  x <- part$values[[slot]]
  given_factor <- is.factor(x) && slot <= length(part$spec$names)
  (is.character(x) || given_factor) && !inherits(x, c("ordered", "AsIs")) &&
    !slot %in% part$spec$offsets
}

keep_as_labels <- "If the values are labels, write {.code factor()} around the column in the
  formula, or make it {.code I(factor(...))} in the data."

check_text <- function(x, name, n, is_response) {
  levels <- as_utf8(observed_levels(x))
  levels <- levels[!is.na(levels)]
  warn_of_padding(levels, name)
  if (length(levels) >= min_misread_levels && any(grepl("[0-9]", levels, useBytes = TRUE))) {
    check_not_quantities(classify_levels(levels, is.factor(x)), name, n)
  }
  if (length(levels) >= max(min_id_levels, min_id_share * n)) {
    check_not_id(x, levels, name, n, is_response)
  }
}

check_not_quantities <- function(text, name, n) {
  if (are_misread_dates(text, n)) {
    abort(c(
      "Column {.field {name}} looks like dates or times read as {text$form}:
       {format_count(text$count)} distinct values, such as {.val {text$levels[text$dates][[1L]]}}.",
      i = "Convert it with {.code as.Date()} or {.code as.POSIXct()}, and give the {.arg format}.",
      i = keep_as_labels
    ))
  }
  if (are_misread_numbers(text, n)) {
    others <- utils::head(text$levels[!text$numbers], 3L)
    example <- which.max(text$numbers * (1 + is.na(text$values))) # nolint: object_usage_linter.
    abort(c(
      "Column {.field {name}} looks like numbers read as {text$form}: {format_count(text$count)}
       distinct values, such as {.val {text$levels[[example]]}}.",
      x = if (length(others) > 0L) "Other values include {.val {others}}.",
      i = "Read the file with the right {.arg dec} and {.arg na.strings}, or remove any symbols from
       the text and convert it with {.code as.numeric()}.",
      i = keep_as_labels
    ))
  }
}

# No reader of files makes a factor of plain numbers, so a predictor like that is meant.
check_not_id <- function(x, levels, name, n, is_response) {
  if (!is.factor(x) || is_response || anyNA(read_numbers(levels))) {
    abort(c(
      "Column {.field {name}} looks like an id: it has {format_count(length(levels))} distinct
       values in {format_count(n)} rows.",
      i = if (is_response) {
        "A response must be numbers, or classes that have several rows each."
      } else {
        "Leave it out, as {.code y ~ . - id} does, or relate its values with {.fn kernel_lookup}."
      },
      i = keep_as_labels
    ))
  }
}

warn_of_padding <- function(levels, name) {
  padded <- which(startsWith(levels, " ") | endsWith(levels, " "))
  twins <- if (length(padded) > 0L) levels[padded][trimws(levels[padded]) %in% levels]
  if (length(twins) > 0L) {
    warn(c(
      "Column {.field {name}} has both {quote_text(twins[[1L]])} and
       {quote_text(trimws(twins[[1L]]))} as levels.",
      i = "If they are the same, remove the spaces with {.code trimws()}."
    ))
  }
}

# Marks which of an even sample of the levels look like `dates`, `numbers` or `gaps`. `values` holds
# those that R can read as numbers.
classify_levels <- function(levels, is_factor) {
  count <- length(levels)
  levels <- levels[round(seq(1, count, length.out = min(count, max_inspected_levels)))]
  text <- gsub("[\\s\\p{Z}]", "", levels, perl = TRUE)
  # (*UTF) lets a pattern name characters beyond ASCII even when the text has none.
  matches <- function(pattern) grepl(paste0("(*UTF)", pattern), text, perl = TRUE)
  dates <- matches(date_pattern)
  list(
    levels = levels, count = count, is_factor = is_factor,
    form = if (is_factor) "a factor" else "text",
    dates = dates, numbers = matches(number_pattern) & !dates, gaps = matches(gap_pattern),
    values = read_numbers(levels)
  )
}

are_mostly <- function(text, kind) sum(text[[kind]]) >= max(1, min_misread_share * sum(!text$gaps))

are_misread_dates <- function(text, n) {
  scattered <- n < min_group_rows * text$count
  are_mostly(text, "dates") && if (text$is_factor) {
    scattered && text$count > max_dose_levels
  } else {
    scattered || text$count > max_day_levels
  }
}

are_misread_numbers <- function(text, n) {
  if (!are_mostly(text, "numbers")) {
    return(FALSE)
  }
  values <- text$values[text$numbers]
  whole <- isTRUE(all(values == round(values)))
  many <- text$count > max_dose_levels
  scattered <- n < 2 * text$count
  if (!text$is_factor) {
    many | !whole
  } else if (!anyNA(text$values)) {
    # Someone asked for this factor. If it was made from numbers, its levels are in their order.
    many & scattered & (!whole | is.unsorted(values))
  } else if (whole) {
    # Codes may have words among them, as chromosomes do, but no marks for missing values.
    many & all(text$numbers | text$gaps)
  } else {
    many | scattered
  }
}
