# What is asked of a fit, and classification, at a small, a usual and a large size.

without_test <- function(n, ...) modifyList(synthetic(n, ...), list(y_test = NULL))

given <- quote(kernridge(y ~ ., train, kernel_rbf(lengthscale), penalty, control = control))

# The answers are the average effects.
sized_jobs(
  "fit and summary, n = %s", c(50, 200, 2000), without_test,
  ours(summary(.(given)), result$effects$estimate),
  r_peer(
    "KRLS, OpenBLAS",
    KRLS::krls(x, y, sigma = 1 / gamma, lambda = penalty, approx = "none", print.level = 0),
    result$avgderivatives,
    target = 2
  )
)

sized_jobs(
  "fit and summary, 500 rows by %s columns", c(200, 2000, 20000),
  function(d) without_test(500, d),
  ours(summary(kernridge(x, y, kernel_rbf(lengthscale), penalty, control = control)), NULL)
)

sized_jobs(
  "500 gradients, n = %s", c(50, 500, 5000), without_test,
  ours(predict(fit, test, type = "gradient"), result, setup = fit <- .(textbook()$code$run)),
  python(
    "KernelRidge, NumPy gradient",
    paste(
      "(lambda w: 2 * gamma * (w @ x - w.sum(axis=1)[:, None] * x_test))",
      "(rbf_kernel(x_test, x, gamma=gamma) * fit.dual_coef_)"
    ),
    "result", paste("fit =", gaussian_fit),
    target = 2
  )
)

# Ours also finds the bands, and draws.
sized_jobs(
  "partial dependence on 9 variables, n = %s", c(50, 500, 5000), without_test,
  ours(plot(fit, "effects"), NULL, setup = {
    grDevices::pdf(NULL)
    fit <- .(given)
  }),
  python(
    "partial_dependence",
    "[partial_dependence(fit, x[:100], [j], grid_resolution=50) for j in range(9)]", "[]",
    paste("from sklearn.inspection import partial_dependence\nfit =", gaussian_fit),
    target = 2
  )
)

sized_jobs(
  "100 posterior draws, n = %s", c(50, 200, 2000), without_test,
  ours(simulate(fit, 100, type = "mean"), NULL, setup = fit <- .(given)),
  python(
    "GaussianProcessRegressor", "fit.sample_y(x, 100)", "[]",
    "fit = GaussianProcessRegressor(RBF(lengthscale), alpha=penalty, optimizer=None).fit(x, y)",
    target = 2
  )
)

# The answers are each test row's probability of its own class, and the RMSE is from 1.
with_classes <- function(x, classes, n) {
  data <- problem(standardise(x, n), as.integer(classes), n)
  data$train$y <- factor(data$y)
  data$truth <- match(data$y_test, levels(data$train$y))
  data$y_test <- rep(1, length(data$truth))
  data
}

class_sets <- list(
  "2 classes" = function(n) {
    data <- synthetic(n + 500)
    with_classes(data$x, data$y > 0, n)
  },
  "26 classes" = function(n) {
    data <- shipped("mlbench", "LetterRecognition")[seq_len(n + 500), ]
    with_classes(as.matrix(data[-1]), data$lettr, n)
  }
)

our_classifier <- function(fit) {
  answer <- quote(predict(result, test, type = "prob")[cbind(seq_along(truth), truth)])
  do.call(ours, list(fit, answer))
}

# Support vector machines, whose probabilities come from five more fits.
svm <- function(label, run) {
  python(
    label, run, "result.predict_proba(x_test)[np.arange(len(truth)), truth.astype(int) - 1]",
    "from sklearn.svm import SVC\nfrom sklearn.model_selection import GridSearchCV",
    target = 2
  )
}

for (set in names(class_sets)) {
  sized_jobs(
    paste0(set, ", given parameters, n = %s"), c(200, 1000, 10000), class_sets[[set]],
    our_classifier(given), svm("SVC", "SVC(C=1 / penalty, gamma=gamma, probability=True).fit(x, y)")
  )
  sized_jobs(
    paste0(set, ", default, n = %s"), c(200, 2000), class_sets[[set]],
    our_classifier(default_call()$code$run),
    svm("SVC, 5 x 5 grid", paste(
      "SVC(probability=True, **GridSearchCV(SVC(), {'C': np.logspace(-1, 3, 5),",
      "'gamma': gamma * np.logspace(-1, 1, 5)}, refit=False).fit(x, y).best_params_).fit(x, y)"
    ))
  )
}
