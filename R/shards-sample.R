# Every row draws a `key`. The sample keeps the rows with the least keys, for transforms; those of
# least `rank`, which puts the rows that count first, for tuning; and the `witnesses`: for each
# tag, such as a level, the row with the least score. So it is the same in whatever groups the
# shards are merged.
sample_shard <- function(table, specs, values, penalties, index, size, ids) {
  key <- private_uniforms(table$n, index)
  rank <- key + penalties
  labelled <- c(
    Filter(is_categorical, c(values$x, values$fixed)),
    values$x[names(values$x) %in% label_ids(specs$x, ids)],
    values$folds,
    attr(values$x, "stand_ins"),
    attr(values$fixed, "stand_ins")
  )
  bounded <- c(specs$fixed$names, call_columns(c(specs$x$calls, specs$fixed$calls), table$names))
  witnesses <- rbind(
    new_witnesses(paste("shard", index %% size), which.min(rank), min(rank)),
    level_witnesses(labelled, rank),
    extreme_witnesses(table$columns[unique(bounded)])
  )
  witnesses$id <- witnesses$id + index * 2^31
  sample <- list(
    columns = table$columns,
    id = seq_len(table$n) + index * 2^31,
    key = key,
    rank = rank,
    witnesses = witnesses,
    size = size
  )
  sample <- thin_sample(sample)
  sample$columns <- lapply(sample$columns, factor_as_text)
  sample
}

# The lookup ids that have a column for each level too.
label_ids <- function(spec, ids) {
  interacting <- spec$names[unlist(spec$terms[lengths(spec$terms) > 1L])]
  c(ids$plain, intersect(names(ids$levels), interacting))
}

new_witnesses <- function(tag, id, score) {
  new_data_frame(list(tag = tag, id = as.double(id), score = as.double(score)), length(id))
}

level_witnesses <- function(columns, rank) {
  rows <- if (length(columns) > 0L) order(rank)
  found <- lapply(seq_along(columns), function(j) {
    x <- columns[[j]]
    first <- rows[!duplicated(unclass(x)[rows])]
    tags <- paste("level", as_utf8(names(columns)[[j]]), as_utf8(id_text(x[first])))
    new_witnesses(tags, first, rank[first])
  })
  do.call(rbind, found)
}

# Splines put their outer knots at the extremes, and a fixed term may be zero elsewhere.
extreme_witnesses <- function(columns) {
  columns <- Filter(function(x) !is_categorical(x) && NCOL(x) == 1L && !all(is.na(x)), columns)
  found <- lapply(names(columns), function(name) {
    x <- as.vector(unclass(columns[[name]]))
    rows <- c(which.min(x), which.max(x))
    new_witnesses(paste(c("least", "most"), name), rows, c(1, -1) * x[rows])
  })
  do.call(rbind, found)
}

merge_samples <- function(a, b, kinds) {
  prototypes <- lapply(kinds, `[[`, "prototype")
  a$columns <- Map(bind_rows, a$columns, b$columns[names(kinds)], prototypes, names(kinds))
  for (field in c("id", "key", "rank")) {
    a[[field]] <- c(a[[field]], b[[field]])
  }
  witnesses <- rbind(a$witnesses, b$witnesses)
  witnesses <- witnesses[order(witnesses$score, witnesses$id), ]
  a$witnesses <- witnesses[!duplicated(witnesses$tag), ]
  thin_sample(a)
}

thin_sample <- function(sample) {
  rows <- which(in_pool(sample) | among_least(sample$rank, sample$size))
  sample$columns <- take_column_rows(sample$columns, rows)
  for (field in c("id", "key", "rank")) {
    sample[[field]] <- sample[[field]][rows]
  }
  sample
}

# The rows that transforms learn from. As in lm(), they include those that are left out later.
in_pool <- function(sample) {
  among_least(sample$key, sample$size) | sample$id %in% sample$witnesses$id
}

among_least <- function(x, count) {
  count <- min(count, length(x))
  x <= sort(x, partial = count)[[count]]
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
