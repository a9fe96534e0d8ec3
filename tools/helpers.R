# Helpers for the scripts in tools/, bench/ and .ci/, which all run from the repository's root.

# Put a writable library first on the search path, here and in child processes.
use_writable_library <- function() {
  if (file.access(.libPaths()[1], mode = 2) != 0) {
    personal <- path.expand(strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1])
    if (!is.na(personal)) dir.create(personal, recursive = TRUE, showWarnings = FALSE)
    if (is.na(personal) || file.access(personal, mode = 2) != 0) {
      personal <- tempfile("library")
      dir.create(personal)
    }
    message("Installing into ", personal)
    .libPaths(c(personal, .libPaths()))
  }
  Sys.setenv(R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep))
}

# The user's repositories, with the first of R's own mirrors where none was chosen.
repositories <- function() {
  chosen <- getOption("repos")
  chosen <- chosen[chosen != "@CRAN@"]
  if (length(chosen) > 0) chosen else utils::getCRANmirrors(local.only = TRUE)$URL[1]
}

compile_in_parallel <- function() {
  if (!nzchar(Sys.getenv("MAKEFLAGS"))) {
    Sys.setenv(MAKEFLAGS = paste0("-j", min(4, max(1, parallel::detectCores(), na.rm = TRUE))))
  }
}

# Whether a requirement such as "cli" or "Rcpp (>= 1.0.10)" is met.
is_installed <- function(requirement) {
  parts <- strsplit(requirement, "[[:space:]()>=]+")[[1]]
  nzchar(system.file(package = parts[1])) &&
    (length(parts) == 1 || utils::packageVersion(parts[1]) >= parts[2])
}

package_name <- function(requirements) sub("[[:space:](].*", "", requirements)

install_missing <- function(requirements) {
  unmet <- function() package_name(Filter(Negate(is_installed), requirements))
  if (length(unmet()) > 0) {
    use_writable_library()
    compile_in_parallel()
    # testthat needs fs, which needs libuv: the system's, or its own copy built with CMake.
    if (nzchar(Sys.which("cmake"))) Sys.setenv(USE_BUNDLED_LIBUV = "1")
    utils::install.packages(unique(unmet()), repos = repositories())
  }
  if (length(unmet()) > 0) stop("Could not install ", toString(unmet()), call. = FALSE)
}

# Install the repositories' latest versions of these packages, where the installed ones are older.
install_latest <- function(packages) {
  available <- utils::available.packages(repos = repositories())
  absent <- setdiff(packages, rownames(available))
  if (length(absent) > 0) stop("The repositories have no ", toString(absent), call. = FALSE)
  install_missing(sprintf("%s (>= %s)", packages, available[packages, "Version"]))
}

# The requirements that DESCRIPTION lists in the given fields.
requirements <- function(fields) {
  listed <- read.dcf("DESCRIPTION", fields)
  trimws(unlist(strsplit(listed[!is.na(listed)], ",")))
}

# Install the checkout and what it needs. Stale objects are removed: make can't see headers.
install_checkout <- function() {
  use_writable_library()
  install_missing(requirements(c("Imports", "LinkingTo")))
  compile_in_parallel()
  arguments <- c("--preclean", "--clean", "-l", shQuote(.libPaths()[1]), ".")
  message("Compiling kernridge, which takes a minute or two.")
  # Eigen's headers draw thousands of harmless warnings, so the log is shown only on failure.
  log <- tempfile()
  if (system2(file.path(R.home("bin"), "R"), c("CMD", "INSTALL", arguments), log, log) != 0) {
    writeLines(readLines(log))
    stop("kernridge did not install: see the messages above.", call. = FALSE)
  }
}

# Tests that need any other suggested package skip without it.
test_requirements <- function() {
  suggested <- requirements("Suggests")
  suggested[package_name(suggested) %in% c("testthat", "withr", "callr", "MASS")]
}

# Run the tests against the installed package, print the counts, and return whether all passed.
run_tests <- function(filter = NULL) {
  Sys.setenv(NOT_CRAN = "true")
  results <- as.data.frame(testthat::test_dir(
    "tests/testthat",
    filter = filter, reporter = "check", stop_on_failure = FALSE,
    package = "kernridge", load_package = "installed"
  ))
  failed <- results$failed > 0 | results$error
  skipped <- results$skipped & !failed
  cat(sum(!failed & !skipped), "passed,", sum(failed), "failed,", sum(skipped), "skipped\n")
  !any(failed)
}
