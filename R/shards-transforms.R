# Transforms that summarise a variable, such as scale(x), with the values that all rows give.

summary_functions <- c(
  "mean", "sd", "var", "sum", "length", "min", "max", "range", "scale", "poly"
)

# For a call that can be computed from the moments of one argument: its `name`, that argument `x`,
# the `call` with its arguments named, and the `nodes` needed. Otherwise NULL.
as_summary <- function(call, env) {
  name <- call_name(call)
  if (!name %in% summary_functions || is_masked(call, env)) {
    return(NULL)
  }
  template <- switch(
    name,
    scale = scale,
    poly = function(x, degree = 1, ..., simple) NULL,
    function(x, ..., na.rm = FALSE) NULL # nolint: object_name_linter.
  )
  call <- try_quietly(match.call(template, call))
  known <- c("x", "na.rm", "center", "scale", "degree", "simple")
  if (is.null(call$x) || !all(names(call)[-1L] %in% known)) {
    return(NULL)
  }
  degree <- try_quietly(eval(call$degree %||% 1, env))
  if (is.numeric(degree) && isTRUE(degree %in% 1:50)) {
    list(name = name, x = call$x, call = call, nodes = degree + 1)
  }
}

is_masked <- function(call, env) {
  own <- get(call_name(call), envir = asNamespace("stats"), mode = "function")
  is.name(call[[1L]]) && !identical(get0(call_name(call), env, mode = "function"), own)
}

find_summaries <- function(expr, env) {
  if (!is.call(expr) || call_name(expr) == "function") {
    return(list())
  }
  own <- as_summary(expr, env)
  inner <- lapply(Filter(is.call, as.list(expr)[-1L]), find_summaries, env)
  c(if (!is.null(own)) list(own), unlist(inner, recursive = FALSE))
}

# The distribution in one shard of everything that the formula summarises, named by the summary.
summarised_distributions <- function(specs, table) {
  distributions <- list()
  for (spec in specs) {
    for (summary in unlist(lapply(spec$calls, find_summaries, spec$env), recursive = FALSE)) {
      if (length(call_columns(list(summary$x), table$names)) > 0L) {
        x <- try_quietly(eval(summary$x, table$columns, spec$env))
        distributions[deparse_label(summary$call)] <- list(
          if (has_moments(x, table$n)) new_distribution(as.double(x), summary$nodes)
        )
      }
    }
  }
  distributions
}

has_moments <- function(x, n) {
  (is.numeric(x) || is.logical(x)) && NCOL(x) == 1L && length(x) == n && !any(is.infinite(x))
}

# Writes what all rows give into the summaries in `expr`. `pool` is a sample of the columns.
with_exact_summaries <- function(expr, distributions, pool, env) {
  if (!is.call(expr) || call_name(expr) == "function") {
    return(expr)
  }
  summary <- as_summary(expr, env)
  known <- if (!is.null(summary)) distributions[[deparse_label(summary$call)]]
  if (length(known$nodes) > 0L && is_by_row(summary$x, pool, env)) {
    return(exact_summary(summary, known, env))
  }
  for (i in seq_along(expr)[-1L]) {
    if (is.call(expr[[i]])) expr[[i]] <- with_exact_summaries(expr[[i]], distributions, pool, env)
  }
  expr
}

is_by_row <- function(expr, pool, env) {
  inputs <- pool$columns[call_columns(list(expr), pool$names)]
  value <- try_quietly(eval(expr, inputs, env))
  is_elementwise(expr, inputs, env) ||
    (NROW(value) == pool$n && rows_are_independent(expr, value, inputs, env))
}

# A sample's total or count is no estimate of that of all rows. It shows by changing the transform's
# values when every row is entered twice. poly() only rescales its columns.
check_not_total <- function(call, label, pool, env) {
  if (pool$complete || call_name(call) %in% c("poly", "polym")) {
    return(invisible())
  }
  columns <- pool$columns[call_columns(list(call), pool$names)]
  values <- lapply(1:2, function(times) {
    inputs <- take_column_rows(columns, rep(seq_len(pool$n), times))
    try_quietly(as.double(unclass(take_rows(eval(call, inputs, env), seq_len(pool$n)))))
  })
  size <- function(x) sum(abs(x), na.rm = TRUE)
  once <- values[[1L]]
  # Quantiles and standard deviations change too, but only by a few rows' worth.
  allowed <- max(0.05 * size(once - mean(once, na.rm = TRUE)), 4 * abs(once), na.rm = TRUE)
  if (size(values[[2L]] - once) > allowed) {
    abort(c(
      "Can't compute {.code {label}} over shards: it depends on a total or a count of all rows.",
      i = "Put that value in the formula, or use a mean."
    ))
  }
}

exact_summary <- function(summary, known, env) {
  call <- summary$call
  n <- known$rows[["present"]]
  terms <- recurrence(known$nodes, known$weights, known$count)
  mean <- terms$center + terms$alpha[[1L]]
  variance <- n * c(terms$beta, 0)[[1L]]^2 / (n - 1)
  if (summary$name == "poly") {
    return(exact_poly(call, terms, n, known$count - 1))
  }
  if (summary$name == "scale") {
    return(exact_scale(call, mean, variance, n, env))
  }
  value <- switch(
    summary$name,
    length = return(known$rows[["all"]]),
    mean = mean,
    sum = n * mean,
    var = variance,
    sd = sqrt(variance),
    do.call(summary$name, list(known$range))
  )
  if (n < known$rows[["all"]] && !isTRUE(eval(call$na.rm, env))) value * NA else value
}

exact_poly <- function(call, terms, n, degree) {
  if (length(terms$beta) < degree) {
    abort("{.code {deparse_label(call)}} needs more than {degree} distinct value{?s}.")
  }
  call$coefs <- list(
    alpha = terms$center + terms$alpha[seq_len(degree)],
    norm2 = c(1, n * cumprod(c(1, terms$beta^2)))
  )
  call
}

# scale() divides by the root mean square about whatever centre it used.
exact_scale <- function(call, mean, variance, n, env) {
  center <- try_quietly(eval(call$center %||% TRUE, env))
  if (length(center) != 1L) {
    return(call)
  }
  call$center <- center <- if (isTRUE(center)) mean else center
  if (isTRUE(try_quietly(eval(call$scale %||% TRUE, env)))) {
    call$scale <- sqrt(variance + (mean - center)^2 * n / (n - 1))
  }
  call
}
