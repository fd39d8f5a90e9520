"""The 29 time, frequency and entropy features of Cao et al. (2024)."""

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from lifeleft.dsp.envelopes import shannon
from lifeleft.dsp.kurtosis import frame_kurtosis
from lifeleft.dsp.signals import as_signal
from lifeleft.errors import InputError
from lifeleft.jit import kernel

FEATURE_NAMES = (
    *("max", "min", "mean", "median", "peak_to_peak", "rectified_mean", "variance", "std", "kurtosis", "skewness"),
    *("rms", "mean_square", "root_amplitude", "waveform_factor", "peak_factor", "impulse_factor", "clearance_factor"),
    *("centroid_frequency", "frequency_variance", "mean_square_frequency", "root_frequency_variance", "rms_frequency"),
    *("spectral_entropy", "singular_entropy", "energy_entropy", "sk_mean", "sk_std", "sk_skewness", "sk_kurtosis"),
)
_CHUNK_SAMPLES = 65536  # keeps the short-time spectra in the processor's cache


def mixed_features(
    x: ArrayLike, *, rate_hz: float, columns: int = 32, bands: int = 8, frame: int = 128, hop: int = 32
) -> np.ndarray:
    """The 29 time, frequency and entropy features of each signal, in the order of `FEATURE_NAMES`.

    With ``c_k = mean((x - mean(x))^k)``, ``peak = max|x|``, s the power spectrum of the centred signal scaled to sum to
    1, and ``H(p) = -sum(p ln p)``, those that are less than obvious are::

        variance            c_2 n / (n - 1)           kurtosis               c_4 / c_2^2
        skewness            c_3 / c_2^1.5             root_amplitude         mean(sqrt|x|)^2
        waveform_factor     rms / mean|x|             peak_factor            peak / rms
        impulse_factor      peak / mean|x|            clearance_factor       peak / root_amplitude
        centroid_frequency  sum(f s)                  frequency_variance     sum((f - centroid)^2 s)
        spectral_entropy    H(s)                      mean_square_frequency  sum(f^2 s)
        singular_entropy    H of the trajectory matrix's singular values, scaled to sum to 1
        energy_entropy      H of s summed over equal bands
        sk_*                the moments of the spectral kurtosis across frequency

    A ratio over zero is 0. `columns`, `bands` and `frame` shrink to fit a short signal.

    Parameters
    ----------
    x : array_like, shape (..., time)
        Signals of at least 16 samples.
    rate_hz : float
        The sample rate.
    columns : int
        Of the trajectory matrix.
    bands : int
        For the energy entropy.
    frame, hop : int
        The length of the spectral kurtosis's frames, and the step between them, in samples.

    Returns
    -------
    ndarray, shape (..., 29)

    Examples
    --------
    >>> sine = np.sin(2 * np.pi * 50 * np.arange(4000) / 4000)
    >>> found = dict(zip(FEATURE_NAMES, mixed_features(sine, rate_hz=4000).round(3).tolist()))
    >>> found["kurtosis"], found["peak_factor"], found["centroid_frequency"]
    (1.5, 1.414, 50.0)
    """
    signal = as_signal(x, min_samples=16)
    if not rate_hz > 0 or min(columns, bands, hop) < 1 or frame < 16:
        raise InputError("rate_hz, columns, bands and hop must be positive, and frame at least 16")
    samples = signal.shape[-1]
    rows = np.ascontiguousarray(signal.reshape(-1, samples))
    out = np.zeros((len(rows), len(FEATURE_NAMES)))
    frequencies = np.fft.rfftfreq(samples, 1 / rate_hz)
    band_starts = np.unique(-(-np.arange(bands) * samples // (2 * bands)))
    step = max(1, _CHUNK_SAMPLES // samples)
    for first in range(0, len(rows), step):
        chunk, into = rows[first : first + step], out[first : first + step]
        centred = np.empty(chunk.shape, np.float32)
        grams = np.empty((len(chunk), *[min(columns, samples // 2)] * 2))
        _time_domain(chunk, into, centred, grams)
        middle = np.partition(chunk, samples // 2, axis=-1)
        into[:, 3] = middle[:, samples // 2] / 2 + middle[:, : (samples + 1) // 2].max(axis=-1) / 2
        power = np.abs(scipy.fft.rfft(centred)) ** 2
        power[:, 1 : (samples + 1) // 2] *= 2
        _frequency_domain(power, frequencies, into)
        into[:, 22] = shannon(power)
        eigenvalues = np.linalg.eigvalsh(grams)
        into[:, 23] = shannon(np.sqrt(np.where(eigenvalues > 1e-14 * eigenvalues[:, -1:], eigenvalues, 0)))
        into[:, 24] = shannon(np.add.reduceat(power, band_starts, axis=-1))
        _describe(frame_kurtosis(centred, min(frame, samples), hop)[:, 2:-2].copy(), into[:, 25:])
    return out.reshape(*signal.shape[:-1], len(FEATURE_NAMES))


@kernel
def _ratio(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else 0.0


@kernel
def _moments(x: np.ndarray) -> tuple[float, float, float, float]:
    """Mean, sample standard deviation, skewness and kurtosis."""
    n, shift = len(x), 0.0
    for i in range(n):
        shift += x[i] - x[0]
    mean, c2, c3, c4 = x[0] + shift / n, 0.0, 0.0, 0.0
    for i in range(n):
        d = x[i] - mean
        c2, c3, c4 = c2 + d * d, c3 + d * d * d, c4 + d * d * d * d
    return mean, np.sqrt(c2 / (n - 1)), _ratio(c3 / n, (c2 / n) ** 1.5), _ratio(c4 * n, c2 * c2)


@kernel
def _describe(rows: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(rows)):
        out[row, 0], out[row, 1], out[row, 2], out[row, 3] = _moments(rows[row])


@kernel
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _time_domain(rows: np.ndarray, out: np.ndarray, centred: np.ndarray, grams: np.ndarray) -> None:
    """Fill the time features, the centred signal, and the Gram matrix of the trajectory matrix.

    The squared singular values are the eigenvalues of that small Gram matrix. Only its first column needs
    dot products: one step down a diagonal drops one product and adds one.
    """
    n, columns = rows.shape[1], grams.shape[1]
    x, height = np.empty(n), n - columns + 1
    for row in range(len(rows)):
        raw, f, gram = rows[row], out[row], grams[row]
        top = bottom = raw[0]
        for i in range(n):
            top, bottom = max(top, raw[i]), min(bottom, raw[i])
        peak = np.float64(max(top, -bottom))
        divisor, absolute, square, root = peak if peak > 0 else 1.0, 0.0, 0.0, 0.0
        for i in range(n):
            x[i] = raw[i] / divisor
            absolute, square, root = absolute + abs(x[i]), square + x[i] * x[i], root + np.sqrt(abs(x[i]))
        mean, std, skewness, kurtosis = _moments(x)
        absolute, rms, root = absolute / n, np.sqrt(square / n), (root / n) ** 2
        f[0], f[1], f[2], f[4], f[5] = top, bottom, mean * peak, np.float64(top) - bottom, absolute * peak
        f[6], f[7], f[8], f[9] = (std * peak) ** 2, std * peak, kurtosis, skewness
        f[10], f[11], f[12] = rms * peak, (rms * peak) ** 2, root * peak
        f[13], f[14], f[15], f[16] = _ratio(rms, absolute), _ratio(1.0, rms), _ratio(1.0, absolute), _ratio(1.0, root)
        for i in range(n):
            centred[row, i] = x[i] - mean
        for i in range(columns):
            gram[i, 0] = gram[0, i] = _dot(x[:height], x[i : i + height])
            for j in range(1, i + 1):
                moved = x[i - 1 + height] * x[j - 1 + height] - x[i - 1] * x[j - 1]
                gram[i, j] = gram[j, i] = gram[i - 1, j - 1] + moved


@kernel
def _frequency_domain(power: np.ndarray, frequencies: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(power)):
        total = moment = spread = 0.0
        for k in range(len(frequencies)):
            total, moment = total + power[row, k], moment + power[row, k] * frequencies[k]
        centroid = _ratio(moment, total)
        for k in range(len(frequencies)):
            spread += power[row, k] * (frequencies[k] - centroid) ** 2
        variance = _ratio(spread, total)
        out[row, 17], out[row, 18], out[row, 19] = centroid, variance, centroid**2 + variance
        out[row, 20], out[row, 21] = np.sqrt(variance), np.sqrt(centroid**2 + variance)
