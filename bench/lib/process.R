# Calls into fresh R and Python processes.

threads <- 2

# The program and the libraries of each engine. bench/run sets these variables.
engine_command <- function(engine) {
  system_r <- file.path(R.home("bin"), "Rscript")
  libraries <- function(variable) {
    paste0("R_LIBS=", paste(c(Sys.getenv(variable), .libPaths()), collapse = ":"))
  }
  switch(engine,
    ours = c(libraries("KERNRIDGE_LIBRARY"), system_r),
    system_r = c(libraries("KERNRIDGE_PEER_LIBRARY"), system_r),
    openblas_r = file.path(Sys.getenv("KERNRIDGE_R_ENV"), "bin", "Rscript"),
    ours_current = c(
      paste0("R_LIBS=", Sys.getenv("KERNRIDGE_CURRENT_LIBRARY")), engine_command("openblas_r")
    ),
    python = file.path(Sys.getenv("KERNRIDGE_PYTHON_ENV"), "bin", "python")
  )
}

# The environment starts empty. That unsets OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE, which would
# hold the peers to a slower kernel, and keeps this R's paths out of the other one.
run_worker <- function(engine, script, folder) {
  kept <- Sys.getenv(c("HOME", "PATH", "LANG", "TMPDIR"))
  kept <- c(kept[nzchar(kept)], OMP_NUM_THREADS = threads, OPENBLAS_NUM_THREADS = threads)
  command <- c(paste0(names(kept), "=", kept), engine_command(engine), script, folder)
  log <- file.path(folder, "log")
  if (system2("env", c("-i", shQuote(command)), stdout = log, stderr = log) != 0) {
    stop(engine, " failed:\n", paste(utils::tail(readLines(log), 8), collapse = "\n"))
  }
}

# Call the function `name` of bench/lib or bench/python with named arguments; it returns a list.
call_engine <- function(engine, name, arguments = list()) {
  folder <- tempfile("call")
  dir.create(file.path(folder, "result"), recursive = TRUE)
  on.exit(unlink(folder, recursive = TRUE))
  if (engine == "python") {
    write_values(c(list(name = name), arguments), folder)
    run_worker(engine, "bench/python/worker.py", folder)
    return(read_values(file.path(folder, "result")))
  }
  saveRDS(list(name, arguments), file.path(folder, "call.rds"), compress = FALSE)
  run_worker(engine, "bench/worker.R", folder)
  readRDS(file.path(folder, "result", "value.rds"))
}

# Python gets a file for each value: text, or doubles led by their rank and dimensions.
write_values <- function(values, folder) {
  for (name in names(values)) {
    value <- values[[name]]
    if (is.character(value)) {
      writeLines(value, file.path(folder, paste0(name, ".txt")))
    } else {
      shape <- if (is.matrix(value)) dim(value) else length(value)
      writeBin(as.double(c(length(shape), shape, value)), file.path(folder, paste0(name, ".f64")))
    }
  }
}

read_values <- function(folder) {
  files <- list.files(folder, full.names = TRUE)
  values <- lapply(files, function(file) {
    if (endsWith(file, ".txt")) readLines(file) else readBin(file, "double", file.size(file) / 8)
  })
  stats::setNames(values, tools::file_path_sans_ext(basename(files)))
}
