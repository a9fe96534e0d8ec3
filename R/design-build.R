# The design: what a solver needs from the user's data, and the blueprint that replays it.
# Each interface reads its parts (see design-read.R) and hands them to new_design().

# `extras` holds the unevaluated `weights`, `subset` and `folds`; `env` is the caller's frame.
design_from_formula <- function(formula, data = NULL, extras = NULL, env = parent.frame(),
                                na.action = NULL, # nolint: object_name_linter.
                                fixed = NULL, intercept = NULL, ids = NULL) {
  check_formulas(formula, fixed)
  scope <- formula_environment(formula, env)
  fixed_scope <- if (!is.null(fixed)) formula_environment(fixed, env)
  if (is.environment(data)) {
    scope <- fixed_scope <- data
    data <- if ("." %in% c(all.vars(formula), all.vars(fixed))) as.list(data, sorted = TRUE)
  }
  data <- as_model_data(data)
  row_names <- input_row_names(data)
  data <- as_variables(data)
  not_in_dot <- outside_dot(formula[[2L]], extras$folds, scope)

  parts <- list(y = read_part(specify_response(formula[[2L]], scope), data, scope))
  n <- parts$y$n
  if (!is.null(fixed)) {
    spec <- parse_formula(fixed, data, not_in_dot, fixed_scope)
    parts$fixed <- read_part(spec, data, fixed_scope, n)
    not_in_dot <- c(not_in_dot, parts$fixed$reader$inputs)
  }
  parts$x <- read_part(parse_formula(formula, data, not_in_dot, scope), data, scope, n)

  for (name in names(extras)) {
    extras[name] <- list(evaluate_extra(extras[[name]], name, data, scope, env))
  }
  if (is.null(data)) row_names <- input_row_names(parts$y$values[[1L]])
  if (length(row_names) != n) row_names <- NULL
  formula_design(parts, extras, row_names, na.action, intercept, ids)
}

# `intercept` is NULL unless the user gave it.
formula_design <- function(parts, extras, row_names, na_action, intercept, ids, n_total = NULL) {
  intercept <- resolve_intercept(intercept, parts)
  design <- new_design(parts, extras, row_names, na_action, intercept, ids, n_total)
  kept <- merge_environments(list(parts$y$reader$env, parts$x$reader$env))
  design$blueprint$formula <- `environment<-`(parts$x$spec$formula, kept)
  design$blueprint$dot <- parts$x$spec$dot
  design
}

# `extras` holds the values of `weights`, `subset` and `folds`.
design_from_xy <- function(x, y, extras = NULL,
                           na.action = NULL, # nolint: object_name_linter.
                           fixed = NULL, intercept = NULL, ids = NULL, n_total = NULL) {
  response <- response_column(y)
  parts <- list(y = new_part(response, specify_columns(names(response))))
  parts$x <- read_input(x, "x", parts$y$n, names(ids$levels))
  if (inherits(fixed, "formula")) {
    abort(c(
      "{.arg fixed} can be a formula only when the model is given as a formula.",
      i = "With {.arg x} and {.arg y}, pass a matrix, a vector or a data frame."
    ))
  }
  if (!is.null(fixed)) parts$fixed <- read_input(fixed, "fixed", parts$y$n)
  intercept <- resolve_intercept(intercept, parts)
  new_design(parts, extras, input_row_names(x), na.action, intercept, ids, n_total)
}

# Where the parts hold only some of the rows, `n_total` counts all of them.
new_design <- function(parts, extras, row_names, na_action, intercept, ids, n_total) {
  if (is.integer(row_names) && identical(row_names, seq_len(parts$y$n))) row_names <- NULL
  kept <- select_rows(parts, extras, row_names, na_action)
  parts <- kept$parts
  check_text_columns(parts, n_total %||% kept$n, ids)
  blueprint <- new_blueprint(parts, intercept, ids)
  model <- list(x = parts$x$values, fixed = parts$fixed$values, n = kept$n)
  encoded <- encode_model(blueprint, model, kept$finite)
  layout <- blueprint$parts$x$layout
  if (!isTRUE(parts$x$reader$matrix)) {
    copied <- if (length(layout$built) == 0L) layout$sources
    model$x <- private_columns(model$x, encoded$x, copied)
  }
  if (!is.null(model$fixed)) model$fixed <- private_columns(model$fixed)
  y <- encode_y(parts$y$values[[1L]], blueprint$parts$y$layout)
  c(
    encoded,
    private_columns(list(y = y, weights = kept$weights)),
    kept[c("folds", "row_names", "rows", "na.action")],
    list(model = model, blueprint = blueprint)
  )
}

# Copies that no later change to the user's data can reach. The columns of `encoded`, in order,
# already hold those that are `copied`.
private_columns <- function(columns, encoded = NULL, copied = NULL) {
  cpp_private_columns(columns, encoded, match(seq_along(columns), copied))
}

new_blueprint <- function(parts, intercept, ids) {
  store <- function(part, layout) {
    list(reader = part$reader, layout = layout, offsets = part$spec$offsets)
  }
  layout <- plan_layout(parts$x, intercept, penalised = TRUE, ids)
  # The description of the columns is kept once, at the top of the blueprint.
  replayed <- layout[!names(layout) %in% c("predictors", "predictor", "kind")]
  # A matrix may have 100,000 columns, each its own predictor, so their names are not repeated.
  whole <- isTRUE(parts$x$reader$matrix)
  if (whole) replayed <- list()
  stored <- list(x = store(parts$x, replayed), y = store(parts$y, plan_response(parts$y)))
  if (!is.null(ids)) stored$x$reader$id_slots <- id_slots(parts$x, ids)
  if (!is.null(parts$fixed)) {
    stored$fixed <- store(parts$fixed, plan_layout(parts$fixed, intercept, penalised = FALSE))
  }
  list(
    predictors = layout$predictors,
    predictor_variables = if (!whole) predictor_variables(parts$x, layout$predictors),
    column_names = if (!whole) layout$names,
    column_predictor = layout$predictor,
    column_kind = layout$kind,
    sparse = isTRUE(layout$sparse) || isTRUE(parts$x$reader$sparse),
    intercept = intercept,
    response = stored$y$layout$names,
    response_levels = stored$y$layout$levels,
    has_fixed = length(stored$fixed$layout$names) > 0L,
    has_offset = length(c(stored$x$offsets, stored$fixed$offsets)) > 0L,
    formula = NULL,
    parts = stored
  )
}

predictor_variables <- function(part, predictors) {
  terms <- part$spec$terms
  variables <- as.list(names(part$values)[first_slots(terms)])
  if (length(part$spec$calls) > 0L || any(lengths(terms) > 1L)) {
    reads <- c(as.list(part$spec$names), lapply(part$reader$transforms, `[[`, "reads"))
    derived <- lengths(terms) > 1L | first_slots(terms) > length(part$spec$names)
    variables[derived] <- lapply(terms[derived], function(term) {
      unique(as.character(unlist(reads[term])))
    })
  }
  names(variables) <- predictors
  variables
}

# The ids that no transform reads, which may come as text, a factor or numbers.
id_slots <- function(part, ids) {
  transformed <- unlist(lapply(part$reader$transforms, `[[`, "reads"))
  match_text(setdiff(names(ids$levels), transformed), names(part$values))
}

resolve_intercept <- function(given, parts) {
  in_formula <- !isFALSE(parts$x$spec$intercept) && !isFALSE(parts$fixed$spec$intercept)
  if (is.null(given)) {
    return(in_formula)
  }
  check_flag(given, "intercept")
  if (given && !in_formula) {
    abort(c(
      "{.code intercept = TRUE} contradicts the {.code - 1} or {.code + 0} in the formula.",
      i = "Remove one of them."
    ))
  }
  given
}

check_formulas <- function(formula, fixed) {
  if (!inherits(formula, "formula") || length(formula) != 3L) {
    abort("{.arg formula} must be a formula with a response, such as {.code y ~ x}.")
  }
  if (!is.null(fixed) && (!inherits(fixed, "formula") || length(fixed) != 2L)) {
    abort("{.arg fixed} must be a one-sided formula, such as {.code ~ age + sex}.")
  }
}

specify_response <- function(expr, env) {
  if (is.name(expr)) {
    list(names = as.character(expr))
  } else {
    c(list(names = character()), specify_calls(list(expr), env))
  }
}

# `data` as a bare list of columns.
as_variables <- function(data) {
  load_matrix_methods(data)
  if (is.null(data) || is.list(data)) {
    unclass(data)
  } else if (is_any_matrix(data)) {
    matrix_columns(data)
  } else {
    abort("{.arg data} must be a data frame, a list or a matrix, not {describe_value(data)}.")
  }
}

# As in lm(), the data come first and then the formula's environment. The caller's frame is last;
# it also wins over a function, which is what `weights = weights` finds in stats.
evaluate_extra <- function(expr, name, data, scope, caller) {
  if (!is.language(expr)) {
    return(expr)
  }
  check_unambiguous(all.vars(expr), names(data), "data")
  columns <- data[can_be_symbols(names(data))]
  found <- tryCatch(list(eval(expr, columns, scope)), error = function(error) NULL)
  if (!is.null(found) && !is.function(found[[1L]])) {
    return(found[[1L]])
  }
  explain_errors(eval(expr, columns, caller), paste0("Can't evaluate `", name, "`."))
}

# The `x` or `fixed` of the x, y interface as a part. A numeric matrix stays whole.
read_input <- function(x, arg, n, id_names = NULL) {
  load_matrix_methods(x)
  if (!is.data.frame(x) && !is_any_matrix(x)) {
    x <- standardise_column(x)
    check_is_vector(x, arg)
    if (is_plain_number(unname(x))) x <- matrix(x)
  }
  if (NROW(x) != n) {
    abort("{.arg {arg}} has {NROW(x)} row{?s}, but {.arg y} has {n}. They must be the same.")
  }
  names <- fill_names(colnames(x), NCOL(x), arg)
  part <- if (is_number_matrix(x) && !any(id_names %in% names)) {
    reader <- list(matrix = TRUE, sparse = is_sparse(x), inputs = names, n_variables = 1L)
    list(values = stats::setNames(list(as_numeric_matrix(x)), arg), reader = reader)
  } else {
    columns <- if (is.null(dim(x))) list(x) else as_variables(x)
    attributes(columns) <- list(names = names)
    new_part(columns, specify_columns(names), n)
  }
  part$reader$unnamed <- is.null(colnames(x))
  part$reader$prefix <- arg
  part
}
