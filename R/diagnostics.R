#' Residuals, leverage and other properties of a fit
#'
#' With edf the trace of the hat matrix and RSS the weighted residual sum of squares,
#' `df.residual()` is n - edf, `deviance()` is RSS and `sigma()` is the root of their ratio. Where
#' [rows repeat][kernridge-repeats], n counts the observations that they stand for. If some are
#' copies, `sigma()` and `df.residual()` take their RSS and edf from a fit without the copies.
#'
#' `logLik()` is the restricted log likelihood, on the scale of `logLik(lm(...), REML = TRUE)`;
#' it compares fits with the same unpenalised terms, and is summed over responses.
#'
#' To score folds for a model that was tuned another way, refit it with `kernel = fit$kernel`,
#' `lambda = fit$lambda` and the `folds`, and call `residuals(type = "cv")`.
#'
#' A fit to [kernridge_shards()] has no `residuals()`, `fitted()` or `hatvalues()`. The rest come
#' from sums over all of its rows.
#'
#' @param object,model A fit from [kernridge()].
#' @param type A string. `"response"` is observed less fitted. `"loo"` is observed less the
#'   prediction from a refit without that row and its copies, with the same kernel, scaling and
#'   lambda; it is `NaN` for a row that alone determines a fixed term. `"cv"` refits without
#'   the row's fold.
#' @param ... Must be empty.
#' @return A numeric vector, or a matrix with a column for each response.
#' @examples
#' fit <- kernridge(dist ~ speed, cars)
#' sqrt(mean(residuals(fit, type = "loo")^2))
#' sum(hatvalues(fit))
#' @export
residuals.kernridge <- function(object, type = c("response", "loo", "cv"), ...) {
  check_no_dots(...)
  type <- check_choice(type, c("response", "loo", "cv"))
  values <- check_has_rows(object, "`residuals()`")$design$y - object$fitted
  if (type != "response") {
    held_out <- with_fit(object, function(state, run) {
      if (type == "cv") {
        fold_residuals(object, state, run)
      } else {
        row_diagnostics(object, state, run)$loo
      }
    })
    values[is_counted(object), ] <- held_out * by_column(object$units$spread, nrow(held_out))
  }
  present_responses(values, object)
}

#' @rdname residuals.kernridge
#' @export
fitted.kernridge <- function(object, ...) {
  check_no_dots(...)
  present_responses(check_has_rows(object, "`fitted()`")$fitted, object)
}

#' @rdname residuals.kernridge
#' @importFrom stats hatvalues
#' @export
hatvalues.kernridge <- function(model, ...) {
  check_no_dots(...)
  check_has_rows(model, "`hatvalues()`")
  leverage <- with_fit(model, function(state, run) row_diagnostics(model, state, run)$leverage)
  present_responses(for_all_rows(leverage, model), model)
}

#' @rdname residuals.kernridge
#' @importFrom stats sigma
#' @export
sigma.kernridge <- function(object, ...) {
  with_fit(object, function(state, run) noise_summary(object, state, run)$sigma)
}

#' @rdname residuals.kernridge
#' @importFrom stats df.residual
#' @export
df.residual.kernridge <- function(object, ...) {
  with_fit(object, function(state, run) noise_summary(object, state, run)$df)
}

#' @rdname residuals.kernridge
#' @importFrom stats deviance
#' @export
deviance.kernridge <- function(object, ...) {
  units <- check_fit(object)$units
  stats::setNames(scaled_deviance(object) * units$weight * units$spread^2, names(object$lambda))
}

# In the problem's units, where squares do not overflow.
scaled_deviance <- function(fit) {
  if (is_sharded(fit)) {
    return(fit$shards$rss)
  }
  errors <- (fit$design$y - fit$fitted) / by_column(fit$units$spread, nrow(fit$fitted))
  colSums((fit$weights %||% 1) / fit$units$weight * errors^2)
}

#' @rdname residuals.kernridge
#' @importFrom stats nobs
#' @export
nobs.kernridge <- function(object, ...) object$n

#' @rdname residuals.kernridge
#' @importFrom stats logLik
#' @export
logLik.kernridge <- function(object, ...) {
  responses <- seq_along(object$lambda)
  with_fit(object, function(state, run) {
    values <- vapply(responses, function(j) restricted_log_likelihood(object, state, j, run), 0)
    n <- unname(noise_summary(object, state, run, 1L)$n)
    p <- length(object$units$fixed$kept)
    variances <- 1 + isTRUE(object$model$tuning$estimated)
    df <- length(responses) * (p + variances) + (object$model$search$parameters %||% 0)
    structure(sum(values), df = df, nall = n, nobs = n - p, class = "logLik")
  })
}

is_counted <- function(fit) if (is.null(fit$weights)) TRUE else fit$weights > 0

for_all_rows <- function(values, fit) {
  all <- matrix(0, nrow(fit$design$y), ncol(values))
  all[is_counted(fit), ] <- values
  all
}

restricted_log_likelihood <- function(fit, state, response, run) {
  own <- posterior(fit, state, response, run)
  map <- fit$units$fixed
  free <- own$n - length(map$kept)
  parts <- own$form$likelihood(own, response)
  determinant <- parts$determinant - own$log_weights
  # From the orthonormal basis and the standardised response back to the user's own.
  units <- free *
    log(fit$units$spread[[response]]) -
    sum(log(abs(diag(map$rotation[map$kept, , drop = FALSE]))))
  -(free * (log(2 * pi * max(0, parts$squares) / free) + 1) + determinant) / 2 - units
}

# The `leverage` and the leave-one-out residuals `loo` of the problem's rows in `index`, with a
# column for each of the `responses`. What is left out is an observation: a row with all of its
# copies, or one of those that a table's row counts.
row_diagnostics <- function(fit, state, run, responses = seq_along(fit$model$lambda),
                            index = seq_len(nrow(state$problem$x))) {
  first <- if (copies_matter(fit, state, run)) state_repeats(state)$first
  places <- if (is.null(first)) index else match(first, unique(first))[index]
  counts <- state_counts(state)[index]
  lambda <- fit$model$lambda[responses]
  leverage <- loo <- matrix(0, length(index), length(responses))
  for (value in unique(lambda)) {
    columns <- which(lambda == value)
    values <- remember(state, sprintf("diagnostics of %d rows at %a", length(index), value), {
      own <- posterior(fit, state, responses[[columns[[1L]]]], run, pooled = TRUE)
      values <- own$form$diagnostics(own, places, state$plan, run)
      values[, 1L] <- values[, 1L] * (state$problem$weights[index] / own$problem$weights[places])
      values
    })
    leverage[, columns] <- values[, 1L]
    loo[, columns] <- values[, 1L + responses[columns]]
  }
  if (!is.null(counts)) {
    errors <- (fit$design$y - fit$fitted)[is_counted(fit), responses, drop = FALSE][index, ]
    errors <- errors / by_column(fit$units$spread[responses], length(index))
    loo[counts > 1, ] <- (errors / (1 - leverage / counts))[counts > 1, ]
  }
  list(leverage = leverage, loo = loo)
}

fold_residuals <- function(fit, state, run) {
  problem <- state$problem
  if (is.null(problem$folds)) {
    abort("{.code type = \"cv\"} needs a fit that was given {.arg folds}.")
  }
  errors <- problem$y
  for (held in split(seq_len(problem$n), problem$folds)) {
    others <- select_from(problem, -held)
    model <- refit_model(fit, state$plan, others, fit$model$lambda, run)
    rows <- select_from(problem, held)
    anchors <- model_anchors(model, state$plan, others$x)
    errors[held, ] <- rows$y - model_values(model, state$plan, anchors, rows, run)
  }
  errors
}
