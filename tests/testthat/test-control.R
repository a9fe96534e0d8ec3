skip_on_cran()

test_that("the main process takes the cores that are available to it", {
  expect_equal(default_threads(), unname(parallelly::availableCores()))
})

threads <- function(...) asNamespace("kernridge")$default_threads()
environment(threads) <- globalenv()

test_that("a fork takes one thread, whatever mc.cores it inherits", {
  skip_on_os("windows")
  withr::local_options(mc.cores = 2L)
  threads()
  expect_identical(parallel::mclapply(1:2, threads), list(1L, 1L))
})

test_that("a socket worker takes one thread, or its own mc.cores", {
  cluster <- parallel::makePSOCKcluster(1L)
  withr::defer(parallel::stopCluster(cluster))
  parallel::clusterCall(cluster, ".libPaths", .libPaths())
  expect_identical(parallel::clusterCall(cluster, threads), list(1L))
  parallel::clusterEvalQ(cluster, options(mc.cores = 2L))
  expect_equal(parallel::clusterCall(cluster, threads)[[1L]], min(2, parallelly::availableCores()))
})

test_that("a future's worker takes one thread", {
  skip_if_not_installed("future")
  before <- future::plan(future::multisession, workers = 2L)
  withr::defer(future::plan(before))
  expect_equal(future::value(future::future(threads())), 1)
})

test_that("a mirai daemon takes one thread", {
  skip_if_not_installed("mirai", "2.3.0")
  mirai::daemons(1L, dispatcher = FALSE)
  withr::defer(mirai::daemons(0L))
  expect_identical(mirai::mirai(threads(), threads = threads, .timeout = 60000)[], 1L)
})
