# What can be rebuilt from a fit, and so is not saved with it: the encoded rows, the plan, and the
# factors behind standard errors. It lives in an environment in a bounded cache.

max_cached_fits <- 8L
max_cached_bytes <- 2^30

# `rows` are the encoded training rows, and `columns` describes their columns.
new_state <- function(design, flat) {
  state <- new.env(parent = emptyenv())
  state$classes <- !is.null(design$blueprint$response_levels)
  state$memo <- list()
  state$rows <- design[c("x", "fixed", "offset", "y", "weights", "folds")]
  state$columns <- design$blueprint
  state$read <- FALSE
  if (any(vapply(flat$leaves, function(leaf) leaf$type == "precomputed", NA))) {
    check_precomputed(design, flat)
    state$table <- design$x
    state$table_columns <- design$rows
    state$rows$x <- table_ids(nrow(design$x))
    state$columns <- table_blueprint(design$blueprint)
  } else {
    state$rows$x <- densify_if_filled(design$x)
  }
  state$bytes <- 8 * nrow(design$x) * stored_width(design$x)
  state
}

check_precomputed <- function(design, flat) {
  if (length(flat$leaves) > 1L) {
    abort(c(
      "{.fn kernel_precomputed} can't be combined with other kernels.",
      i = "Combine the matrices yourself, or use {.fn kernel_lookup}."
    ))
  }
  square <- if (is.null(design$rows)) {
    nrow(design$x) == ncol(design$x)
  } else {
    max(design$rows) <= ncol(design$x)
  }
  if (!square) abort("With a precomputed kernel, {.arg x} must be the square kernel matrix.")
}

state_plan <- function(state, flat, space) {
  plan <- new_plan(flat, state$columns, space, state$rows$x)
  if (is.null(state$table)) plan else with_table(plan, state$table, state$table_columns)
}

# A fit that never predicts need not prepare its points a second time.
promise_anchors <- function(state, model) {
  force(model)
  delayedAssign("anchors", model_anchors(model, state$plan, state$problem$x), assign.env = state)
}

fit_state <- function(fit) {
  key <- state_key(fit)
  for (i in seq_along(the$cache)) {
    state <- the$cache[[i]]
    if (identical(state$key, key)) {
      if (i > 1L) {
        the$cache <- c(state, the$cache[-i])
      }
      state$read <- TRUE
      return(state)
    }
  }
  state <- rebuild_state(check_fit(fit))
  state$read <- TRUE
  remember_state(fit, state)
  state
}

# Comparing keys is quick: the same fit shares its parts, and other fits differ early.
state_key <- function(fit) {
  fit[c("format", "lambda", "model", "kernel", "units", "space", "weights", "design", "blueprint")]
}

rebuild_state <- function(fit) {
  withCallingHandlers(
    {
      flat <- flatten_kernel(fit$kernel)
      design <- c(
        encode_model(fit$blueprint, fit$design$model), fit$design, fit[c("weights", "blueprint")]
      )
      state <- new_state(design, flat)
      state$plan <- state_plan(state, flat, fit$space)
      state$problem <- new_problem(counted_rows(state$rows), fit$units)
      state$anchors <- model_anchors(fit$model, state$plan, state$problem$x)
      if (is_sharded(fit)) {
        detach_shards(state, fit)
      }
      state
    },
    simpleError = abort_from_core
  )
}

# Once a fit to shards is made, stored sums stand in for its rows.
detach_shards <- function(state, fit) {
  state$problem$n <- fit$n
  state$problem$stream <- refuse_stream
}

refuse_stream <- function(...) abort_no_rows("This")

remember_state <- function(fit, state) {
  state$key <- state_key(fit)
  # A fit that was never read has nothing dear to rebuild, so a loop of fits holds only its last.
  the$cache <- c(state, the$cache[vapply(the$cache, `[[`, NA, "read")])
  trim_cache()
}

# The value that was stored under `key`, or else `value`, which is only then evaluated.
remember <- function(state, key, value, bytes = utils::object.size) {
  recall(state, key) %||% store(state, key, value, bytes)
}

recall <- function(state, key) state$memo[[key]]$value

# The largest values make room for a new one, so that small results outlive the factors behind them.
store <- function(state, key, value, bytes = utils::object.size) {
  entry <- list(value = value, bytes = as.double(bytes(value)))
  sizes <- sort(vapply(state$memo[names(state$memo) != key], `[[`, 0, "bytes"))
  kept <- cumsum(sizes) <= max(2^20, max_cached_bytes - state$bytes - entry$bytes)
  state$memo <- c(state$memo[names(sizes)[kept]], stats::setNames(list(entry), key))
  trim_cache()
  value
}

state_bytes <- function(state) state$bytes + sum(vapply(state$memo, `[[`, 0, "bytes"))

# The latest fit stays, whatever its size.
trim_cache <- function() {
  bytes <- cumsum(vapply(the$cache, state_bytes, 0))
  kept <- seq_along(bytes) <= min(max_cached_fits, max(1L, sum(bytes <= max_cached_bytes)))
  the$cache <- the$cache[kept]
}

# Evaluates work(state, run).
with_fit <- function(fit, work) {
  state <- fit_state(fit)
  with_run(fit$control, function(run) work(state, run))
}

# Rows to evaluate a fit on: x, basis and offset, the plan that reads them and, for a precomputed
# kernel, their `diagonal`. `complete` marks them among the rows that were asked for.
new_rows <- function(fit, state, newdata, fixed = NULL, diagonal = NULL) {
  rows <- encode_new(check_fit(fit)$blueprint, newdata, fixed)
  rows$basis <- basis_rows(rows$fixed, fit$units)
  rows$plan <- state$plan
  if (!is.null(diagonal)) {
    if (is.null(state$table)) {
      abort("{.arg diagonal} is only for a precomputed kernel.")
    }
    check_number(diagonal, min = 0, allow_vector = TRUE)
    rows$diagonal <- for_complete_rows(diagonal, rows, "diagonal")
  }
  if (!is.null(state$table)) {
    rows$plan <- with_table(rows$plan, rows$x, state$table_columns)
    rows$x <- table_ids(nrow(rows$x))
    rows$needs_diagonal <- TRUE
  } else if (is_sparse(rows$x) != is_sparse(state$rows$x)) {
    rows$x <- if (is_sparse(rows$x)) as.matrix(rows$x) else as_sparse_matrix(rows$x)
  }
  rows
}

for_complete_rows <- function(values, rows, arg) {
  if (!length(values) %in% c(1L, rows$n)) {
    abort("{.arg {arg}} has {length(values)} values for {rows$n} row{?s}.")
  }
  rep_len(values, rows$n)[rows$complete %||% TRUE]
}

training_rows <- function(fit, state) {
  rows <- state$rows[c("x", "fixed", "offset")]
  rows$basis <- basis_rows(rows$fixed, fit$units)
  c(
    rows,
    list(
      plan = state$plan,
      training = TRUE,
      n = nrow(rows$x),
      row_names = fit$design$row_names,
      na.action = fit$na.action
    )
  )
}

# A matrix with a row for each of `rows` as users see it: with NA for the rows left out, named, and
# as a vector if it has one column and `columns` is NULL.
present_rows <- function(values, rows, columns = NULL) {
  if (!is.null(rows$complete)) {
    values <- values[match(seq_len(rows$n), which(rows$complete)), , drop = FALSE]
  }
  dimnames(values) <- list(rows$row_names %||% seq_len(nrow(values)), columns)
  if (!is.null(rows$na.action)) {
    values <- stats::naresid(rows$na.action, values)
  }
  if (is.null(columns)) stats::setNames(c(values), rownames(values)) else values
}

present_responses <- function(values, fit, rows = c(fit$design["row_names"], fit["na.action"])) {
  present_rows(values, rows, if (ncol(values) > 1L) fit$blueprint$response)
}
