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
    """Kernel fuzzy c-means of a whole life into two clusters: 0 is healthy and 1 degrading.

    With ``K(x, v) = exp(-|x - v|^2 / sigma^2)``, it minimises ``sum(u^m (1 - K))`` over the memberships u and the
    centres v, by turns.

    Parameters
    ----------
    m : float
        The fuzziness, above 1.
    sigma : float, optional
        The kernel's width. By default, the rows' standard deviation.
    edge : float
        The centres start at the means of this share of the first rows, and of the last.
    tol : float
        Stop once no membership moves by this much.
    max_iter : int
        Stop here in any case.

    Attributes
    ----------
    cluster_centers_ : ndarray, shape (2, feature)
    memberships_ : ndarray, shape (row, 2)
    labels_ : ndarray, shape (row,)
        The nearer centre.
    onset_ : int
        The first prediction time: the number of rows before the degrading cluster takes over.

    Examples
    --------
    >>> KFCM().fit([[0.1], [0.0], [0.2], [0.1], [0.8], [1.0]]).onset_
    4
    """

    def __init__(
        self, *, m: float = 2.0, sigma: float | None = None, edge: float = 0.05, tol: float = 1e-6, max_iter: int = 300
    ) -> None:
        self.m, self.sigma, self.edge, self.tol, self.max_iter = m, sigma, edge, tol, max_iter

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the clusters and the onset.

        Parameters
        ----------
        X : array_like, shape (row, feature)
            One whole life, in time order.
        y : None
            Ignored; pipelines pass it.
        """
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
        """The nearer centre of each row.

        Parameters
        ----------
        X : array_like, shape (row, feature)
            In any order.

        Returns
        -------
        ndarray of int, shape (row,)
        """
        check_is_fitted(self)
        return self._squares(validate_data(self, X, dtype=np.float64, reset=False)).argmin(axis=1)

    def _squares(self, rows: np.ndarray) -> np.ndarray:
        return ((rows[:, None] - self.cluster_centers_) ** 2).sum(axis=2)

    def _memberships(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps = np.maximum(-np.expm1(-self._squares(rows) / self.sigma_**2), np.finfo(float).eps)
        weights = (gaps / gaps.min(axis=1, keepdims=True)) ** (-1 / (self.m - 1))
        return weights / weights.sum(axis=1, keepdims=True), gaps


def first_prediction_time(degrading: ArrayLike) -> int:
    """Where the healthy rows give way to the degrading ones, although they may interleave.

    It is the j in 1..n-1 that minimises ``sum(degrading[:j]) + sum(not degrading[j:])``; the earliest on ties.

    Parameters
    ----------
    degrading : array_like of bool, shape (row,)
        In time order.

    Returns
    -------
    int
        The number of healthy rows.

    Examples
    --------
    >>> first_prediction_time([0, 1, 0, 0, 1, 1, 0, 1])
    4
    """
    return int(np.cumsum(2 * np.asarray(degrading, int) - 1)[:-1].argmin()) + 1


def piecewise_labels(rows: int, onset: int) -> np.ndarray:
    """Labels that stay at 1 until the onset, and then fall evenly to 0 at the last row.

    ``y_i = min(1, (rows - i) / (rows - onset))``, with i counted from 1.

    Parameters
    ----------
    rows : int
        The length of the life.
    onset : int
        The last row labelled 1. An onset of 1 gives the linear label.

    Returns
    -------
    ndarray, shape (rows,)

    Examples
    --------
    >>> piecewise_labels(5, onset=3).tolist()
    [1.0, 1.0, 1.0, 0.5, 0.0]
    """
    if not 1 <= onset < rows:
        raise InputError(f"the onset must be from 1 to {rows - 1}, not {onset}")
    return np.minimum(1, np.arange(rows)[::-1] / (rows - onset))
