# Numerical derivatives of the user's own functions, which may have edges, kinks and jumps.

# Near the cube root of the rounding error, where a central difference is most accurate.
relative_step <- 1e-5

# `evaluate` maps the vector `at` to a matrix with a row for each element. `spread` is the
# variable's standard deviation.
difference_slopes <- function(evaluate, at, spread) {
  here <- as.matrix(evaluate(at))
  spread <- if (isTRUE(spread > 0)) spread else max(1, abs(at), na.rm = TRUE)
  step <- pmax(relative_step * spread, 1e-13 * abs(at))
  sides <- one_sided_slopes(evaluate, at, here, step)
  usual <- by_column(apply(abs(here), 2L, stats::median) / spread, nrow(here))
  # A function such as log() bends on the scale of its argument, which may be far below the spread.
  retry <- which(rowSums(bends(sides, usual, 1e-3)) > 0 & at != 0 & abs(at) < spread)
  if (length(retry) > 0L) {
    step[retry] <- relative_step * abs(at[retry])
    sides <- one_sided_slopes(evaluate, at, here, step)
  }
  # A kink takes its mean slope. A jump or the edge of the domain takes the gentler side's.
  slopes <- (sides$above + sides$below) / 2
  broken <- bends(sides, usual, 1e3)
  gentler <- ifelse(abs(sides$above) < abs(sides$below), sides$above, sides$below)
  slopes[broken] <- gentler[broken]
  replace(slopes, !is.finite(slopes), 0)
}

bends <- function(sides, usual, tolerance) {
  gentler <- pmin(abs(sides$above), abs(sides$below))
  is.infinite(gentler) | abs(sides$above - sides$below) > tolerance * (gentler + usual)
}

# Inf where the function has no value on that side.
one_sided_slopes <- function(evaluate, at, here, step) {
  slope_to <- function(moved) {
    there <- try_quietly(evaluate(moved))
    if (is.null(there)) {
      # Some functions refuse all rows when one is out of their range, as only the last can be.
      edge <- if (any(moved > at, na.rm = TRUE)) max(at, na.rm = TRUE) else min(at, na.rm = TRUE)
      outside <- which((moved - edge) * (moved - at) > 0)
      moved[outside] <- at[outside]
      there <- try_quietly(evaluate(moved)) %||% (NA * here)
    }
    slopes <- (as.matrix(there) - here) / (moved - at)
    replace(slopes, !is.finite(slopes), Inf)
  }
  list(above = slope_to(at + step), below = slope_to(at - step))
}
