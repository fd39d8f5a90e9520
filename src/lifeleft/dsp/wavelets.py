"""The tunable-Q wavelet transform (Selesnick, IEEE Trans. Signal Processing 59(8), 2011)."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from lifeleft.dsp.signals import as_signal
from lifeleft.errors import InputError


class Band(NamedTuple):
    """A sub-band: one slice of the signal's spectrum, from bin `first`, times a fixed real gain."""

    first: int
    gain: np.ndarray

    @property
    def length(self) -> int:
        return 2 * (len(self.gain) - 1)

    @property
    def bins(self) -> slice:
        return slice(self.first, self.first + len(self.gain))

    @property
    def norm(self) -> float:
        squares = self.gain**2
        return math.sqrt((2 * squares.sum() - squares[0] - squares[-1]) / self.length)


def _scalings(q: float, redundancy: float) -> tuple[float, float]:
    if not (q >= 1 and redundancy > 1):
        raise InputError("the TQWT needs q >= 1 and redundancy > 1")
    beta = 2 / (q + 1)
    return 1 - beta / redundancy, beta


def max_tqwt_levels(samples: int, *, q: float, redundancy: float = 3) -> int:
    """The most levels whose shortest sub-band still has about 8 coefficients.

    ``floor(ln(beta samples / 8) / ln(1 / alpha))``, with alpha and beta as in `tqwt`.

    Parameters
    ----------
    samples : int
        The length of the signal.
    q : float
        The Q-factor, at least 1. The higher it is, the longer the wavelets ring.
    redundancy : float
        About how many coefficients there are to a sample; above 1.

    Returns
    -------
    int

    Examples
    --------
    >>> max_tqwt_levels(4096, q=3)
    30
    """
    alpha, beta = _scalings(q, redundancy)
    return max(0, math.floor(math.log(beta * (samples + samples % 2) / 8) / math.log(1 / alpha)))


@lru_cache(maxsize=16)
def bands(samples: int, q: float, redundancy: float, levels: int) -> tuple[Band, ...]:
    """The `levels + 1` sub-bands of an even length. Each gain is the product of the filters met on the way."""
    alpha, beta = _scalings(q, redundancy)
    most = max_tqwt_levels(samples, q=q, redundancy=redundancy)
    if not 0 <= levels <= most:
        raise InputError(f"{samples} samples at q = {q} allow 0 to {most} levels, not {levels}")
    found, low, length = [], np.ones(samples // 2 + 1), samples
    for level in range(1, levels + 1):
        n_low = 2 * math.floor(alpha**level * samples / 2 + 0.5)
        n_high = 2 * math.floor(beta * alpha ** (level - 1) * samples / 2 + 0.5)
        passed, width = (length - n_high) // 2, (n_low + n_high - length) // 2 - 1
        if width < 0:
            raise InputError(f"the filters of level {level} do not overlap; raise the redundancy or use fewer levels")
        cosine = np.cos(np.arange(width + 2) * np.pi / (width + 1))
        falling = (1 + cosine) * np.sqrt(2 - cosine) / 2
        high, low = low[passed:].copy(), low[: n_low // 2 + 1]
        high[: width + 2] *= falling[::-1]
        low[passed:] *= falling
        found.append(Band(passed, high))
        length = n_low
    return (*found, Band(0, low))


def tqwt(x: ArrayLike, *, q: float, redundancy: float = 3, levels: int | None = None) -> list[np.ndarray]:
    """The tunable-Q wavelet transform of each signal.

    Each level splits the low band of the level before into its lowest alpha and its highest beta, where
    ``beta = 2 / (q + 1)`` and ``alpha = 1 - beta / redundancy``. The frame is tight, so energy is kept.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals. An odd length is padded with one zero.
    q : float
        The Q-factor, at least 1. The higher it is, the longer the wavelets ring.
    redundancy : float
        About how many coefficients there are to a sample; above 1.
    levels : int, optional
        By default, as many as fit.

    Returns
    -------
    list of ndarray
        The `levels` + 1 sub-bands, the highest frequencies first.

    Examples
    --------
    >>> subbands = tqwt(np.arange(64) % 2, q=1, levels=3)
    >>> [len(each) for each in subbands], round(float(sum(each @ each for each in subbands)), 6)
    ([64, 42, 28, 18], 32.0)
    """
    signal = as_signal(x, min_samples=2)
    samples = signal.shape[-1] + signal.shape[-1] % 2
    levels = max_tqwt_levels(samples, q=q, redundancy=redundancy) if levels is None else levels
    spectrum = scipy.fft.rfft(signal, n=samples, norm="ortho")
    return [
        scipy.fft.irfft(spectrum[..., band.bins] * band.gain, norm="ortho")
        for band in bands(samples, q, redundancy, levels)
    ]


def inverse_tqwt(subbands: Sequence[ArrayLike], *, samples: int, q: float, redundancy: float = 3) -> np.ndarray:
    """The signal that sub-bands synthesise: the adjoint of `tqwt`, and so its inverse.

    Parameters
    ----------
    subbands : sequence of array_like
        As `tqwt` returns them.
    samples : int
        The length of the signal.
    q, redundancy : float
        As given to `tqwt`.

    Returns
    -------
    ndarray, shape (..., samples)

    Examples
    --------
    >>> x = np.arange(101.0)
    >>> np.allclose(inverse_tqwt(tqwt(x, q=2), samples=101, q=2), x)
    True
    """
    parts = [as_signal(subband) for subband in subbands]
    layout = bands(samples + samples % 2, q, redundancy, len(parts) - 1)
    if [part.shape[-1] for part in parts] != [band.length for band in layout]:
        raise InputError(f"these are not the sub-bands of {samples} samples at q = {q} and redundancy = {redundancy}")
    spectrum = np.zeros((*parts[0].shape[:-1], (samples + 1) // 2 + 1), complex)
    for part, band in zip(parts, layout, strict=True):
        spectrum[..., band.bins] += scipy.fft.rfft(part, norm="ortho") * band.gain
    return scipy.fft.irfft(spectrum, norm="ortho")[..., :samples]


def wavelet_norms(samples: int, *, q: float, redundancy: float = 3, levels: int) -> np.ndarray:
    """For each sub-band, the 2-norm of the signal that one unit coefficient synthesises.

    For n coefficients and the gain g over the sub-band's bins, ``nu^2 = (2 sum(g^2) - g[0]^2 - g[-1]^2) / n``.

    Parameters
    ----------
    samples : int
        The length of the signal.
    q : float
        The Q-factor, at least 1. The higher it is, the longer the wavelets ring.
    redundancy : float
        About how many coefficients there are to a sample; above 1.
    levels : int
        Of the transform.

    Returns
    -------
    ndarray, shape (levels + 1,)

    Examples
    --------
    >>> round(float(wavelet_norms(4096, q=3, levels=27)[0]), 4)
    0.8164
    """
    return np.array([band.norm for band in bands(samples + samples % 2, q, redundancy, levels)])
