# Runs lintr on all R code. kernridge must be installed, so that its functions are known.
# Run from the repository's root: Rscript tools/lint.R

# Lint a folder with the functions that its files share in sight. Returns the number of lints.
lint_folder <- function(folder, shared = character()) {
  definitions <- attach(NULL, name = "shared")
  on.exit(detach("shared"))
  for (file in Sys.glob(shared)) sys.source(file, definitions)
  files <- list.files(folder, "[.](R|Rmd)$", full.names = TRUE, recursive = TRUE)
  files <- files[!grepl("RcppExports|/_problems/|^bench/cache/", files)]
  sum(vapply(files, function(file) length(print(lintr::lint(file))), integer(1)))
}

found <- lint_folder("R")
library(kernridge)
library(testthat)
found <- found +
  lint_folder("tests", "tests/testthat/helper*.R") +
  lint_folder("vignettes") +
  lint_folder("tools", "tools/helpers.R") +
  lint_folder("bench", c("tools/helpers.R", "bench/lib/*.R", "bench/accuracy*.R"))
cat(found, "lints\n")
if (found > 0) quit(status = 1)
