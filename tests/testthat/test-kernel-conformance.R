# What every kernel in helper-kernels.R must do.

# Too wide and too empty to be made dense, with one column that is full and far from zero.
sparse_rows <- function(n, seed) {
  withr::local_seed(seed)
  x <- matrix(rbinom(n * 90L, 1L, 0.06) * runif(n * 90L), n)
  x[cbind(rep_len(seq_len(n), 90L), 1:90)] <- 0.5
  x[, 2L] <- 4 + runif(n)
  `colnames<-`(x, paste0("x", 1:90))
}

as_sparse <- function(x) Matrix::Matrix(x, sparse = TRUE)

for (name in names(kernel_cases)) {
  case <- kernel_cases[[name]]

  test_that(paste(name, "equals its formula on each platform, either side of a tile"), {
    data <- regression_data(193L, new = 49L)
    own <- case$values(data$x)
    between <- case$values(data$x, data$z)
    on_each_platform(function(threads, label) {
      values <- function(...) {
        kernel_matrix(case$kernel, ..., control = kernridge_control(threads = threads))
      }
      expect_close(values(data$x), own, "kernel", label = label)
      expect_close(values(data$x[-1L, ]), own[-1L, -1L], "kernel", label = label)
      expect_close(values(data$x, data$z), between, "kernel", label = label)
      expect_close(
        values(data$z[1L, , drop = FALSE], data$x),
        between[, 1L],
        "kernel",
        label = label
      )
    })
  })

  test_that(paste(name, "has features exactly when they are finite"), {
    x <- regression_data(15L)$x
    if (case$finite) {
      expect_close(tcrossprod(feature_matrix(case$kernel, x)), case$values(x), "kernel")
    } else {
      expect_refusal(feature_matrix(case$kernel, x), "no finite set of features")
    }
  })

  test_that(paste(name, "is fitted alike by each solver, on scaled columns"), {
    data <- regression_data(40L)
    for (intercept in c(TRUE, FALSE)) {
      units <- standard_units(data$x, intercept)
      values <- function(a, b) case$values(a, b, units)
      direct <- direct_fit(values(data$x, data$x), data$y, 0.3, matrix(1, 40L, intercept), data$w)
      expected <- direct$predict(values(data$z, data$x))
      errors <- direct$se(values(data$z, data$x), diag(values(data$z, data$z)))
      for (solver in solvers_for(case)) {
        fit <- fit_by(
          solver,
          data$x,
          data$y,
          case$kernel,
          0.3,
          weights = data$w,
          intercept = intercept
        )
        actual <- predict(fit, data$z, se.fit = TRUE)
        expect_close(actual$fit, expected, unit = sd(data$y), label = solver)
        expect_close(actual$se.fit, errors, "derived", label = solver)
      }
    }
  })

  test_that(paste(name, "reads wide sparse input as it does dense"), {
    x <- sparse_rows(60L, 1L)
    z <- sparse_rows(9L, 2L)
    y <- regression_data(60L)$y
    expect_close(
      kernel_matrix(case$kernel, as_sparse(x), as_sparse(z)),
      case$values(x, z),
      "kernel"
    )
    units <- standard_units(x)
    expected <- direct_predictions(case$values(x, x, units), y, 0.3, case$values(z, x, units))
    for (solver in c("dual", "nystrom")) {
      fit <- fit_by(solver, as_sparse(x), y, case$kernel, 0.3)
      expect_close(predict(fit, as_sparse(z)), expected, unit = sd(y), label = solver)
      expect_close(predict(fit, z), expected, unit = sd(y), label = solver)
    }
  })
}

test_that("distances stay accurate over many columns, between near-duplicates too", {
  for (d in c(1L, 8L, 17L, 65L, 385L)) {
    x <- regression_data(50L, d)$x / sqrt(d)
    x[2:4, ] <- rep(x[1L, ], each = 3L) + c(0, 1e-9, 1e-5)
    on_each_platform(function(threads, label) {
      for (case in kernel_cases[c("matern12", "laplace", "linear")]) {
        expect_close(kernel_matrix(case$kernel, x), case$values(x), "kernel", label = label)
        expect_close(kernel_matrix(case$kernel, x, x), case$values(x), "kernel", label = label)
      }
    })
  }
})

test_that("distances from products equal those from differences, in tight clusters too", {
  withr::local_seed(1L)
  # Fewer rows than columns are paired all at once, and more than a tile's are copied first.
  for (shape in list(c(230L, 400L), c(400L, 32L), c(60L, 31L))) {
    n <- shape[[1L]]
    centers <- matrix(rnorm(5L * shape[[2L]]), 5L) / sqrt(shape[[2L]])
    x <- centers[sample(5L, n, TRUE), ] + rnorm(prod(shape)) * 10^runif(n, -10, -1)
    expected <- unname(exp(-as.matrix(dist(x))))
    kernel <- kernel_matern(1, nu = 0.5)
    on_each_platform(function(threads, label) {
      control <- kernridge_control(threads = threads)
      between <- kernel_matrix(kernel, x, x, control)
      expect_close(kernel_matrix(kernel, x, control = control), expected, "kernel", label = label)
      expect_close(between, expected, "kernel", label = label)
      expect_identical(c(kernel_matrix(kernel, x, x[7L, , drop = FALSE], control)), between[, 7L])
    })
  }
})

test_that("a wild row among many columns leaves the other distances right", {
  x <- regression_data(30L, 40L)$x
  wild <- rbind(x[1:3, ], 1e200, 1e200)
  expected <- rbind(exp(-as.matrix(dist(x))^2 / 50)[1:3, ], 0, 0)
  expect_close(kernel_matrix(kernel_rbf(5), wild, x), expected, "kernel")
})

test_that("rows of zeros have the cosine and Tanimoto values that the manual gives", {
  x <- rbind(c(0, 0), c(0, 0), c(1, 2))
  expect_close(kernel_matrix(kernel_cosine(), x), diag(c(0, 0, 1)))
  expect_close(kernel_matrix(kernel_tanimoto(), x), rbind(c(1, 1, 0), c(1, 1, 0), c(0, 0, 1)))
})
