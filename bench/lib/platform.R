# What the figures were measured on.

# The value of a "key: value" line in one of Linux's /proc files; NA elsewhere.
proc_field <- function(file, key) {
  lines <- if (file.exists(file)) readLines(file) else character()
  sub(".*:\\s*", "", lines[startsWith(lines, key)][1])
}

describe_r <- function() {
  blas <- extSoftVersion()[["BLAS"]]
  paste(R.version.string, "with", file.path(basename(dirname(blas)), basename(blas)))
}

print_platform <- function() {
  python <- call_engine("python", "environment.describe", list(r = Sys.getenv("KERNRIDGE_R_ENV")))
  cpu <- proc_field("/proc/cpuinfo", "model name")
  cores <- parallel::detectCores()
  lines <- c(
    sprintf("%s, %d cores, %s; %d threads", cpu, cores, utils::osVersion, threads),
    paste("kernridge and the system R's peers:", describe_r()),
    paste("R peers on OpenBLAS:", call_engine("openblas_r", "describe_r"), python$r_blas),
    paste("Python peers:", python$packages, python$blas),
    if (getOption("bench.reuse_peers")) "The peers' times are from an earlier run."
  )
  cat(paste0("- ", lines, "\n"), sep = "")
}
