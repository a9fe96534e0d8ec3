# The criterion as a function of a plan's unknowns, on one sample of rows.

# A sample prepared for many evaluations. Leaves that are costly to evaluate, and that only a shared
# scale will change, are evaluated once into a table.
new_trial <- function(
  plan,
  problem,
  rows,
  select,
  run,
  coordinates = logical(length(plan$leaves))
) {
  problem <- sample_problem(problem, rows)
  left <- problem$y - problem$basis %*% crossprod(problem$basis, problem$y)
  problem$y <- left[, colSums(left^2) > 1e-24 * problem$n, drop = FALSE]
  layout <- holdout_layout(problem, select)
  if (select == "cv") {
    problem <- select_from(problem, layout$order)
  }
  if (any(coordinates) && is_sparse(problem$x)) {
    check_memory(
      24 * prod(dim(problem$x)),
      run,
      "A length scale for each sparse column",
      "Use `ard = FALSE`."
    )
    problem$x <- as.matrix(problem$x)
  }
  tables <- lapply(seq_along(plan$leaves), function(l) {
    if (!coordinates[[l]] && is_tabulated(plan$leaves[[l]], plan$inputs[[l]])) {
      metric_table(plan, l, problem$x, run)
    }
  })
  task <- c(
    problem[c("weights", "basis", "y")],
    list(select = select, fold_ends = layout$ends, score_weights = layout$score_weights)
  )
  warped <- Map(
    function(leaf, input) {
      if (!is.null(leaf$warp)) unit_points(leaf, input, problem$x)
    },
    plan$leaves,
    plan$inputs
  )
  list(problem = problem, task = task, tables = tables, warped = warped)
}

is_tabulated <- function(leaf, input) {
  leaf$type %in%
    c("function", "features") ||
    (length(input$columns) > 60L && length(leaf$lengthscale) <= 1L && leaf$type != "periodic")
}

# The leaf's metric, with its coordinates not stretched.
metric_table <- function(plan, l, x, run) {
  alone <- single_leaf_plan(plan, l)
  leaf <- alone$leaves[[1L]]
  unset <- unknown_parameters(leaf)
  alone$leaves[[1L]][unset] <- rep(list(1), length(unset))
  spec <- own_spec(alone, x)
  spec$terms[[1L]][[1L]][c("shape", "exponent", "offset")] <- new_profile("power")
  cpp_kernel_matrix(spec, run) / table_scale(alone$leaves[[1L]])
}

table_scale <- function(leaf) leaf_stretch(leaf, NULL)^metric_power(leaf)

trial_points <- function(plan, trial) {
  x <- trial$problem$x
  leaves <- Map(
    function(leaf, input, table, warped) {
      if (!is.null(table)) {
        return(list(table = table, ids = seq_len(nrow(x)), scale = table_scale(leaf)))
      }
      if (is.null(warped)) {
        return(leaf_points(leaf, input, x))
      }
      warped$multiplier <- warped$multiplier * leaf_stretch(leaf, input)
      warped
    },
    plan$leaves,
    plan$inputs,
    trial$tables,
    trial$warped
  )
  list(leaves = leaves, n = nrow(x))
}

# Nothing can be learnt without responses that vary, and rows to spare.
is_informative <- function(trial) {
  ncol(trial$problem$y) > 0L && trial$problem$n > ncol(trial$problem$basis) + 1L
}

# The best lambda for this plan, shared by the responses, with its score.
profile_lambda <- function(plan, trial, choice, run) {
  path <- dual_path(kernel_spec(plan, trial_points(plan, trial)), trial$problem, choice$select, run)
  responses <- seq_len(ncol(trial$problem$y))
  each <- path$score
  path$score <- function(lambdas, columns) {
    colSums(matrix(
      each(rep(lambdas, each = length(responses)), rep(responses, length(lambdas))),
      length(responses)
    ))
  }
  path$refinements <- 0L
  lambda <- choose_lambda(path, choice, 1L)$lambda
  list(
    lambda = lambda,
    value = finite_scores(path$score(max(lambda, path$range[[1L]]))),
    range = path$range
  )
}

# Minimises the criterion from the slots' starts, until a step gains less than `tolerance`.
# Returns the `plan`, its `slots` at the optimum, the `value`, `evaluations` and `converged`.
minimise <- function(plan, slots, trial, run, tolerance, steps = 300L) {
  if (length(slots) == 0L) {
    spec <- kernel_spec(plan, trial_points(plan, trial))
    value <- cpp_score(spec, plan$lambda, trial$task, FALSE, run)$value
    return(list(plan = plan, slots = slots, value = value, evaluations = 1L, converged = TRUE))
  }
  differentiate <- needs_coordinates(slots, plan)
  last <- best <- list(value = Inf)
  evaluations <- 0L
  evaluate <- function(theta) {
    if (identical(theta, last$theta)) {
      return(last)
    }
    evaluations <<- evaluations + 1L
    if (!is.null(run$report)) {
      run$report("Tuning", min(1, evaluations / 50))
    }
    last <<- c(
      list(theta = theta),
      score_slots(plan, restart_slots(slots, theta), trial, differentiate, run)
    )
    if (!all_finite(c(last$value, last$gradient))) {
      last <<- wall_around(best, theta)
    } else if (last$value < best$value) {
      best <<- last
    }
    last
  }
  lower <- slot_field(slots, "lower")
  upper <- slot_field(slots, "upper")
  start <- pmin(upper, pmax(lower, slot_field(slots, "start")))
  # L-BFGS-B's tolerance is relative to the value, so the value is lifted to a known size.
  lift <- 1e6 - evaluate(start)$value
  result <- stats::optim(
    start,
    function(theta) evaluate(theta)$value + lift,
    function(theta) evaluate(theta)$gradient,
    method = "L-BFGS-B",
    lower = lower,
    upper = upper,
    control = list(
      factr = tolerance / (1e6 * .Machine$double.eps),
      maxit = steps,
      lmm = 30L,
      parscale = slot_scales(slots)
    )
  )
  list(
    plan = plan,
    slots = restart_slots(slots, best$theta %||% start),
    value = best$value,
    evaluations = evaluations,
    converged = result$convergence != 1L
  )
}

# Where the criterion has no value, a wall slopes back to the best point so far.
wall_around <- function(best, theta) {
  away <- theta - (best$theta %||% theta)
  list(theta = theta, value = min(best$value, 1e9) + 1e3 * (1 + sum(away^2)), gradient = 2e3 * away)
}

# How far each unknown typically has to move.
slot_scales <- function(slots) {
  unlist(lapply(slots, function(slot) rep_len(slot$scale %||% 1, length(slot$start))))
}

score_slots <- function(plan, slots, trial, differentiate, run) {
  plan <- apply_slots(plan, slots)
  points <- trial_points(plan, trial)
  spec <- kernel_spec(plan, points, NULL, differentiate)
  score <- cpp_score(spec, plan$lambda, trial$task, TRUE, run)
  if (!is.finite(score$value)) {
    return(list(value = Inf, gradient = 0))
  }
  gradients <- lapply(slots, slot_gradient, plan, points, trial$problem$x, score)
  deviations <- unlist(lapply(slots, prior_deviations))
  spreads <- unlist(lapply(slots, function(slot) rep_len(slot$prior$sd %||% 1, length(slot$start))))
  roughness <- roughness_penalty(slots, plan$lambda)
  list(
    value = score$value + sum(deviations^2) / 2 + roughness$value,
    gradient = unlist(gradients, use.names = FALSE) + deviations / spreads + roughness$gradient
  )
}

# A rough part of a kernel and the noise are hard to tell apart. The weight of a slot with a
# `roughness` costs that times log(1 + weight / lambda), which settles doubt in favour of noise.
roughness_penalty <- function(slots, lambda) {
  rough <- !vapply(slots, function(slot) is.null(slot$roughness), NA)
  if (!any(rough)) {
    return(list(value = 0, gradient = 0))
  }
  slot <- slots[[which(rough)]]
  ratio <- exp(slot$start) / lambda
  signs <- rough - (slot_field(slots, "name") == "lambda")
  signs <- rep(signs, lengths(lapply(slots, `[[`, "start")))
  lapply(list(value = log1p(ratio), gradient = ratio / (1 + ratio) * signs), `*`, slot$roughness)
}

# A slot's `prior` is normal, with an `sd`, around its `mean` or else around the slot's own mean.
prior_deviations <- function(slot) {
  if (is.null(slot$prior)) {
    return(0 * slot$start)
  }
  (slot$start - (slot$prior$mean %||% mean(slot$start))) / slot$prior$sd
}
