"""ISOMAP with landmarks (Tenenbaum et al., Science 290, 2000; de Silva and Tenenbaum, NIPS 2002)."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from lifeleft.health.embedding import Embedding, spread_evenly
from lifeleft.health.neighbours import nearest


class Isomap(Embedding):
    """Coordinates that keep the distances along the neighbour graph (ISOMAP).

    With D the shortest-path distances and J the centring matrix, they are the leading eigenvectors of ``-J D^2 J / 2``,
    each times the root of its eigenvalue. Separate pieces of the graph are joined at their closest rows.

    Parameters
    ----------
    n_neighbors : int
        How many nearest rows each row is joined to.
    n_components : int
        The coordinates to find. Each is turned so that it rises with time.
    n_landmarks : int, optional
        Paths are taken from this many rows, spread over the data, so time and memory grow in step with the rows. With
        as many landmarks as rows it is exact; by default that holds up to 1,000 rows.

    Attributes
    ----------
    embedding_ : ndarray, shape (row, n_components)
        The coordinates of the fitted rows.

    Examples
    --------
    A half circle unrolls to its length, pi.

    >>> angle = np.linspace(0, np.pi, 200)
    >>> round(float(np.ptp(Isomap().fit_transform(np.c_[np.cos(angle), np.sin(angle)]))), 2)
    3.14
    """

    def __init__(self, *, n_neighbors: int = 10, n_components: int = 1, n_landmarks: int | None = None) -> None:
        self.n_neighbors, self.n_components, self.n_landmarks = n_neighbors, n_components, n_landmarks

    def _embed(self, rows: np.ndarray) -> np.ndarray:
        landmarks = spread_evenly(len(rows), self.n_landmarks or max(200, 1_000_000 // len(rows)))
        self.rows_ = rows
        self.paths_ = np.ascontiguousarray(csgraph.dijkstra(self._graph(rows), indices=landmarks).T)
        squares = self.paths_[landmarks] ** 2
        self.mean_squares_ = squares.mean(axis=0)
        centred = squares - self.mean_squares_ - self.mean_squares_[:, None] + self.mean_squares_.mean()
        values, vectors = np.linalg.eigh(-centred / 2)
        self.projection_ = np.zeros((len(landmarks), self.n_components))
        for component, value in enumerate(values[::-1][: self.n_components]):
            if value > 1e-12 * values[-1]:
                self.projection_[:, component] = -vectors[:, -1 - component] / (2 * np.sqrt(value))
        return self._project(self.paths_)

    def _place(self, rows: np.ndarray) -> np.ndarray:
        distances, indices = nearest(self.rows_, rows, self.n_neighbors)
        chunks = (slice(first, first + 256) for first in range(0, len(rows), 256))
        return np.concatenate(
            [self._project((self.paths_[indices[chunk]] + distances[chunk, :, None]).min(axis=1)) for chunk in chunks]
        )

    def _project(self, paths: np.ndarray) -> np.ndarray:
        return (paths**2) @ self.projection_ - self.mean_squares_ @ self.projection_

    def _graph(self, rows: np.ndarray) -> sparse.csr_matrix:
        """The undirected neighbour graph. Each separate piece is linked to its nearest through their closest rows."""

        def edges(sources: np.ndarray, targets: np.ndarray, lengths: np.ndarray) -> sparse.csr_matrix:
            # A stored zero would be no edge, and identical rows must stay joined.
            one_way = sparse.csr_matrix((lengths + 1e-150, (sources, targets)), shape=(len(rows), len(rows)))
            return one_way.maximum(one_way.T)

        distances, indices = nearest(rows, None, self.n_neighbors)
        graph = edges(np.arange(len(rows)).repeat(indices.shape[1]), indices.ravel(), distances.ravel())
        while (pieces := csgraph.connected_components(graph))[0] > 1:
            links = []
            for piece in np.argsort(np.bincount(pieces[1]))[:-1]:
                inside, outside = np.flatnonzero(pieces[1] == piece), np.flatnonzero(pieces[1] != piece)
                gaps, across = nearest(rows[outside], rows[inside], 1)
                closest = gaps.argmin()
                links.append((inside[closest], outside[across[closest, 0]], gaps[closest, 0]))
            graph = graph.maximum(edges(*map(np.array, zip(*links, strict=True))))
        return graph
