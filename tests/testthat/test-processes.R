# Interrupts, failures and forks must leave the process able to fit, and its objects as they were.

data <- regression_data(700L)
expected <- direct_predictions(
  direct_gaussian(data$x),
  data$y,
  0.1,
  direct_gaussian(data$z, data$x)
)

# Self-contained, so that another process can run it.
next_fit <- function(data) {
  control <- kernridge::kernridge_control(threads = 2)
  kernel <- kernridge::kernel_rbf(1)
  predict(
    kernridge::kernridge(data$x, data$y, kernel, 0.1, scale = FALSE, control = control),
    data$z
  )
}
environment(next_fit) <- globalenv()

skip_unless_unix <- function() {
  skip_on_cran()
  skip_on_os("windows")
  skip_if_not_installed("callr")
}

test_that("each long phase can be interrupted, and the next fit is right", {
  skip_unless_unix()
  session <- callr::r_session$new()
  withr::defer(session$close())
  session$run(function(code) eval(code, globalenv()), list(long_phase_setup))
  # Each is interrupted after a second of the child's CPU time, which a busy machine can't stretch.
  work <- function() sum(session$get_cpu_times()[c("user", "system")])
  for (phase in names(long_phases)) {
    start <- work()
    session$call(
      function(code) tryCatch(eval(code, globalenv()), interrupt = function(condition) "stopped"),
      list(long_phases[[phase]])
    )
    while (work() - start < 1 && session$poll_process(20L) != "ready") {
      next
    }
    session$interrupt()
    session$poll_process(60000L)
    expect_identical(session$read()$result, "stopped", label = phase)
    expect_close(session$run(next_fit, list(data)), expected, label = phase)
  }
})

test_that("an error in a user's kernel reaches the user, and the next fit is right", {
  for (solver in exact_solvers) {
    calls <- new.env()
    calls$left <- 12L
    failing <- kernel_function(function(x, z) {
      calls$left <- calls$left - 1L
      if (calls$left < 0L) {
        stop(errorCondition("My kernel failed.", class = "my_error"))
      }
      x %*% t(z)
    })
    expect_error(fit_by(solver, data$x, data$y, failing + kernel_rbf(1), 0.1), class = "my_error")
    expect_close(next_fit(data), expected)
  }
})

test_that("a failed allocation is an error, frees its memory, and the next fit is right", {
  skip_unless_unix()
  skip_on_os("mac") # It does not enforce the limit.
  skip_if(nzchar(Sys.getenv("LD_PRELOAD")), "Sanitizers reserve more than the limit.")
  job <- function(data, next_fit) {
    library(kernridge)
    x <- matrix(rnorm(1e5), ncol = 2L)
    control <- kernridge_control(threads = 2, memory = 1e12)
    failure <- function(code) tryCatch(code, error = function(error) class(error)[[1L]])
    fit <- function(...) kernridge(x, x[, 1L], kernel_matern(1), ..., control = control)
    size <- function() ps::ps_memory_info(ps::ps_handle())[["rss"]]
    next_fit(data)
    before <- size()
    failures <- c(
      failure(fit(0.1, solver = "dual")),
      failure(fit(solver = "dual")),
      failure(kernel_matrix(kernel_rbf(1), x, control = control))
    )
    gc()
    # Without a budget, the limit is noticed beforehand.
    refusal <- tryCatch(kernel_matrix(kernel_rbf(1), x[1:16000, ]), error = conditionMessage)
    list(
      failures = failures,
      refusal = refusal,
      kept = size() - before,
      predictions = next_fit(data)
    )
  }
  file <- withr::local_tempfile()
  saveRDS(list(`environment<-`(job, globalenv()), data, next_fit), file)
  code <- "f <- commandArgs(TRUE); a <- readRDS(f); saveRDS(a[[1]](a[[2]], a[[3]]), f)"
  command <- shQuote(c(file.path(R.home("bin"), "Rscript"), "-e", code, file))
  withr::local_envvar(R_LIBS = paste(.libPaths(), collapse = ":"))
  expect_identical(system(paste("ulimit -v 2000000 &&", paste(command, collapse = " "))), 0L)
  result <- readRDS(file)
  expect_identical(result$failures, rep("kernridge_error_memory", 3L))
  expect_match(result$refusal, "needs 2 GB")
  expect_lt(result$kept, 1e8)
  expect_close(result$predictions, expected)
})

test_that("forked children fit with threads after the parent has", {
  skip_unless_unix()
  expect_close(next_fit(data), expected)
  for (result in parallel::mclapply(1:2, function(i) next_fit(data), mc.cores = 2L)) {
    expect_close(result, expected)
  }
})

test_that("fitting and predicting touch neither the caller's objects nor the random stream", {
  given <- regression_data(60L)
  given$sparse <- Matrix::sparseMatrix(rep_len(1:60, 200L), 1:200, x = sin(1:200))
  given$k <- direct_gaussian(given$x)
  given$frame <- data.frame(given$x, y = given$y)
  before <- serialize(given, NULL)
  use <- function(fit) c(predict(fit, se.fit = TRUE)$se.fit, residuals(fit, "loo"), coef(fit))
  withr::local_seed(1L)
  stream <- .Random.seed
  with(given, {
    for (solver in c(exact_solvers, "primal")) {
      use(fit_by(solver, x, y, kernel_linear(), NULL, weights = w, fixed = trend, scale = FALSE))
    }
    use(kernridge(sparse, y, kernel_rbf()))
    use(kernridge(k, y, kernel_precomputed()))
    use(kernridge(y ~ ., frame))
    use(kernridge(x, y, kernel_rbf(1), 1, control = kernridge_control(centers = 10)))
  })
  expect_identical(.Random.seed, stream)
  expect_identical(serialize(given, NULL), before)
})
