# The posterior as a model with finitely many coefficients: an output is its mean, plus its loadings
# times independent standard normal directions. The directions depend on the fit alone.
#
# They come from a pivoted Cholesky factor of the covariance among landmarks: the average effects,
# and the outputs at probe rows in and around the data. The leading columns are kept as they are,
# and the rest are mixed at random into a fifth of the directions. A few spare directions take
# what the landmarks leave of a row's variance (see posterior-loadings.R).

spare_directions <- 20L
probes_per_direction <- 3
# The covariances between average effects cost the square of their number.
max_landmark_variables <- 30L

direction_count <- function() {
  count <- getOption("kernridge.max_quantities", 500)
  check_number(count, min = 10, whole = TRUE, arg = "kernridge.max_quantities")
  count + spare_directions
}

# The `landmarks`, and the `weights` that turn covariances with them into loadings.
posterior_directions <- function(fit, state, run) {
  count <- direction_count()
  remember(state, paste(count, "directions"), new_directions(fit, state, count, run))
}

new_directions <- function(fit, state, count, run) {
  averages <- average_landmarks(fit, state, run)
  probes <- probe_rows(fit, state, probes_per_direction * count / output_count(fit))
  landmarks <- c(averages, map_outputs(fit, nrow(probes$x), function(index) {
    posterior_sums(fit, state, select_from(probes, index), diag(length(index)), run)
  }))
  first <- sum(lengths(lapply(averages, `[[`, "finite")))
  weights <- direction_weights(landmarks, first, count - spare_directions, run)
  list(landmarks = landmarks, weights = weights)
}

output_count <- function(fit) length(choose_outputs(fit, NULL))

# compute(index) on runs of `n` rows that have a few hundred outputs each.
map_outputs <- function(fit, n, compute) lapply(row_runs(n, 256 / output_count(fit)), compute)

# The mean prediction and the effects of average_effects(), with and without the fit's weights.
average_landmarks <- function(fit, state, run) {
  variables <- choose_variables(fit, state, NULL)
  variables <- most_relevant(fit, variables, max_landmark_variables, choose_outputs(fit, NULL))
  effects <- plan_effects(fit, state, variables, FALSE)
  rows <- averaging_rows(fit, state, affordable_rows(fit, state, effects))
  shares <- cbind(rows$shares, if (!is.null(rows$weights)) 1 / rows$n)
  of_rows <- function(rows, shares) posterior_sums(fit, state, rows, shares, run)
  effect_sums <- function(effect) {
    if (is.null(effect$levels)) {
      ends <- slope_ends(fit, state, rows, effect$variable)
      scales <- ends$shares / rows$shares
      both <- rbind(shares * scales, -shares * scales) / max(scales)
      return(list(of_rows(stack_parts(ends[c("upper", "lower")]), both)))
    }
    at_level <- function(i) {
      rows_with(fit, state, set_variable(rows$values, effect$variable, effect$levels[i]))
    }
    lapply(seq_len(effect$count), function(i) {
      of_rows(stack_parts(lapply(c(i + 1L, 1L), at_level)), rbind(shares, -shares))
    })
  }
  # An effect that average_effects() leaves out is no landmark.
  sums <- lapply(effects, function(e) tryCatch(effect_sums(e), kernridge_error = function(e) NULL))
  c(list(of_rows(rows, shares)), unlist(sums, recursive = FALSE))
}

# Training rows, and then copies in which one, a few or all variables have moved, near or far.
probe_rows <- function(fit, state, count) {
  table <- predictor_table(fit)
  n <- nrow(table)
  count <- max(4L, ceiling(count))
  kept <- private_rows(n, count %/% 2L)
  probes <- table[c(kept, rep_len(cpp_private_sample(n, n), count - length(kept))), , drop = FALSE]
  draws <- matrix(shuffled_fractions(count * (2L * ncol(table) + 2L)), count)
  chance <- replace(ncol(table)^-sqrt(draws[, 1L]), seq_along(kept), 0)
  reach <- 0.25 * 24^draws[, 2L]^2
  variables <- list_variables(fit)
  for (j in seq_along(table)) {
    values <- table[[j]]
    moved <- which(draws[, 2L * j + 1L] < chance)
    draw <- draws[moved, 2L * j + 2L]
    continuous <- identical(variables$kind[variables$input == names(table)[[j]]], "numeric") &&
      is_plain_number(values) && length(unique(values)) > 2L
    if (continuous) {
      steps <- reach[moved] * stats::sd(values, na.rm = TRUE) * stats::qnorm(draw)
      probes[[j]][moved] <- probes[[j]][moved] + steps
    } else if (is.null(dim(values))) {
      probes[[j]][moved] <- values[ceiling(n * draw)]
    }
  }
  # A formula need not be defined beyond the data.
  tryCatch(
    suppressWarnings(new_rows(fit, state, probes)),
    error = function(e) new_rows(fit, state, table[kept, , drop = FALSE])
  )
}

shuffled_fractions <- function(count) (cpp_private_sample(count, count) - 0.5) / count

landmark_covariance <- function(sums, landmarks, run) {
  do.call(cbind, lapply(landmarks, function(landmark) sums_covariance(sums, landmark, run)))
}

# The `first` landmarks are pivoted first. Correlations are factored, because the landmarks' sizes
# have nothing in common.
direction_weights <- function(landmarks, first, count, run) {
  finite <- unlist(lapply(landmarks, `[[`, "finite"))
  covariance <- do.call(rbind, lapply(seq_along(landmarks), function(i) {
    lower <- landmark_covariance(landmarks[[i]], landmarks[seq_len(i)], run)
    cbind(lower, matrix(0, nrow(lower), length(finite) - ncol(lower)))
  }))
  weights <- matrix(0, length(finite), count + spare_directions)
  usable <- which(finite & diag(covariance) > 0)
  if (length(usable) == 0L) {
    return(weights)
  }
  scales <- ifelse(usable <= first, 10, 1) / sqrt(diag(covariance)[usable])
  correlation <- t(covariance[usable, usable, drop = FALSE] * scales) * scales
  # chol() reads the upper triangle, and warns of the rank that it is asked to find.
  upper <- suppressWarnings(chol(correlation, pivot = TRUE, tol = 1e-6))
  rank <- attr(upper, "rank")
  pivots <- attr(upper, "pivot")[seq_len(rank)]
  inverse <- invert_upper(upper[seq_len(rank), seq_len(rank), drop = FALSE], run)
  weights[usable[pivots], ] <- scales[pivots] * times(inverse, direction_mixing(rank, count), run)
  weights
}

# How each of the factor's columns enters the directions. The spare ones follow the later columns,
# which vary over short distances, as what is left of the posterior does.
direction_mixing <- function(rank, count) {
  own <- if (rank <= count) rank else round(0.8 * count)
  signs <- matrix(sign(shuffled_fractions(2 * rank * count) - 0.5), rank)
  mixing <- diag(1, rank, count)
  if (own < rank) {
    mixing[-seq_len(own), -seq_len(own)] <- signs[-seq_len(own), seq_len(count - own)] /
      sqrt(count - own)
  }
  later <- seq_len(rank) > min(own, rank / 2)
  cbind(mixing, signs[, count + seq_len(spare_directions), drop = FALSE] * later)
}
