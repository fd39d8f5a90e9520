"""The indicators from a recording's spectrum: the velocity, the machine's orders and a bearing's families."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from lifeleft.data.indicators import BANDS, FAMILIES, ORDERS, Indicator, Quantity
from lifeleft.data.signals import Signal, Spectrum, Waveform
from lifeleft.dsp.demodulation import centred_fft
from lifeleft.dsp.lines import HANN_BANDWIDTH, hann_power, line_at
from lifeleft.features.levels import ISO_BAND_HZ
from lifeleft.features.shaft import Shaft, order_levels
from lifeleft.features.sightings import CLEAR, Sighting, sightings
from lifeleft.features.spectra import MM_S_PER_G_HZ
from lifeleft.features.survey import Survey, View, by_tachometer, surveys, used_part
from lifeleft.jit import kernel

Values = dict[Indicator, float]

SHORTEST_FOR_VELOCITY_S = 0.15
"""The bins of a shorter recording are too wide to begin at 10 Hz, so it has no velocity RMS."""

_LOWEST_RINGING_HZ = 400
_MATTERS = 0.1  # of a level's power; machine lines with less, leakage and all, leave the level as it is


@lru_cache(maxsize=256)
def _order_indicators(channel: str) -> list[Indicator]:
    return [
        Indicator(Quantity.ACCELERATION, name, channel, "g")
        if "mesh" in name
        else Indicator(Quantity.VELOCITY, name, channel, "mm/s")
        for name in ORDERS
    ]


@lru_cache(maxsize=256)
def _family_indicators(channel: str) -> dict[str, Indicator]:
    return {part: Indicator(Quantity.ENVELOPE, part, channel) for part in FAMILIES}


def line_indicators(
    recordings: Sequence[Sequence[Signal]], rpms: Sequence[float], orders: Mapping[str, float]
) -> list[tuple[Values, dict[int, Values]]]:
    """For each recording's live channels: new indicators, and by signal, the levels that the machine's lines lower."""
    steady, speeds = zip(*map(by_tachometer, recordings), strict=True)
    turns_hz = [speed[0] if speed else rpm / 60 for speed, rpm in zip(speeds, rpms, strict=True)]
    return [_indicators(*each, orders) for each in zip(steady, surveys(steady, turns_hz), strict=True)]


def _indicators(
    steady: Sequence[Signal], found: Survey, orders: Mapping[str, float]
) -> tuple[Values, dict[int, Values]]:
    values = velocity_levels(steady, found)
    ceilings: dict[int, Values] = {}
    for key, view in found.direct.items():
        ceilings.setdefault(key[0], {}).update(_ceilings(view, found.remainders[key]))
        if isinstance(steady[key[0]], Spectrum) and found.shaft.confirmed:
            haystack = _haystack(found.remainders[key], view.spectrum.step_hz)
            values[Indicator(Quantity.ACCELERATION, "haystack", view.channel)] = haystack
    return values | machine_levels(found) | family_strengths(found, sightings(found, orders)), ceilings


def velocity_levels(signals: Sequence[Signal], found: Survey) -> Values:
    """The velocity RMS over ISO 20816-3's band, of each acceleration waveform that is long enough."""
    values = {}
    for place, signal in enumerate(signals):
        if not isinstance(signal, Waveform) or signal.quantity != Quantity.ACCELERATION:
            continue
        if signal.values.shape[1] < SHORTEST_FOR_VELOCITY_S * signal.rate_hz or not signal.channels:
            continue
        if (place, signal.channels[0]) in found.direct:
            spectra = [found.direct[place, channel].spectrum for channel in signal.channels]
            powers, step_hz = [each.power for each in spectra], spectra[0].step_hz
        else:
            used = used_part(signal)
            rows, step_hz = centred_fft(used), signal.rate_hz / used.shape[1]
            powers = [hann_power(row[: int(ISO_BAND_HZ[1] / step_hz) + 2]) for row in rows]
        first, end = max(2, round(ISO_BAND_HZ[0] / step_hz)), min(int(ISO_BAND_HZ[1] / step_hz) + 1, len(powers[0]))
        for channel, power in zip(signal.channels, powers, strict=True) if first < end else ():
            rms = _integrated_rms(power, first, end) * MM_S_PER_G_HZ / step_hz
            values[Indicator(Quantity.VELOCITY, "rms", channel, "mm/s")] = rms
    return values


@kernel
def _integrated_rms(power: np.ndarray, first: int, end: int) -> float:
    """Of those bins, each divided by its number."""
    total = 0.0
    for k in range(first, end):
        total += power[k] / (k * k)
    return np.sqrt(total / HANN_BANDWIDTH)


def _haystack(power: np.ndarray, step_hz: float) -> float:
    """How many times the power of any sixth of an octave is that of those half an octave to each side.

    Where there is no waveform to demodulate, the hump of a ringing resonance is the only sign of impacts.
    """
    first = max(_LOWEST_RINGING_HZ / step_hz, 64)
    if len(power) < 2 * first:
        return np.nan
    edges = (first * 2 ** np.arange(0, np.log2(len(power) / first), 1 / 6)).astype(int)
    sixths = np.add.reduceat(power[: edges[-1]], edges[:-1], dtype=float) / np.diff(edges)
    middle = np.arange(1, len(sixths) - 1)
    beside = np.maximum(sixths[(middle - 3).clip(0)], sixths[(middle + 3).clip(max=len(sixths) - 1)])
    return float((sixths[middle] / np.maximum(beside, 1e-36)).max())


def machine_levels(found: Survey) -> Values:
    """The `ORDERS` of each channel where the shaft's speed shows, and how deeply each turn modulates its envelope."""
    values: Values = {}
    shaft = found.shaft
    for view in found.direct.values() if shaft.confirmed else ():
        levels = order_levels(view.spectrum.lines, view.sources, shaft.hz, shaft.error_hz)
        values.update(zip(_order_indicators(view.channel), levels.tolist(), strict=True))
    for view in found.envelopes if shaft.confirmed else ():
        knocks = Indicator(Quantity.ENVELOPE, "1x", view.channel)
        values[knocks] = max(values.get(knocks, 0.0), _depth_at_1x(view, shaft))
    return values


def _depth_at_1x(view: View, shaft: Shaft) -> float:
    line = line_at(view.spectrum.lines, shaft.hz, shaft.error_hz, shaft.hz)
    return float(view.spectrum.lines["amplitude"][line]) if line >= 0 else 0.0


def family_strengths(found: Survey, seen: Sequence[Sighting]) -> Values:
    """The strength of each of `FAMILIES` in each channel, and the frequency of the strongest."""
    channels = dict.fromkeys(view.channel for view in (*found.envelopes, *found.direct.values()))
    values = {indicator: 0.0 for channel in channels for indicator in _family_indicators(channel).values()}
    for each in sorted(seen, key=lambda each: each.strength):
        strength = min(each.strength, 0.9 * CLEAR) if each.doubtful else each.strength
        indicator = _family_indicators(each.view.channel)[each.part]
        values[indicator] = max(values[indicator], strength)
        if strength >= CLEAR:
            values[FAMILY_HZ] = each.family.hz
    return values


FAMILY_HZ = Indicator(Quantity.ENVELOPE, "family_frequency", "", "Hz")
"""Of the strongest clear family. A bearing's follows the speed; one that stays put is something else's."""

_LEVEL_SPANS = {"level": (0, np.inf)} | BANDS
_SPANS_HZ = np.array(list(_LEVEL_SPANS.values()), float)


def _ceilings(view: View, remainder: np.ndarray) -> Values:
    levels = _levels_left(view.spectrum.power, remainder, _SPANS_HZ / view.spectrum.step_hz).tolist()
    return {
        Indicator(Quantity.ACCELERATION, name, view.channel, "g"): level
        for name, level in zip(_LEVEL_SPANS, levels, strict=True)
        if level < np.inf
    }


@kernel
def _levels_left(power: np.ndarray, remainder: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The RMS of the remainder in each span of bins, or infinity where the lines that it lacks do not matter."""
    removed, levels = 0.0, np.full(len(spans), np.inf)
    for k in range(len(power)):
        removed += power[k] - remainder[k]
    for number in range(len(spans)):
        first, end = np.ceil(min(spans[number, 0], len(power))), np.ceil(min(spans[number, 1], len(power)))
        part, left = remainder[int(first) : int(end)], 0.0
        for k in range(len(part)):
            left += part[k]
        if removed > _MATTERS * left > 0:
            levels[number] = np.sqrt(left / HANN_BANDWIDTH)
    return levels
