# Results and training data as the tables that other packages expect.

check_installed <- function(package, caller) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort("{.fn {caller}} needs the {.pkg {package}} package. Install it, and try again.")
  }
}

# A tibble, which is a plain data frame to a session without that package.
as_tidy <- function(columns, n) {
  attributes(columns) <- list(
    names = names(columns),
    row.names = .set_row_names(n),
    class = c("tbl_df", "tbl", "data.frame")
  )
  columns
}

# A list of the columns of `values`, named `stem` if there is one and `stem_name` otherwise.
suffixed_columns <- function(values, stem) {
  values <- as.matrix(values)
  columns <- lapply(seq_len(ncol(values)), function(j) unname(values[, j]))
  names(columns) <- if (ncol(values) == 1L) stem else paste0(stem, "_", colnames(values))
  columns
}

# The columns of a result of predict(). `stems` names those wanted of an interval's "fit", "lwr" and
# "upr". Without an interval, it is a single name.
predicted_columns <- function(predicted, stems, error_stem) {
  values <- if (is.list(predicted)) predicted$fit else predicted
  columns <- if (length(stems) == 1L) {
    suffixed_columns(values, stems)
  } else {
    outputs <- if (is.matrix(values)) "" else dimnames(values)[[3L]]
    limits <- array(values, c(nrow(values), 3L, length(outputs)), list(NULL, colnames(values)))
    do.call(c, lapply(names(stems), function(limit) {
      slice <- array(limits[, limit, ], dim(limits)[-2L], list(NULL, outputs))
      suffixed_columns(slice, stems[[limit]])
    }))
  }
  c(columns, if (is.list(predicted)) suffixed_columns(predicted$se.fit, error_stem))
}

# Numbers the distinct rows of a data frame in order of appearance.
group_numbers <- function(table) {
  groups <- rep(1L, nrow(table))
  for (column in table) {
    pairs <- groups + as.double(nrow(table)) * match(column, unique(column))
    groups <- match(pairs, unique(pairs))
  }
  groups
}

# The variables that the predictors and fixed terms read.
predictor_table <- function(fit) {
  variables <- model_variables(fit$blueprint, check_fit(fit)$design$model)
  if (!is.data.frame(variables)) {
    variables <- as.data.frame(as.matrix(variables))
    names(variables) <- fit$blueprint$parts$x$reader$inputs
  }
  variables
}

# The responses, then those variables.
training_table <- function(fit) {
  variables <- predictor_table(fit)
  design <- fit$design
  responses <- if (is_classifier(fit)) list(fit$observed) else suffixed_columns(design$y, "y")
  names(responses) <- response_columns(fit$blueprint)
  table <- c(responses[!names(responses) %in% names(variables)], variables)
  new_data_frame(table, design$model$n)
}

# Without a formula, the response is called y even if a predictor is.
response_columns <- function(blueprint) {
  taken <- is.null(blueprint$formula) & blueprint$response %in% blueprint$parts$x$reader$inputs
  paste0(ifelse(taken, ".", ""), blueprint$response)
}
