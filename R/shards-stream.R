# The passes that solvers make over the shards, through a problem's `stream` (see problem.R).

# The folds' `count`, and their `labels` or else a `seed` to draw them from.
agree_on_folds <- function(folds, design) {
  if (length(folds) == 1L) {
    list(count = folds, seed = sample.int(1e9, 1L))
  } else if (!is.null(folds)) {
    labels <- unique(folds[is_counted(design)])
    list(count = length(labels), labels = labels)
  }
}

# Random folds are as equal as they can be within each shard.
shard_folds <- function(folds, labels, n, index) {
  if (is.null(folds$labels)) {
    return(as.integer((order(private_uniforms(n, folds$seed + index)) + index) %% folds$count + 1))
  }
  assigned <- match(labels, folds$labels)
  if (anyNA(assigned)) {
    abort("The sample lacks a label of {.arg folds}. Make the labels a column of every shard.")
  }
  assigned
}

shard_stream <- function(shards, recipe, units, control, run) {
  indices <- which(!is.na(shards$fingerprints))
  function(size, summarise, ..., combine) {
    args <- list(...)
    runs <- which(vapply(args, is_run, NA))
    args[runs] <- lapply(args[runs], portable_run, control)
    combine <- detach_value(combine)
    work <- list(size = size, summarise = detach_value(summarise), combine = combine)
    work[c("args", "runs")] <- list(args, runs)
    over_shards(shards, indices, stream_shard, list(recipe, units, work), combine, "Fitting", run)
  }
}

is_run <- function(x) is.list(x) && all(c("threads", "tolerance") %in% names(x))

# Workers count their own threads, and the progress bar belongs to the main process.
portable_run <- function(run, control) {
  run[c("report", "centers")] <- NULL
  run["threads"] <- list(control$threads)
  run
}

stream_shard <- function(table, shard, recipe, units, work) {
  rows <- encode_used(read_with_recipe(table, recipe), recipe$blueprint)
  if (is.null(rows)) {
    return(NULL)
  }
  if (!is.null(recipe$folds)) {
    rows$folds <- shard_folds(recipe$folds, rows$folds, nrow(rows$y), shard$index)
  }
  for (i in work$runs) {
    work$args[[i]]$threads <- work$args[[i]]$threads %||% default_threads()
  }
  arguments <- c(list(new_problem(rows, units), work$size, work$summarise), work$args)
  do.call(stream_rows, c(arguments, list(combine = work$combine)), quote = TRUE)
}

# The Gram matrix gives the residual sums of squares, unless they are lost in its rounding.
shard_residual_squares <- function(fit, state, run) {
  model <- fit$model
  summary <- model$summary
  if (!is.null(summary$gram)) {
    beta <- model$beta
    rss <- summary$totals - colSums(beta * (2 * summary$targets - times(summary$gram, beta, run)))
    if (all(rss > 1e-6 * (fit$n + colSums(summary$squares * beta^2)))) {
      return(rss)
    }
  }
  residual_squares(model, state$plan, state$problem, run)
}
