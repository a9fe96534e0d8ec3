# Dense algebra on the package's own primitives, because most R installations have a slow BLAS.

# The `run` for work that is small beside a fit.
one_thread <- list(threads = 1L)

times <- function(a, b, run) cpp_multiply(a, b, FALSE, FALSE, run)
cross <- function(a, b, run) cpp_multiply(a, b, TRUE, FALSE, run)
tcross <- function(a, b, run) cpp_multiply(a, b, FALSE, TRUE, run)

# The packed Cholesky factor of a + addition I, or NULL if that is not positive definite.
cholesky <- function(a, run, addition = 0) cpp_cholesky(a, rep_len(addition, nrow(a)), run)

# rows L^-T, whose cross products are those under (L L')^-1; and rows L^-1.
whiten <- function(rows, factor, run) cpp_solve_rows(factor, rows, FALSE, run)
unwhiten <- function(rows, factor, run) cpp_solve_rows(factor, rows, TRUE, run)

log_determinant <- function(factor, size) 2 * sum(log(cpp_factor_diagonal(factor, size)))

# Q' a for the Q that makes the `leading` columns upper triangular (see src/linalg/householder.h).
triangulate <- function(a, run, leading = ncol(a), tolerance = 0) {
  cpp_triangulate(a, leading, tolerance, run)
}

# R's own routine is slow and can't be interrupted, so it only sees small blocks.
invert_upper <- function(upper, run) {
  n <- nrow(upper)
  if (n <= 64L) {
    return(backsolve(upper, diag(n)))
  }
  half <- seq_len(n %/% 2L)
  first <- invert_upper(upper[half, half], run)
  last <- invert_upper(upper[-half, -half], run)
  corner <- -times(first, times(upper[half, -half], last, run), run)
  rbind(cbind(first, corner), cbind(0 * t(corner), last))
}

# A value for each column, laid out for arithmetic with a matrix of `n` rows.
by_column <- function(values, n) {
  if (length(values) == 1L) values else rep.int(values, rep.int(n, length(values)))
}

# Sorted rows that are the same on every machine, whatever the user's random seed.
private_rows <- function(n, count) {
  if (count >= n) seq_len(n) else sort.int(cpp_private_sample(n, count), method = "quick")
}

# The numbers 1 to n in runs of at most `size`.
row_runs <- function(n, size) {
  size <- max(1, floor(size))
  lapply(seq.int(1, max(1, n), by = size), function(first) {
    seq.int(first, length.out = min(size, n - first + 1))
  })
}

# Without the overflow of squaring.
hypotenuse <- function(a, b) Mod(complex(real = a, imaginary = b))
