#' Resources and numerical settings
#'
#' Threads, progress and free memory change how an answer is reached, but not the answer.
#'
#' @param threads A whole number. The default is [parallelly::availableCores()], which respects
#'   containers and cluster jobs. On a worker of parallel, future or mirai, the default is 1, or
#'   the `mc.cores` option of a worker that was not forked.
#' @param memory A number of bytes: the budget for the large matrices, beyond the data
#'   themselves. The default is 80% of the memory that is free to this process, within the
#'   limits of its container, Slurm job or systemd unit. A request that cannot fit is refused
#'   before anything is allocated; see [kernridge-limits].
#' @param tolerance A number: the relative residual to which the dual and iterative solvers solve
#'   their linear system.
#' @param max_iterations A whole number: the most conjugate gradient steps. A fit that has not
#'   converged by then is an error.
#' @param centers For the Nystrom solver, a count, or the centres themselves: a vector of row
#'   numbers in the data, or a data frame or matrix like `newdata`. Giving it selects that solver.
#' @param progress `TRUE` or `FALSE`: whether long work shows a progress bar.
#' @return A list of class `kernridge_control`, for the `control` argument of [kernridge()].
#' @examples
#' kernridge(mpg ~ wt, mtcars, control = kernridge_control(threads = 1, memory = 1e9))
#' @export
kernridge_control <- function(
  threads = NULL,
  memory = NULL,
  tolerance = 1e-10,
  max_iterations = 2000,
  centers = NULL,
  progress = interactive()
) {
  if (!missing(threads)) {
    check_number(threads, 1, 1024, whole = TRUE, allow_null = TRUE)
  }
  if (!missing(memory)) {
    check_number(memory, 0, exclusive = TRUE, allow_null = TRUE)
  }
  if (!missing(tolerance)) {
    check_number(tolerance, 1e-15, 0.1)
  }
  if (!missing(max_iterations)) {
    check_number(max_iterations, 1, 1e9, whole = TRUE)
  }
  if (!missing(progress)) {
    check_flag(progress)
  }
  if (is.null(dim(centers))) {
    check_number(centers, 1, .Machine$integer.max, FALSE, TRUE, TRUE, allow_vector = TRUE)
  }
  control <- list(
    threads = threads,
    memory = memory,
    tolerance = tolerance,
    max_iterations = max_iterations,
    centers = centers,
    progress = if (!missing(progress)) progress
  )
  class(control) <- "kernridge_control"
  control
}

check_control <- function(control) {
  if (!inherits(control, "kernridge_control")) {
    abort(
      "{.arg control} must come from {.fn kernridge_control}, not be {describe_value(control)}."
    )
  }
  control
}

# Evaluates `work(run)`, where `run` is the control with this process's threads and progress bar.
# Failures in C++ become classed errors.
with_run <- function(control, work) {
  run <- unclass(control)
  run$threads <- run$threads %||% default_threads()
  if (run$progress %||% interactive()) {
    bar <- NULL
    run$report <- function(stage, fraction) {
      bar <<- bar %||% cli::cli_progress_bar(total = 100, .auto_close = FALSE)
      cli::cli_progress_update(set = min(99, 100 * fraction), status = stage, id = bar)
    }
    on.exit(if (!is.null(bar)) cli::cli_progress_done(bar))
  }
  withCallingHandlers(work(run), `C++Error` = abort_from_core, simpleError = check_allocation)
}

abort_from_core <- function(error) {
  check_allocation(error)
  abort(c("The fit or kernel is damaged: {conditionMessage(error)}.", i = "Fit the model again."))
}

# Counting cores takes longer than a small fit. Forks and parallel workers count for themselves.
default_threads <- function() {
  setting <- list(Sys.getpid(), getOption("mc.cores"))
  if (!identical(the$thread_setting, setting)) {
    the$threads <- as.integer(min(parallelly::availableCores(), worker_threads()))
    the$thread_setting <- setting
  }
  the$threads
}

# The workers of one job share its cores. A fork inherits an `mc.cores` that counted the forks.
worker_threads <- function() {
  # In RStudio, parallelly reports no forks, but a fork's process id differs from its parent's.
  if (parallelly::isForkedChild() || Sys.getpid() != the$loaded_by) {
    return(1L)
  }
  in_cluster <- any(startsWith(commandArgs(), "MASTER=")) # as makePSOCKcluster() starts a worker
  in_mirai <- isNamespaceLoaded("mirai") && utils::packageVersion("mirai") >= "2.3.0" &&
    mirai::on_daemon()
  if (in_cluster || in_mirai) max(1L, getOption("mc.cores"))
}

format_count <- function(count) format(count, big.mark = ",", scientific = FALSE, trim = TRUE)
