# The first pass. It needs nothing agreed beforehand, and its summary holds:
#   label, names   the first shard with rows, and all of its column names
#   n              the rows, before `subset` and `na.action`
#   kinds          the columns in use (see shards-columns.R)
#   sample         some of their rows
#   distributions  of what transforms summarise (see shards-transforms.R)
#   censuses       totals that may spare a pass (see shards-census.R)
#   fingerprints   for each shard, NA if it is empty

# Where a transform fails on one shard, its inputs stand in for it if they have this few values.
max_stand_in_levels <- 1000L

survey_shards <- function(shards, request, run) {
  indices <- seq_along(shards$sources)
  args <- list(portable_request(request))
  survey <- over_shards(shards, indices, survey_shard, args, merge_surveys, "Surveying", run)
  if (is.null(survey)) {
    abort("There are no rows to fit: every shard is empty.")
  }
  survey$fingerprints <- survey$fingerprints[match(indices, survey$indices)]
  survey
}

survey_shard <- function(table, shard, request) {
  specs <- suppressWarnings(shard_specs(request, table$names))
  all_names <- table$names
  table <- table_columns(table, spec_columns(specs, all_names))
  check_rows(table$columns, which(!are_plain_numbers(table$columns)), table$n, "the shard")
  kinds <- Map(column_kind, table$columns, table$names, shard$label)
  values <- lapply(specs, local_values, table)
  check_numeric_response(values$y)
  check_shard_text(specs, table, request$ids)
  penalties <- row_penalties(values, table$n)
  check_usable_values(specs, values, table, penalties < 2)
  distributions <- summarised_distributions(specs, table)
  list(
    label = shard$label,
    names = all_names,
    n = as.double(table$n),
    kinds = kinds,
    sample = sample_shard(table, specs, values, penalties, shard$index, request$size, request$ids),
    distributions = distributions,
    censuses = if (length(distributions) == 0L) provisional_census(table, specs, request, shard),
    indices = shard$index,
    fingerprints = table_fingerprint(table)
  )
}

merge_surveys <- function(a, b) {
  a$kinds <- merge_kinds(a, b)
  a$n <- a$n + b$n
  a$sample <- merge_samples(a$sample, b$sample, a$kinds)
  a$distributions <- Map(merge_distributions, a$distributions, b$distributions)
  a$censuses <- merge_provisional(a$censuses, b$censuses)
  a$indices <- c(a$indices, b$indices)
  a$fingerprints <- c(a$fingerprints, b$fingerprints)
  a
}

# A part's variables as this shard alone gives them. They only guide the sample.
local_values <- function(spec, table) {
  values <- table$columns[match(spec$names, table$names)]
  for (label in names(spec$calls)) {
    call <- spec$calls[[label]]
    value <- try_quietly(standardise_column(eval(call, table$columns, spec$env)))
    if (is.atomic(value) && NROW(value) == table$n) {
      values[[label]] <- value
    } else {
      inputs <- table$columns[call_columns(list(call), table$names)]
      few <- Filter(function(x) NCOL(x) == 1L && length(unique(x)) <= max_stand_in_levels, inputs)
      attr(values, "stand_ins") <- c(attr(values, "stand_ins"), few)
    }
  }
  values
}

check_numeric_response <- function(values) {
  for (name in names(values)) {
    y <- values[[name]]
    if (is_categorical(y) && !all(is.na(y))) {
      abort(c(
        "The response {.field {name}} holds {column_type(y)}, and shards need a numeric response.",
        i = "If these are numbers read as text, convert them in {.arg read}. Classification needs
        the data in memory."
      ))
    }
  }
}

# Misread numbers are refused at once, before the sample keeps a row for each of their values. Only
# all shards together can tell an id from a group, so a shard's rows are not counted.
check_shard_text <- function(specs, table, ids) {
  parts <- lapply(specs[intersect(c("x", "fixed"), names(specs))], function(spec) {
    new_part(table$columns[match(spec$names, table$names)], spec, table$n)
  })
  suppressWarnings(check_text_columns(parts, Inf, ids)) # The sample gives the same warnings.
}

# Bad values are caught here, because in the sample they could no longer be traced to their shard.
check_usable_values <- function(specs, values, table, used) {
  for (part in intersect(model_parts, names(specs))) {
    own <- Filter(is.double, settled_values(specs[[part]], values[[part]], table))
    if (any(vapply(own, function(x) any(is.infinite(x) & used), NA))) {
      abort_not_finite(NULL, NULL, take_column_rows(own, used))
    }
  }
  for (weights in if (any(used)) settled_values(specs$weights, values$weights, table)) {
    weights <- row_arguments(list(weights = weights), table$n)$weights
    check_weights(c(1, weights[used])) # One shard's weights may all be zero.
  }
}

# The local values that no other shard can change.
settled_values <- function(spec, values, table) {
  calls <- Filter(function(call) is_elementwise(call, table$columns, spec$env), spec$calls)
  lapply(values[names(values) %in% c(spec$names, names(calls))], declare_missing)
}

# 0 for a row that counts, 1 for one of zero weight, and 2 for one that is left out.
row_penalties <- function(values, n) {
  left_out <- missing_rows(do.call(c, unname(values)), n)
  for (subset in Filter(is.logical, values$subset)) {
    left_out <- left_out | !subset
  }
  penalties <- 2 * left_out
  for (weights in Filter(is.numeric, values$weights)) {
    penalties[!left_out & unclass(weights) == 0] <- 1
  }
  penalties
}
