# Posterior covariances between separate sets of weighted sums of a fit's outputs, which are its
# responses or its reported classes' probabilities. Each set is factored once, and then paired with
# many others.

# The sums t(shares) %*% outputs(rows), ordered by output. Their covariance is
#   plus plus' - minus minus' + the sum over latent functions of signal * contrasts' K contrasts
posterior_sums <- function(fit, state, rows, shares, run) {
  family <- fit_family(fit)
  delayedAssign("values", family$linkinv(predict_rows(fit, state, rows, run)))
  contrasts <- linearised(fit, values, shares, family$reported)
  c(
    family$posterior$factors(fit, state, rows, contrasts, run),
    list(contrasts = contrasts, plan = rows$plan, points = plan_points(rows$plan, rows$x))
  )
}

sums_covariance <- function(a, b, run) {
  covariance <- tcross(a$plus, b$plus, run)
  for (latent in which(a$signal > 0)) {
    prior <- cpp_kernel_times(kernel_spec(a$plan, a$points, b$points), b$contrasts[[latent]], run)
    covariance <- covariance + a$signal[[latent]] * cross(a$contrasts[[latent]], prior, run)
  }
  if (any(a$signal > 0)) covariance - tcross(a$minus, b$minus, run) else covariance
}

# An infinite signal variance adds nothing to the sums that the data determine. The variances of the
# other sums are marked as not `finite`.
response_factors <- function(fit, state, rows, contrasts, run) {
  factors <- lapply(seq_along(contrasts), function(j) {
    own <- posterior(fit, state, j, run)
    sums <- reduce_rows(rows, contrasts[j], own$model$features, own$anchors, run)
    parts <- own$form$loadings(own, sums$cross, sums$basis, run)
    signal <- if (is.finite(own$signal)) own$signal else 0
    variances <- if (signal == 0) diag(assemble_covariance(own, parts, sums$prior, run))
    plus <- cbind(sqrt(own$scale) * parts$added, if (signal > 0) times_root(parts$free, signal))
    list(
      plus = cbind(plus, extrapolation_loadings(fit, state, rows$x, contrasts[[j]])),
      minus = times_root(parts$known, signal),
      signal = if (is.null(own$anchors)) 0 else signal,
      finite = is.finite(variances %||% numeric(nrow(sums$basis)))
    )
  })
  gather <- function(name) lapply(factors, `[[`, name)
  list(
    plus = do.call(cbind, gather("plus")),
    minus = do.call(cbind, gather("minus")),
    signal = unlist(gather("signal")),
    finite = Reduce(`&`, gather("finite"))
  )
}

times_root <- function(x, variance) if (!is.null(x)) sqrt(variance) * x

# The contrasts of probabilities already sum to zero over the classes.
link_factors <- function(fit, state, rows, contrasts, run) {
  parts <- link_loadings(fit, state, rows, contrasts, run)
  signal <- if (is.null(parts$known) || fit$lambda == 0) 0 else parts$signal
  list(
    plus = parts$loadings,
    minus = times_root(parts$known, signal),
    signal = rep(signal, length(contrasts)),
    finite = rep(is.null(parts$known) || fit$lambda > 0, nrow(parts$loadings))
  )
}

# A column for each of the `outputs`, which by default are those that the family reports.
output_values <- function(fit, state, rows, run, outputs = choose_outputs(fit, NULL)) {
  fit_family(fit)$linkinv(predict_rows(fit, state, rows, run))[, outputs, drop = FALSE]
}
