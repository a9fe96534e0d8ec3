test_that("free memory is the least that the machine, the container and the process allow", {
  root <- withr::local_tempdir()
  put <- function(file, ...) {
    dir.create(dirname(file.path(root, file)), FALSE, recursive = TRUE)
    writeLines(c(...), file.path(root, file))
  }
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
