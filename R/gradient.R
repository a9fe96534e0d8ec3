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
  family <- fit_family(fit)
  latents <- family$latents(outputs)
  slopes <- latent_gradients(fit, state, rows, variables, latents, run)
  delayedAssign("values", family$linkinv(predict_rows(fit, state, rows, run)))
  lapply(outputs, function(k) {
    chain <- function(j) family$jacobian(values, k, j) * slopes[[match(j, latents)]]
    Reduce(`+`, lapply(family$latents(k), chain))
  })
}

# The same for the latent functions that `responses` numbers.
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
