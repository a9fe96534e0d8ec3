# The exact model in dual form.

triangle_bytes <- function(n) 4 * as.double(n) * (n + 400)

check_dual_memory <- function(bytes, n, run) {
  check_memory(
    bytes,
    run,
    paste("The dual solver on", format_count(n), "rows"),
    "Use `solver = \"iterative\"` for the same model, or \"nystrom\" for an approximation."
  )
}

solve_dual <- function(plan, problem, lambda, solver, run) {
  n <- as.double(problem$n)
  if (solver == "dual") {
    check_dual_memory(4 * n^2, n, run)
  } else {
    factor_cost <- if (solver == "auto") dual_factor_cost(n) else Inf
    quick <- solve_by_products(plan, problem, lambda, factor_cost, run)
    if (!is.null(quick)) {
      return(quick)
    }
  }
  memory <- max(memory_budget(run, 2 * triangle_bytes(n)), if (solver == "dual") triangle_bytes(n))
  spec <- own_spec(plan, problem$x)
  model <- solve_each_lambda(problem, lambda, function(task) {
    result <- cpp_solve_dual(spec, task, solver != "dual", solver != "iterative", memory, run)
    check_converged(result, run)
    result
  })
  if (is.null(model)) {
    return(solve_singular(plan, problem, lambda, solver, run))
  }
  if (solver == "iterative") model$solver <- solver
  model
}

# The model from solve(task) for each distinct lambda, or NULL if one of them fails.
solve_each_lambda <- function(problem, lambda, solve) {
  model <- empty_dual_model(problem, lambda)
  for (value in unique(lambda)) {
    columns <- which(lambda == value)
    y <- problem$y[, columns, drop = FALSE]
    noise <- value / problem$weights
    result <- solve(list(noise = noise, basis = problem$basis, y = y))
    if (result$outcome != "solved") {
      return(NULL)
    }
    model$coefficients[, columns] <- result$coefficients
    model$basis_coefficients[, columns] <- result$basis_coefficients
    model$fitted[, columns] <- y - noise * result$coefficients - result$unexplained
    model$convergence <- result[c("route", "iterations", "residual", "rank")]
  }
  if (result$route %in% c("products", "low rank")) model$solver <- "iterative"
  model
}

empty_dual_model <- function(problem, lambda) {
  zeros <- matrix(0, problem$n, length(lambda))
  list(
    form = "dual",
    solver = "dual",
    exact = TRUE,
    lambda = lambda,
    coefficients = zeros,
    basis_coefficients = matrix(0, ncol(problem$basis), length(lambda)),
    fitted = zeros
  )
}

check_converged <- function(result, run) {
  switch(
    result$outcome,
    indefinite = abort_indefinite(),
    overflow = abort_overflow(),
    unconverged = abort(
      class = "kernridge_error_convergence",
      c(
        "The solver stopped after {result$iterations} step{?s} at a relative residual of
       {signif(result$residual, 2)}, short of the tolerance {run$tolerance}.",
        i = "Raise {.arg max_iterations}, {.arg memory} or {.arg lambda}, or use another solver."
      )
    )
  )
}

abort_overflow <- function() {
  abort(c(
    "The kernel's values overflow.",
    i = "Use {.code scale = TRUE}, smaller predictors, or a lower degree."
  ))
}

# Pivots up to the numerical rank give features that reproduce K, and the feature solver then
# finds the minimum-norm limit.
solve_singular <- function(plan, problem, lambda, solver, run) {
  n <- problem$n
  budget <- memory_budget(run, feature_bytes(n))
  most <- min(n, max_features, floor(budget / (16 * n)), floor(sqrt(budget / feature_bytes(1))))
  features <- nystrom_features(plan, problem$x, rep(1, n), most, 0, run, exact = TRUE)
  if (features$count == most && features$missed > 0) {
    abort(
      class = "kernridge_error_memory",
      c(
        "{.arg lambda} is too small to matter beside this kernel, whose rank is over {most}.",
        x = "Its minimum-norm fit needs up to {format_bytes(feature_bytes(n))} of memory.",
        i = "Raise {.arg lambda} or {.arg memory}."
      )
    )
  }
  features$whitened <- features$count
  model <- solve_on_features(features, plan, problem, lambda, run)
  model$solver <- if (solver == "iterative") solver else "dual"
  model$exact <- TRUE
  model
}

solve_dual_by_path <- function(plan, problem, choice, solver, run) {
  check_dual_memory(dual_path_bytes(problem$n, choice$select), problem$n, run)
  path <- dual_path(own_spec(plan, problem$x), problem, choice$select, run)
  tuning <- choose_lambda(path, choice, ncol(problem$y))
  lambda <- tuning$lambda
  # Near the rounding of the kernel, a solve of its own is more accurate, and one is affordable.
  alone <- length(unique(lambda)) == 1L
  least <- path$range[[1L]] * if (alone) 1e5 else 1
  if (min(lambda) < least || (alone && solver == "iterative")) {
    path <- NULL
    model <- solve_dual(plan, problem, lambda, solver, run)
  } else {
    model <- empty_dual_model(problem, lambda)
    model$coefficients <- path$solve(lambda)
    model$fitted <- problem$y - model$coefficients / problem$weights * by_column(lambda, problem$n)
    # basis' (fitted - K a)
    model$basis_coefficients <- cross(problem$basis, model$fitted, run) -
      cross(path$kernel_basis, model$coefficients, run)
  }
  model$tuning <- tuning
  model
}
