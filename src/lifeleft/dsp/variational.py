"""Variational mode decomposition (Dragomiretskiy and Zosso, IEEE Trans. Signal Processing 62(3), 2014)."""

from typing import Literal, NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike, DTypeLike

from lifeleft.dsp.signals import as_signal, spread, working_type
from lifeleft.errors import InputError
from lifeleft.jit import kernel

_TILE = 2600  # the most bins handled together; their sums then move to float64


class VMDResult(NamedTuple):
    modes: np.ndarray
    """(..., mode, time), by rising centre frequency."""
    centres: np.ndarray
    """(..., mode), in cycles per sample."""
    residual: np.ndarray
    """(..., time): the signal less the sum of its modes."""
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
    """Split each signal into `n_modes` narrow-band modes. Any length works, in O(n_modes * samples) memory.

    `alpha` penalises bandwidth, in the convention of the authors' code and vmdpy. `tau` is the dual ascent
    step; 0 tolerates noise. `tol` applies to the signal scaled to unit standard deviation, so the result does
    not depend on its unit. `init` may also be the starting centres. `dc` pins the first mode at 0 Hz.

    The spectrum of the mirrored signal is its DCT-II times a fixed phase, and every update scales a bin by a
    real number. So the phase is never formed, and the modes are the inverse DCT of real arrays.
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
    centres = np.tile(start, (len(rows), 1))
    modes = np.empty((len(rows), n_modes, samples), real)
    sweeps, converged = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
    for row, spectrum in enumerate(spectra):
        sweeps[row], converged[row] = _solve(
            spectrum, modes[row], centres[row], float(alpha), float(tau), float(tol), bool(dc), max_sweeps
        )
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


@kernel
def _solve(
    spectrum: np.ndarray,
    modes: np.ndarray,
    centres: np.ndarray,
    alpha: float,
    tau: float,
    tol: float,
    dc: bool,
    most: int,
) -> tuple[int, bool]:
    """Fill `modes` with the mode spectra and move `centres`; return the sweeps made and whether they converged.

    `residual` is F - sum(U) - Lambda/2 throughout, so updating a mode is one pass. A sweep uses the centres of
    the sweep before, so bins do not interact within it: each tile of bins goes through all the modes while it
    is in the fastest cache. Frequencies are held times sqrt(alpha).
    """
    count, samples = modes.shape
    tiles = -(-samples // _TILE)
    size = -(-samples // (tiles * 32)) * 32
    # Numba aligns its own arrays for vector loads. The padding holds zeros, which stay zero.
    work = np.zeros((tiles, count + 3, size), spectrum.dtype)
    residual, half_dual, frequency = count, count + 1, count + 2
    stretch = np.sqrt(alpha)
    for i in range(samples):
        work[i // size, residual, i % size] = spectrum[i]
        work[i // size, frequency, i % size] = stretch * i / (2 * samples)
    real, half_tau = spectrum.dtype.type, spectrum.dtype.type(tau / 2)
    powers, moments = np.empty(count), np.empty(count)
    sweeps, converged, limit = 0, False, tol * 2 * samples
    while sweeps < most and not converged:
        powers[:], moments[:], change = 0, 0, 0.0
        for t in range(tiles):
            tile = work[t]
            for k in range(count):
                arguments = tile[residual], tile[k], tile[frequency], real(stretch * centres[k])
                # Once the change is past the limit, the rest of its sum cannot matter.
                power, moment, moved = _update(*arguments, False) if change > limit else _update(*arguments, True)
                powers[k] += power
                moments[k] += moment
                change += moved
            if tau > 0:
                for i in range(size):
                    step = half_tau * (tile[residual, i] + tile[half_dual, i])
                    tile[half_dual, i] -= step
                    tile[residual, i] += step
        for k in range(1 if dc else 0, count):
            if powers[k] > 0:
                centres[k] += moments[k] / powers[k] / stretch
        sweeps, converged = sweeps + 1, change <= limit
    order = np.argsort(centres)
    centres[:] = centres[order]
    for k in range(count):
        for t in range(tiles):
            source, into = work[t, order[k]], modes[k, t * size : (t + 1) * size]
            for i in range(len(into)):
                into[i] = source[i]
    return sweeps, converged


@kernel
def _update(
    residual: np.ndarray, mode: np.ndarray, frequency: np.ndarray, centre: float, measure: bool
) -> tuple[float, float, float]:
    """Wiener-filter one mode; return its power, its moment about the old centre, and its squared change."""
    power = moment = change = residual.dtype.type(0)
    one = residual.dtype.type(1)
    for i in range(len(residual)):
        offset, old = frequency[i] - centre, mode[i]
        rest = residual[i] + old
        new = rest / (one + offset * offset)
        mode[i], residual[i] = new, rest - new
        power += new * new
        moment += new * offset * new
        if measure:
            change += (new - old) * (new - old)
    return power, moment, change
