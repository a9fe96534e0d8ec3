# The Hessian of the penalised loss in a space's features and basis. `curvature` has a row d for
# each row, with an entry for each class, that stands for the matrix diag(d) - d d' / sum(d).

# The terms between classes cost the square of their number, so a space's Hessian has them only up
# to `most_coupled` coefficients: this many, or fewer if there are many classes.
max_coupled_size <- 4200L

few_classes <- 5L

has_many_classes <- function(task) ncol(task$y) > few_classes
is_coupled <- function(space, width) {
  latents <- ncol(space$task$y) - 1L
  latents == 1L || width * latents <= space$most_coupled
}

hessian_cost <- function(space, rows, width) {
  classes <- ncol(space$task$y)
  if (is_coupled(space, width)) {
    width^2 * (rows * choose(classes, 2) + (classes - 1)^2 * (width * (classes - 1) / 3 + 500))
  } else {
    width^2 * classes * (rows + width / 3)
  }
}

# Returns the `factors` (one, or one for each class) and the `log_determinant`.
new_hessian <- function(space, curvature, lambda, run) {
  classes <- ncol(curvature)
  penalised <- rep(c(1, 0), c(space$features$count, ncol(space$task$basis)))
  width <- length(penalised)
  coupled <- is_coupled(space, width)
  entries <- width^2 * if (coupled) 3 * (classes - 1)^2 else 2 * classes
  advice <- c(dual = "Merge the rare classes.", primal = "Use fewer features, or fewer classes.")
  check_memory(
    8 * entries, run, paste("The Hessian of", format_count(classes), "classes"),
    c(advice, nystrom = "Use fewer `centers`, or fewer classes.")[[space$form]]
  )
  totals <- pmax(rowSums(curvature), 1e-300)
  if (coupled) {
    pairs <- which(upper.tri(diag(classes)), arr.ind = TRUE)
    grams <- weighted_grams(space, curvature, nrow(pairs), run, function(k, index) {
      curvature[index, pairs[k, 1L]] * curvature[index, pairs[k, 2L]] / totals[index]
    })
    factors <- list(penalised_factor(join_pairs(grams, pairs), penalised, lambda, run))
    total <- log_determinant(factors[[1L]], width * (classes - 1L))
  } else {
    alone <- class_curvature(curvature)
    grams <- weighted_grams(space, curvature, classes, run, function(k, index) alone[index, k])
    factors <- lapply(grams, penalised_factor, penalised, lambda, run)
    total <- (classes - 1) / classes * sum(vapply(factors, log_determinant, 0, width))
  }
  list(
    factors = factors,
    coupled = coupled,
    width = width,
    classes = classes,
    log_determinant = total
  )
}

# Each class's own curvature, raised because one of their directions changes no probability.
class_curvature <- function(curvature) {
  classes <- ncol(curvature)
  curvature * pmax(0, 1 - curvature / pmax(rowSums(curvature), 1e-300)) * classes / (classes - 1)
}

# The design's Gram matrices under weigh(k, index), for k up to `count`.
weighted_grams <- function(space, curvature, count, run, weigh) {
  used <- which(curvature[, 1L] > 0)
  grams <- NULL
  for (part in row_runs(length(used), 4 * chunk_size(space$features$count, run))) {
    index <- used[part]
    points <- plain_points(space$design(index))
    none <- matrix(0, length(index), 0L)
    own <- lapply(seq_len(count), function(k) {
      cpp_primal_gram(points, none, sqrt(weigh(k, index)), run)
    })
    grams <- if (is.null(grams)) own else add_lists(grams, own)
  }
  grams
}

# Each pair of classes adds curvature along the difference of their latent functions. Only the
# lower blocks are filled.
join_pairs <- function(grams, pairs) {
  if (length(grams) == 1L) {
    return(grams[[1L]])
  }
  width <- nrow(grams[[1L]])
  block <- function(class) (class - 2L) * width + seq_len(width)
  joined <- matrix(0, width * (max(pairs) - 1L), width * (max(pairs) - 1L))
  for (class in 2:max(pairs)) {
    joined[block(class), block(class)] <- Reduce(`+`, grams[rowSums(pairs == class) > 0])
  }
  for (k in which(pairs[, 1L] > 1L)) {
    joined[block(pairs[k, 2L]), block(pairs[k, 1L])] <- -grams[[k]]
  }
  joined
}

# Directions that neither the data nor lambda determine get a trace of curvature. That shapes the
# steps, but does not move the minimum, which the gradient alone decides.
penalised_factor <- function(gram, penalised, lambda, run) {
  latents <- nrow(gram) / length(penalised)
  sizes <- gram[seq.int(1, length(gram), nrow(gram) + 1)]
  if (!all_finite(sizes)) {
    abort_overflow()
  }
  if (lambda == 0) {
    lambda <- 1e-10 * min(1, sizes[penalised == 1 & sizes > 0])
  }
  if (latents > 1) {
    # The metric is the identity, less this between any two copies of a coefficient.
    places <- matrix(which(rep(penalised, latents) == 1), ncol = latents)
    entries <- cbind(c(places), c(places[, rep(seq_len(latents), each = latents)]))
    gram[entries] <- gram[entries] - lambda / (latents + 1)
  }
  for (share in 10^c(-13, -11, -9, -7)) {
    factor <- cholesky(gram, run, lambda * penalised + share * sizes + 1e-200)
    if (!is.null(factor)) {
      return(factor)
    }
  }
  abort_indefinite()
}

solve_hessian <- function(hessian, residual, run) {
  if (hessian$coupled) {
    return(array(cpp_solve(hessian$factors[[1L]], matrix(residual), run), dim(residual)))
  }
  by_class <- cbind(-rowSums(residual), residual)
  for (k in seq_len(ncol(by_class))) {
    by_class[, k] <- cpp_solve(hessian$factors[[k]], by_class[, k, drop = FALSE], run)
  }
  by_class[, -1L, drop = FALSE] - by_class[, 1L]
}

# For several classes, blocks of the inverse give covariances far more cheaply than the factor does.
with_inverse <- function(hessian, run) {
  if (hessian$coupled && hessian$classes > 2L) {
    size <- hessian$width * (hessian$classes - 1L)
    hessian$inverse <- cpp_inverse(hessian$factors[[1L]], size, run)
  }
  hessian
}

# A matrix of the rows of `design` by the Hessian's factors.
factor_variances <- function(hessian, design, run) {
  do.call(cbind, lapply(hessian$factors, function(own) row_squares(whiten(design, own, run))))
}

# For each row of `design`, the covariance of its log odds under a Hessian from with_inverse(), as a
# stack (see classify-laplace.R).
design_covariances <- function(hessian, design, run) {
  latents <- seq_len(hessian$classes - 1L)
  if (is.null(hessian$inverse)) {
    own <- factor_variances(hessian, design, run)
    if (hessian$coupled) {
      return(list(own))
    }
    return(lapply(latents, function(j) own[, 1L] + outer(own[, j + 1L], latents == j)))
  }
  blocks <- row_runs(nrow(hessian$inverse), hessian$width)
  ones <- matrix(1, hessian$width)
  stack <- rep(list(matrix(0, nrow(design), length(latents))), length(latents))
  for (j in latents) {
    for (k in seq_len(j)) {
      block <- hessian$inverse[blocks[[j]], blocks[[k]], drop = FALSE]
      stack[[j]][, k] <- stack[[k]][, j] <- times(times(design, block, run) * design, ones, run)
    }
  }
  stack
}
