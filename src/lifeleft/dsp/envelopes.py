"""The envelope of a signal, its entropy and its spectrum."""

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from lifeleft.dsp.demodulation import centred_fft
from lifeleft.dsp.signals import as_signal


def envelope(x: ArrayLike) -> np.ndarray:
    """The magnitude of the analytic signal, from two real FFTs.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals.

    Returns
    -------
    ndarray, shape (..., time)

    Examples
    --------
    >>> t = np.arange(1000) / 1000
    >>> x = (1 + 0.5 * np.cos(2 * np.pi * 10 * t)) * np.sin(2 * np.pi * 200 * t)
    >>> envelope(x)[[0, 50]].round(3).tolist()
    [1.5, 0.5]
    """
    signal = as_signal(x)
    # The inverse ignores the imaginary parts at 0 Hz and Nyquist, as the Hilbert transform must.
    analytic = scipy.fft.irfft(scipy.fft.rfft(signal) * -1j, n=signal.shape[-1]) * 1j
    analytic.real = signal
    return np.abs(analytic)


def envelope_entropy(x: ArrayLike) -> np.ndarray:
    """-sum(p log10 p) of the envelope scaled to sum to 1. Impacts lower it; a steady tone gives log10(N).

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals.

    Returns
    -------
    ndarray, shape (...)

    Examples
    --------
    >>> float(envelope_entropy(np.sin(2 * np.pi * np.arange(1000) / 10)).round(3))
    3.0
    """
    return shannon(envelope(x)) / np.log(10)


def envelope_spectrum(x: ArrayLike, *, rate_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """The amplitude spectrum of the centred envelope, of the whole band.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals.
    rate_hz : float
        The sample rate.

    Returns
    -------
    frequencies_hz : ndarray, shape (time // 2 + 1,)
    amplitudes : ndarray, shape (..., time // 2 + 1)

    Examples
    --------
    >>> t = np.arange(1000) / 1000
    >>> x = (1 + 0.5 * np.cos(2 * np.pi * 10 * t)) * np.sin(2 * np.pi * 200 * t)
    >>> hz, amplitudes = envelope_spectrum(x, rate_hz=1000)
    >>> float(hz[amplitudes.argmax()]), round(float(amplitudes.max()), 3)
    (10.0, 0.5)
    """
    magnitude = envelope(x)
    return np.fft.rfftfreq(magnitude.shape[-1], 1 / rate_hz), 2 * np.abs(centred_fft(magnitude))


def shannon(weights: np.ndarray) -> np.ndarray:
    """The entropy in nats of weights scaled to sum to 1 along the last axis; 0 if they are all 0."""
    total = weights.sum(axis=-1, keepdims=True)
    shares = weights / np.where(total > 0, total, 1)
    return -(shares * np.log(np.maximum(shares, np.finfo(shares.dtype).tiny))).sum(axis=-1, dtype=np.float64)
