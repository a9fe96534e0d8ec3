# The memory budget, and refusing what does not fit in it.

# Jobs below this many bytes are not worth asking the system about.
small_memory <- 2^28

memory_budget <- function(run, wanted) {
  if (!is.null(run$memory)) {
    return(run$memory)
  }
  if (wanted <= small_memory) {
    small_memory
  } else {
    max(small_memory, 0.8 * free_memory())
  }
}

# On Linux, a container or `ulimit -v` may allow far less than the machine has free.
free_memory <- function(root = "") {
  read <- function(file, label = "") system_number(paste0(root, file), label)
  container <- function(file, label = "") read(paste0("/sys/fs/cgroup/", file), label)
  min(
    ps::ps_system_memory()$avail,
    read("/proc/self/limits", "Max address space") - 1024 * read("/proc/self/status", "VmSize:"),
    container("memory.max") - container("memory.stat", "anon "),
    container("memory/memory.limit_in_bytes") - container("memory/memory.stat", "total_rss "),
    na.rm = TRUE
  )
}

# The number that follows `label` at the start of a line, or NA.
system_number <- function(file, label) {
  lines <- if (file.access(file, 4L) == 0L) try_quietly(readLines(file))
  found <- grep(paste0("^", label, "\\s*[0-9]"), lines, value = TRUE)
  as.numeric(sub("^\\D*([0-9]+).*", "\\1", found[1L]))
}

check_memory <- function(bytes, run, job, alternative) {
  budget <- memory_budget(run, bytes)
  if (bytes > budget) {
    why <- if (is.null(run$memory)) "free" else "allowed by `memory`" # nolint: object_usage_linter.
    abort(
      class = "kernridge_error_memory",
      c(
        "{job} needs {format_bytes(bytes)} of memory, but {format_bytes(budget)} is {why}.",
        i = "{alternative}"
      )
    )
  }
}

# Gives a failed allocation, in C++ or in R, its class. R's has only its translated text.
check_allocation <- function(error) {
  wording <- sub("%.*", "", gettext("cannot allocate vector of size %0.1f Gb", domain = "R"))
  if (inherits(error, "std::bad_alloc") || startsWith(conditionMessage(error), wording)) {
    abort(
      class = "kernridge_error_memory",
      c(
        "Memory ran out.",
        i = "Give {.code kernridge_control(memory = )} a budget that this process can have."
      )
    )
  }
}

format_bytes <- function(bytes) {
  format(structure(bytes, class = "object_size"), units = "auto", standard = "SI")
}
