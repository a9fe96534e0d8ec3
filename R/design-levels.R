# The levels of factors and text, and what becomes of a level that has no training rows. Each factor
# among the kernel's inputs has a spare column for such levels, which is zero in training.

spare_label <- "<new level>"

# The levels that occur. Text is sorted by code point, which no locale changes.
observed_levels <- function(x) {
  if (is.logical(x)) {
    return(c("FALSE", "TRUE"))
  }
  if (is.factor(x)) {
    levels <- attr(x, "levels")[tabulate(x, length(attr(x, "levels"))) > 0L]
  } else {
    levels <- unique(id_text(x))
    levels <- levels[order(as_utf8(levels), method = "radix")]
  }
  levels[!duplicated(as_utf8(levels))]
}

# Ids are matched as text, in which 100000 must not become "1e+05".
id_text <- function(x) {
  if (inherits(x, "kernridge_long")) {
    return(names(x))
  }
  if (!is.numeric(x)) {
    return(as.character(x))
  }
  x <- as.double(unclass(x)) + 0 # Adding zero turns -0 into 0.
  ifelse(x == round(x), sprintf("%.0f", x), as.character(x))
}

# The position of each value among the levels, or NA.
level_codes <- function(x, levels) {
  if (is.factor(x)) {
    match_text(levels(x), levels)[as.integer(x)]
  } else if (is.logical(x)) {
    match(c("FALSE", "TRUE"), levels)[x + 1L]
  } else {
    match_text(id_text(x), levels)
  }
}

id_codes <- function(x, ids, name) {
  codes <- level_codes(x, ids)
  # Names given to a matrix as numbers were spelt by as.character().
  if (anyNA(codes)) codes[is.na(codes)] <- match(as.character(x[is.na(codes)]), ids)
  if (anyNA(codes)) {
    unknown <- as_utf8(unique(id_text(x)[is.na(codes)])) # nolint: object_usage_linter.
    abort(c(
      "Column {.field {as_utf8(name)}} has {length(unknown)} id{?s} that the kernel lacks.",
      x = "Unknown: {.val {utils::head(unknown, 5L)}}.",
      i = "Every id must be among the row names of the matrix in {.fn kernel_lookup}."
    ))
  }
  codes
}

# For each of a part's factors that has levels without training rows in `values`: its `name`, those
# `levels`, the `known` and the `declared` ones, and whether it has a `spare` column in every term.
find_new_levels <- function(part, values) {
  factors <- unlist(part$layout$plans, recursive = FALSE)
  is_id <- vapply(factors, function(factor) factor$coding == "id", NA)
  coded <- factors[!is_id & lengths(lapply(factors, `[[`, "levels")) > 0L]
  found <- list()
  for (factor in coded) {
    x <- values[[factor$slot]]
    new <- is.na(level_codes(x, factor$levels))
    if (!any(new)) next
    key <- as.character(factor$slot)
    lookup <- Find(function(id) id$slot == factor$slot, factors[is_id])
    found[[key]] <- list(
      name = as_utf8(names(values)[[factor$slot]]),
      levels = unique(as_utf8(id_text(x[new]))),
      known = as_utf8(factor$levels),
      declared = as_utf8(c(levels(part$reader$prototypes[[factor$slot]]), lookup$levels)),
      is_id = !is.null(lookup),
      spare = isTRUE(factor$spare) && !isFALSE(found[[key]]$spare)
    )
  }
  found
}

check_new_levels <- function(parts, values) {
  for (new in find_new_levels(parts$fixed, values$fixed)) {
    check_spelling(new)
    abort_new_levels(new, "It is in `fixed`, where a level needs rows of its own to be estimated.")
  }
  found <- find_new_levels(parts$x, values$x)
  for (new in found) {
    if (!new$is_id) check_spelling(new)
    if (!new$spare) {
      abort_new_levels(new, "This fit has no column for new levels, as it is from an earlier release
        or has an interaction without its lower terms.")
    }
  }
  for (new in found) {
    undeclared <- setdiff(new$levels, new$declared)
    if (length(undeclared) > 0L) {
      warn(class = "kernridge_warning_new_level", c(
        "Column {.field {new$name}} has {length(undeclared)} level{?s} not seen in training:
         {.val {utils::head(undeclared, 5L)}}.",
        i = "A new level is taken to be equally far from all known levels."
      ))
    }
  }
}

abort_new_levels <- function(new, reason) {
  abort(c(
    "Column {.field {new$name}} has {length(new$levels)} level{?s} not seen in training:
     {.val {utils::head(new$levels, 5L)}}.",
    x = reason,
    i = "Remove those rows, or recode them to a known level, such as
     {.val {utils::head(new$known, 5L)}}."
  ))
}

# A level that differs from a known one only in case or spaces is a slip, and not a new group.
check_spelling <- function(new) {
  # chartr() comes first because a Turkish locale does not lower "I" to "i".
  fold <- function(x) tolower(chartr("I", "i", gsub("[\\s\\p{Z}]", "", x, perl = TRUE)))
  twins <- match(fold(new$levels), fold(new$known))
  if (!all(is.na(twins))) {
    first <- which.max(!is.na(twins)) # nolint: object_usage_linter.
    abort(c(
      "Column {.field {new$name}} has the new level {quote_text(new$levels[[first]])}, which differs
       from the known level {quote_text(new$known[[twins[[first]]]])} only in case or spaces.",
      i = "Spell it as in training."
    ))
  }
}

quote_text <- function(x) encodeString(x, quote = "\"")

# Which of these names of columns or features involve a spare column.
is_spare <- function(names) grepl(spare_label, names, fixed = TRUE, useBytes = TRUE)
