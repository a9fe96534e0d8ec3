# What each plot shows, apart from how it is drawn. A figure is a list of panels, each with
# `xlab`, `ylab`, perhaps a `title` and a `note`, and some of these layers:
#   points   x, y                 observations
#   line     x, y                 a curve; `band` (x, lower, upper) and `outer_band` lie behind it
#   ranges   x, y, lower, upper   estimates at the levels of a factor
#   bars     label, value         from the top down
#   surface  x, y, z              a grid, with x varying fastest
#   rug      x                    where the observations are
#   marker   x, y                 the chosen point
#   guide                         the intercept and slope of a reference line
# `log_x` asks for a logarithmic axis, and `ylim` for limits that panels share.

plot_kinds <- c("curve", "loo", "residuals", "effects", "surface", "relevance", "tuning")

max_plotted_points <- 5000L
max_effect_panels <- 9L

figure_data <- function(fit, which, variables, response, level) {
  if (inherits(check_fit(fit), "kernridge_classifier")) {
    return(classifier_figure(fit, which, variables, response, level))
  }
  check_number(level, 0, 1, exclusive = TRUE)
  j <- choose_responses(fit, response %||% 1L, "response")
  if (length(j) != 1L) {
    abort("{.arg response} must be one response, not {length(j)}.")
  }
  with_fit(fit, function(state, run) {
    which <- check_choice(which %||% default_plot(fit, state, variables), plot_kinds, "which")
    if (!is.null(variables) && !which %in% c("curve", "effects", "surface")) {
      abort("{.arg variables} is for a curve, effects or a surface, not {.val {which}}.")
    }
    view <- list(
      fit = fit,
      state = state,
      run = run,
      response = j,
      level = level,
      name = fit$blueprint$response[[j]]
    )
    switch(
      which,
      curve = list(curve_panel(view, variables)),
      loo = list(loo_panel(view)),
      residuals = list(residual_panel(view)),
      effects = effect_panels(view, variables),
      surface = list(surface_panel(view, variables)),
      relevance = list(relevance_panel(view)),
      tuning = list(tuning_panel(view))
    )
  })
}

default_plot <- function(fit, state, variables) {
  if (!is.null(variables)) {
    return("effects")
  }
  if (has_one_variable(fit, state)) "curve" else "loo"
}

has_one_variable <- function(fit, state) {
  reader <- fit$blueprint$parts$x$reader
  if (!is.null(state$table) || length(reader$inputs) > 1L) {
    return(FALSE)
  }
  kinds <- list_variables(fit)$kind
  replayable <- vapply(reader$transforms, `[[`, NA, "replayable")
  length(kinds) == 1L && kinds != "other" && all(replayable)
}

points_note <- function(fit, count) {
  if (count < fit$n) {
    paste("A sample of", format_count(count), "of the", format_count(fit$n), "rows")
  }
}

# Observations and their leave-one-out predictions.
held_out_points <- function(view) {
  held_out <- held_out_sample(view$fit, view$state, view$response, view$run)
  y <- view$fit$design$y[held_out$rows, view$response]
  points <- data.frame(x = unname(y - held_out$errors[, 1L]), y = unname(y))
  points <- points[private_rows(nrow(points), max_plotted_points), ]
  if (all(is.na(points$x))) {
    abort("No row can be predicted from the others, so there is nothing to plot.")
  }
  list(
    points = points[!is.na(points$x), ],
    xlab = "Leave-one-out prediction",
    note = points_note(view$fit, nrow(points))
  )
}

loo_panel <- function(view) {
  c(held_out_points(view), list(ylab = paste("Observed", view$name), guide = c(0, 1)))
}

residual_panel <- function(view) {
  panel <- held_out_points(view)
  panel$points$y <- panel$points$y - panel$points$x
  if (length(unique(panel$points$x)) >= 20L) {
    panel$line <- data.frame(stats::lowess(panel$points))
  }
  c(panel, list(ylab = "Leave-one-out residual", guide = c(0, 0)))
}

relevance_panel <- function(view) {
  relevance <- named_column(kernel_relevance(view$fit, view$response))
  if (is.null(relevance)) {
    abort("Relevance needs a kernel with predictors, and few enough of them to compare.")
  }
  shown <- utils::head(sort(relevance, decreasing = TRUE), max_summary_variables)
  list(
    bars = data.frame(label = make.unique(names(shown)), value = unname(shown)),
    xlab = paste("Relevance, in units of", view$name),
    ylab = "",
    note = leading_note(length(shown), length(relevance), "predictors")
  )
}

leading_note <- function(count, total, noun) {
  if (count < total) paste("The", count, "most relevant of", format_count(total), noun)
}

tuning_panel <- function(view) {
  fit <- view$fit
  tuning <- fit$model$tuning
  if (!isTRUE(tuning$estimated)) {
    abort("There is no tuning curve, because this fit did not choose {.arg lambda} along one.")
  }
  line <- data.frame(x = tuning$grid * fit$units$weight, y = tuning$scores[, view$response])
  line <- line[line$x > 0 & is.finite(line$y), ]
  if (nrow(line) < 2L) {
    abort("The tuning curve needs scores at two positive values of {.arg lambda}.")
  }
  chosen <- fit$lambda[[view$response]]
  # The search refines lambda between the points of a fine grid; candidates are joined as they are.
  if (!tuning$lambda[[view$response]] %in% tuning$grid && nrow(line) > 2L) {
    at <- sort(c(chosen, exp(seq(log(min(line$x)), log(max(line$x)), length.out = 200L))))
    line <- data.frame(x = at, y = stats::splinefun(log(line$x), line$y)(log(at)))
  }
  line$y <- line$y - min(line$y)
  marker <- data.frame(
    x = chosen,
    y = stats::approx(line$x, line$y, chosen, rule = 2L, ties = min)$y
  )
  list(
    line = line,
    marker = if (chosen > 0) marker,
    log_x = TRUE,
    xlab = "Lambda",
    ylab = "Score above the best",
    note = sprintf("Lambda %s, chosen by %s", signif(chosen, 3L), criterion_names[[tuning$select]])
  )
}
