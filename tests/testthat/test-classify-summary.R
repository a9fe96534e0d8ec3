test_that("coefficients rebuild the link", {
  for (classes in 2:3) {
    data <- class_data(40, classes)
    fit <- gaussian_classifier(data, 0.2, weights = data$w)
    link <- cbind(direct_gaussian(data$new, data$x, 1.5), 1) %*%
      rbind(as.matrix(coef(fit)), coef(fit, "fixed"))
    expect_near(link, predict(fit, data$new, "link"), 1e-5)
  }
})

test_that("the summary's scores are those of the leave-one-out residuals", {
  data <- class_data(60, 3)
  fit <- gaussian_classifier(data, 0.2, weights = data$w)
  result <- summary(fit)
  held_out <- diag(3)[data$y, ] - residuals(fit, "loo")
  expect_equal(result$loo.log.loss, weighted.mean(-log(held_out[cbind(1:60, data$y)]), data$w))
  expect_near(result$confusion, xtabs(data$w ~ data$y + factor(max.col(held_out), 1:3)))
  expect_equal(result$loo.accuracy, sum(diag(result$confusion)) / sum(data$w))
  expect_near(rowsum(result$effects$estimate, result$effects$term), numeric(3))
  expect_output(print(result), "Average effects on the probability of c")
  expect_output(print(fit), "3 classes: a, b, c")
})

test_that("average effects and their errors are those of glm() by the delta method", {
  data <- with(class_data(150), data.frame(x, y, h, g = gl(2, 1, 150)))
  formula <- y ~ a + b + g + offset(h)
  reference <- glm(formula, binomial, data, control = list(epsilon = 1e-14))
  effects <- function(beta) {
    link <- drop(cbind(1, data$a, data$b) %*% beta[1:3]) + data$h
    c(
      beta[[3L]] * mean(dlogis(link + beta[[4L]] * (data$g == 2))),
      mean(plogis(link + beta[[4L]]) - plogis(link))
    )
  }
  beta <- coef(reference)
  jacobian <- apply(1e-6 * diag(4), 2L, function(h) (effects(beta + h) - effects(beta - h)) / 2e-6)
  table <- summary(kernridge(formula, data, kernel_linear(), 0))$effects
  table <- table[match(c("b", "g"), table$term), ]
  expect_near(table$estimate, effects(beta))
  expect_near(table$std.error, sqrt(diag(jacobian %*% vcov(reference) %*% t(jacobian))), 1e-5)
})

test_that("simulated classes follow the probabilities and the seed", {
  data <- class_data(40, 3)
  fit <- gaussian_classifier(data, 0.2)
  draws <- simulate(fit, 2000, seed = 1, newdata = data$new)
  shares <- vapply(levels(data$y), function(level) rowMeans(as.matrix(draws) == level), numeric(6))
  expect_near(shares, predict(fit, data$new, "prob"), 0.04)
  expect_identical(simulate(fit, 2, seed = 1), simulate(fit, 2, seed = 1))
  expect_identical(levels(draws$sim_1), levels(data$y))
})

test_that("figures show the probabilities that predict() gives", {
  withr::local_pdf(NULL)
  single <- kernridge(Species ~ Sepal.Length, iris, kernel_rbf(1), 0.1)
  panel <- plot(single)[[2L]]
  limits <- predict(
    single,
    data.frame(Sepal.Length = panel$line$x),
    "prob",
    interval = "confidence"
  )
  expect_near(cbind(panel$line$y, panel$band$lower, panel$band$upper), limits[, 1:3, 2L])

  data <- class_data(60)
  fit <- gaussian_classifier(data, NULL)
  line <- plot(fit, variables = "b")[[1L]]$line
  data$x[, "b"] <- line$x[[7L]]
  expect_near(line$y[[7L]], mean(predict(fit, data$x, "response")))
  held_out <- (data$y == "b") - residuals(fit, "loo")
  expect_near(plot(fit)[[1L]]$ranges$y, tapply(data$y == "b", floor(10 * held_out), mean))
  for (which in c("surface", "relevance", "tuning")) {
    expect_length(plot(fit, which), 1L)
  }
  skip_if_not_installed("ggplot2")
  expect_silent(print(ggplot2::autoplot(single)))
  expect_silent(print(ggplot2::autoplot(fit)))
})

test_that("effects on several classes are those of the probabilities, by the delta method", {
  data <- class_data(40, 3)
  data$x[, "c"] <- data$x[, "c"] > 0
  upper <- replace(data$x, col(data$x) == 3L, 1)
  data$new <- rbind(upper, replace(upper, col(upper) == 3L, 0))
  phi <- gaussian_features(data)
  direct <- direct_logistic(phi$old, data$y, 0.2)
  p <- direct$predict(phi$new)
  shares <- rep(c(1, -1) / 40, each = 40L)
  slopes <- c(shares * p[, 2L] * ((col(p) == 2L) - p))
  effect <- average_effects(gaussian_classifier(data, 0.2), variables = "c", responses = "b")
  expect_near(effect$estimate, sum(shares * p[, 2L]))
  expect_near(effect$std.error, sqrt(slopes %*% direct$covariance(phi$new) %*% slopes))
})

test_that("either of two classes can be reported", {
  fit <- gaussian_classifier(class_data(40), 0.2)
  both <- average_effects(fit, responses = c("a", "b"))
  expect_identical(both$response, rep(c("a", "b"), each = 3L))
  expect_equal(both$estimate, c(-1, 1) %x% average_effects(fit)$estimate, ignore_attr = TRUE)
  expect_output(print(summary(fit, responses = "a")), "(?s)log odds.*probability of a", perl = TRUE)
  expect_refusal(average_effects(fit, responses = "z"), "classes")
  withr::local_pdf(NULL)
  heights <- function(...) plot(fit, "surface", ...)[[1L]]$surface$z
  expect_equal(heights(response = "a"), -heights())
  expect_refusal(plot(fit, "relevance", response = "a"), "same for every")
})

test_that("one class's curve is drawn over its indicator, and several share a calibration", {
  withr::local_pdf(NULL)
  fit <- kernridge(Species ~ Sepal.Length, iris, kernel_rbf(1), 0.1)
  expect_equal(plot(fit, response = "setosa")[[1L]]$points$y, rep(1:0, c(50L, 100L)))
  expect_match(plot(fit, "calibration")[[1L]]$xlab, "a class")
  fit <- kernridge(Species ~ Sepal.Length + Petal.Width, iris, kernel_rbf(1), 0.1)
  surface <- plot(fit, "surface", response = 3)[[1L]]$surface
  expect_near(surface$z, predict(fit, setNames(surface[1:2], names(iris)[c(1, 4)]), "link")[, 3L])
})

test_that("dual coefficients are 0 for rows of no weight, and need a positive lambda", {
  data <- class_data(40)
  expect_identical(coef(gaussian_classifier(data, 0.2, weights = c(0, data$w[-1L])))[[1L]], 0)
  expect_refusal(coef(kernridge(data$x, data$y, kernel_linear(), 0)), "no unique dual")
})
