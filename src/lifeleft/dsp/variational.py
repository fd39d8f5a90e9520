"""Variational mode decomposition (Dragomiretskiy and Zosso, IEEE Trans. Signal Processing 62(3), 2014).

Two facts make it quick. The spectrum of the mirrored signal is its DCT-II times a fixed phase, and every update
scales a bin by a real number, so the phase is never formed. And that number, a mode's *gain*, is a smooth function of
frequency, so the sweeps follow it at a few hundred nodes, however many bins there are.
"""

import math
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import scipy.fft
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike, DTypeLike

from lifeleft.dsp.signals import as_signal, spread, working_type
from lifeleft.errors import InputError
from lifeleft.jit import kernel

_NODES = 8  # in each block of bins, over which a gain is taken to be a polynomial
_FEWEST_BLOCKS = 64
_BLOCKS_PER_WIDTH = 2.5  # to a Wiener filter's half-width, which is 1 / sqrt(alpha)
_ROUGHEST = 1e-4  # the share of a mode's power that the polynomials' last terms may hold
_REFINEMENT = 4  # times as many blocks, when they hold more


class VMDResult(NamedTuple):
    """What `vmd` returns.

    Attributes
    ----------
    modes : ndarray, shape (..., mode, time)
        By rising centre frequency.
    centres : ndarray, shape (..., mode)
        In cycles per sample.
    residual : ndarray, shape (..., time)
        The signal less the sum of its modes.
    converged : ndarray of bool, shape (...)
        Whether `tol` was met within `max_sweeps`.
    sweeps : ndarray of int, shape (...)
    """

    modes: np.ndarray
    centres: np.ndarray
    residual: np.ndarray
    converged: np.ndarray
    sweeps: np.ndarray


def vmd(
    x: ArrayLike,
    n_modes: int = 10,
    alpha: float = 2338,
    *,
    tau: float = 0.0,
    tol: float = 1e-7,
    init: Literal["uniform", "zero", "random"] | ArrayLike = "uniform",
    dc: bool = False,
    max_sweeps: int = 499,
    seed: int = 0,
    dtype: DTypeLike = np.float32,
) -> VMDResult:
    """Split each signal into narrow-band modes.

    With F the spectrum of the mirrored signal and f in cycles per sample, a sweep sets for each mode k in turn::

        U_k = (F - sum of the other U_i - Lambda / 2) / (1 + alpha (f - w_k)^2)
        w_k = sum(f |U_k|^2) / sum(|U_k|^2)

    and then ``Lambda += tau (sum of all U_k - F)``.

    Parameters
    ----------
    x : array_like, shape (..., time)
        Signals of any length and unit.
    n_modes : int
        How many modes.
    alpha : float
        The penalty on bandwidth, in the convention of the authors' code and vmdpy.
    tau : float
        The step of the dual ascent. 0 tolerates noise.
    tol : float
        Stop once ``sum(|U - previous U|^2) / (2 samples)`` is this small, for the signal at unit standard deviation.
    init : {"uniform", "zero", "random"} or array_like
        The starting centres, or how to spread them.
    dc : bool
        Pin the first mode at 0 Hz.
    max_sweeps : int
        Stop here even if `tol` is not met.
    seed : int
        For ``init="random"``.
    dtype : {float32, float64}
        float64 updates every bin. float32 interpolates the filters between nodes where they are smooth enough.

    Returns
    -------
    VMDResult

    Examples
    --------
    >>> t = np.arange(1000) / 1000
    >>> found = vmd(np.cos(2 * np.pi * 24 * t) + np.cos(2 * np.pi * 288 * t) / 4, n_modes=2)
    >>> (found.centres * 1000).round().tolist(), found.modes.shape
    ([24.0, 288.0], (2, 1000))
    """
    signal, real = as_signal(x, min_samples=2), working_type(dtype)
    if n_modes < 1 or max_sweeps < 1 or not (0 < alpha < np.inf and 0 <= tau < np.inf and tol >= 0):
        raise InputError("n_modes, max_sweeps and alpha must be positive, and tau and tol must not be negative")
    batch, samples = signal.shape[:-1], signal.shape[-1]
    rows = signal.reshape(-1, samples)
    scale = spread(rows)
    spectra = scipy.fft.dct((rows / scale).astype(real), overwrite_x=True)
    start = _starting_centres(init, n_modes, samples, seed)
    if dc:
        start[0] = 0
    problem = _Problem(start, float(alpha), float(tau), float(tol) * 2 * samples, bool(dc), max_sweeps)
    modes, centres = np.empty((len(rows), n_modes, samples), real), np.empty((len(rows), n_modes))
    sweeps, converged = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
    for row, spectrum in enumerate(spectra):
        gains, centres[row], sweeps[row], converged[row] = _solve(spectrum, problem)
        np.multiply(gains, spectrum, out=modes[row])
    modes = scipy.fft.idct(modes, overwrite_x=True)
    if not ((scale > 1e-30) & (scale < 1e30)).all():
        modes = modes.astype(np.float64)  # the signal's unit lies outside float32
    modes *= scale[:, None].astype(modes.dtype)
    residual = (rows - modes.sum(axis=1)).astype(modes.dtype)
    return VMDResult(
        modes.reshape(*batch, n_modes, samples),
        centres.reshape(*batch, n_modes),
        residual.reshape(signal.shape),
        converged.reshape(batch),
        sweeps.reshape(batch),
    )


def _starting_centres(init: str | ArrayLike, n_modes: int, samples: int, seed: int) -> np.ndarray:
    if not isinstance(init, str):
        centres = np.array(init, float)
        if centres.shape == (n_modes,) and ((centres >= 0) & (centres <= 0.5)).all():
            return centres
    elif init == "uniform":
        return 0.5 * np.arange(n_modes) / n_modes
    elif init == "zero":
        return np.zeros(n_modes)
    elif init == "random":
        return np.sort(np.exp(np.random.default_rng(seed).uniform(-np.log(samples), np.log(0.5), n_modes)))
    raise InputError(f'init must be "uniform", "zero", "random" or {n_modes} centres from 0 to 0.5 cycles per sample')


class _Problem(NamedTuple):
    start: np.ndarray
    alpha: float
    tau: float
    least_change: float
    dc: bool
    max_sweeps: int


class _Solution(NamedTuple):
    gains: np.ndarray
    """(mode, frequency): each mode's spectrum over the signal's."""
    centres: np.ndarray
    sweeps: int
    converged: bool


class _Grid(NamedTuple):
    """Equal blocks of bins, the last ones padded, with Chebyshev nodes in each."""

    frequencies: np.ndarray
    """Of the nodes, in cycles per sample."""
    to_bins: np.ndarray
    """(node, bin): interpolates one block."""
    to_last_term: np.ndarray
    """(node,): gives one block's highest Chebyshev coefficient, which is about the error of interpolating."""


def _solve(spectrum: np.ndarray, problem: _Problem) -> _Solution:
    """On the coarsest grid that is fine enough, or else at every bin."""
    samples = len(spectrum)
    blocks = max(_FEWEST_BLOCKS, math.ceil(_BLOCKS_PER_WIDTH * math.sqrt(problem.alpha) / 2))
    while spectrum.dtype == np.float32 and samples >= 2 * _NODES * blocks:
        if found := _at_nodes(spectrum, _grid(samples, blocks), problem):
            return found
        blocks *= _REFINEMENT
    return _Solution(*_sweep(np.arange(samples) / (2 * samples), spectrum**2, *problem))


@lru_cache(maxsize=16)
def _grid(samples: int, blocks: int) -> _Grid:
    bins, nodes = -(-samples // blocks), chebyshev.chebpts1(_NODES)
    to_terms = np.linalg.inv(chebyshev.chebvander(nodes, _NODES - 1))
    to_bins = chebyshev.chebvander(np.linspace(-1, 1, bins), _NODES - 1) @ to_terms
    places = bins * np.arange(blocks)[:, None] + (nodes + 1) / 2 * (bins - 1)
    return _Grid(places.ravel() / (2 * samples), to_bins.T.astype(np.float32), to_terms[-1].astype(np.float32))


def _at_nodes(spectrum: np.ndarray, grid: _Grid, problem: _Problem) -> _Solution | None:
    """None if a gain is too rough to interpolate, as it can be where modes crowd round one line.

    A sum of power * g(f) over the bins is one of weight * g(f) over the nodes, if the weights are the powers sent
    backwards through the interpolation.
    """
    powers = np.zeros((len(grid.frequencies) // _NODES, grid.to_bins.shape[1]), np.float32)
    np.square(spectrum, out=powers.reshape(-1)[: len(spectrum)])
    weights = (powers @ grid.to_bins.T).ravel()
    gains, centres, sweeps, converged = _sweep(grid.frequencies, weights, *problem)
    squares = gains**2
    errors = np.abs(squares.reshape(-1, _NODES) @ grid.to_last_term).reshape(len(gains), -1) @ powers.sum(axis=1)
    if not (errors <= _ROUGHEST * (squares @ weights)).all():
        return None
    at_bins = (gains.reshape(-1, _NODES) @ grid.to_bins).reshape(len(gains), -1)
    return _Solution(at_bins[:, : len(spectrum)], centres, sweeps, converged)


@kernel
def _sweep(
    frequencies: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray,
    alpha: float,
    tau: float,
    least_change: float,
    dc: bool,
    max_sweeps: int,
) -> tuple[np.ndarray, np.ndarray, int, bool]:
    """Sweep until the gains settle, and return the fields of a `_Solution`. `weights` is the signal's power.

    `residual` is (F - sum(U) - Lambda / 2) / F throughout, so updating a mode is one pass. Frequencies are held times
    sqrt(alpha).
    """
    count, real, stretch = len(start), weights.dtype.type, np.sqrt(alpha)
    # Numba aligns its own arrays for vector loads. The padding has no weight.
    work = np.zeros((count + 4, -(-len(weights) // 32) * 32), weights.dtype)
    residual, half_dual, frequency, weight = work[count], work[count + 1], work[count + 2], work[count + 3]
    for i in range(len(weights)):
        residual[i], frequency[i], weight[i] = 1, stretch * frequencies[i], weights[i]
    centres, sweeps, converged = start.copy(), 0, False
    while sweeps < max_sweeps and not converged:
        change = 0.0
        for k in range(count):
            power, moment, moved = _update(residual, work[k], frequency, weight, real(stretch * centres[k]))
            change += moved
            if power > 0 and not (dc and k == 0):
                centres[k] += moment / power / stretch
        if tau > 0:
            for i in range(len(residual)):
                step = real(tau / 2) * (residual[i] + half_dual[i])
                half_dual[i] -= step
                residual[i] += step
        sweeps, converged = sweeps + 1, change <= least_change
    order, gains = np.argsort(centres), np.empty((count, len(weights)), weights.dtype)
    for k in range(count):
        source, into = work[order[k]], gains[k]
        for i in range(len(into)):
            into[i] = source[i]
    return gains, centres[order], sweeps, converged


@kernel
def _update(
    residual: np.ndarray, gain: np.ndarray, frequency: np.ndarray, weight: np.ndarray, centre: float
) -> tuple[float, float, float]:
    """Wiener-filter one mode; return its power, its moment about the old centre, and its squared change."""
    power = moment = change = residual.dtype.type(0)
    one = residual.dtype.type(1)
    for i in range(len(residual)):
        offset, old = frequency[i] - centre, gain[i]
        rest = residual[i] + old
        new = rest / (one + offset * offset)
        gain[i], residual[i] = new, rest - new
        power += weight[i] * new * new
        moment += weight[i] * new * new * offset
        change += abs(weight[i]) * (new - old) * (new - old)  # weights of both signs could cancel too soon
    return power, moment, change
