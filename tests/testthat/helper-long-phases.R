# Work to interrupt. The benchmarks time how soon it stops.

long_phase_setup <- quote({
  library(kernridge)
  options(mc.cores = 2L)
  x <- matrix(rnorm(1e6), ncol = 10L)
  y <- sin(x[, 1L]) + rnorm(1e5)
  tight <- kernridge_control(memory = 1e8)
  small <- kernridge(x[1:4000, ], y[1:4000], kernel_matern(3), 0.1)
  NULL
})

# Each would run for many seconds.
long_phases <- alist(
  factor = kernridge(x[1:12000, ], y[1:12000], kernel_matern(3), 1e-7, solver = "dual"),
  iterate = kernridge(x, y, kernel_matern(3), 1e-3, solver = "iterative", control = tight),
  nystrom = kernridge(x, y, kernel_matern(3), 0.1, control = kernridge_control(centers = 6000)),
  primal = kernridge(x, y, kernel_polynomial(6), 1, solver = "primal"),
  collinear = kernridge(x[, c(1:10, 1)], y, kernel_polynomial(4), 0, solver = "primal"),
  lambda = kernridge(x[1:6000, ], y[1:6000], kernel_matern(3), solver = "dual"),
  tune = kernridge(x, y, kernel_matern(nu = NULL, ard = TRUE)),
  default = kernridge(x, y),
  predict = predict(small, x[rep(1:1e5, 30L), ]),
  errors = predict(small, x, se.fit = TRUE)
)
