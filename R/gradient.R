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
  features <- if (fit$model$form == "primal") nrow(fit$model$coefficients)
  size <- chunk_size(max(ncol(rows$x) * length(responses), features), run)
  for (index in if (n > 0L) row_runs(n, size)) {
    chunk <- if (length(index) == n) rows else take_variable_rows(rows, index)
    gradients[index, , ] <- chunk_gradients(fit, state, chunk, variables, responses, run)
  }
  if (anyNA(gradients)) {
    abort_overflow()
  }
  gradients
}

chunk_gradients <- function(fit, state, rows, variables, responses, run) {
  direct <- !is.na(variables$direct)
  tangents <- lapply(which(!direct), function(v) variable_tangent(fit, rows$values, variables[v, ]))
  wanted <- c(variables$direct[direct], unlist(lapply(tangents, `[[`, "columns")))
  slopes <- column_gradients(fit$model, state, rows$x, wanted, responses, run)
  spread <- rep_len(fit$units$spread, ncol(fit$model$coefficients))
  unlist(Map(
    function(slopes, j) {
      along <- function(tangent) {
        own <- rowSums(slopes[, tangent$columns, drop = FALSE] * tangent$x) +
          drop(tangent$basis %*% fit$model$basis_coefficients[, j])
        own * spread[[j]] + (tangent$offset %||% 0)
      }
      gradient <- matrix(0, nrow(slopes), length(direct))
      gradient[, direct] <- slopes[, variables$direct[direct]] * spread[[j]]
      gradient[, !direct] <- vapply(tangents, along, numeric(nrow(slopes)))
      gradient
    },
    slopes,
    responses
  ))
}
