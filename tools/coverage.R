# Line coverage of R/ and src/ by the tests, for each file. Fails under 95% in total.
# Run from the repository's root: Rscript tools/coverage.R [--lines]
# --lines also lists the lines that never ran.

source("tools/helpers.R")
install_missing(c("covr", test_requirements(), requirements(c("Imports", "LinkingTo"))))
compile_in_parallel()
Sys.setenv(NOT_CRAN = "true")

# Unoptimised Eigen is too slow for the suite, and threads need atomic counters.
invisible(loadNamespace("covr"))
options(covr.flags = sub("-O0", "-O1 -fprofile-update=atomic", getOption("covr.flags")))

coverage <- covr::package_coverage(line_exclusions = list("R/RcppExports.R", "src/RcppExports.cpp"))
print(coverage)
if ("--lines" %in% commandArgs()) {
  missed <- covr::zero_coverage(coverage)
  lines <- tapply(missed$line, missed$filename, function(line) toString(unique(line)))
  cat(paste0(names(lines), ": ", lines, "\n"), sep = "")
}
if (covr::percent_coverage(coverage) < 95) quit(status = 1)
