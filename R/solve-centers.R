# Centres for the Nystrom solver, whose features are K(x, centres) L^-T with L L' = K(centres).

# Centres are drawn from a pool of rows this many times their number.
pool_multiple <- 3

choose_centers <- function(plan, problem, choice, as_pilot, run) {
  given <- !is.null(dim(run$centers))
  count <- if (given) {
    nrow(run$centers)
  } else {
    run$centers %||% default_centers(problem$n, choice, run)
  }
  if (!given) {
    count <- min(count, nrow(problem$x))
  }
  if (count > max_features) {
    abort(
      "{.arg centers} has {format_count(count)}, and the limit is {format_count(max_features)}."
    )
  }
  job <- paste("The Nystrom solver with", format_count(count), "centres")
  check_memory(feature_bytes(count), run, job, "Use fewer `centers`.")
  lambda <- if (choice$search) 0 else min(choice$lambda)
  features <- if (given) {
    nystrom_features(plan, run$centers, rep(1, count), count, 0, run)
  } else {
    rows <- private_rows(nrow(problem$x), pool_multiple * count)
    # Unless a count was asked for, stop when more centres would change nothing that matters.
    enough <- if (is.null(run$centers)) 1e-7 * lambda * length(rows) else 0
    nystrom_features(
      plan,
      problem$x[rows, , drop = FALSE],
      problem$weights[rows],
      count,
      enough,
      run
    )
  }
  features$whitened <- columns_to_whiten(features, problem$n, choice$hint %||% lambda)
  features
}

# Where exact fits end, more centres keep the step in accuracy small.
default_centers <- function(n, choice, run) {
  count <- if (n <= max_exact_rows) 2000 else min(4000, max(2000, floor(sqrt(1e12 / n))))
  max(1, min(count, floor(sqrt((run$memory %||% Inf) / feature_bytes(1)))))
}

# Centres that add nothing to the span of the others are left out.
nystrom_features <- function(plan, x, importance, count, enough, run) {
  chosen <- cpp_choose_pivots(own_spec(plan, x), importance, count, enough, run)
  if (chosen$indefinite) {
    abort_indefinite()
  }
  if (!all_finite(chosen$missed)) {
    abort_overflow()
  }
  list(
    form = "nystrom",
    count = length(chosen$pivots),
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
  allowed <- max(1e-5 * lambda, 1e3 * rounding * left[[1L]])
  sum(rounding * sqrt(m) * left^2 / min(pivots) > allowed)
}
