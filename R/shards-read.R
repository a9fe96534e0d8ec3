# Reading one shard. Whatever goes wrong with it is reported under its name.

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
        c("{failure} shard {shard$label}.", x = "{as_utf8(conditionMessage(error))}")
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
  cli::hash_obj_md5(sort(paste(as_utf8(table$names), hashes), method = "radix"), 2)
}
