# A leaf's `warp` replaces numeric columns by smooth and rising functions of them, which spread out
# crowded values and level off only beyond the training data. It has `knots` and `slopes` (see
# src/kernels/warp.h), with a named column for each column that it warps, and `tails`.

warp_probabilities <- c(0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1)
max_warp_rows <- 5000L

# Each column keeps the standard deviation that the leaf's `input` gives it.
new_warp <- function(input, kinds, x) {
  numeric <- which(kinds[input$columns] == "numeric" & input$sd > 0)
  x <- x[, input$columns[numeric], drop = FALSE]
  limits <- column_limits(x)
  varies <- which(limits[, 2L] > limits[, 1L])
  if (length(varies) == 0L) {
    return(NULL)
  }
  x <- as.matrix(x[private_rows(nrow(x), max_warp_rows), , drop = FALSE])
  shapes <- lapply(varies, function(j) warp_shape(sort.int(x[, j]), limits[j, ]))
  knots <- vapply(shapes, `[[`, warp_probabilities, "knots")
  slopes <- vapply(shapes, `[[`, warp_probabilities, "slopes")
  colnames(knots) <- make.unique(input$names)[numeric[varies]]
  list(
    knots = knots,
    slopes = slopes * by_column(input$sd[numeric[varies]], nrow(knots)),
    tails = limits[varies, 2L] - limits[varies, 1L]
  )
}

# The warp of one column, from a `sorted` sample and the `limits` of all its values.
warp_shape <- function(sorted, limits) {
  n <- length(sorted)
  sorted[c(1L, n)] <- limits
  knots <- sorted[1 + round((n - 1) * warp_probabilities)]
  distinct <- unique(knots)
  span <- diff(limits)
  # A slope of the root of the density lies halfway between the values and their ranks.
  ranks <- findInterval(distinct, sorted) + findInterval(distinct, sorted, left.open = TRUE)
  before <- pmax(seq_along(distinct) - 1L, 1L)
  after <- pmin(seq_along(distinct) + 1L, length(distinct))
  slopes <- sqrt((ranks[after] - ranks[before]) / ((distinct[after] - distinct[before]) / span))
  slopes <- slopes[match(knots, distinct)]
  warped <- cpp_warp(matrix(sorted), matrix(knots), matrix(slopes), span, FALSE)
  list(knots = knots, slopes = slopes / robust_spread(warped))
}

# The standard deviation of sorted values, in which outliers count as if they were on a fence: twice
# the span of the middle 96% beyond it. Otherwise one of them would crowd all the rest together.
robust_spread <- function(sorted) {
  middle <- sorted[c(1L, length(sorted)) + c(1L, -1L) * ceiling((length(sorted) - 2) / 50)]
  if (diff(middle) > 0) {
    fence <- middle + c(-2, 2) * diff(middle)
    sorted[] <- pmin(fence[[2L]], pmax(fence[[1L]], sorted))
  }
  column_moments(sorted)[, 2L]
}

# The leaf's coordinates before length scales, for its columns `x`; and their derivatives.
warp_columns <- function(leaf, input, x) apply_warp(leaf$warp, input, as.matrix(x), FALSE)
warp_slopes <- function(leaf, input, x) apply_warp(leaf$warp, input, as.matrix(x), TRUE)

apply_warp <- function(warp, input, x, derivative) {
  position <- match(make.unique(input$names), colnames(warp$knots))
  own <- position[!is.na(position)]
  warped <- cpp_warp(
    if (anyNA(position)) x[, !is.na(position), drop = FALSE] else x,
    warp$knots[, own, drop = FALSE],
    warp$slopes[, own, drop = FALSE],
    warp$tails[own],
    derivative
  )
  if (!anyNA(position)) {
    return(warped)
  }
  values <- if (derivative) {
    matrix(input$multiplier, nrow(x), ncol(x), byrow = TRUE)
  } else {
    cpp_coordinates(c(list(x = x, columns = seq_len(ncol(x))), input[c("center", "multiplier")]))
  }
  values[, !is.na(position)] <- warped
  values
}
