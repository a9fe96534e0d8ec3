# Transforms are the calls in a formula. Each is stored as its `predvars` from model.frame(), with
# summaries such as mean(x) frozen too, so that a new row gets the same value whatever rows come
# with it. A transform that has no such form is marked as not replayable.

elementwise_functions <- c(
  "(", "+", "-", "*", "/", "^", "%%", "%/%", "<", "<=", ">", ">=", "==", "!=", "!", "&", "|",
  "I", "offset", "cbind", "abs", "sign", "sqrt", "exp", "expm1", "log", "log1p", "log2", "log10",
  "sin", "cos", "tan", "tanh", "floor", "ceiling", "round", "pmin", "pmax", "is.na"
)

deparse_label <- function(call) {
  paste(deparse(call, width.cutoff = 500L, backtick = TRUE, control = NULL), collapse = " ")
}

# NULL on failure. The warnings were given when the whole transform was evaluated.
try_quietly <- function(expr) {
  tryCatch(suppressWarnings(expr), error = function(error) NULL)
}

# `inputs` holds the row variables that the call reads, and `value` its result on them.
learn_transform <- function(call, predvar, value, inputs, env) {
  transform <- list(call = call, reads = names(inputs), replayable = length(inputs) > 0L)
  if (!transform$replayable || is_elementwise(call, inputs, env)) {
    return(transform)
  }
  predvar <- complete_predvar(predvar, value)
  self_contained <- !identical(predvar, call) ||
    (length(call) == 2L && call_name(call) %in% c("factor", "as.factor"))
  if (is.factor(value)) {
    predvar <- spell_out_levels(without_relevel(predvar))
    transform$lists_levels <- lists_every_level(predvar, value, inputs)
  }
  transform$call <- freeze_arguments(predvar, inputs, env, NROW(value))
  trusted <- self_contained && all(vapply(as.list(call)[-1L], is_elementwise, NA, inputs, env))
  transform$replayable <- trusted || rows_are_independent(transform$call, value, inputs, env)
  transform
}

# Whether a call reads the variable `name` only to turn its values into labels.
reads_as_label <- function(call, name) {
  if (!is.call(call) || !name %in% all.vars(call)) {
    return(TRUE)
  }
  labellers <- c("factor", "as.factor", "ordered", "as.ordered", "as.character", "interaction", "C")
  call_name(call) %in% labellers && all(vapply(as.list(call)[-1L], reads_as_label, NA, name))
}

# New rows may lack the reference level, and the order of the levels is restored anyway.
without_relevel <- function(call) {
  if (call_name(call) != "relevel") {
    return(call)
  }
  inner <- match.call(stats::relevel, call)$x
  if (is.name(inner)) call("factor", inner) else inner
}

# Whether a call to factor() had a level for each training value, and so was not meant to drop any.
lists_every_level <- function(call, value, inputs) {
  any(c("factor", "ordered") %in% all.names(call)) &&
    !any(is.na(value) & !missing_rows(inputs, length(value)))
}

# Whether an expression is known to treat each row alone, without trying it.
is_elementwise <- function(expr, inputs, env) {
  if (!is.call(expr)) {
    return(if (is.name(expr)) as.character(expr) %in% names(inputs) else length(expr) == 1L)
  }
  name <- call_name(expr)
  name %in% elementwise_functions &&
    is_standard(name, get0(name, envir = env, mode = "function")) &&
    !any(vapply(inputs, is.object, NA)) && # The units of a time difference depend on all rows.
    all(vapply(as.list(expr)[-1L], is_elementwise, NA, inputs, env))
}

# factor(x, labels = ) pairs the labels with whichever values it is given, unless it has `levels`.
spell_out_levels <- function(call) {
  if (call_name(call) %in% c("factor", "ordered") && "labels" %in% names(call)) {
    call <- match.call(factor, call)
    call$levels <- call$levels %||% bquote(levels(factor(.(call$x))))
  }
  call
}

# Replaces summaries of the training columns, such as mean(x), by their values.
freeze_arguments <- function(call, inputs, env, n) {
  if (call_name(call) %in% c("function", "{", "~", "quote", "with", "local")) {
    return(call) # Names inside these need not mean the columns.
  }
  for (i in seq_along(call)[-1L]) {
    if (is.call(call[[i]])) call[[i]] <- freeze_argument(call[[i]], inputs, env, n)
  }
  call
}

freeze_argument <- function(call, inputs, env, n) {
  if (!any(all.vars(call) %in% names(inputs)) || is_elementwise(call, inputs, env)) {
    return(call)
  }
  value <- try_quietly(eval(call, inputs, env))
  is_summary <- is.atomic(value) && length(value) > 0L && NROW(value) < n
  if (is_summary) {
    return(value)
  }
  call <- freeze_arguments(call, inputs, env, n)
  complete_predvar(try_quietly(stats::makepredictcall(value, call)) %||% call, value)
}

# makepredictcall() misses what base::scale() and polym() learn from the training rows.
complete_predvar <- function(call, value) {
  if (call_name(call) == "scale" && is.matrix(value)) {
    call$center <- attr(value, "scaled:center") %||% FALSE
    call$scale <- attr(value, "scaled:scale") %||% FALSE
  }
  if (call_name(call) == "polym" && !is.null(attr(value, "coefs"))) {
    call$coefs <- attr(value, "coefs")
  }
  call
}

# Tries the call on a few rows by themselves. The extremes are among them because a transform
# that clips at a quantile changes no others.
rows_are_independent <- function(call, value, inputs, env) {
  n <- NROW(value)
  extremes <- lapply(Filter(is_plain_number, inputs), function(x) {
    c(which.min(x), which.max(x), if (anyNA(x)) which.max(is.na(x)))
  })
  singles <- unique(c(1L, (n + 1L) %/% 2L, n, unlist(extremes)))
  several <- unique(round(seq(n, n %/% 3L + 1L, length.out = min(n, 200L))))
  agrees <- vapply(c(as.list(singles), list(several)), function(rows) {
    alone <- try_quietly(evaluate_rows(call, lapply(inputs, take_rows, rows), env, length(rows)))
    if (is.null(alone)) NA else same_values(alone, take_rows(value, rows))
  }, NA)
  !all(is.na(agrees)) && all(agrees, na.rm = TRUE)
}

same_values <- function(new, old) {
  new <- try_quietly(conform_column(new, take_rows(old, 0L), ""))
  if (is_categorical(old)) {
    return(identical(as.character(new), as.character(old)))
  }
  isTRUE(all.equal(as.vector(unclass(old)), as.vector(unclass(new)), check.attributes = FALSE))
}

# A single row is doubled, since poly(a, b) would take a `b` of length one for the degree.
evaluate_rows <- function(call, inputs, env, n) {
  if (n != 1L) {
    return(standardise_column(eval(call, inputs, env)))
  }
  value <- standardise_column(eval(call, lapply(inputs, take_rows, c(1L, 1L)), env))
  if (NROW(value) == 2L) take_rows(value, 1L) else value
}

replay_transform <- function(transform, inputs, env, n, label) {
  if (!transform$replayable) {
    abort(c(
      "Can't compute {.code {label}} for new rows: it is not a function of each row alone.",
      i = "Compute it as a column of the data, then fit and predict with that column."
    ))
  }
  if (n == 0L) {
    return(logical())
  }
  if (!anyNA(inputs, recursive = TRUE)) {
    return(replay_rows(transform$call, inputs, env, n, label))
  }
  # Some transforms give a value for NA, and some, such as splines, may fail on it.
  try_quietly(evaluate_rows(transform$call, inputs, env, n)) %||% {
    rows <- which(!missing_rows(inputs, n))
    value <- replay_transform(transform, lapply(inputs, take_rows, rows), env, length(rows), label)
    take_rows(value, match(seq_len(n), rows))
  }
}

# factor() turns a value that is not among its `levels` into NA. Such a value is a new level.
add_unlisted_levels <- function(value, inputs, n) {
  lost <- which(is.na(value) & !missing_rows(inputs, n))
  labels <- do.call(paste, unname(lapply(take_column_rows(inputs, lost), id_text)))
  levels <- make.unique(c(levels(value), unique(labels)))
  codes <- replace(as.integer(value), lost, nlevels(value) + match(labels, unique(labels)))
  new_factor(codes, levels, class(value))
}

replay_rows <- function(call, inputs, env, n, label) {
  explain_errors(
    evaluate_rows(call, inputs, env, n), paste0("Can't compute `", label, "` for the new rows.")
  )
}
