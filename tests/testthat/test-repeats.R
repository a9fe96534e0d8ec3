noisy_rows <- function(n, d = 3L, seed = 1L) {
  withr::local_seed(seed)
  x <- data.frame(matrix(runif(n * d), n, dimnames = list(NULL, paste0("x", seq_len(d)))))
  cbind(x, y = cos(5 * x[[1L]]) + x[[d]] + rnorm(n, sd = 0.4))
}

class_rows <- function(n, seed = 1L) {
  withr::local_seed(seed)
  x <- data.frame(a = rnorm(n), b = rnorm(n), c = rnorm(n))
  cbind(x, y = factor(rbinom(n, 1L, plogis(2 * x$a - 2.5))))
}

repeats_in <- function(data, ...) {
  state_repeats(fit_state(kernridge(y ~ ., data, kernel_rbf(1), 1, ...)))
}

test_that("exact and rounded copies are traced to their originals", {
  for (d in c(1L, 3L, 40L)) {
    data <- noisy_rows(120L, d)
    rows <- c(1:120, 7L, 30L, 7L)
    expect_identical(repeats_in(data[rows, ])$first, rows)
    expect_identical(repeats_in(rbind(data, signif(data[1:9, ], 4L)))$first, c(1:120, 1:9))
    first <- repeats_in(rbind(data, round(data, 3L)))$first
    expect_identical(first[121:240], first[1:120])
    expect_gt(mean(first[1:120] == 1:120), 0.97) # In one dimension, two rows can be as close.
  }
  x <- Matrix::Matrix(pmax(as.matrix(data[1:40]) - 0.9, 0), sparse = TRUE)
  fit <- kernridge(x[rows, ], data$y[rows], kernel_rbf(9), 1)
  expect_identical(state_repeats(fit_state(fit))$first, rows)
  gram <- direct_gaussian(data[rows, 1:3])
  fit <- kernridge(gram, data$y[rows], kernel_precomputed(), 1)
  expect_identical(state_repeats(fit_state(fit))$first, rows)
})

test_that("dense, smooth, replicated and coarse data have no copies", {
  withr::local_seed(1L)
  dose <- rep(1:8, 6L)
  truth_table <- expand.grid(a = 0:1, b = 0:1, c = 0:1)[rep(1:8, 9L), ]
  sets <- list(
    dense = noisy_rows(5000L, 1L),
    smooth = data.frame(x = 1:3000, y = sin(1:3000 / 300)),
    precise = data.frame(dose, y = log(dose) + rnorm(48L, sd = 0.02)),
    counts = data.frame(dose = rep(1:30, 9L), y = rpois(270L, rep(1:30, 9L) / 10)),
    rare = data.frame(a = gl(40L, 1L, 900L), b = gl(9L, 100L), y = runif(900L) < 0.02),
    parity = cbind(truth_table, y = factor(rowSums(truth_table) %% 2)),
    ties = data.frame(speed = datasets::cars$speed, y = datasets::cars$dist)
  )
  for (name in names(sets)) expect_null(repeats_in(sets[[name]])$first, label = name)
  expect_identical(copy_count(repeats_in(sets$counts[rep(1:270, 3L), ])), 540L)
})

test_that("entering every row again changes nothing, under any criterion", {
  data <- noisy_rows(60L)
  new <- noisy_rows(9L, seed = 2L)
  answers <- function(rows, ...) {
    fit <- kernridge(y ~ x1 + x2 + x3, data[rows, ], kernel_matern(), scale = FALSE, ...)
    c(predict(fit, new, interval = "prediction"), sigma(fit), residuals(fit, "loo")[1:9])
  }
  for (select in c("reml", "loo", "gcv")) {
    expect_close(answers(rep(1:60, 7L), select = select), answers(1:60, select = select), "tuned")
  }
  by_folds <- function(rows) do.call(answers, list(rows, folds = rep_len(1:3, length(rows))))
  expect_close(by_folds(rep(1:60, 3L)), by_folds(1:60), "tuned")
  expect_close(answers(rep(1:60, 3L), lambda = 0.3), answers(1:60, lambda = 0.1), "tuned")
})

test_that("uneven copies weigh in the fit, and count once in its errors", {
  data <- noisy_rows(40L)
  copies <- rep_len(c(1, 1, 9, 2), 40L)
  rows <- c(1:40, rep(1:40, copies - 1))
  k <- direct_gaussian(data[1:3])
  weighted <- direct_fit(k, data$y, 0.2, w = copies)
  once <- direct_fit(k, data$y, 0.2 / exp(mean(log(copies))))
  held_out <- direct_held_out(k, data$y, 0.2, matrix(1, 40L), copies)
  for (solver in exact_solvers) {
    fit <- fit_by(solver, data[rows, 1:3], data$y[rows], kernel_rbf(1), 0.2, scale = FALSE)
    expect_close(fitted(fit), weighted$fitted[rows], "derived")
    expect_close(hatvalues(fit), (weighted$leverage / copies)[rows], "derived")
    expect_close(residuals(fit, "loo"), held_out[rows], "derived")
    expect_close(sigma(fit)^2, once$noise, "derived")
    expect_close(predict(fit, data[1:3], se.fit = TRUE)$se.fit, once$se(k, diag(k)), "derived")
    expect_close(c(vcov(fit), logLik(fit)), c(once$vcov, once$log_lik), "derived")
  }
  expect_match(summary(fit)$notes, "130 rows count as 40 observations", all = FALSE)
})

test_that("a fold takes all copies of its rows", {
  data <- noisy_rows(50L)[rep(1:50, 2L), ]
  fit <- withr::with_seed(1L, kernridge(y ~ ., data, kernel_rbf(0.3), 1e-6, folds = 5))
  errors <- residuals(fit, "cv")
  expect_close(errors[1:50], errors[51:100])
  expect_gt(min(abs(errors)), 1e-4)
  expect_refusal(kernridge(y ~ ., data, kernel_rbf(1), folds = gl(2L, 50L)), "only copies")
})

test_that("a few ties leave a linear fit as lm() and glm() have it", {
  fit <- kernridge(Sepal.Length ~ ., iris, kernel_linear(), 0)
  expect_identical(copy_count(state_repeats(fit_state(fit))), 1L)
  expect_close(sigma(fit), sigma(lm(Sepal.Length ~ ., iris)))
  fit <- kernridge(factor(am) ~ wt + hp, mtcars, kernel_linear(), 0)
  expected <- predict(glm(am ~ wt + hp, binomial, mtcars, epsilon = 1e-14), se.fit = TRUE)$se.fit
  expect_close(predict(fit, type = "link", se.fit = TRUE)$se.fit, expected, "derived")
})

test_that("a table of counts gives the fit of its expanded rows", {
  table <- as.data.frame(datasets::HairEyeColor)
  table$score <- as.integer(table$Eye)
  rows <- rep(1:32, table$Freq)
  answers <- function(fit, ...) {
    errors <- as.matrix(residuals(fit, "loo"))[as.character(1:32), ]
    c(unlist(predict(fit, table, se.fit = TRUE, ...)[1:2]), errors, logLik(fit))
  }
  expect_close(
    answers(kernridge(Eye ~ Hair + Sex, table, weights = Freq), type = "prob"),
    answers(kernridge(Eye ~ Hair + Sex, table[rows, ]), type = "prob"),
    "tuned", 1
  )
  expect_close(
    answers(kernridge(score ~ Hair + Sex, table, weights = Freq), interval = "prediction"),
    answers(kernridge(score ~ Hair + Sex, table[rows, ]), interval = "prediction"),
    "tuned", 1
  )
})

test_that("upsampling and class weights favour a class without overfitting it", {
  data <- class_rows(250L)
  test <- class_rows(2000L, seed = 2L)
  recall <- function(classes) mean(classes[test$y == 1] == 1)
  times <- ifelse(data$y == 1, 5L, 1L)
  oracle <- recall(predict(glm(y ~ ., binomial, data, weights = times), test) > 0)
  for (select in c("loo", "reml", "gcv", "cv")) {
    fit <- function(...) withr::with_seed(1L, kernridge(y ~ ., ..., select = select))
    upsampled <- fit(data[rep(1:250, times), ])
    expect_gt(recall(predict(upsampled, test)), oracle - 0.15)
    expect_gt(recall(predict(fit(data, weights = times), test)), oracle - 0.15)
    expect_lt(summary(upsampled, effects = FALSE)$loo.accuracy, 0.9)
  }
})

test_that("a common weight, or entering every row again, leaves a classifier as it was", {
  data <- class_rows(100L)
  answers <- function(...) {
    fit <- kernridge(y ~ ., ..., kernel = kernel_rbf(), scale = FALSE, select = "reml")
    unlist(predict(fit, data, "link", se.fit = TRUE))
  }
  expected <- answers(data)
  expect_close(answers(data, weights = rep(500, 100L)), expected, "tuned")
  expect_close(answers(data[rep(1:100, 4L), ]), expected, "tuned")
})

test_that("a shard that is read twice is found, whether or not the sample holds all rows", {
  data <- noisy_rows(3000L)
  fit <- function(shards, ...) {
    shards <- kernridge_shards(shards, identity, ...)
    kernridge(y ~ ., shards, kernel_rbf(), control = kernridge_control(centers = 60))
  }
  errors <- function(fit) predict(fit, data[1:50, ], se.fit = TRUE)$se.fit
  few <- data[1:100, ]
  expect_equal(errors(fit(list(few, few, few))), errors(fit(list(few))), tolerance = 0.05)
  twice <- fit(list(data, data), sample_size = 1000)
  expect_equal(errors(twice), errors(fit(list(data))), tolerance = 0.15)
  expect_equal(sigma(twice), 0.4, tolerance = 0.05)
})

test_that("copies are found among very many rows, which a sample is searched for first", {
  data <- noisy_rows(30000L)
  fit <- function(rows) kernridge(y ~ ., data[rows, ], kernel_linear(), 0)
  expect_close(vcov(fit(rep(1:30000, 2L))), vcov(fit(1:30000)), "derived")
})

test_that("a join's further columns do not hide its copies", {
  withr::local_seed(1L)
  owner <- sample(100L, 350L, replace = TRUE)
  visits <- data.frame(dose = rnorm(350L), ward = gl(4L, 1L, 350L))
  joined <- cbind(noisy_rows(100L)[owner, ], visits)
  expect_identical(repeats_in(joined)$first, match(owner, owner))
  expect_equal(sigma(kernridge(y ~ ., joined)), 0.4, tolerance = 0.25)
  expect_identical(repeats_in(cbind(class_rows(100L)[owner, ], visits))$first, match(owner, owner))

  # Each visit may have a response of its own, and a coarse predictor may decide the class.
  expect_null(repeats_in(transform(joined, y = y + rnorm(350L, sd = 0.01)))$first)
  expect_null(repeats_in(data.frame(iris[3L], a = rnorm(150L), y = iris$Species == "setosa"))$first)
})

test_that("a rounded response is a copy although its predictors are whole numbers", {
  withr::local_seed(1L)
  data <- data.frame(x = 1:90, y = 10 + sin(1:90 / 9) + rnorm(90L, sd = 0.5))
  for (digits in c(3L, 5L)) {
    expect_identical(repeats_in(rbind(data, signif(data, digits)))$first, c(1:90, 1:90))
  }
  replicated <- data.frame(x = rep(1:90, 2L), y = round(data$y + rnorm(180L, sd = 0.02), 4L))
  expect_null(repeats_in(replicated)$first)
})

test_that("a default kernel that was chosen among copies refits with its columns in any order", {
  data <- transform(noisy_rows(50L), x2 = 1000 * x2)[c(1:50, 1:30), ]
  data$y <- data$y + 3 * data$x1
  fit <- kernridge(y ~ ., data)
  expect_gt(length((fit$kernel$parts[[1L]] %||% fit$kernel)$lengthscale), 1L)
  expect_close(fitted(kernridge(y ~ x3 + x2 + x1, data, fit$kernel, fit$lambda)), fitted(fit))
})
