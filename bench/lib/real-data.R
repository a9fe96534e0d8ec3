# Data that R packages ship, and its seeded splits.

# The data set `name`, or `value` computed from the objects that it loads.
shipped <- function(package, name, value = get(name)) {
  install_missing(package)
  loaded <- new.env()
  utils::data(list = name, package = package, envir = loaded)
  as.data.frame(eval(substitute(value), loaded))
}

# Up to `max_rows` complete rows in random order, with the response as `y` and no constant column.
data_set <- function(rows, response, leave_out = NULL, max_rows = 2500) {
  response <- substitute(response)
  predictors <- rows[setdiff(names(rows), c(all.vars(response), leave_out))]
  data <- data.frame(y = eval(response, rows), predictors, stringsAsFactors = TRUE)
  data <- data[stats::complete.cases(data), ]
  set.seed(1)
  data <- droplevels(data[sample(nrow(data), min(nrow(data), max_rows)), ])
  rownames(data) <- NULL
  Filter(is_varying, data)
}

is_varying <- function(column) any(column != column[1])

test_splits <- function(n, splits = 3, share = 0.2) {
  lapply(seq_len(splits), function(seed) {
    set.seed(seed)
    sort(sample(n, round(share * n)))
  })
}

predictor_matrix <- function(data) stats::model.matrix(y ~ ., data)[, -1, drop = FALSE]

# One split as data frames, and as matrices without the columns that are constant in training.
split_data <- function(data, rows) {
  x <- predictor_matrix(data)
  x <- unname(x[, apply(x[-rows, , drop = FALSE], 2, is_varying), drop = FALSE])
  list(
    train = data[-rows, ], x = x[-rows, , drop = FALSE], y = data$y[-rows],
    test = data[rows, ], x_test = x[rows, , drop = FALSE], y_test = data$y[rows]
  )
}
