# The census: exact totals over the encoded rows that count.
#   n, omitted             counts of those rows and of the incomplete ones
#   emptied                the labels of shards that have only incomplete rows
#   weight, log_weights    the mean of the weights, and the sum of their logarithms
#   x, y                   each column's `mean`, and the `root` of its sum of squares about that
#   fixed                  the columns' `mean`, and the QR `triangle` of what is left
# It needs the agreed recipe, which comes after the survey. But a shard usually arrives at that
# recipe by itself, so the survey takes a provisional census, and only shards whose own recipe
# turns out to differ are read again.

max_provisional_recipes <- 8L

take_census <- function(used, blueprint, shard) {
  rows <- encode_used(used, blueprint)
  census <- list(n = as.double(NROW(rows$y)), omitted = as.double(used$omitted))
  census$emptied <- if (used$n == 0L && used$omitted > 0) shard$label
  if (is.null(rows)) {
    return(census)
  }
  spread <- function(x) {
    moments <- column_moments(x)
    list(mean = moments[, 1L], root = moments[, 2L] * sqrt(census$n - 1))
  }
  means <- spread(rows$fixed)$mean
  centred <- rows$fixed - by_column(means, census$n)
  weights <- rows$weights %||% 1
  c(
    census,
    list(weight = mean(weights), log_weights = sum(log(weights))),
    list(x = spread(rows$x), y = spread(rows$y)),
    list(fixed = list(mean = means, triangle = stack_triangles(centred)))
  )
}

stack_triangles <- function(...) {
  rows <- rbind(...)
  if (ncol(rows) == 0L) matrix(0, 0L, 0L) else merge_triangles(rows, NULL)
}

merge_censuses <- function(a, b) {
  total <- if (a$n == 0) b else a
  total$omitted <- a$omitted + b$omitted
  total$emptied <- c(a$emptied, b$emptied)
  if (a$n == 0 || b$n == 0) {
    return(total)
  }
  total$n <- a$n + b$n
  share <- b$n / total$n
  total$weight <- a$weight + share * (b$weight - a$weight)
  total$log_weights <- a$log_weights + b$log_weights
  for (part in c("x", "y", "fixed")) {
    step <- b[[part]]$mean - a[[part]]$mean
    between <- sqrt(a$n * share) * step
    total[[part]]$mean <- a[[part]]$mean + share * step
    if (part == "fixed") {
      total$fixed$triangle <- stack_triangles(a$fixed$triangle, b$fixed$triangle, between)
    } else {
      total[[part]]$root <- hypotenuse(hypotenuse(a[[part]]$root, b[[part]]$root), between)
    }
  }
  total
}

# Recipes with the same signature encode a shard alike.
recipe_signature <- function(recipe) {
  readers <- lapply(recipe$readers, function(reader) {
    transformed <- reader$inputs %in% unlist(lapply(reader$transforms, `[[`, "reads"))
    prototypes <- reader$prototypes[reader$slots]
    has_units <- vapply(prototypes, function(x) !is.null(x) && !is_categorical(x), NA)
    list(lapply(reader$transforms, `[[`, "call"), prototypes[transformed | has_units])
  })
  list(readers, lapply(recipe$blueprint$parts, `[[`, "layout"))
}

# NULL if the shard can't be encoded by itself. A real fault will show again in the census.
provisional_census <- function(table, specs, request, shard) {
  try_quietly({
    parts <- lapply(specs, function(spec) read_part(spec, table$columns, spec$env, table$n))
    used <- rows_in_use(parts, table$n, request$na_action)
    blueprint <- new_blueprint(used$parts, resolve_intercept(request$intercept, parts), request$ids)
    list(list(
      signature = recipe_signature(new_recipe(blueprint, parts, request)),
      indices = shard$index,
      census = take_census(used, blueprint, shard)
    ))
  })
}

find_signature <- function(groups, signature) {
  Position(function(group) identical(group$signature, signature), groups)
}

merge_provisional <- function(groups, others) {
  for (other in others) {
    at <- find_signature(groups, other$signature)
    if (is.na(at)) {
      groups <- c(utils::head(groups, max_provisional_recipes - 1L), list(other))
    } else {
      groups[[at]]$indices <- c(groups[[at]]$indices, other$indices)
      groups[[at]]$census <- merge_censuses(groups[[at]]$census, other$census)
    }
  }
  groups
}

complete_census <- function(shards, recipe, provisional, run) {
  at <- find_signature(provisional, recipe_signature(recipe))
  done <- if (!is.na(at)) provisional[[at]]
  indices <- setdiff(which(!is.na(shards$fingerprints)), done$indices)
  rest <- if (length(indices) > 0L) {
    over_shards(shards, indices, count_shard, list(recipe), merge_censuses, "Scaling", run)
  }
  census <- combine_summaries(done$census, rest, merge_censuses)
  if (length(census$emptied) > 0L) {
    warn(c(
      "Every row of shard{?s} {census$emptied} has a missing value, and was left out.",
      i = "Check that {.arg read} finds values for every column."
    ))
  }
  census
}

count_shard <- function(table, shard, recipe) {
  used <- read_with_recipe(table, recipe)
  for (name in c("x", "fixed")) {
    for (new in find_new_levels(recipe$blueprint$parts[[name]], used$parts[[name]]$values)) {
      abort_new_levels(new, "The sample has no row of it. Make it a column of every shard.")
    }
  }
  take_census(used, recipe$blueprint, shard)
}

# As from column_moments().
census_moments <- function(spread, n) cbind(spread$mean, spread$root / sqrt(max(1, n - 1)))

units_from_census <- function(census, intercept) {
  fixed <- census$fixed
  center <- if (intercept) c(0, fixed$mean[-1L]) else 0 * fixed$mean
  # These few rows have the same cross products as all rows of the fixed terms, less `center`.
  stand_in <- rbind(sqrt(census$n) * (fixed$mean - center), fixed$triangle)
  map <- rotation_map(stand_in, center)
  units_from_moments(census_moments(census$y, census$n), census$weight, map, intercept)
}
