#' Sums, products and multiples of kernels
#'
#' `a + b`, `a * b`, `2 * a` and `a / 2` are kernels. `kernel_sum()` is a sum whose weights
#' [kernridge()] estimates. Only their ratio to `lambda` matters, so where `lambda` is estimated
#' too they are scaled to add up to 1.
#'
#' @param ... Kernels. Their names, if any, become the names of the weights.
#' @param weights A numeric vector with a positive weight for each kernel, or `NULL` to estimate
#'   them.
#' @return A kernel. Its `parts` are the kernels that it combines. In a fit, the estimates are in
#'   `fit$kernel$weights` and, for a part called `name`, in `fit$kernel$parts$name$lengthscale`.
#' @family kernels
#' @examples
#' both <- kernel_sum(kernel_linear(columns = "wt"), kernel_rbf(columns = "hp"))
#' kernridge(mpg ~ wt + hp, mtcars, kernel = both)$kernel
#' 2 * kernel_rbf(lengthscale = 1) * kernel_periodic(period = 12, lengthscale = 1)
#' @export
kernel_sum <- function(..., weights = NULL) {
  parts <- lapply(list(...), as_kernel, arg = "...")
  if (length(parts) == 0L) {
    abort("{.fn kernel_sum} needs at least one kernel.")
  }
  check_positive(weights, allow_vector = TRUE)
  if (!is.null(weights) && length(weights) != length(parts)) {
    abort("{.arg weights} has {length(weights)} value{?s} for {length(parts)} kernel{?s}.")
  }
  new_kernel("sum", NULL, parts = parts, weights = weights)
}

#' @export
Ops.kernridge_kernel <- function(e1, e2) {
  operator <- .Generic # nolint: object_usage_linter.
  kernels <- c(is_kernel(e1), !missing(e2) && is_kernel(e2))
  if (all(kernels)) {
    if (operator == "+") {
      return(add_kernels(e1, e2))
    }
    if (operator == "*") {
      return(new_kernel("product", NULL, parts = list(e1, e2)))
    }
  } else if (operator %in% c("*", if (kernels[[1L]]) "/")) {
    multiple <- if (is_kernel(e1)) e2 else e1
    check_number(multiple, min = 0, exclusive = TRUE)
    weight <- if (operator == "/") 1 / multiple else multiple
    return(kernel_sum(if (is_kernel(e1)) e1 else e2, weights = weight))
  }
  abort(c(
    "Can't apply {.code {operator}} to these: the result would not be a kernel.",
    i = "Kernels can be added, multiplied, and multiplied or divided by a positive number."
  ))
}

add_kernels <- function(a, b) {
  sums <- lapply(list(a, b), function(kernel) {
    weighted <- kernel$type == "sum" && !is.null(kernel$weights)
    if (weighted) kernel else kernel_sum(kernel, weights = 1)
  })
  new_kernel(
    "sum",
    NULL,
    parts = c(sums[[1L]]$parts, sums[[2L]]$parts),
    weights = c(sums[[1L]]$weights, sums[[2L]]$weights)
  )
}

is_kernel <- function(x) inherits(x, "kernridge_kernel")

as_kernel <- function(x, arg = "kernel") {
  if (is_kernel(x)) {
    return(x)
  }
  if (isS4(x) && is.function(x)) {
    return(kernel_function(x))
  }
  abort(c(
    "{.arg {arg}} must be a kernel, not {describe_value(x)}.",
    i = "Call a constructor, such as {.code kernel_rbf()} or {.code kernel_function(f)}."
  ))
}

# A kernel multiplied out into a sum of products:
#   leaves   the kernels that have no parts
#   weights  those of all sums, NA where they are to be estimated
#   terms    for each product, its `leaves` and the `weights` that multiply it
flatten_kernel <- function(kernel) {
  leaves <- list()
  weights <- numeric()
  expand <- function(node) {
    if (is.null(node$parts)) {
      leaves[[length(leaves) + 1L]] <<- unclass(node)
      return(list(list(leaves = length(leaves), weights = integer())))
    }
    parts <- lapply(node$parts, expand)
    if (node$type == "product") {
      return(Reduce(multiply_terms, parts))
    }
    slots <- length(weights) + seq_along(parts)
    weights[slots] <<- node$weights %||% NA_real_
    weighted <- Map(
      function(terms, slot) multiply_terms(terms, list(list(weights = slot))),
      parts,
      slots
    )
    unlist(unname(weighted), recursive = FALSE)
  }
  terms <- expand(kernel)
  list(kernel = kernel, leaves = leaves, weights = weights, terms = terms)
}

multiply_terms <- function(left, right) {
  if (length(left) * length(right) > 1000L) {
    abort("The kernel multiplies out into more than 1,000 terms. Use fewer products of sums.")
  }
  unlist(
    recursive = FALSE,
    lapply(left, function(a) {
      lapply(right, function(b) {
        list(leaves = c(a$leaves, b$leaves), weights = c(a$weights, b$weights))
      })
    })
  )
}

# The kernel that a flat one came from, with the parameters that the flat one has now.
rebuild_kernel <- function(flat) {
  leaf <- 0L
  slot <- 0L
  fill <- function(node) {
    if (is.null(node$parts)) {
      leaf <<- leaf + 1L
      return(`class<-`(flat$leaves[[leaf]], "kernridge_kernel"))
    }
    node$parts <- lapply(node$parts, fill)
    if (node$type == "sum") {
      node$weights <- stats::setNames(flat$weights[slot + seq_along(node$parts)], names(node$parts))
      slot <<- slot + length(node$parts)
    }
    node
  }
  fill(flat$kernel)
}

term_weights <- function(flat) {
  if (length(flat$weights) == 0L) {
    return(1)
  }
  vapply(flat$terms, function(term) prod(flat$weights[term$weights]), 0)
}

#' @export
format.kernridge_kernel <- function(x, ...) {
  if (is.null(x$parts)) {
    return(format_leaf(x))
  }
  parts <- vapply(
    x$parts,
    function(part) {
      if (part$type == "sum" && length(part$parts) > 1L) {
        paste0("(", format(part), ")")
      } else {
        format(part)
      }
    },
    ""
  )
  named <- nzchar(names(x$parts) %||% "")
  parts[named] <- paste0(names(x$parts), ": ", parts)[named]
  if (x$type == "product") {
    return(paste(parts, collapse = " * "))
  }
  if (is.null(x$weights)) {
    return(paste0("sum(", toString(parts), ")"))
  }
  multiples <- ifelse(x$weights == 1, "", paste(signif(x$weights, 3), "* "))
  paste0(multiples, parts, collapse = " + ")
}

#' @export
print.kernridge_kernel <- function(x, ...) {
  cat(strwrap(paste("Kernel:", format(x)), exdent = 2L), sep = "\n")
  invisible(x)
}

format_leaf <- function(leaf) {
  parameters <- kernel_types[[leaf$type]]$parameters
  values <- vapply(
    leaf[parameters],
    function(value) {
      if (length(value) > 3L) {
        return(paste(signif(range(value), 3), collapse = " to "))
      }
      if (is.null(value)) "?" else paste(signif(value, 3), collapse = " ")
    },
    ""
  )
  columns <- leaf$columns
  if (length(columns) > 3L) {
    columns <- paste(length(columns), "predictors")
  }
  details <- c(
    paste(parameters, values, sep = " = "),
    if (isTRUE(leaf$ard)) "ard",
    if (!is.null(leaf$warp)) "warped",
    if (!is.null(leaf$spans)) "with its own scaling",
    if (!is.null(columns)) paste("on", paste(columns, collapse = " "))
  )
  paste0(leaf$type, "(", toString(details), ")")
}
