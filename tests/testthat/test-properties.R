# Random combinations of everything, each against the direct solve. A case is determined by its
# seed. KERNRIDGE_CASES is how many to run, and KERNRIDGE_FIRST_CASE the first seed.

pick <- function(options) options[[sample.int(length(options), 1L)]]
sometimes <- function(chance = 0.5) runif(1L) < chance

random_case <- function() {
  kernel <- pick(names(kernel_cases))
  list(
    kernel = kernel,
    solver = pick(c("auto", solvers_for(kernel_cases[[kernel]]))),
    n = pick(c(12:60, 95:98, 193L)),
    d = pick(3:4),
    responses = pick(c(1L, 1L, 2L, 5L)),
    weights = pick(c("none", "positive", "some zero")),
    fixed = pick(c("none", "trend", "both")),
    intercept = sometimes(0.7),
    scale = sometimes(0.7),
    missing = sometimes(),
    offset = sometimes(0.2),
    subset = sometimes(0.2),
    threads = pick(1:2),
    tight = sometimes(0.2),
    saved = sometimes(0.2),
    penalty = 10^runif(1L, -3, 1),
    unit = 10^runif(1L, -6, 6)
  )
}

# The last six rows are new. The first nine always count, so that the fixed terms can be estimated.
random_rows <- function(case) {
  n <- case$n + 6L
  x <- matrix(rnorm(n * case$d, 0.5), n, dimnames = list(NULL, paste0("x", seq_len(case$d))))
  if (sometimes(0.2)) {
    x[2L, ] <- x[1L, ]
  }
  rows <- data.frame(x, trend = rnorm(n, 5), group = gl(3L, 1L, n), shift = 0, w = 1, use = TRUE)
  rows$y <- case$unit * (matrix(rnorm(n * case$responses), n) + sin(x[, 1L]) + 3)
  some <- function() 9L + sample.int(case$n - 9L, 2L)
  if (case$offset) {
    rows$shift <- case$unit * rnorm(n)
  }
  if (case$weights != "none") {
    rows$w <- exp(rnorm(n)) * 10^runif(1L, -3, 3)
  }
  if (case$weights == "some zero") {
    rows$w[some()] <- 0
  }
  if (case$subset) {
    rows$use[some()] <- FALSE
  }
  if (case$missing) {
    rows$x1[c(some(), n)] <- NA
    rows$y[some(), 1L] <- NA
  }
  rows
}

fixed_formula <- function(case) {
  terms <- switch(case$fixed, none = "1", trend = "trend", both = c("trend", "group"))
  reformulate(terms, intercept = case$intercept)
}

fit_case <- function(case, rows, lambda) {
  terms <- c(paste0("x", seq_len(case$d)), if (case$offset) "offset(shift)")
  control <- kernridge_control(
    threads = case$threads,
    memory = if (case$tight) 2e6,
    centers = if (case$solver == "nystrom") case$n
  )
  fit <- do.call(
    kernridge,
    list(
      reformulate(terms, "y"),
      rows,
      kernel_cases[[case$kernel]]$kernel,
      lambda,
      weights = if (case$weights != "none") quote(w),
      subset = quote(use),
      na.action = na.exclude,
      fixed = if (case$fixed != "none") fixed_formula(case),
      intercept = case$intercept,
      scale = case$scale,
      solver = case$solver,
      control = control
    )
  )
  if (!case$saved) {
    return(fit)
  }
  the$cache <- NULL
  unserialize(serialize(fit, NULL))
}

check_case <- function(case) {
  rows <- random_rows(case)
  training <- seq_len(case$n)
  new <- case$n + 1:6
  counted <- intersect(which(complete.cases(rows) & rows$use & rows$w > 0), training)
  x <- as.matrix(rows[seq_len(case$d)])
  units <- if (case$scale) standard_units(x[counted, ], case$intercept) else function(x, reads) x
  k <- kernel_cases[[case$kernel]]$values(x, x, units)
  k[is.na(x[, 1L]), ] <- NA
  h <- model.matrix(fixed_formula(case), rows)
  w <- rows$w[counted]
  lambda <- case$penalty * mean(diag(k)[counted]) * mean(w)

  fit <- fit_case(case, rows[training, ], lambda)
  actual <- predict(fit, rows[new, ], se.fit = TRUE)
  j <- pick(seq_len(case$responses))
  y <- rows$y[counted, j] - rows$shift[counted]
  direct <- direct_fit(k[counted, counted], y, lambda, h[counted, , drop = FALSE], w)
  column <- function(values, at = seq_len(NROW(values))) as.matrix(values)[at, j]
  own <- as.character(counted)
  values <- direct$predict(k[new, counted], h[new, , drop = FALSE]) + rows$shift[new]
  errors <- direct$se(k[new, counted], diag(k)[new], h[new, , drop = FALSE])

  pruned <- fit$solver == "nystrom" && !kernel_cases[[case$kernel]]$finite &&
    fit$model$features$count < sum(!duplicated(x[counted, ]))
  tolerance <- if (pruned) "pruned" else "prediction"
  expect_close(column(actual$fit), values, tolerance, sd(y), label = "The prediction")
  expect_close(column(actual$se.fit), errors, "derived", label = "The standard error")
  expect_close(column(residuals(fit), own), y - direct$fitted, unit = sd(y), label = "The residual")
  expect_close(column(hatvalues(fit), own), direct$leverage, "derived", label = "The leverage")
  expect_close(sigma(fit)[[j]]^2, direct$noise, "derived", label = "The noise variance")
  expect_close(column(coef(fit, "fixed")), direct$b, "derived", label = "A fixed coefficient")
  expect_identical(c(nobs(fit), NROW(fitted(fit))), c(length(counted), sum(rows$use[training])))
}

first_seed <- as.integer(Sys.getenv("KERNRIDGE_FIRST_CASE", "1"))
for (seed in seq(first_seed, length.out = as.integer(Sys.getenv("KERNRIDGE_CASES", "200")))) {
  withr::with_seed(seed, {
    case <- random_case()
    test_that(paste("case", seed, "holds:", case$kernel, "by", case$solver), {
      check_case(case)
    })
  })
}
