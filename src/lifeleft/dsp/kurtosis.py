"""Antoni's spectral kurtosis, mean(p^2) / mean(p)^2 - 2 of a band's power p over time.

The power comes from the frames of a short-time spectrum, or from the squared envelope of one band.
"""

import numpy as np
from numpy.typing import ArrayLike

from lifeleft.dsp.signals import as_signal
from lifeleft.errors import InputError
from lifeleft.jit import kernel

_STRETCHES = 8


def _kurtosis(mean_power: np.ndarray, mean_squared_power: np.ndarray) -> np.ndarray:
    """0 for noise and for silence, and -1 for a tone."""
    silence = np.full(mean_power.shape, 2.0)
    return np.divide(mean_squared_power, mean_power**2, out=silence, where=mean_power > 0) - 2


def spectral_kurtosis(x: ArrayLike, *, frame: int = 128, hop: int = 32) -> np.ndarray:
    """How impulsive each frequency is: ``mean(|X|^4) / mean(|X|^2)^2 - 2`` over Hann frames.

    It is 0 for noise and -1 for a tone, and rises with impacts.

    Parameters
    ----------
    x : array_like, shape (..., time)
        Signals of at least one frame.
    frame, hop : int
        The length of the frames, and the step between them, in samples.

    Returns
    -------
    ndarray, shape (..., frame // 2 + 1)

    Examples
    --------
    >>> float(spectral_kurtosis(np.sin(2 * np.pi * 16 * np.arange(4096) / 128))[16].round(3))
    -1.0
    """
    signal = as_signal(x, min_samples=frame)
    if frame < 2 or hop < 1:
        raise InputError("frame must be at least 2 and hop at least 1")
    rows = signal.reshape(-1, signal.shape[-1])
    peak = np.abs(rows).max(axis=-1, keepdims=True)
    return frame_kurtosis(rows / np.where(peak > 0, peak, 1), frame, hop).reshape(*signal.shape[:-1], -1)


def frame_kurtosis(rows: np.ndarray, frame: int, hop: int) -> np.ndarray:
    """`spectral_kurtosis`, of rows that are already checked and of about unit scale."""
    taper = np.hanning(frame + 1)[:-1].astype(rows.dtype)
    frames = np.lib.stride_tricks.sliding_window_view(rows, frame, axis=-1)[:, ::hop] * taper
    spectra = np.fft.rfft(frames, norm="forward")  # with no norm, NumPy works in float64
    return _kurtosis(*_means_over_frames(spectra.view(rows.dtype)))


@kernel
def _means_over_frames(spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each bin's power and of its square, from real and imaginary parts in turn."""
    count, frames, bins = spectra.shape[0], spectra.shape[1], spectra.shape[2] // 2
    seconds, fourths = np.zeros((count, bins)), np.zeros((count, bins))
    for row in range(count):
        second, fourth = seconds[row], fourths[row]
        for t in range(frames):
            frame = spectra[row, t]
            for k in range(bins):
                power = np.float64(frame[2 * k] * frame[2 * k] + frame[2 * k + 1] * frame[2 * k + 1])
                second[k] += power
                fourth[k] += power * power
    return seconds / frames, fourths / frames


def band_kurtosis(squared: np.ndarray) -> np.ndarray:
    """From bands' squared envelopes: the median over several stretches, so that a lone spike does not count."""
    count = min(_STRETCHES, max(1, squared.shape[-1] // 64))
    parts = squared[..., : squared.shape[-1] // count * count].reshape(*squared.shape[:-1], count, -1).astype(float)
    return np.median(_kurtosis(parts.mean(axis=-1), (parts**2).mean(axis=-1)), axis=-1)
