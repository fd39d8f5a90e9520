"""The dung beetle optimiser (Xue and Shen, J. Supercomputing 79, 2023)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lifeleft.errors import InputError


class SearchResult(NamedTuple):
    """What `dung_beetle_search` returns.

    Attributes
    ----------
    position : ndarray
        The best one found.
    value : float
        The objective there.
    curve : ndarray, shape (iterations + 1,)
        The best value at the start and after each iteration.
    """

    position: np.ndarray
    value: float
    curve: np.ndarray


def dung_beetle_search(
    objective: Callable[[np.ndarray], float],
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    beetles: int = 30,
    iterations: int = 20,
    seed: int = 0,
) -> SearchResult:
    """Minimise a function over a box, in ``beetles * (iterations + 1)`` evaluations.

    Let p be a beetle's best position and q the one before, B the best of all, and C and W the best and worst of the
    latest trials. With u uniform, z normal, and lo and hi a range that shrinks round C (for foragers, round B),
    of every 30 beetles::

        6 roll     p + 0.3 |p - W| +- 0.1 q, or one time in ten  p + tan(angle) |p - q|
        6 breed    C + u (p - lo) + u' (p - hi)
        7 forage   p + z (p - lo) + u (p - hi)
        11 steal   B + z (|p - C| + |p - B|) / 2

    Parameters
    ----------
    objective : callable
        From a position to the number to minimise.
    lower, upper : array_like
        The corners of the box. No position outside it is tried.
    beetles : int
        The population, at least 4.
    iterations : int
        How many times each beetle moves.
    seed : int
        The same seed gives the same search.

    Returns
    -------
    SearchResult

    Examples
    --------
    >>> found = dung_beetle_search(lambda p: (p[0] - 3) ** 2 + (p[1] + 2) ** 2, [-10, -10], [10, 10])
    >>> found.position.round().tolist()
    [3.0, -2.0]
    """
    low, high = np.atleast_1d(np.asarray(lower, float)), np.atleast_1d(np.asarray(upper, float))
    if low.shape != high.shape or not (low <= high).all() or beetles < 4 or iterations < 0:
        raise InputError("the search needs lower <= upper, at least 4 beetles and 0 or more iterations")
    rng = np.random.default_rng(seed)
    shares = [int(beetles * share / 30 + 0.5) for share in (6, 6, 7)]
    rollers, breeders, foragers, thieves = np.split(np.arange(beetles), np.cumsum(shares))
    trials, values = np.empty((beetles, len(low))), np.empty(beetles)

    def move(role: np.ndarray, positions: np.ndarray) -> None:
        trials[role] = np.clip(positions, low, high)
        values[role] = [objective(trial) for trial in trials[role]]

    def around(centre: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
        return np.clip(centre * (1 - radius), low, high), np.clip(centre * (1 + radius), low, high)

    move(np.arange(beetles), rng.uniform(low, high, trials.shape))
    bests, earlier, best_values = trials.copy(), trials.copy(), values.copy()
    curve = [best_values.min()]
    for iteration in range(1, iterations + 1):
        radius, leader = 1 - iteration / iterations, bests[best_values.argmin()]
        p, q = bests[rollers], earlier[rollers]
        if rng.random() < 0.9:
            sign = np.where(rng.random((len(p), 1)) < 0.1, -1, 1)
            move(rollers, p + 0.3 * np.abs(p - trials[values.argmax()]) + 0.1 * sign * q)
        else:
            degrees = rng.integers(1, 181, (len(p), 1))
            move(rollers, p + np.where(degrees % 90, np.tan(np.radians(degrees)), 0) * np.abs(p - q))
        current = trials[values.argmin()].copy()
        p, (a, b) = bests[breeders], around(current, radius)
        brood = current + rng.random(p.shape) * (p - a) + rng.random(p.shape) * (p - b)
        move(breeders, np.clip(brood, np.minimum(a, b), np.maximum(a, b)))
        p, (a, b) = bests[foragers], around(leader, radius)
        move(foragers, p + rng.standard_normal((len(p), 1)) * (p - a) + rng.random(p.shape) * (p - b))
        p = bests[thieves]
        move(thieves, leader + 0.5 * rng.standard_normal(p.shape) * (np.abs(p - current) + np.abs(p - leader)))
        earlier, better = bests.copy(), values < best_values
        bests[better], best_values[better] = trials[better], values[better]
        curve.append(best_values.min())
    return SearchResult(bests[best_values.argmin()], float(curve[-1]), np.array(curve))
