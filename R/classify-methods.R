#' Classification
#'
#' With a factor, character or logical response, [kernridge()] fits kernel logistic regression. It
#' minimises \eqn{-\sum_i w_i \log p_i + \lambda \|f\|^2 / 2}, where \eqn{p_i} is the probability
#' of row i's class. Two classes have one latent function, the log odds of the second. More have one
#' each, joined by the softmax, and the order of the levels does not matter.
#'
#' Every kernel and solver works as in regression, and the intercept and `fixed` terms are not
#' penalised. Weights count rows, as in [glm()], but class weights and [copies][kernridge-repeats]
#' add no evidence. Offsets need two classes. A linear kernel at
#' `lambda = 0` gives [glm()] or `nnet::multinom()`. If terms without a penalty separate the
#' classes, the probabilities stay finite and a warning says so.
#'
#' # Tuning
#' `select` names what `lambda` minimises. **A classifier's default is `"loo"`**, which judges the
#' probabilities themselves.
#' * `"loo"`: the leave-one-out log loss, with one Newton step in place of each refit.
#' * `"gcv"`: the same, with the mean leverage and variance in place of each row's own.
#' * `"reml"`: the negative log marginal likelihood, by the Laplace approximation.
#' * `"cv"`: the log loss on `folds`, by refitting.
#'
#' Unknown kernel parameters start from a regression on the class indicators. The same criterion
#' then stretches their length scales by a common factor and, for `kernel = NULL`, compares the
#' result with a Matern kernel of one length scale.
#'
#' Large fits choose `lambda` on a sample of at least 4,000 rows, and beyond a few hundred rows the
#' criteria without folds use a low-rank Hessian. With over five classes it may also leave out the
#' terms between them. The fit itself always uses every row.
#'
#' # Methods
#' `fitted()` is `predict(type = "response")`. `deviance()` is twice the weighted log loss,
#' `hatvalues()` sums to the effective degrees of freedom, and `df.residual()` is what they leave of
#' n for each class but one. `logLik()` is the Laplace approximation to the marginal likelihood, or
#' at `lambda = 0` the likelihood, as for [glm()]. [coef()][coef.kernridge] has a column for each
#' latent function. `vcov()` and `confint()` are for the fixed terms with two classes. There is no
#' `sigma()`.
#'
#' @param object,model A classifier from [kernridge()].
#' @param type A string. For `residuals()`, `"response"` is the class indicators less the fitted
#'   probabilities, and `"loo"` and `"cv"` use held-out probabilities instead. `"deviance"` and
#'   `"pearson"` are as for [glm()]; with more than two classes, the first has no sign.
#' @param ... Must be empty.
#' @return A vector for two classes, and otherwise mostly a matrix with a column for each class.
#' @seealso [predict.kernridge_classifier()], [summary.kernridge_classifier()]
#' @examples
#' fit <- kernridge(Species ~ ., iris)
#' fit
#' head(fitted(fit))
#' logLik(fit)
#' @name kernridge_classifier
#' @export
fitted.kernridge_classifier <- function(object, ...) {
  check_no_dots(...)
  present_scale(link_probabilities(check_fit(object)$fitted), "response", object)
}

#' @rdname kernridge_classifier
#' @export
residuals.kernridge_classifier <- function(
  object,
  type = c("response", "deviance", "pearson", "loo", "cv"),
  ...
) {
  check_no_dots(...)
  type <- check_choice(type, c("response", "deviance", "pearson", "loo", "cv"))
  link <- if (type %in% c("loo", "cv")) held_out_link(object, type) else check_fit(object)$fitted
  probabilities <- link_probabilities(link)
  errors <- class_indicators(object$observed, object$classes) - probabilities
  if (type == "deviance") {
    signs <- if (ncol(link) == 1L) 2 * object$design$y - 1 else 1
    return(present_responses(matrix(signs * sqrt(2 * row_losses(link, object))), object))
  }
  if (type == "pearson") {
    variances <- pmax(probabilities * (1 - probabilities), .Machine$double.eps)
    errors <- errors * sqrt((object$weights %||% 1) / variances)
  }
  present_scale(errors, "response", object)
}

# Each training row's weighted log loss.
row_losses <- function(link, fit) {
  task <- list(y = class_indicators(fit$observed, fit$classes), weights = fit$weights %||% 1)
  task_losses(task, to_log_odds(link))
}

#' @rdname kernridge_classifier
#' @export
deviance.kernridge_classifier <- function(object, ...) {
  2 * sum(row_losses(check_fit(object)$fitted, object))
}

class_leverage <- function(fit) {
  with_fit(fit, function(state, run) classifier_posterior(fit, state, run)$leverage)
}

#' @rdname kernridge_classifier
#' @export
hatvalues.kernridge_classifier <- function(model, ...) {
  check_no_dots(...)
  present_responses(for_all_rows(matrix(class_leverage(model)), model), model)
}

#' @rdname kernridge_classifier
#' @export
df.residual.kernridge_classifier <- function(object, ...) {
  object$n * (length(object$classes) - 1) - sum(class_leverage(object))
}

#' @export
sigma.kernridge_classifier <- function(object, ...) {
  abort(c("A classifier has no residual standard deviation.", i = "Use {.fn deviance}."))
}

#' @rdname kernridge_classifier
#' @export
logLik.kernridge_classifier <- function(object, ...) {
  if (check_fit(object)$lambda == 0) {
    value <- -object$model$penalised_loss
    df <- round(sum(class_leverage(object)))
  } else {
    value <- with_fit(object, function(state, run) marginal_log_likelihood(object, state, run))
    df <- length(object$units$fixed$kept) *
      (length(object$classes) - 1) +
      isTRUE(object$model$tuning$estimated) +
      (object$model$search$parameters %||% 0)
  }
  structure(value, df = df, nobs = object$n, class = "logLik")
}

# The fixed terms' log odds have a flat prior in the user's own units.
marginal_log_likelihood <- function(fit, state, run) {
  posterior <- classifier_posterior(fit, state, run)
  map <- fit$units$fixed
  latents <- length(fit$classes) - 1L
  flat <- sum(log(sqrt(2 * pi) * abs(diag(map$rotation[map$kept, , drop = FALSE]))))
  latents * flat - fit$model$penalised_loss - posterior$log_ratio / 2
}
