# Each effect is a linear combination of predictions on copies of the rows, so its variance is the
# posterior's for that combination.

# Returns the `table`, and `notes` on what it leaves out.
estimate_effects <- function(fit, state, rows, effects, responses, level, run) {
  slopes <- mean_slopes(fit, state, rows, effects, responses, run)
  results <- Map(
    function(effect, slope) {
      estimate <- function() estimate_effect(fit, state, rows, effect, slope, responses, run)
      if (effect$strict) estimate() else tryCatch(estimate(), kernridge_error = identity)
    },
    effects,
    slopes
  )
  failed <- vapply(results, inherits, NA, "error")
  notes <- vapply(
    which(failed),
    function(i) {
      reason <- sub("\n.*", "", conditionMessage(results[[i]]))
      paste0("The effect of ", effects[[i]]$variable$name, " is left out. ", reason)
    },
    ""
  )
  table <- do.call(rbind, c(list(effect_table()), results[!failed]))
  table <- table[order(match(table$response, responses)), ]
  table <- add_inference(table, fit, state, level, run)
  list(table = structure(table, rows = rows$n), notes = notes)
}

effect_table <- function(
  response = integer(),
  term = character(),
  contrast = character(),
  estimate = double(),
  error = double()
) {
  data.frame(response, term, contrast, estimate, std.error = error, row.names = NULL)
}

# Adds tests and intervals to a table whose first column numbers the response.
add_inference <- function(table, fit, state, level, run) {
  responses <- unique(table$response)
  df <- interval_df(fit, noise_summary(fit, state, run, responses))
  df <- unname(df[match(table$response, responses)])
  margin <- table$std.error * stats::qt((1 + level) / 2, df)
  table$statistic <- table$estimate / table$std.error
  table$p.value <- 2 * stats::pt(-abs(table$statistic), df)
  table$conf.low <- table$estimate - margin
  table$conf.high <- table$estimate + margin
  table$response <- if (length(fit$lambda) > 1L) fit$blueprint$response[table$response]
  rownames(table) <- NULL
  table
}

# For each effect that is the derivative in an untransformed variable, its mean for each response.
# One pass over the kernel gives them all.
mean_slopes <- function(fit, state, rows, effects, responses, run) {
  slopes <- vector("list", length(effects))
  columns <- vapply(effects, function(e) if (is.null(e$levels)) e$variable$direct else NA_real_, 0)
  plain <- !is.na(columns) & !is_rough(state$plan, columns)
  if (any(plain)) {
    variables <- do.call(rbind, lapply(effects[plain], `[[`, "variable"))
    means <- colSums(variable_gradients(fit, state, rows, variables, responses, run) * rows$shares)
    slopes[plain] <- asplit(means, 1L)
  }
  slopes
}

estimate_effect <- function(fit, state, rows, effect, slope, responses, run) {
  variable <- effect$variable
  levels <- effect$levels
  if (is.null(levels)) {
    return(estimate_slope(fit, state, rows, variable, slope, responses, run))
  }
  if (effect$count == 0L) {
    abort("It has {length(levels)} level{?s}.")
  }
  at_level <- function(i) {
    moved <- rows_with(fit, state, set_variable(rows$values, variable, levels[i]))
    c(moved, list(mean = weighted_sums(fit, state, moved, rows$shares, responses, run)))
  }
  first <- at_level(1L)
  labels <- level_labels(levels)
  do.call(
    rbind,
    lapply(seq_along(levels)[-1L], function(i) {
      other <- at_level(i)
      errors <- difference_errors(fit, state, other, first, rows$shares, responses, run)
      contrast <- paste(labels[[i]], "-", labels[[1L]])
      effect_table(responses, variable$name, contrast, other$mean - first$mean, errors)
    })
  )
}

estimate_slope <- function(fit, state, rows, variable, slope, responses, run) {
  ends <- slope_ends(fit, state, rows, variable)
  if (ends$rough) {
    slope <- weighted_sums(fit, state, ends$upper, ends$shares, responses, run) -
      weighted_sums(fit, state, ends$lower, ends$shares, responses, run)
  }
  slope <- slope %||%
    colSums(variable_gradients(fit, state, rows, variable, responses, run) * rows$shares)
  errors <- difference_errors(fit, state, ends$upper, ends$lower, ends$shares, responses, run)
  effect_table(responses, variable$name, "slope", c(slope), errors)
}

# The response's centre is left out: it cancels in any difference, and would only cost digits.
weighted_sums <- function(fit, state, rows, shares, responses, run) {
  fit$units$center <- 0
  colSums(predict_rows(fit, state, rows, run)[, responses, drop = FALSE] * shares)
}

level_labels <- function(levels) {
  if (!is_plain_number(levels)) {
    return(as.character(levels))
  }
  short <- vapply(levels, format, "", digits = 4L, scientific = 6L)
  if (anyDuplicated(short)) as.character(levels) else short
}

# Encodes raw `values` afresh, as new rows.
rows_with <- function(fit, state, values) {
  blueprint <- fit$blueprint
  rows <- suppressWarnings(
    new_rows(fit, state, model_variables(blueprint, values), model_fixed(blueprint, values))
  )
  if (!is.null(rows$complete)) {
    abort("The formula's terms have no value for some of the rows that this would compare.")
  }
  rows
}

# The standard errors of sum(shares * (f(upper) - f(lower))).
difference_errors <- function(fit, state, upper, lower, shares, responses, run) {
  both <- list(
    x = rbind(upper$x, lower$x),
    basis = rbind(upper$basis, lower$basis),
    plan = state$plan
  )
  contrast <- matrix(c(shares, -shares))
  vapply(responses, function(j) combination_errors(fit, state, both, contrast, j, run), 0)
}

combination_errors <- function(fit, state, rows, contrasts, response, run) {
  variances <- diag(row_covariance(fit, state, rows, response, run, contrasts))
  sqrt(pmax(0, variances)) * fit$units$spread[[response]]
}
