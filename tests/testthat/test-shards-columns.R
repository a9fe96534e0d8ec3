skip_if_not_installed("withr")
data <- shard_test_data()
linear <- kernel_linear()

with_each <- function(data, change) {
  kernridge_shards(lapply(cut_into_shards(data), change), identity, 20)
}

test_that("levels are agreed when each shard has its own", {
  data <- data[rev(seq_len(nrow(data))), ]
  data$g[[300]] <- "rare"
  factors <- with_each(data, function(shard) transform(shard, g = factor(g)))
  mixed <- factors
  mixed$sources[[2]]$g <- as.character(mixed$sources[[2]]$g)
  for (shards in list(as_shards(data, sample_size = 20), factors, mixed)) {
    expect_shards_agree(kernridge(y ~ x1, data, linear, 1, fixed = ~g), data, shards)
    expect_shards_agree(kernridge(y ~ x1 * g, data, linear, 1), data, shards)
  }
})

test_that("a factor keeps its order and contrasts", {
  data$g <- factor(data$g, c("c", "a", "b"))
  contrasts(data$g) <- contr.sum(3)
  expect_shards_agree(kernridge(y ~ x1, data, linear, 1, fixed = ~g), data)

  data$g <- ordered(data$g, c("c", "b", "a"))
  expect_shards_agree(kernridge(y ~ x1 + g, data, linear, 50), data, with_each(data, droplevels))
  apart <- kernridge_shards(split(data, data$g), droplevels)
  expect_error(kernridge(y ~ g, apart), "settle the order", class = "kernridge_error_shard")
})

test_that("dates, logicals, matrices and integers mix with their like", {
  data$day <- as.Date("2020-01-01") + data$site
  data$flag <- data$g == "a"
  data$pair <- cbind(u = data$x1, v = data$x2)
  shards <- as_shards(data)
  shards$sources[[2]]$site <- as.double(shards$sources[[2]]$site)
  shards$sources[[3]] <- rev(shards$sources[[3]])
  expect_shards_agree(kernridge(y ~ day + flag + pair + log(site), data, linear, 1), data, shards)
})

test_that("a fixed term that is rarely nonzero is estimated", {
  data$spike <- replace(numeric(600), 333, 2)
  fit <- expect_shards_agree(kernridge(y ~ x1, data, linear, 1, fixed = ~spike), data)
  expect_false(anyNA(coef(fit, "fixed")))
})

test_that("many levels give the same sparse columns", {
  data <- shard_test_data(1100)
  data$id <- paste0("id", rep(1:550, each = 2))
  control <- some_centers(data)
  expect_shards_agree(kernridge(y ~ x1 + id, data, kernel_rbf(2), 1, control = control), data)
})

test_that("a shard that does not match is named", {
  changed <- function(change) {
    pieces <- stats::setNames(cut_into_shards(data), month.abb[1:5])
    pieces$Apr <- change(pieces$Apr)
    kernridge_shards(pieces, identity)
  }
  mismatched <- function(formula, change, text) {
    expect_error(kernridge(formula, changed(change), linear), text, class = "kernridge_error_shard")
  }
  mismatched(y ~ ., function(x) transform(x, x2 = "unknown"), "x2 holds text.*4 \\(Apr\\)")
  mismatched(y ~ ., function(x) x[-2], "4 \\(Apr\\) lacks x2")
  mismatched(y ~ ., function(x) cbind(x, extra = 1), "lacks extra.*4 \\(Apr\\)")
  mismatched(y ~ x2, function(x) x[-2], "4 \\(Apr\\).*no column named x2")
  mismatched(y ~ log(x2), function(x) x[-2], "4 \\(Apr\\) lacks x2")
  mismatched(y ~ x2, function(x) "text", "4 \\(Apr\\).*data frame")
  mismatched(y ~ x2, function(x) transform(x, x2 = replace(x2, 1, Inf)), "4 \\(Apr\\).*infinite")
})

test_that("text in one shard adds its levels to the others' factor", {
  data$g[[600]] <- "bb"
  shards <- as_shards(transform(data, g = factor(g, c("a", "b", "c"))))
  shards$sources[[5]]$g <- data$g[481:600]
  expect_shards_agree(kernridge(y ~ x1, data, linear, 1, fixed = ~g), data, shards)
})

test_that("more layouts than are tracked still give exact totals", {
  data$batch <- rep(letters[1:12], each = 50)
  expect_shards_agree(kernridge(y ~ x1 + batch, data, linear, 1), data, as_shards(data, 12))
})
