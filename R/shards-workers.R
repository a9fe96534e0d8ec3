# One pass over the shards. Each worker gets one run of consecutive shards, so it receives the
# model once and sends back one summary. Summaries are combined in the shards' order.

# A worker tells where it is at most this often, so that unread notes never fill its connection.
max_position_notes <- 200L

# Combines visit(data, shard, ...) over the shards in `indices`, where `args` holds the dots and
# NULL is the summary of nothing. `visit` and `combine` must not be closures over data.
over_shards <- function(shards, indices, visit, args, combine, stage, run) {
  job <- list(
    work = visit_shards,
    read = shards$read,
    columns = shards$columns,
    visit = visit,
    args = args,
    combine = combine
  )
  pieces <- lapply(indices, function(index) {
    list(
      index = index,
      label = shard_label(index, shards),
      source = shards$sources[[index]],
      fingerprint = shards$fingerprints[index]
    )
  })
  report <- function(note) {
    if (!is.null(run$report)) run$report(stage, (match(note$index, indices) - 1) / length(indices))
  }
  withCallingHandlers(
    if (has_parallel_plan()) visit_on_workers(job, pieces) else visit_shards(job, pieces),
    kernridge_position = report
  )
}

has_parallel_plan <- function() {
  requireNamespace("future", quietly = TRUE) && !inherits(future::plan("next"), "sequential")
}

visit_on_workers <- function(job, pieces) {
  job$read <- detach_value(job$read)
  workers <- min(future::nbrOfWorkers(), length(pieces))
  blocks <- unname(split(pieces, ceiling(seq_along(pieces) * workers / length(pieces))))
  futures <- lapply(blocks, function(block) watch_worker(launch_block(job, block), block))
  total <- NULL
  for (i in seq_along(blocks)) {
    part <- watch_worker(future::value(futures[[i]]), blocks[[i]])
    futures[i] <- list(NULL) # A future keeps its value.
    total <- combine_summaries(total, part, job$combine)
  }
  total
}

launch_block <- function(job, block) {
  future::future(
    quote(job$work(job, block)),
    substitute = FALSE,
    envir = new.env(parent = baseenv()),
    globals = list(job = job, block = block),
    packages = "kernridge",
    seed = NULL
  )
}

# Evaluates `expr`, and blames a failure of the worker itself on the shards that it had reached.
watch_worker <- function(expr, block) {
  suspects <- block
  withCallingHandlers(
    expr,
    kernridge_position = function(note) {
      found <- vapply(block, `[[`, 0, "index") %in% note$ahead
      if (any(found)) suspects <<- block[found]
    },
    error = function(error) {
      if (!inherits(error, "kernridge_error")) abort_lost_worker(error, suspects)
    }
  )
}

abort_lost_worker <- function(error, pieces) {
  labels <- vapply(pieces, `[[`, "", "label")
  if (length(labels) > 10L) {
    labels <- c(labels[1:9], "...", labels[[length(labels)]])
  }
  abort(
    class = "kernridge_error_shard",
    shard = vapply(pieces, `[[`, 0, "index"),
    c(
      "A worker failed or was lost on {cli::qty(length(labels))}shard{?s} {toString(labels)}.",
      x = "{conditionMessage(error)}",
      i = "Workers need kernridge and the memory for one shard. Call {.fn plan} again, and refit."
    )
  )
}

combine_summaries <- function(a, b, combine) {
  if (is.null(a) || is.null(b)) a %||% b else combine(a, b)
}

visit_shards <- function(job, pieces) {
  total <- NULL
  for (positions in row_runs(length(pieces), ceiling(length(pieces) / max_position_notes))) {
    ahead <- vapply(pieces[positions], `[[`, 0, "index")
    class <- c("kernridge_position", "immediateCondition")
    signalCondition(new_condition("", class, list(index = ahead[[1L]], ahead = ahead)))
    for (shard in pieces[positions]) {
      total <- combine_summaries(total, visit_shard(job, shard), job$combine)
    }
  }
  total
}
