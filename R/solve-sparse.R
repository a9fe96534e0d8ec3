# The dual model of a linear kernel on sparse columns, by plain conjugate gradients.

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
