# A plan is a flat kernel whose leaves know which encoded columns they read, and in what units.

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
    input$spare <- if (!is.null(blueprint$column_names)) which(is_spare(input$names))
    if (leaf$type == "features") input <- without_spare_columns(input)
    leaf$spans <- column_spans(leaf$spans, input, space)
    absorbed <- blueprint$intercept && !l %in% shared
    input <- c(input, leaf_units(leaf, input$columns, blueprint$column_kind, space, absorbed))
    input <- scale_spare_columns(input, blueprint$column_kind)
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

# A feature map has a fixed width, so it sees a new level as a row with no indicator set.
without_spare_columns <- function(input) {
  kept <- !seq_along(input$columns) %in% input$spare
  by_column <- c("columns", "predictor", "names")
  input[by_column] <- lapply(input[by_column], `[`, kept)
  input$spare <- NULL
  input
}

# A leaf's spans for each of its columns. Named ones go by name, and other columns keep their
# standard deviation. The kernel of a fit without spare columns has no spans for them.
column_spans <- function(spans, input, space) {
  if (!is.null(names(spans))) {
    names <- make.unique(input$names)
    found <- match(names, names(spans))
    return(stats::setNames(ifelse(is.na(found), space$sd[input$columns], spans[found]), names))
  }
  count <- length(input$columns)
  if (length(input$spare) == 0L || length(spans) != count - length(input$spare)) {
    return(spans)
  }
  replace(numeric(count), -input$spare, spans)
}

# In x:f, a new level's column has no spread of its own, so it is scaled as the known levels' are.
scale_spare_columns <- function(input, kinds) {
  if (length(input$spare) == 0L) {
    return(input)
  }
  spare <- input$spare[kinds[input$columns[input$spare]] == "numeric"]
  for (predictor in unique(input$predictor[spare])) {
    own <- input$predictor == predictor
    known <- input$multiplier[own & input$sd > 0]
    if (length(known) > 0L) input$multiplier[spare[own[spare]]] <- stats::median(known)
  }
  input
}

leaf_columns <- function(leaf, blueprint, space) {
  if (is.null(leaf$columns) && is.null(space$id_levels)) {
    return(list(
      columns = seq_along(blueprint$column_kind),
      predictor = blueprint$column_predictor,
      predictors = blueprint$predictors,
      names = blueprint$column_names %||% blueprint$predictors
    ))
  }
  is_id <- blueprint$column_kind == "id"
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
    match_text(columns, predictors)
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

match_to_predictors <- function(leaf, predictors) {
  for (name in c("lengthscale", "period")) {
    values <- leaf[[name]]
    if (length(values) <= 1L) {
      next
    }
    names(values) <- as_utf8(names(values))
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
  parameters <- kernel_types[[leaf$type]]$parameters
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
