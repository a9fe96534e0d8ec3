# A layout says which columns each term becomes. Its blocks are in column order:
#   sources  for each block, the variable that is copied into it, or the first that it uses
#   built    the blocks that are not just a copy
#   plans    for each of those, its variables: list(slot, coding, labels, levels, ...)
# A kernel needs levels to be equally far apart, so its factors are coded here, sparsely if they are
# large. Terms that are coded as in lm() go through model.matrix() (see design-contrasts.R).

max_dense_indicators <- 500L
max_encoded_columns <- 1e7

# A product has the first of these kinds that any of its variables has.
column_kinds <- c("id", "numeric", "cumulative", "indicator")

# `penalised` is TRUE for the kernel's inputs, and FALSE for terms that are coded as in lm().
plan_layout <- function(part, intercept, penalised, ids = NULL) {
  if (isTRUE(part$reader$matrix)) {
    names <- as_utf8(part$reader$inputs)
    if (!penalised) check_fixed_width(length(names))
    return(list(
      predictors = names, names = names, predictor = seq_along(names),
      kind = rep("numeric", length(names))
    ))
  }
  terms <- part$spec$terms
  labels <- as_utf8(names(part$values))
  main <- lengths(terms) == 1L
  first <- first_slots(terms)
  predictors <- labels[first]
  predictors[!main] <- vapply(terms[!main], function(term) paste(labels[term], collapse = ":"), "")

  id_terms <- find_id_terms(ids, predictors, main)
  ordinary <- !seq_along(terms) %in% id_terms | predictors %in% as_utf8(ids$plain)
  built <- which(ordinary & (!main | first %in% c(part$special, first[id_terms])))
  plans <- c(
    lapply(seq_along(id_terms), function(k) {
      plan_id(first[[id_terms[[k]]]], part$values, ids$levels[[k]])
    }),
    plan_terms(part, built, which(ordinary), first[id_terms], intercept, penalised)
  )
  # An id column comes before the ordinary columns of the same term.
  block_terms <- c(id_terms, which(ordinary))
  position <- seq_along(block_terms)
  if (length(id_terms) > 0L) position <- order(order(block_terms))
  built <- position[c(seq_along(id_terms), length(id_terms) + match(built, which(ordinary)))]
  block_terms[position] <- block_terms
  sources <- first[block_terms]
  layout <- list(predictors = predictors, sources = sources, built = built, plans = plans)
  describe_columns(layout, block_terms, penalised)
}

first_slots <- function(terms) {
  as.integer(unlist(terms))[cumsum(lengths(terms)) - lengths(terms) + 1L]
}

find_id_terms <- function(ids, predictors, main) {
  if (is.null(ids)) {
    return(integer())
  }
  names <- as_utf8(names(ids$levels))
  terms <- which(main)[match(names, predictors[main])]
  if (anyNA(terms)) {
    abort(c(
      "The id column {.field {names[is.na(terms)][[1L]]}} is not one of the predictors.",
      i = "Add it to the formula or to {.arg x}, as a term of its own."
    ))
  }
  terms
}

plan_id <- function(slot, values, ids) {
  name <- as_utf8(names(values)[[slot]])
  if (NCOL(values[[slot]]) != 1L) abort("The id column {.field {name}} can't be a matrix.")
  list(list(slot = slot, coding = "id", labels = name, levels = ids))
}

plan_terms <- function(part, built, ordinary, id_slots, intercept, penalised) {
  if (length(built) == 0L) {
    return(list())
  }
  values <- part$values
  terms <- part$spec$terms
  levels <- slot_levels(part, unlist(terms[built]), id_slots)
  # A factor's contrasts are a square matrix, so one that is too large is refused before that.
  if (!penalised) check_fixed_width(pmax(lengths(levels) - 1L, 0L), names(values))
  categorical <- lengths(levels) > 0L
  margins <- part$spec$margins
  if (!intercept) margins <- absorb_constant(margins, terms, built, categorical)

  plans <- vector("list", length(built))
  as_in_lm <- !penalised
  for (k in seq_along(built)) {
    i <- built[[k]]
    reduced <- margins[[i]] & categorical[terms[[i]]]
    as_in_lm <- as_in_lm ||
      lacks_margin(terms[[i]], reduced, terms[ordinary[ordinary < i]], categorical)
    code <- if (as_in_lm) contrast_coding else kernel_coding
    plans[[k]] <- plan_term(terms[[i]], reduced, values, levels, code)
  }
  plans
}

# The levels of each categorical variable that is `used`. Ids are labels, even if they are numbers.
slot_levels <- function(part, used, id_slots) {
  levels <- vector("list", length(part$values))
  slots <- c(Filter(function(slot) is_categorical(part$values[[slot]]), part$special), id_slots)
  slots <- slots[slots %in% used]
  levels[slots] <- lapply(part$values[slots], observed_levels)
  levels
}

plan_term <- function(term, reduced, values, levels, code) {
  lapply(seq_along(term), function(j) {
    slot <- term[[j]]
    x <- values[[slot]]
    name <- as_utf8(names(values)[[slot]])
    if (is.null(levels[[slot]])) {
      return(list(slot = slot, coding = "numeric", labels = numeric_labels(x, name)))
    }
    c(list(slot = slot), code(x, levels[[slot]], name, reduced[[j]]))
  })
}

# Without an intercept, lm() gives the first factor a column for every level.
absorb_constant <- function(margins, terms, candidates, categorical) {
  for (i in candidates) {
    if (any(categorical[terms[[i]]])) {
      margins[[i]][[which.max(categorical[terms[[i]]])]] <- FALSE
      break
    }
  }
  margins
}

# lm() drops a level of f from x:f whenever an earlier term contains x, even one like x:z that
# does not span it. A column for every level would then span more than lm() does, so from such a
# term on, lm()'s own contrasts are used.
lacks_margin <- function(term, reduced, earlier, categorical) {
  if (length(term) == 1L) {
    return(FALSE)
  }
  for (j in which(reduced)) {
    margin <- term[-j]
    spans <- function(other) all(margin %in% other) && all(categorical[other] | other %in% margin)
    if (is.na(Position(spans, earlier))) {
      return(TRUE)
    }
  }
  FALSE
}

numeric_labels <- function(x, name) {
  if (NCOL(x) == 1L) name else paste0(name, as_utf8(matrix_names(x, "")), recycle0 = TRUE)
}

# `reduced` says that other columns span what the first level would add. An ordered factor keeps
# all of its declared levels, so that one without rows has its place in the order.
kernel_coding <- function(x, levels, name, reduced) {
  if (is.ordered(x)) levels <- levels(x)
  shown <- as_utf8(levels)
  if (reduced && (is.logical(x) || (is.ordered(x) && length(levels) > 1L))) shown <- shown[-1L]
  list(
    coding = if (is.ordered(x)) "cumulative" else "indicator",
    levels = levels,
    labels = c(
      paste0(name, if (is.ordered(x)) ">=", shown), if (!is.logical(x)) paste0(name, spare_label)
    ),
    spare = !is.logical(x)
  )
}

# Adds each column's name, kind and predictor, and decides on the storage.
describe_columns <- function(layout, block_terms, penalised) {
  names <- as.list(layout$predictors[block_terms])
  kinds <- rep("numeric", length(names))
  indicators <- 0
  for (k in seq_along(layout$built)) {
    block <- layout$built[[k]]
    plan <- layout$plans[[k]]
    codings <- vapply(plan, `[[`, "", "coding")
    names[[block]] <- plan_names(plan, names[[block]])
    kinds[[block]] <- column_kinds[[min(match(codings, column_kinds, length(column_kinds)))]]
    if (any(codings == "indicator")) indicators <- indicators + length(names[[block]])
  }
  layout$names <- as.character(unlist(names))
  layout$widths <- lengths(names)
  if (!penalised) check_fixed_width(layout$widths, layout$predictors[block_terms])
  layout$predictor <- rep(block_terms, layout$widths)
  layout$kind <- rep(kinds, layout$widths)
  layout$sparse <- penalised && indicators > max(max_dense_indicators, length(layout$kind) / 2)
  layout
}

# The first variable varies fastest, as in model.matrix().
plan_names <- function(plan, predictor) {
  labels <- lapply(plan, `[[`, "labels")
  width <- prod(lengths(labels))
  if (width > max_encoded_columns) {
    abort(c(
      "The term {.field {predictor}} would have {format_count(width)} columns.",
      i = "Use {.code interaction(..., drop = TRUE)} to keep only the combinations that occur."
    ))
  }
  Reduce(function(a, b) paste(a, rep(b, each = length(a)), sep = ":", recycle0 = TRUE), labels)
}
