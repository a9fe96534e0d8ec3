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
    length(types) == 1L && is.null(kernel_types[[types]]$embed)
  }
  if (in_place) 0 else sum(vapply(plan$inputs, coordinate_count, 0))
}

# The features of `x` as the solvers have them, term by term.
term_features <- function(plan, x) cpp_coordinates(dense_points(feature_points(plan, x)))

# The named features of `x` as users see them.
plan_features <- function(plan, x) t(merge_features(t(term_features(plan, x)), plan, x))

# Terms can repeat a feature, and their order depends on how the kernel was written. This merges the
# rows of `values`, which are term_features() or their coefficients, into a row for each distinct
# product of coordinates, in the order of the columns. Inner products stay as they were.
merge_features <- function(values, plan, x) {
  coordinates <- do.call(rbind, lapply(seq_along(plan$leaves), leaf_coordinates, plan, x))
  keys <- paste(coordinates$source, coordinates$column, sprintf("%a", coordinates$center))
  sorted <- do.call(order, unname(coordinates[c("source", "column", "center")]))
  ranks <- match(keys, keys[sorted])
  constant <- length(ranks) + 1L
  monomials <- plan_monomials(plan)
  factors <- replace(monomials$factors, monomials$factors == 0L, constant)
  by_factor <- function(x, index) asplit(matrix(x[index], nrow(factors)), 2L)
  sizes <- monomials$scales * Reduce(`*`, by_factor(c(coordinates$size, 1), factors))
  ranks <- c(ranks, constant)[factors]
  ranks <- matrix(ranks[order(row(factors), ranks)], nrow(factors), byrow = TRUE)
  products <- do.call(paste, asplit(ranks, 2L))
  first <- do.call(order, asplit(ranks, 2L))
  first <- first[!duplicated(products[first])]
  group <- match(products, products[first])
  sizes <- sizes / stats::ave(sizes, group, FUN = max)
  shares <- sizes / sqrt(rowsum(sizes^2, group))[group]
  merged <- rowsum(values * c(replace(shares, is.na(shares), 1)), group)
  names <- coordinates$name[sorted]
  rownames(merged) <- apply(ranks[first, , drop = FALSE], 1L, function(rank) {
    if (rank[[1L]] == constant) "1" else paste(names[rank[rank < constant]], collapse = ":")
  })
  merged
}

# A row for each coordinate of a leaf: `size` times a `column`, less its `center`. The `source` of
# the columns is 0 for the data, or else the first leaf that makes the same ones.
leaf_coordinates <- function(l, plan, x) {
  leaf <- plan$leaves[[l]]
  input <- plan$inputs[[l]]
  points <- unit_points(leaf, input, x[private_rows(nrow(x), 2L), , drop = FALSE])
  embedded <- !is.null(leaf$warp) || !is.null(kernel_types[[leaf$type]]$embed)
  data.frame(
    source = if (embedded) Position(function(other) identical(other, leaf), plan$leaves) else 0L,
    column = points$columns,
    center = unname(points$center),
    size = unname(points$multiplier * leaf_stretch(leaf, input)),
    name = unname(coordinate_names(leaf, input, x))
  )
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
plan_monomials <- function(plan) {
  widths <- vapply(plan$inputs, coordinate_count, 0L)
  leaves <- Map(leaf_monomials, plan$leaves, widths, cumsum(widths) - widths)
  terms <- lapply(plan$terms, function(term) Reduce(multiply_monomials, leaves[term$leaves]))
  gather <- function(part) lapply(terms, `[[`, part)
  degree <- max(vapply(gather("factors"), ncol, 0L))
  padded <- lapply(gather("factors"), function(x) cbind(x, matrix(0L, nrow(x), degree - ncol(x))))
  list(
    factors = do.call(rbind, padded),
    scales = unlist(Map(`*`, gather("scales"), sqrt(term_weights(plan))))
  )
}

# Each product of `degree` coordinates once, times the root of the number of its orderings. The
# root of the offset counts as a last coordinate.
leaf_monomials <- function(leaf, width, before) {
  last <- seq_len(width + has_constant(leaf))
  sizes <- c(rep(1, width), sqrt(leaf$offset %||% 0))[last]
  numbers <- c(before + seq_len(width), 0L)[last]
  product <- list(factors = matrix(numbers), scales = sizes)
  repeats <- rep(1, length(last))
  for (power in seq_len(leaf$degree %||% 1)[-1L]) {
    choices <- length(sizes) - last + 1L
    parent <- rep(seq_along(last), choices)
    added <- sequence(choices, from = last)
    repeats <- ifelse(added == last[parent], repeats[parent] + 1, 1)
    product <- list(
      factors = cbind(product$factors[parent, , drop = FALSE], numbers[added]),
      scales = product$scales[parent] * sizes[added] * sqrt(power / repeats)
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
    scales = a$scales[left] * b$scales[right]
  )
}
