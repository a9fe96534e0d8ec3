# The model for `kernel = NULL`; docs/math/default-kernel.md gives the reasons. Candidates are
# fitted on a few rows, and the best is finished on many.

max_default_rows <- 2500L
max_default_ard <- 300L
max_smooth_ard <- 20L
max_warped_columns <- 800L

choose_kernel <- function(columns, space, problem, choice, run) {
  problem <- merge_copies(problem) %||% problem
  rows <- tuning_rows(problem, max_default_rows, run)
  sizes <- stage_sizes(rows)
  screen <- function(spans) {
    plans <- default_candidates(columns, space, problem$x, spans)
    lapply(plans, screen_candidate, problem, choice, sizes[[1L]], run)
  }
  codings <- lapply(default_spans(columns, space, problem$x), screen)
  results <- codings[[which.min(vapply(codings, function(both) min(slot_field(both, "value")), 0))]]
  evaluations <- sum(unlist(lapply(codings, slot_field, "evaluations")))
  smooth_lead <- results$rough$value - results$smooth$value + occam_penalty(results)
  # The rough candidate is the more flexible, and gains more from the rows still to come.
  best <- if (smooth_lead > if (length(sizes) > 1L) 8 else 3) results$smooth else results$rough
  if (best$evaluations > 0) {
    best$evaluations <- evaluations
    best <- try_even_warp(best, problem, choice, sizes[[1L]], run)
    for (size in sizes[-1L]) {
      best <- continue_candidate(best, problem, choice, size, run)
    }
  }
  tuned <- finish_search(best, best$evaluations, rows, choice)
  tuned$search$chosen <- TRUE
  tuned
}

# Length scales for each predictor flatter a score beside a shared one. The squares of their moves,
# in prior standard deviations and up to 1, count how many the data determined. Each costs 1.
occam_penalty <- function(results) {
  if (results$smooth$plan$leaves[[1L]]$ard) {
    return(0)
  }
  each_predictor <- Filter(function(slot) length(slot$start) > 1L, results$rough$slots)
  sum(pmin(1, unlist(lapply(each_predictor, prior_deviations))^2))
}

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
    share <- list(which = 2L, mimicry = 1, prior = list(mean = -1, sd = 3))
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
  # With few rows for each predictor, the length scales keep closer together.
  spread <- min(1.25, max(0.5, nrow(problem$x) / (16 * length(plan$inputs[[1L]]$predictors))))
  result$slots <- lapply(spread_lengthscales(result$slots, plan), function(slot) {
    if (length(slot$start) > 1L) {
      slot$prior <- list(mean = if (slot$leaf == 2L) slot$start, sd = spread)
      slot$lower <- pmin(slot$lower, slot$start - 6)
    }
    slot
  })
  if (plan$leaves[[1L]]$ard) continue_candidate(result, problem, choice, rows, run) else result
}

# The Matern part takes the Laplace part's warp too, if the criterion prefers that.
try_even_warp <- function(result, problem, choice, rows, run) {
  leaves <- result$plan$leaves
  if (length(leaves) == 1L || is.null(leaves[[2L]]$warp)) {
    return(result)
  }
  evened <- result
  evened$plan$leaves[[1L]]$warp <- leaves[[2L]]$warp
  evened <- continue_candidate(evened, problem, choice, rows, run)
  result$evaluations <- evened$evaluations
  if (evened$value < result$value - 1) evened else result
}

# Predictions settle long before the criterion does, so the tolerance grows with the rows.
continue_candidate <- function(result, problem, choice, rows, run) {
  coordinates <- needs_coordinates(result$slots, result$plan)
  trial <- new_trial(result$plan, problem, rows, choice$select, run, coordinates)
  continued <- minimise(result$plan, result$slots, trial, run, 1e-4 * max(rows, 200), steps = 60L)
  continued$evaluations <- continued$evaluations + result$evaluations
  continued
}
