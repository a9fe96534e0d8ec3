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

# On Linux, a control group or `ulimit -v` may allow far less than the machine has free.
free_memory <- function(root = "") {
  own <- function(file, label) system_number(paste0(root, "/proc/self/", file), label)
  room <- function(groups, limit, used) {
    vapply(groups, function(group) {
      read <- function(file, label = "") system_number(file.path(group, file), label)
      read(limit) - sum(read("memory.stat", used), na.rm = TRUE)
    }, 0)
  }
  min(
    ps::ps_system_memory()$avail,
    own("limits", "Max address space") - 1024 * own("status", "VmSize:"),
    room(control_groups(root, "^0::", " - cgroup2 "), "memory.max", "anon "),
    room(
      control_groups(root, "^[0-9]+:([^:]*,)?memory(,[^:]*)?:", " - cgroup .*[ ,]memory(,|$)"),
      "memory.limit_in_bytes", "total_rss "
    ),
    na.rm = TRUE
  )
}

# The folders of this process's control group and of the groups above it, whose limits all apply.
# The patterns pick one hierarchy's lines in the two files that proc(5) describes.
control_groups <- function(root, group_pattern, mount_pattern) {
  lines <- function(file, pattern) {
    grep(pattern, system_lines(paste0(root, "/proc/self/", file)), value = TRUE)
  }
  steps <- function(path) strsplit(path, "/", fixed = TRUE)[[1L]][-1L]
  group <- steps(sub(group_pattern, "", c(lines("cgroup", group_pattern), "/")[[1L]]))
  unlist(lapply(strsplit(lines("mountinfo", mount_pattern), " ", fixed = TRUE), function(mount) {
    # A container mounts only the part of the hierarchy below its own group.
    top <- steps(mount[[4L]])
    below <- if (identical(group[seq_along(top)], top)) group[seq_along(group) > length(top)]
    Reduce(file.path, below, paste0(root, mount[[5L]]), accumulate = TRUE)
  }))
}

system_lines <- function(file) if (file.access(file, 4L) == 0L) try_quietly(readLines(file))

# The number that follows `label` at the start of a line, or NA.
system_number <- function(file, label) {
  found <- grep(paste0("^", label, "\\s*[0-9]"), system_lines(file), value = TRUE)
  as.numeric(sub("^\\D*([0-9]+).*", "\\1", found[1L]))
}

fits_in_memory <- function(bytes, run) bytes <= memory_budget(run, bytes)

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

# R's failed allocations have no class, only these messages, which it translates.
allocation_messages <- c(
  "cannot allocate vector of size %0.1f Gb",
  "cannot allocate vector of size %0.1f Mb",
  "cannot allocate vector of size %0.f Kb",
  "cannot allocate memory block of size %0.1f Gb",
  "vector memory exhausted (limit reached?)",
  "vector memory limit of %0.1f %s reached, see mem.maxVSize()",
  "cons memory exhausted (limit reached?)",
  "memory exhausted (limit reached?)"
)

is_allocation_failure <- function(error) {
  formats <- gettext(allocation_messages, domain = "R")
  patterns <- paste0("^\\Q", gsub("%[0-9.$]*[fs]", "\\\\E.+\\\\Q", formats), "\\E$")
  text <- conditionMessage(error)
  inherits(error, "std::bad_alloc") ||
    any(vapply(patterns, grepl, NA, text, perl = TRUE, useBytes = TRUE))
}

# Gives a failed allocation, in C++ or in R, its class.
check_allocation <- function(error) {
  if (is_allocation_failure(error)) {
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
