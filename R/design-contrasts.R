# Terms that are coded as in lm(), by model.matrix(). A factor in such a term has the coding
# "contrast", its `contrasts`, and `reduced`, which is FALSE where it has a column for every level.

contrast_coding <- function(x, levels, name, reduced) {
  if (reduced && length(levels) < 2L) {
    abort(c(
      "Column {.field {name}} has the single level {.val {as_utf8(levels)}}, so no contrasts.",
      i = "Leave that term out."
    ))
  }
  contrasts <- lm_contrasts(x, levels)
  width <- if (reduced && is.matrix(contrasts)) ncol(contrasts) else length(levels) - reduced
  list(
    coding = "contrast", levels = levels, contrasts = contrasts, reduced = reduced, width = width
  )
}

# A matrix, or the name of one of R's functions. Any other function may be gone when a fit is read.
lm_contrasts <- function(x, levels) {
  own <- if (nlevels(x) == length(levels)) attr(x, "contrasts")
  contrasts <- own %||% getOption("contrasts")[[1L + is.ordered(x)]]
  if (is.character(contrasts) && !contrasts %in% getNamespaceExports("stats")) {
    contrasts <- stats::contrasts(contrast_factor(x[0L], levels, contrasts))
  }
  if (isS4(contrasts)) as.matrix(contrasts) else contrasts
}

contrast_factor <- function(x, levels, contrasts) {
  structure(new_factor(level_codes(x, levels), as_utf8(levels)), contrasts = contrasts)
}

has_contrasts <- function(plan) any(vapply(plan, `[[`, "", "coding") == "contrast")

# One term's columns. Whether a factor is reduced depends on the other terms, so the plan says.
contrast_block <- function(plan, values, n) {
  columns <- lapply(plan, function(variable) {
    x <- values[[variable$slot]]
    if (variable$coding == "numeric") {
      unclass(x)
    } else {
      contrast_factor(x, variable$levels, variable$contrasts)
    }
  })
  names(columns) <- as_utf8(names(values)[vapply(plan, `[[`, 0, "slot")])
  terms <- positional_terms(list(seq_along(plan)), names(columns), TRUE)
  attr(terms, "factors")[] <- vapply(plan, function(variable) 1L + isFALSE(variable$reduced), 0L)
  positional_matrix(terms, columns, n)[, -1L, drop = FALSE]
}

contrast_names <- function(plan, values) {
  slots <- vapply(plan, `[[`, 0, "slot")
  values[slots] <- take_column_rows(values[slots], 0L)
  as_utf8(colnames(contrast_block(plan, values, 0L)))
}

# Terms whose variables are v1, v2 and so on, because a label need not be a valid symbol. The
# variables are first named in order, which is their order within an interaction.
positional_terms <- function(terms, labels, intercept) {
  symbols <- sprintf("v%d", seq_along(labels))
  products <- vapply(terms, function(term) paste(symbols[term], collapse = ":"), "")
  start <- paste(c(as.integer(intercept), symbols), collapse = " - ")
  object <- stats::terms(stats::reformulate(c(start, products)), keep.order = TRUE)
  if (length(terms) > 0L) rownames(attr(object, "factors")) <- labels
  object
}

positional_matrix <- function(terms, columns, n) {
  labels <- names(columns)
  names(columns) <- sprintf("v%d", seq_along(columns))
  frame <- structure(new_data_frame(columns, n), terms = terms)
  explain_errors(
    stats::model.matrix.default(terms, frame),
    paste0("Can't make contrasts for ", toString(labels, 200L), ".")
  )
}

# The matrix that lm() would make of a stored part and its values.
lm_matrix <- function(part, values, n, intercept) {
  if (isTRUE(part$reader$matrix)) {
    x <- `colnames<-`(values[[1L]], part$reader$inputs)
    return(if (intercept) cbind(`(Intercept)` = 1, x) else x)
  }
  terms <- as.list(part$layout$sources)
  terms[part$layout$built] <- lapply(part$layout$plans, vapply, `[[`, 0L, "slot")
  terms <- unique(terms)
  slots <- order_within_terms(terms)
  columns <- lapply(values[slots], function(x) {
    if (!is_categorical(x)) {
      return(unclass(x))
    }
    levels <- if (is.character(x)) collate(observed_levels(x)) else observed_levels(x)
    contrast_factor(x, levels, lm_contrasts(x, levels))
  })
  labels <- as_utf8(names(columns))
  quoted <- slots %in% part$reader$slots & make.names(labels) != labels
  labels[quoted] <- paste0("`", labels[quoted], "`")
  terms <- positional_terms(lapply(terms, match, slots), labels, intercept)
  x <- positional_matrix(terms, columns, n)
  if (!is.null(attr(x, "contrasts"))) {
    names(attr(x, "contrasts")) <- names(columns)[vapply(columns, is.factor, NA)]
  }
  x
}

# The slots that the terms use, in an order that every interaction follows.
order_within_terms <- function(terms) {
  slots <- unique(unlist(terms))
  depth <- numeric(max(0L, slots))
  repeat {
    before <- depth
    for (term in terms[lengths(terms) > 1L]) {
      depth[term] <- cummax(depth[term] - seq_along(term)) + seq_along(term)
    }
    if (identical(depth, before)) {
      return(slots[order(depth[slots])])
    }
  }
}
