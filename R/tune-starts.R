# Finding the right valley before descending into it.

# Lambda is a slot unless the user gave it. Candidates bound it, and are compared afterwards.
lambda_slot <- function(profile, choice) {
  if (length(choice$lambda) == 1L) {
    return(list())
  }
  range <- if (is.null(choice$lambda)) {
    profile$range * c(10, 1)
  } else {
    pmax(range(choice$lambda), profile$range[[1L]])
  }
  start <- min(max(profile$lambda, range[[1L]]), range[[2L]])
  list(new_slot(0L, "lambda", start, start / range[[1L]], 1.0001 * range[[2L]] / start))
}

# Scans the slots `scanned` in turn, with lambda at its best for each value, and descends from the
# best `valleys` of the last scan. Where several slots are scanned, each depends on the others, so
# the plain start is tried too, and the scans are repeated from the best result.
screen_starts <- function(
  plan,
  slots,
  trial,
  choice,
  run,
  tolerance,
  scanned = scannable(slots),
  valleys = 2L
) {
  evaluations <- 0L
  profile <- function(slots) {
    evaluations <<- evaluations + 1L
    c(list(slots = slots), profile_lambda(apply_slots(plan, slots), trial, choice, run))
  }
  scan <- function(slots, scanned) {
    starts <- if (length(scanned) == 0L) list(profile(slots))
    for (s in scanned) {
      starts <- lapply(slot_variants(slots, s, plan, trial$problem), profile)
      starts <- starts[best_valleys(slot_field(starts, "value"), valleys)]
      slots <- starts[[1L]]$slots
    }
    starts
  }
  descend <- function(start) {
    plan$lambda <- max(start$lambda, start$range[[1L]])
    result <- minimise(plan, c(start$slots, lambda_slot(start, choice)), trial, run, tolerance)
    evaluations <<- evaluations + result$evaluations
    result
  }
  best <- best_result(lapply(scan(slots, scanned), descend))
  if (length(scanned) > 1L) {
    periods <- scanned[slot_field(slots[scanned], "name") == "period"]
    best <- best_result(c(list(best), lapply(scan(slots, periods), descend)))
    again <- scan(best$slots[seq_along(slots)], setdiff(scanned, periods))
    best <- best_result(c(list(best), lapply(again, descend)))
  }
  best$evaluations <- evaluations
  best
}

# Among results that tie, the first wins, whatever the rounding.
best_result <- function(results) {
  values <- slot_field(results, "value")
  results[[which(values <= min(values) + 1e-3)[[1L]]]]
}

scannable <- function(slots) {
  names <- slot_field(slots, "name")
  c(which(names == "period"), which(names %in% c("lengthscale", "gamma")))
}

# Copies of `slots` in which slot `s` starts at each value worth trying.
slot_variants <- function(slots, s, plan, problem) {
  slot <- slots[[s]]
  input <- plan$inputs[[slot$leaf]]
  if (slot$name == "period") {
    return(lapply(likely_periods(input, problem), function(period) {
      # Over many cycles, a small change in the period moves the last of them far.
      slots[[s]][c("start", "scale")] <- list(log(period), min(1, period / (10 * max(input$sd))))
      slots
    }))
  }
  # Below the spacing of the rows, all length scales look alike.
  spacing <- max(0.003, problem$n^(-1 / max(1, sum(input$sd > 0))) / 3)
  if (slot$name == "gamma") {
    spacing <- 0.01
  }
  if (plan$leaves[[slot$leaf]]$type == "periodic") {
    spacing <- max(spacing, 0.09)
  }
  steps <- 10^seq(-2.5, 2, by = 0.5)
  lapply(slot$typical + log(steps[steps >= spacing]), function(value) {
    slots[[s]]$start <- value
    slots
  })
}

best_valleys <- function(values, count) {
  padded <- c(Inf, values, Inf)
  inner <- seq_along(values) + 1L
  valleys <- which(values < padded[inner - 1L] - 1e-6 & values <= padded[inner + 1L] + 1e-6)
  utils::head(
    unique(c(
      valleys[order(round(values[valleys], 6))],
      if (length(valleys) == 0L) which.min(values)
    )),
    count
  )
}
