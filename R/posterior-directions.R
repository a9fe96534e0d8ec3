# A covariance as loadings on independent standard normal directions. Its quantities come in `count`
# cells of `block` each, and covariance(cells) gives it among some of them.

# With too many quantities, about this many keep their exact covariances with all the others.
pivot_quantities <- 48L
# What they leave unexplained in a cell goes to one of a few sets of directions that cells share.
spare_directions <- 16L

# Up to `limit` quantities are exact.
direction_loadings <- function(covariance, count, block, limit, run) {
  if (count == 0L) {
    matrix(0, 0L, 1L)
  } else if (count * block <= limit) {
    direction_root(covariance(seq_len(count)))$root
  } else {
    partial_loadings(covariance, count, block, run)
  }
}

most_directions <- function(block, limit) {
  max(limit, pivot_quantities + spare_directions + 2L * block)
}

# root root' = covariance, with no more columns than matter, and root = covariance %*% inverse.
# Correlations are factored, because a slope's step is tiny beside a prediction.
direction_root <- function(covariance) {
  errors <- sqrt(pmax(diag(covariance), 0))
  usable <- errors > 0
  root <- inverse <- matrix(0, length(errors), 1L)
  if (any(usable)) {
    errors <- errors[usable]
    parts <- eigen(covariance[usable, usable] / outer(errors, errors), symmetric = TRUE)
    kept <- parts$values > 1e-9
    vectors <- parts$vectors[, kept, drop = FALSE]
    sizes <- by_column(sqrt(parts$values[kept]), nrow(vectors))
    root <- root[, rep(1L, sum(kept)), drop = FALSE]
    inverse <- array(0, dim(root))
    root[usable, ] <- errors * vectors * sizes
    inverse[usable, ] <- vectors / errors / sizes
  }
  list(root = root, inverse = inverse)
}

# Loadings that are exact within each cell, and between any cell and a sample of them.
partial_loadings <- function(covariance, count, block, run) {
  pivots <- private_rows(count, ceiling(pivot_quantities / block))
  own <- seq_len(length(pivots) * block)
  inverse <- direction_root(covariance(pivots))$inverse
  sets <- ceiling(spare_directions / block)
  loadings <- matrix(0, count * block, ncol(inverse) + sets * block)
  quantities <- function(cells) rep((cells - 1L) * block, each = block) + seq_len(block)
  # Random signs keep the cells that share directions from moving together.
  draws <- cpp_private_sample(count, count)
  others <- setdiff(seq_len(count), pivots)
  unexplained <- 0
  for (part in row_runs(length(others), 200 / block)) {
    cells <- c(pivots, others[part])
    joint <- covariance(cells)
    shared <- times(joint[, own, drop = FALSE], inverse, run)
    loadings[quantities(cells), seq_len(ncol(inverse))] <- shared
    left <- joint - tcross(shared, shared, run)
    unexplained <- max(unexplained, diag(left) / diag(joint), na.rm = TRUE)
    for (i in seq_along(cells)) {
      root <- direction_root(left[quantities(i), quantities(i), drop = FALSE])$root
      draw <- draws[[cells[[i]]]]
      columns <- ncol(inverse) + draw %/% 2L %% sets * block + seq_len(ncol(root))
      loadings[quantities(cells[[i]]), columns] <- (-1)^draw * root
    }
  }
  if (unexplained > 1e-4) {
    inform(
      class = "kernridge_message_covariance",
      c(
        "Covariances between these estimates are approximate, which affects {.arg hypothesis} and
         {.fn vcov}. Each row's own standard error is exact.",
        i = "Average with {.arg by}, or raise {.code options(kernridge.max_quantities = )}."
      )
    )
  }
  loadings
}
