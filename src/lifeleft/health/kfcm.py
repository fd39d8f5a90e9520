"""Kernel fuzzy c-means into healthy and degrading, and the onset and labels that follow from it.

All of it needs a whole life, so it serves to label training bearings and never a live one.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from lifeleft.errors import InputError


class KFCM(ClusterMixin, BaseEstimator):
    """Two clusters of rows in time order: 0 starts at the first `edge` share of them, 1 at the last.

    `sigma` is the Gaussian kernel's width; by default the rows' standard deviation. After `fit`, `onset_`
    is the first prediction time: the number of rows before the degrading cluster takes over.
    """

    def __init__(
        self, *, m: float = 2.0, sigma: float | None = None, edge: float = 0.05, tol: float = 1e-6, max_iter: int = 300
    ) -> None:
        self.m, self.sigma, self.edge, self.tol, self.max_iter = m, sigma, edge, tol, max_iter

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        if self.m <= 1 or (self.sigma is not None and self.sigma <= 0):
            raise InputError("m must be above 1, and sigma above 0")
        self.sigma_ = self.sigma or float(np.sqrt(rows.var(axis=0).sum())) or 1.0
        edge = max(1, int(self.edge * len(rows) + 0.5))
        self.cluster_centers_ = np.stack([rows[:edge].mean(axis=0), rows[-edge:].mean(axis=0)])
        objectives, memberships = [], np.zeros((len(rows), 2))
        for _ in range(self.max_iter):
            before, (memberships, gaps) = memberships, self._memberships(rows)
            objectives.append((memberships**self.m * gaps).sum())
            if np.abs(memberships - before).max() < self.tol:
                break
            pull = memberships**self.m * (1 - gaps)
            totals = pull.sum(axis=0)[:, None]
            np.divide(pull.T @ rows, totals, out=self.cluster_centers_, where=totals > 0)
        self.memberships_, self.objectives_, self.n_iter_ = memberships, np.array(objectives), len(objectives)
        self.labels_ = self._squares(rows).argmin(axis=1)
        self.onset_ = first_prediction_time(self.labels_)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The nearer centre of each row."""
        check_is_fitted(self)
        return self._squares(validate_data(self, X, dtype=np.float64, reset=False)).argmin(axis=1)

    def _squares(self, rows: np.ndarray) -> np.ndarray:
        return ((rows[:, None] - self.cluster_centers_) ** 2).sum(axis=2)

    def _memberships(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps = np.maximum(-np.expm1(-self._squares(rows) / self.sigma_**2), np.finfo(float).eps)
        weights = (gaps / gaps.min(axis=1, keepdims=True)) ** (-1 / (self.m - 1))
        return weights / weights.sum(axis=1, keepdims=True), gaps


def first_prediction_time(degrading: ArrayLike) -> int:
    """The j in 1..n-1 for which "rows 1..j healthy, the rest degrading" is wrong least often; the earliest on ties."""
    return int(np.cumsum(2 * np.asarray(degrading, int) - 1)[:-1].argmin()) + 1


def piecewise_labels(rows: int, onset: int) -> np.ndarray:
    """1 up to row `onset` (counting from 1), then falling evenly to 0 at the last row. Onset 1 is the linear label."""
    if not 1 <= onset < rows:
        raise InputError(f"the onset must be from 1 to {rows - 1}, not {onset}")
    return np.minimum(1, np.arange(rows)[::-1] / (rows - onset))
