"""Resonance-based decomposition: sustained oscillation apart from impacts (Selesnick, Signal Processing 91, 2011)."""

from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike, DTypeLike

from lifeleft.dsp.signals import as_signal, spread, working_type
from lifeleft.dsp.wavelets import Band, bands, max_tqwt_levels
from lifeleft.errors import InputError
from lifeleft.jit import kernel

_CHUNK_SAMPLES = 65536


class ResonanceSplit(NamedTuple):
    """What `resonance_split` returns.

    Attributes
    ----------
    high, low, residual : ndarray, shape (..., time)
        Sustained oscillation, impacts, and the rest. They add up to the signal.
    cost : ndarray, shape (...)
        The minimised cost, of the scaled signal.
    """

    high: np.ndarray
    low: np.ndarray
    residual: np.ndarray
    cost: np.ndarray


def resonance_split(
    x: ArrayLike,
    *,
    q: tuple[float, float] = (3, 1),
    redundancy: tuple[float, float] = (3, 3),
    levels: tuple[int, int] | None = None,
    weights: tuple[float, float] = (0.5, 0.5),
    scale: float | None = None,
    mu: float = 0.38,
    iterations: int = 40,
    relaxation: float = 1.9,
    fast_lengths: bool = False,
    dtype: DTypeLike = np.float32,
) -> ResonanceSplit:
    """Split each signal into sustained oscillation and impacts, by sparse coding over two TQWTs.

    With S1 and S2 the inverse transforms, and nu the wavelet norm of each sub-band, SALSA minimises::

        ||x - S1 w1 - S2 w2||^2 + sum(weight * nu * |w|)

    The textbook iteration is ``mu=0.5, relaxation=1, iterations=100``. The defaults follow its path in longer steps,
    and end within 2% of its parts.

    Parameters
    ----------
    x : array_like, shape (..., time)
        Signals of any length and unit. A constant gives zero parts.
    q : (float, float)
        The Q-factors. Each pair of options is (high, low).
    redundancy : (float, float)
        Of each transform.
    levels : (int, int), optional
        By default (27, 7), or as many as fit.
    weights : (float, float)
        On the L1 terms. Higher weights leave more in the residual.
    scale : float, optional
        The signal is divided by this before the split, and the parts scaled back. By default, its standard deviation.
    mu : float
        SALSA's penalty. It sets the pace, not the minimum.
    iterations : int
        How many steps are taken.
    relaxation : float
        Between 0 and 2. Above 1 the steps are lengthened.
    fast_lengths : bool
        Pad the sub-bands to lengths with quick FFTs. That is about twice as quick, and as good a split, but over other
        frames: its parts differ from those of the published transform by some 40%.
    dtype : {float32, float64}
        The working precision.

    Returns
    -------
    ResonanceSplit

    Notes
    -----
    SALSA is Douglas-Rachford splitting on one array z: with ``d = A (x - S z) / (mu + 2)``, a step is
    ``z += relaxation * (d - clip(z + 2 d, threshold))``. S and A meet in the spectrum, so no full-length transform is
    taken inside the loop.

    Examples
    --------
    A click in a tone goes to the low part.

    >>> x = np.sin(0.5 * np.arange(1024))
    >>> x[300] += 5
    >>> split = resonance_split(x)
    >>> int(split.low.argmax()), bool(np.abs(split.high).max() < 1.1)
    (300, True)
    """
    signal, real = as_signal(x, min_samples=2), working_type(dtype)
    if not (min(weights) > 0 and mu > 0 and (scale is None or scale > 0) and iterations >= 1 and 0 < relaxation < 2):
        raise InputError("weights, scale, mu and iterations must be positive, and relaxation between 0 and 2")
    samples = signal.shape[-1]
    even = samples + samples % 2
    frames = []
    for side, usual in enumerate((27, 7)):
        fitting = min(usual, max_tqwt_levels(even, q=q[side], redundancy=redundancy[side]))
        frames.append(bands(even, q[side], redundancy[side], levels[side] if levels else fitting))
    subbands = [
        _Subband(side, band, weights[side], even, fast_lengths, real) for side in (0, 1) for band in frames[side]
    ]
    rows = signal.reshape(-1, samples)
    divisor = spread(rows) if scale is None else scale
    unit = np.where(np.ptp(rows, axis=-1, keepdims=True) > 0, rows / divisor, 0).astype(real)
    parts, cost = np.empty((2, *rows.shape)), np.empty(len(rows))
    strides = [1.0] + [relaxation] * (iterations - 1)
    if not fast_lengths:  # stored models were trained on padded splits that lack it
        strides[-1] = 1.0  # long steps make the coefficients near zero swing from side to side; a plain one stills them
    step = max(4, _CHUNK_SAMPLES // even // 4 * 4)  # the FFT works on four rows at once
    for first in range(0, len(rows), step):
        chunk = slice(first, first + step)
        spectra, penalty = _salsa(scipy.fft.rfft(unit[chunk], even, norm="ortho"), subbands, mu, strides)
        parts[:, chunk] = scipy.fft.irfft(spectra, norm="ortho")[..., :samples]
        cost[chunk] = penalty + ((unit[chunk] - parts[:, chunk].sum(axis=0)) ** 2).sum(axis=-1)
    high, low = (parts * divisor).reshape(2, *signal.shape)
    return ResonanceSplit(high, low, signal - high - low, cost.reshape(signal.shape[:-1]))


class _Subband:
    """A band laid out for the loop: gains over interleaved real and imaginary parts, with the FFT's scale folded in."""

    def __init__(self, side: int, band: Band, weight: float, samples: int, fast: bool, real: np.dtype) -> None:
        self.side, self.first = side, 2 * band.first
        self.length = 2 * scipy.fft.next_fast_len(band.length // 2, real=True) if fast else band.length
        gain = np.repeat(band.gain, 2) / np.sqrt(self.length)
        self.analysis, self.synthesis = gain.astype(real), gain.astype(real)
        if self.length > band.length and band.bins.stop > samples // 2:
            # The Nyquist bin is real and counts once; inside a padded band it would count twice.
            self.analysis[-2:] *= (np.sqrt(0.5), 0)
            self.synthesis[-2:] *= (np.sqrt(2), 0)
        self.penalty = weight * band.norm * np.sqrt(band.length / self.length)


def _salsa(
    target: np.ndarray, subbands: list[_Subband], mu: float, strides: list[float]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the spectra of both parts, and the L1 term of the cost."""
    real = target.real.dtype
    padded = [np.zeros((len(target), band.length // 2 + 1), target.dtype) for band in subbands]
    parts = np.zeros((2, *target.shape), target.dtype)

    def analyse(spectrum: np.ndarray, index: int) -> np.ndarray:
        _gather(spectrum.view(real), subbands[index].first, subbands[index].analysis, padded[index].view(real))
        return scipy.fft.irfft(padded[index], norm="forward")

    states = [analyse(target, index) for index in range(len(subbands))]
    misfit = np.zeros_like(target)
    for stride in strides:
        parts[:] = 0
        for index, (band, z) in enumerate(zip(subbands, states, strict=True)):
            _step(z, analyse(misfit, index), real.type(band.penalty / (2 * mu)), real.type(stride))
            _scatter(scipy.fft.rfft(z).view(real), band.first, band.synthesis, parts[band.side].view(real))
        misfit = (target - parts[0] - parts[1]) * real.type(1 / (mu + 2))
    penalties = [
        band.penalty * np.abs(z + analyse(misfit, index)).sum(axis=-1)
        for index, (band, z) in enumerate(zip(subbands, states, strict=True))
    ]
    return parts + misfit, np.sum(penalties, axis=0)


@kernel
def _gather(spectra: np.ndarray, first: int, gain: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        source, into = spectra[row, first:], out[row]
        for k in range(len(gain)):
            into[k] = source[k] * gain[k]


@kernel
def _scatter(spectra: np.ndarray, first: int, gain: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        source, into = spectra[row], out[row, first:]
        for k in range(len(gain)):
            into[k] += source[k] * gain[k]


@kernel
def _step(z: np.ndarray, d: np.ndarray, threshold: float, relaxation: float) -> None:
    for row in range(len(z)):
        for i in range(z.shape[1]):
            z[row, i] += relaxation * (d[row, i] - min(max(z[row, i] + d[row, i] + d[row, i], -threshold), threshold))
