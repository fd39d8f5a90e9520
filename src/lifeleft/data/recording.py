"""The measurements of one bearing at one time."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from numpy.typing import ArrayLike

from lifeleft.data import units
from lifeleft.data.indicators import Indicator
from lifeleft.data.quantities import indicator_of
from lifeleft.data.signals import Signal, Waveform


@dataclass(frozen=True)
class Recording:
    """A waveform shaped (sample) or (channel, sample), ready features such as {"rms": 0.4}, or both, at one time."""

    time_s: float
    waveform: ArrayLike | None = None
    _: KW_ONLY
    rate_hz: float | None = None
    unit: str = "g"
    """Of the waveform, and of the features whose names give no other quantity."""
    channels: tuple[str, ...] = ()
    signals: tuple[Signal, ...] = ()
    """Further waveforms and spectra, already in their quantities' units."""
    features: Mapping[str, float] | Mapping[Indicator, float] | None = None
    rpm: float = math.nan
    load_n: float = math.nan
    temperature_c: float = math.nan
    meter_s: float = math.nan
    """The machine's hour meter, in seconds."""
    running: float = math.nan
    """The machine's status: 1 if it runs, 0 if it stands."""
    sensor_changed: bool = False
    cleared: bool = False
    greased: bool = False
    rebaselined: bool = False
    """These four are events since the recording before."""

    def __call__(self) -> tuple[Signal, ...]:
        """Its waveforms and spectra."""
        if self.waveform is None:
            return self.signals
        quantity, factor = units.vibration_unit(self.unit)
        return (Waveform.of(self.waveform, self.rate_hz, factor, self.channels, quantity), *self.signals)

    def indicators(self) -> dict[Indicator, float]:
        """Its ready features, each in its indicator's unit. A name that says no indicator is left out."""
        found = {}
        for name, value in (self.features or {}).items():
            if isinstance(name, Indicator):
                found[name] = float(value)
            elif named := indicator_of(name, usual_unit=self.unit):
                found[named[0]] = float(value) * named[1]
        return found
