"""Choosing the bands to demodulate, and their squared envelope spectra."""

from typing import NamedTuple

import numpy as np

_SEGMENTS = 8
_PADDING = 4


class Envelope(NamedTuple):
    """The squared envelope spectrum of one band."""

    band_hz: tuple[float, float]
    broad: bool
    kurtosis: float
    step_hz: float
    resolution_hz: float
    depth: np.ndarray
    """The amplitude of each line, as a share of the mean squared envelope."""
    prominence: np.ndarray
    """The power of each line over the noise floor around it."""


def _squared_envelope(spectrum: np.ndarray, first: int, width: int) -> np.ndarray:
    """A band shifted to 0 Hz needs only twice as many samples as it has lines."""
    analytic = np.fft.ifft(spectrum[first : first + width], n=1 << (2 * width - 1).bit_length())
    return analytic.real**2 + analytic.imag**2


def _robust_kurtosis(squared: np.ndarray) -> float:
    """The spectral kurtosis in the median of several stretches, so that a lone spike cannot choose the band."""
    parts = squared.reshape(min(_SEGMENTS, max(1, len(squared) // 64)), -1)
    return float(np.median((parts**2).mean(axis=1) / np.maximum(parts.mean(axis=1) ** 2, 1e-30))) - 2


def envelopes(
    signal: np.ndarray, rate_hz: float, *, narrowest_hz: float, highest_hz: float, count: int = 3
) -> list[Envelope]:
    """The `count` most impulsive of the half-overlapping octave splits, and the upper three quarters as a whole."""
    spectrum = np.fft.rfft(signal)
    lines, resolution_hz = len(spectrum), rate_hz / len(signal)
    bands, width = [], lines // 2
    while width * resolution_hz >= narrowest_hz and width >= max(16, lines // 32):
        bands += [(first, width) for first in range(width // 2, lines - width + 1, width // 2)]
        width //= 2
    squared = {band: _squared_envelope(spectrum, *band) for band in [(lines // 4, lines - lines // 4), *bands]}
    kurtosis = {band: _robust_kurtosis(values) for band, values in squared.items()}
    chosen = [*sorted(bands, key=lambda band: -kurtosis[band])[:count], next(iter(squared))]
    return [
        Envelope(
            (first * resolution_hz, (first + width) * resolution_hz),
            (first, width) == chosen[-1],
            kurtosis[first, width],
            resolution_hz / _PADDING,
            resolution_hz,
            *_spectrum(squared[first, width], min(int(highest_hz / resolution_hz) + 2, int(0.8 * width)) * _PADDING),
        )
        for first, width in chosen
    ]


def _spectrum(squared: np.ndarray, lines: int) -> tuple[np.ndarray, np.ndarray]:
    squared = np.minimum(squared, 2 * np.quantile(squared, 0.97))  # a lone spike would raise the whole floor
    mean, taper = squared.mean(), np.hanning(len(squared))
    depth = (
        2
        * np.abs(np.fft.rfft((squared - mean) * taper, n=_PADDING * len(squared))[:lines])
        / max(mean * taper.sum(), 1e-30)
    )
    blocks = np.array_split(np.arange(len(depth)), max(1, min(16, len(depth) // (40 * _PADDING))))
    floor = np.interp(
        np.arange(len(depth)), [block.mean() for block in blocks], [np.median(depth[block]) for block in blocks]
    )
    return depth, (depth / np.maximum(floor, 1e-12)) ** 2
