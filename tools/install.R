# Installs the named packages where they are missing; "." is this checkout. With --latest, it also
# replaces versions that are older than the repositories'.
# Run from the repository's root: Rscript tools/install.R KRLS .

source("tools/helpers.R")
wanted <- commandArgs(trailingOnly = TRUE)
install <- if ("--latest" %in% wanted) install_latest else install_missing
install(setdiff(wanted, c(".", "--latest")))
if ("." %in% wanted) install_checkout()
