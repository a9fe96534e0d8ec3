# Each effect is a weighted sum over copies of the rows (see effects-sums.R).

# Returns the `table` for the `variables`, and `notes` on what it leaves out. `request` has the
# `outputs`, the `level`, any `rows` to average over, and `strict`: whether an effect that can't be
# had is an error.
estimate_effects <- function(fit, state, variables, request, run) {
  outputs <- request$outputs
  effects <- plan_effects(fit, state, variables, request$strict)
  rows <- request$rows %||% averaging_rows(fit, state, affordable_rows(fit, state, effects))
  plain <- vapply(effects, `[[`, NA, "plain")
  known <- vector("list", length(effects))
  if (any(plain)) {
    known[plain] <- plain_slopes(fit, state, rows, variables[plain, ], outputs, run)
  }
  results <- lapply(seq_along(effects), function(i) {
    estimate <- function() estimate_effect(fit, state, rows, effects[[i]], known[[i]], outputs, run)
    if (request$strict) estimate() else tryCatch(estimate(), kernridge_error = conditionMessage)
  })
  failed <- vapply(results, is.character, NA)
  reasons <- sub("\n.*", "", unlist(results[failed]))
  table <- do.call(rbind, c(list(effect_table()), results[!failed]))
  table <- add_inference(table[order(match(table$response, outputs)), ], fit, state, request, run)
  list(
    table = structure(table, rows = rows$n),
    notes = c(
      if (is.null(request$rows)) describe_sample(fit, rows$n, "Effects are"),
      sprintf("The effect of %s is left out. %s", variables$name[failed], reasons)
    )
  )
}

effect_table <- function(outputs = integer(), term = "", contrasts = character(), sums = NULL) {
  count <- length(outputs) * length(contrasts)
  columns <- list(
    response = rep(outputs, each = length(contrasts)),
    term = rep(term, count),
    contrast = rep(contrasts, length(outputs)),
    estimate = as.double(sums$estimate),
    std.error = as.double(sums$error)
  )
  new_data_frame(columns, count)
}

# Adds tests and intervals to a table whose `response` column numbers the request's outputs.
add_inference <- function(table, fit, state, request, run) {
  outputs <- request$outputs
  df <- output_df(fit, state, outputs, run)[match(table$response, outputs)]
  margin <- table$std.error * stats::qt((1 + request$level) / 2, df)
  table$statistic <- table$estimate / table$std.error
  table$p.value <- 2 * stats::pt(-abs(table$statistic), df)
  table$conf.low <- table$estimate - margin
  table$conf.high <- table$estimate + margin
  obvious <- ncol(fit$fitted) == 1L && identical(outputs, choose_outputs(fit, NULL))
  table$response <- if (!obvious) output_names(fit)[table$response]
  rownames(table) <- NULL
  table
}

# Plain effects share their passes over the kernel. Gives each its `estimate` and, where that is as
# easy, its `error`.
plain_slopes <- function(fit, state, rows, variables, outputs, run) {
  all <- if (is_radial(fit, state)) {
    radial_slopes(fit, state, rows, variables$direct, outputs, run)
  } else {
    list(estimate = mean_gradients(fit, state, rows, variables, outputs, run))
  }
  lapply(seq_len(nrow(variables)), function(i) lapply(all, function(x) x[i, ]))
}

# A matrix of variables by outputs.
mean_gradients <- function(fit, state, rows, variables, outputs, run) {
  slices <- output_gradients(fit, state, rows, variables, outputs, run)
  do.call(cbind, lapply(slices, function(slice) colSums(slice * rows$shares)))
}

estimate_effect <- function(fit, state, rows, effect, known, outputs, run) {
  variable <- effect$variable
  levels <- effect$levels
  if (is.null(levels)) {
    if (is.null(known$error)) {
      known <- estimate_slope(fit, state, rows, variable, known$estimate, outputs, run)
    }
    return(effect_table(outputs, variable$name, "slope", known))
  }
  if (effect$count == 0L) {
    abort("It has {length(levels)} level{?s}.")
  }
  at_level <- function(i) rows_with(fit, state, set_variable(rows$values, variable, levels[i]))
  first <- at_level(1L)
  change <- function(i) stack_parts(list(at_level(i + 1L), first), c(rows$shares, -rows$shares))
  labels <- level_labels(levels)
  sums <- estimate_sums(fit, state, effect$count, change, outputs, run)
  effect_table(outputs, variable$name, paste(labels[-1L], "-", labels[[1L]]), sums)
}

estimate_slope <- function(fit, state, rows, variable, estimate, outputs, run) {
  ends <- slope_ends(fit, state, rows, variable)
  unit <- max(ends$shares) # without which the variance could overflow or vanish
  both <- stack_parts(ends[c("upper", "lower")], c(ends$shares, -ends$shares) / unit)
  slope <- lapply(estimate_sums(fit, state, 1L, function(i) both, outputs, run), `*`, unit)
  if (!ends$rough) {
    slope$estimate <- estimate %||% mean_gradients(fit, state, rows, variable, outputs, run)
  }
  slope
}

level_labels <- function(levels) {
  if (!is_plain_number(levels)) {
    return(as_utf8(as.character(levels)))
  }
  short <- vapply(levels, format, "", digits = 4L, scientific = 6L)
  if (anyDuplicated(short)) as.character(levels) else short
}
