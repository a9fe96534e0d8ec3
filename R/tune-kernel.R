# Estimating the unknown parameters of a kernel that the user chose. Starts are screened on a few
# rows, and only the best is finished on many.

screening_rows <- 500L
max_tuning_rows <- 4000L

# Returns the `plan` with nothing unknown, a `lambda` that suits it, and how the `search` ended.
tune_kernel <- function(plan, problem, choice, run) {
  rows <- tuning_rows(problem, max_tuning_rows, run)
  results <- lapply(discrete_variants(plan), tune_continuous, problem, choice, rows, run)
  best <- results[[which.min(vapply(results, `[[`, 0, "value"))]]
  finish_search(best, sum(vapply(results, `[[`, 0, "evaluations")), rows, choice)
}

tuning_rows <- function(problem, most, run) {
  min(nrow(problem$x), most, max(100, floor(sqrt((run$memory %||% Inf) / 32))))
}

# `result` has the `plan`, its `slots` and whether it `converged`.
finish_search <- function(result, evaluations, rows, choice) {
  plan <- apply_slots(result$plan, result$slots)
  for (l in seq_along(plan$leaves)) {
    predictors <- plan$inputs[[l]]$predictors
    if (
      isTRUE(plan$leaves[[l]]$ard) && length(plan$leaves[[l]]$lengthscale) == length(predictors)
    ) {
      names(plan$leaves[[l]]$lengthscale) <- predictors
    }
  }
  own <- Filter(function(slot) slot$name != "lambda", result$slots)
  if (is.null(choice$lambda) && plan$kernel$type == "sum" && is.null(plan$kernel$weights)) {
    outermost <- length(plan$weights) + 1L - seq_along(plan$kernel$parts)
    total <- sum(plan$weights[outermost])
    plan$weights[outermost] <- plan$weights[outermost] / total
    plan$lambda <- plan$lambda / total
  }
  theta <- slot_field(own, "start")
  search <- list(
    select = choice$select,
    rows = rows,
    evaluations = evaluations,
    converged = result$converged,
    parameters = length(theta),
    at_bound = sum(pmin(theta - slot_field(own, "lower"), slot_field(own, "upper") - theta) < 1e-6)
  )
  list(plan = plan, lambda = plan$lambda, search = search)
}

discrete_variants <- function(plan) {
  choices <- list(nu = c(1.5, 2.5, 0.5), degree = 1:4)
  for (l in seq_along(plan$leaves)) {
    for (name in intersect(unknown_parameters(plan$leaves[[l]]), names(choices))) {
      return(unlist(
        recursive = FALSE,
        lapply(choices[[name]], function(value) {
          plan$leaves[[l]][[name]] <- value
          discrete_variants(plan)
        })
      ))
    }
  }
  list(plan)
}

tune_continuous <- function(plan, problem, choice, rows, run) {
  slots <- parameter_slots(plan, problem)
  if (anyNA(plan$weights)) {
    slots <- c(slots, list(weight_slot(apply_slots(plan, slots), problem$x, run)))
  }
  final_coordinates <- needs_coordinates(spread_lengthscales(slots, plan), plan)
  check_ard_size(plan)
  trial <- new_trial(
    plan,
    problem,
    min(rows, screening_rows),
    choice$select,
    run,
    needs_coordinates(slots, plan)
  )
  if (!is_informative(trial)) {
    plan$lambda <- 1
    return(list(
      plan = plan,
      slots = spread_lengthscales(slots, plan),
      value = 0,
      evaluations = 0,
      converged = TRUE
    ))
  }
  result <- screen_starts(
    plan,
    slots,
    trial,
    choice,
    run,
    if (rows <= screening_rows) 1e-5 else 1e-2
  )
  plan$lambda <- result$lambda
  evaluations <- result$evaluations
  sizes <- stage_sizes(rows)
  if (!any(final_coordinates & !needs_coordinates(slots, plan))) {
    sizes <- sizes[-1L]
  }
  result$slots <- spread_lengthscales(result$slots, plan)
  for (size in sizes) {
    trial <- new_trial(plan, problem, size, choice$select, run, final_coordinates)
    result <- minimise_at_lambda(
      plan,
      result$slots,
      trial,
      choice,
      run,
      if (size < rows) 0.05 else 2e-9 * size^2
    )
    evaluations <- evaluations + result$evaluations
  }
  c(list(plan = plan, evaluations = evaluations), result[c("slots", "value", "converged")])
}

# The screening rows, and then halves of `rows` from small to large.
stage_sizes <- function(rows) {
  halves <- ceiling(rows / 2^(4:0))
  unique(c(min(rows, screening_rows), halves[halves > 1.5 * screening_rows], rows))
}

check_ard_size <- function(plan) {
  for (l in seq_along(plan$leaves)) {
    count <- length(plan$inputs[[l]]$predictors)
    leaf <- plan$leaves[[l]]
    if (isTRUE(leaf$ard) && is.null(leaf$lengthscale) && count > max_ard_predictors) {
      abort(c(
        "{.code ard = TRUE} estimates at most {max_ard_predictors} length scales, not {count}.",
        i = "Use a shared length scale, or fewer {.arg columns}."
      ))
    }
  }
}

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

minimise_at_lambda <- function(plan, slots, trial, choice, run, tolerance) {
  if (length(slots) == 0L) {
    value <- profile_lambda(plan, trial, choice, run)$value
    return(list(slots = slots, value = value, evaluations = 1L, converged = TRUE))
  }
  minimise(plan, slots, trial, run, tolerance)
}

# Scans each length scale and period in turn, with lambda at its best for each value, and then
# descends from the two best valleys of the last scan.
screen_starts <- function(plan, slots, trial, choice, run, tolerance) {
  starts <- list(c(
    list(slots = slots),
    profile_lambda(apply_slots(plan, slots), trial, choice, run)
  ))
  evaluations <- 1L
  scanned <- order(slot_field(slots, "name") != "period")
  for (s in scanned[slot_field(slots, "name")[scanned] %in% c("lengthscale", "period", "gamma")]) {
    slots <- starts[[1L]]$slots
    starts <- lapply(scan_values(slots[[s]], plan, trial$problem), function(value) {
      slots[[s]]$start <- value
      if (slots[[s]]$name == "period") {
        slots[[s]]$scale <- min(1, exp(value) / (10 * max(plan$inputs[[slots[[s]]$leaf]]$sd)))
      }
      c(list(slots = slots), profile_lambda(apply_slots(plan, slots), trial, choice, run))
    })
    evaluations <- evaluations + length(starts)
    starts <- starts[best_valleys(vapply(starts, `[[`, 0, "value"), 2L)]
  }
  results <- lapply(starts, function(start) {
    plan$lambda <- max(start$lambda, start$range[[1L]])
    slots <- c(start$slots, lambda_slot(start, choice))
    c(minimise_at_lambda(plan, slots, trial, choice, run, tolerance), list(lambda = plan$lambda))
  })
  best <- results[[which.min(vapply(results, `[[`, 0, "value"))]]
  best$evaluations <- evaluations + sum(vapply(results, `[[`, 0, "evaluations"))
  best
}

scan_values <- function(slot, plan, problem) {
  input <- plan$inputs[[slot$leaf]]
  if (slot$name == "period") {
    return(log(likely_periods(input, problem)))
  }
  # Below the spacing of the rows, all length scales look alike.
  spacing <- if (slot$name == "gamma") {
    0.01
  } else {
    max(0.003, problem$n^(-1 / max(1, length(input$columns))) / 3)
  }
  steps <- 10^seq(-2.5, 2, by = 0.5)
  slot$start + log(steps[steps >= spacing])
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
