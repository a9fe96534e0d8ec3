#' @export
print.kernridge <- function(x, ...) {
  cat(describe_fit(check_fit(x)), describe_training(x), sep = "\n")
  invisible(x)
}

describe_training <- function(fit) {
  scores <- if (is_classifier(fit)) {
    do.call(describe_scores, class_scores(fit$fitted, fit))
  } else if (length(fit$lambda) <= 4L) {
    paste("RMSE", toString(signif(sqrt(scaled_deviance(fit) / fit$n) * fit$units$spread, 4)))
  }
  if (!is.null(scores)) describe_line("Fit", paste("training", scores))
}

describe_fit <- function(fit, title = fit_family(fit)$title) {
  chosen <- if (isTRUE(fit$model$search$chosen)) ", chosen from the data"
  c(
    title,
    describe_line("Call", shorten(deparse(fit$call, width.cutoff = 200L, nlines = 1L), 160L)),
    describe_line("Data", describe_data(fit)),
    if (is_sharded(fit)) describe_line("Shards", describe_shards(fit)),
    describe_line("Kernel", paste0(format(fit$kernel), chosen)),
    describe_line("Lambda", describe_lambda(fit)),
    describe_line("Solver", describe_solver(fit))
  )
}

describe_line <- function(label, text) {
  lines <- strwrap(text, width = max(40L, getOption("width") - 10L))
  paste0(format(c(paste0(label, ":"), character(length(lines) - 1L)), width = 8L), lines)
}

shorten <- function(text, most) {
  if (nchar(text) > most) paste0(substr(text, 1L, most), "...") else text
}

count_of <- function(count, noun) paste0(format_count(count), " ", noun, if (count != 1) "s")

describe_data <- function(fit) {
  omitted <- fit$shards$omitted %||% length(fit$na.action)
  toString(c(
    paste("n =", format_count(fit$n)),
    if (!is_precomputed(flatten_kernel(fit$kernel))) {
      count_of(length(fit$blueprint$predictors), "predictor")
    },
    if (length(fit$lambda) > 1L) count_of(length(fit$lambda), "response"),
    if (omitted > 0) paste(count_of(omitted, "incomplete row"), "left out")
  ))
}

describe_shards <- function(fit) {
  sampled <- fit$shards$sampled_transforms
  paste0(
    format_count(fit$shards$count),
    "; the fit keeps ",
    sample_note(fit),
    if (length(sampled) > 0L) paste0("; learnt from a sample: ", toString(sampled))
  )
}

criterion_name <- function(fit, select) fit_family(fit)$criteria[[select]]

describe_lambda <- function(fit) {
  lambda <- signif(fit$lambda, 4)
  text <- if (length(lambda) > 4L) {
    paste(unique(range(lambda)), collapse = " to ")
  } else {
    toString(lambda)
  }
  tuning <- fit$model$tuning
  if (!isTRUE(tuning$estimated)) {
    return(text)
  }
  bound <- if (any(tuning$at_bound)) " (at the end of its range)"
  paste0(text, ", chosen by ", criterion_name(fit, tuning$select), bound)
}

describe_solver <- function(fit) {
  model <- fit$model
  if (!fit$exact) {
    return(sprintf(
      "%s, approximate: %s, estimated approximation error %s%% of the kernel's variance",
      fit$solver,
      count_of(model$approximation$centers, "centre"),
      signif(100 * model$approximation$error, 2)
    ))
  }
  detail <- if (fit$solver == "nystrom") {
    paste(count_of(model$features$count, "centre"), "reproduce the kernel")
  } else if (model$form == "nystrom") {
    paste("the kernel matrix has numerical rank", model$features$count)
  }
  toString(c(fit$solver, "exact", detail))
}
