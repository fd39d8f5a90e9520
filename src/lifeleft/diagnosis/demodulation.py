"""Choosing the bands to demodulate, and their squared envelope spectra."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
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


def _squared_envelopes(spectrum: np.ndarray, firsts: Sequence[int], width: int) -> np.ndarray:
    """A row for each band. A band shifted to 0 Hz needs only twice as many samples as it has lines."""
    bands = np.zeros((len(firsts), 1 << (2 * width - 1).bit_length()), spectrum.dtype)
    bands[:, :width] = [spectrum[first : first + width] for first in firsts]
    analytic = np.fft.ifft(bands)
    return analytic.real**2 + analytic.imag**2


def _robust_kurtosis(squared: np.ndarray) -> np.ndarray:
    """The spectral kurtosis in the median of several stretches, so that a lone spike cannot choose the band."""
    parts = squared.reshape(len(squared), min(_SEGMENTS, max(1, squared.shape[1] // 64)), -1)
    return np.median((parts**2).mean(axis=2) / np.maximum(parts.mean(axis=2) ** 2, 1e-30), axis=1) - 2


def envelopes(
    signal: np.ndarray, rate_hz: float, *, narrowest_hz: float, highest_hz: float, count: int = 3
) -> list[Envelope]:
    """The `count` most impulsive of the half-overlapping octave splits, and the upper three quarters as a whole."""
    spectrum = np.fft.rfft(signal)
    lines, resolution_hz = len(spectrum), rate_hz / len(signal)
    splits: list[tuple[Sequence[int], int]] = [([lines // 4], lines - lines // 4)]
    width = lines // 2
    while width * resolution_hz >= narrowest_hz and width >= max(16, lines // 32):
        splits.append((range(width // 2, lines - width + 1, width // 2), width))
        width //= 2
    bands: list[tuple[float, int, int, np.ndarray]] = []
    for firsts, width in splits:
        squared = _squared_envelopes(spectrum, firsts, width)
        bands += zip(_robust_kurtosis(squared).tolist(), firsts, repeat(width), squared)
    chosen = [*sorted(bands[1:], key=lambda band: -band[0])[:count], bands[0]]
    return [
        Envelope(
            (first * resolution_hz, (first + width) * resolution_hz),
            width == splits[0][1],
            kurtosis,
            resolution_hz / _PADDING,
            resolution_hz,
            *_spectrum(squared, min(int(highest_hz / resolution_hz) + 2, int(0.8 * width)) * _PADDING),
        )
        for kurtosis, first, width, squared in chosen
    ]


@lru_cache(maxsize=16)
def taper_of(samples: int) -> np.ndarray:
    return np.hanning(samples).astype(np.float32)


def _spectrum(squared: np.ndarray, lines: int) -> tuple[np.ndarray, np.ndarray]:
    high = round(0.97 * (len(squared) - 1))
    squared = np.minimum(squared, 2 * np.partition(squared, high)[high])  # a lone spike would raise the whole floor
    mean, taper = squared.mean(), taper_of(len(squared))
    padded = np.fft.rfft((squared - mean) * taper, n=_PADDING * len(squared), norm="forward")
    depth = 2 * _PADDING * np.abs(padded[:lines]).astype(np.float64) / max(mean * taper.mean(), 1e-30)
    blocks = np.array_split(depth, max(1, min(16, len(depth) // (40 * _PADDING))))
    sizes = np.array([len(block) for block in blocks])
    middles = [np.partition(block, len(block) // 2)[len(block) // 2] for block in blocks]
    floor = np.interp(np.arange(len(depth)), sizes.cumsum() - (sizes + 1) / 2, middles)
    return depth, (depth / np.maximum(floor, 1e-12)) ** 2
