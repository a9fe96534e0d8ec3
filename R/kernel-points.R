# Encoded rows as the points that each leaf pairs, and the description of a kernel that C++ reads.

plan_points <- function(plan, x) {
  points <- vector("list", length(plan$leaves))
  for (l in seq_along(points)) {
    points[[l]] <- leaf_points(plan$leaves[[l]], plan$inputs[[l]], x)
  }
  list(leaves = points, n = nrow(x))
}

leaf_points <- function(leaf, input, x) {
  switch(
    leaf$type,
    precomputed = list(table = input$table, ids = as.integer(x[, 1L]), scale = 1),
    lookup = list(table = leaf$K, ids = input$ids[x[, input$columns]], scale = 1),
    "function" = list(
      rows = `dimnames<-`(x[, input$columns, drop = FALSE], list(NULL, input$names)),
      spare = input$spare
    ),
    coordinate_points(leaf, input, x)
  )
}

coordinate_points <- function(leaf, input, x) {
  points <- unit_points(leaf, input, x)
  points$multiplier <- points$multiplier * leaf_stretch(leaf, input)
  if (is_sparse(points$x)) sparse_points(points, input$filled) else points
}

# The points before length scales: coordinate k is (x[, columns[k]] - center[k]) * multiplier[k].
unit_points <- function(leaf, input, x) {
  embed <- if (is.null(leaf$warp)) kernel_types[[leaf$type]]$embed else warp_columns
  if (is.null(embed)) {
    return(list(
      x = x,
      columns = input$columns,
      center = input$center,
      multiplier = input$multiplier
    ))
  }
  plain_points(embed(leaf, input, take_columns(x, input$columns)))
}

# Without a copy where they are all of them.
take_columns <- function(x, columns) {
  if (length(columns) == ncol(x) && !is.unsorted(columns)) x else x[, columns, drop = FALSE]
}

plain_points <- function(x) {
  list(x = x, columns = seq_len(ncol(x)), center = numeric(ncol(x)), multiplier = rep(1, ncol(x)))
}

leaf_stretch <- function(leaf, input) {
  kernel_types[[leaf$type]]$stretch(leaf) / unname(for_columns(leaf$lengthscale %||% 1, input))
}

# Narrow sparse input is quicker dense, and no larger than a few columns of the kernel.
max_densified_columns <- 64L

# A column with a mean far beyond its spread is nearly `filled`, and cancels unless centred now.
sparse_points <- function(points, filled) {
  if (length(points$columns) <= max_densified_columns) {
    return(dense_points(points))
  }
  x <- take_columns(points$x, points$columns)
  if (length(filled) > 0L) {
    n <- nrow(x)
    x <- x - Matrix::sparseMatrix(
      rep(seq_len(n), length(filled)), rep(filled, each = n),
      x = rep(points$center[filled], each = n), dims = dim(x)
    )
    points$center[filled] <- 0
  }
  points[c("x", "columns")] <- list(x, seq_len(ncol(x)))
  points
}

dense_points <- function(points) {
  if (is_sparse(points$x)) {
    points$x <- as.matrix(points$x[, points$columns, drop = FALSE])
    points$columns <- seq_along(points$columns)
  }
  points
}

# The kernel between `left` and `right` points, or of `left` with itself. `differentiate` says for
# each leaf whether its gradient in the coordinates is wanted.
kernel_spec <- function(plan, left, right = NULL, differentiate = logical(length(plan$leaves))) {
  factors <- vector("list", length(plan$leaves))
  for (l in seq_along(factors)) {
    leaf <- plan$leaves[[l]]
    entry <- kernel_types[[leaf$type]]
    factors[[l]] <- c(
      entry$profile(leaf),
      list(
        pairing = entry$pairing,
        left = left$leaves[[l]],
        right = right$leaves[[l]],
        differentiate = differentiate[[l]],
        callback = if (!is.null(left$leaves[[l]][["rows"]])) {
          block_callback(leaf$f, left$leaves[[l]], (right %||% left)$leaves[[l]])
        }
      )
    )
  }
  terms <- lapply(plan$terms, function(term) factors[term$leaves])
  list(terms = terms, weights = term_weights(plan), rows = left$n, cols = right$n)
}

# A user's function sees the spare columns only when some row has a new level.
block_callback <- function(f, left, right) {
  force(f)
  x <- left$rows
  z <- right$rows
  spare <- left$spare
  if (length(spare) > 0L && !any(x[, spare] != 0) && !any(z[, spare] != 0)) {
    x <- x[, -spare, drop = FALSE]
    z <- z[, -spare, drop = FALSE]
  }
  function(i, j) call_kernel_function(f, x[i, , drop = FALSE], z[j, , drop = FALSE])
}

own_spec <- function(plan, x) kernel_spec(plan, plan_points(plan, x))

kernel_diagonal <- function(plan, x, run) drop(cpp_kernel_diagonal(own_spec(plan, x), run))

# Sparse rows that are dense enough multiply faster as a matrix, which is then little larger.
densify_if_filled <- function(x) {
  if (is_sparse(x) && length(x@x) > 0.1 * prod(dim(x))) as.matrix(x) else x
}
