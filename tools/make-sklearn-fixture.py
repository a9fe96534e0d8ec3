"""Stores scikit-learn's answers for tests/testthat/test-peers.R.

Run from the repository's root: python tools/make-sklearn-fixture.py
"""

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.kernel_ridge import KernelRidge

TRAINING, NEW, PENALTY = 40, 10, 0.3

RIDGES = {
    "ridge_rbf": dict(kernel="rbf", gamma=0.4),
    "ridge_laplace": dict(kernel="laplacian", gamma=0.25),
    "ridge_linear": dict(kernel="linear"),
    "ridge_polynomial": dict(kernel="polynomial", degree=3, gamma=0.5, coef0=2),
    "ridge_cosine": dict(kernel="cosine"),
}
PROCESSES = {
    "process_rbf": kernels.RBF([1, 2, 3]),
    "process_matern12": kernels.Matern(2, nu=0.5),
    "process_matern32": kernels.Matern(2, nu=1.5),
    "process_matern52": kernels.Matern(2, nu=2.5),
    "process_rational": kernels.RationalQuadratic(2, alpha=0.7),
}

random = np.random.default_rng(1)
x = random.normal(size=(TRAINING + NEW, 3)).round(3)
y = (np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + random.normal(0, 0.2, len(x))).round(3)
w = random.uniform(0.5, 2, len(x)).round(2)
own = slice(TRAINING)
columns = {"training": np.arange(len(x)) < TRAINING, "y": y, "w": w}
columns.update({f"x{j + 1}": x[:, j] for j in range(3)})

for name, settings in RIDGES.items():
    columns[name] = KernelRidge(PENALTY, **settings).fit(x[own], y[own], w[own]).predict(x)
for name, kernel in PROCESSES.items():
    process = GaussianProcessRegressor(kernel, alpha=PENALTY / w[own], optimizer=None)
    columns[name], columns[name + "_sd"] = process.fit(x[own], y[own]).predict(x, return_std=True)

np.savetxt(
    "tests/testthat/fixtures/sklearn.csv",
    np.column_stack(list(columns.values())),
    fmt="%.13g",
    delimiter=",",
    header=",".join(columns),
    comments="",
)
