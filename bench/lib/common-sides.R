# Sides that several groups use.

# The textbook equation, which is the model that most peers fit.
textbook <- function(kernel = quote(kernel_rbf(lengthscale))) {
  do.call(ours, list(bquote(
    kernridge(y ~ ., train, .(kernel), penalty, intercept = FALSE, scale = FALSE, control = control)
  )))
}

default_call <- function() do.call(ours, alist(kernridge(y ~ ., train, control = control)))

gaussian_fit <- "KernelRidge(alpha=penalty, kernel='rbf', gamma=gamma).fit(x, y)"

kernel_ridge <- function(...) python("KernelRidge", gaussian_fit, ...)

# KernelRidge on a kernel function from bench/python/peers.py.
precomputed <- function(kernel, ...) {
  python("KernelRidge, NumPy kernel", sprintf("Precomputed(%s, penalty).fit(x, y)", kernel), ...)
}

eigen_ridge <- function(criterion = "loo") {
  label <- sprintf("NumPy/SciPy eigendecomposition, %s over 20 penalties", toupper(criterion))
  python(label, sprintf("EigenRidge(gamma, '%s').fit(x, y)", criterion))
}

penalty_search <- function(...) {
  python("GridSearchCV, 20 values", "grid_search(PENALTIES, [gamma], x, y)", ...)
}

himalaya <- function(...) {
  python(
    "himalaya",
    "KernelRidgeCV(PENALTIES, kernel='rbf', kernel_params={'gamma': gamma}).fit(x, y)",
    setup = "from himalaya.kernel_ridge import KernelRidgeCV", ...
  )
}

fastkrr_reml <- function(...) {
  fit <- quote(FastKRR::fastkrr(x, y, rho = gamma, selection_method = "REML", verbose = FALSE))
  do.call(r_peer, list("FastKRR REML, OpenBLAS", fit, ...))
}

many_responses <- function() {
  fit <- quote(kernridge(x, y, kernel_rbf(lengthscale), control = control))
  do.call(ours, list(fit, quote(predict(result, x_test))))
}
