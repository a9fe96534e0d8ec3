#' @rdname summary.kernridge
#' @export
print.summary.kernridge <- function(x, digits = 4L, ...) {
  check_number(digits, 1, 15, whole = TRUE)
  cat(x$description, describe_line("Search", x$search), sep = "\n")
  for (j in seq_along(x$responses)) {
    if (!is.null(names(x$edf))) {
      cat("\n== Response ", x$responses[[j]], " ==\n", sep = "")
    }
    cat("", describe_errors(x, j, digits), sep = "\n")
    print_estimates(x$fixed, "Unpenalised terms", x, j, digits)
    print_relevance(x$relevance, "response", j, digits)
    print_estimates(x$effects, "Average marginal effects", x, j, digits)
  }
  print_notes(x)
}

print_notes <- function(x) {
  if (length(x$notes) > 0L) {
    cat("", strwrap(x$notes, exdent = 2L), sep = "\n")
  }
  invisible(x)
}

describe_errors <- function(x, j, digits) {
  value <- function(name) format(x[[name]][[j]], digits = digits)
  c(
    sprintf("Residual standard error: %s, with edf %s", value("sigma"), value("edf")),
    sprintf("Leave-one-out RMSE: %s, R squared: %s", value("loo.rmse"), value("loo.r.squared")),
    sprintf("Training R squared: %s, GCV: %s", value("r.squared"), value("gcv"))
  )
}

print_estimates <- function(table, title, x, j, digits) {
  if (!is.null(table$response)) {
    table <- table[table$response == x$responses[[j]], ]
  }
  if (NROW(table) == 0L) {
    return()
  }
  # Each row is in units of its own, so it is rounded by itself.
  numbers <- as.matrix(table[c("estimate", "std.error", "conf.low", "conf.high")])
  shown <- cbind(
    t(apply(numbers, 1L, format_estimate, digits)),
    vapply(table$p.value, format.pval, "", digits = 2L, eps = 1e-16)
  )
  contrasts <- table$contrast %||% "slope"
  tails <- format(50 * (1 + c(-1, 1) * x$level), trim = TRUE, digits = 3L)
  dimnames(shown) <- list(
    paste0(table$term, ifelse(contrasts == "slope", "", paste0(": ", contrasts))),
    c("Estimate", "Std. Error", paste(tails, "%"), "p-value")
  )
  cat("\n", title, ":\n", sep = "")
  print(shown, quote = FALSE, right = TRUE)
}

# An estimate, its error and its limits, to the same last digit.
format_estimate <- function(numbers, digits) {
  size <- max(0, abs(numbers[is.finite(numbers)]))
  if (size < 1e-4 || size >= 1e9) {
    return(formatC(numbers, digits - 1L, format = "g"))
  }
  places <- digits - 1 - floor(log10(size))
  for_error <- if (isTRUE(numbers[[2L]] > 0)) 1 - floor(log10(numbers[[2L]])) else 0
  formatC(numbers, max(0, places, min(for_error, places + 3)), format = "f")
}

print_relevance <- function(relevance, unit, j, digits) {
  if (length(relevance) == 0L) {
    return()
  }
  values <- sort(named_column(as.matrix(relevance)[, j, drop = FALSE]), decreasing = TRUE)
  hidden <- if (length(values) > max_summary_variables) length(values) - leading_variables else 0L
  values <- values[seq_len(length(values) - hidden)]
  bars <- strrep("*", round(20 * values / max(values, .Machine$double.xmin)))
  numbers <- format(zapsmall(values, digits - 1L), digits = digits)
  writeLines(c(
    paste0("\nRelevance, in the ", unit, "'s units:"),
    trimws(paste(format(names(values)), numbers, bars), "right"),
    if (hidden > 0L) paste("and", format_count(hidden), "more")
  ))
}

describe_search <- function(fit) {
  search <- fit$model$search
  tuning <- fit$model$tuning
  sentences <- c(
    if (isTRUE(search$parameters > 0)) {
      sprintf(
        "%s by %s on %s; the search %s after %s.",
        count_of(search$parameters, "kernel parameter"),
        criterion_name(fit, search$select),
        count_of(search$rows, "row"),
        if (isTRUE(search$converged)) "converged" else "stopped short of converging",
        count_of(search$evaluations, "evaluation")
      )
    },
    if (isTRUE(search$at_bound > 0)) {
      paste(count_of(search$at_bound, "parameter"), "ended at a limit of the search.")
    },
    if (isTRUE(tuning$estimated)) describe_lambda_search(tuning)
  )
  if (is.null(sentences)) "Nothing was estimated." else paste(sentences, collapse = " ")
}

describe_lambda_search <- function(tuning) {
  ends <- sum(tuning$at_bound)
  place <- if (ends == 0L) {
    "is the best in its range"
  } else if (length(tuning$at_bound) == 1L) {
    "is at the end of its range"
  } else {
    paste("is at the end of its range for", count_of(ends, "response"))
  }
  paste0("Lambda ", place, ".")
}
