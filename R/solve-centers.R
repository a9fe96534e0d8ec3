# Centres for the Nystrom solver, whose features are K(x, centres) L^-T with L L' = K(centres).

# Centres are drawn from a pool of rows this many times their number.
pool_multiple <- 3

# `as_pilot` says that the model will only serve to choose lambda.
choose_centers <- function(plan, problem, choice, as_pilot, run) {
  lambda <- if (choice$search) choice$hint %||% 0 else min(choice$lambda)
  if (!is.null(dim(run$centers))) {
    count <- nrow(run$centers)
    check_center_count(count, run)
    features <- nystrom_features(plan, run$centers, rep(1, count), count, 0, run)
  } else {
    count <- min(nrow(problem$x), run$centers %||% default_centers(problem$n, as_pilot, run))
    check_center_count(count, run)
    pool <- select_from(problem, private_rows(nrow(problem$x), pool_multiple * count))
    # Unless a count was asked for, large fits stop when more centres would change next to nothing.
    enough <- if (is.null(run$centers) && problem$n > count) 1e-4 * lambda * pool$n else 0
    features <- nystrom_features(plan, pool$x, pool$weights, count, enough, run)
  }
  features$whitened <- columns_to_whiten(features, problem$n, lambda)
  features
}

# Centres that add nothing to the span of the others are left out. `exact` features must reproduce
# the kernel, which is impossible if rounding has made it indefinite.
nystrom_features <- function(plan, x, importance, count, enough, run, exact = FALSE) {
  chosen <- cpp_choose_pivots(own_spec(plan, x), importance, count, enough, run)
  if (chosen$indefinite || (exact && chosen$noisy)) {
    abort_indefinite()
  }
  if (!all_finite(chosen$missed)) {
    abort_overflow()
  }
  list(
    form = "nystrom",
    count = length(chosen$pivots),
    pivots = chosen$pivots,
    centers = x[chosen$pivots, , drop = FALSE],
    factor = chosen$factor,
    missed = sum(chosen$missed)
  )
}

# Whitening the Gram matrix instead of the rows halves the work but magnifies its rounding, by the
# squared size of what is left of the kernel over the last pivot. Enough leading columns are
# whitened in the rows to keep that far below lambda.
columns_to_whiten <- function(features, n, lambda) {
  m <- features$count
  if (as.double(n) * m^2 < 1e10) {
    return(m)
  }
  pivots <- cpp_factor_diagonal(features$factor, m)^2
  left <- rev(cummax(rev(pivots)))
  rounding <- .Machine$double.eps * n
  allowed <- max(1e-4 * lambda, 1e3 * rounding * left[[1L]])
  max(1L, sum(rounding * sqrt(m) * left^2 / min(pivots) > allowed))
}
