"""Permutation entropy (Bandt and Pompe, Phys. Rev. Lett. 88, 2002) and its multiscale form."""

import math
from functools import lru_cache

import numpy as np
from numba import literal_unroll
from numpy.typing import ArrayLike

from lifeleft.dsp.signals import as_signal
from lifeleft.errors import InputError
from lifeleft.jit import exact_kernel, inlined

MAX_ORDER = 8  # 8! patterns fit a 16-bit code
_FACTORIALS = tuple(math.factorial(digit) for digit in range(MAX_ORDER))
# The length of a tuple is part of its type, so each of these gets a loop of its own, unrolled.
_ORDERS = tuple((0,) * order for order in range(2, MAX_ORDER + 1))
_SHORT_RUNS = tuple((0,) * scale for scale in range(2, 16))


def permutation_entropy(x: ArrayLike, *, order: int = 4, delay: int = 1, normalise: bool = False) -> np.ndarray:
    """The entropy of the ordinal patterns of each signal: 0 for a ramp, and ln(order!) for white noise.

    ``PE = -sum(p ln p)``, where p is the share of the runs ``x[i], x[i + delay], ...`` that sort in each way. Of equal
    values the earlier is the smaller.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals.
    order : int
        The samples in a pattern, from 2 to 8.
    delay : int
        The step between a pattern's samples.
    normalise : bool
        Divide by ln(order!), which gives 0 to 1.

    Returns
    -------
    ndarray, shape (...)
        In nats.

    Examples
    --------
    >>> round(float(permutation_entropy([4, 7, 9, 10, 6, 11, 3], order=3) / np.log(2)), 4)
    1.5219
    """
    return multiscale_permutation_entropy(x, order=order, scales=1, delay=delay, normalise=normalise)[..., 0]


def multiscale_permutation_entropy(
    x: ArrayLike, order: int = 4, scales: int = 12, *, delay: int = 1, normalise: bool = False
) -> np.ndarray:
    """The permutation entropy of each signal at ever coarser scales.

    At scale s it is that of ``y[j] = mean(x[j s : (j + 1) s])``. A remainder shorter than s is left out.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals.
    order : int
        The samples in a pattern, from 2 to 8.
    scales : int
        The coarsest scale. All from 1 up are taken.
    delay : int
        The step between a pattern's samples.
    normalise : bool
        Divide by ln(order!), which gives 0 to 1.

    Returns
    -------
    ndarray, shape (..., scale)
        In nats.

    Examples
    --------
    A zigzag on a ramp has two patterns, and averaging pairs leaves the ramp.

    >>> x = np.arange(1000) + 5 * (np.arange(1000) % 2)
    >>> multiscale_permutation_entropy(x, order=2, scales=2, normalise=True).round(3).tolist()
    [1.0, 0.0]
    """
    if not 2 <= order <= MAX_ORDER or scales < 1 or delay < 1:
        raise InputError(f"order must be from 2 to {MAX_ORDER}, and scales and delay at least 1")
    signal = as_signal(x, min_samples=scales * ((order - 1) * delay + 1))
    rows = np.ascontiguousarray(signal.reshape(-1, signal.shape[-1]), np.float64)
    patterns = math.factorial(order)
    out = _entropies(rows, order, delay, scales, patterns, _count_log_count()).reshape(*signal.shape[:-1], scales)
    return out / math.log(patterns) if normalise else out


@lru_cache(maxsize=1)
def _count_log_count() -> np.ndarray:
    counts = np.arange(2048.0)
    return counts * np.log(np.maximum(counts, 1))


@exact_kernel
def _entropies(rows: np.ndarray, order: int, delay: int, scales: int, patterns: int, table: np.ndarray) -> np.ndarray:
    out, samples = np.empty((len(rows), scales)), rows.shape[1]
    means, eights = np.empty(samples // 2), np.empty(samples)
    codes = np.empty(samples, np.uint16)
    counts, pairs = np.zeros(patterns, np.uint32), np.empty(patterns**2 if patterns <= 24 else 0, np.uint32)
    for row in range(len(rows)):
        if scales >= 8:
            _sums_of_eight(rows[row], eights)
        for scale in range(1, scales + 1):
            series = rows[row] if scale == 1 else _coarse_grain(rows[row], eights, scale, means[: samples // scale])
            total = len(series) - (order - 1) * delay
            _lehmer_codes(series, order, delay, codes[:total])
            _count(codes[:total], counts, pairs)
            weighted = 0.0
            if patterns <= total:
                for pattern in range(patterns):
                    weighted += _take(counts, pattern, table)
            else:  # most patterns do not occur, so only those that do are visited
                for code in codes[:total]:
                    weighted += _take(counts, code, table)
            out[row, scale - 1] = max(0.0, (total * np.log(total) - weighted) / total)
    return out


@inlined
def _take(counts: np.ndarray, pattern: int, table: np.ndarray) -> float:
    """count * ln(count) of one pattern, whose count is set back to 0."""
    count, counts[pattern] = counts[pattern], 0
    return table[count] if count < len(table) else count * np.log(count)


@exact_kernel
def _count(codes: np.ndarray, counts: np.ndarray, pairs: np.ndarray) -> None:
    """Add to a histogram. Where patterns are few, one increment counts a code from each half, which spoils `codes`."""
    patterns, half = len(counts), len(codes) // 2 if len(codes) > 2 * len(pairs) > 0 else 0
    if half:
        pairs[:], second = 0, codes[half:]
        for i in range(half):
            codes[i] = np.uint16(codes[i] * patterns + second[i])
        for i in range(half):
            pairs[codes[i]] += 1
        for first in range(patterns):
            row, total = pairs[first * patterns : (first + 1) * patterns], np.uint32(0)
            for other in range(patterns):
                counts[other] += row[other]
                total += row[other]
            counts[first] += total
    for code in codes[2 * half :]:
        counts[code] += 1


@exact_kernel
def _lehmer_codes(series: np.ndarray, order: int, delay: int, codes: np.ndarray) -> None:
    """Number each pattern without sorting, in one vector pass.

    The digits of its Lehmer code are, for each of its values, how many of the later ones lie below it.
    """
    for pattern in literal_unroll(_ORDERS):
        if len(pattern) == order:
            for t in range(len(codes)):
                code = 0
                for i in range(len(pattern) - 1):
                    for j in range(i + 1, len(pattern)):
                        if _at(series, t + j * delay) < _at(series, t + i * delay):
                            code += _FACTORIALS[len(pattern) - 1 - i]
                codes[t] = code


@exact_kernel
def _sums_of_eight(x: np.ndarray, out: np.ndarray) -> None:
    """From every sample on. It is one vector pass, and spares the scales from 8 to 15 most of their scattered loads."""
    for i in range(len(x) - 7):
        out[i] = _pairwise(x, i)


@exact_kernel
def _coarse_grain(x: np.ndarray, eights: np.ndarray, scale: int, out: np.ndarray) -> np.ndarray:
    """Means of disjoint runs, added in NumPy's order: in quantised data, rounding decides which means tie."""
    for run in literal_unroll(_SHORT_RUNS):
        if len(run) == scale:
            for i in range(len(out)):
                first = _at(x if len(run) < 8 else eights, i * len(run))
                out[i] = _added(first, x, i * len(run), 1 if len(run) < 8 else 8, len(run)) / len(run)
    if scale >= 16:
        lanes, whole = np.empty(8), scale - scale % 8
        for i in range(len(out)):
            lanes[:] = 0
            for k in range(whole):
                lanes[k & 7] += _at(x, i * scale + k)
            out[i] = _added(_pairwise(lanes, 0), x, i * scale, whole, scale) / scale
    return out


@inlined
def _pairwise(x: np.ndarray, i: int) -> float:
    first = (_at(x, i) + _at(x, i + 1)) + (_at(x, i + 2) + _at(x, i + 3))
    return first + ((_at(x, i + 4) + _at(x, i + 5)) + (_at(x, i + 6) + _at(x, i + 7)))


@inlined
def _added(total: float, x: np.ndarray, at: int, start: int, stop: int) -> float:
    for k in range(start, stop):
        total += _at(x, at + k)
    return total


@inlined
def _at(x: np.ndarray, index: int) -> float:
    return x[np.uint64(index)]  # an unsigned index needs no check for counting from the end
