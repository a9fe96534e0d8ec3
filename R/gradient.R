# Derivatives of the predictions in the raw numeric variables, in their own units.

predict_gradient <- function(object, newdata, fixed) {
  with_fit(object, function(state, run) {
    gradients <- row_gradients(object, state, newdata, fixed, run)
    present_gradients(gradients, object$blueprint$response)
  })
}

# An array of rows by variables by responses, for the complete rows of `newdata`, or the training
# rows. Its attribute "rows" is for present_rows().
row_gradients <- function(fit, state, newdata, fixed, run) {
  if (!is.null(state$table)) {
    abort("A precomputed kernel has no predictors to take derivatives in.")
  }
  variables <- list_variables(fit)
  variables <- variables[variables$kind == "numeric", ]
  if (nrow(variables) == 0L) {
    abort(c(
      "The model has no numeric predictors to take derivatives in.",
      i = "{.fn average_effects} gives contrasts between the levels of factors."
    ))
  }
  rows <- variable_rows(fit, state, newdata, fixed)
  responses <- seq_len(ncol(fit$model$coefficients))
  bytes <- 16 * as.double(nrow(rows$x)) * nrow(variables) * length(responses)
  check_memory(bytes, run, "The gradient", "Ask for fewer rows.")
  gradients <- variable_gradients(fit, state, rows, variables, responses, run)
  structure(gradients, rows = rows[names(rows) %in% c("complete", "n", "row_names", "na.action")])
}

# A matrix as users see it, or an array if there are several `responses` to name its slices.
present_gradients <- function(gradients, responses) {
  size <- dim(gradients)
  names <- colnames(gradients)
  flat <- matrix(gradients, size[[1L]], prod(size[-1L]))
  shown <- present_rows(flat, attr(gradients, "rows"), rep(names, size[[3L]]))
  if (size[[3L]] == 1L) {
    return(shown)
  }
  array(shown, c(nrow(shown), size[-1L]), list(rownames(shown), names, responses))
}

variable_gradients <- function(fit, state, rows, variables, responses, run) {
  n <- nrow(rows$x)
  gradients <- array(0, c(n, nrow(variables), length(responses)), list(NULL, variables$name, NULL))
  if (n == 0L) {
    return(gradients)
  }
  direct <- !is.na(variables$direct)
  tangents <- lapply(which(!direct), function(v) variable_tangent(fit, rows$values, variables[v, ]))
  wanted <- unique(c(variables$direct[direct], unlist(lapply(tangents, `[[`, "columns"))))
  slopes <- column_gradients(fit$model, state, rows$x, wanted, responses, run)
  spread <- rep_len(fit$units$spread, ncol(fit$model$coefficients))[responses]
  for (j in seq_along(responses)) {
    along <- function(tangent) {
      own <- rowSums(slopes[[j]][, match(tangent$columns, wanted), drop = FALSE] * tangent$x) +
        drop(tangent$basis %*% fit$model$basis_coefficients[, responses[[j]]])
      own * spread[[j]] + (tangent$offset %||% 0)
    }
    gradients[, direct, j] <- slopes[[j]][, match(variables$direct[direct], wanted)] * spread[[j]]
    gradients[, !direct, j] <- vapply(tangents, along, numeric(n))
  }
  if (anyNA(gradients)) {
    abort_overflow()
  }
  gradients
}
