#' Data that is read one piece at a time
#'
#' Describes rows that are spread over files, queries or other sources, for the `data` argument of
#' [kernridge()]. No process holds more than one shard at a time. Shards are read under the current
#' [future::plan()], and one after another if there is none.
#'
#' # What is agreed across shards
#' The fit is that of the primal or Nystrom solver on all shards bound together. Counts, scaling,
#' factor levels, coefficients and `lambda` come from all rows, however they are sorted. Kernel
#' parameters and centres come from a sample that has rows from every shard and every level, and
#' that depends neither on the plan nor on [set.seed()].
#'
#' In a formula, `scale()`, `poly()`, `mean()`, `sd()`, `var()`, `sum()`, `length()`, `min()`,
#' `max()` and `range()` of one numeric variable have their values on all rows. Other summaries,
#' such as a median or a spline's inner knots, come from the sample. They are the same for every
#' shard, and `print()` lists them. Other totals and counts, which a sample can't stand in for, are
#' errors. `weights`, `subset` and labels for `folds` must be columns, or be computed from columns.
#' A custom `na.action` sees one shard at a time.
#'
#' # Reads
#' Each shard is read twice: once to survey it and once to fit. A third read is needed if a
#' transform depends on the data, or the shard lacks a level. `select = "loo"` and `"cv"`, and a
#' nearly singular or nearly perfect fit, take more. A shard that can't be read, does not match the
#' others or changes between reads is an error. Empty shards are skipped.
#'
#' # The fit
#' The fit keeps sums and the sample, and never reads the shards again. [fitted()], [residuals()]
#' and [hatvalues()] need every row, so they are errors. The response must be numeric.
#'
#' @param sources A vector or list with an element for each shard, such as file paths. Errors call
#'   a shard by its name, or else by its value.
#' @param read A function that takes one element of `sources` and returns a data frame, with the
#'   same rows in the same order each time. Workers get a copy of the variables that it names.
#' @param sample_size A whole number: about how many rows the sample has. It is raised to three
#'   times a count of `centers`.
#' @return A list of class `kernridge_shards`. Nothing is read until it is fitted.
#' @examples
#' files <- tempfile(levels(iris$Species), fileext = ".csv")
#' invisible(Map(write.csv, split(iris, iris$Species), files, row.names = FALSE))
#'
#' fit <- kernridge(Sepal.Length ~ ., kernridge_shards(files, read.csv), kernel = kernel_rbf())
#' fit
#' predict(fit, iris[c(1, 51, 101), ], interval = "confidence")
#' unlink(files)
#' @export
kernridge_shards <- function(sources, read, sample_size = 12000) {
  if (missing(sources) || !is_collection(sources)) {
    abort(c(
      "{.arg sources} must be a vector or list with an element for each shard, and at least one.",
      i = "If it came from {.fn list.files}, check the folder and the pattern."
    ))
  }
  if (missing(read) || !is.function(read)) {
    abort("{.arg read} must be a function that returns one shard, such as {.code read.csv}.")
  }
  check_number(sample_size, 10, 1e8, whole = TRUE)
  shards <- list(sources = sources, read = read, sample_size = sample_size)
  class(shards) <- "kernridge_shards"
  shards
}

is_collection <- function(x) (is.atomic(x) || is.list(x)) && !is.data.frame(x) && length(x) > 0L

#' @export
print.kernridge_shards <- function(x, ...) {
  count <- length(x$sources)
  shown <- vapply(seq_len(min(count, 5L)), shard_label, "", x)
  cat(paste("Data in", count_of(count, "shard")), paste0("  ", shown), sep = "\n")
  if (count > 5L) {
    cat("  ...\n")
  }
  invisible(x)
}

# The shard's position, and its name or value if that is text or a number.
shard_label <- function(index, shards) {
  name <- names(shards$sources)[index]
  source <- if (isTRUE(nzchar(name, keepNA = TRUE))) name else shards$sources[[index]]
  if (!is.atomic(source) || length(source) != 1L) {
    return(as.character(index))
  }
  paste0(index, " (", shorten(encodeString(as.character(source)), 300L), ")")
}

# `request` comes from new_shard_request().
fit_shards <- function(shards, request, settings) {
  check_shard_settings(settings)
  centers <- settings$control$centers
  request$size <- max(shards$sample_size, if (is.null(dim(centers))) pool_multiple * centers)
  with_run(settings$control, function(run) {
    survey <- survey_shards(shards, request, run)
    shards$columns <- names(survey$kinds)
    shards$fingerprints <- survey$fingerprints
    agreed <- agree_on_design(survey, request)
    design <- agreed$design
    settings <- settle_selection(settings, design$folds)
    run$centers <- encode_centers(run$centers, design, settings)
    totals <- complete_census(shards, agreed$recipe, survey$censuses, run)
    folds <- requested_folds(design, settings)
    design$folds <- if (!is.null(folds)) assign_folds(folds, design$weights, nrow(design$x))
    recipe <- c(agreed$recipe, list(folds = agree_on_folds(folds, design)))
    units <- units_from_census(totals, design$blueprint$intercept)
    whole <- list(
      n = totals$n,
      moments = census_moments(totals$x, totals$n),
      units = units,
      fold_count = recipe$folds$count,
      stream = shard_stream(shards, recipe, units, settings$control, run)
    )
    fit <- assemble_fit(design, settings, run, whole)
    fit$shards <- list(
      count = length(shards$sources),
      omitted = totals$omitted,
      sampled_transforms = agreed$sampled_transforms,
      log_weights = totals$log_weights - totals$n * log(units$weight),
      rss = shard_residual_squares(fit, fit_state(fit), run)
    )
    detach_shards(fit_state(fit), fit)
    fit
  })
}

check_shard_settings <- function(settings) {
  if (settings$solver %in% c("dual", "iterative")) {
    abort(c(
      "The {.val {settings$solver}} solver needs all rows in one process, so it can't fit shards.",
      i = "Use {.code solver = \"auto\"}, {.code \"primal\"} or {.code \"nystrom\"}."
    ))
  }
  if (any(vapply(settings$flat$leaves, function(leaf) leaf$type == "precomputed", NA))) {
    abort("{.fn kernel_precomputed} can't be used with shards. Use {.fn kernel_lookup}.")
  }
  centers <- settings$control$centers
  if (is.null(dim(centers)) && length(centers) > 1L) {
    abort("With shards, {.arg centers} must be a count or a data frame, not row numbers.")
  }
}
