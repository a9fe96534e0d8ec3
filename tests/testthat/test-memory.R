# A mock file system with both hierarchies of control groups, and a function that writes to it.
local_system <- function(top = "/", env = parent.frame()) {
  root <- withr::local_tempdir(.local_envir = env)
  put <- function(file, ...) {
    dir.create(dirname(file.path(root, file)), FALSE, recursive = TRUE)
    writeLines(c(...), file.path(root, file))
  }
  put(
    "proc/self/mountinfo",
    paste("30 25 0:26", top, "/sys/fs/cgroup rw shared:4 - cgroup2 none rw,memory_localevents"),
    paste("31 25 0:27", top, "/sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct"),
    paste("32 25 0:28", top, "/sys/fs/cgroup/memory rw - cgroup cgroup rw,memory")
  )
  list(root = root, put = put)
}

test_that("free memory is the least that the machine, the container and the process allow", {
  mock <- local_system()
  root <- mock$root
  put <- mock$put
  put("sys/fs/cgroup/memory.max", "max")
  put("sys/fs/cgroup/memory.stat", "anon 1000", "file 7000", "anon_thp 5")
  put("proc/self/limits", "Max address space   unlimited   unlimited   bytes")
  put("proc/self/status", "VmPeak:\t 9 kB", "VmSize:\t 2 kB")
  expect_gt(free_memory(root), 1e6)
  put("sys/fs/cgroup/memory.max", "9000")
  expect_identical(free_memory(root), 8000)
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "7500")
  put("sys/fs/cgroup/memory/memory.stat", "total_rss 500")
  expect_identical(free_memory(root), 7000)
  put("proc/self/limits", "Max address space   4096   unlimited   bytes")
  expect_identical(free_memory(root), 2048)
})

test_that("the tightest control group on the path to the process counts, in both versions", {
  versions <- list(
    list(line = "0::", mount = "", limit = "memory.max", used = "anon"),
    list(line = "4:memory:", mount = "/memory", limit = "memory.limit_in_bytes", used = "total_rss")
  )
  for (version in versions) {
    for (top in c("/", "/docker/abc")) {
      mock <- local_system(top)
      limit <- function(group, bytes, used) {
        folder <- paste0("sys/fs/cgroup", version$mount, group)
        mock$put(file.path(folder, version$limit), bytes)
        mock$put(file.path(folder, "memory.stat"), paste(version$used, used))
      }
      own <- paste0(version$line, sub("/$", "", top), "/slurm/job_7/step_0")
      mock$put("proc/self/cgroup", "5:cpu,cpuacct:/slurm/job_8", own)
      limit("/slurm/job_8", "10", 0)
      limit("/slurm/job_7/step_0", "9223372036854771712", 100)
      expect_gt(free_memory(mock$root), 1e6)
      limit("/slurm/job_7", "5000", 300)
      expect_identical(free_memory(mock$root), 4700)
      limit("/slurm", "9000", 8000)
      expect_identical(free_memory(mock$root), 1000)
      limit("/slurm/job_7/step_0", "500", 100)
      expect_identical(free_memory(mock$root), 400)
    }
  }
})

test_that("only failed allocations are memory errors, in any language", {
  skip_on_cran()
  skip_if_not_installed("callr")
  classes <- function() {
    class_of <- function(code) {
      run <- asNamespace("kernridge")$with_run
      tryCatch(run(kernridge::kernridge_control(), function(run) code), error = class)[[1L]]
    }
    found <- c(class_of(stop("oops")), class_of(log("a")), class_of(numeric(2^50)))
    mem.maxVSize(500)
    c(found, class_of(numeric(2^27)))
  }
  for (language in c("en", "tr", "de", "ja")) {
    expect_identical(
      callr::r(classes, env = c(LANGUAGE = language, LC_ALL = "en_US.UTF-8")),
      rep(c("simpleError", "kernridge_error_memory"), each = 2L)
    )
  }
})
