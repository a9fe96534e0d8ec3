# A fit keeps copies of the functions and constants that its formula names, in place of the
# formula's environment, which may hold anything and is gone in another process.

# `skip` names the row variables, and `given` holds the constants that came from the data.
capture_environment <- function(calls, env, skip, given) {
  captured <- list2env(given, new.env(hash = FALSE, parent = globalenv()))
  copies <- new.env()
  for (call in calls) copy_bindings(free_names(call, skip), env, captured, copies)
  captured
}

# The environment of the formula that a fit reports.
merge_environments <- function(envs) {
  merged <- new.env(hash = FALSE, parent = globalenv())
  merged$.kernridge_captured <- TRUE
  for (env in envs) if (!is.null(env)) list2env(as.list(env, all.names = TRUE), merged)
  merged
}

# Where to look for a formula's variables. One taken from a fit, as update() does, has lost its
# surroundings, so the caller's frame stands in for them.
formula_environment <- function(formula, caller) {
  env <- environment(formula) %||% caller
  if (is.null(env$.kernridge_captured)) {
    return(env)
  }
  list2env(as.list(env, all.names = TRUE), parent = caller)
}

# NULL for a name that is unbound or a function.
find_variable <- function(name, env) {
  value <- get_quietly(name, env, "any")[[1L]]
  if (!is.function(value)) value
}

copy_bindings <- function(free, from, to, copies) {
  for (name in c(free$variables, free$functions)) {
    if (exists(name, envir = to, inherits = FALSE)) next
    mode <- if (name %in% free$variables) "any" else "function"
    value <- get_quietly(name, from, mode)
    if (is.null(value) || is_standard(name, value[[1L]])) next
    assign(name, NULL, envir = to) # Ends the recursion for functions that call each other.
    assign(name, detach_value(value[[1L]], copies), envir = to)
  }
}

# The value in a list, which tells a binding to NULL from no binding.
get_quietly <- function(name, env, mode) {
  if (mode == "function") {
    value <- get0(name, envir = env, mode = mode)
    return(if (!is.null(value)) list(value))
  }
  tryCatch(list(get(name, envir = env)), error = function(error) NULL)
}

# Whether every R process has this binding.
is_standard <- function(name, value) {
  if (!is.function(value)) {
    return(FALSE)
  }
  identical(value, baseenv()[[name]]) ||
    (identical(environment(value), environment(stats::lm)) &&
      identical(value, get0(name, envir = globalenv())))
}

# A copy of a value whose closures hold only what they use. `copies` pairs each environment met
# so far with its copy, so that closures which shared one still do.
detach_value <- function(value, copies = new.env()) {
  if (is.list(value) && !is.object(value)) {
    value[] <- lapply(value, detach_value, copies)
  } else if (typeof(value) == "closure" && !isS4(value) && !isNamespace(environment(value))) {
    free <- free_names(call("function", formals(value), body(value)))
    if ("..." %in% free$variables) {
      return(value) # The dots of an enclosing call cannot be copied.
    }
    copy <- environment_copy(environment(value), copies)
    copy_bindings(free, environment(value), copy, copies)
    if (!is.null(attr(value, "srcref"))) value <- utils::removeSource(value)
    environment(value) <- copy
  }
  value
}

environment_copy <- function(env, copies) {
  for (pair in copies$pairs) {
    if (identical(pair$original, env)) {
      return(pair$copy)
    }
  }
  copy <- new.env(hash = FALSE, parent = globalenv())
  copies$pairs <- c(copies$pairs, list(list(original = env, copy = copy)))
  copy
}

# The variables and functions that an expression takes from its surroundings. Unlike all.vars(),
# it leaves out arguments, local variables and the names after `$`.
free_names <- function(expr, bound = NULL) {
  found <- new.env(hash = FALSE)
  visit_names(expr, bound, found)
  list(variables = found$variables, functions = found$functions)
}

# Records free names in `found`, and returns the names that are certainly bound afterwards.
visit_names <- function(expr, bound, found) {
  if (is.name(expr)) {
    name <- as.character(expr)
    if (!name %in% c("", bound, found$variables)) found$variables <- c(found$variables, name)
  }
  if (!is.call(expr)) {
    return(bound)
  }
  parts <- as.vector(expr, "list")
  head <- if (is.name(parts[[1L]])) as.character(parts[[1L]]) else ""
  # A call skips bindings that are not functions, so a local name does not hide one.
  if (!head %in% c("", found$functions)) found$functions <- c(found$functions, head)
  switch(head,
    "::" = ,
    ":::" = NULL,
    "$" = ,
    "@" = visit_names(parts[[2L]], bound, found),
    "function" = visit_each(c(parts[[2L]], parts[3L]), c(bound, names(parts[[2L]])), found),
    "for" = visit_each(parts[3:4], c(bound, as.character(parts[[2L]])), found),
    "{" = for (part in parts[-1L]) bound <- visit_names(part, bound, found),
    "=" = ,
    "<-" = bound <- visit_assignment(parts[[2L]], parts[[3L]], bound, found),
    visit_each(if (nzchar(head)) parts[-1L] else parts, bound, found)
  )
  bound
}

visit_each <- function(exprs, bound, found) {
  lapply(exprs, visit_names, bound, found)
}

visit_assignment <- function(target, value, bound, found) {
  visit_names(value, bound, found)
  if (!is.call(target)) {
    return(c(bound, as.character(target)))
  }
  found$functions <- c(found$functions, paste0(call_name(target), "<-"))
  visit_names(target, bound, found)
}
