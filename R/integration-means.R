# The posterior covariance of averaged predictions, of responses or of probabilities. `means` has
#   parts    copies of the same rows, encoded, at different values of some variables
#   cell     for each row, the number of the average that it belongs to
#   shares   a matrix of rows by parts: the weights in those averages

# Each row of `signs` combines the parts' means. The result is ordered by cell, then by output (a
# response or a reported class), then by row of `signs`.
means_covariance <- function(fit, state, means, signs, run) {
  rows <- means$parts[[1L]]
  rows$x <- do.call(rbind, lapply(means$parts, `[[`, "x"))
  rows$basis <- do.call(rbind, lapply(means$parts, `[[`, "basis"))
  rows$offset <- unlist(lapply(means$parts, `[[`, "offset"))
  n <- nrow(rows$x)
  values <- output_values(fit, state, rows, run)
  block <- nrow(signs) * ncol(values)
  shares <- c(means$shares) * t(signs)[col(means$shares), rep(seq_len(nrow(signs)), ncol(values))]
  places <- cbind(seq_len(n), (means$cell - 1L) * block + rep(seq_len(block), each = n))
  contrasts <- lapply(seq_len(ncol(fit$fitted)), function(latent) {
    slopes <- output_slopes(fit, values, latent)[, rep(seq_len(ncol(values)), each = nrow(signs))]
    replace(matrix(0, n, max(means$cell) * block), places, shares * slopes)
  })
  if (is_classifier(fit)) {
    return(link_covariance(fit, state, rows, contrasts, run))
  }
  Reduce(
    `+`,
    lapply(seq_along(contrasts), function(response) {
      row_covariance(fit, state, rows, response, run, contrasts[[response]])
    })
  )
}

reported_classes <- function(fit) if (length(fit$classes) == 2L) fit$classes[[2L]] else fit$classes

output_values <- function(fit, state, rows, run) {
  values <- predict_rows(fit, state, rows, run)
  if (!is_classifier(fit)) {
    return(values)
  }
  link_probabilities(values)[, match(reported_classes(fit), fit$classes), drop = FALSE]
}

# The derivatives of the outputs `values` in one of the model's latent functions.
output_slopes <- function(fit, values, latent) {
  own <- col(values) == latent
  if (is_classifier(fit)) values * (own - values[, latent]) else own * fit$units$spread[[latent]]
}

# The encoded `lower` and `upper` ends of the differences between two tables, with the `scale` that
# takes each back to the tables' own step. A slope at marginaleffects' default step gets the ends
# that average_effects() uses, and is marked `rough` if those define it.
difference_ends <- function(fit, state, low, high) {
  ends <- list(lower = new_rows(fit, state, low), upper = new_rows(fit, state, high))
  ends$scale <- rep(1, nrow(low))
  ends$rough <- logical(nrow(low))
  slopes <- is_slope(low)
  variables <- list_variables(fit)
  for (v in which(variables$kind == "numeric" & variables$name %in% low[["term"]][slopes])) {
    name <- variables$name[[v]]
    limits <- range(get_variable(fit$design$model, variables[v, ]))
    steps <- as.numeric(high[[name]]) - as.numeric(low[[name]])
    default <- abs(steps / diff(as.numeric(limits)) / 1e-4 - 1) < 1e-3
    index <- which(slopes & low$term == name & default)
    if (length(index) == 0L) {
      next
    }
    middle <- low[index, , drop = FALSE]
    middle[[name]] <- middle[[name]] + steps[index] / 2
    for (limit in as.list(limits)) {
      # Rounding must not move a row off the edge of the data.
      middle[[name]][abs(as.numeric(middle[[name]] - limit)) < 1e-3 * steps[index]] <- limit
    }
    rows <- c(variable_rows(fit, state, middle, NULL), list(shares = steps[index]))
    own <- slope_ends(fit, state, rows, variables[v, ])
    ends$lower <- replace_rows(ends$lower, index, own$lower)
    ends$upper <- replace_rows(ends$upper, index, own$upper)
    ends$scale[index] <- own$shares
    ends$rough[index] <- own$rough
  }
  ends
}

is_slope <- function(table) grepl("[de]Y/[de]X", table[["contrast"]] %||% character(nrow(table)))

replace_rows <- function(rows, index, others) {
  rows$x[index, ] <- others$x
  rows$basis[index, ] <- others$basis
  if (!is.null(rows$offset)) {
    rows$offset[index] <- others$offset
  }
  rows
}

# The `high` table's values, moved so that a rough function's slopes are those across their windows.
windowed_values <- function(fit, low, high) {
  index <- which(is_slope(low$data) & !is.na(low$values[, 1L] + high$values[, 1L]))
  with_fit(fit, function(state, run) {
    if (length(index) == 0L || !any(is_rough(state$plan, seq_len(ncol(state$rows$x))))) {
      return(high$values)
    }
    tables <- lapply(list(low, high), function(table) table$data[index, , drop = FALSE])
    ends <- difference_ends(fit, state, tables[[1L]], tables[[2L]])
    at <- lapply(ends[c("lower", "upper")], function(rows) output_values(fit, state, rows, run))
    moved <- low$values[index, , drop = FALSE] + (at$upper - at$lower) * ends$scale
    high$values[index[ends$rough], ] <- moved[ends$rough, ]
    high$values
  })
}
