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
