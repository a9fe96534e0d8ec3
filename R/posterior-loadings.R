# The loadings of outputs on the posterior's directions (see posterior-directions.R).

# What the landmarks explain of posterior_sums(). The spare columns are 0, and the attribute
# `heading` has the way in which they would point.
sum_loadings <- function(directions, sums, run) {
  loadings <- times(landmark_covariance(sums, directions$landmarks, run), directions$weights, run)
  spare <- ncol(loadings) - spare_directions + seq_len(spare_directions)
  heading <- loadings[, spare, drop = FALSE]
  heading[row_squares(heading) < 1e-280, ] <- 1
  loadings[, spare] <- 0
  structure(loadings, heading = heading)
}

# For each output of each row: what the landmarks explain (`known`), and the `loadings` that also
# have the row's whole variance.
row_loadings <- function(fit, state, directions, rows, run) {
  sums <- posterior_sums(fit, state, rows, diag(nrow(rows$x)), run)
  variances <- pmax(0, diag(sums_covariance(sums, sums, run)))
  loadings <- known <- sum_loadings(directions, sums, run)
  explained <- row_squares(known)
  # A tiny remainder is mostly rounding, which a slope would magnify, so it fades out.
  left <- pmax(0, variances - explained)
  left <- ifelse(left > 0, left / (1 + (1e-3 * explained / left)^2), 0)
  heading <- attr(known, "heading")
  spare <- ncol(loadings) - spare_directions + seq_len(spare_directions)
  loadings[, spare] <- heading * sqrt(left / row_squares(heading))
  rescale <- function(x) x * ifelse(row_squares(x) > 0, sqrt(variances / row_squares(x)), 0)
  loadings <- rescale(loadings)
  leaks <- directions$leaks
  if (!is.null(leaks)) {
    loadings <- rescale(loadings - times(times(known, leaks$weights, run), leaks$loadings, run))
  }
  list(known = known, loadings = loadings, finite = sums$finite)
}

# The landmarks explain their own averages in full, so what is added to the rows of one must sum to
# 0. This gives those sums' `loadings`, and the `weights` with which each row gives them back.
average_leaks <- function(fit, state, directions, averages, run) {
  known <- do.call(rbind, lapply(averages, function(sums) sum_loadings(directions, sums, run)))
  leaks <- do.call(rbind, lapply(averages, function(sums) {
    if (is.null(sums$rows)) {
      return(matrix(0, length(sums$finite), ncol(known)))
    }
    Reduce(`+`, map_outputs(fit, nrow(sums$shares), function(index) {
      own <- row_loadings(fit, state, directions, select_from(sums$rows, index), run)
      shares <- diag(output_count(fit)) %x% sums$shares[index, , drop = FALSE]
      cross(shares, own$loadings - own$known, run)
    }))
  }))
  sizes <- sqrt(row_squares(known))
  usable <- unlist(lapply(averages, `[[`, "finite")) & sizes > 0
  if (!any(usable)) {
    return(NULL)
  }
  # Nearly dependent averages, such as those of all the classes, would magnify their leaks.
  parts <- svd(known[usable, , drop = FALSE] / sizes[usable])
  kept <- parts$d > 0.05
  list(
    weights = parts$v[, kept, drop = FALSE],
    loadings = crossprod(parts$u[, kept], leaks[usable, , drop = FALSE] / sizes[usable]) /
      parts$d[kept]
  )
}
