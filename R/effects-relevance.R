# How much each of the kernel's predictors matters to a fit, whatever the kernel: the root mean
# square change in the prediction when a row takes that predictor from another row, over sqrt(2).
# For a straight line it is the slope's size times the predictor's standard deviation.

# Beyond this many predictors, the changes come from one gradient and not a prediction for each.
max_swapped_predictors <- 100L

# A matrix of predictors by `responses`, in the responses' units. NULL if there are no predictors
# to compare, or too many.
kernel_relevance <- function(fit, responses = seq_len(ncol(fit$model$coefficients))) {
  with_fit(fit, function(state, run) {
    blueprint <- fit$blueprint
    count <- length(blueprint$predictors)
    swapped <- count <= max_swapped_predictors
    cost <- if (swapped) {
      (count + 1) * row_cost(fit, state)
    } else {
      gradient_cost(fit, state) * length(responses)
    }
    if (!is.null(state$table) || count == 0L || (!swapped && 25 * cost > effects_budget)) {
      return(NULL)
    }
    # Gradients vary less from row to row than swaps do, so fewer rows serve.
    affordable <- floor(effects_budget / (cost * if (swapped) 2 else 8))
    pairs <- row_pairs(fit, state, min(1000, max(50, affordable)))
    changes <- if (swapped) swapped_changes else linear_changes
    squares <- changes(fit, state, pairs, responses, run)
    spread <- rep_len(fit$units$spread, ncol(fit$model$coefficients))[responses]
    relevance <- sqrt(squares / 2) * by_column(spread, count)
    dimnames(relevance) <- list(blueprint$predictors, blueprint$response[responses])
    relevance
  })
}

# Of one row's gradient, for which sparse rows are made dense.
gradient_cost <- function(fit, state) {
  width <- ncol(state$rows$x)
  opaque <- vapply(state$plan$leaves, `[[`, "", "type") %in% c("function", "tanimoto", "features")
  3 * row_cost(fit, state, width) * if (any(opaque)) width else 1
}

# About `count` pairs of different rows, with each pair's share of a mean.
row_pairs <- function(fit, state, count) {
  counted <- seq_len(nrow(state$rows$x))[is_counted(fit)]
  size <- min(length(counted), count)
  shuffled <- counted[cpp_private_sample(length(counted), size)]
  shifts <- seq_len(max(1, min(size - 1, count %/% size)))
  own <- rep(shuffled, length(shifts))
  other <- shuffled[(seq_len(size) - 1L + rep(shifts, each = size)) %% size + 1L]
  weights <- if (is.null(fit$weights)) rep(1, max(counted)) else fit$weights / max(fit$weights)
  shares <- weights[own] * weights[other]
  x <- state$rows$x
  list(
    own = x[own, , drop = FALSE],
    other = x[other, , drop = FALSE],
    shares = shares / sum(shares)
  )
}

swapped_changes <- function(fit, state, pairs, responses, run) {
  model <- fit$model
  model$coefficients <- model$coefficients[, responses, drop = FALSE]
  model$basis_coefficients <- matrix(0, 0L, length(responses))
  evaluate <- function(x) {
    model_values(model, state$plan, state$anchors, list(x = x, basis = matrix(0, nrow(x), 0L)), run)
  }
  before <- evaluate(pairs$own)
  squares <- lapply(seq_along(fit$blueprint$predictors), function(p) {
    columns <- which(fit$blueprint$column_predictor == p)
    x <- pairs$own
    x[, columns] <- pairs$other[, columns]
    colSums(pairs$shares * (evaluate(x) - before)^2)
  })
  do.call(rbind, squares)
}

linear_changes <- function(fit, state, pairs, responses, run) {
  predictor <- fit$blueprint$column_predictor
  wanted <- setdiff(seq_along(predictor), which(fit$blueprint$column_kind == "id"))
  moves <- as.matrix(pairs$other - pairs$own)[, wanted, drop = FALSE]
  # A few pairs say little about a sparse column, so one that stands alone moves by its own spread.
  alone <- tabulate(predictor)[predictor[wanted]] == 1L
  moves[, alone] <- by_column(sqrt(2) * fit$space$sd[wanted[alone]], nrow(moves))
  gradients <- column_gradients(fit$model, state, pairs$own, wanted, responses, run)
  squares <- matrix(0, length(fit$blueprint$predictors), length(responses))
  for (j in seq_along(gradients)) {
    changes <- t(rowsum(t(gradients[[j]] * moves), predictor[wanted]))
    squares[sort(unique(predictor[wanted])), j] <- colSums(pairs$shares * changes^2)
  }
  squares
}

# Joint outputs have one column, whatever their number.
output_relevance <- function(fit, outputs) {
  if (!fit_family(fit)$joint) {
    return(kernel_relevance(fit, outputs))
  }
  each <- kernel_relevance(fit)
  if (!is.null(each)) matrix(sqrt(row_squares(each)), dimnames = list(rownames(each), NULL))
}

# At most `count` of the variables: those that matter most to the first few `outputs`. Each has the
# relevance of the best predictor that reads it, and those that only fixed terms read come last.
most_relevant <- function(fit, variables, count, outputs, relevance = NULL) {
  if (nrow(variables) <= count) {
    return(variables)
  }
  predictors <- fit$blueprint$predictor_variables %||% fit$blueprint$predictors
  if (length(predictors) > 0L) {
    relevance <- relevance %||%
      output_relevance(fit, utils::head(outputs, max_summary_responses)) %||%
      abort("There are too many predictors to rank quickly. Name some in {.arg variables}.")
    shares <- rowSums(relevance / by_column(pmax(colSums(relevance), 1e-300), nrow(relevance)))
    variables <- variables[order(match(variables$input, unlist(predictors[order(-shares)]))), ]
  }
  variables[seq_len(count), ]
}
