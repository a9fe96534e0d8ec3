# From complete variables and a layout to a numeric matrix. Training and new rows both come here.

# `values` holds the variables of the kernel's part as `x`, and of the fixed part as `fixed`.
# `finite` says that they have been checked already.
encode_values <- function(blueprint, values, n, finite = FALSE) {
  x <- encode_part(blueprint$parts$x, values$x, n, finite, "x")
  fixed <- if (!is.null(values$fixed)) {
    encode_part(blueprint$parts$fixed, values$fixed, n, finite, "fixed")
  }
  if (isS4(fixed)) fixed <- as.matrix(fixed)
  names <- c(if (blueprint$intercept) "(Intercept)", blueprint$parts$fixed$layout$names)
  list(
    x = x,
    fixed = bind_columns(list(if (blueprint$intercept) rep(1, n), fixed), n, names),
    offset = if (blueprint$has_offset) total_offset(blueprint$parts, values)
  )
}

encode_part <- function(part, values, n, finite, role) {
  layout <- part$layout
  x <- if (isTRUE(part$reader$matrix)) {
    values[[1L]]
  } else if (layout$sparse) {
    encode_sparse(layout, values, n)
  } else {
    check_encoded_size(layout, names(values), n, role)
    encode_dense(layout, values, n)
  }
  if ((!finite || length(layout$built) > 0L) && !all_finite(x)) {
    names <- layout$names %||% part$reader$inputs
    abort_not_finite(x, names, if (!isTRUE(part$reader$matrix)) values)
  }
  x
}

encode_dense <- function(layout, values, n) {
  blocks <- values[layout$sources]
  for (k in seq_along(layout$built)) {
    blocks[[layout$built[[k]]]] <- dense_block(layout$plans[[k]], values, n)
  }
  bind_columns(blocks, n, layout$names)
}

# A term's columns, in any form that bind_columns() takes.
dense_block <- function(plan, values, n) {
  if (has_contrasts(plan)) {
    return(contrast_block(plan, values, n))
  }
  coding <- if (length(plan) == 1L) plan[[1L]]$coding else "product"
  if (coding == "numeric") {
    return(values[[plan[[1L]]$slot]])
  }
  if (coding %in% c("indicator", "cumulative")) {
    coded <- coded_factor(plan[[1L]], values)
    if (!coded$cumulative || length(coded$new) == 0L) {
      return(coded)
    }
  }
  entries <- term_entries(plan, values, n)
  block <- double(as.double(n) * entries$width)
  block[entries$i + (entries$j - 1) * n] <- entries$x
  block
}

# For each row, the column of its level. The first level may have none, and then has a code of 0.
# The `new` rows have a level without training rows, whose column is the last.
coded_factor <- function(factor, values) {
  width <- length(factor$labels)
  skipped <- length(factor$levels) + factor$spare - width
  codes <- level_codes(values[[factor$slot]], factor$levels) - skipped
  new <- which(is.na(codes))
  codes[new] <- width
  list(
    codes = codes, width = width, cumulative = factor$coding == "cumulative", new = new,
    skipped = skipped
  )
}

encode_sparse <- function(layout, values, n) {
  plans <- lapply(layout$sources, function(slot) list(list(slot = slot, coding = "numeric")))
  plans[layout$built] <- layout$plans
  blocks <- lapply(plans, term_entries, values, n)
  gather <- function(field) unlist(lapply(blocks, `[[`, field))
  starts <- rep(cumsum(layout$widths) - layout$widths, lengths(lapply(blocks, `[[`, "j")))
  Matrix::drop0(Matrix::sparseMatrix(
    i = gather("i"), j = gather("j") + starts, x = gather("x"),
    dims = c(n, length(layout$names)), dimnames = list(NULL, layout$names)
  ))
}

# A block is held as its entries, list(i, j, x, width) in row order, so that a factor with many
# levels costs one entry for each row.
term_entries <- function(plan, values, n) {
  if (has_contrasts(plan)) {
    return(matrix_entries(contrast_block(plan, values, n), n))
  }
  entries <- variable_entries(plan[[1L]], values, n)
  for (factor in plan[-1L]) {
    entries <- multiply_entries(entries, variable_entries(factor, values, n), n)
  }
  entries
}

variable_entries <- function(factor, values, n) {
  x <- values[[factor$slot]]
  name <- names(values)[[factor$slot]]
  if (factor$coding == "numeric") {
    return(matrix_entries(unclass(x), n))
  }
  if (factor$coding == "id") {
    return(matrix_entries(id_codes(x, factor$levels, name), n))
  }
  coded <- coded_factor(factor, values)
  i <- if (coded$cumulative) rep.int(seq_len(n), coded$codes) else which(coded$codes > 0L)
  j <- if (coded$cumulative) sequence(coded$codes) else coded$codes[i]
  x <- rep(1, length(i))
  if (coded$cumulative) {
    # A level with no place in the order is halfway up every step, so equally far from all levels.
    x[i %in% coded$new & j + coded$skipped > 1L & j < coded$width] <- 0.5
  }
  list(i = i, j = j, x = x, width = coded$width)
}

matrix_entries <- function(x, n) {
  width <- NCOL(x)
  list(
    i = rep(seq_len(n), each = width), j = rep.int(seq_len(width), n),
    x = as.double(if (width > 1L) t(x) else x), width = width
  )
}

# Every product of an entry of `a` with an entry of `b` in the same row.
multiply_entries <- function(a, b, n) {
  counts <- tabulate(b$i, n)
  starts <- cumsum(counts) - counts + 1L
  left <- rep.int(seq_along(a$i), counts[a$i])
  right <- sequence(counts[a$i], from = starts[a$i])
  list(
    i = a$i[left], j = a$j[left] + (b$j[right] - 1L) * a$width, x = a$x[left] * b$x[right],
    width = a$width * b$width
  )
}

total_offset <- function(parts, values) {
  offsets <- c(values$x[parts$x$offsets], values$fixed[parts$fixed$offsets])
  total <- 0
  for (i in seq_along(offsets)) {
    offset <- offsets[[i]]
    if (is.factor(offset) || is.character(offset) || NCOL(offset) != 1L) {
      abort("{.code {names(offsets)[[i]]}} must be one number for each row.")
    }
    total <- total + as.double(unclass(offset))
  }
  if (!all_finite(total)) abort_not_finite(as.matrix(total), "offset", offsets)
  total
}

# Blames a variable if one is infinite, and otherwise the column of `x`.
abort_not_finite <- function(x, names, variables = NULL) {
  counts <- vapply(variables, function(v) if (is.double(v)) sum(is.infinite(v)) else 0, 0)
  if (!any(counts > 0)) {
    counts <- if (isS4(x)) {
      tabulate(rep(seq_len(ncol(x)), diff(x@p))[!is.finite(x@x)], ncol(x))
    } else {
      colSums(!is.finite(x))
    }
    names(counts) <- names
  }
  count <- counts[counts > 0][1L] # nolint: object_usage_linter.
  abort(c(
    "Column {.field {as_utf8(names(count))}} has {unname(count)} infinite value{?s}.",
    i = "Remove those rows, or set the values to NA."
  ))
}
