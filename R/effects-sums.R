# Weighted sums of a fit's outputs, which are its responses or its classes' probabilities. Every
# effect and partial dependence is such a sum: encoded rows, with the `shares` that weight them.

output_names <- function(fit) as_utf8(fit$classes %||% fit$blueprint$response)

# Positions among the outputs. Of two classes, the default is the second alone.
choose_outputs <- function(fit, outputs, arg = "responses") {
  names <- output_names(fit)
  if (is.null(outputs)) {
    return(if (length(fit$classes) == 2L) 2L else seq_along(names))
  }
  chosen <- match_text(outputs, if (is.numeric(outputs)) seq_along(names) else names)
  if (length(chosen) == 0L || anyNA(chosen)) {
    noun <- if (is_classifier(fit)) "classes" else "responses" # nolint: object_usage_linter.
    abort("{.arg {arg}} must name or number the {noun}: {.field {utils::head(names, 10L)}}.")
  }
  unique(chosen)
}

stack_parts <- function(parts, shares = unlist(lapply(parts, `[[`, "shares"))) {
  stack <- function(name, bind) do.call(bind, lapply(parts, `[[`, name))
  list(
    x = stack("x", rbind),
    basis = stack("basis", rbind),
    offset = unlist(lapply(parts, `[[`, "offset")),
    plan = parts[[1L]]$plan,
    shares = shares
  )
}

# The `estimate` and `error` of the sums make(1) to make(count): matrices with a row for each sum
# and a column for each of the `outputs`.
estimate_sums <- function(fit, state, count, make, outputs, run) {
  first <- make(1L)
  size <- nrow(first$x)
  # Small sums are stacked, to share the cost of a call, with a column of shares for each.
  by_stack <- function(compute) {
    together <- min(400 / size, 2000 / (length(outputs) * max(1, length(fit$classes))))
    results <- lapply(row_runs(count, together), function(index) {
      rows <- stack_parts(lapply(index, function(i) if (i == 1L) first else make(i)))
      compute(rows, rows$shares * outer(rep(index, each = size), index, `==`))
    })
    do.call(Map, c(list(rbind), results))
  }
  if (is_classifier(fit)) {
    return(by_stack(function(...) probability_sums(fit, state, ..., outputs, run)))
  }
  reduce <- function(model, x) {
    anchors <- model_anchors(model, state$plan, x)
    by_stack(function(rows, shares) {
      sums <- reduce_rows(rows, list(shares), model$features, anchors, run)
      sums$prior <- if (!is.null(anchors)) cbind(diag(sums$prior))
      sums$beyond <- cbind(row_squares(extrapolation_loadings(fit, state, rows$x, shares)))
      c(sums, list(offset = cbind(colSums(shares * (rows$offset %||% 0)))))
    })
  }
  response_sums(fit, state, reduce, outputs, run)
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
response_sums <- function(fit, state, reduce, responses, run) {
  sums <- reduce(fit$model, state$problem$x)
  count <- nrow(sums$cross)
  estimate <- times(sums$cross, fit$model$coefficients[, responses, drop = FALSE], run) +
    sums$basis %*% fit$model$basis_coefficients[, responses, drop = FALSE]
  uncertain <- posterior(fit, state, responses[[1L]], run)
  if (!identical(uncertain$model, fit$model)) {
    sums <- reduce(uncertain$model, uncertain$problem$x)
  }
  prior <- if (!is.null(sums$prior)) diag(c(sums$prior), count)
  variances <- lapply(responses, function(j) {
    own <- posterior(fit, state, j, run)
    diag(assemble_covariance(own, posterior_loadings(own, sums$cross, sums$basis, run), prior, run))
  })
  spread <- by_column(fit$units$spread[responses], count)
  list(
    estimate = estimate * spread + c(sums$offset),
    error = matrix(sqrt(pmax(0, unlist(variances)) + c(sums$beyond %||% 0)) * spread, count)
  )
}

# Errors are by the delta method.
probability_sums <- function(fit, state, rows, shares, classes, run) {
  p <- link_probabilities(predict_rows(fit, state, rows, run))
  contrasts <- lapply(if (ncol(p) == 2L) 2L else seq_len(ncol(p)), function(j) {
    do.call(cbind, lapply(classes, function(k) shares * (p[, k] * ((j == k) - p[, j]))))
  })
  variances <- diag(link_covariance(fit, state, rows, contrasts, run))
  list(
    estimate = crossprod(shares, p[, classes, drop = FALSE]),
    error = matrix(sqrt(pmax(0, variances)), ncol(shares))
  )
}

# For each of the `outputs`, the degrees of freedom of its t statistics.
output_df <- function(fit, state, outputs, run) {
  if (is_classifier(fit)) {
    return(rep(Inf, length(outputs)))
  }
  unname(noise_summary(fit, state, run, outputs)$t_df)
}
