# The R models of the accuracy suites, at their defaults. Each is an expression in the parts of
# split_data() that gives test predictions: a vector, an interval matrix or class probabilities.

accuracy_models <- list(
  regression = alist(
    ranger = predict(ranger::ranger(y ~ ., train, num.threads = threads), test)$predictions,
    KRLS = predict(KRLS::krls(x, y, derivative = FALSE, vcov = FALSE, approx = "none"), x_test)$fit,
    gausspr = kernlab::predict(kernlab::gausspr(x, y), x_test),
    lm = predict(lm(y ~ ., cbind(as.data.frame(x), y)), as.data.frame(x_test)),
    svm = predict(e1071::svm(x, y), x_test),
    kernridge = default_prediction(train, test, interval = "prediction")
  ),
  classification = alist(
    ksvm = kernlab_classes(kernlab::ksvm(x, y, prob.model = TRUE), x_test),
    gausspr = kernlab_classes(kernlab::gausspr(x, y), x_test),
    ranger = predict(
      ranger::ranger(y ~ ., train, probability = TRUE, num.threads = threads), test
    )$predictions,
    kernridge = as.matrix(default_prediction(train, test, type = "prob"))
  )
)

default_prediction <- function(train, test, ...) {
  control <- kernridge::kernridge_control(threads = threads)
  predict(kernridge::kernridge(y ~ ., train, control = control), test, ...)
}

# kernlab's classes come from votes, which can differ from its most probable class.
kernlab_classes <- function(fit, x_test) {
  probabilities <- kernlab::predict(fit, x_test, type = "probabilities")
  structure(probabilities, classes = as.character(kernlab::predict(fit, x_test)))
}

rmse <- function(predicted, y) sqrt(mean((predicted - y)^2))

regression_scores <- function(predicted, y) {
  if (NCOL(predicted) == 1) {
    return(c(rmse = rmse(predicted, y)))
  }
  covered <- predicted[, "lwr"] <= y & y <= predicted[, "upr"]
  c(rmse = rmse(predicted[, "fit"], y), coverage = mean(covered))
}

classification_scores <- function(predicted, y) {
  classes <- attr(predicted, "classes")
  if (is.null(classes)) classes <- colnames(predicted)[max.col(predicted, "first")]
  of_truth <- predicted[cbind(seq_along(y), match(y, colnames(predicted)))]
  # The floor keeps one zero from a forest from deciding the mean.
  c(accuracy = mean(classes == y), log_loss = -mean(log(pmax(of_truth, 1e-6, na.rm = TRUE))))
}

# A row for each model: its scores and seconds, averaged over the splits.
score_models <- function(task, models, data, test) {
  score <- match.fun(paste0(task, "_scores"))
  splits <- lapply(test, split_data, data = data)
  rows <- lapply(accuracy_models[[task]][models], function(model) {
    rowMeans(sapply(splits, function(split) {
      set.seed(1)
      seconds <- system.time(predicted <- eval(model, split), gcFirst = FALSE)[["elapsed"]]
      c(score(predicted, split$y_test), seconds = seconds)
    }))
  })
  do.call(rbind, rows)
}
