# Line coverage of R/ and src/ by the tests, for each file. Fails under 95% in total.
# Run from the repository's root: Rscript tools/coverage.R [--lines]
# --lines also lists the lines that never ran.

source("tools/helpers.R")
install_missing(c("covr", test_requirements(), requirements(c("Imports", "LinkingTo"))))
compile_in_parallel()
Sys.setenv(NOT_CRAN = "true")

# covr edits its flags into a copy of the user's Makevars, where they can get lost.
Sys.setenv(R_MAKEVARS_USER = tempfile())
invisible(file.create(Sys.getenv("R_MAKEVARS_USER")))

# Unoptimised Eigen is too slow for the suite, and threads need atomic counters.
options(covr.flags = c(
  CXX17FLAGS = "-O1 --coverage -fprofile-update=atomic -w", LDFLAGS = "--coverage"
))

# gcov must match the compiler, which may have a prefix or a version in its name.
compiler <- system2(file.path(R.home("bin"), "R"), c("CMD", "config", "CXX17"), stdout = TRUE)
options(covr.gcov = Sys.which(sub("[gc][+][+]", "gcov", sub(".* ", "", compiler))))

coverage <- covr::package_coverage(line_exclusions = list("R/RcppExports.R", "src/RcppExports.cpp"))
print(coverage)
if ("--lines" %in% commandArgs()) {
  missed <- subset(covr::tally_coverage(coverage), value == 0)
  lines <- tapply(missed$line, missed$filename, function(line) toString(unique(line)))
  cat(paste0(names(lines), ": ", lines, "\n"), sep = "")
}
if (covr::percent_coverage(coverage) < 95) quit(status = 1)
