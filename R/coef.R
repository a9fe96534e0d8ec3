#' Coefficients of a kernel model
#'
#' @param object A fit from [kernridge()].
#' @param type A string:
#'   * `"dual"`: \eqn{a}, for each training row, or for each centre of a Nystrom fit. Where the
#'     kernel matrix is singular at `lambda = 0`, they are those of its pseudoinverse.
#'   * `"fixed"`: \eqn{b}, for the intercept and the `fixed` terms, with `NA` for aliased ones. The
#'     intercept goes with the kernel as fitted, so with centred predictors.
#'   * `"primal"`: \eqn{b}, then a coefficient for each of the kernel's explicit features. For
#'     linear kernels they are in the columns' own units, as [lm()] gives them. This is the
#'     default for a primal fit to shards, which has no rows for dual coefficients.
#' @param parm A character or integer vector: the fixed terms to give intervals for. The default
#'   is all.
#' @param level A number between 0 and 1: the intervals' coverage.
#' @param ... Must be empty.
#' @return `coef()` gives a named vector, or a matrix with a column for each response or class.
#'   `vcov()` and `confint()` give matrices for the fixed terms, with a third dimension for several
#'   responses. They need a classifier to have two classes.
#' @examples
#' fit <- kernridge(mpg ~ wt + hp, mtcars, kernel = kernel_rbf(), fixed = ~am)
#' coef(fit, type = "fixed")
#' confint(fit, "am")
#' @export
coef.kernridge <- function(object, type = c("dual", "primal", "fixed"), ...) {
  check_no_dots(...)
  if (missing(type) && is_sharded(object) && object$solver == "primal") {
    type <- "primal"
  }
  type <- check_choice(type, c("dual", "primal", "fixed"))
  values <- with_fit(object, function(state, run) {
    switch(
      type,
      dual = dual_coefficients(object, state, run),
      primal = primal_coefficients(object, state, run),
      fixed = fixed_coefficients(object, state)
    )
  })
  columns <- if (ncol(values) > 1L) output_names(object)
  present_rows(values, list(row_names = rownames(values)), columns)
}

#' @rdname coef.kernridge
#' @importFrom stats vcov
#' @export
vcov.kernridge <- function(object, ...) {
  check_no_dots(...)
  with_fit(object, function(state, run) {
    for_each_response(object, function(j) {
      fixed_covariance(object, state, j, run) * object$units$spread[[j]]^2
    })
  })
}

#' @rdname coef.kernridge
#' @importFrom stats confint
#' @export
confint.kernridge <- function(object, parm = NULL, level = 0.95, ...) {
  check_no_dots(...)
  check_number(level, 0, 1, exclusive = TRUE)
  with_fit(object, function(state, run) {
    estimates <- fixed_coefficients(object, state)
    names <- rownames(estimates)
    parm <- parm %||% seq_along(names)
    chosen <- if (is.character(parm)) match(parm, names) else seq_along(names)[parm]
    if (anyNA(chosen)) {
      abort("{.arg parm} must be among the fixed terms: {.field {names}}.")
    }
    tails <- c(1 - level, 1 + level) / 2
    df <- output_df(object, state, seq_len(ncol(estimates)), run)
    for_each_response(object, function(j) {
      errors <- fixed_errors(object, state, j, run) * object$units$spread[[j]]
      limits <- estimates[, j] + outer(errors, stats::qt(tails, df[[j]]))
      dimnames(limits) <- list(names, paste(format(100 * tails, trim = TRUE, digits = 3), "%"))
      limits[chosen, , drop = FALSE]
    })
  })
}

in_response_units <- function(values, fit) values * by_column(fit$units$spread, nrow(values))

dual_coefficients <- function(fit, state, run) {
  model <- fit$model
  if (fit$solver == "nystrom") {
    return(in_response_units(model$coefficients, fit))
  }
  check_has_rows(fit, "coef(type = \"dual\") of a primal fit")
  a <- if (is_classifier(fit)) {
    dual_from_probabilities(fit)
  } else if (model$form == "dual") {
    model$coefficients
  } else {
    dual_from_features(fit, state, run)
  }
  a <- in_response_units(for_all_rows(a, fit), fit)
  rownames(a) <- fit$design$row_names
  a
}

# At the minimum, lambda a = w (y - p).
dual_from_probabilities <- function(fit) {
  if (fit$lambda == 0) {
    abort(c(
      "A classifier has no unique dual coefficients at {.code lambda = 0}.",
      i = "Use {.code type = \"primal\"}."
    ))
  }
  errors <- class_indicators(fit$observed, fit$classes) - link_probabilities(fit$fitted)
  a <- (fit$weights %||% 1) * on_scale(errors, "link", fit) / fit$lambda
  a[is_counted(fit), , drop = FALSE]
}

# a = W r / lambda, where the residuals r are more than rounding. Otherwise, the a of least
# weighted norm that gives the features' coefficients.
dual_from_features <- function(fit, state, run) {
  model <- fit$model
  problem <- state$problem
  residuals <- problem$y - model_values(model, state$plan, state$anchors, problem, run)
  a <- problem$weights * residuals / by_column(model$lambda, nrow(residuals))
  for (j in which(model$lambda == 0 | colMeans(residuals^2) < 1e-16)) {
    root <- shared_posterior(fit, state, "given", model$lambda[[j]], run)$root
    direction <- root %*% crossprod(root, model$beta[, j])
    a[, j] <- problem$weights *
      map_rows(problem, chunk_size(nrow(root), run), function(chunk) {
        times(features_beyond_basis(model, state$plan, chunk, run), direction, run)
      })
  }
  a
}

# The fixed coefficients are linear in those of the basis and of the features: they are the
# model's values on rows with these `basis` and `features`.
fixed_functionals <- function(fit, state) {
  map <- fit$units$fixed
  model <- fit$model
  p <- length(map$center)
  unit_rows <- diag(p)
  features <- matrix(0, p, nrow(model$coefficients))
  if (fit$blueprint$intercept) {
    unit_rows[1L, -1L] <- -map$center[-1L]
    if (model$form == "primal") features[1L, ] <- -model$features$shift
  }
  basis <- unit_rows %*% map$rotation
  list(
    basis = basis,
    features = features,
    aliased = !seq_len(p) %in% map$kept,
    names = colnames(state$rows$fixed)
  )
}

fixed_coefficients <- function(fit, state) {
  rows <- fixed_functionals(fit, state)
  values <- rows$basis %*% fit$model$basis_coefficients + rows$features %*% fit$model$coefficients
  values <- in_response_units(values, fit)
  if (fit$blueprint$intercept) {
    values[1L, ] <- values[1L, ] + fit$units$center
  }
  values[rows$aliased, ] <- NA
  rownames(values) <- rows$names
  values
}

# The covariance of the fixed coefficients, each divided by its one of `sizes`.
fixed_covariance <- function(fit, state, response, run, sizes = 1) {
  rows <- fixed_functionals(fit, state)
  rows$basis <- rows$basis / sizes
  rows$features <- rows$features / sizes
  values <- fit_posterior(fit)$fixed(fit, state, rows$features, rows$basis, response, run)
  values[rows$aliased, ] <- values[, rows$aliased] <- NA
  dimnames(values) <- list(rows$names, rows$names)
  values
}

# A standard error can be in range where its square is not.
fixed_errors <- function(fit, state, response, run) {
  sizes <- pmax(rowSums(abs(fixed_functionals(fit, state)$basis)), .Machine$double.xmin)
  sizes * sqrt(diag(fixed_covariance(fit, state, response, run, sizes)))
}
