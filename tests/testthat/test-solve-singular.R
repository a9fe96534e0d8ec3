# At lambda = 0, every solver gives the limit of ridge regression, whatever makes K singular.

shapes <- expand.grid(
  columns = c(2L, 19L, 45L),
  flaw = c("none", "collinear", "duplicate"),
  fixed = c("none", "trend", "a predictor"),
  intercept = c(TRUE, FALSE),
  stringsAsFactors = FALSE
)

for (solver in c(exact_solvers, "primal", "auto")) {
  test_that(paste(solver, "gives the minimum-norm limit with weights and fixed terms"), {
    for (shape in split(shapes, seq_len(nrow(shapes)))) {
      data <- regression_data(20L, shape$columns)
      x <- rbind(data$x, data$z)
      if (shape$flaw == "collinear") {
        x[, 2L] <- x[, 1L]
      }
      if (shape$flaw == "duplicate") {
        x[2L, ] <- x[1L, ]
      }
      fixed <- switch(shape$fixed, trend = c(data$trend, data$new_trend), "a predictor" = x[, 1L])
      h <- cbind(matrix(1, 27L, shape$intercept), fixed)
      own <- 1:20
      fit <- fit_by(
        solver,
        x[own, ],
        data$y,
        kernel_linear(),
        0,
        weights = data$w,
        fixed = fixed[own],
        intercept = shape$intercept,
        scale = FALSE
      )
      expected <- direct_ridge(x[own, ], data$y, 0, h[own, , drop = FALSE], data$w, x, h)
      expect_close(
        predict(fit, x, fixed = fixed),
        expected,
        unit = sd(data$y),
        label = toString(shape)
      )
    }
  })
}
