"""One recording as an analyst lays it out: its spectra and envelope spectra, against the shaft's exact speed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from lifeleft.data.indicators import Quantity
from lifeleft.data.signals import Signal, Spectrum, Waveform
from lifeleft.dsp.demodulation import centred_fft, impulsive_bands, modulation_spectrum, quick_length, squared_envelope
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
from lifeleft.jit import kernel

Result = TypeVar("Result")

FEWEST_TURNS = 2.4
"""A recording of fewer shows no fault frequency."""
RESOLVING_TURNS = 3.5
"""With fewer, or with fewer bins to an order, the orders of the shaft merge."""
MOST_TURNS = 400
"""No more are used, since the speed wanders and the lines smear."""

_ENVELOPE_ORDERS = 80  # five harmonics of a large roller bearing's inner race
_NARROWEST_ORDERS = 22  # a band must hold a few harmonics for them to beat
_IMPULSIVE_BANDS = 3
_UNKNOWN = np.empty(0, np.int64)  # the sources of lines that have not been sorted out yet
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
    if turns is None:
        pulses_s, samples = waveform.pulses_s, waveform.values.shape[1]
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


def by_tachometer(signals: Sequence[Signal]) -> tuple[list[Signal], tuple[float, float] | None]:
    """A recording's signals `at_steady_speed`, where they have pulses, and that speed."""
    steady = [at_steady_speed(each) if isinstance(each, Waveform) else (each, None) for each in signals]
    return [signal for signal, _ in steady], next((speed for _, speed in steady if speed), None)


def used_part(waveform: Waveform, turn_hz: float = np.nan) -> np.ndarray:
    """Its first `MOST_TURNS` turns, but at least a second, cut to a length whose FFT is quick."""
    most = int(max(MOST_TURNS / turn_hz, 1) * waveform.rate_hz) if turn_hz > 0 else waveform.values.shape[1]
    return waveform.values[:, : quick_length(max(16, min(waveform.values.shape[1], most)))]


@dataclass
class _Channel:
    """One channel of one signal, on its way through a survey."""

    place: int
    name: str
    is_envelope: bool
    step_hz: float = np.nan
    samples: np.ndarray | None = None
    fft: np.ndarray | None = None
    spectrum: LineSpectrum | None = None


class _Band(NamedTuple):
    """Bins to be demodulated."""

    survey: int
    channel: _Channel
    first: int
    bins: np.ndarray
    broad: bool


def surveys(
    recordings: Sequence[Sequence[Signal]], turns_hz: Sequence[float], *, thorough: bool = False
) -> list[Survey]:
    """Of recordings' live channels, with no velocity waveforms among them, each at about its speed in `turns_hz`.

    Two fixed bands of each waveform are demodulated. If `thorough`, the most impulsive narrower ones are too. No
    recording's survey depends on another's: they go together only because FFTs are twice as quick in batches.
    """
    channels = [_channels_of(signals, hz) for signals, hz in zip(recordings, turns_hz, strict=True)]
    sampled = [
        (each, each.samples, hz)
        for own, hz in zip(channels, turns_hz, strict=True)
        for each in own
        if each.samples is not None
    ]
    for (channel, _, turn_hz), fft in zip(sampled, _batched(centred_fft, [each[1] for each in sampled]), strict=True):
        channel.fft = fft
        if turn_hz >= RESOLVING_TURNS * channel.step_hz:
            channel.spectrum = LineSpectrum.of(hann_power(fft), channel.step_hz)
    found = [_direct_survey(own, hz) for own, hz in zip(channels, turns_hz, strict=True)]

    bands = [
        band
        for number, own in enumerate(channels)
        for each in own
        for band in _bands(number, found[number], each, thorough)
    ]
    for band, (squared, modulation) in zip(bands, _batched(_demodulated, [each.bins for each in bands]), strict=True):
        survey, step_hz = found[band.survey], band.channel.step_hz
        power = hann_power(modulation[: int(_ENVELOPE_ORDERS * survey.shaft.hz / step_hz)])
        band_hz = band.first * step_hz, (band.first + len(band.bins)) * step_hz
        survey.envelopes.append(
            View(band.channel.name, LineSpectrum.of(power, step_hz), _UNKNOWN, band_hz, band.broad, squared)
        )
    return [_finished(survey, own) for survey, own in zip(found, channels, strict=True)]


def _demodulated(bands: np.ndarray) -> Iterable[tuple[np.ndarray, np.ndarray]]:
    """Each band's squared envelope, and the FFT of that."""
    squared = squared_envelope(bands)
    return zip(squared, modulation_spectrum(squared), strict=True)


def _batched(transform: Callable[[np.ndarray], Iterable[Result]], rows: Sequence[np.ndarray]) -> list[Result]:
    """Each row's transform, taken together with those of the same length."""
    done: dict[int, Result] = {}
    for length in {len(row) for row in rows}:
        places = [place for place, row in enumerate(rows) if len(row) == length]
        done.update(zip(places, transform(np.array([rows[place] for place in places])), strict=True))
    return [done[place] for place in range(len(rows))]


def _channels_of(signals: Sequence[Signal], turn_hz: float) -> list[_Channel]:
    channels = []
    for place, signal in enumerate(signals):
        is_envelope, turns = signal.quantity == Quantity.ENVELOPE, turns_of(signal, turn_hz)
        if isinstance(signal, Waveform) and turns >= FEWEST_TURNS:
            for name, row in zip(signal.channels, used_part(signal, turn_hz), strict=True):
                channels.append(_Channel(place, name, is_envelope, signal.rate_hz / len(row), samples=row))
        elif isinstance(signal, Spectrum) and turns >= RESOLVING_TURNS:
            for name, spectrum in zip(signal.channels, line_spectra(signal), strict=True):
                channels.append(_Channel(place, name, is_envelope, spectrum=spectrum))
    return channels


def _direct_survey(channels: Sequence[_Channel], turn_hz: float) -> Survey:
    """Of the spectra as they are, before any waveform is demodulated."""
    direct = {(each.place, each.name): each.spectrum for each in channels if each.spectrum and not each.is_envelope}
    shaft = find_shaft(list(direct.values()), turn_hz) if direct else given_shaft(turn_hz)
    given = [
        View(each.name, each.spectrum.in_depths(), _UNKNOWN) for each in channels if each.spectrum and each.is_envelope
    ]
    survey = Survey(shaft, {}, {}, given)
    for key, spectrum in direct.items():
        sources = sources_of(spectrum.lines, shaft.hz, shaft.error_hz)
        unmark_chance_orders(spectrum.lines, sources, shaft.hz)
        mark_meshes(spectrum.lines, sources, shaft.hz, shaft.error_hz)
        survey.direct[key] = View(key[1], spectrum, sources)
        survey.remainders[key] = without_machine(spectrum.power, spectrum.floor, spectrum.lines, sources)
    return survey


def _bands(number: int, survey: Survey, channel: _Channel, thorough: bool) -> list[_Band]:
    """Impacts ring a resonance somewhere above the machine's own vibration: the two fixed bands span four octaves."""
    if channel.fft is None or channel.is_envelope:
        return []
    fft = channel.fft
    if channel.spectrum:  # a loud gear would drown a bearing's impacts, and beat with its own sidebands
        _cut_down(fft, channel.spectrum.power, survey.remainders[channel.place, channel.name])
    top, narrowest = len(fft) - 1, max(32, int(_NARROWEST_ORDERS * survey.shaft.hz / channel.step_hz))
    edges = [(first, end) for first, end in ((top // 4, top), (top // 16, top // 4)) if end - first >= narrowest]
    if thorough:
        edges += impulsive_bands(fft, narrowest, _IMPULSIVE_BANDS)
    return [_Band(number, channel, first, fft[first:end], 3 * (end - first) > 2 * top) for first, end in edges]


@kernel
def _cut_down(fft: np.ndarray, power: np.ndarray, remainder: np.ndarray) -> None:
    parts = fft.view(np.float32)
    for k in range(len(fft)):
        share = np.sqrt(remainder[k] / power[k]) if remainder[k] < power[k] else np.float32(1)
        parts[2 * k] *= share
        parts[2 * k + 1] *= share


def _finished(survey: Survey, channels: Sequence[_Channel]) -> Survey:
    """With the envelopes' lines sorted out, and the speed sought in them if the plain spectra did not show it."""
    shaft = survey.shaft
    if survey.envelopes and not shaft.confirmed and any(each.spectrum for each in channels):
        shaft = find_shaft([view.spectrum for view in survey.envelopes], shaft.hz)
    envelopes = [
        view._replace(sources=sources_of(view.spectrum.lines, shaft.hz, shaft.error_hz)) for view in survey.envelopes
    ]
    return survey._replace(shaft=shaft, envelopes=envelopes)
