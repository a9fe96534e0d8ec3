"""The names that a job's Python code can use."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_matrix
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, WhiteKernel
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures

from accuracy import full_grid_search, grid_search

PENALTIES = np.logspace(-4, 1, 20)


class Precomputed:
    """KernelRidge on a kernel that it lacks, computed in vectorised NumPy."""

    def __init__(self, kernel, alpha):
        self.kernel = kernel
        self.model = KernelRidge(alpha=alpha, kernel="precomputed")

    def fit(self, x, y):
        self.x = x
        self.model.fit(self.kernel(x, x), y)
        return self

    def predict(self, z):
        return self.model.predict(self.kernel(z, self.x))


class EigenRidge:
    """A penalty for each response, by leave-one-out or GCV, from one eigendecomposition."""

    def __init__(self, gamma, criterion="loo"):
        self.gamma = gamma
        self.criterion = criterion

    def fit(self, x, y):
        values, vectors = eigh(rbf_kernel(x, gamma=self.gamma), driver="evd")
        rotated = vectors.T @ y.reshape(len(x), -1)
        inverses = 1 / (values[:, None] + PENALTIES)
        if self.criterion == "loo":
            diagonals = vectors**2 @ inverses
            scores = [
                np.sum((vectors @ (inverse[:, None] * rotated) / diagonal[:, None]) ** 2, axis=0)
                for inverse, diagonal in zip(inverses.T, diagonals.T)
            ]
        else:
            scores = (inverses / inverses.mean(axis=0)).T ** 2 @ rotated**2
        self.x = x
        self.dual = vectors @ (inverses[:, np.argmin(scores, axis=0)] * rotated)
        return self

    def predict(self, z):
        return rbf_kernel(z, self.x, gamma=self.gamma) @ self.dual


def matern(lengthscale, nu):
    def kernel(x, z):
        s = euclidean_distances(x, z)
        s *= np.sqrt(2 * nu) / lengthscale
        if nu == 0.5:
            return np.exp(-s)
        return np.exp(-s) * (1 + s if nu == 1.5 else 1 + s + s * s / 3)

    return kernel


def rational_quadratic(lengthscale):
    return lambda x, z: 1 / (1 + euclidean_distances(x, z, squared=True) / (2 * lengthscale**2))


def periodic(period, lengthscale):
    def circle(x):
        return np.hstack([np.cos(2 * np.pi * x / period), np.sin(2 * np.pi * x / period)])

    return lambda x, z: rbf_kernel(circle(x), circle(z), gamma=0.5 / lengthscale**2)


def tanimoto(x, z):
    products = x @ z.T
    return products / (np.sum(x * x, axis=1)[:, None] + np.sum(z * z, axis=1) - products)


def from_entries(entries, columns):
    """A sparse matrix from one-based rows of (row, column, value)."""
    rows, positions = entries[:, :2].T.astype(int) - 1
    return csr_matrix((entries[:, 2], (rows, positions)), shape=(rows.max() + 1, int(columns)))
