# Estimating the penalty, the length scales and the whole model.

job(
  "choose lambda, 2,000 diamonds", diamonds(2000),
  ours(kernridge(y ~ ., train, kernel_rbf(lengthscale), control = control)),
  penalty_search(target = 20), fastkrr_reml(target = 2), himalaya(),
  r_peer(
    "KRLS, OpenBLAS",
    KRLS::krls(x, y, sigma = 1 / gamma, derivative = FALSE, vcov = FALSE, approx = "none"),
    predict(result, x_test)$fit
  )
)

job(
  "Matern with ARD, 2,000 diamonds", diamonds(2000),
  ours(kernridge(y ~ ., train, kernel_matern(ard = TRUE), control = control)),
  python(
    "GaussianProcessRegressor", "GaussianProcessRegressor(kernel, normalize_y=True).fit(x, y)",
    setup = "kernel = ConstantKernel() * Matern([lengthscale] * 9, nu=1.5) + WhiteKernel(penalty)",
    target = 20
  )
)

job(
  "default call, 2,000 diamonds", diamonds(2000), default_call(),
  python("GridSearchCV, 8 x 5 values", "full_grid_search(x, y)", target = 4)
)

job(
  "default call, Boston", list(train = data_set(shipped("MASS", "Boston"), medv)),
  ours(kernridge(y ~ ., train, control = control), NULL),
  max_seconds = 0.5
)

job(
  "1,000 responses, 2,000 diamonds", diamonds(2000, n_test = 500, responses = 1000),
  many_responses(), himalaya(target = 3), eigen_ridge()
)
