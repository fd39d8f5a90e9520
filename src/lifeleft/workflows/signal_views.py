"""The waveforms and spectra that a report shows, from a few dozen recordings spread over the life."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from lifeleft.data.history import History
from lifeleft.data.indicators import Quantity
from lifeleft.data.signals import Signal, Spectrum, Waveform
from lifeleft.diagnosis import Diagnosis
from lifeleft.dsp.lines import HANN_BANDWIDTH
from lifeleft.errors import DamagedFileError
from lifeleft.features.levels import ISO_BAND_HZ
from lifeleft.features.spectra import MM_S_PER_G_HZ
from lifeleft.report.sheet import Amplitudes, Excerpt, Signals, Waterfall

Units = Mapping[Quantity, str]

SPREAD_RECORDINGS, LATEST_RECORDINGS = 48, 8
"""A waterfall has these spread over the life, and these latest, in which most of a failure happens."""
_STACKED_RECORDINGS = 12
_WATERFALL_BANDS = 160
_MOST_SAMPLES = 2**20  # 40 s at 25.6 kHz, which resolves the orders of a shaft at 10 rpm
_MOST_CHANNELS = 3
_SHOWN_TURNS, _SHOWN_SAMPLES = 12, 4096  # of a waveform: enough to see a pattern, and few enough to see each impact
_FEWEST_ORDERS, _MOST_ORDERS = 12, 60  # a velocity spectrum ends at 1,000 Hz, or else as near as keeps this many
_LEAKY_LINES = 2  # at 0 Hz; integration would make a ski slope of them
_BY_PREFERENCE = (Quantity.ACCELERATION, Quantity.VELOCITY, Quantity.ENVELOPE)


class _View(NamedTuple):
    """Of one recording, with its spectra in the order of `_BY_PREFERENCE`, the widest first."""

    row: int
    signals: Sequence[Signal]
    spectra: list[Spectrum]


def signals_of(history: History, usable: np.ndarray, units: Units, diagnosis: Diagnosis | None) -> Signals | None:
    """None if no usable recording has waveforms or spectra that can still be read.

    The channel shown is the diagnosed one, or else the roughest.
    """
    rows = [row for row in np.flatnonzero(usable).tolist() if history.sources[row]] if history.sources else []
    spread = np.linspace(0, len(rows) - 1, min(len(rows), SPREAD_RECORDINGS)).round().astype(int)
    views = _views(history, sorted({*(rows[place] for place in spread), *rows[-LATEST_RECORDINGS:]}, reverse=True))
    if not (latest := next(views, None)):
        return None
    times_s, rpm = history.log["time_s"], _speed(history, latest.row, diagnosis)
    main, time_s = latest.spectra[0], float(times_s[latest.row])
    diagnosed = diagnosis.channel if diagnosis else None
    channel = diagnosed if diagnosed and diagnosed in main.channels else _roughest(main)[0]
    velocity = _velocity(latest, rpm)
    roughest = _roughest(velocity)[:_MOST_CHANNELS] if velocity else []
    edges_hz = np.linspace(0, main.frequencies_hz[-1], min(_WATERFALL_BANDS, len(main.frequencies_hz) // 2) + 1)
    now, first = _channel(main, channel, time_s, units), None
    stack, bands = [], {}
    for view in chain([latest], views):  # one at a time, since recordings may be large
        at_s = float(times_s[view.row])
        if alike := next((each for each in view.spectra if each.quantity == main.quantity), None):
            bands[at_s] = _band_levels_db(alike, edges_hz)
            if view is not latest and channel in alike.channels:
                first = _channel(alike, channel, at_s, units)
        if roughest and (earlier := _velocity(view, rpm)) and roughest[0] in earlier.channels:
            stack.append(_channel(earlier, roughest[0], at_s, units))
    waterfall = None
    if len(bands) > 1 and len(edges_hz) > 2:
        centres_hz, levels_db = (edges_hz[1:] + edges_hz[:-1]) / 2, np.array([*bands.values()][::-1])
        waterfall = Waterfall(now.quantity, now.unit, np.array([*bands][::-1]), centres_hz, levels_db)
    stacked = np.linspace(len(stack) - 1, 0, min(len(stack), _STACKED_RECORDINGS)).round().astype(int)
    return Signals(
        time_s,
        rpm,
        max(float(each.frequencies_hz[-1]) for each in latest.spectra),
        _excerpt(latest.signals, channel, rpm, units),
        [_channel(velocity, name, time_s, units) for name in roughest] if velocity else [],
        [stack[place] for place in stacked],
        [first, now] if first else [now],
        waterfall,
    )


def _speed(history: History, row: int, diagnosis: Diagnosis | None) -> float | None:
    """In rpm. The diagnosis may be of an earlier recording, at another speed; it then gives the log's error."""
    logged = history.log["rpm"]
    if diagnosis and diagnosis.rpm > 0 and diagnosis.row is not None:
        if diagnosis.row == row:
            return diagnosis.rpm
        if logged[diagnosis.row] > 0 and logged[row] > 0:
            return float(logged[row] * diagnosis.rpm / logged[diagnosis.row])
    return float(logged[row]) if logged[row] > 0 else None


def _views(history: History, rows: Sequence[int]) -> Iterator[_View]:
    for row in rows:
        try:
            signals = history.signals(row)
        except DamagedFileError:
            continue  # it was readable when it was measured, and a report can do without it
        spectra = [spectrum for signal in signals if (spectrum := amplitude_spectrum(signal)).values.any()]
        if spectra:
            spectra.sort(key=lambda each: (_BY_PREFERENCE.index(each.quantity), -each.frequencies_hz[-1]))
            yield _View(row, signals, spectra)


def amplitude_spectrum(signal: Signal) -> Spectrum:
    """The RMS amplitude of each line under a Hann window, as an analyser gives it. Gaps count as silence."""
    if isinstance(signal, Spectrum):
        return signal._replace(values=np.nan_to_num(signal.values, posinf=0, neginf=0))
    values = _centred(signal.values[:, :_MOST_SAMPLES])
    taper = np.hanning(values.shape[1]).astype(np.float32)
    amplitudes = np.abs(np.fft.rfft(values * taper, norm="forward")) * (2**0.5 / taper.mean())
    return Spectrum(amplitudes, np.fft.rfftfreq(len(taper), 1 / signal.rate_hz), signal.channels, signal.quantity)


def _centred(values: np.ndarray) -> np.ndarray:
    known = np.isfinite(values)
    filled = np.where(known, values, 0)
    mean = filled.sum(axis=-1, keepdims=True, dtype=float) / np.maximum(known.sum(axis=-1, keepdims=True), 1)
    return (filled - mean.astype(np.float32)) * known


def _roughest(spectrum: Spectrum) -> list[str]:
    power = (spectrum.values.astype(float) ** 2).sum(axis=1)
    return [spectrum.channels[place] for place in np.argsort(-power)]


def _channel(spectrum: Spectrum, channel: str, time_s: float, units: Units) -> Amplitudes:
    values, quantity = spectrum.values[spectrum.channels.index(channel)], spectrum.quantity
    return Amplitudes(time_s, quantity.value, units[quantity], channel, spectrum.frequencies_hz, values)


def _velocity(view: _View, rpm: float | None) -> Spectrum | None:
    """Over the range in which a machine's own lines lie, from the spectrum that resolves them best."""
    spectra = [each for each in view.spectra if each.quantity != Quantity.ENVELOPE]
    low_hz, high_hz = ISO_BAND_HZ
    turn_hz = rpm / 60 if rpm else np.nan
    low_hz = np.fmin(low_hz, 0.3 * turn_hz)  # under a cage's frequency
    high_hz = np.fmin(np.fmax(high_hz, _FEWEST_ORDERS * turn_hz), _MOST_ORDERS * turn_hz)
    best = max(spectra, key=lambda each: (each.frequencies_hz <= high_hz).sum(), default=None)
    if best is None:
        return None
    hz = best.frequencies_hz
    shown = (hz >= low_hz) & (hz <= high_hz) & (hz > _LEAKY_LINES * (hz[1] - hz[0]))
    values = best.values[:, shown] * (MM_S_PER_G_HZ / hz[shown] if best.quantity == Quantity.ACCELERATION else 1)
    return Spectrum(values, hz[shown], best.channels, Quantity.VELOCITY) if shown.sum() > 1 else None


def _band_levels_db(spectrum: Spectrum, edges_hz: np.ndarray) -> np.ndarray:
    """NaN for a band with no line in it, or with nothing at all."""
    power = (spectrum.values.astype(float) ** 2).sum(axis=0) / HANN_BANDWIDTH
    summed = np.histogram(spectrum.frequencies_hz, edges_hz, weights=power)[0]
    return 10 * np.log10(np.where(summed > 0, summed, np.nan))


def _excerpt(signals: Sequence[Signal], channel: str, rpm: float | None, units: Units) -> Excerpt | None:
    """A few turns around the highest peak."""
    waveforms = [each for each in signals if isinstance(each, Waveform)]
    if not waveforms:
        return None
    waveform = min(waveforms, key=lambda e: (channel not in e.channels, _BY_PREFERENCE.index(e.quantity), -e.rate_hz))
    channel = channel if channel in waveform.channels else waveform.channels[0]
    values, rate_hz = waveform.values[waveform.channels.index(channel)], waveform.rate_hz
    size = min(len(values), max(2, round(_SHOWN_TURNS * rate_hz * 60 / rpm)) if rpm else _SHOWN_SAMPLES)
    start = int(np.clip(np.abs(_centred(values)).argmax() - size // 2, 0, len(values) - size))
    shown, quantity = values[start : start + size].astype(float), waveform.quantity
    return Excerpt(quantity.value, units[quantity], channel, rate_hz, start / rate_hz, shown, len(values) / rate_hz)
