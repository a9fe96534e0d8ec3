# The explicit features of kernels that have finitely many.

# Inf where there are none.
feature_count <- function(plan) {
  counts <- numeric(length(plan$leaves))
  for (l in seq_along(counts)) {
    leaf <- plan$leaves[[l]]
    if (!leaf$type %in% c("linear", "polynomial", "cosine", "features")) {
      return(Inf)
    }
    width <- plan$inputs[[l]]$width %||% length(plan$inputs[[l]]$columns)
    degree <- leaf$degree %||% 1
    counts[[l]] <- choose(width + has_constant(leaf) + degree - 1, degree)
  }
  sum(vapply(plan$terms, function(term) prod(counts[term$leaves]), 0))
}

has_constant <- function(leaf) (leaf$offset %||% 0) > 0

# The features of a plain product of dense points are their coordinates.
is_plain_product <- function(plan, x) {
  leaf <- plan$leaves[[1L]]
  length(plan$leaves) == 1L && is.null(leaf$degree) && !has_constant(leaf) && !is_sparse(x)
}

# Whether C++ can read the features from the encoded columns, with no copy.
reads_in_place <- function(plan, x) is_plain_product(plan, x) && plan$leaves[[1L]]$type == "linear"

feature_points <- function(plan, x) {
  if (!is_plain_product(plan, x)) {
    return(plain_points(plan_features(plan, x)))
  }
  points <- coordinate_points(plan$leaves[[1L]], plan$inputs[[1L]], x)
  points$multiplier <- points$multiplier * sqrt(term_weights(plan))
  points
}

plan_features <- function(plan, x) {
  leaves <- Map(leaf_features, plan$leaves, plan$inputs, list(x))
  terms <- Map(
    function(term, weight) sqrt(weight) * Reduce(multiply_features, leaves[term$leaves]),
    plan$terms,
    term_weights(plan)
  )
  do.call(cbind, terms)
}

leaf_features <- function(leaf, input, x) {
  points <- dense_points(unit_points(leaf, input, x))
  points$multiplier <- points$multiplier * leaf_stretch(leaf, input)
  features <- cpp_coordinates(points)
  colnames(features) <- if (leaf$type == "features") {
    names <- fill_names(colnames(points$x), ncol(features), "phi")
    # cbind(x^2, x) names two columns alike.
    if (anyDuplicated(names) > 0L) paste0("phi", seq_along(names)) else names
  } else {
    input$names
  }
  if (has_constant(leaf)) {
    features <- cbind(features, "1" = rep(sqrt(leaf$offset), nrow(x)))
  }
  if ((leaf$degree %||% 1) > 1) monomials(features, leaf$degree) else features
}

multiply_features <- function(a, b) {
  left <- rep(seq_len(ncol(a)), ncol(b))
  right <- rep(seq_len(ncol(b)), each = ncol(a))
  product <- a[, left, drop = FALSE] * b[, right, drop = FALSE]
  colnames(product) <- paste(colnames(a)[left], colnames(b)[right], sep = ":")
  product
}

# Each product of `degree` columns once, times the root of the number of its orderings.
monomials <- function(base, degree) {
  features <- base
  last <- seq_len(ncol(base))
  repeats <- rep(1, ncol(base))
  for (power in seq_len(degree)[-1L]) {
    choices <- ncol(base) - last + 1L
    parent <- rep(seq_along(last), choices)
    added <- sequence(choices, from = last)
    repeats <- ifelse(added == last[parent], repeats[parent] + 1, 1)
    names <- colnames(features)[parent]
    names <- ifelse(
      colnames(base)[added] == "1", names, paste(names, colnames(base)[added], sep = ":")
    )
    features <- features[, parent, drop = FALSE] *
      base[, added, drop = FALSE] *
      by_column(sqrt(power / repeats), nrow(base))
    colnames(features) <- names
    last <- added
  }
  features
}
