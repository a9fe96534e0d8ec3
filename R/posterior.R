# Posteriors give a fit its uncertainty. Each family has one (see family.R), with these operations,
# which all take the `fit` and its `state` first and the `run` last:
#   pointwise  (rows, outputs): their `values` and `errors`, on the family's scale for intervals
#   sums       (stacked, outputs): the `estimate` and `error` of weighted sums; see estimate_sums()
#   factors    (rows, contrasts): the covariance of such sums, factored; see posterior_sums()
#   fixed      (features, basis, response): the covariance of the fixed coefficients
#   df         (outputs): the degrees of freedom of their t statistics
new_posterior <- function(pointwise, sums, factors, fixed, df) as.list(environment())

fit_posterior <- function(fit) fit_family(fit)$posterior

gaussian_process_posterior <- function() {
  df <- function(fit, state, outputs, run) unname(noise_summary(fit, state, run, outputs)$t_df)
  new_posterior(response_errors, response_sums, response_factors, response_fixed_covariance, df)
}

# A Gaussian process is factored in dual form or through features. Each `form` has these operations,
# which take the factored posterior first, and work in the problem's units:
#   variances    (response): the `noise` = RSS / (n - edf), the `signal` = noise / lambda, and the
#                `scale` (see posterior-rows.R), each written so that it has its limit at lambda 0
#   loadings     (cross, basis): `known` and `added`, for any linear combinations of rows, given
#                their kernel with the model's rows or centres, or else their explicit features
#   shares       (rows): two columns, which multiply the signal variance and the scale
#   diagnostics  (index, plan): those training rows' leverage, then their leave-one-out residuals
#   directions   (): Satterthwaite's degrees of freedom for the noise
#   likelihood   (response): the penalised `squares`, and the log `determinant`
#   row_cost     (): the multiplications that one row's diagnostics take
new_form <- function(variances, loadings, shares, diagnostics, directions, likelihood, row_cost) {
  as.list(environment())
}

# One for each response. Responses with the same lambda share the expensive part. It rests on each
# observation once, or if `pooled` on the fit's own weights, which leverage and held-out errors
# need.
posterior <- function(fit, state, response, run, pooled = FALSE) {
  rows <- if (!copies_matter(fit, state, run)) "given" else if (pooled) "pooled" else "distinct"
  shared <- shared_posterior(fit, state, rows, fit$model$lambda[[response]], run)
  c(shared, shared$form$variances(shared, response))
}

shared_posterior <- function(fit, state, rows, lambda, run) {
  remember(
    state, sprintf("posterior of %s rows at %a", rows, lambda),
    factored_posterior(conditioned_model(fit, state, rows, run), state$plan, lambda, run),
    function(posterior) 8 * (length(posterior$factor) + length(posterior$root))
  )
}

factored_posterior <- function(conditioned, plan, lambda, run) {
  conditioned$lambda <- lambda / conditioned$multiple
  build <- if (conditioned$model$form == "dual") dual_posterior else feature_posterior
  c(conditioned, build(conditioned, plan, run))
}
