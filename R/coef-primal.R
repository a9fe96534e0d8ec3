# Coefficients on the explicit features of a kernel that has finitely many.

primal_coefficients <- function(fit, state, run) {
  plan <- state$plan
  if (is.infinite(feature_count(plan))) {
    abort(c(
      "{.code {format(fit$kernel)}} has no finite set of features, so no primal coefficients.",
      i = "Use {.code type = \"dual\"}, or {.fn summary} for average effects."
    ))
  }
  x <- fit$model$features$centers %||% state$problem$x
  beta <- if (fit$model$form == "primal") {
    fit$model$coefficients
  } else {
    features_times(plan, x, fit$model$coefficients, run)
  }
  beta <- in_response_units(beta, fit)
  fixed <- fixed_coefficients(fit, state)
  linear <- vapply(plan$leaves, function(leaf) leaf$type == "linear", NA)
  values <- if (all(linear) && all(lengths(lapply(plan$terms, `[[`, "leaves")) == 1L)) {
    own_units(beta, fixed, plan)
  } else {
    rbind(fixed, merge_features(beta, plan, state$problem$x))
  }
  values[!is_spare(rownames(values)), , drop = FALSE]
}

# Phi' a, in chunks, because sparse rows become dense features.
features_times <- function(plan, x, a, run) {
  rows <- list(x = x, y = a, n = nrow(x))
  stream_rows(rows, chunk_size(feature_count(plan), run), function(chunk) {
    cross(term_features(plan, chunk$x), chunk$y, run)
  })
}

# Slopes of a sum of linear kernels in the columns' own units. Constants join the intercept.
own_units <- function(beta, fixed, plan) {
  roots <- sqrt(term_weights(plan))
  slopes <- NULL
  constant <- 0
  for (l in seq_along(plan$leaves)) {
    input <- plan$inputs[[l]]
    offset <- plan$leaves[[l]]$offset
    own <- roots[[l]] * beta[seq_along(input$columns), , drop = FALSE] * input$multiplier
    if (offset > 0) {
      constant <- constant + roots[[l]] * sqrt(offset) * beta[nrow(own) + 1L, ]
    }
    constant <- constant - colSums(own * input$center)
    beta <- beta[seq_len(nrow(beta)) > nrow(own) + (offset > 0), , drop = FALSE]
    slopes <- rbind(slopes, own)
  }
  gather <- function(name) unlist(lapply(plan$inputs, `[[`, name))
  columns <- gather("columns")
  slopes <- rowsum(slopes, columns)
  rownames(slopes) <- gather("names")[match(sort(unique(columns)), columns)]
  if (plan$intercept) {
    fixed[1L, ] <- fixed[1L, ] + constant
  } else if (any(vapply(plan$leaves, has_constant, NA))) {
    fixed <- rbind("(Intercept)" = constant, fixed)
  }
  rbind(fixed, slopes)
}
