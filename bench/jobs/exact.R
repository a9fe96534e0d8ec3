# Exact fits with given parameters.

for (n in c(1000, 2000, 5000, 10000)) {
  for (kind in c("synthetic", "diamonds")) {
    job(
      sprintf("fit, %s, n = %s", kind, count(n)), match.fun(kind)(n),
      textbook(), kernel_ridge(target = 3),
      max_gb = if (n == 10000) 0.8, budget = if (n == 10000) 4 else 1
    )
  }
}

job("fit, 500 columns, n = 5,000", synthetic(5000, 500), textbook(), kernel_ridge(target = 2))

job(
  "predict 10,000 rows, n = 5,000", synthetic(5000, n_test = 10000),
  ours(predict(fit, test), result, setup = fit <- .(textbook()$code$run)),
  python("KernelRidge", "fit.predict(x_test)", "result", paste("fit =", gaussian_fit), target = 5)
)

job(
  "fit, n = 100", synthetic(100),
  ours(kernridge(y ~ ., train, kernel_rbf(lengthscale), penalty, control = control), NULL),
  r_peer("lm()", lm(y ~ ., train), NULL, target = 0.5, engine = "system_r")
)

job(
  "predict one row, n = 100", synthetic(100, n_test = 1),
  ours(predict(fit, test), NULL, setup = fit <- .(textbook()$code$run)),
  r_peer(
    "predict.lm()", predict(fit, test), NULL,
    setup = fit <- lm(y ~ ., train), target = 0.5, engine = "system_r"
  )
)
