# Derivatives of a model's kernel part in the encoded columns, in the problem's units. They are
# found in each leaf's coordinates, and then pulled back through the leaf's embedding.

# For each of `responses`, a matrix with a column for each `wanted` column of `x`.
column_gradients <- function(model, state, x, wanted, responses, run) {
  coefficients <- model$coefficients[, responses, drop = FALSE]
  width <- max(ncol(x) * length(responses), if (model$form == "primal") nrow(coefficients))
  if (is_sparse(x) && model$form != "primal" && length(wanted) * stored_width(x) < ncol(x)) {
    return(sparse_gradients(state, x, wanted, coefficients, run))
  }
  stacked <- map_rows(list(x = x), chunk_size(width, run), function(chunk) {
    gradients <- dense_gradients(model, state, as.matrix(chunk$x), wanted, coefficients, run)
    do.call(cbind, lapply(gradients, function(gradient) gradient[, wanted, drop = FALSE]))
  })
  lapply(seq_along(responses) - 1L, function(j) {
    stacked[, j * length(wanted) + seq_along(wanted), drop = FALSE]
  })
}

# For a few of very many sparse columns, differences are far quicker than making all columns dense.
sparse_gradients <- function(state, x, wanted, coefficients, run) {
  slopes <- lapply(wanted, function(column) {
    evaluate <- function(values) {
      x[, column] <- values
      spec <- kernel_spec(state$plan, plan_points(state$plan, x), state$anchors)
      cpp_kernel_times(spec, coefficients, run)
    }
    difference_slopes(evaluate, x[, column], stats::sd(state$problem$x[, column]))
  })
  lapply(seq_len(ncol(coefficients)), function(j) {
    matrix(vapply(slopes, function(slope) slope[, j], numeric(nrow(x))), nrow(x))
  })
}

# A matrix like `x` for each column of `coefficients`. Only `wanted` columns are sure to be filled.
dense_gradients <- function(model, state, x, wanted, coefficients, run) {
  plan <- state$plan
  if (model$form == "primal") {
    return(primal_gradients(plan, x, wanted, coefficients))
  }
  if (!is_sparse(state$rows$x)) {
    return(dual_gradients(plan, x, state$anchors, wanted, coefficients, run))
  }
  # Only dense points have slopes, so sparse anchors are made dense a few at a time.
  anchors <- list(x = model$features$centers %||% state$problem$x, y = coefficients)
  anchors$n <- nrow(anchors$x)
  stream_rows(anchors, chunk_size(ncol(x), run), combine = add_lists, function(chunk) {
    dual_gradients(plan, x, plan_points(plan, as.matrix(chunk$x)), wanted, chunk$y, run)
  })
}

dual_gradients <- function(plan, x, anchors, wanted, coefficients, run) {
  types <- vapply(plan$leaves, `[[`, "", "type")
  read <- vapply(plan$inputs, function(input) any(input$columns %in% wanted), NA)
  opaque <- read & types %in% c("function", "tanimoto")
  analytic <- read & !opaque
  points <- plan_points(plan, x)
  spec <- kernel_spec(plan, points, anchors, analytic)
  factor_leaves <- unlist(lapply(plan$terms, `[[`, "leaves"))
  gradients <- lapply(seq_len(ncol(coefficients)), function(j) {
    factors <- if (any(analytic)) cpp_kernel_slopes(spec, coefficients[, j], run)
    slopes <- lapply(seq_along(analytic), function(l) {
      if (analytic[[l]]) Reduce(`+`, lapply(factors[factor_leaves == l], `[[`, "coordinates"))
    })
    pull_back_leaves(plan, x, slopes, wanted)
  })
  for (l in which(opaque)) {
    for (column in intersect(plan$inputs[[l]]$columns, wanted)) {
      slopes <- opaque_slopes(plan, l, column, x, points, anchors, coefficients, run)
      for (j in seq_along(gradients)) {
        gradients[[j]][, column] <- gradients[[j]][, column] + slopes[, j]
      }
    }
  }
  gradients
}

# A leaf without coordinates is differenced, with the other leaves held still.
opaque_slopes <- function(plan, l, column, x, points, anchors, coefficients, run) {
  plan$terms <- Filter(function(term) l %in% term$leaves, plan$terms)
  input <- plan$inputs[[l]]
  evaluate <- function(values) {
    x[, column] <- values
    points$leaves[[l]] <- leaf_points(plan$leaves[[l]], input, x)
    cpp_kernel_times(kernel_spec(plan, points, anchors), coefficients, run)
  }
  difference_slopes(evaluate, x[, column], input$sd[input$columns == column])
}

# Each feature is a product of coordinates. Its slope in one of them is the product of the others.
primal_gradients <- function(plan, x, wanted, coefficients) {
  points <- monomial_points(plan, x)
  factors <- points$monomials$factors
  slopes <- rep(list(matrix(0, nrow(x), length(points$columns))), ncol(coefficients))
  for (position in seq_len(ncol(factors))) {
    points$monomials$factors <- factors * (col(factors) != position)
    used <- factors[, position] > 0L
    others <- t(cpp_coordinates(points))[used, , drop = FALSE]
    coordinate <- factors[used, position]
    for (j in seq_along(slopes)) {
      sums <- t(rowsum(others * coefficients[used, j], coordinate, reorder = FALSE))
      slopes[[j]][, unique(coordinate)] <- slopes[[j]][, unique(coordinate)] + sums
    }
  }
  owner <- rep(seq_along(plan$leaves), vapply(plan$inputs, coordinate_count, 0L))
  lapply(slopes, function(all) {
    by_leaf <- lapply(seq_along(plan$leaves), function(l) all[, owner == l, drop = FALSE])
    pull_back_leaves(plan, x, by_leaf, wanted)
  })
}

# `slopes` holds for each leaf the derivatives in its coordinates, or NULL.
pull_back_leaves <- function(plan, x, slopes, wanted) {
  gradient <- matrix(0, nrow(x), ncol(x))
  for (l in which(lengths(slopes) > 0L)) {
    leaf <- plan$leaves[[l]]
    input <- plan$inputs[[l]]
    columns <- input$columns
    unit_slopes <- slopes[[l]] * by_column(leaf_stretch(leaf, input), nrow(x))
    gradient[, columns] <- gradient[, columns] +
      pull_back_leaf(leaf, input, x[, columns, drop = FALSE], unit_slopes, columns %in% wanted)
  }
  gradient
}

pull_back_leaf <- function(leaf, input, x, slopes, wanted) {
  if (!is.null(leaf$warp)) {
    return(slopes * warp_slopes(leaf, input, x))
  }
  switch(
    leaf$type,
    periodic = pull_back_circles(leaf, input, x, slopes),
    cosine = pull_back_sphere(x, slopes),
    features = pull_back_features(leaf, input, x, slopes, wanted),
    slopes * by_column(input$multiplier, nrow(x))
  )
}

pull_back_circles <- function(leaf, input, x, slopes) {
  turns <- periodic_turns(leaf, input, x)
  cosines <- seq_len(ncol(x))
  along <- slopes[, -cosines] * cospi(2 * turns) - slopes[, cosines] * sinpi(2 * turns)
  along * by_column(2 * pi / for_columns(leaf$period, input), nrow(x))
}

# A row of zeros has no direction, and gets no slope.
pull_back_sphere <- function(x, slopes) {
  directions <- unit_rows(x)
  norms <- rowSums(x * directions)
  (slopes - directions * rowSums(slopes * directions)) / replace(norms, norms == 0, Inf)
}

pull_back_features <- function(leaf, input, x, slopes, wanted) {
  gradient <- 0 * x
  for (k in which(wanted)) {
    evaluate <- function(values) {
      x[, k] <- values
      call_feature_map(leaf, input, x)
    }
    gradient[, k] <- rowSums(slopes * difference_slopes(evaluate, x[, k], input$sd[[k]]))
  }
  gradient
}
