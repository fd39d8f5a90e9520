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
    """The measurements of one bearing at one time: a waveform, ready values, or both.

    Parameters
    ----------
    time_s : float
        Seconds since 1970, or since any start.
    waveform : array_like, optional
        Shaped (sample) or (channel, sample).
    rate_hz : float, optional
        The waveform's sample rate.
    unit : str
        Of the waveform, and of the features whose names give no other quantity.
    channels : tuple of str
        The waveform's; by default they are numbered.
    signals : tuple of Waveform and Spectrum
        Further measurements, already in g or mm/s.
    features : mapping, optional
        Ready values, named as a table's columns are, such as ``{"rms": 0.4, "velocity_rms": 2.1}``.
    rpm, load_n, temperature_c : float
        The speed, the load and the bearing's temperature; NaN if they are not known.
    meter_s : float
        The machine's hour meter, in seconds.
    running : float
        The machine's status: 1 if it runs, 0 if it stands.
    sensor_changed, cleared, greased, rebaselined : bool
        Events since the recording before.

    Examples
    --------
    >>> import lifeleft
    >>> lifeleft.Model().monitor().update(Recording(0, features={"velocity_rms": 12.0})).answer.iso_zone
    'D'
    """

    time_s: float
    waveform: ArrayLike | None = None
    _: KW_ONLY
    rate_hz: float | None = None
    unit: str = "g"
    channels: tuple[str, ...] = ()
    signals: tuple[Signal, ...] = ()
    features: Mapping[str, float] | Mapping[Indicator, float] | None = None
    rpm: float = math.nan
    load_n: float = math.nan
    temperature_c: float = math.nan
    meter_s: float = math.nan
    running: float = math.nan
    sensor_changed: bool = False
    cleared: bool = False
    greased: bool = False
    rebaselined: bool = False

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
