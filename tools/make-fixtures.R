# Saves one small fit of each kind with its predictions, for tests/testthat/test-saved-fits.R.
# Run it, with the package installed, when the format of a fit gets a new number, and keep the
# older files: fits that users saved must still open.
# Run from the repository's root: Rscript tools/make-fixtures.R

library(kernridge)
source("tests/testthat/helper-fixtures.R")

examples <- lapply(example_fits(), function(example) {
  c(example, list(answers = example_answers(example)))
})
file <- sprintf("tests/testthat/fixtures/fits-format-%d.rds", examples[[1L]]$fit$format)
saveRDS(examples, file, compress = "xz")
cat("Saved", toString(names(examples)), "in", file, "\n")
