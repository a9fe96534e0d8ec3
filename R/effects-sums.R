# Weighted sums of a fit's outputs, which are its responses or its classes' probabilities. Every
# effect and partial dependence is such a sum: encoded rows, with the `shares` that weight them.

stack_parts <- function(parts, shares = unlist(lapply(parts, `[[`, "shares"))) {
  stack <- function(name, bind) do.call(bind, lapply(parts, `[[`, name))
  list(
    x = stack("x", rbind),
    basis = stack("basis", rbind),
    offset = unlist(lapply(parts, `[[`, "offset")),
    plan = parts[[1L]]$plan,
    shares = shares
  )
}

# The `estimate` and `error` of the sums make(1) to make(count): matrices with a row for each sum
# and a column for each of the `outputs`.
estimate_sums <- function(fit, state, count, make, outputs, run) {
  first <- make(1L)
  size <- nrow(first$x)
  # Small sums are stacked, to share the cost of a call, with a column of shares for each.
  # stacked(compute) binds the results of compute(rows, shares) over those stacks.
  stacked <- function(compute) {
    latents <- length(fit_family(fit)$latents(outputs[[1L]]))
    together <- min(400 / size, 2000 / (length(outputs) * latents))
    results <- lapply(row_runs(count, together), function(index) {
      rows <- stack_parts(lapply(index, function(i) if (i == 1L) first else make(i)))
      compute(rows, rows$shares * outer(rep(index, each = size), index, `==`))
    })
    do.call(Map, c(list(rbind), results))
  }
  fit_posterior(fit)$sums(fit, state, stacked, outputs, run)
}

# For each of the `outputs`, the degrees of freedom of its t statistics.
output_df <- function(fit, state, outputs, run) fit_posterior(fit)$df(fit, state, outputs, run)
