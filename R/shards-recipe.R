# From the survey to a recipe, which turns any shard into encoded rows. It holds the `blueprint`,
# the `readers` of the parts (see design-read.R), the `na_action` and the `folds`.

# Returns the `design` of the sample, the `recipe`, and the labels of the `sampled_transforms`.
agree_on_design <- function(survey, request) {
  request$envs$extras <- extras_environment(request)
  specs <- shard_specs(request, survey$names)
  columns <- Map(restore_factor, survey$sample$columns, survey$kinds, names(survey$kinds))
  table <- list(columns = columns, names = names(columns), n = length(survey$sample$id))
  rows <- which(in_pool(survey$sample))
  pool <- list(columns = take_column_rows(columns, rows), names = table$names, n = length(rows))
  pool$complete <- pool$n == survey$n
  parts <- lapply(specs, learn_part, pool, survey$distributions)
  sampled <- if (!pool$complete) unlist(lapply(parts, `[[`, "sampled"), use.names = FALSE)
  for (name in names(parts)) {
    parts[[name]]$values <- read_new(parts[[name]]$reader, table, "shard")
  }
  constants <- request$exprs[!names(request$exprs) %in% names(parts)]
  extras <- c(
    lapply(parts[!names(parts) %in% model_parts], function(part) part$values[[1L]]),
    Map(constant_extra, constants, names(constants), list(request))
  )
  if (!is.logical(extras$subset %||% TRUE)) {
    abort("With shards, {.arg subset} must be TRUE or FALSE for each row.")
  }
  design <- sample_design(parts, extras, request, survey$n)
  recipe <- new_recipe(design$blueprint, parts, request)
  list(design = design, recipe = recipe, sampled_transforms = sampled)
}

# Reads a part with the summaries of all rows in its transforms, under the user's own labels.
learn_part <- function(spec, pool, distributions) {
  labels <- names(spec$calls)
  exact <- spec
  exact$calls <- lapply(spec$calls, with_exact_summaries, distributions, pool, spec$env)
  part <- read_part(exact, pool$columns, spec$env, pool$n)
  part$spec <- spec
  for (i in seq_along(labels)) {
    transform <- part$reader$transforms[[i]]
    if (!transform$replayable || !all(transform$reads %in% pool$names)) {
      abort(c(
        "Can't compute {.code {labels[[i]]}} over shards: it is not a function of each row alone.",
        i = "Compute it as a column of every shard."
      ))
    }
    if (!identical(transform$call, exact$calls[[i]]) && !is_settled(exact$calls[[i]])) {
      check_not_total(exact$calls[[i]], labels[[i]], pool, spec$env)
      part$sampled <- c(part$sampled, labels[[i]])
    }
  }
  part
}

# Whether what a call has left to learn is the same in the sample as in all rows.
is_settled <- function(call) {
  is.name(call) ||
    (is.call(call) &&
      call_name(call) %in% c("factor", "ordered", "relevel") &&
      is_settled(call[[2L]]))
}

# `weights`, `subset` or `folds` when it names no column.
constant_extra <- function(expr, name, request) {
  value <- evaluate_extra(expr, name, NULL, request$envs$x, request$caller)
  is_count <- name == "folds" && is.numeric(value) && length(value) == 1L
  if (!is.null(value) && !is_count && !(name == "subset" && isTRUE(value))) {
    abort(c(
      "With shards, {.arg {name}} must be one of their columns, or be computed from them.",
      i = "Have {.arg read} add it as a column."
    ))
  }
  value
}

sample_design <- function(parts, extras, request, n_total) {
  parts <- parts[intersect(model_parts, names(parts))]
  parts$y$n <- NROW(parts$y$values[[1L]])
  design <- formula_design(
    parts, extras, NULL, request$na_action, request$intercept, request$ids, n_total
  )
  design[c("row_names", "rows", "na.action")] <- list(NULL)
  design
}

new_recipe <- function(blueprint, parts, request) {
  readers <- lapply(parts, `[[`, "reader")
  readers$x <- blueprint$parts$x$reader
  blueprint[c("formula", "dot")] <- list(NULL)
  list(blueprint = blueprint, readers = readers, na_action = detach_value(request$na_action))
}

# The parts of one shard, cut down to the rows in use. `omitted` counts those that were incomplete.
rows_in_use <- function(parts, n, na_action) {
  use_rows(parts[names(parts) != "subset"], n, parts$subset$values[[1L]], na_action)
}

# The encoded rows that count, or NULL. `used` comes from rows_in_use().
encode_used <- function(used, blueprint) {
  parts <- used$parts
  weights <- if (!is.null(parts$weights)) as.double(unclass(parts$weights$values[[1L]]))
  if (used$n == 0L || (!is.null(weights) && all(weights == 0))) {
    return(NULL)
  }
  rows <- encode_model(blueprint, list(x = parts$x$values, fixed = parts$fixed$values, n = used$n))
  rows$y <- encode_y(parts$y$values[[1L]], blueprint$parts$y$layout)
  rows[c("weights", "folds")] <- list(check_weights(weights), parts$folds$values[[1L]])
  counted_rows(rows)
}

read_with_recipe <- function(table, recipe) {
  parts <- lapply(recipe$readers, function(reader) {
    list(values = read_new(reader, table, "shard"), reader = reader)
  })
  rows_in_use(parts, table$n, recipe$na_action)
}
