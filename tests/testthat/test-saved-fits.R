fixtures <- list.files(test_path("fixtures"), "^fits-format-", full.names = TRUE)
current <- test_path("fixtures", sprintf("fits-format-%d.rds", fit_format))

test_that("fits that were saved earlier give the answers that they gave then", {
  expect_true(file.exists(current))
  for (file in fixtures) {
    examples <- readRDS(file)
    for (kind in names(examples)) {
      expect_close(example_answers(examples[[kind]]), examples[[kind]]$answers, label = kind)
      expect_output(print(examples[[kind]]$fit), "Kernel")
    }
  }
})

test_that("a fit from a newer version is refused", {
  for (example in readRDS(current)) {
    example$fit$format <- fit_format + 1L
    expect_refusal(example_answers(example), "newer version")
    expect_refusal(print(example$fit), "newer version")
  }
})

# Changes one part, anywhere inside.
damage <- function(part, depth = 0L) {
  if (inherits(part, "dgCMatrix")) {
    slot <- sample(c("i", "p", "x"), 1L)
    attr(part, slot) <- damage(attr(part, slot), depth + 1L)
    return(part)
  }
  if (is.list(part) && length(part) > 0L && (depth == 0L || runif(1L) < 0.9)) {
    bare <- unclass(part)
    i <- sample.int(
      length(bare),
      1L,
      prob = sqrt(vapply(bare, function(x) 1 + length(unlist(x)), 0))
    )
    bare[i] <- list(damage(bare[[i]], depth + 1L))
    return(`oldClass<-`(bare, oldClass(part)))
  }
  spoil(part)
}

spoil <- function(part) {
  vector <- if (is.atomic(part) && length(part) > 0L) unclass(part) else 1
  wrong <- if (is.integer(vector)) c(NA, -1L, 0L, 1000000L) else c(NaN, -1, Inf, 1e6)
  changed <- replace(vector, sample.int(length(vector), 1L), sample(wrong, 1L))
  options <- list(NULL, "a", list(), vector[-1L], c(vector, vector), t(vector), changed, changed)
  options[[sample.int(length(options), 1L)]]
}

test_that("a damaged fit gives an answer or an error, and never a crash", {
  withr::local_seed(1L)
  examples <- readRDS(current)
  outcomes <- replicate(as.integer(Sys.getenv("KERNRIDGE_CASES", "400")), {
    example <- examples[[sample.int(length(examples), 1L)]]
    example$fit <- damage(example$fit)
    inherits(try(suppressWarnings(example_answers(example)), silent = TRUE), "try-error")
  })
  expect_gt(mean(outcomes), 0.2)
  expect_close(example_answers(examples$dual), examples$dual$answers)

  for (part in c("model", "design", "blueprint", "kernel", "format")) {
    fit <- examples$dual$fit
    fit[[part]] <- NULL
    expect_refusal(predict(fit, examples$dual$newdata), "damaged")
  }
})

saved_size <- function(object) {
  file <- withr::local_tempfile()
  saveRDS(object, file)
  file.size(file)
}

test_that("a fit is about as large as its input, even beside a large object", {
  data <- regression_data(1000L, 10L)
  rows <- data.frame(data$x, y = data$y)
  fit_beside <- function(make_kernel) {
    large <- runif(1e6) # nolint: object_usage_linter.
    bend <- function(x) asinh(x)
    kernel <- make_kernel(function(x, z = diag(ncol(x))) bend(x) %*% t(bend(z)))
    fit <- kernridge(y ~ . + bend(x1) - x1, rows, kernel, 0.1, fixed = ~ bend(x2))
    predict(fit, rows[1:2, ], se.fit = TRUE) # Its factor must not end up in the fit.
    fit
  }
  for (make_kernel in list(function(f) kernel_rbf(2), kernel_function, kernel_features)) {
    expect_lt(saved_size(fit_beside(make_kernel)), 1.5 * saved_size(rows))
  }
})

test_that("a fit to 100,000 sparse columns is its input, with a mean and spread for each", {
  withr::local_seed(1L)
  x <- Matrix::rsparsematrix(500L, 1e5, nnz = 2e5)
  for (names in list(NULL, paste0("word", 1:1e5))) {
    colnames(x) <- names
    fit <- kernridge(x, rnorm(500L), kernel_rbf(300), 1)
    expect_lt(saved_size(fit), saved_size(x) + 16 * ncol(x))
  }
})
