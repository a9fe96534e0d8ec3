# Ten million rows that never sit in one process. Memory is that of the largest process.

sharded <- function(workers, ...) {
  fit <- quote(kernridge(
    y ~ ., kernridge_shards(files, readRDS), kernel_rbf(3), 0.1,
    control = kernridge_control(threads = 1, centers = 500)
  ))
  do.call(ours, list(fit, setup = bquote(worker_pids <- start_workers(.(workers))), ...))
}

job(
  "n = 10,000,000 in 40 shards, 500 centres, 2 workers", shard_files(40, 250000),
  sharded(2), sharded(1, label = "one worker", target = 1.7),
  max_gb = 1
)
