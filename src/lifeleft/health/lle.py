"""Locally linear embedding (Roweis and Saul, Science 290, 2000)."""

import numpy as np
import scipy.linalg
from scipy import sparse
from scipy.sparse import linalg

from lifeleft.health.barycentres import barycentres, place
from lifeleft.health.embedding import Embedding, spread_evenly

_DENSE_ROWS = 400


class LLE(Embedding):
    """Coordinates that each row's neighbour weights rebuild best (locally linear embedding).

    Row i of W holds the weights, summing to 1, that best rebuild row i from its neighbours. The coordinates are the
    eigenvectors of ``(I - W)^T (I - W)`` with the least eigenvalues, the constant one aside.

    Parameters
    ----------
    n_neighbors : int
        How many nearest rows each row is joined to.
    n_components : int
        The coordinates to find. Each is turned so that it rises with time.
    reg : float
        This share of its trace is added to the diagonal of each neighbourhood's Gram matrix.
    max_rows : int
        Past this many, evenly spread rows are fitted, and the others are placed as unseen rows are.

    Attributes
    ----------
    embedding_ : ndarray, shape (row, n_components)
        The coordinates of the fitted rows.
    weights_ : sparse matrix
        W.

    Examples
    --------
    >>> angle = np.linspace(0, 4, 200)
    >>> unrolled = LLE().fit_transform(np.c_[np.cos(angle), np.sin(angle)])[:, 0]
    >>> bool((np.diff(unrolled) > 0).all())
    True
    """

    def __init__(
        self, *, n_neighbors: int = 12, n_components: int = 1, reg: float = 1e-3, max_rows: int = 12_000
    ) -> None:
        self.n_neighbors, self.n_components, self.reg, self.max_rows = n_neighbors, n_components, reg, max_rows

    def _embed(self, rows: np.ndarray) -> np.ndarray:
        chosen = spread_evenly(len(rows), self.max_rows)
        self.rows_ = rows[chosen]
        indices, weights = barycentres(self.rows_, None, self.n_neighbors, self.reg)
        starts = np.arange(0, indices.size + 1, indices.shape[1])
        self.weights_ = sparse.csr_matrix((weights.ravel(), indices.ravel(), starts), shape=(len(chosen), len(chosen)))
        self.coordinates_ = np.zeros((len(chosen), self.n_components))
        if np.ptp(rows, axis=0).any():
            count = min(self.n_components, len(chosen) - 1)
            self.coordinates_[:, :count] = _smallest_singular(sparse.identity(len(chosen)) - self.weights_, count)
        if len(chosen) == len(rows):
            return self.coordinates_
        embedding = self._place(rows)
        embedding[chosen] = self.coordinates_
        return embedding

    def _place(self, rows: np.ndarray) -> np.ndarray:
        return place(self.rows_, self.coordinates_, rows, self.n_neighbors, self.reg)


def _smallest_singular(a: sparse.csr_matrix, count: int) -> np.ndarray:
    """The eigenvectors of A^T A with the least eigenvalues, the constant one aside.

    Its pseudo-inverse is A^+ A^+T, so Lanczos needs the factors of A alone, which fill in far less than those of
    A^T A. A tiny shift makes A regular, and its two null vectors are projected out around each solve.
    """
    size = a.shape[0]
    if size <= max(_DENSE_ROWS, 2 * count):
        gram = (a.T @ a).toarray()
        return scipy.linalg.eigh(gram + gram.trace() / size, subset_by_index=(0, count - 1))[1]
    shifted = (a + 1e-12 * sparse.identity(size)).tocsc()
    factors = linalg.splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0.01, options={"SymmetricMode": True})
    null = factors.solve(np.ones(size), "T")
    null /= np.linalg.norm(null)

    def inverse(x: np.ndarray) -> np.ndarray:
        y = factors.solve(x - x.mean(), "T")
        y = factors.solve(y - null * (null @ y))
        return y - y.mean()

    start = np.random.default_rng(0).standard_normal(size)
    operator = linalg.LinearOperator((size, size), inverse, dtype=float)
    return linalg.eigsh(operator, count, v0=start, tol=1e-8)[1][:, ::-1]
