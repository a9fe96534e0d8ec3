# Copies that are not equal rows: those that a join gave further columns, and those whose response
# was rounded while their predictors stayed as they were. See docs/math/repeats.md.

# At most this many columns are searched for the key of a join.
max_key_columns <- 32L

# The columns of `x` that a join repeated along with the response, or NULL if there is no sign of
# one. The key is the finest column that repeats, and the others are those that repeat with it.
joined_columns <- function(x, y, kinds) {
  n <- nrow(x)
  numeric <- which(kinds == "numeric")
  numeric <- numeric[private_rows(length(numeric), max_key_columns)]
  candidates <- matrix_columns(x[, numeric, drop = FALSE])
  firsts <- c(list(first_equal_rows(y)), lapply(candidates, function(own) match(own, own)))
  counts <- vapply(firsts, function(first) sum(first == seq_len(n)), 0L)
  counts[counts > 0.9 * n] <- 0L
  key <- firsts[[which.max(counts)]]
  later <- which(key != seq_len(n))
  if (max(counts) < 10L || mean(firsts[[1L]][later] == firsts[[1L]][key[later]]) < 0.9) {
    return(NULL)
  }
  later <- later[private_rows(length(later), 500L)]
  strangers <- cpp_private_sample(n, length(later))
  differing <- function(a, b) {
    column_moments(1 * (x[a, , drop = FALSE] != x[b, , drop = FALSE]))[, 1L]
  }
  among_strangers <- differing(later, strangers)
  shared <- differing(later, key[later]) <= among_strangers / 10
  # The key agrees by definition. The others must agree far more often than strangers do.
  chances <- c(mean(firsts[[1L]][later] == firsts[[1L]][strangers]), 1 - among_strangers[shared])
  if (!all(shared) && prod(sort(chances)[-1L]) < 0.05) unname(which(shared))
}

# The responses `y`, with each that is a rounded copy of another at its `site` restored to that
# other. Real replicates look like this only now and then, so it must hold for most neighbours.
without_rounding <- function(y, site) {
  sorted <- order(site, y[, 1L])
  lower <- sorted[-length(sorted)]
  upper <- sorted[-1L]
  paired <- site[lower] == site[upper] & y[lower, 1L] != y[upper, 1L]
  short <- c(lower[paired], upper[paired])
  long <- c(upper[paired], lower[paired])
  rounded <- is_rounding(y[short, 1L], y[long, 1L])
  if (sum(rounded) > sum(paired) / 2) {
    cell <- first_equal_rows(cbind(site, y))
    twins <- match(cell, cell[short[rounded]])
    y[!is.na(twins), ] <- y[long[rounded][twins[!is.na(twins)]], ]
  }
  y
}

# Whether each of `short` is its one of `long`, rounded by at least two digits.
is_rounding <- function(short, long) {
  is_at <- function(digits, x) abs(signif(long, digits) - x) <= 1e-14 * abs(x)
  Reduce(`|`, lapply(2:10, function(digits) is_at(digits, short) & !is_at(digits + 1L, long)))
}
