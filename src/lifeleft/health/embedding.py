"""What the embeddings share."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from lifeleft.errors import InputError


class Embedding(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A neighbour embedding of rows in time order. Each coordinate is turned so that it rises with time."""

    n_neighbors: int
    n_components: int

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Embed the rows.

        Parameters
        ----------
        X : array_like, shape (row, feature)
            In time order.
        y : None
            Ignored; pipelines pass it.
        """
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        if min(self.n_neighbors, self.n_components) < 1:
            raise InputError("n_neighbors and n_components must be at least 1")
        embedding = self._embed(rows)
        self.signs_ = np.where((np.arange(len(rows)) - (len(rows) - 1) / 2) @ embedding < 0, -1.0, 1.0)
        self.embedding_ = embedding * self.signs_
        self._n_features_out = self.n_components
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> np.ndarray:
        """Embed the rows, and return their coordinates.

        Parameters
        ----------
        X : array_like, shape (row, feature)
            In time order.
        y : None
            Ignored; pipelines pass it.

        Returns
        -------
        ndarray, shape (row, n_components)
        """
        return self.fit(X).embedding_

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Place unseen rows, each by itself, without refitting.

        Parameters
        ----------
        X : array_like, shape (row, feature)
            In any order.

        Returns
        -------
        ndarray, shape (row, n_components)
        """
        check_is_fitted(self)
        return self._place(validate_data(self, X, dtype=np.float64, reset=False)) * self.signs_

    def _embed(self, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _place(self, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError


def spread_evenly(total: int, most: int) -> np.ndarray:
    """At most `most` indices, evenly over `total` rows."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(np.int64)
