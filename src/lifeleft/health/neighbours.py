"""Nearest rows."""

import numpy as np

from lifeleft.jit import kernel

_BLOCK = 256


def nearest(fitted: np.ndarray, queries: np.ndarray | None, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Exact Euclidean distances to, and indices of, the `count` nearest fitted rows, nearest first.

    Without queries, each fitted row's neighbours among the others. Rows are sorted along their leading
    principal axis. A query scans outwards from its own place, a block at a time, and stops on each side where
    the distance along that axis alone is too far. Feature rows of a life lie along a trend, so that is soon.
    """
    own = queries is None
    centred = fitted - fitted.mean(axis=0)
    axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    order = np.argsort(fitted @ axis, kind="stable")
    padded = np.full((-(-len(fitted) // _BLOCK) * _BLOCK, fitted.shape[1]), np.inf)
    padded[: len(fitted)] = fitted[order]
    blocks = padded.reshape(-1, _BLOCK, fitted.shape[1]).transpose(0, 2, 1).copy()
    asked = np.ascontiguousarray(fitted if queries is None else queries)
    keys = asked @ axis
    return _scan(blocks, fitted[order] @ axis, order, asked, keys, np.argsort(keys), min(count, len(fitted) - own), own)


@kernel
def _scan(
    blocks: np.ndarray,
    places: np.ndarray,
    names: np.ndarray,
    queries: np.ndarray,
    keys: np.ndarray,
    visit: np.ndarray,
    count: int,
    own: bool,
) -> tuple[np.ndarray, np.ndarray]:
    distances, indices = np.full((len(queries), count), np.inf), np.zeros((len(queries), count), np.int64)
    squares = np.empty(_BLOCK)
    for query in visit:
        best, found, key = distances[query], indices[query], keys[query]
        above = min(np.searchsorted(places, key) // _BLOCK, len(blocks) - 1)
        below = above - 1
        while True:
            up = max(places[above * _BLOCK] - key, 0.0) if above < len(blocks) else np.inf
            down = key - places[below * _BLOCK + _BLOCK - 1] if below >= 0 else np.inf
            if min(up, down) ** 2 >= best[-1]:
                break
            block = above if up <= down else below
            above, below = (above + 1, below) if up <= down else (above, below - 1)
            squares[:] = 0
            for column in range(queries.shape[1]):
                values, value = blocks[block, column], queries[query, column]
                for i in range(_BLOCK):
                    squares[i] += (values[i] - value) * (values[i] - value)
            worst = best[-1]
            for i in range(_BLOCK):
                if squares[i] < worst and not (own and names[block * _BLOCK + i] == query):
                    slot = count - 1
                    while slot and best[slot - 1] > squares[i]:
                        best[slot], found[slot] = best[slot - 1], found[slot - 1]
                        slot -= 1
                    best[slot], found[slot] = squares[i], names[block * _BLOCK + i]
                    worst = best[-1]
    return np.sqrt(distances), indices
