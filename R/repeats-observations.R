# A problem's rows as the independent observations that they stand for (see repeats.R). A fit
# counts every row as it is given; tuning and standard errors count each observation once.

# A table's rows are written out up to this many, and beyond it sampled evenly.
max_expanded_rows <- 1e5

# Copies are too few to matter while they are under this share of the residual degrees of freedom.
negligible_copies <- 0.1

# The repeats among the rows that count. They follow from the data, so a fit need not store them.
state_repeats <- function(state) {
  look <- function(rows, columns) {
    if (!is.null(state$table)) {
      rows$x <- state$table[rows$x[, 1L], , drop = FALSE]
      width <- ncol(rows$x)
      columns <- list(column_predictor = seq_len(width), column_kind = rep("numeric", width))
    }
    find_repeats(rows, columns, state$classes)
  }
  remember(state, "repeats", look(counted_rows(state$rows, state$classes), state$columns))
}

# The counts of a table, or NULL. Most weights are plainly none, and need no search.
state_counts <- function(state) {
  rows <- state$rows[c("y", "weights")]
  plausible <- function() may_be_table(lapply(rows, take_rows, rows$weights > 0), state$classes)
  if (!is.null(rows$weights) && remember(state, "may be a table", plausible())) {
    state_repeats(state)$counts
  }
}

copy_count <- function(repeats) sum(repeats$first != seq_along(repeats$first))

# Each row's number as often as it is counted.
expanded_rows <- function(counts) {
  size <- min(sum(counts), max(max_expanded_rows, length(counts)))
  findInterval((seq_len(size) - 0.5) * (sum(counts) / size), cumsum(counts)) + 1L
}

# Each observation once, with the total weight of its copies. It has the same fit as all rows.
pooled_problem <- function(problem, first) {
  pooled <- subproblem(problem, unique(first))
  pooled$weights <- c(rowsum(problem$weights, first, reorder = FALSE))
  pooled
}

# Returns the `problem` with each observation once, at the weight of one of its rows, and the
# `multiple` by which a lambda for it must grow to suit all rows. The mean is geometric so that one
# row with many copies does not smooth the rest away.
distinct_problem <- function(problem, first) {
  copies <- tabulate(first)[unique(first)]
  distinct <- pooled_problem(problem, first)
  distinct$weights <- distinct$weights / copies
  multiple <- if (is_sample(problem)) repetition(problem, first) else exp(mean(log(copies)))
  list(problem = distinct, multiple = multiple)
}

# Whether the rows at hand are only some of the problem's, as those of large shards are.
is_sample <- function(problem) problem$n > nrow(problem$x)

# How often the average row occurs among all rows of large shards, from the pairs of copies that
# their sample caught. It is 1 if the copies are negligible, or all rows are at hand.
repetition <- function(problem, first) {
  if (is.null(first) || !is_sample(problem)) {
    return(1)
  }
  extra <- mean(tabulate(first)[first] - 1) * (problem$n - 1) / (length(first) - 1)
  if (extra > negligible_copies) 1 + extra else 1
}

# A table's rows written out. Random folds split each row's count, where labels keep it together.
expanded_problem <- function(problem, counts) {
  rows <- expanded_rows(counts)
  problem$weights <- problem$weights / counts
  expanded <- subproblem(problem, rows)
  if (isTRUE(problem$random_folds)) {
    expanded$folds <- sample(rep_len(seq_len(max(problem$folds)), length(rows)))
  }
  expanded
}

# What tuning sees, as from distinct_problem(), or NULL if that is the problem itself. `pool` keeps
# the copies' total weights, for a loss that must favour the rows that the fit favours.
observations <- function(problem, repeats, pool = FALSE) {
  seen <- if (!is.null(repeats$counts)) {
    list(problem = expanded_problem(problem, repeats$counts), multiple = 1)
  } else if (is.null(repeats$first)) {
    return(NULL)
  } else if (pool) {
    list(problem = pooled_problem(problem, repeats$first), multiple = 1)
  } else {
    distinct_problem(problem, repeats$first)
  }
  unit <- mean(seen$problem$weights)
  seen$problem$weights <- seen$problem$weights / unit
  list(problem = as_sample(seen$problem), multiple = seen$multiple * unit)
}

# The result of choose(space), for the columns' scales among the distinct rows `x`. Its kernel keeps
# those scales as `spans`, so that copies can't steer the search for it.
in_observed_space <- function(state, space, x, choose) {
  if (is.null(state_repeats(state)$first) || !space$scale) {
    return(choose(space))
  }
  own <- replace(space, c("mean", "sd"), new_space(x, TRUE)[c("mean", "sd")])
  tuned <- choose(own)
  for (l in seq_along(tuned$plan$leaves)) {
    input <- tuned$plan$inputs[[l]]
    spans <- own$sd[input$columns]
    if (length(spans) <= max_warped_columns) names(spans) <- make.unique(input$names)
    tuned$plan$leaves[[l]]$spans <- tuned$plan$leaves[[l]]$spans %||% spans
  }
  tuned$plan <- state_plan(state, tuned$plan, space)
  tuned
}

# Large shards with next to no copies choose lambda from all of their rows, not from their sample.
repeats_decide_lambda <- function(problem, repeats) {
  first <- repeats$first
  copied <- if (is_sample(problem)) repetition(problem, first) > 1 else !is.null(first)
  copied || !is.null(repeats$counts)
}

# A `choice` of lambda (see solve.R) for the observations that were `seen`, and the `tuning` that
# they gave, for the rows.
in_observed_units <- function(choice, seen) {
  choice$lambda <- if (!is.null(choice$lambda)) choice$lambda / (seen$multiple %||% 1)
  choice
}

in_row_units <- function(tuning, choice, seen) {
  grid <- choice$lambda %||% (tuning$grid * seen$multiple)
  given <- choice$lambda[match(tuning$lambda, tuning$grid)] # without the rounding of the units
  tuning[c("lambda", "grid")] <- list(given %||% (tuning$lambda * seen$multiple), grid)
  tuning
}

# A row goes to the fold of its first copy, since a fold is no test while a copy stays in.
with_copies_together <- function(folds, repeats) {
  if (is.null(repeats$first)) {
    return(folds)
  }
  counted <- folds > 0L
  labels <- folds[counted][repeats$first]
  if (all(labels == labels[[1L]])) {
    abort(c(
      "{.arg folds} leaves nothing to hold out: the later folds have only copies of earlier rows.",
      i = "Remove the copies, or give each row the label of the row that it repeats."
    ))
  }
  replace(folds, counted, match(labels, unique(labels)))
}
