"""scikit-learn's entries in the accuracy suite."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler


def grid_search(alphas, gammas, x, y):
    folds = KFold(5, shuffle=True, random_state=1)
    grid = {"alpha": alphas, "gamma": gammas}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, scoring="neg_mean_squared_error")
    return search.set_params(cv=folds).fit(x, y)


def full_grid_search(x, y):
    """Eight penalties by five widths, for standardised x and centred y."""
    return grid_search(np.logspace(-6, 1, 8), np.array([0.01, 0.05, 0.25, 1, 4]) / x.shape[1], x, y)


def kernel_ridge(x, y, x_test):
    varying = np.ptp(x, axis=0) > 0
    scaler = StandardScaler().fit(x[:, varying])
    fit = full_grid_search(scaler.transform(x[:, varying]), y - y.mean())
    return fit.predict(scaler.transform(x_test[:, varying])) + y.mean()


def boosting(x, y, x_test):
    return HistGradientBoostingRegressor(random_state=1).fit(x, y).predict(x_test)


def mean_rmse(x, y, test):
    """Each peer's test RMSE, averaged over the columns of one-based test rows."""

    def rmse(peer, rows):
        predicted = peer(np.delete(x, rows, axis=0), np.delete(y, rows), x[rows])
        return np.sqrt(np.mean((predicted - y[rows]) ** 2))

    peers = {"KernelRidge": kernel_ridge, "boosting": boosting}
    splits = test.T.astype(int) - 1
    return {name: np.mean([rmse(peer, rows) for rows in splits]) for name, peer in peers.items()}
