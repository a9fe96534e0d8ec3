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
  check_number(level, 0, 1, exclusive = TRUE)
  check_flag(effects)
  classes <- choose_classes(check_fit(object), responses)
  hidden <- is.null(responses) && effects && length(classes) > max_summary_responses
  link <- held_out_link(object, "loo")
  scores <- c(class_scores(object$fitted, object), class_scores(link, object))
  result <- c(
    list(description = describe_classifier(object), level = level),
    list(search = in_class_terms(describe_search(object)), edf = sum(class_leverage(object))),
    stats::setNames(as.list(scores), c("accuracy", "log.loss", "loo.accuracy", "loo.log.loss")),
    list(confusion = confusion_table(link, object), classes = object$classes),
    list(fixed = if (length(object$classes) == 2L) class_fixed_table(object, level))
  )
  if (effects) {
    shown <- if (hidden) classes[seq_len(max_summary_responses)] else classes
    result <- c(
      result,
      with_fit(object, function(state, run) {
        summarise_class_effects(object, state, shown, level, run)
      })
    )
  }
  if (hidden) {
    result$notes <- c(
      result$notes,
      "Effects are for the first classes; `responses` chooses others."
    )
  }
  structure(result, class = "summary.kernridge_classifier")
}

confusion_table <- function(link, fit) {
  cells <- list(observed = fit$observed, predicted = likeliest_classes(link, fit))
  as.table(tapply(fit$weights %||% rep(1, nrow(link)), cells, sum, default = 0))
}

class_fixed_table <- function(fit, level) {
  estimate <- stats::coef(fit, type = "fixed")
  if (length(estimate) > 0L) {
    errors <- sqrt(diag(stats::vcov(fit)))
    add_normal_inference(data.frame(term = names(estimate), estimate, std.error = errors), level)
  }
}

# One column, whatever the number of classes.
class_relevance <- function(fit) {
  each <- kernel_relevance(fit)
  if (!is.null(each)) matrix(sqrt(row_squares(each)), dimnames = list(rownames(each), NULL))
}

summarise_class_effects <- function(fit, state, classes, level, run) {
  relevance <- class_relevance(fit)
  if (is.null(relevance)) {
    return(list(
      notes = "Relevance and effects need predictors, and few enough to compare quickly."
    ))
  }
  known <- choose_variables(fit, state, NULL)
  count <- if (nrow(known) > max_summary_variables) leading_variables else nrow(known)
  variables <- most_relevant(fit, known, count)
  effects <- plan_effects(fit, variables, strict = FALSE)
  rows <- averaging_rows(fit, state, affordable_rows(fit, state, effects, ncol(fit$fitted)))
  result <- estimate_class_effects(fit, state, rows, effects, classes, level, run)
  notes <- c(
    describe_leading(count, nrow(known)),
    describe_sample(fit, rows$n, "Effects are"),
    result$notes
  )
  list(relevance = named_column(relevance), effects = result$table, notes = notes)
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
  if (length(x$relevance) > 0L) {
    lines <- describe_relevance(as.matrix(x$relevance), 1L, digits)
    cat("", "Relevance, in the link's units:", lines[-1L], sep = "\n")
  }
  x$responses <- unique(x$effects$response) %||% x$classes[[2L]]
  for (j in seq_along(x$responses)) {
    title <- paste("Average effects on the probability of", x$responses[[j]])
    print_estimates(x$effects, title, x, j, digits)
  }
  if (length(x$notes) > 0L) {
    cat("", strwrap(x$notes, exdent = 2L), sep = "\n")
  }
  x$responses <- NULL
  invisible(x)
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
  check_number(nsim, 1, .Machine$integer.max, whole = TRUE)
  check_number(seed, -.Machine$integer.max, .Machine$integer.max, allow_null = TRUE)
  probabilities <- stats::predict(object, newdata, "prob", fixed = fixed)
  n <- nrow(probabilities)
  thresholds <- probabilities %*%
    outer(seq_len(ncol(probabilities)), seq_len(ncol(probabilities) - 1L), `<=`)
  with_seed(seed, function() {
    draws <- lapply(seq_len(nsim), function(draw) {
      as_classes(1L + as.integer(rowSums(stats::runif(n) > thresholds)), object)
    })
    result <- new_data_frame(stats::setNames(draws, paste0("sim_", seq_len(nsim))), n)
    `rownames<-`(result, if (n > 0L) make.unique(rownames(probabilities)))
  })
}
