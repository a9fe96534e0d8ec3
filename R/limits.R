#' Limits on size
#'
#' A request past a limit is refused before the work starts, with an error that says what was needed
#' and what to do instead. Only memory limits the number of rows, up to R's 2,147,483,647 in one
#' process; [kernridge_shards()] goes beyond that.
#'
#' # Counts
#' | What | Most |
#' |---|---|
#' | Features for the primal solver | 20,000 |
#' | Centres for the Nystrom solver | 20,000 |
#' | Columns of `fixed` terms, with one for each level but the first | 5,000 |
#' | Columns from one interaction | 10,000,000 |
#' | Length scales that `ard = TRUE` estimates | 2,000 |
#' | Classes | 1,000 |
#' | Degree of a polynomial kernel | 100 |
#' | Terms when a product of sums of kernels is multiplied out | 1,000 |
#'
#' Columns and factor levels have no other limit. Sparse input stays sparse, and so do unordered
#' factors once they have over 500 levels between them and make up most of the columns. An ordered
#' factor takes a number for each row and level.
#'
#' # Where the method changes
#' With the kernel and `lambda` given, `solver = "auto"` is exact up to 50,000 rows, and at any size
#' in primal form or for a linear or cosine kernel on sparse columns. `solver = "iterative"` is
#' exact at any size. Beyond 20,000 rows, the standard errors and leverage of a fit that has no
#' primal form come from a low-rank model, and a message says so.
#'
#' Nystrom leaves out a centre when the others explain all but 1e-12 of its kernel value. With every
#' row as a centre and a very smooth kernel, predictions outside the data can then differ from the
#' exact ones by up to about 1e-6 of the response's standard deviation.
#'
#' # Memory
#' The budget is `memory` in [kernridge_control()], or else 80% of what is free. On Linux, that
#' respects a container's limit and `ulimit -v`. Besides the data, n rows need at least:
#'
#' | Job | Bytes |
#' |---|---|
#' | `solver = "dual"` with `lambda` given | 4 n^2 |
#' | `solver = "dual"` choosing `lambda` by REML or GCV | 12 n^2 |
#' | the same by leave-one-out error or folds | 32 n^2 |
#' | `solver = "iterative"` | a multiple of n |
#' | m features or centres | 32 m^2 |
#' | [kernel_matrix()] between n and m rows | 8 n m |
#'
#' A refusal, and an allocation that fails all the same, has the class `kernridge_error_memory`.
#' Between calls, the package keeps the factors behind the standard errors of the last 8 fits, in
#' at most 1 GiB unless the latest needs more by itself.
#'
#' A saved fit is as large as its input, plus a few numbers for each row and column, and m^2 for
#' m features or centres.
#'
#' # Values
#' Responses, weights and scaled predictors may be as large as 1e300 or as small as 1e-300. Under
#' `scale = FALSE`, linear and polynomial kernels need their largest column to be between 1e-150
#' and 1e150.
#'
#' @name kernridge-limits
#' @examples
#' small <- kernridge_control(memory = 1e5)
#' try(kernridge(depth ~ lat + long, quakes, kernel_rbf(1), 0.1, solver = "dual", control = small))
NULL

max_classes <- 1000L
max_fixed_columns <- 5000L

# What the solver would refuse is refused before the kernel is tuned.
check_solver_size <- function(settings, n, run) {
  if (settings$solver == "dual") {
    searches <- length(settings$lambda) != 1L || !is.null(settings$select)
    bytes <- if (searches) dual_path_bytes(n, settings$select %||% "reml") else 4 * as.double(n)^2
    check_dual_memory(bytes, n, run)
  }
  if (!is.null(run$centers)) {
    check_center_count(
      if (is.null(dim(run$centers))) min(n, run$centers) else nrow(run$centers),
      run
    )
  }
}

check_center_count <- function(count, run) {
  if (count > max_features) {
    abort(
      "{.arg centers} has {format_count(count)}, and the limit is {format_count(max_features)}."
    )
  }
  check_memory(
    feature_bytes(count), run, paste("The Nystrom solver with", format_count(count), "centres"),
    "Use fewer `centers`."
  )
}

# `widths` counts the columns of each of the `terms`, which a matrix does not have.
check_fixed_width <- function(widths, terms = NULL) {
  if (sum(widths) > max_fixed_columns) {
    abort(c(
      "{.arg fixed} has {format_count(sum(widths))} columns, and the limit is
       {format_count(max_fixed_columns)}.",
      i = "{fixed_advice(widths, terms)}"
    ))
  }
}

fixed_advice <- function(widths, terms) {
  if (is.null(terms) || max(widths) < sum(widths) / 2) {
    return("Keep in `fixed` only the terms that must not be shrunk, and make the rest predictors.")
  }
  paste0(
    "Take ", as_utf8(terms[[which.max(widths)]]), " out of `fixed`, where each of its columns is ",
    "dense. As a predictor, a large unordered factor stays sparse and its effects are shrunk."
  )
}

# Factors and interactions can be far larger encoded than as they were given.
check_encoded_size <- function(layout, names, n, role) {
  if (length(layout$built) == 0L) {
    return()
  }
  widest <- which.max(layout$widths)
  plan <- layout$plans[[match(widest, layout$built, 1L)]]
  codings <- vapply(plan, `[[`, "", "coding")
  terms <- names[layout$sources]
  check_memory(
    24 * as.double(n) * length(layout$names),
    list(),
    paste("Encoding the", format_count(max(layout$widths)), "columns of", as_utf8(terms[[widest]])),
    if (role == "fixed") {
      fixed_advice(layout$widths, terms)
    } else if (any(codings == "cumulative")) {
      "Give it fewer levels, or make it a number or an unordered factor."
    } else {
      "Use fewer columns, or read the rows in pieces with `kernridge_shards()`."
    }
  )
}
