# A plan is a flat kernel whose leaves know which encoded columns they read, and in what units.

# The encoded columns, with the training rows' means and standard deviations.
new_space <- function(x, scale, ids = NULL) {
  moments <- column_moments(x)
  list(mean = moments[, 1L], sd = moments[, 2L], scale = scale, id_levels = ids$levels)
}

column_moments <- function(x) {
  if (!is_sparse(x)) {
    return(cpp_column_moments(x))
  }
  n <- nrow(x)
  counts <- diff(x@p)
  means <- Matrix::colSums(x) / n
  sizes <- pmax(Matrix::colSums(abs(x)) / n, 1e-300)
  x@x <- ((x@x - rep(means, counts)) / rep(sizes, counts))^2
  squares <- Matrix::colSums(x) + (n - counts) * (means / sizes)^2
  unname(cbind(means, sizes * sqrt(squares / max(1, n - 1))))
}

# The id columns that lookup kernels read, for the design to encode.
kernel_ids <- function(flat) {
  is_lookup <- vapply(flat$leaves, function(leaf) leaf$type == "lookup", NA)
  if (!any(is_lookup)) {
    return(NULL)
  }
  levels <- list()
  for (leaf in flat$leaves[is_lookup]) {
    levels[[leaf$columns]] <- intersect(
      levels[[leaf$columns]] %||% rownames(leaf$K),
      rownames(leaf$K)
    )
  }
  named <- unlist(lapply(flat$leaves[!is_lookup], `[[`, "columns"))
  list(levels = levels, plain = intersect(names(levels), named))
}

# `x` holds some rows, from which a feature map's width is learnt.
new_plan <- function(flat, blueprint, space, x) {
  shared <- unlist(lapply(flat$terms, function(term) if (length(term$leaves) > 1L) term$leaves))
  flat$inputs <- vector("list", length(flat$leaves))
  flat$intercept <- blueprint$intercept
  for (l in seq_along(flat$leaves)) {
    leaf <- flat$leaves[[l]]
    input <- leaf_columns(leaf, blueprint, space)
    absorbed <- blueprint$intercept && !l %in% shared
    input <- c(input, leaf_units(leaf, input$columns, blueprint$column_kind, space, absorbed))
    check_magnitudes(leaf, input, space)
    if (leaf$type == "features") {
      probe <- x[private_rows(nrow(x), 50L), input$columns, drop = FALSE]
      input$width <- ncol(call_feature_map(leaf, input, probe))
    }
    if (length(leaf$lengthscale) > 1L || length(leaf$period) > 1L) {
      flat$leaves[[l]] <- match_to_predictors(leaf, input$predictors)
    }
    flat$inputs[[l]] <- input
  }
  flat
}

leaf_columns <- function(leaf, blueprint, space) {
  is_id <- blueprint$column_kind == "id"
  if (is.null(leaf$columns) && !any(is_id)) {
    return(list(
      columns = seq_along(is_id),
      predictor = blueprint$column_predictor,
      predictors = blueprint$predictors,
      names = blueprint$column_names %||% blueprint$predictors
    ))
  }
  readable <- if (leaf$type %in% c("lookup", "precomputed")) is_id else !is_id
  predictors <- blueprint$predictors
  chosen <- if (is.null(leaf$columns)) {
    named_ids <- blueprint$column_predictor[is_id & leaf$type != "precomputed"]
    which(!seq_along(predictors) %in% named_ids)
  } else {
    find_predictors(leaf$columns, blueprint)
  }
  position <- match(blueprint$column_predictor, chosen)
  columns <- which(readable & !is.na(position))
  if (is.unsorted(chosen)) {
    columns <- columns[order(position[columns])]
  }
  input <- list(
    columns = columns,
    predictor = position[columns],
    predictors = predictors[chosen],
    names = (blueprint$column_names %||% predictors)[columns]
  )
  if (leaf$type == "lookup") {
    input$ids <- match(space$id_levels[[leaf$columns]], rownames(leaf$K))
  }
  input
}

# A name is a term, or else a variable that stands for the terms that read only it.
find_predictors <- function(columns, blueprint) {
  predictors <- blueprint$predictors
  found <- if (is.character(columns)) {
    match(columns, predictors)
  } else {
    match(columns, seq_along(predictors))
  }
  if (!anyNA(found)) {
    return(found)
  }
  found <- as.list(found)
  for (i in which(is.na(found))) {
    found[[i]] <- unname(which(vapply(blueprint$predictor_variables, identical, NA, columns[[i]])))
    if (length(found[[i]]) == 0L) {
      abort(c(
        "The kernel's {.arg columns} has {.val {columns[[i]]}}, which is not a predictor.",
        i = "The predictors are {.field {utils::head(predictors, 20L)}}."
      ))
    }
  }
  unique(unlist(found))
}

# Columns are centred where that leaves the space of fitted functions as it is. `absorbed` says
# that the intercept takes up a constant added to this leaf's functions. A leaf's `spans`, if any,
# scale the columns in place of their standard deviations.
leaf_units <- function(leaf, columns, kinds, space, absorbed) {
  family <- kernel_families[[leaf$type]]
  means <- space$mean[columns]
  sds <- space$sd[columns]
  if (family$raw) {
    # Tanimoto ignores a factor that all columns share, so one can keep its squares in range.
    size <- if (leaf$type == "tanimoto") max(abs(means), sds, 1e-307) else 1
    unit <- if (size > 1e-307 && abs(log10(size)) > 100) 2^-round(log2(size)) else 1
    multiplier <- rep(unit, length(columns))
    return(list(center = 0 * means, multiplier = multiplier, origin = means, sd = sds))
  }
  scaled <- space$scale & kinds[columns] == "numeric"
  constant <- sds <= 4 * .Machine$double.eps * abs(means)
  centred <- if (family$pairing != "product") {
    space$scale | abs(means) > sds # a mean that one wild value made would swamp the others
  } else if (absorbed && (leaf$degree %||% (leaf$type == "linear")) == 1) {
    scaled | abs(means) > 1000 * sds # no prediction changes, and products no longer cancel
  } else {
    scaled & (leaf$offset %||% 1) > 0
  }
  divisors <- leaf$spans %||% sds
  if (length(divisors) != length(sds)) {
    abort("This kernel was fitted to {length(divisors)} columns, not {length(sds)}.")
  }
  constant <- constant | divisors == 0
  multiplier <- rep(1, length(columns))
  multiplier[scaled & !constant] <- 1 / divisors[scaled & !constant]
  multiplier[scaled & constant & centred] <- 0
  list(center = means * centred, multiplier = multiplier, sd = sds * multiplier)
}

# Refuses columns that would silently underflow or overflow.
check_magnitudes <- function(leaf, input, space) {
  if (any(is.infinite(input$multiplier))) {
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

match_to_predictors <- function(leaf, predictors) {
  for (name in c("lengthscale", "period")) {
    values <- leaf[[name]]
    if (length(values) <= 1L) {
      next
    }
    named <- !is.null(names(values)) && !identical(names(values), predictors)
    if (length(values) != length(predictors) || (named && !setequal(names(values), predictors))) {
      abort(c(
        "{.arg {name}} has {length(values)} values, which don't match the kernel's predictors.",
        i = "Give one value, or one for each of {.field {utils::head(predictors, 20L)}}."
      ))
    }
    if (named) leaf[[name]] <- values[match(predictors, names(values))]
  }
  leaf
}

# The names of each leaf's parameters that are NULL.
unknown_parameters <- function(leaf) {
  parameters <- kernel_families[[leaf$type]]$parameters
  parameters[lengths(leaf[parameters]) == 0L]
}

has_unknowns <- function(flat) {
  anyNA(flat$weights) || any(lengths(lapply(flat$leaves, unknown_parameters)) > 0L)
}

is_precomputed <- function(flat) flat$leaves[[1L]]$type == "precomputed"

# Precomputed values become a table, and the rows become ids into it.
table_blueprint <- function(blueprint) {
  list(
    predictors = "row",
    column_names = "row",
    column_predictor = 1L,
    column_kind = "id",
    intercept = blueprint$intercept
  )
}

with_table <- function(flat, values, columns) {
  values <- as.matrix(values)
  flat$inputs[[1L]]$table <- if (is.null(columns)) values else values[, columns, drop = FALSE]
  flat
}

table_ids <- function(n) matrix(as.double(seq_len(n)))
