# Dual solutions for many lambdas from one Cholesky factor, when the lambdas arrive one at a time.
#
# In weighted coordinates, let P map a response to its dual coefficients at lambda = pole. At
# lambda = pole + shift the coefficients are P z, where (I + shift P) z = y. The Krylov space of P
# and y is the same for every shift, so its Lanczos vectors are computed once, as they are needed.
# A step costs n^2, where another factor would cost n^3 / 3.

max_lanczos_steps <- 100L

# NULL if the kernel can't be factored there.
new_pole <- function(state, lambda, run) {
  problem <- state$problem
  spec <- kernel_spec(state$plan, state$anchors)
  factor <- cpp_kernel_cholesky(spec, lambda / problem$weights, run)
  if (is.null(factor)) {
    return(NULL)
  }
  solved <- cpp_solve(factor, problem$basis, run)
  basis_factor <- cholesky(cross(problem$basis, solved, run), run) %||% abort_unidentified_fixed()
  roots <- sqrt(problem$weights)
  # The generalised least squares coefficients of y are t(estimator) %*% y.
  estimator <- unwhiten(whiten(solved, basis_factor, run), basis_factor, run)
  beyond_basis <- function(y) y - problem$basis %*% crossprod(estimator, y)
  multiply <- function(v) cpp_solve(factor, beyond_basis(v / roots), run) / roots
  starts <- qr.resid(qr(roots * problem$basis), roots * problem$y)
  list(
    lambda = lambda,
    estimator = estimator,
    spanned = problem$y - starts / roots,
    bytes = 8 * length(factor),
    spaces = lapply(seq_len(ncol(starts)), function(j) new_lanczos(starts[, j], multiply))
  )
}

# The dual model at `lambda`, or NULL if the pole is too far from it.
solve_from_pole <- function(pole, problem, lambda, tolerance, run) {
  shift <- lambda - pole$lambda
  model <- empty_dual_model(problem, rep(lambda, ncol(problem$y)))
  roots <- sqrt(problem$weights)
  targets <- pole$spanned
  for (j in seq_along(pole$spaces)) {
    space <- pole$spaces[[j]]
    z <- shifted_solution(space, shift, tolerance, run)
    if (is.null(z)) {
      return(NULL)
    }
    model$coefficients[, j] <- roots * times(space$images, z, run)
    targets[, j] <- targets[, j] + times(space$vectors, z, run) / roots
  }
  model$basis_coefficients <- cross(pole$estimator, targets, run)
  model
}

# `vectors` are orthonormal, `images` are P times them, and P is tridiagonal in their coordinates.
new_lanczos <- function(start, multiply) {
  space <- new.env(parent = emptyenv())
  space$multiply <- multiply
  space$size <- sqrt(sum(start^2))
  space$pending <- matrix(start / space$size)
  space$behind <- 0
  space$vectors <- space$images <- matrix(0, length(start), 0L)
  space$diagonal <- space$off_diagonal <- numeric()
  space
}

# Adds `steps` vectors, or fewer if the space is exhausted. An interrupt leaves it as it was.
extend_lanczos <- function(space, steps, run) {
  fresh <- images <- matrix(0, nrow(space$vectors), steps)
  diagonal <- off_diagonal <- numeric(steps)
  v <- space$pending
  behind <- space$behind
  for (step in seq_len(steps)) {
    fresh[, step] <- v
    images[, step] <- w <- space$multiply(v)
    diagonal[[step]] <- sum(v * w)
    # In exact arithmetic this first line would be enough.
    w <- w - diagonal[[step]] * v - behind
    w <- w - times(fresh, cross(fresh, w, run), run)
    w <- w - times(space$vectors, cross(space$vectors, w, run), run)
    off_diagonal[[step]] <- sqrt(sum(w^2))
    if (off_diagonal[[step]] <= 1e-14 * abs(diagonal[[step]])) {
      off_diagonal[[step]] <- 0
      break
    }
    behind <- off_diagonal[[step]] * v
    v <- w / off_diagonal[[step]]
  }
  made <- seq_len(step)
  grown <- list(
    pending = v,
    behind = behind,
    vectors = cbind(space$vectors, fresh[, made, drop = FALSE]),
    images = cbind(space$images, images[, made, drop = FALSE]),
    diagonal = c(space$diagonal, diagonal[made]),
    off_diagonal = c(space$off_diagonal, off_diagonal[made])
  )
  list2env(grown, space)
}

# The coordinates of z, on the fewest vectors that meet the tolerance, so that earlier requests
# don't change it.
shifted_solution <- function(space, shift, tolerance, run) {
  if (space$size == 0) {
    return(matrix(0, 0L, 1L))
  }
  pivots <- carried <- numeric()
  residual <- 1
  coupling <- 0
  for (k in seq_len(max_lanczos_steps)) {
    if (k > length(space$diagonal)) {
      extend_lanczos(space, 4L, run)
    }
    # Forward elimination. What it carries to the next row is the relative residual.
    pivots[[k]] <- 1 +
      shift * space$diagonal[[k]] -
      if (k > 1L) coupling^2 / pivots[[k - 1L]] else 0
    if (!isTRUE(pivots[[k]] > 0)) {
      return(NULL)
    }
    carried[[k]] <- residual
    coupling <- shift * space$off_diagonal[[k]]
    residual <- -residual * coupling / pivots[[k]]
    if (abs(residual) <= tolerance) {
      z <- numeric(length(space$diagonal) + 1L)
      for (i in k:1) {
        z[[i]] <- (carried[[i]] - shift * space$off_diagonal[[i]] * z[[i + 1L]]) / pivots[[i]]
      }
      return(space$size * matrix(z[-length(z)]))
    }
  }
  NULL
}
