"""The envelope of a signal, its entropy and its spectrum."""

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from lifeleft.dsp.signals import as_signal


def envelope(x: ArrayLike) -> np.ndarray:
    """The magnitude of the analytic signal, from two real FFTs."""
    signal = as_signal(x)
    # The inverse ignores the imaginary parts at 0 Hz and Nyquist, as the Hilbert transform must.
    analytic = scipy.fft.irfft(scipy.fft.rfft(signal) * -1j, n=signal.shape[-1]) * 1j
    analytic.real = signal
    return np.abs(analytic)


def envelope_entropy(x: ArrayLike) -> np.ndarray:
    """-sum(p log10 p) of the envelope scaled to sum to 1. Impacts lower it; a steady tone gives log10(N)."""
    return shannon(envelope(x)) / np.log(10)


def envelope_spectrum(x: ArrayLike, *, rate_hz: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and the amplitude spectrum of the centred envelope."""
    magnitude = envelope(x)
    spectrum = scipy.fft.rfft(magnitude - magnitude.mean(axis=-1, keepdims=True), norm="forward")
    return np.fft.rfftfreq(magnitude.shape[-1], 1 / rate_hz), 2 * np.abs(spectrum)


def shannon(weights: np.ndarray) -> np.ndarray:
    """The entropy in nats of weights scaled to sum to 1 along the last axis; 0 if they are all 0."""
    total = weights.sum(axis=-1, keepdims=True)
    shares = weights / np.where(total > 0, total, 1)
    return -(shares * np.log(np.maximum(shares, np.finfo(shares.dtype).tiny))).sum(axis=-1, dtype=np.float64)
