"""A spectrum as it was exported, brought to RMS amplitudes against Hz."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lifeleft.data import units
from lifeleft.data.quantities import LEVELS, Meaning, meaning_of
from lifeleft.data.signals import Spectrum
from lifeleft.errors import DamagedFileError, InputError
from lifeleft.reading.channels import Channel
from lifeleft.reading.formats.contents import Block, Column

_RMS_PER = {"peak": 1 / math.sqrt(2), "peak_to_peak": 1 / math.sqrt(8)}  # each line is a sine
_HANN_BANDWIDTH = 1.5  # in lines: a density times this width is the power that an analyser shows in a line
_ORDERS_REACH = 250  # an axis with no unit that ends below this is as likely in orders, or kHz, as in Hz
_REAL, _IMAGINARY = (
    re.compile(rf"(?i)(?<![a-z])({part})(.?part)?(?![a-z])") for part in ("re|real", "im|imag(inary)?")
)


def with_magnitudes(block: Block) -> Block | None:
    """With a real part and the imaginary part after it as one column; None if it has no such pair."""
    for number, (real, imaginary) in enumerate(pairwise(block.columns)):
        if real.numeric and imaginary.numeric and _REAL.search(real.name) and _IMAGINARY.search(imaginary.name):
            name = _REAL.sub("", real.name).strip(" _-()") or "amplitude"
            both = real._replace(name=name, values=np.hypot(real.values, imaginary.values))
            return replace(block, columns=[*block.columns[:number], both, *block.columns[number + 2 :]])
    return None


def frequencies_of(axis: Column, meaning: Meaning, rpm: float | None) -> np.ndarray:
    unit = meaning.unit or ("rpm" if meaning.kind == "rpm" else "")
    if not (np.diff(axis.values) > 0).all():
        raise DamagedFileError(f"{axis.name} does not keep rising; give each spectrum a time column, or its own file")
    if units.is_order(unit):
        if not rpm:
            raise InputError("its axis is in orders, and the shaft's speed is not known; give it with --rpm")
        return axis.values * (rpm / 60)
    if not unit and axis.values[-1] < _ORDERS_REACH:
        raise InputError(
            f'{axis.name!r} has no unit; give it as in --columns "frequency (Hz)={axis.name}", or kHz, CPM or orders'
        )
    return axis.values * (units.in_hertz(unit) or 1.0)


def scaling_of(channel: Channel, title: str) -> str:
    """Which amplitude a line gives: as its unit or name says, else as the file does, else its RMS."""
    said = (units.statistic_in(channel.meaning.unit), channel.meaning.kind, title and meaning_of(title).kind)
    return next((each for each in said if each in LEVELS), "rms")


def spectrum_of(channels: Sequence[Channel], frequencies_hz: np.ndarray, title: str) -> Spectrum:
    """Of channels of one quantity."""
    values = np.array([_rms_lines(channel, frequencies_hz, title) for channel in channels], np.float32)
    return Spectrum(values, frequencies_hz, tuple(channel.name for channel in channels), channels[0].quantity)


def _rms_lines(channel: Channel, frequencies_hz: np.ndarray, title: str) -> np.ndarray:
    values, unit = channel.values.astype(float), channel.meaning.unit
    if units.is_decibel(unit):
        values = units.from_decibels(values)
    elif (values < 0).mean() > 0.1:
        raise InputError(
            f'{channel.name} has negative amplitudes; if they are decibels, give --columns "rms (dB)={channel.name}"'
        )
    if power := units.power_of(unit or ("g2/Hz" if re.search(r"(?i)psd|density", channel.name) else "")):
        values = np.sqrt(np.abs(values) * (np.gradient(frequencies_hz) * _HANN_BANDWIDTH if power[1] else 1))
    return np.abs(values) * channel.factor * _RMS_PER.get(scaling_of(channel, title), 1)
