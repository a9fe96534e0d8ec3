skip_if_not_installed("withr")
data <- shard_test_data()
control <- some_centers(data)
rbf <- kernel_rbf(lengthscale = 1.5)

local_shard_files <- function(env = parent.frame()) {
  files <- file.path(withr::local_tempdir(.local_envir = env), paste0("part", 1:5, ".rds"))
  Map(saveRDS, cut_into_shards(data), files)
  files
}

local_plan <- function(strategy, ..., env = parent.frame()) {
  skip_on_cran()
  future::plan(strategy, ...)
  withr::defer(future::plan(future::sequential), env)
}

expect_workers_agree <- function(files) {
  bend <- function(x) sqrt(x + shift) # nolint: object_usage_linter.
  shift <- 2
  log <- withr::local_tempdir()
  read <- function(file) {
    file.create(file.path(log, Sys.getpid()))
    readRDS(file)
  }
  shards <- kernridge_shards(files, read, 60)
  expect_shards_agree(
    kernridge(
      y ~ poly(x1, 2) + bend(x2) + g,
      data,
      rbf,
      10^(-2:2),
      fixed = ~z,
      weights = w, # nolint: object_usage_linter.
      folds = site, # nolint: object_usage_linter.
      control = control
    ),
    data,
    shards
  )
  expect_length(setdiff(list.files(log), Sys.getpid()), 2)
  expect_false(Sys.getpid() %in% list.files(log))
}

test_that("an unreadable or changed shard is named", {
  files <- local_shard_files()
  writeLines("not a shard", files[[2]])
  error <- expect_error(
    kernridge(y ~ x1, kernridge_shards(files, readRDS)),
    "Can't read shard 2 .*part2.rds",
    class = "kernridge_error_shard"
  )
  expect_equal(error$shard, 2)

  pieces <- cut_into_shards(data)
  drifting <- function(i) {
    if (i == 3) {
      pieces[[3]]$x1[[7]] <<- pieces[[3]]$x1[[7]] + 1e-9
    }
    pieces[[i]]
  }
  expect_error(kernridge(y ~ x1, kernridge_shards(1:5, drifting), rbf), "shard 3.*has changed")
})

test_that("a warning from reading is given once, with its shard", {
  read <- function(i) {
    if (i == 2) {
      warning("odd line")
    }
    cut_into_shards(data)[[i]]
  }
  warnings <- capture_warnings(kernridge(y ~ x1, kernridge_shards(1:5, read), rbf, 1))
  expect_equal(warnings, "Shard 2 (2): odd line")
})

test_that("multisession workers give the in-memory fit, and the sequential sample", {
  skip_if_not_installed("future")
  files <- local_shard_files()
  alone <- kernridge(y ~ ., kernridge_shards(files, readRDS, 60), rbf)
  local_plan(future::multisession, workers = 2)
  expect_workers_agree(files)
  together <- kernridge(y ~ ., kernridge_shards(files, readRDS, 60), rbf)
  expect_identical(together$design, alone$design)
  expect_same_fit(together, alone, data[1:20, ])

  # What merely shares an environment with the formula or with `read` is not sent.
  withr::local_options(future.globals.maxSize = 1e6)
  x2 <- ballast <- runif(5e5)
  read <- function(file) readRDS(file)
  expect_equal(
    nobs(kernridge(y ~ log(x2), kernridge_shards(files, read), rbf, control = control)),
    600
  )
  expect_lt(
    length(serialize(
      portable_request(new_shard_request(
        y ~ log(x2),
        list(weights = quote(ballast)),
        environment(),
        NULL,
        NULL,
        NULL,
        NULL
      )),
      NULL
    )),
    1e5
  )

  unlink(files[[4]])
  suppressWarnings(expect_error(kernridge(y ~ x1, kernridge_shards(files, readRDS)), "part4.rds"))
})

test_that("cluster workers give the in-memory fit, and a lost one names its shard", {
  skip_if_not_installed("future")
  skip_on_cran()
  files <- local_shard_files()
  cluster <- parallelly::makeClusterPSOCK(2, rscript_libs = .libPaths())
  withr::defer(
    for (i in 1:2) {
      try(parallel::stopCluster(cluster[i]), silent = TRUE)
    }
  )
  local_plan(future::cluster, workers = cluster)
  expect_workers_agree(files)

  crash <- function(file) if (endsWith(file, "4.rds")) quit("no") else readRDS(file)
  expect_error(
    kernridge(y ~ x1, kernridge_shards(files, crash)),
    "lost on shard 4 .*part4.rds",
    class = "kernridge_error_shard"
  )
})

test_that("progress is reported shard by shard, and a long list of suspects is cut short", {
  seen <- NULL
  run <- list(report = function(stage, fraction) seen <<- c(seen, fraction))
  rows <- over_shards(as_shards(data, 4), 1:4, function(table, shard) table$n, NULL, `+`, "", run)
  expect_equal(rows, 600)
  expect_equal(seen, 0:3 / 4)

  block <- lapply(1:20, function(i) list(index = i, label = letters[[i]]))
  error <- expect_error(watch_worker(stop("gone"), block), "shards a, b.*i, \\.\\.\\., t.*gone")
  expect_equal(error$shard, 1:20)
})

test_that("a session that has drawn no random number still has no seed after a fit", {
  withr::local_preserve_seed()
  suppressWarnings(rm(".Random.seed", envir = globalenv()))
  kernridge(y ~ x1, as_shards(data), kernel_linear(), 1)
  expect_false(exists(".Random.seed", globalenv()))
})
