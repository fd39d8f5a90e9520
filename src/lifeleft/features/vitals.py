"""The few quantities that every recording gives, whether it is a waveform or a table's row."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from lifeleft.data.quantities import quantity_of
from lifeleft.errors import InputError
from lifeleft.jit import kernel

BAND_EDGES_HZ = (10, 250, 500, 1000, 2000, 4000, 8000, 16000)
BANDS = tuple(f"band_{low}_{high}_hz" for low, high in pairwise(BAND_EDGES_HZ))
VITALS = ("level", "rms", "peak", "kurtosis", *BANDS)
"""Levels are in g, summed over channels as a vector's length. What a recording cannot give is NaN."""
LEVEL, RMS, PEAK, KURTOSIS, FIRST_BAND = range(5)

_GAUSSIAN_ROOT_AMPLITUDE = 0.67598


def waveform_vitals(waveforms: np.ndarray, rate_hz: float, alive: np.ndarray, *, spike: float = 3.0) -> np.ndarray:
    """From (recording, channel, sample). `level` is mean(sqrt|x|)^2, scaled to equal the RMS of noise.

    Unlike the RMS it barely moves at a lone spike, and unlike the median it is smooth in quantised data.
    The bands are of the signal clipped at `spike` times its level, since a spike would lift them all.
    """
    count, channels, samples = waveforms.shape
    grain = 1 << max(0, samples.bit_length() - 4)
    unit = np.zeros((count * channels, -(-samples // grain) * grain), np.float32)  # padded to a quick FFT length
    each = np.full((count * channels, len(VITALS)), np.nan)
    _levels(waveforms.reshape(-1, samples), spike, unit, each)
    edges = np.searchsorted(np.fft.rfftfreq(unit.shape[1], 1 / rate_hz), BAND_EDGES_HZ)
    spectra = np.fft.rfft(unit, norm="forward")  # with no norm, NumPy works in float64 and takes 7 times as long
    _bands(spectra.view(np.float32), edges, 2 * unit.shape[1] / samples, each)
    each = np.where(alive[..., None], each.reshape(count, channels, -1), 0)
    vitals = np.sqrt((each**2).sum(axis=1))
    vitals[:, [PEAK, KURTOSIS]] = each[..., [PEAK, KURTOSIS]].max(axis=1)
    vitals[~alive.any(axis=1)] = np.nan
    return vitals


@kernel
def _levels(rows: np.ndarray, spike: float, unit: np.ndarray, out: np.ndarray) -> None:
    """Fill the time-domain vitals, and `unit` with each row centred, divided by its RMS and rid of its spikes."""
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
        limit = np.float32(spike * level)
        for i in range(n):
            y[i] = min(max(y[i], -limit), limit)
        out[row, LEVEL], out[row, RMS] = rms * level, rms
        out[row, PEAK], out[row, KURTOSIS] = rms * np.int32(top).view(np.float32), fourth / n


@kernel
def _bands(spectra: np.ndarray, edges: np.ndarray, scale: float, out: np.ndarray) -> None:
    for row in range(len(spectra)):
        for band in range(len(edges) - 1):
            parts, power = spectra[row, 2 * edges[band] : 2 * edges[band + 1]], np.float32(0)
            for i in range(len(parts)):
                power += parts[i] * parts[i]
            if len(parts) >= 16:  # fewer than 8 lines make too noisy a level
                out[row, FIRST_BAND + band] = out[row, RMS] * np.sqrt(power * scale)


def table_vitals(table: Mapping[str, np.ndarray]) -> np.ndarray:
    """From named columns. A channel's level is its standard deviation, which no offset spoils, else its RMS or peak."""
    channels: dict[str, dict[str | None, np.ndarray]] = {}
    for name, values in table.items():
        kind, channel = quantity_of(name)
        channels.setdefault(channel, {})[kind] = np.abs(values)

    def first_of(*kinds: str) -> list[np.ndarray]:
        return [found[0] for own in channels.values() if (found := [own[kind] for kind in kinds if kind in own])]

    peaks = first_of("peak") or [values / 2 for values in first_of("peak_to_peak")]
    if not (levels := first_of("std", "rms") or peaks):
        raise InputError(f"none of the features ({', '.join(table)}) is a level; name one rms, std or peak")
    vitals = np.full((len(levels[0]), len(VITALS)), np.nan)
    vitals[:, LEVEL] = vitals[:, RMS] = np.hypot.reduce(levels, axis=0)
    for column, found in ((PEAK, peaks), (KURTOSIS, [table[n] for n in table if quantity_of(n).kind == "kurtosis"])):
        if found:
            vitals[:, column] = np.max(found, axis=0)
    vitals[~np.isfinite(vitals)] = np.nan
    return vitals
