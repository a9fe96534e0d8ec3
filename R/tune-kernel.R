# Estimating the unknown parameters of a kernel that the user chose. Starts are screened on a few
# rows, and only the best is finished on many.

screening_rows <- 500L
max_tuning_rows <- 4000L

# Returns the `plan` with nothing unknown, a `lambda` that suits it, and how the `search` ended.
tune_kernel <- function(plan, problem, choice, run) {
  rows <- tuning_rows(problem, max_tuning_rows, run)
  results <- lapply(discrete_variants(plan), tune_continuous, problem, choice, rows, run)
  best <- best_result(results)
  finish_search(best, sum(slot_field(results, "evaluations")), rows, choice)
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
  check_ard_size(plan)
  slots <- parameter_slots(plan, problem)
  if (anyNA(plan$weights)) {
    slots <- c(slots, list(weight_slot(apply_slots(plan, slots), problem$x, run)))
  }
  shared_coordinates <- needs_coordinates(slots, plan)
  coordinates <- needs_coordinates(spread_lengthscales(slots, plan), plan)
  sizes <- stage_sizes(rows)
  trial <- new_trial(plan, problem, sizes[[1L]], choice$select, run, shared_coordinates)
  if (!is_informative(trial)) {
    return(untuned(plan, slots))
  }
  tolerance <- function(size) if (size < rows) 0.05 else max(1e-6, 2e-9 * size^2)
  result <- screen_starts(plan, slots, trial, choice, run, tolerance(sizes[[1L]]))
  evaluations <- result$evaluations
  result$slots <- spread_lengthscales(result$slots, plan)
  for (size in if (identical(coordinates, shared_coordinates)) sizes[-1L] else sizes) {
    trial <- new_trial(plan, problem, size, choice$select, run, coordinates)
    result <- minimise(result$plan, result$slots, trial, run, tolerance(size))
    evaluations <- evaluations + result$evaluations
  }
  result$evaluations <- evaluations
  result
}

untuned <- function(plan, slots) {
  plan$lambda <- 1
  list(
    plan = plan,
    slots = spread_lengthscales(slots, plan),
    value = 0,
    evaluations = 0,
    converged = TRUE
  )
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
