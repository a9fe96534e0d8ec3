# What tidymodels and caret have in common: a kernel that is named by a string and takes its length
# scale from a separate argument, arguments that are given as values, and grids that share fits.

kernel_names <- c(
  "rbf", "matern", "laplace", "rational_quadratic", "linear", "polynomial", "cosine", "tanimoto"
)

# NULL, for the package to choose, only if neither is given.
framework_kernel <- function(kernel, lengthscale = NULL) {
  if (is.list(kernel) && !is.object(kernel) && length(kernel) == 1L) {
    kernel <- kernel[[1L]] # A grid holds kernels in a list column.
  }
  if (is.character(kernel) || is.factor(kernel)) {
    name <- check_choice(as.character(kernel), kernel_names, "kernel")
    kernel <- do.call(paste0("kernel_", name), list())
  }
  if (is.null(lengthscale)) {
    return(kernel)
  }
  check_positive(lengthscale, allow_vector = TRUE)
  kernel <- as_kernel(kernel %||% kernel_rbf())
  filled <- with_lengthscale(kernel, lengthscale)
  if (identical(filled, kernel)) {
    abort(c(
      "{.arg lengthscale} was given, but {.code {format(kernel)}} has none left open.",
      i = "Use a kernel such as {.code kernel_rbf()}, without a length scale or {.arg ard}."
    ))
  }
  filled
}

# Fills each length scale that is open, in sums and products too.
with_lengthscale <- function(kernel, lengthscale) {
  if ("lengthscale" %in% names(kernel)) {
    if (is.null(kernel$lengthscale) && !kernel$ard) kernel$lengthscale <- lengthscale
  } else if (!is.null(kernel[["parts"]])) {
    kernel$parts <- lapply(kernel$parts, with_lengthscale, lengthscale)
  }
  kernel
}

# `arguments` are values, so no column of the data can be mistaken for one.
fit_with_values <- function(arguments) {
  twice <- setdiff(names(arguments)[duplicated(names(arguments))], "")
  if (length(twice) > 0L) {
    abort("{.arg {twice}} {?is/are} set by the model or its grid, and can't be given again.")
  }
  do.call(kernridge, arguments[!vapply(arguments, is.null, NA)])
}

# The most probable class of each row, as predict() breaks ties.
likeliest_class <- function(probabilities) {
  colnames(probabilities)[max.col(probabilities, "first")]
}

# The rows of a grid, in groups that differ only in the column `penalty` and so share a fit. Each
# starts with the row to fit: that of the middle penalty, which is nearest to the rest.
penalty_groups <- function(grid, penalty) {
  groups <- split(seq_len(nrow(grid)), group_numbers(grid[names(grid) != penalty]))
  lapply(unname(groups), function(rows) {
    union(rows[order(grid[[penalty]][rows])][[length(rows) %/% 2L + 1L]], rows)
  })
}
