# A plan's unknown parameters as one vector of logarithms, and the chain rule that reaches it.
# A slot describes one unknown: its `leaf` (0 for the weights of sums), `name`, and `start`, `lower`
# and `upper` on the log scale.

max_ard_predictors <- 2000L

new_slot <- function(leaf, name, start, below, above = below) {
  list(
    leaf = leaf,
    name = name,
    typical = log(start),
    start = log(start),
    lower = log(start) - log(below),
    upper = log(start) + log(above)
  )
}

# Discrete parameters must be set already. Every length scale is shared at this stage.
parameter_slots <- function(plan, problem) {
  slots <- list()
  for (l in seq_along(plan$leaves)) {
    leaf <- plan$leaves[[l]]
    input <- plan$inputs[[l]]
    variance <- max(sum(input$sd^2), 1e-300)
    for (name in unknown_parameters(leaf)) {
      slots[[length(slots) + 1L]] <- switch(
        name,
        lengthscale = new_slot(l, name, typical_distance(leaf, input), 1e4),
        alpha = new_slot(l, name, 1, 1e3),
        gamma = new_slot(l, name, (leaf$offset %||% 1 + (leaf$offset %||% 1 == 0)) / variance, 1e5),
        offset = new_slot(
          l,
          name,
          (leaf$gamma %||% (if (leaf$type == "linear") 1 else 1 / variance)) * variance,
          1e6
        ),
        period = new_slot(l, name, max(input$sd, 1e-300), 1e5, 100)
      )
    }
  }
  slots
}

typical_distance <- function(leaf, input) {
  spread <- if (leaf$type == "periodic") rep(1, length(input$sd)) else input$sd
  size <- max(spread, 0)
  if (size == 0) {
    return(1)
  }
  # The sum of squares serves for indicators too, whose mean absolute difference is a variance.
  size * sum((spread / size)^2)^(1 / metric_power(leaf))
}

# Each part of a sum starts with an equal share of the variance.
weight_slot <- function(plan, x, run) {
  unknown <- which(is.na(plan$weights))
  plan$weights[unknown] <- 1
  x <- x[private_rows(nrow(x), 100L), , drop = FALSE]
  variances <- vapply(
    unknown,
    function(slot) {
      plan$terms <- Filter(function(term) slot %in% term$weights, plan$terms)
      values <- cpp_kernel_matrix(own_spec(plan, x), run)
      max(mean(diag(values)) - mean(values), 1e-3 * mean(diag(values)), 1e-300)
    },
    0
  )
  c(new_slot(0L, "weights", 1 / (length(unknown) * variances), 1e8, 1e6), list(which = unknown))
}

slot_field <- function(slots, field) unlist(lapply(slots, `[[`, field), use.names = FALSE)

# The slots with `theta` as their start.
restart_slots <- function(slots, theta) {
  used <- 0L
  for (s in seq_along(slots)) {
    size <- length(slots[[s]]$start)
    slots[[s]]$start <- theta[used + seq_len(size)]
    used <- used + size
  }
  slots
}

# The plan with each slot at its start. A slot for lambda sets plan$lambda.
apply_slots <- function(plan, slots) {
  for (slot in slots) {
    if (slot$name == "weights") {
      plan$weights[slot$which] <- exp(slot$start)
    } else if (slot$name == "lambda") {
      plan$lambda <- exp(slot$start)
    } else {
      plan$leaves[[slot$leaf]][[slot$name]] <- exp(slot$start)
    }
  }
  plan
}

# One length scale for each predictor, all starting at the shared one.
spread_lengthscales <- function(slots, plan) {
  lapply(slots, function(slot) {
    if (slot$name != "lengthscale" || !plan$leaves[[slot$leaf]]$ard) {
      return(slot)
    }
    input <- plan$inputs[[slot$leaf]]
    slot[c("start", "lower", "upper")] <- lapply(
      slot[c("start", "lower", "upper")],
      rep,
      length(input$predictors)
    )
    slot
  })
}

needs_coordinates <- function(slots, plan) {
  wanted <- Filter(
    function(slot) {
      slot$leaf > 0L && (length(slot$start) > 1L || slot$name == "period")
    },
    slots
  )
  seq_along(plan$leaves) %in% slot_field(wanted, "leaf")
}

# `score` is what cpp_score() returned for `plan` on `points`, which are the rows `x`.
slot_gradient <- function(slot, plan, points, x, score) {
  if (slot$name == "lambda") {
    return(score$lambda)
  }
  owners <- lapply(plan$terms, `[[`, "leaves")
  if (slot$name == "weights") {
    by_term <- vapply(score$factors[cumsum(lengths(owners))], `[[`, 0, "term_weight")
    return(vapply(
      slot$which,
      function(w) sum(by_term[vapply(plan$terms, function(term) w %in% term$weights, NA)]),
      0
    ))
  }
  l <- slot$leaf
  leaf <- plan$leaves[[l]]
  input <- plan$inputs[[l]]
  total <- function(part) Reduce(`+`, lapply(score$factors[unlist(owners) == l], `[[`, part))
  switch(
    slot$name,
    gamma = total("metric"),
    offset = ,
    alpha = total("shape") * leaf[[slot$name]],
    period = period_gradient(
      leaf,
      input,
      x,
      cpp_coordinates(points$leaves[[l]]),
      total("coordinates")
    ),
    lengthscale = if (length(slot$start) == 1L) {
      -metric_power(leaf) * total("metric")
    } else {
      by_column <- colSums(cpp_coordinates(points$leaves[[l]]) * total("coordinates"))
      -sum_by_predictor(by_column, input)
    }
  )
}

sum_by_predictor <- function(values, input) {
  sums <- numeric(length(input$predictors))
  sums[unique(input$predictor)] <- rowsum(values, input$predictor, reorder = FALSE)
  sums
}

# The metric is multiplied by this power of what multiplies the coordinates.
metric_power <- function(leaf) if (kernel_types[[leaf$type]]$pairing == "manhattan") 1 else 2

period_gradient <- function(leaf, input, x, circle, pull) {
  angles <- 2 * pi * periodic_turns(leaf, input, x[, input$columns, drop = FALSE])
  cosines <- seq_len(ncol(angles))
  sum(angles * (circle[, -cosines] * pull[, cosines] - circle[, cosines] * pull[, -cosines]))
}

# The strongest periods in what a smooth trend leaves of the first response.
likely_periods <- function(input, problem, count = 3L) {
  time <- problem$x[, input$columns[[1L]]] - input$origin[[1L]]
  span <- diff(range(time))
  if (span == 0) {
    return(1)
  }
  left <- qr.resid(qr(outer(time / span, 0:2, `^`)), problem$y[, 1L])
  frequencies <- seq(1, max(2, length(unique(time)) / 2), by = 0.2) / span
  power <- vapply(
    frequencies,
    function(f) Mod(sum(left * complex(argument = 2 * pi * f * time))),
    0
  )
  peaks <- which(diff(sign(diff(c(-Inf, power, -Inf)))) < 0)
  1 / frequencies[utils::head(peaks[order(-power[peaks])], count)]
}
