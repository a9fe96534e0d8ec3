# The explicit features of kernels that have finitely many.

# Inf where there are none.
feature_count <- function(plan) {
  counts <- numeric(length(plan$leaves))
  for (l in seq_along(counts)) {
    leaf <- plan$leaves[[l]]
    if (!leaf$type %in% c("linear", "polynomial", "cosine", "features")) {
      return(Inf)
    }
    degree <- leaf$degree %||% 1
    width <- coordinate_count(plan$inputs[[l]]) + has_constant(leaf)
    counts[[l]] <- choose(width + degree - 1, degree)
  }
  sum(vapply(plan$terms, function(term) prod(counts[term$leaves]), 0))
}

coordinate_count <- function(input) input$width %||% length(input$columns)

has_constant <- function(leaf) (leaf$offset %||% 0) > 0

# Whether the features are just the coordinates of one leaf.
is_plain_product <- function(plan) {
  leaf <- plan$leaves[[1L]]
  length(plan$leaves) == 1L && (leaf$degree %||% 1) == 1 && !has_constant(leaf)
}

# Points that C++ reads as features, less any `shift`. They are the coordinates of a plain product,
# which stay sparse if they were, and otherwise `monomials` in all the leaves' coordinates.
feature_points <- function(plan, x, shift = 0) {
  if (is_plain_product(plan)) {
    points <- coordinate_points(plan$leaves[[1L]], plan$inputs[[1L]], x)
    points$multiplier <- points$multiplier * sqrt(term_weights(plan))
    moved <- points$multiplier != 0 & shift != 0
    points$center[moved] <- points$center[moved] + shift[moved] / points$multiplier[moved]
    return(points)
  }
  monomial_points(plan, x, shift)
}

monomial_points <- function(plan, x, shift = 0) {
  leaves <- lapply(plan_points(plan, x)$leaves, dense_points)
  points <- if (length(leaves) == 1L) {
    leaves[[1L]]
  } else {
    plain_points(do.call(cbind, lapply(leaves, cpp_coordinates)))
  }
  points$monomials <- plan_monomials(plan)
  points$monomials$shifts <- rep_len(shift, length(points$monomials$scales))
  points
}

# The columns of the dense matrices that feature_points() makes for `x`.
primal_width <- function(plan, x) {
  types <- vapply(plan$leaves, `[[`, "", "type")
  in_place <- if (is_sparse(x)) {
    is_sparse_linear(plan, x) && is_plain_product(plan)
  } else {
    length(types) == 1L && is.null(kernel_families[[types]]$embed)
  }
  if (in_place) 0 else sum(vapply(plan$inputs, coordinate_count, 0))
}

# The named features of `x`.
plan_features <- function(plan, x) {
  features <- cpp_coordinates(dense_points(feature_points(plan, x)))
  labels <- Map(coordinate_names, plan$leaves, plan$inputs, list(x))
  colnames(features) <- plan_monomials(plan, labels)$names
  features
}

coordinate_names <- function(leaf, input, x) {
  if (leaf$type != "features") {
    return(input$names)
  }
  some <- x[private_rows(nrow(x), 2L), , drop = FALSE]
  names <- matrix_names(unit_points(leaf, input, some)$x, "phi")
  # cbind(x^2, x) names two columns alike.
  if (anyDuplicated(names) > 0L) paste0("phi", seq_along(names)) else names
}

# Feature f is scales[f] times the coordinates that row f of `factors` numbers; 0 stands for none.
# With `labels` for each leaf's coordinates, the features get `names` too.
plan_monomials <- function(plan, labels = list(NULL)) {
  widths <- vapply(plan$inputs, coordinate_count, 0L)
  leaves <- Map(leaf_monomials, plan$leaves, widths, cumsum(widths) - widths, labels)
  terms <- lapply(plan$terms, function(term) Reduce(multiply_monomials, leaves[term$leaves]))
  gather <- function(part) lapply(terms, `[[`, part)
  degree <- max(vapply(gather("factors"), ncol, 0L))
  padded <- lapply(gather("factors"), function(x) cbind(x, matrix(0L, nrow(x), degree - ncol(x))))
  list(
    factors = do.call(rbind, padded),
    scales = unlist(Map(`*`, gather("scales"), sqrt(term_weights(plan)))),
    names = unlist(gather("names"))
  )
}

# Each product of `degree` coordinates once, times the root of the number of its orderings. The
# root of the offset counts as a last coordinate.
leaf_monomials <- function(leaf, width, before, labels) {
  last <- seq_len(width + has_constant(leaf))
  sizes <- c(rep(1, width), sqrt(leaf$offset %||% 0))[last]
  numbers <- c(before + seq_len(width), 0L)[last]
  product <- list(factors = matrix(numbers), scales = sizes)
  if (!is.null(labels)) product$names <- c(labels, "1")[last]
  repeats <- rep(1, length(last))
  for (power in seq_len(leaf$degree %||% 1)[-1L]) {
    choices <- length(sizes) - last + 1L
    parent <- rep(seq_along(last), choices)
    added <- sequence(choices, from = last)
    repeats <- ifelse(added == last[parent], repeats[parent] + 1, 1)
    names <- product$names[parent]
    product <- list(
      factors = cbind(product$factors[parent, , drop = FALSE], numbers[added]),
      scales = product$scales[parent] * sizes[added] * sqrt(power / repeats),
      names = if (!is.null(names)) ifelse(added > width, names, paste0(names, ":", labels[added]))
    )
    last <- added
  }
  product
}

multiply_monomials <- function(a, b) {
  left <- rep(seq_along(a$scales), length(b$scales))
  right <- rep(seq_along(b$scales), each = length(a$scales))
  list(
    factors = cbind(a$factors[left, , drop = FALSE], b$factors[right, , drop = FALSE]),
    scales = a$scales[left] * b$scales[right],
    names = if (!is.null(a$names)) paste(a$names[left], b$names[right], sep = ":")
  )
}
