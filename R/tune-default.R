choose_kernel <- function(columns, space, problem, choice, run) {
  ard <- length(columns$predictors) <= 30L
  plan <- new_plan(flatten_kernel(kernel_matern(ard = ard)), columns, space, problem$x)
  tuned <- tune_kernel(plan, problem, choice, run)
  tuned$search$chosen <- TRUE
  tuned
}
