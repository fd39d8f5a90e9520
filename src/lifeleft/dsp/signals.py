"""Checking, scaling, cutting and resampling signals."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from lifeleft.errors import InputError


def as_signal(x: ArrayLike, *, min_samples: int = 1) -> np.ndarray:
    """Return `x` as a finite float32 or float64 array, or say why it is no signal."""
    signal = np.asarray(x)
    if signal.dtype.kind not in "fiub":
        raise InputError(f"a signal must hold real numbers, not {signal.dtype}")
    if signal.ndim == 0 or signal.shape[-1] < min_samples:
        raise InputError(f"a signal needs at least {min_samples} samples on its last axis; got shape {signal.shape}")
    if signal.dtype != np.float32:
        signal = signal.astype(np.float64, copy=False)
    if not np.isfinite(signal).all():
        raise InputError("the signal holds NaN or infinity; fill or cut out the gaps first")
    return signal


def working_type(dtype: DTypeLike) -> np.dtype:
    """Check the precision that a caller asked for."""
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise InputError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    return np.dtype(dtype)


def spread(x: np.ndarray) -> np.ndarray:
    """A positive float64 scale for each signal: its standard deviation, or its size if it is constant."""
    peak = np.abs(x).max(axis=-1, keepdims=True).astype(np.float64)
    peak[peak == 0] = 1
    deviation = (x / peak).std(axis=-1, keepdims=True)  # dividing first keeps the squares in range
    return peak * np.where(deviation > 1e-12, deviation, 1)


def standardise(x: ArrayLike) -> np.ndarray:
    """Centre each signal and divide it by its population standard deviation: ``(x - mean(x)) / std(x)``.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals. A constant gives zeros.

    Returns
    -------
    ndarray of float64, shape (..., time)

    Examples
    --------
    >>> standardise([[1, 5], [3, 3]]).tolist()
    [[-1.0, 1.0], [0.0, 0.0]]
    """
    signal = as_signal(x).astype(np.float64)
    signal -= signal[..., :1].copy()  # exactly zero for a constant, which subtracting the mean is not
    signal -= signal.mean(axis=-1, keepdims=True)
    return signal / spread(signal)


def windows(x: ArrayLike, *, size: int = 4096, hop: int | None = None) -> np.ndarray:
    """Cut signals into windows: ``x[j hop : j hop + size]``.

    No sample is dropped: if some are left over, one more window ends at the last sample.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals.
    size : int
        The samples in a window. A shorter signal is one window.
    hop : int, optional
        The step from one window to the next. By default they are disjoint.

    Returns
    -------
    ndarray, shape (..., window, time)

    Examples
    --------
    >>> windows([1, 2, 3, 4, 5], size=2).tolist()
    [[1.0, 2.0], [3.0, 4.0], [4.0, 5.0]]
    """
    signal = as_signal(x)
    if size < 1 or (hop is not None and hop < 1):
        raise InputError("size and hop must be at least 1")
    size = min(size, signal.shape[-1])
    last = signal.shape[-1] - size
    starts = np.append(np.arange(0, last, hop or size), last)
    return np.lib.stride_tricks.sliding_window_view(signal, size, axis=-1)[..., starts, :]


def resample(x: ArrayLike, *, samples: int) -> np.ndarray:
    """Resample each signal over the same duration, with an ideal anti-alias filter.

    The spectrum is cut or padded with zeros: ``irfft(rfft(x), samples) * samples / len(x)``.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals, taken to be periodic.
    samples : int
        The new length.

    Returns
    -------
    ndarray, shape (..., samples)

    Examples
    --------
    >>> resample(2 + np.cos(2 * np.pi * np.arange(8) / 8), samples=4).round(6).tolist()
    [3.0, 2.0, 1.0, 2.0]
    """
    signal = as_signal(x)
    return np.fft.irfft(np.fft.rfft(signal, norm="forward"), n=samples, norm="forward")
