# The model for `kernel = NULL`; docs/math/default-kernel.md gives the reasons. Candidates are
# fitted on a few rows, and the best is finished on many.

max_default_rows <- 2500L
max_default_ard <- 300L
max_smooth_ard <- 20L
max_warped_columns <- 800L
loose_spread <- 1.25

choose_kernel <- function(columns, space, problem, choice, run) {
  rows <- tuning_rows(problem, max_default_rows, run)
  sizes <- stage_sizes(rows)
  screen <- function(spans) {
    plans <- default_candidates(columns, space, problem$x, spans)
    lapply(plans, screen_candidate, problem, choice, sizes[[1L]], run)
  }
  codings <- lapply(default_spans(columns, space, problem$x), screen)
  lowest <- vapply(codings, function(both) min(vapply(both, charged_value, 0)), 0)
  results <- codings[[which.min(lowest)]]
  evaluations <- sum(unlist(lapply(codings, slot_field, "evaluations")))
  smooth_lead <- charged_value(results$rough) - charged_value(results$smooth)
  # The rough candidate is the more flexible, and gains more from the rows still to come.
  best <- if (smooth_lead > if (length(sizes) > 1L) 8 else 6) results$smooth else results$rough
  if (best$evaluations > 0) {
    best$evaluations <- evaluations
    best <- try_even_warp(best, problem, choice, sizes[[1L]], run)
    # Each of many length scales has a little left to gain, which no prediction shows.
    haste <- max(1, length(slot_field(best$slots, "start")) / 40)
    for (size in sizes[-1L]) {
      best <- continue_candidate(best, problem, choice, size, run, haste)
    }
  }
  tuned <- finish_search(best, best$evaluations, rows, choice)
  tuned$search$chosen <- TRUE
  if (choice$select == "reml" && is.null(choice$lambda)) {
    tuned$penalty <- interpolation_penalty(sum(term_weights(tuned$plan)))
  }
  tuned
}

# A kernel fitted to these rows can pass for their noise, and REML is then flat down to lambda = 0.
interpolation_penalty <- function(variance) function(lambda) 2 * log1p(0.1 * variance / lambda)

# A candidate's `charge` is how much its freedom flatters its criterion.
charged_value <- function(result) result$value + (result$charge %||% 0)

# Standard deviations blow up rare words and markers, and a shared length scale can't undo that.
# Such columns are also tried divided by their ranges.
default_spans <- function(columns, space, x) {
  if (length(columns$predictors) <= max_default_ard || !space$scale) {
    return(list(NULL))
  }
  spans <- column_ranges(x)
  ratios <- (spans / space$sd)[spans > 0]
  if (any(ratios > 2 * min(ratios, Inf))) list(NULL, spans) else list(NULL)
}

column_ranges <- function(x) {
  if (!is_sparse(x)) {
    return(vapply(seq_len(ncol(x)), function(j) diff(range(x[, j])), 0))
  }
  counts <- diff(x@p)
  sorted <- x@x[order(rep.int(seq_along(counts), counts), x@x)]
  lowest <- highest <- numeric(ncol(x))
  lowest[counts > 0] <- sorted[x@p[-1L][counts > 0] - counts[counts > 0] + 1L]
  highest[counts > 0] <- sorted[x@p[-1L][counts > 0]]
  ifelse(counts < nrow(x), pmax(highest, 0) - pmin(lowest, 0), highest - lowest)
}

default_candidates <- function(columns, space, x, spans = NULL) {
  predictors <- length(columns$predictors)
  ard <- predictors > 1L && predictors <= max_default_ard
  kernels <- list(
    rough = kernel_matern(nu = 1.5, ard = ard) + kernel_laplace(ard = ard),
    smooth = kernel_rational_quadratic(alpha = NULL, ard = ard && predictors <= max_smooth_ard)
  )
  plans <- lapply(kernels, function(kernel) {
    flat <- flatten_kernel(kernel)
    for (l in seq_along(flat$leaves)) {
      flat$leaves[[l]]$spans <- spans
    }
    new_plan(flat, columns, space, x)
  })
  plans$rough$weights[[2L]] <- NA
  if (ncol(x) <= max_warped_columns) {
    warp <- function(...) new_warp(plans$rough$inputs[[1L]], columns$column_kind, x, ...)
    # New values fall further outside the range of few rows than of many.
    reach <- 2 / sqrt(nrow(x))
    plans$rough$leaves[[1L]]$warp <- warp(reach = reach)
    plans$rough$leaves[[2L]]$warp <- warp(reach = reach, even = TRUE)
    plans$smooth$leaves[[1L]]$warp <- warp(reach = max(reach, 0.5))
  }
  plans
}

# Shared length scales first, and then one for each predictor, drawn toward their mean.
screen_candidate <- function(plan, problem, choice, rows, run) {
  slots <- lapply(parameter_slots(plan, problem), function(slot) {
    if (slot$name == "alpha") {
      slot$prior <- list(mean = 1, sd = 2)
    }
    if (slot$leaf == 2L) {
      slot$lower <- slot$typical # any shorter, the Laplace part would pass for noise
    }
    slot
  })
  if (anyNA(plan$weights)) {
    share <- list(which = 2L, mimicry = 0.5, prior = list(mean = -2, sd = 1.5))
    slots <- c(slots, list(c(new_slot(0L, "weights", 0.1, 1e9, 1e4), share)))
  }
  trial <- new_trial(plan, problem, rows, choice$select, run)
  if (!is_informative(trial)) {
    return(untuned(plan, slots))
  }
  result <- screen_starts(
    plan,
    slots,
    trial,
    choice,
    run,
    0.05,
    1L,
    valleys = 3L - length(plan$leaves)
  )
  if (plan$leaves[[1L]]$ard) free_lengthscales(result, problem, choice, rows, run) else result
}

# With few rows for each predictor, the length scales keep close together. The loose prior takes
# over only if it gains more than noise would give it, as when most predictors are irrelevant.
free_lengthscales <- function(shared, problem, choice, rows, run) {
  predictors <- length(shared$plan$inputs[[1L]]$predictors)
  shared$slots <- spread_lengthscales(shared$slots, shared$plan)
  fit_with <- function(result, spread) {
    for (s in which(slot_field(shared$slots, "name") == "lengthscale")) {
      slot <- shared$slots[[s]]
      result$slots[[s]]$prior <- list(mean = if (slot$leaf == 2L) slot$start, sd = spread)
      result$slots[[s]]$lower <- pmin(slot$lower, slot$start - 6)
    }
    result <- continue_candidate(result, problem, choice, rows, run)
    # The rows still to come will repay a share of the charge.
    result$charge <- 1.2 * spread * predictors * rows / nrow(problem$x)
    result
  }
  rows_each <- nrow(problem$x) / predictors
  if (rows_each >= 30) {
    return(fit_with(shared, loose_spread))
  }
  tight <- fit_with(shared, max(0.1, rows_each / 50))
  loose <- fit_with(tight, loose_spread)
  tight$evaluations <- loose$evaluations
  if (charged_value(loose) < charged_value(tight)) loose else tight
}

# The Matern part takes the Laplace part's warp too, unless the criterion objects.
try_even_warp <- function(result, problem, choice, rows, run) {
  leaves <- result$plan$leaves
  if (length(leaves) == 1L || is.null(leaves[[2L]]$warp)) {
    return(result)
  }
  evened <- result
  evened$plan$leaves[[1L]]$warp <- leaves[[2L]]$warp
  evened <- continue_candidate(evened, problem, choice, rows, run)
  result$evaluations <- evened$evaluations
  if (evened$value < result$value + 1) evened else result
}

# Predictions settle long before the criterion does, so the tolerance grows with the rows.
continue_candidate <- function(result, problem, choice, rows, run, haste = 1) {
  coordinates <- needs_coordinates(result$slots, result$plan)
  trial <- new_trial(result$plan, problem, rows, choice$select, run, coordinates)
  tolerance <- 1e-4 * max(rows, 200) * haste
  continued <- minimise(result$plan, result$slots, trial, run, tolerance, steps = 60L)
  continued$evaluations <- continued$evaluations + result$evaluations
  continued
}
