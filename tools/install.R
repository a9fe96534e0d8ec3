# Installs the named packages where they are missing; "." is this checkout.
# Run from the repository's root: Rscript tools/install.R KRLS .

source("tools/helpers.R")
wanted <- commandArgs(trailingOnly = TRUE)
install_missing(setdiff(wanted, "."))
if ("." %in% wanted) install_checkout()
