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
  labels <- as_utf8(levels)
  if (reduced) {
    labels <- explain_errors(
      matrix_names(stats::contrasts(contrast_factor(x[0L], levels, contrasts)), ""),
      paste0("Can't make contrasts for ", name, ".")
    )
  }
  list(
    coding = "contrast", levels = levels, labels = paste0(name, labels), contrasts = contrasts,
    reduced = reduced
  )
}

# A matrix, or the name of one of R's functions. Any other function may be gone when a fit is read.
lm_contrasts <- function(x, levels) {
  own <- if (nlevels(x) == length(levels)) attr(x, "contrasts")
  contrasts <- own %||% getOption("contrasts")[[1L + is.ordered(x)]]
  if (is.character(contrasts) && !exists(contrasts, asNamespace("stats"), inherits = FALSE)) {
    contrasts <- stats::contrasts(contrast_factor(x[0L], levels, contrasts))
  }
  if (isS4(contrasts)) as.matrix(contrasts) else contrasts
}

contrast_factor <- function(x, levels, contrasts) {
  `attr<-`(new_factor(level_codes(x, levels), as_utf8(levels)), "contrasts", contrasts)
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
  names(columns) <- paste0("v", seq_along(plan)) # A label need not be a valid symbol.
  terms <- stats::terms.formula(str2lang(paste("~", paste(names(columns), collapse = ":"))))
  attr(terms, "factors")[] <- vapply(plan, function(variable) 1L + isFALSE(variable$reduced), 0L)
  frame <- `attr<-`(new_data_frame(columns, n), "terms", terms)
  stats::model.matrix(terms, frame)[, -1L, drop = FALSE]
}
