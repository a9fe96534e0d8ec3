# Every kernel beside its formula. A case's values(x, z, units) is the kernel matrix, where
# units(rows, reads) gives rows as a kernel that `reads` them so would see them:
#   "raw"      as they are
#   "centred"  standardised
#   "scaled"   divided by the standard deviation only
#   "linear"   centred only if there is an intercept

kernel_case <- function(kernel, formula, reads = "centred", finite = FALSE, columns = TRUE) {
  values <- function(x, z = x, units = function(rows, reads) rows) {
    formula(units(x, reads)[, columns, drop = FALSE], units(z, reads)[, columns, drop = FALSE])
  }
  list(kernel = kernel, values = values, finite = finite)
}

joined_case <- function(join, a, b) {
  list(
    kernel = join(a$kernel, b$kernel),
    values = function(...) join(a$values(...), b$values(...)),
    finite = a$finite && b$finite
  )
}

standard_units <- function(training, intercept = TRUE) {
  function(rows, reads) {
    centred <- reads == "centred" || (reads == "linear" && intercept)
    if (reads == "raw") {
      return(rows)
    }
    scale(rows, colMeans(training) * centred, apply(training, 2L, sd))
  }
}

# The sum over columns of f(x_j, z_j), for each pair of rows.
over_columns <- function(x, z, f) {
  total <- matrix(0, nrow(x), nrow(z))
  for (j in seq_len(ncol(x))) {
    total <- total + outer(x[, j], z[, j], f)
  }
  unname(total)
}

squared_distances <- function(x, z) over_columns(x, z, function(a, b) (a - b)^2)

kernel_cases <- local({
  radial <- function(kernel, profile, ...) {
    kernel_case(kernel, function(x, z) profile(sqrt(squared_distances(x, z))), ...)
  }
  inner <- function(kernel, profile, ...) {
    kernel_case(kernel, function(x, z) profile(unname(x %*% t(z))), finite = TRUE, ...)
  }
  raw <- function(kernel, formula, ...) kernel_case(kernel, formula, "raw", ...)
  matern <- function(nu, polynomial) {
    profile <- function(s) polynomial(s) * exp(-s)
    radial(kernel_matern(3, nu), function(r) profile(sqrt(2 * nu) * r / 3))
  }
  laplace <- function(x, z) exp(-over_columns(x, z, function(a, b) abs(a - b)) / 4)
  periodic <- function(x, z) exp(-over_columns(x, z, function(a, b) sin(pi * (a - b) / 5)^2) / 2)
  cosine <- function(x, z) x %*% t(z) / sqrt(outer(rowSums(x^2), rowSums(z^2)))
  tanimoto <- function(x, z) x %*% t(z) / (outer(rowSums(x^2), rowSums(z^2), `+`) - x %*% t(z))
  phi <- function(x) cbind(sin(x[, 1L]), x[, 2L]^2, x[, 1L] * x[, 3L])
  cauchy <- function(x, z) {
    x <- as.matrix(x)
    z <- as.matrix(z)
    1 / (1 + outer(rowSums(x^2), rowSums(z^2), `+`) - 2 * x %*% t(z))
  }
  stretched <- function(x, z) direct_gaussian(x %*% diag(1 / 1:3), z %*% diag(1 / 1:3))

  cases <- list(
    rbf = radial(kernel_rbf(2), function(r) exp(-r^2 / 8)),
    rbf_gamma = radial(kernel_rbf(gamma = 0.3), function(r) exp(-0.3 * r^2)),
    rbf_columns = radial(
      kernel_rbf(1, columns = c(3, 1)),
      function(r) exp(-r^2 / 2),
      columns = c(3, 1)
    ),
    rbf_each = kernel_case(kernel_rbf(c(1, 2, 3), columns = 1:3), stretched, columns = 1:3),
    matern12 = matern(0.5, function(s) 1),
    matern32 = matern(1.5, function(s) 1 + s),
    matern52 = matern(2.5, function(s) 1 + s + s^2 / 3),
    laplace = kernel_case(kernel_laplace(4), laplace),
    rational = radial(kernel_rational_quadratic(2, 0.7), function(r) (1 + r^2 / 5.6)^-0.7),
    periodic = raw(kernel_periodic(5, 2), periodic),
    linear = inner(kernel_linear(), identity, "linear"),
    linear_offset = inner(kernel_linear(2), function(s) s + 2),
    polynomial = inner(kernel_polynomial(3, 0.2, 1.5), function(s) (0.2 * s + 1.5)^3),
    homogeneous = inner(kernel_polynomial(2, 0.5, 0), function(s) (0.5 * s)^2, "scaled"),
    cosine = raw(kernel_cosine(), cosine, finite = TRUE),
    tanimoto = raw(kernel_tanimoto(), tanimoto),
    features = raw(kernel_features(phi), function(x, z) phi(x) %*% t(phi(z)), finite = TRUE),
    user = raw(kernel_function(cauchy), cauchy)
  )
  slope <- inner(kernel_linear(columns = "x2"), identity, "scaled", columns = 2L)
  c(
    cases,
    list(
      sum = joined_case(function(a, b) 2 * a + b / 3, cases$matern32, cases$linear),
      product = joined_case(`*`, cases$rbf_columns, cases$periodic),
      varying_slope = joined_case(`*`, cases$rbf_columns, slope),
      finite_sum = joined_case(function(a, b) a + b * 0.5, cases$cosine, cases$homogeneous),
      nested = joined_case(`*`, joined_case(`+`, cases$cosine, cases$linear_offset), slope)
    )
  )
})

solvers_for <- function(case) c(exact_solvers, if (case$finite) "primal")
