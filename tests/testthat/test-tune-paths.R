# Each criterion's shortcut, in each form, against refits.

data <- regression_data(36L)
h <- cbind(1, data$trend)
folds <- rep_len(c(3, 1, 2, 2, 4), 36L)
responses <- cbind(data$y, cos(data$x[, 2L]) + data$w)
centers <- seq(1L, 36L, by = 3L)

forms <- list(
  dual = list(case = kernel_cases$matern32, solver = "dual"),
  "singular dual" = list(case = kernel_cases$polynomial, solver = "dual"),
  primal = list(case = kernel_cases$polynomial, solver = "primal"),
  "wide primal" = list(
    case = joined_case(`*`, kernel_cases$polynomial, kernel_cases$cosine),
    solver = "primal"
  ),
  nystrom = list(case = kernel_cases$matern32, solver = "nystrom", centers = centers)
)

tuned <- function(form, select, lambda) {
  settings <- list(
    data$x,
    responses,
    form$case$kernel,
    lambda,
    weights = data$w,
    fixed = data$trend,
    scale = FALSE,
    select = select,
    solver = form$solver,
    control = kernridge_control(centers = form$centers)
  )
  do.call(kernridge, c(settings, if (select == "cv") list(folds = folds)))
}

for (name in names(forms)) {
  form <- forms[[name]]
  k <- form$case$values(data$x)
  if (!is.null(form$centers)) {
    k <- direct_nystrom(k, centers)
  }

  for (select in c("reml", "loo", "gcv", "cv")) {
    criterion <- function(lambdas, j) {
      vapply(
        lambdas,
        function(l) direct_criterion(select, k, responses[, j], l, h, data$w, folds),
        0
      )
    }

    test_that(paste(select, "scores candidates as refits do in", name, "form"), {
      candidates <- c(0.003, 0.1, 2, 50)
      fit <- tuned(form, select, candidates)
      for (j in 1:2) {
        expected <- criterion(candidates, j)
        expect_close(diff(fit$model$tuning$scores[, j]), diff(expected), "derived")
        expect_identical(fit$lambda[[j]], candidates[[which.min(expected)]])
      }
    })

    test_that(paste(select, "finds each response's best lambda in", name, "form"), {
      fit <- tuned(form, select, NULL)
      for (j in 1:2) {
        lambda <- max(1e-6, fit$lambda[[j]]) # below this, the refits are mostly rounding
        rivals <- c(lambda * c(0.98, 1.02), 10^(-3:3))
        expect_lte(criterion(lambda, j), min(criterion(rivals, j)) + tolerances$tuned)
        direct <- direct_fit(k, responses[, j], fit$lambda[[j]], h, data$w)
        expect_close(fitted(fit)[, j], direct$fitted, "derived")
        expect_close(coef(fit, "fixed")[, j], direct$b, "derived")
      }
    })
  }
}

test_that("few folds and many both score candidates as refits do", {
  candidates <- c(0.003, 0.1, 2)
  k <- kernel_cases$matern32$values(data$x)
  for (count in c(2L, max_refitted_folds + 0:1)) {
    labels <- rep_len(seq_len(count), 36L)
    fit <- kernridge(
      data$x, data$y, kernel_cases$matern32$kernel, candidates,
      weights = data$w, fixed = data$trend, scale = FALSE, folds = labels
    )
    expected <- sapply(candidates, function(lambda) {
      direct_criterion("cv", k, data$y, lambda, h, data$w, labels)
    })
    expect_close(diff(fit$model$tuning$scores[, 1L]), diff(expected), "derived")
  }
})
