# The two copies of the rows whose difference stands for the slope in a variable.

# Steps are these fractions of a column's scale. A variance is a second difference, so a smaller
# step would drown it in rounding. Under a rough kernel it would grow without bound.
smooth_step <- 0.01
rough_step <- 0.25

# The mean slope is sum(shares * (f(upper) - f(lower))). If `rough`, that is its definition, and
# otherwise it is close to the mean derivative.
slope_ends <- function(fit, state, rows, variable) {
  tangent <- variable_tangent(fit, rows$values, variable)
  columns <- tangent$columns
  here <- as.matrix(rows$x[, columns, drop = FALSE])
  up <- down <- steps <- slope_steps(fit, state, rows$x, tangent)
  rough <- is_rough(state$plan, columns)
  for (k in which(rough)) {
    limits <- range(state$problem$x[, columns[[k]]])
    up <- pmin(up, room_to_move(here[, k], tangent$x[, k], limits))
    down <- pmin(down, room_to_move(here[, k], -tangent$x[, k], limits))
  }
  stuck <- up + down < steps / 100
  up[stuck] <- down[stuck] <- steps[stuck]
  move <- function(steps) {
    if (length(columns) > 0L) {
      rows$x[, columns] <- here + steps * tangent$x
    }
    rows$basis <- rows$basis + steps * (tangent$basis %||% 0)
    rows$offset <- if (!is.null(rows$offset)) rows$offset + steps * (tangent$offset %||% 0)
    rows
  }
  list(
    upper = move(up),
    lower = move(-down),
    shares = rows$shares / (up + down),
    rough = any(rough)
  )
}

# Whether each of the encoded `columns` is read by a kernel whose functions have no derivative.
is_rough <- function(plan, columns) {
  rough <- vapply(plan$leaves, function(leaf) leaf$type == "laplace" || isTRUE(leaf$nu == 0.5), NA)
  columns %in% unlist(lapply(plan$inputs[rough], `[[`, "columns"))
}

# A wide step stops at the edge of the training data, beyond which the fit is a guess.
room_to_move <- function(at, rates, limits) {
  room <- (ifelse(rates > 0, limits[[2L]], limits[[1L]]) - at) / rates
  replace(room, rates == 0 | at < limits[[1L]] | at > limits[[2L]], Inf)
}

# For each row, the step in the variable that moves no encoded column too far.
slope_steps <- function(fit, state, x, tangent) {
  rates <- numeric(nrow(x))
  for (k in seq_along(tangent$columns)) {
    rates <- pmax(rates, abs(tangent$x[, k]) / column_step(fit, state, tangent$columns[[k]]))
  }
  # Where the encoding stands still, any step will do.
  1 / replace(rates, rates == 0, if (any(rates > 0)) max(rates) else 1)
}

column_step <- function(fit, state, column) {
  plan <- state$plan
  values <- state$problem$x[private_rows(nrow(state$problem$x), 2000L), column]
  spreads <- c(fit$space$sd[[column]], stats::IQR(values) / 1.35)
  scale <- if (any(spreads > 0)) min(spreads[spreads > 0]) else max(1, abs(values))
  if (is_rough(plan, column)) {
    # Between the values of a count, say, no data could tell how a rough function wanders.
    return(max(rough_step * scale, stats::median(diff(sort(unique(values)))), na.rm = TRUE))
  }
  for (l in seq_along(plan$leaves)) {
    k <- match(column, plan$inputs[[l]]$columns)
    if (!is.na(k) && !is.null(plan$leaves[[l]]$lengthscale)) {
      scale <- min(scale, length_in_column(plan$leaves[[l]], plan$inputs[[l]], k))
    }
  }
  smooth_step * scale
}

# A leaf's length scale in the units of its k-th column.
length_in_column <- function(leaf, input, k) {
  pick <- function(values) rep_len(for_columns(values, input), length(input$columns))[[k]]
  if (leaf$type == "periodic") {
    return(pick(leaf$period) * min(1, pick(leaf$lengthscale)) / (2 * pi))
  }
  pick(leaf$lengthscale) / input$multiplier[[k]]
}
