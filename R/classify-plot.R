# A classifier's figures, as panels (see plot-data.R).

classifier_plot_kinds <- c("curve", "calibration", "effects", "surface", "relevance", "tuning")

classifier_figure <- function(fit, which, variables, response, level) {
  check_number(level, 0, 1, exclusive = TRUE)
  classes <- choose_classes(check_fit(fit), response, "response")
  with_fit(fit, function(state, run) {
    default <- sub("loo", "calibration", default_plot(fit, state, variables))
    which <- check_choice(which %||% default, classifier_plot_kinds, "which")
    if (!is.null(variables) && which %in% c("calibration", "relevance", "tuning")) {
      abort("{.arg variables} is for a curve, effects or a surface, not {.val {which}}.")
    }
    if (!is.null(response) && which %in% c("relevance", "tuning")) {
      abort("The {which} plot is the same for every {.arg response}.")
    }
    if (!is.null(response) && length(classes) > 1L && which %in% c("effects", "surface")) {
      abort("{.arg response} must be one class, not {length(classes)}.")
    }
    view <- list(fit = fit, state = state, run = run, response = 1L, level = level)
    switch(
      which,
      curve = probability_curves(view, variables, classes),
      calibration = list(calibration_panel(view, classes)),
      effects = probability_effects(view, variables, classes[[1L]]),
      surface = list(link_surface(view, variables, classes[[1L]])),
      relevance = list(class_relevance_panel(fit)),
      tuning = list(lapply(tuning_panel(view), function(x) {
        if (is.character(x)) in_class_terms(x) else x
      }))
    )
  })
}

probability_label <- function(fit, class) paste("Probability of", fit$classes[[class]])

# `limits` has the columns fit, lwr and upr.
probability_layers <- function(grid, limits) {
  layer <- data.frame(grid$place(grid$at), limits, row.names = NULL)
  names(layer) <- c("x", "y", "lower", "upper")
  if (is.factor(layer$x)) {
    return(list(ranges = layer, ylim = c(0, 1)))
  }
  list(line = layer[c("x", "y")], band = layer[c("x", "lower", "upper")], ylim = c(0, 1))
}

# A panel for each class, over its indicator. Panels side by side show its rows as a rug.
probability_curves <- function(view, names, classes) {
  fit <- view$fit
  variable <- choose_variables(fit, view$state, names)
  if (!has_one_variable(fit, view$state)) {
    abort(c("Curves need a model of one variable.", i = "Use {.code which = \"effects\"}."))
  }
  grid <- variable_grid(fit, variable, 300L)
  rows <- stacked_rows(view, averaging_rows(fit, view$state, 1L), variable, list(grid$at))
  inner <- inner_errors(
    predict_rows(fit, view$state, rows, view$run),
    log_odds_covariances(fit, view$state, rows, view$run),
    "prob"
  )
  index <- sampled_rows(fit, max_plotted_points)
  seen <- grid$place(get_variable(fit$design$model, variable)[index])
  lapply(classes, function(k) {
    margins <- outer(inner$errors[, k], c(0, -1, 1) * stats::qnorm((1 + view$level) / 2))
    panel <- probability_layers(grid, stats::plogis(inner$values[, k] + margins))
    member <- fit$observed[index] == fit$classes[[k]]
    if (length(classes) == 1L) {
      panel$points <- data.frame(x = seen, y = as.double(member))
      labels <- list(xlab = variable$name, ylab = probability_label(fit, k))
    } else {
      panel$rug <- if (!is.factor(seen)) data.frame(x = seen[member])
      labels <- list(
        xlab = paste0(variable$name, " (", fit$classes[[k]], ")"),
        ylab = "Probability"
      )
    }
    c(panel, labels, list(note = points_note(fit, length(index))))
  })
}

# Leave-one-out probabilities in ten bins, against the share of rows that were of the class.
calibration_panel <- function(view, classes) {
  fit <- view$fit
  counted <- is_counted(fit)
  predicted <- c(link_probabilities(held_out_link(fit, "loo"))[counted, classes])
  observed <- c(class_indicators(fit$observed, fit$classes)[counted, classes])
  weights <- rep_len((fit$weights %||% 1)[counted], length(predicted))
  sums <- rowsum(weights * cbind(1, predicted, observed), pmin(9, floor(10 * predicted)))
  total <- sums[, 1L]
  share <- sums[, 3L] / total
  # Wilson's interval, which stays between 0 and 1.
  z <- stats::qnorm((1 + view$level) / 2)
  center <- (sums[, 3L] + z^2 / 2) / (total + z^2)
  margin <- z * sqrt(total * share * (1 - share) + z^2 / 4) / (total + z^2)
  ranges <- data.frame(
    x = sums[, 2L] / total,
    y = share,
    lower = center - margin,
    upper = center + margin
  )
  list(
    ranges = ranges,
    edges = data.frame(x = 0:1, y = 0:1),
    guide = c(0, 1),
    xlab = paste(
      "Leave-one-out probability of",
      if (length(classes) == 1L) fit$classes[[classes]] else "a class"
    ),
    ylab = "Observed share"
  )
}

# Partial dependence of one class's probability, with intervals formed on its log odds.
probability_effects <- function(view, names, class) {
  fit <- view$fit
  known <- choose_variables(fit, view$state, names)
  if (nrow(known) == 0L) {
    abort("The model has no variables whose effects could be shown.")
  }
  variables <- most_relevant(fit, known, if (is.null(names)) max_effect_panels else Inf)
  rows <- dependence_rows(view, 100 * nrow(variables), 100L)
  notes <- c(leading_note(nrow(variables), nrow(known), "variables"), average_note(fit, rows))
  lapply(seq_len(nrow(variables)), function(v) {
    grid <- variable_grid(fit, variables[v, ], 50L)
    limits <- lapply(row_runs(length(grid$at), 10L), function(index) {
      stack <- stacked_rows(view, rows, variables[v, ], list(grid$at[index]))
      shares <- kronecker(diag(length(index)), rows$shares)
      means <- probability_sums(fit, view$state, stack, shares, class, view$run)
      p <- pmin(1 - 1e-15, pmax(1e-15, means$estimate))
      margin <- means$error / (p * (1 - p)) * stats::qnorm((1 + view$level) / 2)
      stats::plogis(stats::qlogis(p) + cbind(0, -margin, margin))
    })
    labels <- list(xlab = variables$name[[v]], ylab = probability_label(fit, class))
    c(
      probability_layers(grid, do.call(rbind, limits)),
      labels,
      note = paste(notes, collapse = ". ")
    )
  })
}

link_surface <- function(view, names, class) {
  several <- length(view$fit$classes) > 2L
  view$response <- if (several) class else 1L
  view$name <- paste(if (several) "Link of" else "Log odds of", view$fit$classes[[class]])
  panel <- surface_panel(view, names)
  if (!several && class == 1L) {
    panel$surface$z <- -panel$surface$z
  }
  panel
}

class_relevance_panel <- function(fit) {
  relevance <- named_column(class_relevance(fit)) %||%
    abort("Relevance needs predictors, and few enough to compare quickly.")
  order <- utils::head(order(-relevance), max_summary_variables)
  list(
    bars = data.frame(
      label = make.unique(names(relevance)[order]),
      value = unname(relevance[order])
    ),
    xlab = "Relevance, in units of the link",
    ylab = "",
    note = leading_note(length(order), length(relevance), "predictors")
  )
}
