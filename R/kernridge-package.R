#' @keywords internal
#' @aliases NULL kernridge-package
#' @useDynLib kernridge, .registration = TRUE
#' @importFrom Rcpp sourceCpp
"_PACKAGE"

# What this R process remembers between calls. None of it changes a result.
the <- new.env(parent = emptyenv())
