test_that("every kernel and solver reaches the minimum of the penalised loss", {
  for (classes in 2:3) {
    data <- class_data(30, classes)
    colnames(data$x) <- colnames(data$new) <- paste0("x", 1:3)
    for (name in names(kernel_cases)) {
      case <- kernel_cases[[name]]
      all <- rbind(data$x, data$new)
      phi <- matrix_features(case$values(all, all, standard_units(data$x)))
      expected <- direct_logistic(phi[1:30, ], data$y, 0.3, w = data$w)
      fit <- function(...) kernridge(data$x, data$y, case$kernel, 0.3, weights = data$w, ...)
      for (solver in c("auto", "dual", "iterative", if (case$finite) "primal")) {
        actual <- predict(fit(solver = solver), data$new, "prob")
        expect_near(actual, expected$predict(phi[-(1:30), ]), label = paste(name, solver))
      }
      # Centres reproduce the kernel on the training rows only.
      nystrom <- fit(control = kernridge_control(centers = 30))
      expect_near(predict(nystrom, data$x, "prob"), expected$p, label = name)
    }
  }
})

test_that("fits with more rows than pivots are exact, stored or not", {
  for (classes in 2:3) {
    data <- class_data(130, classes)
    phi <- gaussian_features(data, 0.8)
    expected <- direct_logistic(phi$old, data$y, 0.01)$predict(phi$new)
    for (memory in list(NULL, 2.5e5)) {
      control <- kernridge_control(memory = memory)
      fit <- gaussian_classifier(data, 0.01, control = control, lengthscale = 0.8)
      expect_identical(fit$solver, if (is.null(memory)) "dual" else "iterative")
      expect_near(predict(fit, data$new, "prob"), expected)
    }
  }
})

test_that("a Nystrom fit is the minimum over its centres, and says that it is approximate", {
  data <- class_data(400, 3)
  k <- direct_gaussian(data$x, data$x[1:12, ], 1.5)
  expected <- direct_logistic(k %*% solve(chol(k[1:12, ])), data$y, 0.1)$p
  for (memory in list(NULL, 5e4)) {
    control <- kernridge_control(centers = 1:12, memory = memory)
    fit <- gaussian_classifier(data, 0.1, control = control)
    expect_near(fitted(fit), expected)
  }
  expect_false(fit$exact)
  expect_output(print(fit), "approximate: 12 centres")
})

test_that("a Hessian from a sample of rows, or without terms between classes, changes nothing", {
  withr::local_seed(1)
  at_minimum <- function(fit, x, y, lambda) {
    slopes <- diag(nlevels(y))[y, ] - predict(fit, type = "prob")
    own <- as.matrix(coef(fit, "primal"))
    expect_near(
      crossprod(cbind(1, x), slopes)[, nlevels(y)],
      lambda * c(0, own[-1L, ncol(own)]),
      1e-5
    )
  }
  x <- matrix(rnorm(12000 * 150), 12000)
  y <- factor(x[, 1L] - x[, 2L] > rlogis(12000))
  at_minimum(kernridge(x, y, kernel_linear(), 2, scale = FALSE), x, y, 2)
  y <- factor(max.col(x[1:600, 1:30] + rnorm(18000)))
  at_minimum(kernridge(x[1:600, ], y, kernel_linear(), 2, scale = FALSE), x[1:600, ], y, 2)
})

test_that("a linear kernel at lambda 0 is glm()", {
  data <- with(class_data(150), data.frame(x, y, w = round(2 * w), h, g = gl(3, 1, 150)))
  formula <- y ~ a + b + g + offset(h / 2)
  expected <- glm(formula, binomial, data, weights = w, control = list(epsilon = 1e-14))
  for (solver in c("primal", "dual", "iterative", "nystrom")) {
    fit <- kernridge(formula, data, kernel_linear(), 0, weights = w, solver = solver)
    for (type in c("link", "response")) {
      expect_equal(
        predict(fit, data[1:9, ], type, se.fit = TRUE),
        predict(expected, data[1:9, ], type, se.fit = TRUE),
        tolerance = 1e-5
      )
    }
    expect_equal(coef(fit, "primal")[c("a", "b")], coef(expected)[c("a", "b")], tolerance = 1e-7)
  }
  for (type in c("response", "deviance", "pearson")) {
    expect_equal(residuals(fit, type), residuals(expected, type), tolerance = 1e-7)
  }
  for (method in list(deviance, hatvalues, df.residual, AIC, fitted)) {
    expect_equal(method(fit), method(expected), tolerance = 1e-5)
  }
})

test_that("a linear kernel at lambda 0 is nnet::multinom()", {
  skip_if_not_installed("nnet")
  data <- with(class_data(200, 4), data.frame(x, y))
  expected <- nnet::multinom(y ~ ., data, trace = FALSE, reltol = 1e-16, maxit = 1000)
  fit <- kernridge(y ~ ., data, kernel_linear(), 0)
  expect_near(fitted(fit), fitted(expected))
  expect_near(t(coef(fit, "primal")[, -1L] - coef(fit, "primal")[, 1L]), coef(expected), 1e-5)
  expect_equal(AIC(fit), AIC(expected))
})

test_that("fixed terms, offsets and no intercept", {
  data <- class_data(40)
  phi <- gaussian_features(data)$old
  frame <- with(data, data.frame(x, y, h, w))
  fit <- kernridge(
    y ~ a + b + c + offset(w),
    frame,
    kernel_rbf(1.5),
    0.2,
    fixed = ~h,
    scale = FALSE
  )
  expected <- direct_logistic(phi, data$y, 0.2, cbind(1, data$h), offset = data$w)
  expect_near(predict(fit, frame, "prob"), expected$p)
  expect_near(logLik(fit), expected$evidence)
  variance <- expected$covariance(0 * phi[1L, , drop = FALSE], cbind(0, 1))[2L, 2L]
  expect_near(vcov(fit)["h", "h"], variance)
  expect_near(diff(c(confint(fit, "h"))), 2 * qnorm(0.975) * sqrt(variance))
  bare <- gaussian_classifier(data, 0.2, intercept = FALSE)
  expect_near(predict(bare, type = "prob"), direct_logistic(phi, data$y, 0.2, phi[, 0L])$p)
  frame$y <- gl(3, 1, 40)
  expect_refusal(kernridge(y ~ a + offset(w), frame), "needs two classes")
})

test_that("weights count rows, and the order of the levels does not matter", {
  data <- class_data(40, 3)
  counts <- rep_len(c(0, 1, 2, 3), 40)
  weighted <- gaussian_classifier(data, 0.1, weights = counts)
  index <- rep(1:40, counts)
  copies <- list(x = data$x[index, ], y = factor(data$y[index], c("c", "a", "b")))
  repeated <- gaussian_classifier(copies, 0.1)
  expect_near(fitted(weighted), predict(repeated, data$x, "prob")[, c("a", "b", "c")])
  expect_near(logLik(weighted), logLik(repeated))
  expect_identical(nobs(weighted), 30L)
  expect_identical(unname(hatvalues(weighted)[counts == 0]), numeric(10))
})

test_that("precomputed and sparse input give the same fit", {
  data <- class_data(40, 3)
  expected <- predict(gaussian_classifier(data, 0.1), data$new, "link", se.fit = TRUE)
  fit <- kernridge(direct_gaussian(data$x, lengthscale = 1.5), data$y, kernel_precomputed(), 0.1)
  new <- direct_gaussian(data$new, data$x, 1.5)
  expect_equal(predict(fit, new, "link", se.fit = TRUE, diagonal = 1), expected, tolerance = 1e-6)
  data$x[abs(data$x) < 1.4] <- 0
  sparse <- Matrix::Matrix(data$x, sparse = TRUE)
  for (kernel in list(kernel_rbf(), kernel_linear())) {
    expect_near(
      fitted(kernridge(sparse, data$y, kernel)),
      fitted(kernridge(data$x, data$y, kernel)),
      1e-4
    )
  }
})

test_that("separable data gives finite probabilities", {
  x <- c(1:10, 21:30, 41:50)
  for (y in list(x > 15, gl(3, 10))) {
    fits <- list(kernridge(x, y), kernridge(x, y, kernel_rbf(0.5), 1e-9))
    for (kernel in list(kernel_linear(), kernel_matern(1))) {
      expect_warning(fit <- kernridge(x, y, kernel, 0), class = "kernridge_warning_separation")
      fits <- c(fits, list(fit))
    }
    for (fit in fits) {
      expect_identical(as.character(predict(fit)), as.character(y))
      expect_near(rowSums(predict(fit, c(-1e6, 15, 1e6), "prob")), rep(1, 3), 1e-12)
    }
  }
})

test_that("one class, and a fit that has not converged, are errors", {
  data <- class_data(150)
  expect_refusal(kernridge(data$x, rep("a", 150)), "class")
  expect_refusal(kernridge(data$x, data$y, weights = 1 * (data$y == "a")), "class")
  expect_error(
    gaussian_classifier(data, 0.01, control = kernridge_control(max_iterations = 2)),
    class = "kernridge_error_convergence"
  )
})

test_that("a progress bar changes nothing", {
  data <- class_data(40)
  fit <- function(...) gaussian_classifier(data, 0.1, control = kernridge_control(...))
  expect_identical(fitted(fit(progress = TRUE)), fitted(fit(progress = FALSE)))
})
