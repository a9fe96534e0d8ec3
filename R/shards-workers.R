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

visit_shard <- function(job, shard) {
  data <- naming_shard(read_shard(job$read, shard$source), shard, "Can't read")
  naming_shard(
    {
      if (!is.null(shard$fingerprint)) {
        data <- unchanged_columns(data, job$columns, shard$fingerprint)
      }
      if (!is.null(data)) do.call(job$visit, c(list(data, shard), job$args), quote = TRUE)
    },
    shard,
    "Can't use"
  )
}

# Warnings are passed on from the first read only, since later ones repeat them.
naming_shard <- function(expr, shard, failure) {
  withCallingHandlers(
    expr,
    error = function(error) {
      abort(
        class = "kernridge_error_shard",
        shard = shard$index,
        c("{failure} shard {shard$label}.", x = "{conditionMessage(error)}")
      )
    },
    warning = function(warning) {
      if (is.null(shard$fingerprint)) {
        warn("Shard {shard$label}: {conditionMessage(warning)}")
      }
      tryInvokeRestart("muffleWarning")
    }
  )
}

# A table as from as_table(), or NULL for a shard without rows.
read_shard <- function(read, source) {
  data <- read(source)
  if (is.null(data)) {
    return(NULL)
  }
  if (!is.data.frame(data) && !is.matrix(data) && (!is.list(data) || is.object(data))) {
    abort("{.arg read} must return a data frame, not {describe_value(data)}.")
  }
  table <- as_table(data, NULL, "read")
  if (table$n > 0L) table
}

table_columns <- function(table, names) {
  columns <- table$columns[match_columns(names, table$names, "shard")]
  attributes(columns) <- list(names = names)
  list(columns = lapply(columns, standardise_column), names = names, n = table$n)
}

unchanged_columns <- function(table, names, fingerprint) {
  table <- if (all(names %in% table$names)) table_columns(table, names)
  if (is.null(table) || table_fingerprint(table) != fingerprint) {
    abort(c(
      "It has changed since it was first read.",
      i = "{.arg read} must return the same rows in the same order each time."
    ))
  }
  table
}

# Version 2 of R's format writes equal vectors alike, however they are stored.
table_fingerprint <- function(table) {
  hashes <- vapply(table$columns, cli::hash_obj_md5, "", serialize_version = 2)
  cli::hash_obj_md5(sort(paste(enc2utf8(table$names), hashes), method = "radix"), 2)
}

# Uniform numbers that depend only on `seed`. The user's random stream is left as it was.
private_uniforms <- function(n, seed) {
  saved <- globalenv()$.Random.seed
  on.exit(
    if (is.null(saved)) {
      rm(".Random.seed", envir = globalenv())
    } else {
      assign(".Random.seed", saved, envir = globalenv())
    }
  )
  # Far from the seeds that people choose, or simulated shards would be sampled by their values.
  set.seed((seed + 1503964871) %% .Machine$integer.max, kind = "Mersenne-Twister")
  stats::runif(n)
}
