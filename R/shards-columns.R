# Agreeing on the columns' types and levels. A column's "kind" in some shards holds:
#   type       as in messages; NULL while every value has been missing
#   prototype  the column with no rows; for a factor, text
#   shard      where the type was first seen
#   factor     NULL, or the `levels`, whether they were always `sorted`, the `contrasts` and, for
#              an ordered factor, the `steps` from each level to the next

column_kind <- function(x, name, shard) {
  check_encodable(x, name)
  if (is.logical(x) && all(is.na(x))) {
    return(list(prototype = take_rows(x, 0L), shard = shard))
  }
  type <- if (is.ordered(x)) "an ordered factor" else column_type(x)
  if (NCOL(x) > 1L) {
    type <- paste(ncol(x), "columns of", type)
  }
  prototype <- factor_as_text(take_rows(x, 0L))
  list(type = type, prototype = prototype, shard = shard, factor = if (is.factor(x)) level_kind(x))
}

factor_as_text <- function(x) if (is.factor(x)) as.character(x) else x

level_kind <- function(x) {
  levels <- levels(x)
  list(
    levels = levels,
    sorted = identical(levels, sort_levels(levels)),
    contrasts = attr(x, "contrasts"),
    steps = if (is.ordered(x)) cbind(utils::head(levels, -1L), levels[-1L])
  )
}

# In the order that factor() gives to numbers or to text.
sort_levels <- function(levels) {
  numbers <- read_numbers(levels)
  if (anyNA(numbers)) collate(levels) else levels[order(numbers)]
}

merge_kinds <- function(a, b) {
  for (pair in list(list(a, b), list(b, a))) {
    absent <- setdiff(names(pair[[1L]]$kinds), names(pair[[2L]]$kinds))
    if (length(absent) > 0L) {
      abort(
        class = "kernridge_error_shard",
        "Shard {pair[[2L]]$label} lacks {.field {utils::head(absent, 10L)}}, which shard
        {pair[[1L]]$label} has."
      )
    }
  }
  Map(merge_kind, a$kinds, b$kinds[names(a$kinds)], names(a$kinds))
}

merge_kind <- function(a, b, name) {
  if (is.null(a$type) || is.null(b$type)) {
    return(if (is.null(a$type)) b else a)
  }
  if (a$type != b$type) {
    abort(
      class = "kernridge_error_shard",
      c(
        "Column {.field {name}} holds {b$type} in shard {b$shard},
        but {a$type} in shard {a$shard}.",
        i = "Have {.arg read} set the types, as {.code colClasses} does for {.fn read.csv}."
      )
    )
  }
  if (is.integer(a$prototype) && is.double(b$prototype)) {
    a$prototype <- b$prototype
  }
  a$factor <- combine_summaries(a$factor, b$factor, merge_levels)
  a
}

merge_levels <- function(a, b) {
  if (identical(a$levels, b$levels)) {
    return(a)
  }
  list(
    levels = union(a$levels, b$levels),
    sorted = a$sorted && b$sorted,
    steps = unique(rbind(a$steps, b$steps)),
    merged = TRUE
  )
}

bind_rows <- function(a, b, prototype, name) {
  a <- conform_column(a, prototype, name)
  b <- conform_column(b, prototype, name)
  if (NCOL(a) > 1L) rbind(a, b) else c(drop(a), drop(b))
}

# The sample's text as the factor that all shards together would make.
restore_factor <- function(x, kind, name) {
  own <- kind$factor
  if (is.null(own)) {
    return(x)
  }
  ordered <- !is.null(own$steps)
  levels <- union(own$levels, collate(unique(x[!is.na(x)])))
  if (ordered && isTRUE(own$merged)) {
    levels <- order_from_steps(levels, own$steps, name)
  } else if (own$sorted && (isTRUE(own$merged) || length(levels) > length(own$levels))) {
    levels <- sort_levels(levels)
  }
  x <- new_factor(match(x, levels), levels, c(if (ordered) "ordered", "factor"))
  attr(x, "contrasts") <- if (identical(levels, own$levels)) own$contrasts
  x
}

# The one order that every shard's levels follow.
order_from_steps <- function(levels, steps, name) {
  ordered <- character()
  while (length(levels) > 0L) {
    lowest <- setdiff(levels, steps[steps[, 1L] %in% levels, 2L])
    if (length(lowest) != 1L) {
      levels <- utils::head(if (length(lowest) > 0L) lowest else levels, 5L)
      abort(
        class = "kernridge_error_shard",
        c(
          "The shards don't settle the order of {.val {levels}} in column {.field {name}}.",
          i = "Have {.arg read} give the ordered factor all of its levels."
        )
      )
    }
    ordered <- c(ordered, lowest)
    levels <- setdiff(levels, lowest)
  }
  ordered
}
