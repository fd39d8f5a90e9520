"""Choosing the features that trend over a life."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from lifeleft import dsp


def monotonicity(rows: ArrayLike, *, signed: bool = False) -> np.ndarray:
    """How steadily each feature moves one way.

    ``Mon = |sum(sign(v[i + 1] - v[i]))| / (n - 1)``

    Parameters
    ----------
    rows : array_like, shape (row, feature)
        One life, in time order.
    signed : bool
        Leave out the absolute value, so that a falling feature is negative.

    Returns
    -------
    ndarray, shape (feature,)

    Examples
    --------
    >>> monotonicity([[1, 9], [2, 7], [3, 8], [4, 5], [5, 4]]).tolist()
    [1.0, 0.5]
    """
    balance = np.sign(np.diff(np.asarray(rows, float), axis=0)).mean(axis=0)
    return balance if signed else np.abs(balance)


def time_correlation(rows: ArrayLike, *, signed: bool = False) -> np.ndarray:
    """How closely each feature follows a straight line in time.

    ``Corr = |Pearson(v, row number)|``, and 0 for a constant.

    Parameters
    ----------
    rows : array_like, shape (row, feature)
        One life, in time order.
    signed : bool
        Leave out the absolute value, so that a falling feature is negative.

    Returns
    -------
    ndarray, shape (feature,)

    Examples
    --------
    >>> time_correlation([[3, 5], [2, 5], [1, 5]], signed=True).round(6).tolist()
    [-1.0, 0.0]
    """
    columns = dsp.standardise(np.asarray(rows, float).T)
    correlation = columns @ dsp.standardise(np.arange(columns.shape[-1])) / columns.shape[-1]
    return correlation if signed else np.abs(correlation)


class TrendSelector(SelectorMixin, BaseEstimator):
    """Keep the features that trend best over whole lives (Cao et al., Applied Sciences 14(6), 2354, 2024).

    Within one life, ``Cri = weight * Corr + (1 - weight) * Mon``. A feature's score is its mean Cri over the lives.

    Parameters
    ----------
    threshold : float
        Keep the features whose score is above this share of the best score.
    weight : float
        Of the time correlation; the monotonicity has the rest.
    fewest, most : int
        Bounds on the number kept, which overrule `threshold`.
    one_direction : bool
        Score a feature by its weakest life, with Corr and Mon signed and all lives taken the same way up. The mean
        would keep a feature that rises in one bearing and falls in another, and so says nothing of a third.

    Attributes
    ----------
    scores_ : ndarray, shape (feature,)
    ranking_ : ndarray
        The columns kept, best first.

    Examples
    --------
    The first feature turns round in the second life; the second rises, unevenly, in both.

    >>> rows, lives = [[1, 0], [2, 1], [3, 9], [3, 0], [2, 1], [1, 9]], [1, 1, 1, 2, 2, 2]
    >>> TrendSelector(fewest=1, most=1).fit(rows, groups=lives).ranking_.tolist()
    [0]
    >>> TrendSelector(fewest=1, most=1, one_direction=True).fit(rows, groups=lives).ranking_.tolist()
    [1]
    """

    def __init__(
        self,
        *,
        threshold: float = 0.9,
        weight: float = 0.7,
        fewest: int = 3,
        most: int = 20,
        one_direction: bool = False,
    ) -> None:
        self.threshold, self.weight, self.fewest, self.most = threshold, weight, fewest, most
        self.one_direction = one_direction

    def fit(self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None) -> Self:
        """Score and rank the features.

        Parameters
        ----------
        X : array_like, shape (row, feature)
            The rows of each life, in time order.
        y : None
            Ignored; pipelines pass it.
        groups : array_like, shape (row,), optional
            Which life each row belongs to. By default they are one life.
        """
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        labels = np.zeros(len(rows)) if groups is None else np.asarray(groups)
        criteria = np.array([self._criterion(rows[labels == label]) for label in np.unique(labels)])
        if self.one_direction:
            self.scores_ = np.maximum(criteria.min(axis=0), (-criteria).min(axis=0))
        else:
            self.scores_ = criteria.mean(axis=0)
        passing = (self.scores_ > self.threshold * self.scores_.max()).sum()
        self.ranking_ = np.argsort(-self.scores_, kind="stable")[: np.clip(passing, self.fewest, self.most)]
        return self

    def _criterion(self, life: np.ndarray) -> np.ndarray:
        correlation = time_correlation(life, signed=self.one_direction)
        return self.weight * correlation + (1 - self.weight) * monotonicity(life, signed=self.one_direction)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.ranking_)
