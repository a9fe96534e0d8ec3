# The raw variables that a model reads, and how its encoded rows move with each. Values are held as
# in a fit's `design$model`: the variables of the `x` and `fixed` parts, and their number of rows.

# A data frame with a row for each variable, and for each column of a matrix variable:
#   name, input       its own name, and that of the column of the data that holds it
#   kind              "numeric", "stepped" (a number read only as a category), "factor", or "other"
#   x_slot, x_column  where it is in the `x` part, or NA; the same for `fixed`
#   direct            the encoded column that is a copy of it, if that is its only use
list_variables <- function(fit) {
  parts <- fit$blueprint$parts
  model <- fit$design$model
  own <- part_inputs(parts$x, model$x)
  places <- list(x_slot = own$slot, x_column = own$column, direct = direct_columns(parts$x, own))
  places$fixed_slot <- places$fixed_column <- own$slot * NA
  variables <- new_data_frame(c(own[c("name", "input", "kind")], places), length(own$name))
  if (length(parts$x$reader$transforms) > 0L) {
    variables <- variables[order(match(own$input, unlist(fit$blueprint$predictor_variables))), ]
  }
  if (is.null(parts$fixed)) {
    return(variables)
  }
  other <- part_inputs(parts$fixed, model$fixed)
  at <- match(other$name, variables$name)
  at[is.na(at)] <- nrow(variables) + seq_len(sum(is.na(at)))
  variables[at, c("name", "input", "fixed_slot", "fixed_column")] <-
    other[c("name", "input", "slot", "column")]
  replaced <- is.na(variables$kind[at]) | other$kind == "numeric"
  variables$kind[at[replaced]] <- other$kind[replaced]
  variables$direct[at] <- NA
  variables
}

part_inputs <- function(part, values) {
  reader <- part$reader
  if (isTRUE(reader$matrix)) {
    count <- length(reader$inputs)
    return(list(
      name = as_utf8(reader$inputs),
      input = reader$inputs,
      kind = rep("numeric", count),
      slot = rep(1L, count),
      column = seq_len(count)
    ))
  }
  raw <- values[reader$slots]
  names <- as.list(as_utf8(reader$inputs))
  kinds <- rep("numeric", length(raw))
  for (i in which(!are_plain_numbers(raw))) {
    type <- column_type(raw[[i]])
    if (is.na(type) || is_categorical(raw[[i]])) {
      kinds[[i]] <- if (is.na(type)) "other" else "factor"
    } else {
      names[[i]] <- numeric_labels(raw[[i]], names[[i]])
    }
  }
  smooth <- unlist(lapply(numeric_transforms(part, values), `[[`, "reads"))
  stepped <- reader$slots > reader$n_variables & !reader$inputs %in% smooth
  kinds[stepped & kinds == "numeric"] <- "stepped"
  kinds[reader$slots %in% reader$id_slots] <- "other"
  widths <- lengths(names)
  list(
    name = as.character(unlist(names)),
    input = rep(reader$inputs, widths),
    kind = rep(kinds, widths),
    slot = rep(reader$slots, widths),
    column = sequence(widths)
  )
}

numeric_transforms <- function(part, values) {
  Filter(function(transform) !is_categorical(values[[transform$slot]]), part$reader$transforms)
}

direct_columns <- function(part, variables) {
  if (isTRUE(part$reader$matrix)) {
    return(variables$column)
  }
  layout <- part$layout
  reader <- part$reader
  is_copy <- function(plan) length(plan) == 1L && plan[[1L]]$coding == "numeric"
  coded <- unlist(Filter(Negate(is_copy), layout$plans), recursive = FALSE)
  transformed <- reader$inputs %in% unlist(lapply(reader$transforms, `[[`, "reads"))
  shared <- c(vapply(coded, `[[`, 0, "slot"), reader$slots[transformed])
  starts <- cumsum(layout$widths) - layout$widths
  columns <- starts[match(variables$slot, layout$sources)] + variables$column
  replace(columns, variables$slot %in% shared, NA)
}

# Rows as from new_rows() or training_rows(), with the `values` behind them.
variable_rows <- function(fit, state, newdata, fixed) {
  if (is.null(newdata)) {
    return(c(training_rows(fit, state), list(values = fit$design$model)))
  }
  new_rows(fit, state, newdata, fixed)
}

take_values <- function(values, index) {
  for (part in c("x", "fixed")) {
    if (!is.null(values[[part]])) values[[part]] <- lapply(values[[part]], take_rows, index)
  }
  values$n <- length(index)
  values
}

take_variable_rows <- function(rows, index) {
  rows <- select_from(rows, index)
  rows$values <- take_values(rows$values, index)
  rows
}

# The slot and column of a variable, for each part that reads it.
variable_places <- function(variable) {
  places <- list(
    x = list(slot = variable$x_slot, column = variable$x_column),
    fixed = list(slot = variable$fixed_slot, column = variable$fixed_column)
  )
  Filter(function(place) !is.na(place$slot), places)
}

get_variable <- function(values, variable) {
  places <- variable_places(variable)
  held <- values[[names(places)[[1L]]]][[places[[1L]]$slot]]
  if (length(dim(held)) == 2L) unname(held[, places[[1L]]$column]) else unname(held)
}

# Changes the raw variable alone: transforms of it are left as they were.
set_variable <- function(values, variable, value) {
  places <- variable_places(variable)
  for (part in names(places)) {
    slot <- places[[part]]$slot
    values[[part]][[slot]] <- put_column(values[[part]][[slot]], places[[part]]$column, value)
  }
  values
}

put_column <- function(held, column, value) {
  if (length(dim(held)) == 2L) {
    held[, column] <- value
    return(held)
  }
  if (is_categorical(held) || is_categorical(value)) {
    return(rep(value, length.out = length(held)))
  }
  `attributes<-`(rep_len(unclass(value), length(held)), attributes(held))
}

# The derivatives in one numeric variable of the encoded `columns` that move with it (`x`), of the
# `basis` and of the `offset`. The last two are NULL where they do not move.
variable_tangent <- function(fit, values, variable) {
  if (!is.na(variable$direct)) {
    return(list(columns = variable$direct, x = matrix(1, values$n)))
  }
  blueprint <- check_fit(fit)$blueprint
  total <- list(x = 0, fixed = 0, offset = 0)
  for (part in names(variable_places(variable))) {
    for (moved in slot_tangents(fit, values, variable, part)) {
      # The encoding is linear in each of the model's variables.
      encode_with <- function(value) {
        values[[part]][[moved$slot]] <- value
        encode_values(blueprint, values, values$n)[names(total)]
      }
      total <- Map(
        function(sum, with, without) sum + (with - without),
        total,
        encode_with(moved$slopes),
        encode_with(0 * moved$slopes)
      )
    }
  }
  columns <- which((if (is_sparse(total$x)) Matrix::colSums else colSums)(total$x != 0) > 0)
  list(
    columns = unname(columns),
    x = as.matrix(total$x[, columns, drop = FALSE]),
    basis = total$fixed %*% fit$units$fixed$rotation,
    offset = if (fit$blueprint$has_offset) total$offset
  )
}

# For each of a part's numeric variables that moves with a raw one, its `slot` and `slopes`.
slot_tangents <- function(fit, values, variable, part) {
  stored <- fit$blueprint$parts[[part]]
  reader <- stored$reader
  place <- variable_places(variable)[[part]]
  held <- values[[part]][[place$slot]]
  own <- matrix(0, values$n, NCOL(held))
  own[, place$column] <- 1
  transforms <- Filter(
    function(transform) reader$inputs[match(place$slot, reader$slots)] %in% transform$reads,
    numeric_transforms(stored, values[[part]])
  )
  spread <- stats::sd(as.double(get_variable(fit$design$model, variable)), na.rm = TRUE)
  derived <- lapply(transforms, function(transform) {
    evaluate <- function(value) {
      raw <- set_variable(values, variable, value)[[part]][reader$slots]
      inputs <- stats::setNames(raw, reader$inputs)[transform$reads]
      result <- replay_transform(transform, inputs, reader$env, values$n, transform$label)
      matrix(as.double(unclass(result)), values$n)
    }
    at <- as.double(get_variable(values, variable))
    list(slot = transform$slot, slopes = difference_slopes(evaluate, at, spread))
  })
  c(if (place$slot <= reader$n_variables) list(list(slot = place$slot, slopes = own)), derived)
}
