# Panels that show predictions as variables change. See plot-data.R for their layers.

curve_panels <- function(view, names) {
  fit <- view$fit
  variable <- choose_variables(fit, view$state, names)
  if (!has_one_variable(fit, view$state)) {
    abort(c(
      "A fitted curve needs a model of one variable.",
      i = "Use {.code which = \"effects\"} for a curve in each."
    ))
  }
  grid <- variable_grid(fit, variable, 300L)
  rows <- stacked_rows(view, averaging_rows(fit, view$state, 1L), variable, list(grid$at))
  index <- sampled_rows(fit, max_plotted_points)
  seen <- grid$place(get_variable(fit$design$model, variable)[index])
  estimates <- view$family$posterior$pointwise(fit, view$state, rows, view$outputs, view$run)
  add_data <- if (view$family$joint) with_class_rows else with_response_rows
  lapply(seq_along(view$outputs), function(k) {
    view$output <- view$outputs[[k]]
    layers <- function(noise) {
      estimate_layers(view, grid, estimates$values[, k], hypotenuse(estimates$errors[, k], noise))
    }
    panel <- add_data(layers, view, rows, seen, index)
    panel$xlab <- paste0(variable$name, panel$xlab)
    c(panel, list(note = points_note(fit, length(index))))
  })
}

# A response is drawn over its values, and within the band for a new one.
with_response_rows <- function(layers, view, rows, seen, index) {
  fit <- view$fit
  j <- view$output
  noise <- noise_summary(fit, view$state, view$run, j)$noise *
    noise_factors(fit, view$state, rows, NULL)
  panel <- layers(0)
  panel$outer_band <- layers(sqrt(noise) * fit$units$spread[[j]])$band
  panel$points <- data.frame(x = seen, y = unname(fit$design$y[index, j]))
  c(panel, ylab = output_label(view))
}

# One class is drawn over its indicator. Several each show their own rows as a rug.
with_class_rows <- function(layers, view, rows, seen, index) {
  panel <- layers(0)
  member <- view$fit$observed[index] == view$fit$classes[[view$output]]
  if (length(view$outputs) == 1L) {
    panel$points <- data.frame(x = seen, y = as.double(member))
    return(c(panel, ylab = output_label(view)))
  }
  panel$rug <- if (!is.factor(seen)) data.frame(x = seen[member])
  c(panel, xlab = paste0(" (", view$family$outputs[[view$output]], ")"), ylab = "Probability")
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

# `values` and `errors` are on the family's scale for intervals, and the layers on the output's.
estimate_layers <- function(view, grid, values, errors) {
  df <- output_df(view$fit, view$state, view$output, view$run)
  margin <- errors * stats::qt((1 + view$level) / 2, df)
  limits <- list(y = values, lower = values - margin, upper = values + margin)
  limits <- lapply(limits, view$family$scale$linkinv)
  panel <- if (!is.null(view$family$limits)) list(ylim = view$family$limits)
  layer <- data.frame(x = grid$place(grid$at), limits)
  if (is.factor(layer$x)) {
    return(c(list(ranges = layer), panel))
  }
  band <- layer[is.finite(layer$upper), c("x", "lower", "upper")]
  c(list(line = layer[c("x", "y")], band = band), panel)
}

# The rows to average over at each of `settings` values: at most `most`, and fewer for dear models.
dependence_rows <- function(view, settings, most) {
  affordable <- effects_budget / (settings * row_cost(view$fit, view$state))
  if (affordable < view$fit$n) affordable <- signif(floor(affordable), 1L)
  averaging_rows(view$fit, view$state, max(5, min(most, affordable)))
}

# A few rows show how the mean prediction bends, but their own mean is not that of all rows. So more
# rows are predicted at this many anchors along each variable, and the few are corrected to them.
anchor_count <- 5L
anchor_rows <- 1000
max_averaged_rows <- 20000

anchor_positions <- function(count) unique(round(seq(1, count, length.out = anchor_count)))

# At each of the `settings`, the mean of heights(view, rows) over `many` rows less that over `few`.
# Most of that is the same at every setting, so beyond `anchor_rows` only the middle one is needed.
sample_errors <- function(view, few, many, variables, settings, heights) {
  mean_at <- function(rows, i) {
    sum(rows$shares * heights(view, stacked_rows(view, rows, variables, lapply(settings, `[`, i))))
  }
  error_at <- function(i, few, many) if (many$n > few$n) mean_at(many, i) - mean_at(few, i) else 0
  some <- averaging_rows(view$fit, view$state, min(many$n, max(few$n, anchor_rows)))
  count <- length(settings[[1L]])
  vapply(seq_len(count), error_at, 0, few, some) + error_at((count + 1L) %/% 2L, some, many)
}

# Values at the `anchors`, joined by lines over all positions up to the last.
between_anchors <- function(values, anchors) {
  if (length(anchors) == 1L) values else stats::approx(anchors, values, seq_len(max(anchors)))$y
}

output_heights <- function(view, rows) {
  drop(output_values(view$fit, view$state, rows, view$run, view$output))
}

effect_panels <- function(view, names) {
  fit <- view$fit
  known <- choose_variables(fit, view$state, names)
  if (nrow(known) == 0L) {
    abort("The model has no variables whose effects could be shown.")
  }
  count <- if (is.null(names)) max_effect_panels else Inf
  variables <- most_relevant(fit, known, count, view$output)
  many <- dependence_rows(view, 2 * nrow(variables), max_averaged_rows)
  panels <- lapply(seq_len(nrow(variables)), function(v) {
    effect_panel(view, variables[v, ], many, nrow(variables))
  })
  shown <- lapply(panels, function(own) c(own$line$y, own$band[-1L], own$ranges[-1L], own$ylim))
  panels <- lapply(panels, replace, "ylim", list(range(unlist(shown), finite = TRUE)))
  notes <- c(leading_note(nrow(variables), nrow(known), "variables"), average_note(fit, many))
  panels[[1L]]$note <- paste(notes, collapse = ". ")
  panels
}

average_note <- function(fit, rows) {
  paste("Averaged over", if (rows$n < fit$n) "a sample of" else "all", count_of(rows$n, "row"))
}

# Partial dependence: the mean prediction when every one of `many` rows takes each value of the
# grid. It is one of `count` panels.
effect_panel <- function(view, variable, many, count) {
  fit <- view$fit
  grid <- variable_grid(fit, variable, 50L)
  size <- length(grid$at)
  most <- if (fit$n <= 200L) 200L else max(100, min(2000, 5000 %/% size))
  rows <- dependence_rows(view, 2 * size * count, most)
  stack <- stacked_rows(view, rows, variable, list(grid$at))
  at_value <- function(i) {
    c(select_from(stack, (i - 1L) * rows$n + seq_len(rows$n)), rows["shares"])
  }
  means <- estimate_sums(fit, view$state, length(grid$at), at_value, view$output, view$run)
  # A factor's levels have no order to interpolate in, so each is an anchor while that is
  # affordable.
  has_levels <- is.factor(grid$place(grid$at)) && size <= max_contrast_levels
  anchors <- if (has_levels) seq_len(size) else anchor_positions(size)
  errors <- sample_errors(view, rows, many, variable, list(grid$at[anchors]), output_heights)
  means$estimate <- means$estimate + between_anchors(errors, anchors)
  center <- fit$units$center[[view$family$latents(view$output)[[1L]]]]
  values <- view$family$scale$linkfun(c(means$estimate) + center)
  panel <- estimate_layers(view, grid, values, c(means$error) / view$family$scale$mu.eta(values))
  if (is.null(panel$ranges)) {
    seen <- get_variable(fit$design$model, variable)[sampled_rows(fit, 500L)]
    panel$rug <- data.frame(x = grid$place(seen[!is.na(seen)]))
  }
  c(panel, list(xlab = variable$name, ylab = output_label(view)))
}

# A copy of `rows` for each setting of `variables`. `settings` has a vector for each variable.
stacked_rows <- function(view, rows, variables, settings) {
  values <- take_values(rows$values, rep(seq_len(rows$n), length(settings[[1L]])))
  for (v in seq_along(settings)) {
    values <- set_variable(values, variables[v, ], rep(settings[[v]], each = rows$n))
  }
  rows_with(view$fit, view$state, values)
}
