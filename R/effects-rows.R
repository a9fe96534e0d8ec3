# The rows that effects are averaged over: all of them, or as many as a fixed budget allows.

# About a second's work, in evaluations of a simple kernel.
effects_budget <- 2e9

# What one pair of rows costs, in the same unit.
pair_cost <- function(state, width = stored_width(state$rows$x)) {
  in_r <- vapply(state$plan$leaves, function(leaf) leaf$type == "function", NA)
  sum(ifelse(in_r, 20, 1)) * max(1, width / 16)
}

# What predicting one row costs. An explicit feature is written and then multiplied.
row_cost <- function(fit, state, width = stored_width(state$rows$x)) {
  size <- nrow(fit$model$coefficients)
  if (fit$model$form == "primal") 40 * size else size * pair_cost(state, width) + 40 * width
}

# Each effect pairs two copies of the rows with the model's rows, and with each other.
affordable_rows <- function(fit, state, effects) {
  counts <- c(Inf, 20000, 10000, 5000, 2000, 1000, 500, 200, 100, 50)
  sizes <- pmin(counts, fit$design$model$n)
  among <- if (fit$model$form == "primal") 0 else pair_cost(state) * sizes^2
  each <- 2 * (sizes * (row_cost(fit, state) + 500) + among)
  shared <- is_radial(fit, state) & vapply(effects, `[[`, NA, "plain")
  count <- sum(vapply(effects[!shared], `[[`, 0L, "count")) + min(2, sum(shared))
  total <- each * count * max(1, length(fit_family(fit)$latents(1L)) - 1)
  counts[[min(which(total <= effects_budget), length(counts))]]
}

# At most `count` of the training rows that have weight.
averaging_rows <- function(fit, state, count) {
  rows <- variable_rows(fit, state, NULL, NULL)
  rows$weights <- fit$weights
  index <- sampled_rows(fit, count)
  with_shares(if (length(index) < rows$n) take_variable_rows(rows, index) else rows)
}

sampled_rows <- function(fit, count) {
  index <- seq_len(fit$design$model$n)[is_counted(fit)]
  index[private_rows(length(index), count)]
}

# Adds each row's share of an average.
with_shares <- function(rows) {
  rows$n <- nrow(rows$x)
  if (rows$n == 0L) {
    abort("{.arg newdata} has no complete rows to average over.")
  }
  weights <- rows$weights %||% rep(1, rows$n)
  rows$shares <- weights / sum(weights)
  rows
}

describe_sample <- function(fit, count, subject) {
  if (count < fit$n) {
    paste0(subject, " averaged over a sample of ", out_of_rows(count, fit), ".")
  }
}

out_of_rows <- function(count, fit) paste(format_count(count), "of the", count_of(fit$n, "row"))

# Encodes raw `values` afresh, as new rows.
rows_with <- function(fit, state, values) {
  blueprint <- fit$blueprint
  rows <- suppressWarnings(
    new_rows(fit, state, model_variables(blueprint, values), model_fixed(blueprint, values))
  )
  if (!is.null(rows$complete)) {
    abort("The formula's terms have no value for some of the rows that this would compare.")
  }
  rows
}
