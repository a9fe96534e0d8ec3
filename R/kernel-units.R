# The units in which a kernel reads the encoded columns.

# The encoded columns, with the training rows' means and standard deviations.
new_space <- function(x, scale, ids = NULL, run = NULL) {
  moments <- column_moments(x, run)
  list(mean = moments[, 1L], sd = moments[, 2L], scale = scale, id_levels = ids$levels)
}

# Columns are centred where that leaves the space of fitted functions as it is. `absorbed` says
# that the intercept takes up a constant added to this leaf's functions. A leaf's `spans`, if any,
# scale the columns in place of their standard deviations.
leaf_units <- function(leaf, columns, kinds, space, absorbed) {
  entry <- kernel_types[[leaf$type]]
  if (entry$raw) {
    means <- space$mean[columns]
    sds <- space$sd[columns]
    # Tanimoto ignores a factor that all columns share, so one can keep its squares in range.
    size <- if (leaf$type == "tanimoto") max(abs(means), sds, 1e-307) else 1
    unit <- if (size > 1e-307 && abs(log10(size)) > 100) 2^-round(log2(size)) else 1
    multiplier <- rep(unit, length(columns))
    return(list(center = 0 * means, multiplier = multiplier, origin = means, sd = sds))
  }
  rule <- if (entry$pairing != "product") {
    # A mean that one wild value made would swamp the others.
    list(all = space$scale, offset = 1)
  } else if (absorbed && (leaf$degree %||% (leaf$type == "linear")) == 1) {
    list(scaled = TRUE, offset = 1000) # no prediction changes, and products no longer cancel
  } else {
    list(scaled = (leaf$offset %||% 1) > 0, offset = Inf)
  }
  if (!is.null(leaf$spans) && length(leaf$spans) != length(columns)) {
    abort("This kernel was fitted to {length(leaf$spans)} columns, not {length(columns)}.")
  }
  cpp_column_units(space, columns, kinds, leaf$spans, rule)
}

# Refuses columns that would silently underflow or overflow.
check_magnitudes <- function(leaf, input, space) {
  if (!all_finite(input$multiplier)) {
    name <- input$names[[which.max(input$multiplier)]] # nolint: object_usage_linter.
    abort(c("Column {.field {name}} is too small to scale.", i = "Give it in other units."))
  }
  if (!leaf$type %in% c("linear", "polynomial")) {
    return()
  }
  sizes <- pmax(abs(space$mean[input$columns] - input$center) * input$multiplier, input$sd)
  if (any(sizes > 0) && abs(log10(max(sizes))) > 150) {
    abort(c(
      "Column {.field {input$names[[which.max(sizes)]]}} has values of about
       {signif(max(sizes), 1)}, whose products are out of the range of a double.",
      i = "Use {.code scale = TRUE}, or give it in other units."
    ))
  }
}

# The columns that are not constant, up to rounding, as in src/r_units.cpp.
varying_columns <- function(space) which(space$sd > 4 * .Machine$double.eps * abs(space$mean))

# A row for each column of a dense or sparse matrix: its least and its greatest value.
column_limits <- function(x) {
  if (!is_sparse(x)) {
    return(t(vapply(seq_len(ncol(x)), function(j) range(x[, j]), numeric(2L))))
  }
  counts <- diff(x@p)
  sorted <- x@x[order(rep.int(seq_along(counts), counts), x@x)]
  lowest <- highest <- numeric(ncol(x))
  lowest[counts > 0] <- sorted[x@p[-1L][counts > 0] - counts[counts > 0] + 1L]
  highest[counts > 0] <- sorted[x@p[-1L][counts > 0]]
  has_zero <- counts < nrow(x)
  cbind(ifelse(has_zero, pmin(lowest, 0), lowest), ifelse(has_zero, pmax(highest, 0), highest))
}
