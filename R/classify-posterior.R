# A fitted classifier's Laplace posterior, which is cached with the fit's state.

laplace_posterior <- function() {
  df <- function(fit, state, outputs, run) rep(Inf, length(outputs))
  new_posterior(class_errors, class_sums, link_factors, fixed_odds_covariance, df)
}

class_errors <- function(fit, state, rows, outputs, run) {
  link <- predict_rows(fit, state, rows, run)
  odds <- inner_errors(link, log_odds_covariances(fit, state, rows, run), "prob")
  lapply(odds, function(x) x[, outputs, drop = FALSE])
}

# Errors are by the delta method.
class_sums <- function(fit, state, stacked, outputs, run) {
  stacked(function(rows, shares) {
    p <- link_probabilities(predict_rows(fit, state, rows, run))
    contrasts <- linearised(fit, p, shares, outputs)
    variances <- diag(link_covariance(fit, state, rows, contrasts, run))
    list(
      estimate = crossprod(shares, p[, outputs, drop = FALSE]),
      error = matrix(sqrt(pmax(0, variances)), ncol(shares))
    )
  })
}

fit_space <- function(fit, state, rank, run, values = NULL, task = new_task(state)) {
  if (fit$model$form == "dual") {
    given <- !isTRUE(fit$model$tuning$estimated) || fit$lambda == 0
    dual_space(state$plan, task, "auto", rank, if (given) fit$lambda, run, values)
  } else {
    feature_space(state$plan, task, fit$model$features, run)
  }
}

# The log odds of the rows that count, without their offset.
fit_log_odds <- function(fit, state) {
  to_log_odds(fit$fitted - (state$rows$offset %||% 0))[is_counted(fit), , drop = FALSE]
}

# The `features` and `hessian`, the `log_ratio` of determinants, the `dispersion` that multiplies
# its covariances, and each counted row's `leverage` and leave-one-out `shift`. A row is left out
# with all of its copies.
classifier_posterior <- function(fit, state, run) {
  remember(state, "posterior", new_classifier_posterior(fit, state, run))
}

new_classifier_posterior <- function(fit, state, run) {
  given <- new_task(state)
  repeats <- state_repeats(state)
  first <- repeats$first %||% seq_len(given$n)
  task <- pooled_problem(given, first)
  values <- fit_log_odds(fit, state)[unique(first), , drop = FALSE]
  space <- fit_space(fit, state, posterior_rank(task), run, values, task)
  space$most_coupled <- max_coupled_size
  laplace <- new_laplace(space, values, fit$lambda, run)
  shortcuts <- c(
    if (isFALSE(space$complete)) paste("a low-rank model with", space$features$count, "centres"),
    if (!laplace$hessian$coupled) "a Hessian without the terms between classes"
  )
  if (length(shortcuts) > 0L) {
    inform(
      class = "kernridge_message_low_rank",
      "Standard errors, leverage and the likelihood come from {shortcuts}: the exact ones are too
       dear."
    )
  }
  left_out <- leave_one_out(space, laplace, run, counts = repeats$counts %||% 1)
  places <- match(first, unique(first))
  list(
    features = space$features,
    hessian = laplace$hessian,
    log_ratio = laplace$log_ratio,
    dispersion = class_dispersion(given, task, first, repeats$counts),
    leverage = left_out$leverage[places] * given$weights / task$weights[places],
    shift = left_out$shift[places, , drop = FALSE]
  )
}

# How many times the `pooled` task's weights overstate its evidence. Copies add none, and nor do
# weights that follow from the class. Other weights count rows, as in glm().
class_dispersion <- function(given, pooled, first, counts) {
  if (!is.null(counts)) {
    return(sum(given$weights) / sum(counts))
  }
  if (all(given$weights == given$weights[first_equal_rows(given$y)])) {
    return(effective_weight(pooled$weights))
  }
  effective_weight(pooled$weights) / effective_weight(given$weights[unique(first)])
}

# The posterior covariance of each row's log odds, as a stack (see classify-laplace.R).
log_odds_covariances <- function(fit, state, rows, run) {
  posterior <- classifier_posterior(fit, state, run)
  features <- posterior$features
  latents <- length(fit$classes) - 1L
  joined <- map_rows(rows, laplace_chunk_size(posterior$hessian, run), function(chunk) {
    design <- design_rows(features, rows$plan, chunk, run)
    stack <- design_covariances(posterior$hessian, design, run)
    if (features$form != "primal") {
      size <- row_squares(design[, seq_len(features$count), drop = FALSE])
      outside <- prior_variances(chunk, run) - size
      outside[outside <= 1e-10 * size] <- 0
      stack <- add_lists(stack, prior_stack(times_signal(outside, 1 / fit$lambda), latents))
    }
    beyond <- prior_stack(row_squares(extrapolation_loadings(fit, state, chunk$x)), latents)
    posterior$dispersion * do.call(cbind, stack) + do.call(cbind, beyond)
  })
  lapply(row_runs(latents^2, latents), function(columns) joined[, columns, drop = FALSE])
}

# The posterior covariance of the sum over j of t(contrasts[[j]]) %*% link[, j] on `rows`.
link_covariance <- function(fit, state, rows, contrasts, run) {
  if (isTRUE(rows$needs_diagonal)) {
    abort("A precomputed kernel does not give the covariance between new rows.")
  }
  parts <- link_loadings(fit, state, rows, contrasts, run)
  covariance <- tcross(parts$loadings, parts$loadings, run)
  if (is.null(parts$known)) {
    return(covariance)
  }
  outside <- parts$prior - tcross(parts$known, parts$known, run)
  spanned <- diag(outside) <= 1e-10 * row_squares(parts$known)
  covariance + times_signal(outside * outer(!spanned, !spanned), parts$signal)
}

# That covariance is loadings loadings' + signal * (prior - known known'). Explicit features leave
# no `prior` or `known`.
link_loadings <- function(fit, state, rows, contrasts, run) {
  posterior <- classifier_posterior(fit, state, run)
  features <- posterior$features
  hessian <- posterior$hessian
  several <- length(contrasts) > 1L
  if (several) {
    contrasts <- lapply(contrasts, `-`, Reduce(`+`, contrasts) / length(contrasts))
  }
  anchors <- if (features$form != "primal") plan_points(rows$plan, features$centers)
  sums <- reduce_rows(rows, contrasts, features, anchors, run)
  known <- if (is.null(anchors)) sums$cross else whiten(sums$cross, features$factor, run)
  by_latent <- function(x) {
    lapply(row_runs(nrow(x), ncol(contrasts[[1L]])), function(index) x[index, , drop = FALSE])
  }
  designs <- by_latent(cbind(known, sums$basis))
  loadings <- if (hessian$coupled) {
    whiten(do.call(cbind, if (several) designs[-1L] else designs), hessian$factors[[1L]], run)
  } else {
    do.call(cbind, Map(whiten, designs, hessian$factors, list(run)))
  }
  known <- if (!is.null(anchors)) do.call(cbind, by_latent(known))
  signal <- posterior$dispersion / fit$lambda
  beyond <- lapply(contrasts, function(shares) extrapolation_loadings(fit, state, rows$x, shares))
  loadings <- do.call(cbind, c(list(sqrt(posterior$dispersion) * loadings), beyond))
  list(loadings = loadings, known = known, prior = sums$prior, signal = signal)
}

# The covariance of the log odds on rows with these primal `features` and `basis`.
fixed_odds_covariance <- function(fit, state, features, basis, response, run) {
  if (length(fit$classes) > 2L) {
    abort(c(
      "The covariance of the fixed terms needs two classes.",
      i = "Use {.code predict(se.fit = TRUE)} for the uncertainty of the probabilities."
    ))
  }
  posterior <- classifier_posterior(fit, state, run)
  if (fit$model$form != "primal") {
    features <- matrix(0, nrow(basis), posterior$features$count)
  }
  loadings <- whiten(cbind(features, basis), posterior$hessian$factors[[1L]], run)
  posterior$dispersion * tcrossprod(loadings)
}

# Every training row's link from a fit without it ("loo") or its fold ("cv").
held_out_link <- function(fit, type) {
  with_fit(fit, function(state, run) {
    values <- if (type == "loo") {
      fit_log_odds(fit, state) + classifier_posterior(fit, state, run)$shift
    } else if (is.null(state$problem$folds)) {
      abort("{.code type = \"cv\"} needs a fit that was given {.arg folds}.")
    } else {
      task <- new_task(state)
      space <- fit_space(fit, state, starting_rank(task, run), run, task = task)
      fold_values(space, NULL, fit$lambda, run, run$tolerance)
    }
    link <- fit$fitted
    offset <- as.vector(state$rows$offset)[is_counted(fit)] %||% 0
    link[is_counted(fit), ] <- to_link(values) + offset
    link
  })
}
