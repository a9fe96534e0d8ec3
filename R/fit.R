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
    assemble_fit(design, settings, run)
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

# From a design to a fit, for every family. Its engine has these steps:
#   encode  (design, settings, run): the design with a numeric `y`, and the `fields` of the fit
#   units   (rows, intercept): those of the problem (see problem.R)
#   learn   (state, space, units, settings, run): the `plan`, and the `model` that solves it
# Where the design is a sample, `whole` describes all rows: their number `n`, their columns'
# `moments`, the `units`, the `fold_count` and the `stream`.
assemble_fit <- function(design, settings, run, whole = NULL) {
  engine <- if (is.factor(design$y)) logistic_engine() else least_squares_engine()
  design <- engine$encode(design, settings, run)
  state <- new_state(design, settings$flat)
  if (!is.null(design$folds)) {
    design$folds <- state$rows$folds <- with_copies_together(design$folds, state_repeats(state))
  }
  rows <- counted_rows(state$rows)
  space <- training_space(rows$x, state, settings, run)
  units <- whole$units %||% engine$units(rows, design$blueprint$intercept)
  state$problem <- c(new_problem(rows, units), random_folds = settings$random_folds)
  if (!is.null(whole)) {
    space[c("mean", "sd")] <- list(whole$moments[, 1L], whole$moments[, 2L])
    state$problem[c("n", "fold_count", "stream")] <- whole[c("n", "fold_count", "stream")]
  }
  check_folds(state$problem)
  learnt <- engine$learn(state, space, units, settings, run)
  state$plan <- learnt$plan
  fit <- finish_fit(design, settings, state, learnt$model, space, units, run)
  fit$n <- whole$n %||% fit$n
  fit[names(design$fields)] <- design$fields
  class(fit) <- c(engine$class, class(fit))
  if (fit_family(fit)$joint) fit$lambda <- fit$lambda[[1L]]
  remember_state(fit, state)
  fit
}

new_engine <- function(encode, units, learn, class = NULL) as.list(environment())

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
