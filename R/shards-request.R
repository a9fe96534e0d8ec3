# The user's call, in a form that can be sent to workers and applied to any shard's columns. Here
# `weights`, `subset` and `folds` are parts too, so their transforms are agreed as well.

model_parts <- c("y", "fixed", "x")

# Before the columns are known, a variable this large is taken for a namesake of one, and not sent.
max_surveyed_constant_bytes <- 2^20

new_shard_request <- function(formula, exprs, caller, na_action, fixed, intercept, ids) {
  check_formulas(formula, fixed)
  if (!is.null(intercept)) {
    check_flag(intercept)
  }
  scope <- formula_environment(formula, caller)
  list(
    formula = formula,
    fixed = fixed,
    exprs = exprs[lengths(exprs) > 0L],
    caller = caller,
    envs = list(
      y = scope,
      x = scope,
      fixed = if (!is.null(fixed)) formula_environment(fixed, caller)
    ),
    na_action = as_na_action(na_action),
    intercept = intercept,
    ids = ids
  )
}

# As in evaluate_extra(), the formula's environment comes before the caller's.
extras_environment <- function(request) {
  calls <- Filter(is.call, request$exprs)
  found <- capture_environment(calls, request$envs$x, NULL, list())
  capture_environment(calls, request$caller, NULL, as.list(found, all.names = TRUE))
}

# The request without its environments, which may hold anything.
portable_request <- function(request) {
  extras <- extras_environment(request)
  request$envs <- list(
    y = small_constants(request$formula[[2L]], request$envs$y),
    x = small_constants(request$formula[[3L]], request$envs$x),
    fixed = if (!is.null(request$fixed)) small_constants(request$fixed[[2L]], request$envs$fixed),
    extras = extras
  )
  for (name in c("formula", if (!is.null(request$fixed)) "fixed")) {
    environment(request[[name]]) <- globalenv()
  }
  request$exprs <- Filter(is.language, request$exprs)
  request$caller <- NULL
  request$na_action <- detach_value(request$na_action)
  request
}

small_constants <- function(side, env) {
  names <- all.vars(side)
  sizes <- vapply(names, function(name) utils::object.size(find_variable(name, env)), 0)
  large <- names[sizes > max_surveyed_constant_bytes]
  blanks <- stats::setNames(vector("list", length(large)), large)
  capture_environment(formula_calls(side), env, NULL, blanks)
}

# The transforms on one side of a formula. A long sum is walked without recursion.
formula_calls <- function(side) {
  calls <- list()
  pending <- list(side)
  while (length(pending) > 0L) {
    pending <- Filter(is.call, pending)
    is_operator <- vapply(pending, call_name, "") %in% formula_operators
    calls <- c(calls, pending[!is_operator])
    pending <- unlist(lapply(pending[is_operator], function(call) as.list(call)[-1L]))
  }
  calls
}

# The specification of each part, with its `env`, for data with these column names.
shard_specs <- function(request, names) {
  data <- stats::setNames(vector("list", length(names)), names)
  response <- request$formula[[2L]]
  folds <- request$exprs$folds
  not_in_dot <- outside_dot(response, folds, request$envs$y)
  specs <- list(y = specify_response(response, request$envs$y))
  if (!is.null(request$fixed)) {
    specs$fixed <- parse_formula(request$fixed, data, not_in_dot, request$envs$fixed)
    not_in_dot <- c(not_in_dot, spec_columns(specs["fixed"], names))
  }
  specs$x <- parse_formula(request$formula, data, not_in_dot, request$envs$x)
  by_row <- Filter(function(expr) length(call_columns(list(expr), names)) > 0L, request$exprs)
  specs <- c(specs, lapply(by_row, specify_response, request$envs$extras))
  for (part in names(specs)) {
    specs[[part]]$env <- request$envs[[if (part %in% model_parts) part else "extras"]]
  }
  specs
}

call_columns <- function(calls, names) {
  intersect(as.character(unlist(lapply(calls, function(call) free_names(call)$variables))), names)
}

spec_columns <- function(specs, names) {
  bare <- unlist(lapply(specs, `[[`, "names"), use.names = FALSE)
  absent <- setdiff(bare, names)
  if (length(absent) > 0L) {
    abort(c(
      "It has no column named {.field {utils::head(absent, 10L)}}.",
      i = "It has {.field {as_utf8(utils::head(names, 20L))}}."
    ))
  }
  columns <- unique(c(bare, call_columns(unlist(lapply(specs, `[[`, "calls")), names)))
  check_unambiguous(columns, names, "shard")
  columns
}
