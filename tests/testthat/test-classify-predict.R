test_that("standard errors, leverage and the likelihood are the Laplace approximation's", {
  for (classes in 2:3) {
    data <- class_data(40, classes)
    phi <- gaussian_features(data)
    expected <- direct_logistic(phi$old, data$y, 0.2, w = data$w)
    p <- expected$predict(phi$new)
    covariance <- expected$covariance(phi$new)
    # Of the last class's probability.
    slopes <- p[, classes] * (rep(1:classes == classes, each = 6L) - p)
    jacobian <- do.call(cbind, lapply(1:classes, function(k) diag(slopes[, k])))
    joint <- jacobian %*% covariance %*% t(jacobian)
    for (solver in c("dual", "nystrom")) {
      fit <- gaussian_classifier(data, 0.2, weights = data$w, solver = solver)
      result <- predict(fit, data$new, "prob", se.fit = TRUE)
      expect_near(result$fit, p)
      expect_near(result$se.fit[, classes], sqrt(diag(joint)))
      expect_near(sum(hatvalues(fit)), expected$edf)
      expect_near(logLik(fit), expected$evidence)
      total <- with_fit(fit, function(state, run) {
        rows <- c(new_rows(fit, state, data$new), list(shares = rep(1, 6)))
        estimate_sums(fit, state, 1L, function(i) rows, classes, run)
      })
      expect_near(total$error, sqrt(sum(joint)))
    }
  }
})

test_that("intervals for probabilities are the link's, and widen away from the data", {
  data <- class_data(40)
  fit <- gaussian_classifier(data, 0.2)
  new <- rbind(data$new, 50)
  link <- predict(fit, new, "link", se.fit = TRUE, interval = "confidence", level = 0.9)
  expect_near(link$fit[, "upr"] - link$fit[, "fit"], qnorm(0.95) * link$se.fit)
  expect_equal(
    predict(fit, new, "response", interval = "confidence", level = 0.9),
    plogis(link$fit)
  )
  expect_identical(unname(which.max(link$se.fit)), 7L)
  limits <- predict(fit, new, "prob", interval = "confidence")
  expect_near(limits[, "lwr", "a"], 1 - limits[, "upr", "b"])
})

test_that("classes keep their levels and order, with NA for NA", {
  levels <- c("virginica", "unseen", "setosa", "versicolor")
  data <- transform(iris, Species = ordered(Species, levels))
  data$Sepal.Width[2L] <- NA
  fit <- kernridge(Species ~ ., data, kernel_rbf(2), 0.1, na.action = na.exclude)
  rows <- c(1L, 2L, 60L, 110L)
  expected <- setNames(replace(data$Species[rows], 2L, NA), rows)
  expect_identical(predict(fit, data[rows, ]), expected)
  expect_identical(predict(fit)[rows], expected)
  probabilities <- predict(fit, data[rows, ], "prob")
  expect_identical(colnames(probabilities), levels)
  expect_identical(unname(probabilities[, "unseen"]), c(0, NA, 0, 0))
  expect_equal(fitted(fit)[rows, ], probabilities)
  expect_near(rowSums(predict(fit, data[-2L, ], "link")), numeric(149))
  expect_identical(dim(predict(fit, data[0L, ], "prob", se.fit = TRUE)$se.fit), c(0L, 4L))
  expect_length(predict(fit, data[0L, ]), 0L)
  expect_identical(dim(predict(fit, data[2L, ], "prob", interval = "confidence")), c(1L, 3L, 4L))
})

test_that("gradients match central differences", {
  for (classes in 2:3) {
    data <- class_data(40, classes)
    fit <- kernridge(data$x, data$y, kernel_matern(2, 2.5), 0.1)
    step <- rep(c(0, 1e-5, 0), each = 6L)
    change <- predict(fit, data$new + step, "response") - predict(fit, data$new - step, "response")
    gradients <- predict(fit, data$new, "gradient")
    expect_near(if (classes == 2L) gradients[, "b"] else gradients[, "b", ], change / 2e-5)
  }
})

test_that("a saved fit answers alike without its cache", {
  data <- class_data(40, 3)
  fit <- gaussian_classifier(data, 0.2, weights = c(0, data$w[-1L]), folds = rep(1:4, 10))
  answers <- function(fit) list(predict(fit, data$new, "prob", se.fit = TRUE), residuals(fit, "cv"))
  before <- answers(fit)
  the$cache <- NULL
  expect_equal(answers(unserialize(serialize(fit, NULL))), before)
})

test_that("requests that make no sense for classes are refused", {
  fit <- gaussian_classifier(class_data(30, 3), 0.2)
  expect_refusal(predict(fit, se.fit = TRUE), "type")
  expect_refusal(predict(fit, type = "prob", interval = "prediction"), "interval")
  expect_refusal(predict(fit, new_data = 1), "Unknown argument")
  expect_refusal(sigma(fit), "no residual standard deviation")
  expect_refusal(vcov(fit), "two classes")
  expect_refusal(residuals(fit, "cv"), "folds")
})

test_that("gradients have a slice for every level, as probabilities have a column", {
  data <- transform(iris, Species = factor(Species, c("none", rev(levels(Species)))))
  fit <- kernridge(Species ~ Petal.Width, data, kernel_rbf(1), 0.1)
  expected <- central_gradient(fit, data[c(1, 60), ], "Petal.Width", type = "prob")
  expect_near(predict(fit, data[c(1, 60), ], "gradient"), expected)
})
