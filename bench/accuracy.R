# The default call against the peers on real data, a table for each group of the sets.

report_accuracy <- function(task) {
  groups <- list(regression = regression_sets, classification = classification_sets)[[task]]
  report <- match.fun(paste0("report_", task))
  for (group in names(groups)) {
    definitions <- groups[[group]][is_selected(names(groups[[group]]))]
    sets <- Map(scored_set, task, names(definitions), definitions)
    sets <- Map(add_our_scores, task, names(definitions), sets)
    names(sets) <- names(definitions)
    if (length(sets) > 0) report(paste0(task, ", ", sub("_", "-", group), " sets"), sets)
  }
}

# Scores that we lack are NA, so that a failed set can't improve a summary.
add_our_scores <- function(task, name, set) {
  set$ours <- c(rmse = NA, coverage = NA, accuracy = NA, log_loss = NA, seconds = NA)
  if (!getOption("bench.peers_only")) {
    arguments <- list(task = task, models = "kernridge", data = set$data, test = set$test)
    scores <- or_report_failure(name, call_engine("ours", "score_models", arguments))
    if (is.matrix(scores)) set$ours[colnames(scores)] <- scores
  }
  set
}

dimensions <- function(set) paste(count(nrow(set$data)), "x", count(ncol(set$data) - 1))

figures <- function(x) sapply(x, figure)

report_regression <- function(title, sets) {
  our <- function(score) sapply(sets, function(set) set$ours[[score]])
  errors <- cbind(kernridge = our("rmse"), t(sapply(sets, `[[`, "peers")))
  ratios <- errors / apply(errors[, -1, drop = FALSE], 1, min)
  coverage <- 100 * our("coverage")
  print_header(title, "Test RMSE", "Size", colnames(errors), "Over best", "Coverage %", "Fit")
  for (i in seq_along(sets)) {
    print_row(
      names(sets)[i], dimensions(sets[[i]]), figures(errors[i, ]),
      figures(c(ratios[i, 1], coverage[i])), duration(our("seconds")[i])
    )
  }
  scores <- exp(colMeans(log(ratios)))
  print_row("Geometric mean over best", "", figures(scores), "", "", "")
  if (anyNA(scores)) {
    return(invisible())
  }
  worst <- max(ratios[, 1])
  pooled <- stats::weighted.mean(coverage, sapply(sets, function(set) length(unlist(set$test))))
  cat(
    "",
    paste("- Score", figure(scores[1]), verdict("against 0.98", scores[1] <= 0.98)),
    paste("- Worst ratio", figure(worst), verdict("against 1.2", worst <= 1.2)),
    paste(
      "- Pooled coverage of 95% prediction intervals", figure(pooled, "%"),
      verdict("against 92% to 98%", abs(pooled - 95) <= 3)
    ),
    paste(
      "- Lowest coverage", figure(min(coverage), "%"), verdict("against 88%", min(coverage) >= 88)
    ),
    sep = "\n"
  )
}

report_classification <- function(title, sets) {
  for (score in c("accuracy", "log_loss")) {
    values <- t(sapply(sets, function(set) c(kernridge = set$ours[[score]], set$peers[, score])))
    print_header(title, sub("_", " ", score), "Size", colnames(values))
    for (name in names(sets)) print_row(name, dimensions(sets[[name]]), figures(values[name, ]))
    print_row("Mean", "", figures(colMeans(values)))
  }
}
