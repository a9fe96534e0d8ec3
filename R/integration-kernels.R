# What tidymodels and caret have in common: a kernel that is named by a string and takes its length
# scale from a separate argument, and a fit whose call stays short.

distance_kernel_names <- c("rbf", "matern", "laplace", "rational_quadratic")

named_kernel <- function(name) {
  others <- c("linear", "polynomial", "cosine", "tanimoto")
  switch(
    check_choice(name, c(distance_kernel_names, others), "kernel"),
    rbf = kernel_rbf(),
    matern = kernel_matern(),
    laplace = kernel_laplace(),
    rational_quadratic = kernel_rational_quadratic(),
    linear = kernel_linear(),
    polynomial = kernel_polynomial(),
    cosine = kernel_cosine(),
    tanimoto = kernel_tanimoto()
  )
}

# NULL, for the package to choose, only if neither is given.
framework_kernel <- function(kernel, lengthscale = NULL) {
  if (is.factor(kernel)) {
    kernel <- as.character(kernel)
  }
  if (is.character(kernel)) {
    kernel <- named_kernel(kernel)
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

# `arguments` are values, so no column of the data can be mistaken for one. In the fit's call, the
# large ones go by their names.
fit_with_values <- function(arguments) {
  arguments <- arguments[!vapply(arguments, is.null, NA)]
  fit <- do.call(kernridge, arguments)
  for (name in names(fit$call)[-1L]) {
    value <- fit$call[[name]]
    if (inherits(value, "formula")) {
      attributes(value) <- NULL
    } else if (!is.atomic(value) || length(value) > 1L) {
      value <- as.name(name)
    }
    fit$call[[name]] <- value
  }
  fit
}

# The most probable class of each row, as predict() breaks ties.
likeliest_class <- function(probabilities) {
  colnames(probabilities)[max.col(probabilities, "first")]
}

# The middle of a grid, which is nearest to the rest of it.
central_position <- function(values) order(values)[[length(values) %/% 2L + 1L]]
