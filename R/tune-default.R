#' The default kernel
#'
#' With `kernel = NULL`, [kernridge()] chooses a kernel from the data, and `fit$kernel` holds it. It
#' is either one smooth rational quadratic kernel, or the sum of a Matern and a Laplace kernel,
#' which suits most tables. Each has a length scale for each predictor, unless there are very many.
#' Predictors that are constant in the training data are ignored.
#'
#' # What "warped" means
#' A kernel that prints as "warped" sees each numeric predictor through a smooth, rising curve. The
#' curve stretches the ranges where training values crowd and compresses those where they are
#' sparse, much as a logarithm does for incomes. It keeps all training values distinct and in order,
#' and levels off only beyond them. Predictions, gradients and effects stay in the predictors' own
#' units. A warped kernel's length scales are in standard deviations of the warped values.
#'
#' # Beyond the data
#' Where some predictors have a straight trend, the kernel gains a linear part on them, and
#' predictions follow that trend as those of [lm()] do. Otherwise they return to the intercept far
#' from the data.
#'
#' Either way, the data can't say whether a trend goes on. So standard errors keep growing as a
#' numeric predictor leaves its training range, and a wild value gets a wide interval. With over 800
#' columns, they level off at the spread of the function instead.
#'
#' @name kernridge-default
#' @examples
#' fit <- kernridge(mpg ~ wt + hp, mtcars)
#' fit$kernel
#' predict(fit, data.frame(wt = c(3, 6, 30), hp = 150), interval = "confidence")
NULL

# The model for `kernel = NULL`; docs/math/default-kernel.md gives the reasons. Candidates are
# fitted on a few rows, and the best is finished on many.

max_default_rows <- 2500L
max_default_ard <- 300L
max_smooth_ard <- 20L
max_warped_columns <- 800L
loose_spread <- 1.25
warp_margin <- 4

# Normal priors on the logarithms of parameters, which keep flat directions from drifting.
default_priors <- list(alpha = list(mean = 1, sd = 2), laplace_weight = list(mean = -2, sd = 1.5))

# A Laplace part with a short length scale would pass for noise.
is_held_long <- function(slot, plan) plan$leaves[[slot$leaf]]$type == "laplace"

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
    best <- try_warp(best, problem, choice, sizes[[1L]], run)
    best <- try_trend(best, columns, space, problem, choice, sizes[[1L]], run)
    # Each of many length scales has a little left to gain, which no prediction shows.
    slack <- max(1, length(slot_field(best$slots, "start")) / 40)
    for (size in sizes[-1L]) {
      best <- continue_candidate(best, problem, choice, size, run, slack)
    }
  }
  tuned <- finish_search(best, best$evaluations, rows, choice)
  tuned$search$chosen <- TRUE
  if (choice$select == "reml" && is.null(choice$lambda)) {
    curved <- vapply(tuned$plan$leaves, `[[`, "", "type") != "linear"
    tuned$penalty <- interpolation_penalty(sum(term_weights(tuned$plan)[curved]))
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
  if (length(varying_predictors(columns, space)) <= max_default_ard || !space$scale) {
    return(list(NULL))
  }
  spans <- drop(column_limits(x) %*% c(-1, 1))
  ratios <- (spans / space$sd)[spans > 0]
  if (any(ratios > 2 * min(ratios, Inf))) list(NULL, spans) else list(NULL)
}

varying_predictors <- function(columns, space) {
  unique(columns$column_predictor[varying_columns(space)])
}

# The predictors at these positions as a kernel's `columns`: by name, unless names repeat.
predictor_labels <- function(columns, positions) {
  if (anyDuplicated(columns$predictors) > 0L) positions else columns$predictors[positions]
}

default_candidates <- function(columns, space, x, spans = NULL) {
  predictors <- varying_predictors(columns, space)
  count <- length(predictors)
  ard <- count > 1L && count <= max_default_ard
  narrow <- length(varying_columns(space)) <= max_warped_columns
  # A constant predictor must not take a length scale, or count among those that have one.
  constants <- count %in% seq_len(max_default_ard) && count < length(columns$predictors)
  read <- if (constants) predictor_labels(columns, predictors)
  kernels <- list(
    rough = kernel_matern(ard = ard, columns = read) + kernel_laplace(ard = ard, columns = read),
    smooth = kernel_rational_quadratic(NULL, NULL, ard && count <= max_smooth_ard, read)
  )
  plans <- lapply(kernels, function(kernel) {
    flat <- flatten_kernel(kernel)
    flat$leaves[[1L]]$widens <- narrow
    for (l in seq_along(flat$leaves)) {
      flat$leaves[[l]]$spans <- spans
    }
    new_plan(flat, columns, space, x)
  })
  plans$rough$weights[[2L]] <- NA
  if (narrow) {
    plans$rough$leaves[[2L]]$warp <- new_warp(plans$rough$inputs[[2L]], columns$column_kind, x)
  }
  plans
}

# Shared length scales first, and then one for each predictor, drawn toward their mean.
screen_candidate <- function(plan, problem, choice, rows, run) {
  slots <- lapply(parameter_slots(plan, problem), function(slot) {
    slot$prior <- default_priors[[slot$name]]
    if (is_held_long(slot, plan)) slot$lower <- slot$typical
    slot
  })
  if (anyNA(plan$weights)) {
    share <- list(which = 2L, roughness = 0.5, prior = default_priors$laplace_weight)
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
      centre <- if (is_held_long(slot, shared$plan)) slot$start # otherwise their own mean
      result$slots[[s]]$prior <- list(mean = centre, sd = spread)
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
try_warp <- function(result, problem, choice, rows, run) {
  leaves <- result$plan$leaves
  if (length(leaves) == 1L || is.null(leaves[[2L]]$warp)) {
    return(result)
  }
  warped <- result
  warped$plan$leaves[[1L]]$warp <- leaves[[2L]]$warp
  warped <- continue_candidate(warped, problem, choice, rows, run)
  result$evaluations <- warped$evaluations
  if (warped$value < result$value + warp_margin) warped else result
}

# Predictions settle long before the criterion does, so the tolerance grows with the rows.
continue_candidate <- function(result, problem, choice, rows, run, slack = 1) {
  coordinates <- needs_coordinates(result$slots, result$plan)
  trial <- new_trial(result$plan, problem, rows, choice$select, run, coordinates)
  tolerance <- 1e-4 * max(rows, 200) * slack
  continued <- minimise(result$plan, result$slots, trial, run, tolerance, steps = 60L)
  continued$evaluations <- continued$evaluations + result$evaluations
  continued
}
