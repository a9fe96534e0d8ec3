#' The formula and data of a fit
#'
#' These work as they do for [lm()]. A fit to [kernridge_shards()] keeps only a sample of its rows,
#' so it has no `model.frame()`, `model.matrix()` or `weights()`.
#'
#' @param object,x,formula A fit from [kernridge()].
#' @param formula. A formula: the changes to make, as in [update.formula()].
#' @param evaluate `TRUE` or `FALSE`: whether to fit the new call, or return it.
#' @param ... For `update()`, arguments of [kernridge()] to change; `NULL` removes one. Others
#'   ignore it, except `model.frame()` and `model.matrix()`, where it must be empty.
#' @return `update()` gives a fit, estimated afresh. `model.frame()` gives a data frame of the rows
#'   in use: the response, the variables of the formula and of `fixed`, and any `(weights)`.
#'   `model.matrix()` gives the matrix that [lm()] would make of the formula, followed by any
#'   `fixed` terms. The kernel reads its own coding of factors, with a column for every level.
#' @examples
#' fit <- kernridge(mpg ~ wt + log(hp), mtcars, kernel = kernel_rbf())
#' head(model.frame(fit))
#' update(fit, . ~ . - wt, lambda = 0.1)
#' @importFrom stats update
#' @export
update.kernridge <- function(
  object,
  formula., # nolint: object_name_linter.
  ...,
  evaluate = TRUE
) {
  check_flag(evaluate)
  call <- object$call
  if (!missing(formula.)) {
    call$formula <- updated_formula(formula(object), formula.)
  }
  changes <- match.call(expand.dots = FALSE)$...
  if (sum(nzchar(names(changes))) < length(changes)) {
    abort("Name each argument that {.fn update} is to change.")
  }
  for (name in names(changes)) {
    argument <- match_argument(name, names(call))
    if (!is.null(changes[[name]]) || argument %in% names(call)) call[[argument]] <- changes[[name]]
  }
  if (!evaluate) {
    return(call)
  }
  check_no_placeholders(call)
  if (!exists("kernridge", parent.frame(), mode = "function")) {
    call[[1L]] <- quote(kernridge::kernridge)
  }
  eval(call, parent.frame())
}

check_no_placeholders <- function(call) {
  for (name in names(call)[-1L]) {
    if (identical(call[[name]], placeholder(name))) {
      abort(c(
        "The fit's call does not hold {.arg {name}}, which was passed as a value.",
        i = "Give {.arg {name}} to {.fn update} again."
      ))
    }
  }
}

# A unique abbreviation means the argument that is already in the call.
match_argument <- function(name, existing) {
  known <- union(names(formals(kernridge.formula)), names(formals(kernridge.default)))
  position <- if (name %in% known) NA else pmatch(name, existing)
  if (is.na(position)) name else existing[[position]]
}

# update.formula() can't simplify a formula that keeps its `.`, so that one is only substituted.
updated_formula <- function(old, changes) {
  changes <- try_quietly(stats::as.formula(changes)) %||%
    abort("{.arg formula.} must be a formula, such as {.code . ~ . - x}. Name other arguments.")
  if (!"." %in% all.vars(old[[3L]])) {
    return(stats::update.formula(old, changes))
  }
  if (length(changes) == 3L) {
    old[[2L]] <- do.call(substitute, list(changes[[2L]], list(. = old[[2L]])))
  }
  old[[3L]] <- replace_dot(changes[[length(changes)]], old[[3L]])
  old
}

#' @rdname update.kernridge
#' @importFrom stats formula
#' @export
formula.kernridge <- function(x, ...) {
  spelt_formula(x$blueprint, max_dot_in_formula) %||%
    abort("This model was fitted to {.arg x} and {.arg y}, so it has no formula.")
}

#' @rdname update.kernridge
#' @importFrom stats terms
#' @export
terms.kernridge <- function(x, ...) {
  spelt <- spelt_formula(x$blueprint, max_dot_in_terms) %||% formula(x)
  terms <- formula_terms(spelt, allowDotAsName = TRUE)
  predvars <- attr(terms, "variables")
  labels <- vapply(as.list(predvars), deparse_label, "")
  for (part in x$blueprint$parts[c("y", "x")]) {
    for (transform in part$reader$transforms) {
      for (i in which(labels == transform$label)) predvars[[i]] <- transform$call
    }
  }
  structure(terms, predvars = predvars)
}

#' @rdname update.kernridge
#' @importFrom stats model.frame
#' @export
model.frame.kernridge <- function(formula, ...) {
  check_no_dots(...)
  fit <- check_has_rows(formula, "`model.frame()`")
  design <- fit$design
  parts <- fit$blueprint$parts
  variables <- lapply(intersect(c("x", "fixed"), names(parts)), function(name) {
    part_variables(list(values = design$model[[name]], reader = parts[[name]]$reader))
  })
  response <- list(if (NCOL(design$y) == 1L) drop(design$y) else design$y)
  names(response) <- variable_label(fit$blueprint$formula[[2L]] %||% quote(y))
  columns <- c(response, unlist(variables, recursive = FALSE))
  if (!is.null(fit$weights)) columns <- c(columns, list(`(weights)` = fit$weights))
  frame <- new_data_frame(columns[!duplicated(names(columns))], design$model$n)
  if (!is.null(design$row_names)) {
    row.names(frame) <- make.unique(as.character(design$row_names))
  }
  attr(frame, "terms") <- if (!is.null(fit$blueprint$formula)) terms(fit)
  attr(frame, "na.action") <- fit$na.action # nolint: object_name_linter.
  frame
}

#' @rdname update.kernridge
#' @importFrom stats model.matrix
#' @export
model.matrix.kernridge <- function(object, ...) {
  check_no_dots(...)
  fit <- check_fit(check_has_rows(object, "`model.matrix()`"))
  model <- fit$design$model
  x <- if (isTRUE(fit$blueprint$parts$x$reader$matrix)) {
    columns <- `colnames<-`(model$x[[1L]], fit$blueprint$predictors)
    if (fit$blueprint$intercept) cbind(`(Intercept)` = 1, columns) else columns
  } else {
    lm_matrix(fit$blueprint, model)
  }
  if (fit$blueprint$has_fixed) {
    fixed <- encode_model(fit$blueprint, model)$fixed
    x <- cbind(x, fixed[, !colnames(fixed) %in% colnames(x), drop = FALSE])
  }
  rownames(x) <- fit$design$row_names %||% seq_len(model$n)
  x
}

lm_matrix <- function(blueprint, model) {
  columns <- if (is.null(blueprint$formula)) blueprint$parts$x$reader$inputs else blueprint$dot
  terms <- stats::delete.response(formula_terms(expand_dot(blueprint$formula %||% ~., columns)))
  attr(terms, "intercept") <- as.integer(blueprint$intercept)
  variables <- as.list(attr(terms, "variables"))[-1L]
  labels <- vapply(variables, variable_label, "")
  frame <- lapply(model$x[match_text(labels, names(model$x))], function(x) {
    if (!is.factor(x) && !is.character(x)) {
      return(unclass(x) %||% numeric(model$n)) # The fit lacks the variables that `-` removes.
    }
    levels <- if (is.factor(x)) observed_levels(x) else collate(observed_levels(x))
    contrast_factor(x, levels, lm_contrasts(x, levels))
  })
  names(frame) <- vapply(variables, deparse1, "")
  frame <- structure(new_data_frame(frame, model$n), terms = terms)
  explain_errors(stats::model.matrix(terms, frame), "Can't make the model matrix.")
}

variable_label <- function(x) if (is.name(x)) as.character(x) else deparse_label(x)

#' @rdname update.kernridge
#' @importFrom stats weights
#' @export
weights.kernridge <- function(object, ...) {
  if (!is.null(object$weights)) {
    stats::napredict(object$na.action, check_has_rows(object, "`weights()`")$weights)
  }
}
