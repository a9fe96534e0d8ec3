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
# `log_x` asks for a logarithmic axis, and `xlim` and `ylim` for wider limits than the layers need.

plot_kinds <- function(fit) {
  held_out <- if (is_classifier(fit)) "calibration" else c("loo", "residuals")
  c("curve", held_out, "effects", "surface", "relevance", "tuning")
}

max_plotted_points <- 5000L
max_effect_panels <- 9L

# A view is what panels are made from: the `fit`, its `family` and `state`, the `run`, the bands'
# `level` and the `outputs` to show (see effects-sums.R), of which `output` is the first.
figure_data <- function(fit, which, variables, response, level) {
  check_number(level, 0, 1, exclusive = TRUE)
  kinds <- plot_kinds(check_fit(fit))
  outputs <- choose_outputs(fit, response %||% if (!fit_family(fit)$joint) 1L, "response")
  with_fit(fit, function(state, run) {
    # The second kind is the one that judges held-out predictions.
    default <- if (has_one_variable(fit, state)) "curve" else kinds[[2L]]
    which <- check_choice(which %||% if (is.null(variables)) default else "effects", kinds, "which")
    check_plot_arguments(fit, which, variables, response)
    view <- list(fit = fit, state = state, run = run, level = level, outputs = outputs)
    view[c("output", "family")] <- list(outputs[[1L]], fit_family(fit))
    switch(
      which,
      curve = curve_panels(view, variables),
      calibration = list(calibration_panel(view)),
      loo = list(loo_panel(view)),
      residuals = list(residual_panel(view)),
      effects = effect_panels(view, variables),
      surface = list(surface_panel(view, variables)),
      relevance = list(relevance_panel(view)),
      tuning = list(tuning_panel(view))
    )
  })
}

check_plot_arguments <- function(fit, which, variables, response) {
  if (!is.null(variables) && !which %in% c("curve", "effects", "surface")) {
    abort("{.arg variables} is for a curve, effects or a surface, not {.val {which}}.")
  }
  joint <- fit_family(fit)$joint
  if (joint && !is.null(response) && which %in% c("relevance", "tuning")) {
    abort("The {which} plot is the same for every {.arg response}.")
  }
  several <- joint && which %in% c("curve", "calibration")
  if (length(response) > 1L && !several) {
    abort("{.arg response} must have one value for this plot, not {length(response)}.")
  }
}

output_label <- function(view) view$family$label(view$output)

has_one_variable <- function(fit, state) {
  reader <- fit$blueprint$parts$x$reader
  if (!is.null(state$table) || length(reader$inputs) > 1L) {
    return(FALSE)
  }
  kinds <- list_variables(fit)$kind
  replayable <- vapply(reader$transforms, `[[`, NA, "replayable")
  length(kinds) == 1L && kinds != "other" && all(replayable)
}

points_note <- function(fit, count) if (count < fit$n) paste("A sample of", out_of_rows(count, fit))

relevance_panel <- function(view) {
  relevance <- named_column(output_relevance(view$fit, view$output)) %||%
    abort("Relevance needs a kernel with predictors, and few enough of them to compare.")
  shown <- utils::head(sort(relevance, decreasing = TRUE), max_summary_variables)
  unit <- if (view$family$joint) "the link" else output_label(view)
  list(
    bars = data.frame(label = make.unique(names(shown)), value = unname(shown)),
    xlab = paste("Relevance, in units of", unit),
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
  j <- view$family$latents(view$output)[[1L]]
  if (!isTRUE(tuning$estimated)) {
    abort("There is no tuning curve, because this fit did not choose {.arg lambda} along one.")
  }
  line <- data.frame(x = tuning$grid * fit$units$weight, y = tuning$scores[, j])
  line <- line[line$x > 0 & is.finite(line$y), ]
  if (nrow(line) < 2L) {
    abort("The tuning curve needs scores at two positive values of {.arg lambda}.")
  }
  chosen <- fit$lambda[[j]]
  # The search refines lambda between the points of a fine grid; candidates are joined as they are.
  if (!tuning$lambda[[j]] %in% tuning$grid && nrow(line) > 2L) {
    at <- sort(c(chosen, exp(seq(log(min(line$x)), log(max(line$x)), length.out = 200L))))
    line <- data.frame(x = at, y = stats::splinefun(log(line$x), line$y)(log(at)))
  }
  line$y <- line$y - min(line$y)
  marker <- data.frame(stats::approx(line$x, line$y, chosen, rule = 2L, ties = min))
  list(
    line = line,
    marker = if (chosen > 0) marker,
    log_x = TRUE,
    xlab = "Lambda",
    ylab = "Score above the best",
    note = paste0("Lambda ", signif(chosen, 3L), ", chosen by ", criterion_name(fit, tuning$select))
  )
}
