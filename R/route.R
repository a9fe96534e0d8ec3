# Which solver runs, and at what size. Costs count multiplications and are never timed, so the same
# call takes the same route on any machine.

# With everything given, fits are exact up to this many rows, where they take about a minute.
max_exact_rows <- 50000
# Lambda is chosen on the exact model up to this many rows, whose reduction takes a second or two.
# Beyond, it is chosen on a low-rank model.
max_exact_tuning_rows <- 4000
# Above this many rows, a self-tuned fit keeps that low-rank model if it is faithful.
max_quick_exact_rows <- 20000
# A low-rank model is faithful while the variance that it misses is under this share of the noise.
max_missed_share <- 0.3
# Beyond this many rows, the factor behind exact standard errors would take over 1.6 GB.
max_exact_posterior_rows <- 20000
# A Gram matrix of this many features or centres takes 3.2 GB.
max_features <- 20000
# Above this many features the dual factor, in single precision, is twice as quick as the primal.
single_precision_size <- 500
# Up to this many folds, reducing the rows outside each costs less than a block for each lambda.
max_refitted_folds <- 6L
# A classifier stores its kernel up to this size. Beyond, recomputing it costs little more.
max_stored_kernel_bytes <- 2^31

# Returns "auto" where the exact solvers are to choose between themselves.
resolve_solver <- function(solver, plan, problem, run) {
  if (!is.null(run$centers)) {
    if (!solver %in% c("auto", "nystrom")) {
      abort("{.arg centers} is for the Nystrom solver, but {.arg solver} is {.val {solver}}.")
    }
    return("nystrom")
  }
  if (solver == "primal" && is.infinite(feature_count(plan))) {
    abort(c(
      "The primal solver needs a kernel with finitely many features.",
      i = "Use {.code solver = \"auto\"}, or a linear, polynomial, cosine or features kernel."
    ))
  }
  if (solver == "auto") automatic_solver(plan, problem, run) else solver
}

automatic_solver <- function(plan, problem, run) {
  n <- as.double(problem$n)
  m <- feature_count(plan)
  exact <- (n <= max_exact_rows || is_sparse_linear(plan, problem$x)) && is.null(problem$stream)
  dual_cost <- if (exact) n^2 * (stored_width(problem$x) + n / 3) else Inf
  primal_fits <- m <= max_features && feature_bytes(m) <= (run$memory %||% Inf)
  primal_cost <- m^2 * (n + m / 3) * if (m > single_precision_size) 2 else 1
  if (primal_fits && primal_cost <= dual_cost) {
    "primal"
  } else if (exact) {
    "auto"
  } else {
    "nystrom"
  }
}

# Whether lambda is chosen along the exact model's path.
has_exact_path <- function(problem, select, solver, run) {
  fits <- dual_path_bytes(problem$n, select) <= (run$memory %||% Inf)
  solver == "dual" || (problem$n <= max_exact_tuning_rows && fits)
}

# Whether a low-rank model that chose lambda may serve as the fit.
may_keep_pilot <- function(problem, solver) solver == "auto" && problem$n > max_quick_exact_rows

# Thousands of sparse columns are nearly orthogonal, so a few centres can't stand for them.
has_useful_pilot <- function(plan, problem) {
  !is_sparse_linear(plan, problem$x) || feature_count(plan) <= max_exact_tuning_rows
}

# What a low-rank model has `missed` of each row's variance acts as extra noise.
is_faithful <- function(missed, lambda) missed <= max_missed_share * min(lambda)

has_exact_posterior <- function(problem, run) {
  problem$n <= max_exact_posterior_rows &&
    triangle_bytes(problem$n) <= max(run$memory %||% Inf, 2^20)
}

# From 2,000 to 4,000 centres, as a budget of `work` for the pass over the rows allows. Near the
# sizes where exact fits end, more centres keep the step in accuracy small.
default_centers <- function(n, as_pilot, run) {
  work <- if (as_pilot || n <= max_quick_exact_rows) {
    0
  } else if (n <= max_exact_rows) {
    2e11
  } else {
    8e11
  }
  count <- min(4000, max(2000, floor(sqrt(work / n))))
  max(1, min(count, floor(sqrt((run$memory %||% Inf) / feature_bytes(1)))))
}

# Linear kernels on sparse columns multiply a vector in one pass over the stored entries, so plain
# conjugate gradients often finish before any matrix could be formed, at any number of rows.
is_sparse_linear <- function(plan, x) {
  is_sparse(x) && length(plan$leaves) == 1L && plan$leaves[[1L]]$type %in% c("linear", "cosine") &&
    length(plan$inputs[[1L]]$columns) > max_densified_columns
}

# Of one such product. Its scattered reads cost as much as many multiplications.
product_cost <- function(problem) 80 * (length(problem$x@x) + ncol(problem$x)) + 400 * problem$n

# The primal solver's factor, its passes over the Gram matrix, and the pairs of entries in each row.
sparse_primal_cost <- function(x) {
  entries <- length(x@x)
  ncol(x)^3 / 3 + 2000 * ncol(x)^2 + entries * (5000 + 20 * entries / nrow(x))
}

# The dual solver's factor in single precision, and the kernel matrix behind it.
dual_factor_cost <- function(n) as.double(n)^3 / 6 + 500 * as.double(n)^2

can_store <- function(bytes, run) bytes <= max_stored_kernel_bytes && fits_in_memory(2 * bytes, run)

# The pivots that a classifier's preconditioner starts with. It adds more if its steps crawl.
starting_rank <- function(task, run) {
  rank <- ceiling(max(100, min(1000, task$n / 10) / sqrt(ncol(task$y) - 1)))
  min(rank, most_pivots(task, run, memory_budget(run, pivot_bytes(task, rank))))
}

# The pivots behind a classifier's standard errors. For many classes, having enough of them matters
# more than having the terms between the classes.
posterior_rank <- function(task) {
  latents <- ncol(task$y) - 1L
  floor(max(max_pivots / latents, if (has_many_classes(task)) 2500 / sqrt(latents)))
}
