test_that("average effects match KRLS for the same model", {
  skip_if_not_installed("KRLS")
  x <- as.matrix(mtcars[c("wt", "hp", "am", "qsec")])
  peer <- suppressWarnings(KRLS::krls(x, mtcars$mpg, sigma = 4, lambda = 0.3, print.level = 0))
  fit <- kernridge(
    x,
    mtcars$mpg - mean(mtcars$mpg),
    kernel_rbf(gamma = 1 / 4),
    0.3,
    intercept = FALSE
  )
  expect_close(average_effects(fit)$estimate / peer$avgderivatives, rep(1, 4))
  expect_close(predict(fit, type = "gradient")[, -3L], peer$derivatives[, -3L])
})

test_that("a linear kernel at lambda 0 gives the table of lm()", {
  data <- mixed_data()
  formula <- y ~ a + g + flag + factor(k)
  peer <- lm(formula, data, weights = w)
  for (solver in c("primal", "dual")) {
    fit <- kernridge(formula, data, kernel_linear(), 0, weights = w, solver = solver)
    effects <- average_effects(fit, level = 0.9)
    expect_identical(effects$term, c("a", "g", "g", "flag", "k", "k"))
    expect_identical(effects$contrast, c("slope", "v - u", "w - u", "1 - 0", "4 - 2", "8 - 2"))
    expected <- cbind(coef(summary(peer)), confint(peer, level = 0.9))[-1L, ]
    expect_close(as.matrix(effects[-(1:2)]), expected, "derived")
  }
})

test_that("estimates and errors are those of the joint posterior", {
  data <- mixed_data()
  shares <- data$w / sum(data$w)
  for (centers in list(NULL, 25)) {
    fit <- kernridge(
      y ~ a + log(b) + g + offset(a),
      data,
      kernel_rbf(2),
      0.1,
      weights = w,
      fixed = ~ I(b^2),
      control = kernridge_control(centers = centers)
    )
    effects <- average_effects(fit)
    expected <- rbind(
      mean_difference(
        fit,
        transform(data, a = a + 1e-3),
        transform(data, a = a - 1e-3),
        shares / 2e-3
      ),
      mean_difference(
        fit,
        transform(data, b = b + 1e-3),
        transform(data, b = b - 1e-3),
        shares / 2e-3
      ),
      mean_difference(fit, transform(data, g = "v"), transform(data, g = "u"), shares),
      mean_difference(fit, transform(data, g = "w"), transform(data, g = "u"), shares)
    )
    expect_equal(effects$estimate, expected[, 1L], tolerance = 1e-4)
    expect_equal(effects$std.error, expected[, 2L], tolerance = 1e-4)
  }
})

test_that("intervals cover a fixed function's effects about as often as they say", {
  withr::local_seed(1)
  covered <- replicate(100L, {
    data <- data.frame(a = runif(80, -1, 1), b = runif(80, -1, 1), flag = rbinom(80, 1L, 0.5))
    data$y <- with(data, sin(2 * a) + a * b + flag * (1 + b / 2) + rnorm(80, sd = 0.3))
    truth <- with(data, c(mean(2 * cos(2 * a) + b), mean(a + flag / 2), mean(1 + b / 2)))
    effects <- average_effects(kernridge(y ~ ., data, kernel_matern(ard = TRUE)))
    effects$conf.low < truth & truth < effects$conf.high
  })
  expect_gt(mean(covered), 0.92)
  expect_lt(mean(covered), 0.99)
  expect_gt(min(rowMeans(covered)), 0.88)
})

test_that("intervals are calibrated for functions drawn from the kernel", {
  withr::local_seed(1)
  covered <- replicate(150L, {
    x <- matrix(rnorm(120L), 60L)
    # Random Fourier features give a draw from the Gaussian kernel, and its exact slopes.
    frequencies <- matrix(rnorm(400L, sd = 1 / 1.5), 2L)
    angles <- x %*% frequencies + rep(runif(200L, 0, 2 * pi), each = 60L)
    amplitudes <- rnorm(200L, sd = 0.1)
    y <- cos(angles) %*% amplitudes + rnorm(60L, sd = 0.3)
    truth <- drop(frequencies %*% (-colMeans(sin(angles)) * amplitudes))
    effects <- average_effects(kernridge(x, y, kernel_rbf(1.5), scale = FALSE))
    effects$conf.low < truth & truth < effects$conf.high
  })
  expect_lt(abs(mean(covered) - 0.95), 0.03)
})

test_that("under a rough kernel, a slope is a difference across a window inside the data", {
  data <- mixed_data()
  data$count <- rep_len(1:5, nrow(data))
  fit <- kernridge(y ~ a + count + offset(count), data, kernel_laplace(5), 0.1)
  effects <- average_effects(fit)
  windows <- c(a = min(sd(data$a), IQR(data$a) / 1.35) / 4, count = 1)
  for (name in names(windows)) {
    upper <- lower <- data
    upper[[name]] <- pmin(data[[name]] + windows[[name]], max(data[[name]]))
    lower[[name]] <- pmax(data[[name]] - windows[[name]], min(data[[name]]))
    expected <- mean_difference(fit, upper, lower, 1 / (upper[[name]] - lower[[name]]) / 60)
    expect_close(unlist(effects[effects$term == name, 3:4]), expected)
  }
})

test_that("of very many variables, the most relevant are reported", {
  withr::local_seed(1)
  x <- matrix(rnorm(40L * 110L), 40L)
  fit <- kernridge(x, 5 * x[, 107L] + rnorm(40L), kernel_linear(), 1)
  expect_message(effects <- average_effects(fit), "100 most relevant of 110")
  expect_identical(effects$term[[1L]], "x107")
  expect_close(effects$estimate, coef(fit, "primal")[effects$term])
})

test_that("sparse input gives the effects of dense", {
  withr::local_seed(1)
  x <- Matrix::rsparsematrix(60L, 400L, 0.02)
  x[, 1L] <- rnorm(60L) * (1:60 > 30)
  y <- x[, 1L] + rnorm(60L)
  effects <- function(x) {
    average_effects(kernridge(x, y, kernel_rbf(20), 1), variables = paste0("x", 1:2))
  }
  expect_equal(effects(x), effects(as.matrix(x)), tolerance = 1e-6)
})

test_that("effects follow the units of the response and of each variable", {
  data <- mixed_data()
  effects <- function(data) average_effects(kernridge(y ~ a + b + g, data, kernel_matern(2), 0.1))
  scaled <- effects(transform(data, y = 1e6 * y + 5, a = a / 1e4 + 1))
  expect_equal(scaled[3:4], effects(data)[3:4] * c(1e10, 1e6, 1e6, 1e6), tolerance = 1e-6)
})

test_that("rows, variables and responses can be chosen", {
  data <- mixed_data()
  fit <- kernridge(cbind(y, w) ~ a + b + g, data, kernel_rbf(2))
  some <- data[1:10, ]
  some$b[[1L]] <- NA
  effects <- average_effects(fit, some, c("b", "a"), responses = "w")
  slopes <- colMeans(predict(fit, some[-1L, ], type = "gradient")[, c("b", "a"), "w"])
  expect_equal(effects$estimate, unname(slopes))
  expect_identical(effects$response, c("w", "w"))
  expect_identical(attr(effects, "rows"), 9L)
  expect_identical(average_effects(fit)$response, rep(c("y", "w"), each = 4L))
})

test_that("rows of zero weight take no part", {
  data <- mixed_data()
  data$w[1:10] <- 0
  data$flag[[1L]] <- 7
  effects <- function(data) {
    average_effects(kernridge(y ~ a + flag, data, kernel_rbf(2), 1, weights = w))
  }
  expect_equal(effects(data), effects(data[-(1:10), ]))
})

test_that("text, logical and ordered variables have contrasts", {
  data <- transform(mixed_data(), g = as.character(g), flag = flag == 1, k = ordered(k, c(8, 4, 2)))
  fit <- kernridge(y ~ g + flag + k, data, kernel_rbf(2), 1)
  effects <- average_effects(fit)
  expect_identical(effects$contrast, c("v - u", "w - u", "TRUE - FALSE", "4 - 8", "2 - 8"))
  expected <- mean_difference(fit, transform(data, flag = TRUE), transform(data, flag = FALSE))
  expect_equal(unlist(effects[3L, 3:4], use.names = FALSE), expected)
})

test_that("what is left out is named, unless it was asked for", {
  data <- transform(mixed_data(), site = factor(rep_len(1:30, 60L)))
  fit <- kernridge(y ~ a + site + rank(b), data, kernel_rbf(2), 1)
  notes <- capture_messages(effects <- average_effects(fit))
  expect_identical(effects$term, "a")
  expect_match(notes[[1L]], "site is left out. It has 30 levels")
  expect_match(notes[[2L]], "b is left out")
  expect_error(average_effects(fit, variables = "b"), "rank", class = "kernridge_error")
  fit <- kernridge(y ~ a + site, data, kernel_rbf(2), 1)
  expect_identical(nrow(average_effects(fit, variables = "site")), 29L)
})

test_that("a large fit averages over a stated sample", {
  withr::local_seed(1)
  x <- matrix(runif(40000L))
  fit <- kernridge(x, x[, 1L]^2, kernel_rbf(3), 1e-4, control = kernridge_control(centers = 20))
  expect_message(effect <- average_effects(fit), "sample of 20,000 of the 40,000 rows")
  expect_equal(effect$estimate, 1, tolerance = 0.01)
})

test_that("bad arguments are named", {
  fit <- kernridge(y ~ a + g, mixed_data(), kernel_rbf(2), 1)
  refuses <- function(code, text) expect_error(code, text, class = "kernridge_error")
  refuses(average_effects(lm(dist ~ speed, cars)), "fit")
  refuses(average_effects(fit, variables = "{z}"), "\\{z\\}")
  refuses(average_effects(fit, variables = 1), "variables")
  refuses(average_effects(fit, level = 95), "level")
  refuses(average_effects(fit, responses = 2), "responses")
  refuses(average_effects(fit, mixed_data()[0L, ]), "no complete rows")
  refuses(average_effects(fit, fixed = 1), "newdata")
})

test_that("a radial kernel's slopes and errors are the limits of differences", {
  data <- mixed_data()
  shares <- data$w / sum(data$w) / 2e-3
  kernels <- list(
    3 * kernel_rbf(c(1, 2, 3)),
    kernel_matern(2, 2.5),
    kernel_rational_quadratic(1.5, 0.7, columns = c("b", "a"))
  )
  for (kernel in kernels) {
    for (centers in list(NULL, 25)) {
      control <- kernridge_control(centers = centers)
      fit <- kernridge(y ~ a + b + k, data, kernel, 0.1, weights = w, control = control)
      expect_true(is_radial(fit, fit_state(fit)))
      expected <- vapply(c("a", "b"), function(name) {
        moved <- function(step) replace(data, name, data[[name]] + step)
        mean_difference(fit, moved(1e-3), moved(-1e-3), shares)
      }, numeric(2L))
      expect_close(t(average_effects(fit)[1:2, 3:4]), expected, "gradient")
    }
  }
  expect_equal(unlist(average_effects(fit)[3L, 3:4], use.names = FALSE), c(0, 0))
})

test_that("where errors come from a low-rank model, estimates are still the exact fit's", {
  data <- mixed_data(600L)
  for (kernel in list(kernel_rbf(3), kernel_matern(8))) {
    fit <- function(...) kernridge(y ~ a + g, data, kernel, 0.5, control = kernridge_control(...))
    exact <- average_effects(fit())
    expect_message(low_rank <- average_effects(fit(memory = 1e6)), "low-rank")
    expect_close(low_rank$estimate, exact$estimate)
    expect_equal(low_rank$std.error, exact$std.error, tolerance = 0.01)
  }
})

test_that("errors neither overflow nor vanish in extreme units", {
  data <- mixed_data()
  for (kernel in list(kernel_rbf(2), kernel_laplace(3), kernel_linear())) {
    effects <- function(data) as.matrix(average_effects(kernridge(y ~ a + b, data, kernel, 1))[3:4])
    extreme <- effects(transform(data, a = a * 1e-200, b = b * 1e200))
    expect_close(extreme * c(1e-200, 1e200), effects(data), "derived")
  }
})

test_that("a term with no value for a compared row is left out, and close levels are told apart", {
  data <- transform(mixed_data(), close = 1 + 1e-6 * flag)
  data$a <- data$a + 5 * data$flag
  fit <- kernridge(y ~ close + log(a + 4 - 5 * flag), data, kernel_rbf(2), 1)
  expect_message(effects <- average_effects(fit), "flag is left out. The formula's terms")
  expect_identical(effects$contrast[[1L]], "1.000001 - 1")
})
