# Standard errors, effects and classification at n = 2,000.

# The peer's signal variance is 1, where ours is noise / lambda.
job(
  "10,000 predictions with standard errors",
  modifyList(synthetic(2000, n_test = 10000), list(y_test = NULL)),
  ours(
    predict(fit, test, se.fit = TRUE), result$se.fit * sqrt(penalty) / sigma(fit),
    setup = fit <- .(textbook()$code$run)
  ),
  python(
    "GaussianProcessRegressor", "fit.predict(x_test, return_std=True)", "result[1]",
    "fit = GaussianProcessRegressor(RBF(lengthscale), alpha=penalty, optimizer=None).fit(x, y)",
    target = 2
  )
)

# Both choose lambda by leave-one-out. The answers are the average effects.
job(
  "fit with effects and their errors", modifyList(synthetic(2000), list(y_test = NULL)),
  ours(
    summary(
      fit <- kernridge(y ~ ., train, kernel_rbf(lengthscale), select = "loo", control = control)
    ),
    colMeans(predict(fit, train, type = "gradient"))
  ),
  r_peer(
    "KRLS, OpenBLAS", KRLS::krls(x, y, sigma = 1 / gamma, approx = "none", print.level = 0),
    result$avgderivatives,
    target = 20
  )
)

# The answers are probabilities, so the RMSE is the root of the Brier score.
job(
  "two classes, given parameters", two_classes(2000),
  ours(
    kernridge(y ~ ., train, kernel_rbf(lengthscale), 1, control = control),
    predict(result, test, type = "prob")[, "TRUE"]
  ),
  r_peer(
    "gausspr, OpenBLAS", kernlab::gausspr(x, y, kpar = list(sigma = gamma)),
    kernlab::predict(result, x_test, type = "probabilities")[, "TRUE"],
    target = 5
  )
)
