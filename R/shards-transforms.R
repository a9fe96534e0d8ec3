# Transforms that summarise a variable, such as scale(x), with the values that all rows give.
# Shards describe the variable by a Gauss quadrature: k weighted nodes that have the same first
# 2k - 1 moments as its values. Two such descriptions merge into another.

summary_functions <- c(
  "mean",
  "sd",
  "var",
  "sum",
  "length",
  "min",
  "max",
  "range",
  "scale",
  "poly"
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
    poly = function(x, degree = 1, simple) NULL,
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

new_distribution <- function(x, count) {
  present <- x[!is.na(x)]
  c(
    gauss_rule(present, rep(1, length(present)), count),
    list(
      count = count,
      rows = as.double(length(x)),
      least = min(present, Inf),
      most = max(present, -Inf)
    ),
    list(missing = as.double(length(x) - length(present)))
  )
}

merge_distributions <- function(a, b) {
  if (is.null(a) || is.null(b)) {
    return(NULL)
  }
  c(
    gauss_rule(c(a$nodes, b$nodes), c(a$weights, b$weights), a$count),
    list(count = a$count, rows = a$rows + b$rows, missing = a$missing + b$missing),
    list(least = min(a$least, b$least), most = max(a$most, b$most))
  )
}

# The recurrence of the polynomials that are orthogonal under the weights, by Lanczos's method:
# beta[k] p[k + 1] = (x - alpha[k]) p[k] - beta[k - 1] p[k - 1]. It ends early if x has few values.
recurrence <- function(x, weights, count) {
  center <- x[[1L]] + sum(weights * (x - x[[1L]])) / sum(weights)
  x <- x - center
  polynomials <- list(sqrt(weights / sum(weights)))
  alpha <- beta <- numeric()
  for (k in seq_len(count)) {
    following <- x * polynomials[[k]]
    alpha[[k]] <- sum(following * polynomials[[k]])
    if (k == count) {
      break
    }
    for (earlier in rev(polynomials)) {
      following <- following - sum(following * earlier) * earlier
    }
    size <- sqrt(sum(following^2))
    if (size <= 1e-12 * max(abs(x))) {
      break
    }
    beta[[k]] <- size
    polynomials[[k + 1L]] <- following / size
  }
  list(center = center, alpha = alpha, beta = beta)
}

gauss_rule <- function(x, weights, count) {
  if (length(x) <= count) {
    return(list(nodes = x, weights = weights))
  }
  terms <- recurrence(x, weights, count)
  jacobi <- diag(terms$alpha, length(terms$alpha))
  jacobi[row(jacobi) == col(jacobi) + 1L] <- terms$beta
  spectrum <- eigen(jacobi, symmetric = TRUE)
  list(nodes = terms$center + spectrum$values, weights = sum(weights) * spectrum$vectors[1L, ]^2)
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
  check_not_total(summary, pool)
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

# A sample's total is no estimate of the total of all rows.
check_not_total <- function(summary, pool) {
  is_total <- isTRUE(summary$name %in% c("sum", "length"))
  if (is_total && !pool$complete && length(call_columns(list(summary$x), pool$names)) > 0L) {
    abort(c(
      "Can't compute {.code {deparse_label(summary$call)}} over shards.",
      i = "Put its value in the formula, or use a mean."
    ))
  }
}

exact_summary <- function(summary, known, env) {
  call <- summary$call
  n <- known$rows - known$missing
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
    length = return(known$rows),
    mean = mean,
    sum = n * mean,
    var = variance,
    sd = sqrt(variance),
    min = known$least,
    max = known$most,
    range = c(known$least, known$most)
  )
  if (known$missing > 0 && !isTRUE(eval(call$na.rm, env))) value * NA else value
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
