# Every kind of job at a small, a usual and a large size, beside the fastest peer that does it.

survey <- function(name, sizes, data, our_side, peer) {
  peer$target <- 2
  sized_jobs(name, sizes, data, our_side, peer)
}

survey_kernel <- function(name, kernel, peer, data = synthetic) {
  survey(paste(name, "kernel, n = %s"), c(50, 500, 5000), data, textbook(substitute(kernel)), peer)
}

built_in <- function(arguments) {
  python("KernelRidge", sprintf("KernelRidge(alpha=penalty, %s).fit(x, y)", arguments))
}

survey_kernel("Gaussian", kernel_rbf(lengthscale), kernel_ridge())
survey_kernel("Matern", kernel_matern(3), precomputed("matern(3, 1.5)"))
survey_kernel("Laplace", kernel_laplace(10), built_in("kernel='laplacian', gamma=0.1"))
survey_kernel("polynomial", kernel_polynomial(3), built_in("kernel='poly', degree=3, gamma=1"))
survey_kernel(
  "rational quadratic", kernel_rational_quadratic(3), precomputed("rational_quadratic(3)")
)
survey_kernel("periodic", kernel_periodic(7, 3), precomputed("periodic(7, 3)"))
survey_kernel("cosine", kernel_cosine(), built_in("kernel='cosine'"), fingerprints)
survey_kernel("Tanimoto", kernel_tanimoto(), precomputed("tanimoto"), fingerprints)
survey_kernel(
  "sum", kernel_rbf(gamma = 0.1) + kernel_linear(),
  precomputed("lambda a, b: rbf_kernel(a, b, gamma=0.1) + a @ b.T")
)

criteria <- list(
  reml = fastkrr_reml(), loo = eigen_ridge(), gcv = eigen_ridge("gcv"), cv = penalty_search()
)
for (select in names(criteria)) {
  choice <- if (select == "cv") list(folds = 5) else list(select = select)
  fit <- as.call(c(
    as.list(quote(kernridge(y ~ ., train, kernel_rbf(lengthscale), control = control))), choice
  ))
  name <- paste0("lambda by ", select, ", n = %s")
  survey(name, c(50, 500, 2000), synthetic, ours(.(fit)), criteria[[select]])
}

by_matrix <- ours(
  kernridge(
    x, y, kernel_rbf(lengthscale), penalty,
    intercept = FALSE, scale = FALSE, control = control
  ),
  predict(result, x_test),
  setup = loadNamespace("Matrix")
)

survey(
  "sparse, 100,000 columns, n = %s", c(50, 500, 5000), sparse_counts, by_matrix,
  python(
    "KernelRidge", "KernelRidge(alpha=penalty, kernel='rbf', gamma=gamma).fit(counts, y)",
    "result.predict(from_entries(entries_test, columns))", "counts = from_entries(entries, columns)"
  )
)

survey(
  "sparse linear, 100,000 columns, n = %s", c(500, 5000, 50000), sparse_counts,
  ours(
    kernridge(x, y, kernel_linear(), 10, scale = FALSE, control = control), predict(result, x_test),
    setup = loadNamespace("Matrix")
  ),
  python(
    "Ridge, same tolerance", "Ridge(10, tol=1e-10).fit(counts, y)",
    "result.predict(from_entries(entries_test, columns))", "counts = from_entries(entries, columns)"
  )
)

wide <- function(d) synthetic(500, d, n_test = 20)
survey("wide by matrix, 500 x %s", c(500, 5000, 50000), wide, by_matrix, kernel_ridge())
survey("wide by formula, 500 x %s", c(500, 5000, 50000), wide, textbook(), kernel_ridge())

survey(
  "3 factors of %s levels, n = 2,000", c(10, 100, 1000), function(m) many_levels(2000, m),
  textbook(),
  python(
    "OneHotEncoder + KernelRidge", "make_pipeline(OneHotEncoder(), model).fit(x, y)",
    setup = "model = KernelRidge(alpha=penalty, kernel='rbf', gamma=gamma)"
  )
)

survey(
  "%s responses, n = 1,000", c(10, 100, 1000), function(m) synthetic(1000, responses = m),
  many_responses(), eigen_ridge()
)

survey(
  "linear, 50 columns, n = %s", c(200, 20000, 200000), function(n) synthetic(n, 50),
  ours(
    kernridge(x, y, kernel_linear(), penalty, control = control), predict(result, x_test)
  ),
  python("Ridge", "Ridge(penalty).fit(x, y)")
)

survey(
  "quadratic, 20 columns, n = %s", c(2000, 20000, 200000), function(n) synthetic(n, 20),
  ours(
    kernridge(x, y, kernel_polynomial(2), penalty, control = control), predict(result, x_test)
  ),
  python(
    "PolynomialFeatures + Ridge", "make_pipeline(PolynomialFeatures(2), Ridge(penalty)).fit(x, y)"
  )
)

survey(
  "100 one-row predictions, n = %s", c(50, 500, 5000), function(n) synthetic(n, n_test = 100),
  ours(
    sapply(1:100, function(i) predict(fit, x_test[i, , drop = FALSE])), result,
    setup = fit <- .(by_matrix$code$run)
  ),
  python(
    "KernelRidge", "[fit.predict(row[None]) for row in x_test]", "result",
    paste("fit =", gaussian_fit)
  )
)
