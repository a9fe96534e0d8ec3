# One fit with given parameters in other R packages, on each BLAS.
# gausspr and KRLS centre y, so they differ a little from the textbook equation.

for (engine in c("system_r", "openblas_r")) {
  blas <- c(system_r = "the system's BLAS", openblas_r = "OpenBLAS")[[engine]]
  job(
    paste("fit, n = 2,000, peers on", blas), synthetic(2000), textbook(),
    r_peer(
      "base chol()",
      {
        upper <- chol(gaussian(x, x) + diag(penalty, nrow(x)))
        backsolve(upper, backsolve(upper, y, transpose = TRUE))
      },
      gaussian(x_test, x) %*% result,
      setup = gaussian <- function(a, b) {
        exp(gamma * (2 * tcrossprod(a, b) - outer(rowSums(a^2), rowSums(b^2), "+")))
      },
      engine = engine
    ),
    r_peer(
      "kernlab", kernlab::gausspr(x, y, kpar = list(sigma = gamma), var = penalty),
      kernlab::predict(result, x_test),
      engine = engine
    ),
    r_peer(
      "FastKRR", FastKRR::fastkrr(x, y, rho = gamma, lambda = penalty / nrow(x), verbose = FALSE),
      engine = engine
    ),
    r_peer(
      "KRLS",
      KRLS::krls(
        x, y,
        sigma = 1 / gamma, lambda = penalty, derivative = FALSE, vcov = FALSE, approx = "none"
      ),
      predict(result, x_test)$fit,
      engine = engine
    )
  )
}
