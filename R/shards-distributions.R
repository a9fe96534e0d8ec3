# A variable's distribution, as a Gauss quadrature: `count` weighted nodes that have the same first
# 2 count - 1 moments as its values. Two such descriptions merge into another.

new_distribution <- function(x, count) {
  present <- x[!is.na(x)]
  rows <- c(present = as.double(length(present)), all = length(x))
  rule <- gauss_rule(present, rep(1, length(present)), count)
  c(rule, list(count = count, rows = rows, range = if (length(present) > 0L) range(present)))
}

merge_distributions <- function(a, b) {
  if (is.null(a) || is.null(b)) {
    return(NULL)
  }
  rule <- gauss_rule(c(a$nodes, b$nodes), c(a$weights, b$weights), a$count)
  limits <- if (length(rule$nodes) > 0L) range(a$range, b$range)
  c(rule, list(count = a$count, rows = a$rows + b$rows, range = limits))
}

# The recurrence of the polynomials that are orthogonal under the weights, by Lanczos's method:
# beta[k] p[k + 1] = (x - alpha[k]) p[k] - beta[k - 1] p[k - 1]. It ends early if x has few values.
recurrence <- function(x, weights, count) {
  center <- x[[1L]] + sum(weights * (x - x[[1L]])) / sum(weights)
  x <- x - center
  polynomials <- list(sqrt(weights / sum(weights)))
  alpha <- beta <- numeric()
  for (k in seq_len(count)) {
    following <- x * polynomials[[k]]
    alpha[[k]] <- sum(following * polynomials[[k]])
    if (k == count) {
      break
    }
    for (earlier in rev(polynomials)) {
      following <- following - sum(following * earlier) * earlier
    }
    size <- sqrt(sum(following^2))
    if (size <= 1e-12 * max(abs(x))) {
      break
    }
    beta[[k]] <- size
    polynomials[[k + 1L]] <- following / size
  }
  list(center = center, alpha = alpha, beta = beta)
}

gauss_rule <- function(x, weights, count) {
  if (length(x) <= count) {
    return(list(nodes = x, weights = weights))
  }
  terms <- recurrence(x, weights, count)
  jacobi <- diag(terms$alpha, length(terms$alpha))
  jacobi[row(jacobi) == col(jacobi) + 1L] <- terms$beta
  spectrum <- eigen(jacobi, symmetric = TRUE)
  list(nodes = terms$center + spectrum$values, weights = sum(weights) * spectrum$vectors[1L, ]^2)
}
