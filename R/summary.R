#' Summarise a kernel model
#'
#' Reports how well the model fits, how its tuning ended, which predictors matter and what they do.
#'
#' A predictor's relevance is the root mean square change in the prediction when a row takes that
#' predictor's value from another row, divided by the root of 2. It is in the response's units, and
#' for a straight line it is the size of the slope times the predictor's standard deviation. It is
#' estimated from at most 1,000 pairs of rows, and beyond 100 predictors from the gradient.
#'
#' The summary of a large fit stays quick by using a fixed sample of rows, the 20 most relevant of
#' over 30 variables, and the first 4 responses. It says what it leaves out, and
#' [average_effects()] gives the rest.
#'
#' @param object A fit from [kernridge()].
#' @param level A number between 0 and 1: the intervals' coverage.
#' @param responses A character or integer vector: the responses to report.
#' @param effects `TRUE` or `FALSE`: whether to compute relevance and average effects.
#' @param x A summary.
#' @param digits A whole number of significant digits.
#' @param ... Must be empty.
#' @return A list of class `summary.kernridge`:
#'   * `edf`, `df.residual`, `sigma`, `r.squared`, `loo.rmse`, `loo.r.squared` and `gcv`, each with
#'     a value for each response. Leave-one-out errors hold the kernel and lambda as they are.
#'   * `fixed` and `effects`: data frames of the unpenalised terms, and of [average_effects()].
#'   * `relevance`: a named vector, or a matrix with a column for each response.
#'   * `description`, `search` and `notes`: text on the model, on how its tuning ended, and on what
#'     the summary leaves out.
#' @examples
#' summary(kernridge(mpg ~ wt + hp + factor(cyl), mtcars, fixed = ~am))
#' @export
summary.kernridge <- function(object, level = 0.95, responses = NULL, effects = TRUE, ...) {
  check_no_dots(...)
  result <- new_summary(object, level, responses, effects, function(state, outputs, run) {
    errors <- summarise_errors(object, state, outputs, run)
    c(errors, list(fixed = fixed_table(object, state, outputs, level, run)))
  })
  structure(result, class = "summary.kernridge")
}

# What all summaries have, with the parts that measure(state, outputs, run) gives.
new_summary <- function(fit, level, responses, effects, measure) {
  check_number(level, 0, 1, exclusive = TRUE)
  check_flag(effects)
  all <- choose_outputs(check_fit(fit), responses)
  family <- fit_family(fit)
  outputs <- if (is.null(responses)) utils::head(all, max_summary_responses) else all
  hidden <- if (length(outputs) < length(all) && (effects || !family$joint)) {
    sprintf(
      "Only the first %d of %s %s are shown; `responses` chooses others.",
      length(outputs),
      format_count(length(all)),
      paste0(family$noun, if (family$joint) "' effects")
    )
  }
  result <- with_fit(fit, function(state, run) {
    c(
      list(description = describe_fit(fit), search = describe_search(fit), level = level),
      list(responses = output_names(fit)[outputs], notes = hidden),
      measure(state, outputs, run),
      if (effects && is.null(state$table)) summarise_effects(fit, state, outputs, level, run)
    )
  })
  is_note <- names(result) == "notes"
  c(result[!is_note], list(notes = as.character(unlist(result[is_note]))))
}

max_summary_responses <- 4L
max_summary_variables <- 30L
leading_variables <- 20L

summarise_errors <- function(fit, state, responses, run) {
  scales <- noise_summary(fit, state, run, responses)
  held_out <- held_out_sample(fit, state, responses, run)
  weights <- held_out$weights
  y <- fit$design$y[held_out$rows, responses, drop = FALSE]
  spread <- fit$units$spread[responses]
  # In the problem's units, where squares neither overflow nor vanish.
  mean_squares <- function(errors) {
    squares <- weights * (errors / by_column(spread, nrow(errors)))^2
    colSums(squares, na.rm = TRUE) / colSums(weights * !is.na(errors))
  }
  center <- if (fit$blueprint$intercept) colSums(weights * y) / sum(weights) else 0
  total <- mean_squares(y - by_column(center, nrow(y)))
  total[total < 1e-28] <- NaN
  loo <- mean_squares(held_out$errors)
  values <- list(
    edf = scales$n - scales$df,
    df.residual = scales$df,
    sigma = scales$sigma,
    r.squared = 1 - mean_squares(y - fit$fitted[held_out$rows, responses, drop = FALSE]) / total,
    loo.rmse = sqrt(loo) * spread,
    loo.r.squared = 1 - loo / total,
    gcv = scales$n * scales$sigma^2 / scales$df
  )
  undefined <- sum(is.na(held_out$errors[, 1L]))
  notes <- c(
    describe_repeats(fit, scales$n[[1L]]),
    describe_sample(fit, nrow(y), "Leave-one-out error and R squared are"),
    if (undefined > 0L) {
      paste("Leave-one-out error omits", count_of(undefined, "row"), "that no others can predict.")
    }
  )
  c(lapply(values, stats::setNames, names(fit$lambda)[responses]), list(notes = notes))
}

describe_repeats <- function(fit, observations) {
  if (observations != fit$n) {
    paste0(
      "The ", count_of(fit$n, "row"), " count as ", count_of(round(observations), "observation"),
      "; see help(\"kernridge-repeats\")."
    )
  }
}

# Leave-one-out `errors` in the responses' units, for all `rows` of the design that count or, where
# each costs a product with a large matrix, for a sample of them.
held_out_sample <- function(fit, state, responses, run) {
  problem <- state$problem
  own <- posterior(fit, state, responses[[1L]], run, pooled = TRUE)
  most <- max(2000, signif(2e10 / own$form$row_cost(own), 1L))
  index <- private_rows(nrow(problem$x), most)
  errors <- row_diagnostics(fit, state, run, responses, index)$loo
  first <- state_repeats(state)$first
  copies <- if (copies_matter(fit, state, run)) tabulate(first)[first] else 1
  list(
    errors = errors * by_column(fit$units$spread[responses], length(index)),
    rows = seq_len(nrow(fit$design$y))[is_counted(fit)][index],
    weights = (problem$weights / copies)[index]
  )
}

fixed_table <- function(fit, state, responses, level, run) {
  estimates <- fixed_coefficients(fit, state)
  errors <- lapply(responses[nrow(estimates) > 0L], function(j) {
    fixed_errors(fit, state, j, run) * fit$units$spread[[j]]
  })
  outputs <- fit_family(fit)$reported[responses] # the one that each latent function stands for
  table <- data.frame(
    response = rep(outputs, each = nrow(estimates)),
    term = rep(as.character(rownames(estimates)), length(responses)),
    estimate = as.double(estimates[, responses]),
    std.error = as.double(unlist(errors))
  )
  add_inference(table, fit, state, list(outputs = outputs, level = level), run)
}

summarise_effects <- function(fit, state, outputs, level, run) {
  relevance <- output_relevance(fit, outputs)
  if (is.null(relevance) && length(fit$blueprint$predictors) > 0L) {
    return(list(
      notes = paste(
        "There are too many predictors to compare quickly, so relevance and effects are left out.",
        "See average_effects(variables = )."
      )
    ))
  }
  known <- choose_variables(fit, state, NULL)
  count <- if (nrow(known) > max_summary_variables) leading_variables else nrow(known)
  request <- list(outputs = outputs, level = level, strict = FALSE)
  variables <- most_relevant(fit, known, count, outputs, relevance)
  result <- estimate_effects(fit, state, variables, request, run)
  list(
    relevance = if (length(fit$lambda) > 1L) relevance else named_column(relevance),
    effects = result$table,
    notes = c(describe_leading(count, nrow(known)), result$notes)
  )
}

named_column <- function(x) if (!is.null(x)) stats::setNames(x[, 1L], rownames(x))
