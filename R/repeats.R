#' Rows that repeat
#'
#' A bootstrap, upsampling, a join or a file read twice all make copies of rows. Copies agree
#' exactly, which would pass for proof that there is no noise. So [kernridge()] looks for them.
#'
#' # The rule
#' Rows with the same predictors and the same response are one observation, unless chance explains
#' their agreement. Chance does where other rows with the same predictors disagree, as real
#' replicates of a class or a count do, or where the data are so coarse that every row must repeat
#' another. Rows that differ only by rounding are copies too, and so are those that a join repeated
#' and gave further columns.
#'
#' A table with its counts as `weights` is judged as its expanded rows would be. Class weights and a
#' common weight say how much rows matter, and count nothing.
#'
#' # What follows from it
#' * At a given kernel and `lambda`, the fit counts every row, so a row entered twice has twice the
#'   weight. Upsampling a class therefore favours it, as intended.
#' * Tuning sees each observation once. In regression, the `lambda` that suits the observations is
#'   then multiplied by the geometric mean number of rows in each.
#' * `sigma()`, standard errors and `logLik()` of a regression are those of a fit to each
#'   observation once, with `lambda` divided by that same mean. A few ties are left as [lm()] leaves
#'   them, while they are under a tenth of the residual degrees of freedom.
#' * A classifier's standard errors grow by as much as the copies would have shrunk them.
#' * Leave-one-out errors and folds hold out a row together with its copies. From a row of a table,
#'   leave-one-out takes one of the observations that it counts.
#'
#' `summary()` says when a regression's rows and observations differ in number. With
#' [kernridge_shards()], copies are found in the sample. If that is only part of the rows, they are
#' taken to be spread evenly.
#'
#' @name kernridge-repeats
#' @examples
#' once <- kernridge(mpg ~ wt + hp, mtcars)
#' five_times <- kernridge(mpg ~ wt + hp, mtcars[rep(1:32, 5), ])
#' c(sigma(once), sigma(five_times))
#'
#' counted <- kernridge(Survived ~ Class + Sex + Age, as.data.frame(Titanic), weights = Freq)
#' average_effects(counted, variables = "Sex")
NULL

# Telling copies of a row from real replicates; docs/math/repeats.md gives the reasons.
#
# Rows with the same predictors share a "site", and those that also have the same response share a
# "cell". Replicates sometimes disagree, and copies never do. So the rows of a cell are one
# observation, unless chance explains their agreement.

# For each row of a problem:
#   first   the first row of its observation, or NULL if no row is a copy
#   counts  the observations that it stands for, or NULL unless the weights count replicates
new_repeats <- function(first = NULL, counts = NULL) list(first = first, counts = counts)

# Of very many rows, this many are searched first. Copies that they miss are too rare to matter.
scouted_rows <- 10000L

# `rows` has `x`, `fixed`, `y`, and any `weights` and `offset`. `columns` describes those of `x`.
# `classes` says that `y` holds class indicators, whose values have no order.
find_repeats <- function(rows, columns, classes) {
  n <- nrow(rows$y)
  if (n > max_exact_rows && !may_be_table(rows, classes)) {
    some <- find_repeats(select_from(rows, private_rows(n, scouted_rows)), columns, classes)
    if (is.null(some$first)) {
      return(some)
    }
  }
  shared <- joined_columns(rows$x, rows$y, columns$column_kind)
  if (!is.null(shared)) {
    described <- lapply(columns[c("column_predictor", "column_kind")], `[`, shared)
    joined <- compare_rows(list(x = rows$x[, shared, drop = FALSE], y = rows$y), described, classes)
    if (!is.null(joined$first)) {
      return(joined)
    }
  }
  compare_rows(rows, columns, classes)
}

compare_rows <- function(rows, columns, classes) {
  # Rounding is dropped, since poly() and the like give equal rows different last digits.
  places <- floor(1e8 * row_places(list(rows$x, rows$fixed, rows$offset), 6L) + 0.5) / 1e8
  site <- first_equal_rows(places)
  rows$y <- without_rounding(rows$y, site)
  responses <- row_places(list(rows$y), 1L)
  value <- first_equal_rows(rows$y)
  cell <- first_equal_rows(cbind(site, value) + 0)
  distinct <- which(cell == seq_along(cell))
  are_replicates <- function(sizes) {
    cells <- list(site = site[distinct], value = value[distinct], size = sizes)
    cells$rank <- if (!classes) match(responses, sort(unique(responses)))[distinct]
    any(sizes > 1) && (agree_by_chance(cells) || fills_grid(cells, rows$x, columns))
  }
  counts <- if (may_be_table(rows, classes)) table_counts(rows$weights, length(distinct), classes)
  if (!is.null(counts) && are_replicates(c(rowsum(counts, cell)))) {
    return(new_repeats(counts = counts))
  }
  sizes <- tabulate(cell)[distinct]
  entries <- times_entered(sizes)
  first <- if (are_replicates(sizes / entries)) in_runs(cell, entries) else cell
  near <- distinct[first_near_rows(cbind(places, responses)[distinct, , drop = FALSE])]
  first <- replace(seq_along(cell), distinct, near)[first]
  new_repeats(first = if (anyDuplicated(first) > 0L) first)
}

# How often all of the data were entered: a factor of every cell's size, where the sizes vary and
# there are too many of them to share one by chance.
times_entered <- function(sizes) {
  if (length(sizes) < 20L || all(sizes == sizes[[1L]])) {
    return(1L)
  }
  divisor <- function(a, b) if (b == 0L) a else divisor(b, a %% b)
  Reduce(divisor, unique(sizes))
}

# The first row of each run of `size` rows in a group. Each group has a whole number of runs.
in_runs <- function(groups, size) {
  sorted <- order(groups)
  replace(groups, sorted, rep(sorted[seq(1L, length(sorted), by = size)], each = size))
}

# A few mixtures of the columns of all `blocks`, each with a robust spread of 1. Rows that are close
# in them are close in every column, and comparing them costs the same however wide the rows are.
row_places <- function(blocks, count) {
  n <- nrow(blocks[[1L]])
  blocks <- lapply(Filter(length, blocks), function(x) if (is.null(dim(x))) matrix(x) else x)
  places <- matrix(0, n, count)
  for (k in seq_along(blocks)) {
    places <- places + mix_columns(blocks[[k]], column_moments(blocks[[k]]), count, k)
  }
  some <- places[private_rows(nrow(places), 200L), , drop = FALSE]
  sorted <- matrix(some[order(col(some), some)], nrow(some))
  quartiles <- sorted[ceiling(nrow(some) * 1:3 / 4), , drop = FALSE]
  spreads <- (quartiles[3L, ] - quartiles[1L, ]) / 1.35
  spreads[spreads < 1e-6] <- 1 # Most rows are equal, and the others are standardised already.
  (places - by_column(quartiles[2L, ], nrow(places))) / by_column(spreads, nrow(places))
}

# A table of shares does not give its total. Its least share counts once, or else it has this many.
assumed_total <- 2500

# Whether the response is coarse, and the weights do not simply follow from it, as class weights and
# a common weight do.
may_be_table <- function(rows, classes) {
  weights <- rows$weights
  !is.null(weights) && (classes || length(unique(rows$y[, 1L])) <= length(weights) / 2) &&
    any(weights != weights[first_equal_rows(rows$y)])
}

# The weights as counts, or NULL if the rows are no table. A table has a row for each of its
# `cells`, but a classifier's whole weights count rows anyway, as in glm().
table_counts <- function(weights, cells, classes) {
  if (cells == length(weights) || (classes && all(weights == round(weights)))) {
    pmax(1, round(weights / min(1, max(min(weights), sum(weights) / assumed_total))))
  }
}

# Whether rows of one site disagree often enough for their agreement to be chance. `cells` has each
# one's `site`, response `value` and `size`, and the `rank` of a numeric response.
agree_by_chance <- function(cells) {
  size <- cells$size / max(cells$size)
  pairs <- function(groups) sum(rowsum(size, groups)^2) - sum(size^2)
  ties <- sum(size * (size - 1 / max(cells$size)))
  clashes <- pairs(cells$site)
  ties_between <- pairs(cells$value)
  clashes_between <- sum(size)^2 - sum(size^2) - clashes - ties_between
  # The predictors may multiply the odds of a tie by 4, and a pair or two may tie without a clash.
  odds <- 4 * ties_between / max(clashes_between, 1e-300)
  ties <= odds * (clashes + 1 / max(cells$size)^2) ||
    mean(has_near_miss(cells)[cells$size > 1]) >= 0.5
}

# Whether each cell's site also has the next value of the response, or another class.
has_near_miss <- function(cells) {
  if (is.null(cells$rank)) {
    return(cells$site %in% cells$site[duplicated(cells$site)])
  }
  keys <- cells$site * (max(cells$rank) + 2) + cells$rank
  (keys - 1) %in% keys | (keys + 1) %in% keys
}

# A predictor with at most this many values is as coarse as a factor.
max_grid_values <- 10L

# Whether the data are so coarse that any new row would repeat an old one, as in a truth table.
fills_grid <- function(cells, x, columns) {
  sites <- length(unique(cells$site))
  blocks <- split(seq_len(ncol(x)), columns$column_predictor)
  if (length(blocks) > 1L && length(unique(cells$value)) > sites / 2) {
    return(FALSE)
  }
  combinations <- 1
  for (block in blocks) {
    values <- length(unique(first_equal_rows(row_places(list(x[, block, drop = FALSE]), 1L))))
    combinations <- combinations * values
    fine <- columns$column_kind[[block[[1L]]]] == "numeric" && values > max_grid_values
    if (fine || combinations > 2 * sites) {
      return(FALSE)
    }
  }
  TRUE
}
