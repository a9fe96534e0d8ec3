# From 10,000 to a million rows.

given <- ours(kernridge(y ~ ., train, kernel_rbf(lengthscale), penalty, control = control))
job(
  "exact, 10,000 diamonds", diamonds(10000), given, kernel_ridge(target = 10),
  max_gb = 2.5, budget = 4
)
job("exact, 20,000 diamonds", diamonds(20000), given, kernel_ridge(target = 15), max_gb = 2.5)

# The corners of smoothness, penalty and width. Inf is the Gaussian kernel.
corners <- data.frame(
  nu = c(Inf, Inf, Inf, 2.5, 1.5, 0.5),
  penalty = c(0.001, 0.001, 1, 0.001, 0.001, 0.001),
  d = c(2, 100, 100, 10, 100, 2)
)
for (corner in split(corners, seq_len(nrow(corners)))) {
  nu <- corner$nu
  job(
    sprintf("exact, n = 10,000, nu = %g, lambda = %g, d = %g", nu, corner$penalty, corner$d),
    synthetic(10000, corner$d, penalty = corner$penalty),
    if (nu == Inf) textbook() else textbook(bquote(kernel_matern(lengthscale, .(nu)))),
    if (nu == Inf) {
      kernel_ridge(target = 3)
    } else {
      precomputed(sprintf("matern(lengthscale, %g)", nu), target = 3)
    }
  )
}

nystrom <- function(centers, rows = quote(train), ...) {
  fit <- bquote(kernridge(
    y ~ ., .(rows), kernel_rbf(lengthscale), penalty,
    solver = "nystrom", control = kernridge_control(threads = threads, centers = .(centers))
  ))
  do.call(ours, list(fit, ...))
}

job(
  "Nystrom, n = 200,000, 2,000 centres", synthetic(2e5, n_test = 5000), nystrom(2000),
  python(
    "Nystroem + Ridge", "make_pipeline(features, Ridge(penalty)).fit(x, y)",
    setup = "features = Nystroem(gamma=gamma, n_components=2000, random_state=1)", target = 4
  ),
  max_gb = 0.5
)

job(
  "default call, 80% of diamonds (RMSE at most 0.092)", as_shipped(diamond_rows()), default_call(),
  r_peer(
    "ranger", ranger::ranger(y ~ ., train, num.threads = threads, seed = 1),
    predict(result, test)$predictions,
    target = 1
  )
)

# Linear time is a ratio of 0.25.
job(
  "Nystrom, n = 1,000,000, 1,000 centres", synthetic(1e6, n_test = 5000), nystrom(1000),
  nystrom(
    1000, quote(quarter),
    setup = quote(quarter <- train[1:250000, ]), label = "a quarter of the rows", target = 0.2
  ),
  max_gb = 1
)
