# Panels that show predictions as variables change. See plot-data.R for their layers.

curve_panel <- function(view, names) {
  fit <- view$fit
  variable <- choose_variables(fit, view$state, names)
  if (!has_one_variable(fit, view$state)) {
    abort(c(
      "A fitted curve needs a model of one variable.",
      i = "Use {.code which = \"effects\"} for a curve in each."
    ))
  }
  grid <- variable_grid(fit, variable, 300L)
  values <- take_values(fit$design$model, rep(1L, length(grid$at)))
  rows <- rows_with(fit, view$state, set_variable(values, variable, grid$at))
  variances <- pmax(0, diag(row_covariance(fit, view$state, rows, view$response, view$run)))
  noise <- posterior(fit, view$state, view$response, view$run)$noise
  spread <- fit$units$spread[[view$response]]
  means <- predict_rows(fit, view$state, rows, view$run)[, view$response]
  panel <- estimate_layers(view, grid, means, sqrt(variances) * spread)
  if (!is.null(panel$band)) {
    panel$outer_band <- estimate_layers(view, grid, means, sqrt(variances + noise) * spread)$band
  }
  index <- sampled_rows(fit, max_plotted_points)
  panel$points <- data.frame(
    x = grid$place(get_variable(fit$design$model, variable)[index]),
    y = unname(fit$design$y[index, view$response])
  )
  c(panel, list(xlab = variable$name, ylab = view$name, note = points_note(fit, length(index))))
}

# The values `at` which to predict, and a function that gives values their `place` on the axis.
variable_grid <- function(fit, variable, count) {
  seen <- get_variable(fit$design$model, variable)[is_counted(fit)]
  levels <- variable_levels(fit, variable)
  if (!is.null(levels) && (variable$kind == "factor" || length(levels) <= max_contrast_levels)) {
    labels <- level_labels(levels)
    return(list(at = levels, place = function(x) new_factor(match(x, levels), labels)))
  }
  limits <- range(as.double(seen), na.rm = TRUE)
  at <- if (is.null(levels)) {
    unique(seq(limits[[1L]], limits[[2L]], length.out = count))
  } else {
    as.double(levels[unique(round(seq(1, length(levels), length.out = count)))])
  }
  # Dates and times keep their class, for the axis.
  place <- function(x) {
    x <- as.double(x)
    if (inherits(seen, c("Date", "POSIXct"))) {
      attributes(x) <- attributes(seen)
    }
    x
  }
  list(at = at, place = place)
}

estimate_layers <- function(view, grid, means, errors) {
  df <- interval_df(view$fit, noise_summary(view$fit, view$state, view$run, view$response))
  margin <- errors * stats::qt((1 + view$level) / 2, df)
  layer <- data.frame(
    x = grid$place(grid$at),
    y = means,
    lower = means - margin,
    upper = means + margin
  )
  if (is.factor(layer$x)) {
    return(list(ranges = layer))
  }
  list(line = layer[c("x", "y")], band = layer[is.finite(margin), c("x", "lower", "upper")])
}

# The rows to average over at each of `settings` values: at most `most`, and fewer for dear models.
dependence_rows <- function(view, settings, most) {
  affordable <- effects_budget / (settings * row_cost(view$fit, view$state))
  averaging_rows(view$fit, view$state, max(5, min(most, signif(floor(affordable), 1L))))
}

effect_panels <- function(view, names) {
  fit <- view$fit
  known <- choose_variables(fit, view$state, names)
  if (nrow(known) == 0L) {
    abort("The model has no variables whose effects could be shown.")
  }
  variables <- most_relevant(
    fit,
    known,
    if (is.null(names)) max_effect_panels else Inf,
    view$response
  )
  rows <- dependence_rows(view, 100 * nrow(variables), if (fit$n <= 200L) 200L else 100L)
  panels <- lapply(seq_len(nrow(variables)), function(v) effect_panel(view, variables[v, ], rows))
  shown <- unlist(lapply(panels, function(panel) {
    c(panel$line$y, panel$band[-1L], panel$ranges[-1L])
  }))
  panels <- lapply(panels, c, list(ylim = range(shown, finite = TRUE)))
  notes <- c(leading_note(nrow(variables), nrow(known), "variables"), average_note(fit, rows))
  panels[[1L]]$note <- paste(notes, collapse = ". ")
  panels
}

average_note <- function(fit, rows) {
  paste("Averaged over", if (rows$n < fit$n) "a sample of" else "all", count_of(rows$n, "row"))
}

# Partial dependence: the mean prediction when every row takes each value of the grid.
effect_panel <- function(view, variable, rows) {
  fit <- view$fit
  grid <- variable_grid(fit, variable, 50L)
  estimates <- lapply(row_runs(length(grid$at), 10L), function(index) {
    stack <- stacked_rows(view, rows, variable, list(grid$at[index]))
    contrasts <- kronecker(diag(length(index)), rows$shares)
    errors <- combination_errors(fit, view$state, stack, contrasts, view$response, view$run)
    cbind(stack_means(view, stack, rows), errors)
  })
  estimates <- do.call(rbind, estimates)
  panel <- estimate_layers(view, grid, estimates[, 1L], estimates[, 2L])
  if (is.null(panel$ranges)) {
    seen <- get_variable(fit$design$model, variable)[sampled_rows(fit, 500L)]
    panel$rug <- data.frame(x = grid$place(seen[!is.na(seen)]))
  }
  c(panel, list(xlab = variable$name, ylab = view$name))
}

# A copy of `rows` for each setting of `variables`. `settings` has a vector for each variable.
stacked_rows <- function(view, rows, variables, settings) {
  values <- take_values(rows$values, rep(seq_len(rows$n), length(settings[[1L]])))
  for (v in seq_along(settings)) {
    values <- set_variable(values, variables[v, ], rep(settings[[v]], each = rows$n))
  }
  rows_with(view$fit, view$state, values)
}

stack_means <- function(view, stack, rows) {
  values <- predict_rows(view$fit, view$state, stack, view$run)[, view$response]
  colSums(matrix(values, rows$n) * rows$shares)
}

surface_size <- 60L

surface_panel <- function(view, names) {
  fit <- view$fit
  variables <- surface_variables(view, names)
  grids <- lapply(1:2, function(v) variable_grid(fit, variables[v, ], surface_size))
  alone <- nrow(list_variables(fit)) == 2L
  rows <- dependence_rows(view, surface_size^2, if (alone) 1L else 50L)
  z <- lapply(grids[[2L]]$at, function(value) {
    settings <- list(grids[[1L]]$at, rep(value, surface_size))
    stack_means(view, stacked_rows(view, rows, variables, settings), rows)
  })
  index <- sampled_rows(fit, 1000L)
  seen <- function(v) grids[[v]]$place(get_variable(fit$design$model, variables[v, ])[index])
  axes <- lapply(grids, function(grid) grid$place(grid$at))
  list(
    surface = data.frame(
      x = rep(axes[[1L]], surface_size),
      y = rep(axes[[2L]], each = surface_size),
      z = unlist(z)
    ),
    points = data.frame(x = seen(1L), y = seen(2L)),
    xlab = variables$name[[1L]],
    ylab = variables$name[[2L]],
    zlab = view$name,
    note = if (!alone) average_note(fit, rows)
  )
}

surface_variables <- function(view, names) {
  fit <- view$fit
  known <- choose_variables(fit, view$state, names)
  numeric <- most_relevant(fit, known[known$kind == "numeric", ], 100L, view$response)
  varied <- vapply(
    seq_len(nrow(numeric)),
    function(v) length(variable_grid(fit, numeric[v, ], surface_size)$at) == surface_size,
    NA
  )
  if (sum(varied) < 2L || (!is.null(names) && nrow(known) != 2L)) {
    abort("A surface needs two numeric {.arg variables}, each with more than two values.")
  }
  most_relevant(fit, numeric[varied, ], 2L, view$response)
}
