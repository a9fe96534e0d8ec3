# The panel of mean predictions as two variables change. A classifier shows its link.

surface_size <- 60L

surface_panel <- function(view, names) {
  fit <- view$fit
  variables <- surface_variables(view, names)
  grids <- lapply(1:2, function(v) variable_grid(fit, variables[v, ], surface_size))
  alone <- nrow(list_variables(fit)) == 2L
  rows <- dependence_rows(view, surface_size^2, if (alone) 1L else 50L)
  z <- lapply(grids[[2L]]$at, function(value) {
    settings <- list(grids[[1L]]$at, rep(value, surface_size))
    stack <- stacked_rows(view, rows, variables, settings)
    colSums(matrix(surface_heights(view, stack), rows$n) * rows$shares)
  })
  many <- if (alone) rows else dependence_rows(view, anchor_count, max_averaged_rows)
  anchors <- anchor_positions(surface_size)
  settings <- expand.grid(grids[[1L]]$at[anchors], grids[[2L]]$at[anchors])
  errors <- sample_errors(view, rows, many, variables, settings, surface_heights)
  across <- apply(matrix(errors, length(anchors)), 1L, between_anchors, anchors)
  z <- unlist(z) + c(apply(across, 1L, between_anchors, anchors))
  index <- sampled_rows(fit, 1000L)
  seen <- function(v) grids[[v]]$place(get_variable(fit$design$model, variables[v, ])[index])
  axes <- lapply(grids, function(grid) grid$place(grid$at))
  list(
    surface = data.frame(expand.grid(x = axes[[1L]], y = axes[[2L]]), z = z),
    points = data.frame(x = seen(1L), y = seen(2L)),
    xlab = variables$name[[1L]],
    ylab = variables$name[[2L]],
    zlab = view$family$link_label(view$output),
    note = if (!alone) average_note(fit, many)
  )
}

surface_variables <- function(view, names) {
  fit <- view$fit
  known <- choose_variables(fit, view$state, names)
  numeric <- most_relevant(fit, known[known$kind == "numeric", ], 100L, view$output)
  varied <- vapply(seq_len(nrow(numeric)), function(v) {
    length(variable_grid(fit, numeric[v, ], surface_size)$at) == surface_size
  }, NA)
  if (sum(varied) < 2L || (!is.null(names) && nrow(known) != 2L)) {
    abort("A surface needs two numeric {.arg variables}, each with more than two values.")
  }
  most_relevant(fit, numeric[varied, ], 2L, view$output)
}

surface_heights <- function(view, rows) {
  view$family$link_of(predict_rows(view$fit, view$state, rows, view$run), view$output)
}
