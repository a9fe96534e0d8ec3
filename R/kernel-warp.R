# A leaf's `warp` replaces numeric columns by smooth, rising and bounded functions of them, so that
# a wild value can't give a wild prediction. It has `knots` and `slopes` (see src/kernels/warp.h),
# with a named column for each column that it warps, and `tails`.

warp_probabilities <- c(0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)

# `even` warps spread out crowded values. The others leave values as they are, up to `reach`
# times their range beyond it.
# Either way a column keeps the standard deviation that the leaf's `input` gives it.
new_warp <- function(input, kinds, x, reach, even = FALSE) {
  numeric <- which(kinds[input$columns] == "numeric" & input$sd > 0)
  x <- as.matrix(x[private_rows(nrow(x), 5000L), input$columns[numeric], drop = FALSE])
  varies <- column_moments(x)[, 2L] > 0
  if (!any(varies)) {
    return(NULL)
  }
  x <- x[, varies, drop = FALSE]
  numeric <- numeric[varies]
  shapes <- lapply(seq_len(ncol(x)), function(j) warp_shape(sort.int(x[, j]), reach, even))
  knots <- vapply(shapes, `[[`, warp_probabilities, "knots")
  slopes <- vapply(shapes, `[[`, warp_probabilities, "slopes")
  tails <- vapply(shapes, `[[`, 0, "tail")
  spread <- column_moments(cpp_warp(x, knots, slopes, tails, FALSE))[, 2L]
  colnames(knots) <- make.unique(input$names)[numeric]
  list(
    knots = knots,
    slopes = slopes * by_column(input$sd[numeric] / spread, nrow(knots)),
    tails = tails
  )
}

warp_shape <- function(sorted, reach, even) {
  n <- length(sorted)
  count <- length(warp_probabilities)
  knots <- sorted[1 + round((n - 1) * warp_probabilities)]
  distinct <- unique(knots)
  if (!even || length(distinct) < 3L) {
    # Values further out than twice the span of the middle 98% are outliers.
    fence <- if (length(distinct) < 3L) Inf else 2 * (knots[[count]] - knots[[1L]])
    ends <- c(max(sorted[[1L]], knots[[1L]] - fence), min(sorted[[n]], knots[[count]] + fence))
    margin <- reach * diff(ends)
    knots <- (ends + c(-margin, margin))[pmin(seq_len(count), 2L)]
    return(list(knots = knots, slopes = rep(1, count), tail = margin))
  }
  # A slope of the root of the density lies halfway between the values and their ranks.
  ranks <- findInterval(distinct, sorted) + findInterval(distinct, sorted, left.open = TRUE)
  before <- pmax(seq_along(distinct) - 1L, 1L)
  after <- pmin(seq_along(distinct) + 1L, length(distinct))
  span <- knots[[count]] - knots[[1L]]
  slopes <- sqrt((ranks[after] - ranks[before]) / ((distinct[after] - distinct[before]) / span))
  list(knots = knots, slopes = slopes[match(knots, distinct)], tail = span)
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
