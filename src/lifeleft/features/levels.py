"""The indicators that every waveform and spectrum gives: its amplitudes, its shape and its band levels."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from lifeleft.data.indicators import BAND_EDGES_HZ, BANDS, UNITS, Indicator, Quantity
from lifeleft.data.signals import Spectrum
from lifeleft.dsp.lines import HANN_BANDWIDTH
from lifeleft.features.spectra import MM_S_PER_G_HZ
from lifeleft.jit import kernel

Columns = dict[Indicator, np.ndarray]

ISO_BAND_HZ = (10, 1000)  # over which ISO 20816-3 takes the velocity RMS
_STATISTICS = ("level", "rms", "peak", "kurtosis", "impulsiveness", *BANDS)
_LEVEL, _RMS, _PEAK, _KURTOSIS, _IMPULSIVENESS, _FIRST_BAND = range(6)
_STRETCHES = 4
_GAUSSIAN_ROOT_AMPLITUDE = 0.67598
_SPIKE = 3.0  # times the level; noise passes it at one sample in 400
_FEWEST_LINES = 8  # fewer make too noisy a band level


@lru_cache(maxsize=256)
def _indicators(quantity: Quantity, channel: str) -> tuple[Indicator, ...]:
    return tuple(
        Indicator(quantity, name, channel, "" if name in ("kurtosis", "impulsiveness") else UNITS[quantity])
        for name in _STATISTICS
    )


@lru_cache(maxsize=256)
def _band_edges(samples: int, rate_hz: float) -> np.ndarray:
    return np.searchsorted(np.fft.rfftfreq(samples, 1 / rate_hz), BAND_EDGES_HZ)


def waveform_levels(
    waveforms: np.ndarray, rate_hz: float, channels: Sequence[str], quantity: Quantity, alive: np.ndarray
) -> Columns:
    """From (recording, channel, sample). A channel that is not `alive` gives NaN.

    `level` is mean(sqrt|x|)^2, scaled to equal the RMS of noise. Unlike the RMS it barely moves at a lone spike, and
    unlike the median it is smooth in quantised data. The bands are of the signal with its spikes clipped, since one
    spike would lift them all. `impulsiveness` is the least kurtosis of the four quarters: a fault's impacts fill them
    all, and stray spikes do not.
    """
    count, _, samples = waveforms.shape
    grain = 1 << max(0, samples.bit_length() - 4)
    unit = np.zeros((count * len(channels), -(-samples // grain) * grain), np.float32)  # padded to a quick FFT length
    found = np.full((len(unit), len(_STATISTICS)), np.nan)
    _levels(waveforms.reshape(-1, samples), _SPIKE, unit, found)
    edges = _band_edges(unit.shape[1], rate_hz)
    spectra = np.fft.rfft(unit, norm="forward")  # with no norm, NumPy works in float64 and takes 7 times as long
    _bands(spectra.view(np.float32), edges, 2 * unit.shape[1] / samples, found)
    held = ~np.isnan(found[0])
    found = np.where(alive[..., None], found.reshape(count, len(channels), -1), np.nan)
    held[:_FIRST_BAND] = True
    return {
        indicator: found[:, number, column]
        for number, channel in enumerate(channels)
        for column, indicator in enumerate(_indicators(quantity, channel))
        if held[column]
    }


@kernel
def _least_kurtosis(centred: np.ndarray) -> float:
    size, least = len(centred) // _STRETCHES, np.inf
    for number in range(_STRETCHES):
        part, second, fourth = centred[number * size : (number + 1) * size], np.float32(0), np.float32(0)
        for i in range(size):
            square = part[i] * part[i]
            second, fourth = second + square, fourth + square * square
        least = min(least, size * float(fourth) / max(float(second) ** 2, 1e-60))
    return least


@kernel
def _levels(rows: np.ndarray, spike: float, unit: np.ndarray, out: np.ndarray) -> None:
    """Fill the time-domain statistics, and `unit` with each row centred, divided by its RMS and rid of its spikes."""
    n = rows.shape[1]
    for row in range(len(rows)):
        x, y, mean, square = rows[row], unit[row], 0.0, 0.0
        for i in range(n):
            mean += x[i]
        mean /= n
        for i in range(n):
            square += (x[i] - mean) ** 2
        rms = np.sqrt(square / n)
        shrink = 1 / rms if rms > 0 else 0.0
        for i in range(n):
            y[i] = (x[i] - mean) * shrink
        root = fourth = np.float32(0)
        bits, top = y.view(np.int32), np.int32(0)
        for i in range(n):
            root, fourth = root + np.sqrt(abs(y[i])), fourth + y[i] * y[i] * y[i] * y[i]
            top = max(top, np.int32(bits[i] & 0x7FFFFFFF))
        level = (root / n) ** 2 / _GAUSSIAN_ROOT_AMPLITUDE
        out[row, _IMPULSIVENESS] = _least_kurtosis(y[:n])
        limit = np.float32(spike * level)
        for i in range(n):
            y[i] = min(max(y[i], -limit), limit)
        out[row, _LEVEL], out[row, _RMS] = rms * level, rms
        out[row, _PEAK], out[row, _KURTOSIS] = rms * np.int32(top).view(np.float32), fourth / n


@kernel
def _bands(spectra: np.ndarray, edges: np.ndarray, scale: float, out: np.ndarray) -> None:
    for row in range(len(spectra)):
        for band in range(len(edges) - 1):
            parts, power = spectra[row, 2 * edges[band] : 2 * edges[band + 1]], np.float32(0)
            for i in range(len(parts)):
                power += parts[i] * parts[i]
            if len(parts) >= 2 * _FEWEST_LINES:
                out[row, _FIRST_BAND + band] = out[row, _RMS] * np.sqrt(power * scale)


def spectrum_levels(spectrum: Spectrum) -> Columns:
    """Of one recording. Acceleration and velocity each give the other, so either gives the same indicators."""
    shown = spectrum.frequencies_hz.searchsorted(0, side="right")
    hz = spectrum.frequencies_hz[shown:].astype(float)
    power = np.nan_to_num(spectrum.values[:, shown:].astype(float)) ** 2
    power /= HANN_BANDWIDTH  # analysers taper with a Hann window

    def level(of: np.ndarray, low_hz: float, high_hz: float) -> np.ndarray | None:
        first, end = hz.searchsorted((low_hz, high_hz)).tolist()
        return np.sqrt(of[:, first:end].sum(axis=1)) if end - first >= _FEWEST_LINES else None

    if spectrum.quantity == Quantity.ENVELOPE:
        levels = {(Quantity.ENVELOPE, "rms"): level(power, 0, np.inf)}
    else:
        to_velocity = (MM_S_PER_G_HZ / hz) ** 2
        acceleration = power if spectrum.quantity == Quantity.ACCELERATION else power / to_velocity
        levels = {
            (Quantity.ACCELERATION, "level"): level(acceleration, 0, np.inf),
            (Quantity.ACCELERATION, "rms"): level(acceleration, 0, np.inf),
            (Quantity.VELOCITY, "rms"): level(acceleration * to_velocity, *ISO_BAND_HZ),
            **{(Quantity.ACCELERATION, name): level(acceleration, *edges) for name, edges in BANDS.items()},
        }
    return {
        Indicator(quantity, statistic, channel, UNITS[quantity]): values[number : number + 1]
        for (quantity, statistic), values in levels.items()
        if values is not None
        for number, channel in enumerate(spectrum.channels)
    }
