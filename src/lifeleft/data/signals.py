"""The measurements that are more than one number: waveforms and spectra."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lifeleft.data.indicators import Quantity
from lifeleft.errors import DamagedFileError, InputError

MIN_SAMPLES = 64
MAX_CHANNELS = 64


class Waveform(NamedTuple):
    values: np.ndarray
    """(channel, sample), float32, in the quantity's unit. Gaps are NaN."""
    rate_hz: float
    channels: tuple[str, ...]
    quantity: Quantity = Quantity.ACCELERATION
    pulses_s: np.ndarray | None = None
    """When a tachometer marked each turn of the shaft, counted from the first sample."""

    @classmethod
    def of(
        cls,
        values: ArrayLike,
        rate_hz: float | None,
        factors: ArrayLike = 1,
        channels: tuple[str, ...] = (),
        quantity: Quantity = Quantity.ACCELERATION,
    ) -> "Waveform":
        """Check samples shaped (sample) or (channel, sample), and scale each channel by its factor."""
        array = np.atleast_2d(values)
        if array.ndim != 2 or array.dtype.kind not in "fiu" or len(array) > MAX_CHANNELS:
            raise InputError(
                f"a waveform is real numbers shaped (channel, sample), with at most {MAX_CHANNELS} channels; got "
                f"{array.shape}"
            )
        if array.shape[1] < MIN_SAMPLES:
            raise DamagedFileError(f"only {array.shape[1]} samples; a recording needs at least {MIN_SAMPLES}")
        if rate_hz is None or not 0 < rate_hz < math.inf:
            raise InputError("the sample rate is not known; give it with --rate (rate_hz in Python)")
        # Scaling in float64 and rounding once gives the same float32 whichever unit was declared.
        scaled = np.empty(array.shape, np.float32)
        with np.errstate(over="ignore"):
            np.multiply(array, np.reshape(factors, (-1, 1)), out=scaled, dtype=np.float64, casting="same_kind")
        names = channels or tuple(str(number + 1) for number in range(len(array)))
        return cls(scaled, float(rate_hz), names, quantity)


class Spectrum(NamedTuple):
    values: np.ndarray
    """(channel, line), float32; the RMS amplitude of each line, in the quantity's unit."""
    frequencies_hz: np.ndarray
    """Rising, one for each line."""
    channels: tuple[str, ...]
    quantity: Quantity = Quantity.ACCELERATION


Signal = Waveform | Spectrum
Source = Callable[[], tuple[Signal, ...]]
"""Reads one recording's waveforms and spectra. Channels of one quantity and rate share a signal."""


def acceleration_waveform(signals: Sequence[Signal]) -> Waveform | None:
    """The one that the networks read: of several, that with the highest rate."""
    found = [each for each in signals if isinstance(each, Waveform) and each.quantity == Quantity.ACCELERATION]
    return max(found, key=lambda each: each.rate_hz, default=None)
