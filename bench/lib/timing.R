# Times one side of a job. This runs in the side's own process.

peak_gb <- function(pid) {
  peak <- proc_field(file.path("/proc", pid, "status"), "VmHWM")
  as.numeric(sub(" kB", "", peak)) * 1024 / 1e9
}

# The first run gives the peak memory, of the largest process if `setup` names `worker_pids`.
# It is the warm-up for `budget` seconds of repeats, unless it is slow: then it stands alone.
time_side <- function(setup, run, answer, budget, packages, data) {
  for (package in packages) loadNamespace(package)
  scope <- list2env(data, parent = globalenv())
  eval(setup, scope)
  seconds <- function() {
    scope$result <- NULL
    start <- Sys.time()
    scope$result <- eval(run, scope)
    as.numeric(Sys.time()) - as.numeric(start)
  }
  first <- seconds()
  memory <- max(sapply(c(Sys.getpid(), scope$worker_pids), peak_gb))
  times <- NULL
  while (first < 2 * max(1, budget) && sum(times) < budget && length(times) < 200) {
    times <- c(times, seconds())
  }
  if (is.null(times)) times <- first
  list(seconds = stats::median(times), memory = memory, answer = as.vector(eval(answer, scope)))
}

# Make a future plan of local workers, and return their process ids.
start_workers <- function(count) {
  cluster <- parallelly::makeClusterPSOCK(count)
  future::plan(future::cluster, workers = cluster)
  unlist(parallel::clusterCall(cluster, Sys.getpid))
}
