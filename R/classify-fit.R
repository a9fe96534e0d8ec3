# From a design with a factor response to a classifier. It is laid out as a regression fit whose
# responses are the latent functions, so `design$y` holds class indicators and `fitted` the link.
# It adds `observed`, the response as a factor, and `classes`, the levels that carry weight.

logistic_engine <- function() {
  new_engine(encode_classes, class_units, learn_logistic, "kernridge_classifier")
}

encode_classes <- function(design, settings, run) {
  observed <- observed_classes(design)
  classes <- modelled_classes(observed, design)
  check_classifier_size(settings, counted(design), length(classes), run)
  indicators <- class_indicators(observed, classes)
  design$y <- if (length(classes) == 2L) indicators[, 2L, drop = FALSE] else indicators
  c(design, list(fields = list(observed = observed, classes = classes)))
}

# Log odds and weights are safe to compute in as they are.
class_units <- function(rows, intercept) {
  latents <- ncol(rows$y)
  map <- fixed_map(rows$fixed, intercept)
  list(center = numeric(latents), spread = rep(1, latents), weight = 1, fixed = map)
}

learn_logistic <- function(state, space, units, settings, run) {
  task <- new_task(state)
  choice <- list(select = classifier_select(settings), lambda = settings$lambda)
  choice$search <- length(choice$lambda) != 1L || !is.null(settings$select)
  delayedAssign("seen", observed_task(task, state_repeats(state)))
  choose <- function(space) classifier_kernel(state, space, seen, settings, run)
  tuned <- if (is.null(settings$flat)) {
    in_observed_space(state, space, seen$problem$x, choose)
  } else {
    choose(space)
  }
  choice$hint <- tuned$hint
  model <- solve_classifier(tuned$plan, task, seen, choice, settings$solver, run)
  model$search <- tuned$search
  list(plan = tuned$plan, model = model)
}

# The response with all the levels that it came with, ordered if it was.
observed_classes <- function(design) {
  prototype <- design$blueprint$parts$y$reader$prototypes[[1L]]
  levels <- union(levels(prototype), levels(design$y))
  codes <- match(levels(design$y), levels)[as.integer(design$y)]
  structure(codes, levels = levels, class = c(if (is.ordered(prototype)) "ordered", "factor"))
}

# What would not fit in memory is refused before the indicators are made, or the kernel is tuned.
check_classifier_size <- function(settings, n, classes, run) {
  advice <- "Merge the rare classes. If the response is a quantity, make it numeric."
  if (classes > max_classes) {
    abort(c(
      "The response has {format_count(classes)} classes, and the limit is
       {format_count(max_classes)}.",
      i = advice
    ))
  }
  if (classes > few_classes) {
    check_memory(
      many_class_bytes(n, classes), run,
      paste("A classifier of", format_count(classes), "classes on", count_of(n, "row")), advice
    )
  }
  if (settings$solver == "dual") check_dual_memory(8 * as.double(n)^2, n, run)
  check_solver_size(list(solver = "auto"), n, run)
}

# A Newton step holds a dozen matrices of rows by classes, and a Hessian for each class.
many_class_bytes <- function(n, classes) {
  8 * classes * (12 * as.double(n) + 2 * (min(n, many_class_pivots) + 1)^2)
}

modelled_classes <- function(observed, design) {
  counts <- tabulate(observed[is_counted(design)], nlevels(observed))
  classes <- levels(observed)[counts > 0L]
  if (length(classes) < 2L) {
    abort(c(
      "The response {.field {design$blueprint$response}} has only the class {.val {classes}}.",
      i = "Classification needs rows of positive weight from at least two classes."
    ))
  }
  if (length(classes) > 2L && !is.null(design$offset)) {
    abort("An offset needs two classes, but the response has {length(classes)}.")
  }
  classes
}

class_indicators <- function(observed, classes) {
  1 * outer(as.integer(observed), match(classes, levels(observed)), `==`)
}

new_task <- function(state) {
  counted <- is_counted(state$rows)
  task <- state$problem
  y <- unname(state$rows$y[counted, , drop = FALSE])
  task$y <- if (ncol(y) == 1L) cbind(1 - y, y) else y
  task$offset <- as.vector(state$rows$offset)[counted]
  task
}

# The task as tuning sees it (see observations()). Its weights sum to the number of equally weighted
# rows that would say as much, so that neither class weights nor a common one inflate the evidence.
observed_task <- function(task, repeats) {
  seen <- observations(task, repeats, pool = TRUE) %||% list(problem = task, multiple = 1)
  unit <- effective_weight(seen$problem$weights)
  seen$problem$weights <- seen$problem$weights / unit
  list(problem = seen$problem, multiple = seen$multiple * unit)
}

# The sum of the weights over Kish's effective number of rows.
effective_weight <- function(weights) stats::weighted.mean(weights, weights / max(weights))

# `choice` is as in tune_classifier_lambda(), with `search`; its `hint` is for the task as `seen`.
solve_classifier <- function(plan, task, seen, choice, solver, run) {
  solver <- resolve_solver(solver, plan, task, run)
  lambda <- choice$lambda
  centring <- replace(choice, "hint", list(if (!is.null(choice$hint)) choice$hint * seen$multiple))
  route <- list(solver = solver, features = classifier_features(plan, task, centring, solver, run))
  if (choice$search) {
    own <- in_observed_units(choice, seen)
    space <- tuning_space(plan, seen$problem, route$features, solver, own$lambda[1L], run)
    tuned <- tune_classifier_lambda(space, own, run)
    route$tuning <- in_row_units(tuned$tuning, choice, seen)
    route$tuning$scores <- route$tuning$scores * seen$multiple
    lambda <- route$tuning$lambda
    if (identical(space$task[c("x", "weights")], task[c("x", "weights")])) {
      route[c("space", "start")] <- list(space, tuned$start)
    }
  }
  if (identical(route$features$form, "nystrom")) {
    route$approximation <- nystrom_error(route$features, plan, task, run)
    # A row's curvature is at most a quarter of its weight, so its noise is at least 4 lambda.
    if (solver == "auto" && !is_faithful(route$approximation$missed, 4 * lambda)) {
      route <- route[c("solver", "tuning")]
    }
  }
  finish_classifier(plan, task, route, lambda, !is.null(choice$lambda), run)
}

# NULL for the dual form. A large fit that tunes itself tries centres first.
classifier_features <- function(plan, task, choice, solver, run) {
  as_pilot <- choice$search && may_keep_pilot(task, solver)
  if (solver == "primal") {
    primal_features(plan, task, run)
  } else if (solver == "nystrom" || as_pilot) {
    choose_centers(plan, task, choice, as_pilot, memory_for_each_block(run, task))
  }
}

# Fits all rows, going on from the `space` and `start` of the tuning if that had them all.
finish_classifier <- function(plan, task, route, lambda, given, run) {
  space <- route$space
  if (is.null(space)) {
    space <- if (is.null(route$features)) {
      # Sparse products cost less than applying more pivots would.
      rank <- if (is_sparse_linear(plan, task$x)) 48L else starting_rank(task, run)
      dual_space(plan, task, route$solver, rank, if (given) lambda, run)
    } else {
      feature_space(plan, task, route$features, run)
    }
  }
  space$keeps_pivots <- FALSE
  solution <- minimise_loss(space, task, lambda, run, route$start)
  model <- classifier_model(space, solution, lambda, run)
  model$tuning <- route$tuning
  model$approximation <- route$approximation
  model$exact <- !isTRUE(route$approximation$error > 1e-11)
  model
}

# The Hessian has a block as large as a regression's Gram matrix for each pair of latent functions.
memory_for_each_block <- function(run, task) {
  if (is.null(run$centers) && !is.null(run$memory)) {
    run$memory <- run$memory / (ncol(task$y) - 1)^2
  }
  run
}

# What the centres miss of the kernel's diagonal, from a sample unless that finds nothing.
nystrom_error <- function(features, plan, task, run) {
  for (count in unique(c(min(task$n, 5 * features$count + 1000), task$n))) {
    rows <- select_from(task, private_rows(task$n, count))
    kept <- map_rows(rows, chunk_size(features$count, run), function(chunk) {
      matrix(row_squares(feature_rows(features, plan, chunk$x, run)))
    })
    total <- sum(rows$weights * kernel_diagonal(plan, rows$x, run))
    missed <- max(0, total - sum(rows$weights * kept))
    if (missed > 1e-11 * total) break
  }
  list(centers = features$count, missed = missed / count, error = missed / max(total, 1e-300))
}

classifier_model <- function(space, solution, lambda, run) {
  if (solution$convergence$separated) {
    warn(
      class = "kernridge_warning_separation",
      c(
        "Terms without a penalty separate the classes, so some probabilities are nearly 0 or 1.",
        i = "Their coefficients have no finite estimate. Raise {.arg lambda}, or move them out of
             {.arg fixed}."
      )
    )
  }
  theta <- to_link(solution$point$theta)
  own <- theta[space$penalised == 1, , drop = FALSE]
  dual <- space$form == "dual"
  model <- list(
    form = space$form,
    solver = space$solver,
    lambda = rep(lambda, ncol(theta)),
    coefficients = if (dual) own else center_coefficients(space$features, own, run),
    basis_coefficients = theta[space$penalised == 0, , drop = FALSE],
    fitted = to_link(solution$point$values),
    penalised_loss = solution$value,
    convergence = solution$convergence
  )
  if (!dual) {
    model$features <- space$features
    model$beta <- own
  }
  model
}
