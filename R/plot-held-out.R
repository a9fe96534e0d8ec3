# Panels that compare observations with their leave-one-out predictions.

# Observations and their leave-one-out predictions.
held_out_points <- function(view) {
  held_out <- held_out_sample(view$fit, view$state, view$output, view$run)
  y <- view$fit$design$y[held_out$rows, view$output]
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
  c(held_out_points(view), list(ylab = paste("Observed", output_label(view)), guide = c(0, 1)))
}

residual_panel <- function(view) {
  panel <- held_out_points(view)
  panel$points$y <- panel$points$y - panel$points$x
  if (length(unique(panel$points$x)) >= 20L) {
    panel$line <- data.frame(stats::lowess(panel$points))
  }
  c(panel, list(ylab = "Leave-one-out residual", guide = c(0, 0)))
}

# Leave-one-out probabilities in ten bins, against the share of rows that were of the class.
calibration_panel <- function(view) {
  fit <- view$fit
  classes <- view$outputs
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
  name <- if (length(classes) == 1L) fit$classes[[classes]] else "a class"
  x <- sums[, 2L] / total
  list(
    ranges = data.frame(x, y = share, lower = center - margin, upper = center + margin),
    xlim = c(0, 1),
    ylim = c(0, 1),
    guide = c(0, 1),
    xlab = paste("Leave-one-out probability of", name),
    ylab = "Observed share"
  )
}
