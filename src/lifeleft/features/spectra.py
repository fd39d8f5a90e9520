"""A channel's spectrum with its floor and lines, from whichever kind of measurement."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from lifeleft.data.indicators import Quantity
from lifeleft.data.signals import Signal, Spectrum, Waveform
from lifeleft.data.units import GRAVITY
from lifeleft.dsp.lines import HANN_BANDWIDTH, find_lines, noise_floor
from lifeleft.features import quality

MM_S_PER_G_HZ = 1000 * GRAVITY / (2 * np.pi)
"""The velocity of a line is this times its acceleration, over its frequency."""

_LINE = 6.0  # power over the floor that noise reaches at one bin in 400
_OWN_ERROR, _ANALYSERS_ERROR = 0.02, 0.12  # bins; an analyser's taper is only presumed to be Hann's
_MOST_BINS = 2**20
_ENVELOPE_SPREAD_HZ = 500  # over which the envelope of a ringing resonance varies


class LineSpectrum(NamedTuple):
    """Of acceleration in g, or of an envelope."""

    step_hz: float
    power: np.ndarray
    """The squared RMS amplitude at each bin, from 0 Hz."""
    floor: np.ndarray
    lines: np.ndarray
    """Rows of `dsp.lines.LINE`."""

    @classmethod
    def of(cls, power: np.ndarray, step_hz: float, least_error: float = _OWN_ERROR) -> "LineSpectrum":
        floor = noise_floor(power)
        return cls(step_hz, power, floor, find_lines(power, floor, step_hz, _LINE, least_error))

    def in_depths(self) -> "LineSpectrum":
        """An instrument's envelope spectrum, as depths of modulation.

        It lacks the envelope's mean, which is judged from the floor: noise's envelope varies about as much as its mean.
        """
        mean = np.sqrt(np.median(self.floor) / HANN_BANDWIDTH / self.step_hz * _ENVELOPE_SPREAD_HZ)
        lines = self.lines.copy()
        lines["amplitude"] *= 2**0.5 / mean
        scale = np.float32(2 / mean**2)
        return LineSpectrum(self.step_hz, self.power * scale, self.floor * scale, lines)


def differentiated(velocity: np.ndarray, rate_hz: float) -> np.ndarray:
    """Waveforms in mm/s as acceleration in g, by way of their spectrum."""
    mirrored = np.concatenate([velocity, velocity[..., -2:0:-1]], axis=-1, dtype=float)  # its ends meet with no step
    slopes = np.fft.rfft(mirrored) * 1j * np.fft.rfftfreq(mirrored.shape[-1], 1 / rate_hz) / MM_S_PER_G_HZ
    return np.fft.irfft(slopes)[..., : velocity.shape[-1]].astype(np.float32)


def live_channels(like: Waveform, values: np.ndarray, alive: np.ndarray) -> Waveform:
    """A waveform of the channels that are `alive`. For velocity, `values` are already `differentiated`."""
    quantity = Quantity.ACCELERATION if like.quantity == Quantity.VELOCITY else like.quantity
    channels = tuple(compress(like.channels, alive))
    return Waveform(
        values if len(channels) == len(values) else values[alive], like.rate_hz, channels, quantity, like.pulses_s
    )


def live_signal(signal: Signal) -> Signal:
    """One signal as its lines are sought in. `measure` takes the same steps a batch at a time."""
    if isinstance(signal, Spectrum):
        return signal
    values = signal.values[None].copy()
    alive = quality.checked(values)[1][0]
    return live_channels(
        signal, differentiated(values[0], signal.rate_hz) if signal.quantity == Quantity.VELOCITY else values[0], alive
    )


def line_spectra(spectrum: Spectrum) -> list[LineSpectrum]:
    """Of each channel of an analyser's spectrum, on even bins from 0 Hz. Velocity becomes acceleration."""
    given_hz = spectrum.frequencies_hz.astype(float)
    step_hz = max((given_hz[-1] - given_hz[0]) / (len(given_hz) - 1), given_hz[-1] / _MOST_BINS)
    hz = step_hz * np.arange(round(given_hz[-1] / step_hz) + 1)
    found = []
    for values in np.nan_to_num(spectrum.values, posinf=0, neginf=0):
        amplitude = np.interp(hz, given_hz, values)
        if spectrum.quantity == Quantity.VELOCITY:
            amplitude *= hz / MM_S_PER_G_HZ
        found.append(LineSpectrum.of((amplitude**2).astype(np.float32), step_hz, _ANALYSERS_ERROR))
    return found
