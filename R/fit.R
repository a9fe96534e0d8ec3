# From a design to a fit. A fit is a plain list, with what users read at its top level, the
# training data in `design`, and in `model` what the solver returned (see solve.R).

# Raise this, with a migration in fit-migrate.R, whenever a saved fit would no longer work.
fit_format <- 2L

fit_design <- function(design, settings) {
  settings <- settle_selection(settings, design$folds)
  folds <- requested_folds(design, settings)
  design$folds <- if (!is.null(folds)) assign_folds(folds, design$weights, nrow(design$x))
  settings$random_folds <- length(folds) == 1L
  with_run(settings$control, function(run) {
    run$centers <- encode_centers(run$centers, design, settings)
    if (is.factor(design$y)) {
      return(fit_classifier(design, settings, run))
    }
    fit_regression(design, settings, run)
  })
}

counted <- function(design) if (is.null(design$weights)) nrow(design$x) else sum(design$weights > 0)

requested_folds <- function(design, settings) {
  if (identical(settings$select, "cv")) design$folds %||% min(10, counted(design))
}

settle_selection <- function(settings, folds) {
  if (is.null(folds)) {
    return(settings)
  }
  if (!identical(settings$select %||% "cv", "cv")) {
    abort(c(
      "{.arg folds} is for {.code select = \"cv\"}, not {.val {settings$select}}.",
      i = "To score folds after tuning another way, refit with that fit's {.arg kernel} and
      {.arg lambda} and the folds, then call {.code residuals(type = \"cv\")}."
    ))
  }
  settings$select <- "cv"
  settings
}

# Centres given as rows become encoded rows; a count stays a count.
encode_centers <- function(centers, design, settings) {
  if (is.null(dim(centers)) && length(centers) <= 1L) {
    return(centers)
  }
  precomputed <- !is.null(settings$flat) && is_precomputed(settings$flat)
  if (is.null(dim(centers))) {
    rows <- match(centers, design$rows %||% seq_len(nrow(design$x)))
    if (anyNA(rows)) {
      abort("{.arg centers} has row {centers[is.na(rows)][[1L]]}, which is not in use.")
    }
    return(if (precomputed) matrix(as.double(rows)) else design$x[rows, , drop = FALSE])
  }
  if (precomputed) {
    abort("With a precomputed kernel, {.arg centers} must be row numbers.")
  }
  blueprint <- design$blueprint
  blueprint$parts$fixed <- NULL
  encoded <- encode_new(blueprint, centers)
  if (!is.null(encoded$complete) || encoded$n == 0L) {
    abort("{.arg centers} must have at least one row, and no missing values.")
  }
  encoded$x
}

# Where the design is a sample, `whole` describes all rows: their number `n`, their columns'
# `moments`, the `units`, the `fold_count` and the `stream`.
fit_regression <- function(design, settings, run, whole = NULL) {
  state <- start_fit(design, settings)
  design$folds <- state$rows$folds
  rows <- counted_rows(state$rows)
  space <- training_space(rows$x, state, settings, run)
  units <- whole$units %||% new_units(rows$fixed, rows$y, rows$weights, design$blueprint$intercept)
  state$problem <- c(new_problem(rows, units), random_folds = settings$random_folds)
  if (!is.null(whole)) {
    space[c("mean", "sd")] <- list(whole$moments[, 1L], whole$moments[, 2L])
    state$problem[c("n", "fold_count", "stream")] <- whole[c("n", "fold_count", "stream")]
  }
  learnt <- learn(state, space, units, settings, run)
  state$plan <- learnt$plan
  fit <- finish_fit(design, settings, state, learnt$model, space, units, run)
  fit$n <- whole$n %||% fit$n
  remember_state(fit, state)
  fit
}

start_fit <- function(design, settings) {
  state <- new_state(design, settings$flat)
  if (!is.null(design$folds)) {
    state$rows$folds <- with_copies_together(design$folds, state_repeats(state))
  }
  state
}

# A table's columns are scaled as its expanded rows would be.
training_space <- function(x, state, settings, run) {
  counts <- state_counts(state)
  if (!is.null(counts)) x <- x[expanded_rows(counts), , drop = FALSE]
  new_space(x, settings$scale, settings$ids, run)
}

# Solvers may leave out the fitted values, and know nothing of rows with no weight.
finish_fit <- function(design, settings, state, model, space, units, run) {
  fitted <- model$fitted
  model$fitted <- NULL
  promise_anchors(state, model)
  if (NROW(fitted) < nrow(design$x)) {
    everyone <- list(x = state$rows$x, basis = basis_rows(design$fixed, units))
    fitted <- model_values(model, state$plan, state$anchors, everyone, run)
  }
  fit <- new_fit(design, settings, state$plan, model, space, units)
  fit$fitted <- to_response_units(fitted, units, design$offset)
  fit
}

# Estimates what is unknown and solves the problem. Returns the `plan` and the `model`.
learn <- function(state, space, units, settings, run) {
  problem <- state$problem
  check_solver_size(settings, problem$n, run)
  choice <- list(
    select = settings$select %||% "reml",
    lambda = if (!is.null(settings$lambda)) settings$lambda / units$weight,
    search = length(settings$lambda) != 1L || !is.null(settings$select)
  )
  check_folds(problem)
  plan <- if (!is.null(settings$flat)) state_plan(state, settings$flat, space)
  check_user_kernels(plan, problem$x, run)
  delayedAssign("seen", observations(problem, state_repeats(state)))
  tuned <- learn_kernel(plan, state, space, seen, choice, run)
  choice$hint <- tuned$lambda
  choice$penalty <- tuned$penalty
  chooses <- length(choice$lambda) != 1L
  model <- if (chooses && repeats_decide_lambda(problem, state_repeats(state))) {
    solve_after_observations(tuned$plan, problem, seen, choice, settings$solver, run)
  } else {
    solve_problem(tuned$plan, problem, choice, settings$solver, run)
  }
  if (!all_finite(model$coefficients)) {
    abort_overflow()
  }
  model$search <- tuned$search
  list(plan = tuned$plan, model = model)
}

# `plan` is NULL for the default kernel. What is `seen` is only evaluated if there is a search.
learn_kernel <- function(plan, state, space, seen, choice, run) {
  if (!is.null(plan) && !has_unknowns(plan)) {
    return(list(plan = plan))
  }
  problem <- seen$problem %||% state$problem
  choice <- in_observed_units(choice, seen)
  if (is.null(plan)) {
    choose <- function(space) choose_kernel(state$columns, space, problem, choice, run)
    return(in_observed_space(state, space, problem$x, choose))
  }
  tune_kernel(plan, problem, choice, run)
}

new_fit <- function(design, settings, plan, model, space, units) {
  lambda <- model$lambda * units$weight
  if (!is.null(settings$lambda)) {
    # exactly as given, without the rounding of the units
    lambda <- settings$lambda[match(model$lambda, settings$lambda / units$weight)]
  }
  if (length(lambda) > 1L) {
    names(lambda) <- design$blueprint$response
  }
  control <- settings$control
  control["centers"] <- list(NULL)
  fit <- list(
    call = settings$call,
    kernel = rebuild_kernel(plan),
    lambda = lambda,
    solver = model$solver,
    exact = model$exact,
    n = counted(design),
    weights = design$weights,
    na.action = design$na.action,
    blueprint = design$blueprint,
    design = design[c("model", "y", "folds", "rows", "row_names")],
    model = model,
    space = space,
    units = units,
    control = control,
    format = fit_format
  )
  class(fit) <- "kernridge"
  fit
}

# Returns the fit in the current format.
check_fit <- function(fit) {
  format <- if (is.list(fit)) fit[["format"]]
  if (is.numeric(format) && isTRUE(format > fit_format)) {
    abort(c("This fit was made by a newer version of kernridge.", i = "Update the package."))
  }
  parts <- c("kernel", "blueprint", "design", "model", "space", "units", "control")
  if (!isTRUE(format %in% seq_len(fit_format)) || !all(vapply(fit[parts], is.list, NA))) {
    abort(c("This fit is damaged: parts of it are missing.", i = "Fit the model again."))
  }
  invisible(migrate_fit(fit))
}

is_classifier <- function(fit) inherits(fit, "kernridge_classifier")

# A sharded fit's `design`, `weights` and `fitted` are those of a sample of its rows.
is_sharded <- function(fit) !is.null(fit[["shards"]])

sample_note <- function(fit) {
  if (is_sharded(fit)) {
    size <- sum(rep_len(is_counted(fit), nrow(fit$fitted)))
    paste("a sample of", format_count(size), "of the", format_count(fit$n), "rows")
  }
}

check_has_rows <- function(fit, what) {
  if (is_sharded(check_fit(fit))) {
    abort_no_rows(what)
  }
  invisible(fit)
}

abort_no_rows <- function(what) {
  abort(c(
    "{what} needs every training row, and a fit to shards keeps only a sample.",
    i = "Read a shard and pass it to {.fn predict} as {.arg newdata}."
  ))
}
