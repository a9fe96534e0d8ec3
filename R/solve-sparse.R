# Linear kernels on sparse columns. They multiply a vector in one pass over the stored entries, so
# plain conjugate gradients often finish before any matrix could be formed, at any number of rows.

is_sparse_linear <- function(plan, x) {
  is_sparse(x) && length(plan$leaves) == 1L && plan$leaves[[1L]]$type %in% c("linear", "cosine") &&
    length(plan$inputs[[1L]]$columns) > max_densified_columns
}

# Of one step for one response, in flops.
product_cost <- function(problem) 80 * (length(problem$x@x) + ncol(problem$x)) + 400 * problem$n

# The exact model if this takes fewer flops than `rival_cost`, and otherwise NULL.
solve_by_products <- function(plan, problem, lambda, rival_cost, run) {
  if (!is_sparse_linear(plan, problem$x) || min(lambda) == 0 || !is.null(problem$stream)) {
    return(NULL)
  }
  steps <- min(run$max_iterations, rival_cost / (product_cost(problem) * length(lambda)))
  if (steps >= 30) {
    spec <- own_spec(plan, problem$x)
    solve_each_lambda(problem, lambda, function(task) cpp_solve_by_products(spec, task, steps, run))
  }
}

# The primal solver's factor, its passes over the Gram matrix, and the pairs of entries in each row.
sparse_primal_cost <- function(x) {
  entries <- length(x@x)
  ncol(x)^3 / 3 + 2000 * ncol(x)^2 + entries * (5000 + 20 * entries / nrow(x))
}
