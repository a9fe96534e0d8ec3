drawn <- function(...) {
  withr::local_pdf(NULL)
  plot(...)
}

test_that("one variable gives its curve, with the bands of predict()", {
  fit <- kernridge(dist ~ log(speed), cars, kernel_rbf(2), 0.5)
  panel <- drawn(fit, level = 0.8)[[1L]]
  grid <- data.frame(speed = panel$line$x)
  expect_equal(range(grid), range(cars$speed))
  expect_close(
    cbind(panel$line$y, as.matrix(panel$band[-1L])),
    predict(fit, grid, interval = "confidence", level = 0.8)
  )
  expect_close(
    as.matrix(panel$outer_band[-1L]),
    predict(fit, grid, interval = "prediction", level = 0.8)[, -1L]
  )
  expect_equal(panel$points, cars, ignore_attr = TRUE)
})

test_that("more variables give leave-one-out predictions, and residuals on request", {
  data <- mixed_data()
  fit <- kernridge(cbind(y, w) ~ a + b, data, kernel_rbf(2))
  errors <- residuals(fit, "loo")
  expect_close(drawn(fit)[[1L]]$points$x, data$y - errors[, "y"])
  expect_close(drawn(fit, "residuals", response = "w")[[1L]]$points$y, errors[, "w"])
})

test_that("partial effects are mean predictions, with the error of that mean", {
  data <- mixed_data()
  fit <- kernridge(y ~ a + b + g, data, kernel_rbf(2), 0.1)
  panels <- drawn(fit, variables = c("g", "a"))
  averaged <- function(rows) {
    joint <- predict(fit, rows, interval = "confidence", covariance = TRUE)
    quantile <- (joint$fit[1L, "upr"] - joint$fit[1L, "fit"]) / joint$se.fit[[1L]]
    mean(joint$fit[, "fit"]) + c(0, -1, 1) * quantile * sqrt(mean(joint$covariance))
  }
  expect_close(unlist(panels[[1L]]$ranges[2L, -1L]), averaged(transform(data, g = "v")))
  curve <- cbind(panels[[2L]]$line, panels[[2L]]$band[-1L])[17L, ]
  expect_close(unlist(curve[-1L]), averaged(transform(data, a = curve$x)))
})

test_that("a surface holds predictions, by default in the variables that matter", {
  data <- mixed_data()
  fit <- kernridge(y ~ a + b, data, kernel_rbf(2), 0.1)
  surface <- drawn(fit, "surface", c("b", "a"))[[1L]]$surface
  expect_close(surface$z, predict(fit, data.frame(b = surface$x, a = surface$y)))
  panel <- drawn(kernridge(y ~ w + flag + a + b, data, kernel_rbf(ard = TRUE)), "surface")[[1L]]
  expect_setequal(c(panel$xlab, panel$ylab), c("a", "b"))
})

test_that("the tuning curve is the criterion, lowest at the chosen lambda", {
  data <- regression_data(25L)
  lambdas <- c(0.01, 0.1, 1, 10)
  fit <- kernridge(data$x, data$y, kernel_rbf(2), lambdas, weights = data$w, scale = FALSE)
  k <- direct_gaussian(data$x, lengthscale = 2)
  scores <- vapply(
    lambdas,
    function(l) direct_criterion("reml", k, data$y, l, matrix(1, 25L), data$w),
    0
  )
  expect_equal(drawn(fit, "tuning")[[1L]]$line, data.frame(x = lambdas, y = scores - min(scores)))
  fit <- kernridge(dist ~ speed, cars, kernel_rbf(2))
  marker <- drawn(fit, "tuning")[[1L]]$marker
  expect_equal(marker$x, fit$lambda)
  expect_lt(marker$y, 0.01)
})

test_that("plots take graphical arguments, and leave the device's settings as they were", {
  withr::local_pdf(NULL)
  fit <- kernridge(y ~ a + b + g, mixed_data(), kernel_rbf(2))
  settings <- c("mfrow", "mar", "oma", "cex")
  par(cex = 0.8)
  before <- par(settings)
  for (which in setdiff(plot_kinds(fit), "curve")) {
    expect_silent(plot(
      fit,
      which,
      main = "Title",
      col = "red",
      xlab = "x",
      pch = 1,
      cex.axis = 0.5
    ))
  }
  expect_equal(par(settings), before)
  plot(fit, xlim = c(-10, 10), xaxs = "i")
  expect_equal(par("usr")[1:2], c(-10, 10))
})

test_that("impossible plots say why", {
  fit <- kernridge(y ~ a + g, mixed_data(), kernel_rbf(2), 1)
  refuses <- function(text, ...) expect_error(drawn(fit, ...), text, class = "kernridge_error")
  refuses("which", "pie")
  refuses("one variable", "curve")
  refuses("two numeric", "surface")
  refuses("no tuning curve", "tuning")
  refuses("variables", "loo", "a")
  refuses("nothing", variables = "nothing")
  refuses("response", response = 2)
  refuses("wich", wich = "effects")
})

test_that("autoplot() draws what plot() does", {
  skip_if_not_installed("ggplot2", "3.4.0")
  withr::local_pdf(NULL)
  data <- transform(mixed_data(), day = as.Date("2020-01-01") + 1:60)
  fit <- kernridge(y ~ a + day + g, data, kernel_rbf(2))
  for (which in setdiff(plot_kinds(fit), "curve")) {
    expect_silent(print(ggplot2::autoplot(fit, which)))
  }
  expect_equal(ggplot2::layer_data(ggplot2::autoplot(fit), 2L)[c("x", "y")], plot(fit)[[1L]]$points)
  faceted <- ggplot2::layer_data(ggplot2::autoplot(fit, "effects"), 4L)
  expect_equal(faceted$y[faceted$PANEL == 2L], plot(fit, "effects")[[2L]]$line$y)
  expect_silent(print(ggplot2::autoplot(kernridge(y ~ g, data, kernel_rbf(1)))))
  expect_error(ggplot2::autoplot(fit, main = "x"), "main", class = "kernridge_error")
})

test_that("a surface is drawn far from zero, and where it is flat", {
  data <- transform(mixed_data(), a = a + 1e11)
  expect_length(drawn(kernridge(y ~ a + b, data, kernel_rbf(2), 1), "surface"), 1L)
  flat <- drawn(kernridge(rep(2, 60) ~ a + b, data, kernel_rbf(2), 1), "surface")[[1L]]
  expect_close(range(flat$surface$z), c(2, 2))
})

test_that("dates keep their class, and many steps make a curve", {
  data <- transform(mixed_data(), day = as.Date("2020-01-01") + 1:60, step = rep(1:30, 2))
  expect_s3_class(drawn(kernridge(y ~ day, data, kernel_rbf(1), 1))[[1L]]$line$x, "Date")
  fit <- kernridge(y ~ factor(step), data, kernel_rbf(1), 1)
  expect_close(drawn(fit)[[1L]]$line$y, predict(fit, data[1:30, ]))
})

test_that("a large fit shows a stated sample, and a wide one its leading variables", {
  withr::local_seed(1)
  x <- matrix(rnorm(5100L * 35L), 5100L)
  fit <- kernridge(x, x[, 20L] + rnorm(5100L), kernel_linear(), 1)
  expect_identical(drawn(fit)[[1L]]$note, "A sample of 5,000 of the 5,100 rows")
  expect_identical(drawn(fit, "relevance")[[1L]]$note, "The 30 most relevant of 35 predictors")
  panels <- drawn(fit, "effects")
  expect_length(panels, 9L)
  expect_identical(panels[[1L]]$xlab, "x20")
})

test_that("fits with nothing to show say so", {
  data <- mixed_data()
  kinship <- `dimnames<-`(diag(3) + 0.5, rep(list(c("u", "v", "w")), 2L))
  fit <- kernridge(cbind(y, w) ~ g, data, kernel_lookup(kinship, "g"), c(0, 1))
  expect_refusal(drawn(fit, "effects"), "no variables")
  expect_refusal(drawn(fit, "tuning"), "two positive values")
  expect_refusal(drawn(fit, response = 1:2), "one value")
  alone <- kernridge(y ~ a + b, data[1:3, ], kernel_rbf(1), 1, fixed = ~ a + b)
  expect_refusal(drawn(alone), "nothing to plot")
})

test_that("autoplot() makes room for long labels, and a probability's whole range", {
  skip_if_not_installed("ggplot2", "3.4.0")
  withr::local_pdf(NULL)
  data <- transform(mixed_data(), long = paste("A long label", k))
  fit <- kernridge(y > 0 ~ a + long, data, kernel_rbf(2), 5)
  guide <- ggplot2::layer_scales(ggplot2::autoplot(fit, "effects"))$x$guide
  expect_identical(guide[["n.dodge"]] %||% guide$params$n.dodge, 2L)
  for (which in c("calibration", "effects")) {
    expect_equal(ggplot2::layer_scales(ggplot2::autoplot(fit, which))$y$get_limits(), c(0, 1))
  }
})

test_that("partial dependence is the mean over all rows, not that of the few that draw it", {
  withr::local_seed(1L)
  data <- data.frame(a = runif(900L), b = runif(900L), c = rlnorm(900L), g = gl(9L, 1L, 900L))
  data$y <- with(data, a * b + 5 * c + as.integer(g) * a + rnorm(900L, sd = 0.1))
  fit <- kernridge(y ~ ., data, kernel_matern(6), 0.01)
  mean_at <- function(...) mean(predict(fit, replace(data, names(list(...)), list(...))))
  panels <- drawn(fit, "effects", c("a", "g"))
  line <- panels[[1L]]$line[c(1L, 20L, 44L), ]
  expect_lt(max(abs(line$y - sapply(line$x, function(a) mean_at(a = a)))), 0.02)
  expect_close(panels[[2L]]$ranges$y, sapply(levels(data$g), function(g) mean_at(g = g)))
  surface <- drawn(fit, "surface", c("a", "b"))[[1L]]$surface[c(10L, 2000L, 3333L), ]
  expected <- mapply(function(a, b) mean_at(a = a, b = b), surface$x, surface$y)
  expect_lt(max(abs(surface$z - expected)), 0.03)
})
