"""Choosing the features that trend over a life."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from lifeleft import dsp


def monotonicity(rows: ArrayLike) -> np.ndarray:
    """For each column, |rises - falls| over the number of steps."""
    return np.abs(np.sign(np.diff(np.asarray(rows, float), axis=0)).mean(axis=0))


def time_correlation(rows: ArrayLike) -> np.ndarray:
    """For each column, the size of its Pearson correlation with the row number; 0 if it is constant."""
    columns = dsp.standardise(np.asarray(rows, float).T)
    return np.abs(columns @ dsp.standardise(np.arange(columns.shape[-1]))) / columns.shape[-1]


class TrendSelector(SelectorMixin, BaseEstimator):
    """Keep the features whose criterion is above `threshold` times the best, from `fewest` to `most` of them.

    The criterion is `weight` * time correlation + (1 - `weight`) * monotonicity, averaged over the lives.
    Rows must be in time order; `groups` says which life each belongs to.
    """

    def __init__(self, *, threshold: float = 0.9, weight: float = 0.7, fewest: int = 3, most: int = 20) -> None:
        self.threshold, self.weight, self.fewest, self.most = threshold, weight, fewest, most

    def fit(self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None) -> Self:
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        labels = np.zeros(len(rows)) if groups is None else np.asarray(groups)
        lives = [rows[labels == label] for label in np.unique(labels)]
        criteria = [self.weight * time_correlation(life) + (1 - self.weight) * monotonicity(life) for life in lives]
        self.scores_ = np.mean(criteria, axis=0)
        passing = (self.scores_ > self.threshold * self.scores_.max()).sum()
        self.ranking_ = np.argsort(-self.scores_, kind="stable")[: np.clip(passing, self.fewest, self.most)]
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.ranking_)
