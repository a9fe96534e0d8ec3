# A Gaussian process's weighted sums of rows, which are reduced to what its posterior needs before
# anything is solved, so that a sum costs one row's solve.

response_sums <- function(fit, state, stacked, outputs, run) {
  reduce <- function(model, x) {
    anchors <- model_anchors(model, state$plan, x)
    stacked(function(rows, shares) {
      sums <- reduce_rows(rows, list(shares), model$features, anchors, run)
      sums$prior <- if (!is.null(anchors)) cbind(diag(sums$prior))
      sums$beyond <- cbind(row_squares(extrapolation_loadings(fit, state, rows$x, shares)))
      c(sums, list(offset = cbind(colSums(shares * (rows$offset %||% 0)))))
    })
  }
  reduced_sums(fit, state, reduce, outputs, run)
}

# What the posterior needs of t(shares) %*% f(rows), for a list of matrices of `shares`. For each of
# their columns: the `cross` kernel with the `anchors` (the features, if there are none) and the
# `basis`. And the `prior` covariance among one matrix's columns, summed over the matrices.
reduce_rows <- function(rows, shares, features, anchors, run) {
  all <- do.call(cbind, shares)
  basis <- crossprod(all, rows$basis)
  if (is.null(anchors)) {
    products <- feature_products(rows$plan, rows, features, run)
    return(list(cross = t(products$cross(all)), basis = basis))
  }
  points <- plan_points(rows$plan, rows$x)
  own <- cpp_kernel_times(kernel_spec(rows$plan, points), all, run)
  priors <- Map(
    function(part, index) cross(part, own[, index, drop = FALSE], run),
    shares,
    row_runs(ncol(all), ncol(shares[[1L]]))
  )
  list(
    cross = t(cpp_kernel_times(kernel_spec(rows$plan, anchors, points), all, run)),
    basis = basis,
    prior = Reduce(`+`, priors)
  )
}

# reduce(model, x), for a model of the rows `x`, has a row for each sum: its `cross`, `basis`,
# `prior` variance, any variance from `beyond` the data, and `offset`. The responses' centres are
# left out, since they cancel in a difference and would only cost digits.
reduced_sums <- function(fit, state, reduce, responses, run) {
  sums <- reduce(fit$model, state$problem$x)
  count <- nrow(sums$cross)
  estimate <- times(sums$cross, fit$model$coefficients[, responses, drop = FALSE], run) +
    sums$basis %*% fit$model$basis_coefficients[, responses, drop = FALSE]
  uncertain <- posterior(fit, state, responses[[1L]], run)
  if (!identical(uncertain$model, fit$model)) {
    sums <- reduce(uncertain$model, uncertain$problem$x)
  }
  sums$prior <- if (!is.null(sums$prior)) diag(c(sums$prior), count)
  variances <- lapply(responses, function(j) {
    diag(reduced_covariance(posterior(fit, state, j, run), sums, run))
  })
  spread <- by_column(fit$units$spread[responses], count)
  list(
    estimate = estimate * spread + c(sums$offset),
    error = matrix(sqrt(pmax(0, unlist(variances)) + c(sums$beyond %||% 0)) * spread, count)
  )
}
