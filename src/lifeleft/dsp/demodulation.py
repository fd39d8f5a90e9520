"""Demodulating bands of a spectrum that is already at hand, and choosing which."""

from functools import lru_cache

import numpy as np

from lifeleft.dsp.kurtosis import band_kurtosis


@lru_cache(maxsize=256)
def quick_length(most: int) -> int:
    """The longest FFT of at most `most` points with no prime factor above 5."""
    odd = [3**threes * 5**fives for threes in range(5) for fives in range(5)]
    return max(factor << (most // factor).bit_length() - 1 for factor in odd if factor <= most)


def centred_fft(rows: np.ndarray) -> np.ndarray:
    """Over their length, and without their means. Every envelope spectrum is this, of one envelope or another."""
    spectra = np.fft.rfft(rows, norm="forward")
    spectra[..., 0] = 0
    return spectra


def squared_envelope(band: np.ndarray) -> np.ndarray:
    """Of the band whose FFT bins are given. Shifted to 0 Hz, a band needs only as many samples as it has bins."""
    analytic = np.fft.ifft(band[..., : quick_length(band.shape[-1])])
    parts = analytic.view(analytic.real.dtype)
    parts *= parts
    return parts[..., 0::2] + parts[..., 1::2]


def modulation_spectrum(squared: np.ndarray) -> np.ndarray:
    """The FFT of squared envelopes, scaled so that `hann_power` gives each line's squared depth of modulation.

    The depth is the line's amplitude over the envelope's mean. It is 0 for noise, and nears 2 for bare impacts.
    """
    sample = np.sort(squared[..., :: max(1, squared.shape[-1] // 1000) | 1])
    limit = 2 * sample[..., int(0.97 * sample.shape[-1]), None]  # a lone spike would raise the whole floor
    clipped = np.minimum(squared, limit)
    mean = clipped.mean(axis=-1, keepdims=True)
    spectra = centred_fft(clipped)
    mean -= spectra[..., 1:2].real  # under the taper too, since filtering disturbs the ends
    spectra.view(mean.dtype)[...] *= 2**0.5 / np.maximum(mean, 1e-30)
    return spectra


def impulsive_bands(spectrum: np.ndarray, narrowest: int, count: int) -> list[tuple[int, int]]:
    """The first and last bins of the `count` bands of highest spectral kurtosis, as in Antoni's kurtogram.

    The bands are halves, quarters and so on of the spectrum, half overlapping, of at least `narrowest` bins.
    """
    bands: list[tuple[float, int, int]] = []
    width = len(spectrum) // 2
    while width >= max(narrowest, 32, len(spectrum) // 32 - 1):
        rows = np.lib.stride_tricks.sliding_window_view(spectrum, width)[width // 2 :: width // 2]
        for number, kurtosis in enumerate(band_kurtosis(squared_envelope(rows)).tolist(), start=1):
            bands.append((kurtosis, number * (width // 2), number * (width // 2) + width))
        width //= 2
    return [(first, end) for _, first, end in sorted(bands, reverse=True)[:count]]
