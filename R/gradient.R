# Derivatives of the outputs (see effects-sums.R) in the raw numeric variables, in their own units.

# A matrix of rows by variables, or an array with a slice for each response or level.
predict_gradient <- function(fit, newdata, fixed) {
  with_fit(fit, function(state, run) {
    variables <- choose_variables(fit, state, NULL)
    variables <- variables[variables$kind == "numeric", ]
    if (nrow(variables) == 0L) {
      abort(c(
        "The model has no numeric predictors to take derivatives in.",
        i = "{.fn average_effects} gives contrasts between the levels of factors."
      ))
    }
    rows <- variable_rows(fit, state, newdata, fixed)
    outputs <- choose_outputs(fit, NULL)
    bytes <- 16 * as.double(nrow(rows$x)) * nrow(variables) * length(outputs)
    check_memory(bytes, run, "The gradient", "Ask for fewer rows.")
    slices <- output_gradients(fit, state, rows, variables, outputs, run)
    names(slices) <- output_names(fit)[outputs]
    if (length(fit$classes) > 2L) {
      # Levels that no training row had keep their probability of zero.
      found <- match(levels(fit$observed), fit$classes, length(slices) + 1L)
      slices <- stats::setNames(c(slices, list(0 * slices[[1L]]))[found], levels(fit$observed))
    }
    present_slices(slices, rows)
  })
}

# For each of the `outputs`, a matrix of rows by variables.
output_gradients <- function(fit, state, rows, variables, outputs, run) {
  if (!is_classifier(fit)) {
    return(latent_gradients(fit, state, rows, variables, outputs, run))
  }
  slopes <- latent_gradients(fit, state, rows, variables, seq_len(ncol(fit$fitted)), run)
  p <- link_probabilities(predict_rows(fit, state, rows, run))
  if (length(slopes) == 1L) {
    return(lapply(c(-1, 1)[outputs], `*`, slopes[[1L]] * p[, 1L] * p[, 2L]))
  }
  average <- Reduce(`+`, lapply(seq_along(slopes), function(k) p[, k] * slopes[[k]]))
  lapply(outputs, function(k) p[, k] * (slopes[[k]] - average))
}

# The same for the `responses` of a regression, or the latent functions of a classifier.
latent_gradients <- function(fit, state, rows, variables, responses, run) {
  n <- nrow(rows$x)
  gradient <- matrix(0, n, nrow(variables), dimnames = list(NULL, variables$name))
  if (n == 0L) {
    return(rep(list(gradient), length(responses)))
  }
  direct <- !is.na(variables$direct)
  tangents <- lapply(which(!direct), function(v) variable_tangent(fit, rows$values, variables[v, ]))
  wanted <- unique(c(variables$direct[direct], unlist(lapply(tangents, `[[`, "columns"))))
  in_variables <- function(slopes, j) {
    spread <- fit$units$spread[[j]]
    along <- function(tangent) {
      own <- rowSums(slopes[, match(tangent$columns, wanted), drop = FALSE] * tangent$x) +
        drop(tangent$basis %*% fit$model$basis_coefficients[, j])
      own * spread + (tangent$offset %||% 0)
    }
    gradient[, direct] <- slopes[, match(variables$direct[direct], wanted)] * spread
    gradient[, !direct] <- vapply(tangents, along, numeric(n))
    if (anyNA(gradient)) abort_overflow() else gradient
  }
  Map(in_variables, column_gradients(fit$model, state, rows$x, wanted, responses, run), responses)
}
