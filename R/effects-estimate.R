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

# For each effect that is the slope in an untransformed variable, its mean for each response. One
# pass over the kernel gives them all.
mean_slopes <- function(fit, state, rows, effects, responses, run) {
  slopes <- vector("list", length(effects))
  plain <- vapply(effects, function(e) is.null(e$levels) && !is.na(e$variable$direct), NA)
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
    slope <- slope %||%
      colSums(variable_gradients(fit, state, rows, variable, responses, run) * rows$shares)
    errors <- slope_errors(fit, state, rows, variable, responses, run)
    return(effect_table(responses, variable$name, "slope", c(slope), errors))
  }
  if (effect$count == 0L) {
    abort("It has {length(levels)} level{?s}.")
  }
  at_level <- function(i) {
    moved <- rows_with(fit, state, set_variable(rows$values, variable, levels[i]))
    values <- predict_rows(fit, state, moved, run)[, responses, drop = FALSE]
    c(moved, list(mean = colSums(values * rows$shares)))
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

slope_errors <- function(fit, state, rows, variable, responses, run) {
  tangent <- variable_tangent(fit, rows$values, variable)
  columns <- tangent$columns
  steps <- slope_steps(fit, state, rows$x, tangent)
  move <- function(steps) {
    if (length(columns) > 0L) {
      rows$x[, columns] <- as.matrix(rows$x[, columns, drop = FALSE]) + steps * tangent$x
    }
    rows$basis <- rows$basis + steps * (tangent$basis %||% 0)
    rows
  }
  difference_errors(
    fit,
    state,
    move(steps),
    move(-steps),
    rows$shares / (2 * steps),
    responses,
    run
  )
}

# Steps are these fractions of a column's scale. A variance is a second difference, so a smaller
# step would drown it in rounding. Under a rough kernel it would grow without bound.
smooth_step <- 0.01
rough_step <- 0.25

# For each row, the step in the variable that moves no encoded column too far.
slope_steps <- function(fit, state, x, tangent) {
  rates <- numeric(nrow(x))
  for (k in seq_along(tangent$columns)) {
    rates <- pmax(rates, abs(tangent$x[, k]) / column_step(fit, state, tangent$columns[[k]]))
  }
  # Where the encoding stands still, any step will do.
  1 / replace(rates, rates == 0, if (any(rates > 0)) max(rates) else 1)
}

column_step <- function(fit, state, column) {
  values <- state$problem$x[private_rows(nrow(state$problem$x), 2000L), column]
  spreads <- c(fit$space$sd[[column]], stats::IQR(values) / 1.35)
  scale <- if (any(spreads > 0)) min(spreads[spreads > 0]) else max(1, abs(values))
  rough <- FALSE
  for (l in seq_along(state$plan$leaves)) {
    leaf <- state$plan$leaves[[l]]
    k <- match(column, state$plan$inputs[[l]]$columns)
    if (!is.na(k) && !is.null(leaf$lengthscale)) {
      scale <- min(scale, length_in_column(leaf, state$plan$inputs[[l]], k))
      rough <- rough || leaf$type == "laplace" || isTRUE(leaf$nu == 0.5)
    }
  }
  if (!rough) {
    return(smooth_step * scale)
  }
  # Between the values of a count, say, no data could tell how a rough function wanders.
  max(rough_step * scale, stats::median(diff(sort(unique(values)))), na.rm = TRUE)
}

# A leaf's length scale in the units of its k-th column.
length_in_column <- function(leaf, input, k) {
  pick <- function(values) rep_len(for_columns(values, input), length(input$columns))[[k]]
  if (leaf$type == "periodic") {
    return(pick(leaf$period) * min(1, pick(leaf$lengthscale)) / (2 * pi))
  }
  pick(leaf$lengthscale) / input$multiplier[[k]]
}
