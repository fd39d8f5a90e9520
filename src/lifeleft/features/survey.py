"""One recording as an analyst lays it out: its spectra and envelope spectra, against the shaft's exact speed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lifeleft.data.indicators import Quantity
from lifeleft.data.signals import Signal, Spectrum, Waveform
from lifeleft.dsp.demodulation import impulsive_bands, modulation_power, quick_length, squared_envelope
from lifeleft.dsp.lines import hann_power
from lifeleft.dsp.orders import order_track, turns_from_pulses
from lifeleft.features.shaft import (
    Shaft,
    find_shaft,
    given_shaft,
    mark_meshes,
    sources_of,
    unmark_chance_orders,
    without_machine,
)
from lifeleft.features.spectra import LineSpectrum, line_spectra

FEWEST_TURNS = 2.4
"""A recording of fewer shows no fault frequency."""
RESOLVING_TURNS = 3.5
"""With fewer, or with fewer bins to an order, the orders of the shaft merge."""
MOST_TURNS = 400
"""No more are used, since the speed wanders and the lines smear."""

_ENVELOPE_ORDERS = 80  # five harmonics of a large roller bearing's inner race
_NARROWEST_ORDERS = 22  # a band must hold a few harmonics for them to beat
_IMPULSIVE_BANDS = 3
_STEADY = 0.002  # a speed that changes by less than this share needs no tracking


class View(NamedTuple):
    """One spectrum of one channel."""

    channel: str
    spectrum: LineSpectrum
    sources: np.ndarray
    """Whose each line is, as `features.shaft` numbers them."""
    band_hz: tuple[float, float] | None = None
    """For an envelope, the band that was demodulated, if it is known."""
    broad: bool = True
    """Whether that band reaches over most of the spectrum."""
    squared: np.ndarray | None = None
    """The squared envelope itself."""


class Survey(NamedTuple):
    shaft: Shaft
    direct: dict[tuple[int, str], View]
    """The acceleration spectra, by the signal's place in the recording and the channel."""
    remainders: dict[tuple[int, str], np.ndarray]
    """Their power without the machine's lines."""
    envelopes: list[View]
    """In depth of modulation."""


def turns_of(signal: Signal, turn_hz: float) -> float:
    """The turns of the shaft in a waveform; for a spectrum, its bins to an order, which is the same."""
    if isinstance(signal, Waveform):
        return signal.values.shape[1] / signal.rate_hz * turn_hz
    return turn_hz * (len(signal.frequencies_hz) - 1) / max(float(np.ptp(signal.frequencies_hz)), 1e-9)


def at_steady_speed(waveform: Waveform, turns: np.ndarray | None = None) -> tuple[Waveform, tuple[float, float] | None]:
    """The waveform as if the shaft had kept its mean speed; that speed in Hz, and the share by which it changed.

    The shaft's angle is `turns`, or else from the waveform's pulses. With neither, the speed is None.
    """
    samples = waveform.values.shape[1]
    if turns is None:
        pulses_s = waveform.pulses_s
        if pulses_s is None or not waveform.channels or len(pulses_s) < 3 or not (np.diff(pulses_s) > 0).all():
            return waveform, None
        turns = turns_from_pulses(pulses_s, samples=samples, rate_hz=waveform.rate_hz)
    steps = np.diff(turns)
    if not steps.min() > 0:
        return waveform, None
    change = float(np.ptp(steps) / steps.mean())
    values = order_track(waveform.values, turns)[0] if change > _STEADY else waveform.values
    speed = float(steps.mean() * waveform.rate_hz), change if change > _STEADY else 0.0
    return waveform._replace(values=values, pulses_s=None), speed


def transformed(waveform: Waveform, turn_hz: float = np.nan) -> tuple[np.ndarray, float]:
    """The FFT of each channel over its length, and the step between bins."""
    most = int(max(MOST_TURNS / turn_hz, 1) * waveform.rate_hz) if turn_hz > 0 else waveform.values.shape[1]
    samples = quick_length(max(16, min(waveform.values.shape[1], most)))
    spectra = np.fft.rfft(waveform.values[:, :samples], norm="forward")
    spectra[:, 0] = 0
    return spectra, waveform.rate_hz / samples


def survey(signals: Sequence[Signal], turn_hz: float, *, thorough: bool = False) -> Survey:
    """Of one recording's live channels, with no velocity waveforms among them, at about the speed `turn_hz`.

    Two fixed bands of each waveform are demodulated. If `thorough`, the most impulsive narrower ones are too.
    """
    direct: dict[tuple[int, str], LineSpectrum] = {}
    ffts: dict[tuple[int, str], tuple[np.ndarray, float]] = {}
    envelopes: list[View] = []
    for place, signal in enumerate(signals):
        turns = turns_of(signal, turn_hz)
        if turns < FEWEST_TURNS or not signal.channels:
            continue
        keys = [(place, channel) for channel in signal.channels]
        if isinstance(signal, Spectrum):
            spectra = line_spectra(signal)
        else:
            rows, step_hz = transformed(signal, turn_hz)
            if signal.quantity != Quantity.ENVELOPE:
                ffts |= {key: (row, step_hz) for key, row in zip(keys, rows, strict=True)}
            spectra = [LineSpectrum.of(hann_power(row), step_hz) for row in rows if turns >= RESOLVING_TURNS]
        if signal.quantity == Quantity.ENVELOPE:
            envelopes += [View(key[1], each.in_depths(), _UNKNOWN) for key, each in zip(keys, spectra, strict=False)]
        elif turns >= RESOLVING_TURNS:
            direct |= dict(zip(keys, spectra, strict=True))

    shaft = find_shaft(list(direct.values()), turn_hz) if direct else given_shaft(turn_hz)
    views, remainders = {}, {}
    for key, spectrum in direct.items():
        sources = sources_of(spectrum.lines, shaft.hz, shaft.error_hz)
        unmark_chance_orders(spectrum.lines, sources, shaft.hz)
        mark_meshes(spectrum.lines, sources, shaft.hz, shaft.error_hz)
        views[key] = View(key[1], spectrum, sources)
        remainders[key] = without_machine(spectrum.power, spectrum.floor, spectrum.lines, sources)
    for key, (fft, step_hz) in ffts.items():
        if key in direct:  # a loud gear would drown a bearing's impacts, and beat with its own sidebands
            fft = fft * np.sqrt(remainders[key] / np.maximum(direct[key].power, np.float32(1e-36)))
        envelopes += _demodulated(key[1], fft, step_hz, shaft.hz, thorough)
    if envelopes and direct.keys() >= ffts.keys() and not shaft.confirmed:
        shaft = find_shaft([view.spectrum for view in envelopes], turn_hz)
    envelopes = [view._replace(sources=sources_of(view.spectrum.lines, shaft.hz, shaft.error_hz)) for view in envelopes]
    return Survey(shaft, views, remainders, envelopes)


_UNKNOWN = np.empty(0, np.int64)


def _demodulated(channel: str, fft: np.ndarray, step_hz: float, turn_hz: float, thorough: bool) -> list[View]:
    """Impacts ring a resonance somewhere above the machine's own vibration: the two bands span four octaves."""
    top, narrowest = len(fft) - 1, max(32, int(_NARROWEST_ORDERS * turn_hz / step_hz))
    bands = [(first, end) for first, end in ((top // 4, top), (top // 16, top // 4)) if end - first >= narrowest]
    if thorough:
        bands += impulsive_bands(fft, narrowest, _IMPULSIVE_BANDS)
    views = []
    for first, end in bands:
        squared = squared_envelope(fft[first:end])
        power = modulation_power(squared, int(_ENVELOPE_ORDERS * turn_hz / step_hz))
        band_hz, broad = (first * step_hz, end * step_hz), 3 * (end - first) > 2 * top
        views.append(View(channel, LineSpectrum.of(power, step_hz), _UNKNOWN, band_hz, broad, squared))
    return views
