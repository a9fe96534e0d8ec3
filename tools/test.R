# Installs kernridge and what its tests need, then runs them, or the files that match a pattern.
# Run from the repository's root: Rscript tools/test.R [pattern ...]

source("tools/helpers.R")
install_missing(test_requirements())
install_checkout()
pattern <- commandArgs(trailingOnly = TRUE)
if (!run_tests(if (length(pattern) > 0) paste(pattern, collapse = "|"))) quit(status = 1)
