"""Writing a row as a weighted mean of its neighbours: the first half of LLE, and all of its out-of-sample map."""

import numpy as np

from lifeleft.health.neighbours import nearest


def barycentres(
    fitted: np.ndarray, queries: np.ndarray | None, count: int, reg: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's nearest fitted rows, and the weights, summing to 1, that rebuild it best from them."""
    _, indices = nearest(fitted, queries, count)
    asked, weights = fitted if queries is None else queries, np.empty(indices.shape)
    for first in range(0, len(asked), 2048):
        chunk = slice(first, first + 2048)
        offsets = fitted[indices[chunk]] - asked[chunk, None]
        gram = offsets @ offsets.mT
        trace = np.einsum("ijj->i", gram)
        gram += reg * np.where(trace > 0, trace, 1)[:, None, None] * np.eye(indices.shape[1])
        weights[chunk] = np.linalg.solve(gram, np.ones(indices.shape[1]))
    return indices, weights / weights.sum(axis=1, keepdims=True)


def place(
    fitted: np.ndarray, coordinates: np.ndarray, queries: np.ndarray, count: int, reg: float = 1e-3
) -> np.ndarray:
    """Apply each query's weights to its neighbours' coordinates."""
    indices, weights = barycentres(fitted, queries, count, reg)
    return np.einsum("ij,ijk->ik", weights, coordinates[indices])
