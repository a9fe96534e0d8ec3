# From a formula to its variables and terms. stats::terms() does the algebra; this file expands
# `.` for it, because terms() takes more than quadratic time in the number of variables.

max_dot_in_terms <- 100L # Past this, one placeholder stands in for the columns of `.`.
max_dot_in_formula <- 1000L # Past this, the formula that is reported keeps its `.`.
dot_placeholder <- "<other columns>"
accessors <- c("get", "get0", "mget", "eval")
formula_operators <- c("+", "-", "(", ":", "*", "/", "^", "%in%")

# Returns the right-hand side as a specification:
#   names, calls  the variables, bare names first; `terms` and `offsets` index them in that order
#   indirect      the calls as written, where a call such as get(v) was replaced by what it names
#   terms         for each term, its variables
#   margins       for each term and variable, whether lm() would code a factor there by contrasts
#   formula, dot  the formula as it was written, and the columns that its `.` stands for
parse_formula <- function(formula, data, not_in_dot, env) {
  columns <- dot_columns(formula, data, not_in_dot)
  written <- list(formula = formula, dot = columns)
  if (identical(formula[[length(formula)]], quote(.))) {
    return(c(specify_columns(columns), written, intercept = TRUE))
  }
  hidden <- hidden_columns(formula, columns)
  shown <- if (length(hidden) > 0L) c(setdiff(columns, hidden), dot_placeholder) else columns
  object <- formula_terms(expand_dot(formula, shown))
  spec <- specify_terms(object, data, env)
  if (length(hidden) > 0L) spec <- reveal_columns(spec, hidden, columns)
  c(spec, written, intercept = attr(object, "intercept") == 1L)
}

# The formula with its `.` written out, unless that has over `most` columns.
spelt_formula <- function(blueprint, most) {
  dot <- blueprint$dot
  if (is.null(dot) || length(dot) > most || !all(can_be_symbols(dot))) {
    return(blueprint$formula)
  }
  expand_dot(blueprint$formula, dot)
}

formula_terms <- function(formula, ...) {
  explain_errors(stats::terms.formula(formula, ...), "The formula is not valid.")
}

# A formula may come as text or as a call, as for lm().
as_model_formula <- function(x, env) {
  if (!is_formula_text(x)) {
    return(x)
  }
  explain_errors(stats::as.formula(x, env), "The formula is not valid.")
}

is_formula_text <- function(x) {
  if (is.character(x)) {
    return(length(x) == 1L && grepl("~", x, fixed = TRUE, useBytes = TRUE))
  }
  is.call(x) && !is.object(x) && identical(x[[1L]], quote(`~`))
}

# The `calls` of a specification, named by their labels, and its `indirect` ones.
specify_calls <- function(written, env) {
  calls <- lapply(written, direct_call, env)
  indirect <- written[!as.logical(Map(identical, calls, written))]
  calls <- lapply(calls, function(call) if (is.call(call)) call else call("(", call))
  names(calls) <- vapply(written, deparse_label, "")
  list(calls = calls, indirect = indirect)
}

# Writes out the names that get(v) or eval(as.name(v)) stand for, since new data and shards must
# supply those columns.
direct_call <- function(expr, env) {
  if (!is.call(expr) || call_name(expr) == "function") {
    return(expr)
  }
  name <- call_name(expr)
  if (name %in% accessors && length(expr) == 2L) {
    return(named_target(name, try_quietly(eval(expr[[2L]], env))) %||% expr)
  }
  if (name == "scale") expr <- name_scale_arguments(expr)
  for (i in seq_along(expr)[-1L]) {
    if (is.call(expr[[i]])) expr[[i]] <- direct_call(expr[[i]], env)
  }
  expr
}

# makepredictcall() adds `center` and `scale` by name, which clashes with any given by position.
name_scale_arguments <- function(call) {
  (if (length(call) > 2L) try_quietly(match.call(scale, call))) %||% call
}

named_target <- function(accessor, target) {
  if (accessor == "eval") {
    return(if (is.expression(target)) target[[1L]] else if (is.language(target)) target)
  }
  if (is.character(target) && length(target) > 0L && all(nzchar(target))) {
    symbols <- lapply(stats::setNames(nm = target), as.name)
    if (accessor == "mget") as.call(c(quote(list), symbols)) else symbols[[1L]]
  }
}

# The columns that the expressions for the response and for `folds` take out of `.`.
outside_dot <- function(response, folds, env) {
  c(all.vars(direct_call(response, env)), if (is.name(folds)) as.character(folds))
}

# The columns that `.` stands for, or NULL if the formula has none.
dot_columns <- function(formula, data, not_in_dot) {
  if (!"." %in% all.vars(formula[[length(formula)]])) {
    return(NULL)
  }
  columns <- names(data)
  if (is.null(columns)) {
    abort(c(
      "The formula has a {.code .}, but there is no {.arg data} with named columns.",
      i = "Supply {.arg data}, or name the predictors."
    ))
  }
  unnamed <- which(is.na(columns) | !nzchar(columns))
  if (length(unnamed) > 0L) {
    abort("Column {unnamed[[1L]]} of {.arg data} has no name. Name it or remove it.")
  }
  columns[!columns %in% not_in_dot]
}

# The columns of a wide `.` that can only be main effects, which terms() need not see.
hidden_columns <- function(formula, columns) {
  if (length(columns) <= max_dot_in_terms && all(can_be_symbols(columns))) {
    return(NULL)
  }
  rhs <- formula[[length(formula)]]
  if (!dot_interacts(rhs)) {
    return(columns[!columns %in% all.vars(rhs)])
  }
  if (length(columns) > max_dot_in_formula) {
    abort(c(
      "The formula takes interactions of {.code .}, which has {length(columns)} columns.",
      i = "The limit is {max_dot_in_formula}. A nonlinear kernel has the interactions built in."
    ))
  }
  NULL
}

# A symbol can hold only the characters of the current locale.
can_be_symbols <- function(names) {
  usable <- rep(TRUE, length(names))
  for (i in which_not_ascii(names)) {
    name <- names[[i]]
    usable[[i]] <- validEnc(name) && identical(try_quietly(as.character(as.name(name))), name)
  }
  usable
}

dot_interacts <- function(expr) {
  if (!is.call(expr) || !"." %in% all.vars(expr)) {
    return(FALSE)
  }
  !call_name(expr) %in% c("+", "-", "(") || any(vapply(as.list(expr)[-1L], dot_interacts, NA))
}

expand_dot <- function(formula, columns) {
  if (is.null(columns)) {
    return(formula)
  }
  foreign <- !can_be_symbols(columns)
  if (any(foreign)) columns[foreign] <- `Encoding<-`(as_utf8(columns[foreign]), "unknown")
  total <- sum_of_terms(lapply(columns, as.name))
  rhs <- formula[[length(formula)]]
  formula[[length(formula)]] <- if (is.name(rhs)) total %||% 1 else replace_dot(rhs, total)
  formula
}

# NULL for an empty list, which terms() reads as no terms.
sum_of_terms <- function(terms) Reduce(function(left, term) call("+", left, term), terms)

replace_dot <- function(expr, total) {
  if (identical(expr, quote(.))) {
    return(call("(", total))
  }
  if (is.call(expr) && call_name(expr) %in% formula_operators && "." %in% all.vars(expr)) {
    for (i in seq_along(expr)[-1L]) expr[[i]] <- replace_dot(expr[[i]], total)
  }
  expr
}

# The name of the function in a call, without its namespace; "" if it has none.
call_name <- function(call) {
  head <- call[[1L]]
  if (is.call(head) && identical(head[[1L]], quote(`::`))) head <- head[[3L]]
  if (is.name(head)) as.character(head) else ""
}

specify_terms <- function(object, data, env) {
  variables <- as.list(attr(object, "variables"))[-1L]
  factors <- predictor_factors(object, length(variables))
  offsets <- attr(object, "offset")
  cells <- which(factors > 0L)
  members <- (cells - 1L) %% length(variables) + 1L
  used <- seq_along(variables) %in% c(members, offsets)
  bare <- vapply(variables, is.name, NA)
  removed <- bare & !used & seq_along(variables) > attr(object, "response")
  if (any(removed)) check_removed(vapply(variables[removed], as.character, ""), data, env)

  order <- c(which(used & bare), which(used & !bare))
  term <- new_factor((cells - 1L) %/% length(variables) + 1L, as.character(seq_len(ncol(factors))))
  spec <- list(
    names = vapply(variables[used & bare], as.character, ""),
    terms = unname(split.default(match(members, order), term)),
    margins = unname(split.default(factors[cells] == 1L, term)),
    offsets = match(offsets, order)
  )
  c(spec, specify_calls(variables[used & !bare], env))
}

# The variables-by-terms table, without the response as a predictor of itself.
predictor_factors <- function(object, n_variables) {
  factors <- attr(object, "factors")
  if (length(factors) == 0L) {
    return(matrix(0L, n_variables, 0L))
  }
  if (attr(object, "response") == 1L && any(factors[1L, ] > 0L)) {
    itself <- factors[1L, ] > 0L & colSums(factors > 0L) == 1L
    if (any(itself)) {
      warn("The response {.field {rownames(factors)[[1L]]}} was dropped from the predictors.")
    }
    factors <- factors[, !itself, drop = FALSE]
  }
  factors
}

# A misspelt `- name` would leave the column in the model.
check_removed <- function(names, data, env) {
  for (name in setdiff(names, c(names(data), dot_placeholder))) {
    if (is.null(find_variable(name, env))) abort_not_found(name)
  }
}

# Swaps the placeholder for one main effect for each hidden column, in the data's order.
reveal_columns <- function(spec, hidden, columns) {
  slot <- match(dot_placeholder, spec$names)
  if (is.na(slot)) {
    return(spec)
  }
  shift <- function(index) index + (index > slot) * (length(hidden) - 1L)
  at <- Position(function(term) identical(term, slot), spec$terms)
  revealed <- as.list(slot - 1L + seq_along(hidden))
  spec$names <- append(spec$names[-slot], hidden, slot - 1L)
  spec$terms <- append(lapply(spec$terms[-at], shift), revealed, at - 1L)
  spec$margins <- append(spec$margins[-at], rep(list(TRUE), length(hidden)), at - 1L)
  spec$offsets <- shift(spec$offsets)

  position <- match(spec$names[unlist(spec$terms[lengths(spec$terms) == 1L])], columns)
  in_dot <- which(!is.na(position))
  spec$terms[in_dot] <- spec$terms[in_dot[order(position[in_dot])]]
  spec
}

# The specification of a table whose columns are all main effects.
specify_columns <- function(names) {
  list(
    names = names,
    terms = as.list(seq_along(names)),
    margins = rep(list(TRUE), length(names))
  )
}
