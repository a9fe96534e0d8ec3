#' Summarise or simulate from a classifier
#'
#' `summary()` reports accuracy, log loss and a confusion table, all by approximate leave-one-out
#' with the kernel and lambda held as they are. Relevance is as in [summary.kernridge()], in units
#' of the link; for several classes it is the root of the sum of their squares. Effects are on the
#' probabilities, as from [average_effects()].
#'
#' `simulate()` draws one class for each row from the fitted probabilities, as for [glm()].
#'
#' @inheritParams summary.kernridge
#' @inheritParams simulate.kernridge
#' @param object A [classifier][kernridge_classifier] from [kernridge()].
#' @param responses A character or integer vector: the classes whose effects to report. The default
#'   is the second of two, or else the first four.
#' @return `summary()` gives a list of class `summary.kernridge_classifier`:
#'   * `accuracy`, `log.loss`, `loo.accuracy` and `loo.log.loss`: weighted means over the rows.
#'   * `confusion`: the total weight for each observed and leave-one-out predicted class.
#'   * `edf`: the effective degrees of freedom.
#'   * `fixed` (for two classes), `relevance`, `effects`, `description`, `search` and `notes`, as in
#'     [summary.kernridge()].
#'
#'   `simulate()` gives a data frame with a factor for each draw, and the attribute `seed`.
#' @examples
#' fit <- kernridge(factor(am) ~ wt + hp, mtcars)
#' summary(fit)
#' head(simulate(fit, 3, seed = 1))
#' @export
summary.kernridge_classifier <- function(
  object,
  level = 0.95,
  responses = NULL,
  effects = TRUE,
  ...
) {
  check_no_dots(...)
  result <- new_summary(object, level, responses, effects, function(state, outputs, run) {
    link <- held_out_link(object, "loo")
    scores <- c(class_scores(object$fitted, object), class_scores(link, object))
    c(
      stats::setNames(scores, c("accuracy", "log.loss", "loo.accuracy", "loo.log.loss")),
      list(
        edf = sum(class_leverage(object)),
        confusion = confusion_table(link, object),
        fixed = if (length(object$classes) == 2L) fixed_table(object, state, 1L, level, run)
      )
    )
  })
  structure(result, class = "summary.kernridge_classifier")
}

confusion_table <- function(link, fit) {
  cells <- list(observed = fit$observed, predicted = likeliest_classes(link, fit))
  cells <- lapply(cells, `attr<-`, "levels", as_utf8(levels(fit$observed)))
  as.table(tapply(fit$weights %||% rep(1, nrow(link)), cells, sum, default = 0))
}

#' @rdname summary.kernridge_classifier
#' @export
print.summary.kernridge_classifier <- function(x, digits = 4L, ...) {
  check_number(digits, 1, 15, whole = TRUE)
  cat(
    x$description,
    describe_line("Search", x$search),
    "",
    paste0("Training ", describe_scores(x$accuracy, x$log.loss), ", edf ", signif(x$edf, digits)),
    paste("Approximate leave-one-out", describe_scores(x$loo.accuracy, x$loo.log.loss)),
    "",
    sep = "\n"
  )
  print(x$confusion, digits = digits)
  print_estimates(x$fixed, "Unpenalised terms, in log odds", x, 1L, digits)
  print_relevance(x$relevance, "link", 1L, digits)
  for (j in seq_along(x$responses)) {
    title <- paste("Average effects on the probability of", x$responses[[j]])
    print_estimates(x$effects, title, x, j, digits)
  }
  print_notes(x)
}

#' @rdname summary.kernridge_classifier
#' @export
simulate.kernridge_classifier <- function(
  object,
  nsim = 1,
  seed = NULL,
  newdata = NULL,
  fixed = NULL,
  ...
) {
  check_no_dots(...)
  check_draws(nsim, seed)
  probabilities <- stats::predict(object, newdata, "prob", fixed = fixed)
  n <- nrow(probabilities)
  thresholds <- probabilities %*%
    outer(seq_len(ncol(probabilities)), seq_len(ncol(probabilities) - 1L), `<=`)
  with_seed(seed, function() {
    draws <- lapply(seq_len(nsim), function(draw) {
      as_classes(1L + as.integer(rowSums(stats::runif(n) > thresholds)), object)
    })
    draws_frame(draws, rownames(probabilities))
  })
}

# Weighted means over the training rows.
class_scores <- function(link, fit) {
  weights <- fit$weights %||% rep(1, nrow(link))
  right <- as.integer(likeliest_classes(link, fit)) == as.integer(fit$observed)
  total <- sum(weights)
  list(accuracy = sum(weights * right) / total, log_loss = sum(row_losses(link, fit)) / total)
}

describe_scores <- function(accuracy, log_loss) {
  sprintf("accuracy %.1f%%, log loss %s", 100 * accuracy, signif(log_loss, 4))
}
