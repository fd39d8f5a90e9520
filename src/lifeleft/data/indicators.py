"""Indicators: the named numbers from which every verdict is made."""

from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple


class Quantity(StrEnum):
    """What a measurement is of. Different quantities are never added up."""

    ACCELERATION = "acceleration"
    VELOCITY = "velocity"
    ENVELOPE = "envelope"
    """Demodulated high-frequency vibration, such as gE or PeakVue."""
    TEMPERATURE = "temperature"


UNITS = {Quantity.ACCELERATION: "g", Quantity.VELOCITY: "mm/s", Quantity.ENVELOPE: "gE", Quantity.TEMPERATURE: "°C"}
"""What each quantity is converted to when it is read."""

BAND_EDGES_HZ = (10, 250, 500, 1000, 2000, 4000, 8000, 16000)
BANDS = {f"band_{low}_{high}_hz": (low, high) for low, high in pairwise(BAND_EDGES_HZ)}
AMPLITUDES = ("level", "std", "rms", "peak", "peak_to_peak")
"""The statistics of the whole signal that have its unit, the steadiest first."""
SHAPES = ("kurtosis", "crest_factor")
"""The statistics that say how impulsive a signal is, whatever its size."""

PARTS = ("outer_race", "inner_race", "rolling_element", "cage")
FAMILIES = (*PARTS, "bearing_family")
"""The strength of each part's fault frequency, and of a family of lines that is a bearing's but fits no part."""
ORDERS = ("1x", "2x", "harmonics", "half_orders", "vane_pass", "gear_mesh", "mesh_sidebands")
"""The levels of the machine's own lines."""

_WORDS = {"rms": "RMS", "std": "RMS", "peak_to_peak": "peak-to-peak", "impulsiveness": "kurtosis without lone spikes"}


class Indicator(NamedTuple):
    """One trended number, such as the velocity RMS in the horizontal direction, in mm/s."""

    quantity: Quantity
    statistic: str
    """One of `AMPLITUDES`, `SHAPES` or `BANDS`, or of the spectral lines in `FAMILIES` and `ORDERS`."""
    direction: str = ""
    """The axis or channel; empty if the source names none."""
    unit: str = ""
    """Empty for a ratio, and for an amplitude whose source names no unit."""

    @property
    def key(self) -> str:
        """A text that `from_key` turns back into this indicator, for storing."""
        return "|".join((self.quantity, self.statistic, self.unit, self.direction))

    @classmethod
    def from_key(cls, key: str) -> "Indicator":
        quantity, statistic, unit, direction = key.split("|", 3)
        return cls(Quantity(quantity), statistic, direction, unit)

    @property
    def name(self) -> str:
        """As a column's name, such as x_velocity_rms."""
        quantity = "" if self.quantity == Quantity.ACCELERATION else self.quantity
        return "_".join(filter(None, (self.direction, quantity, self.statistic))).replace(" ", "_")

    @property
    def label(self) -> str:
        """In words, such as "velocity RMS (x)". An amplitude with no unit is not known to be acceleration."""
        if self.statistic in BANDS:
            # Its upper end is left out, since a recording may stop short of it.
            words = f"{self.quantity} in the band from {BANDS[self.statistic][0]:,} Hz"
        elif self.statistic in FAMILIES:
            words = f"strength of the {self.statistic.replace('_', ' ')} lines"
        else:
            words = _WORDS.get(self.statistic) or self.statistic.replace("_", " ")
            if self.quantity != Quantity.ACCELERATION or self.unit:
                words = f"{self.quantity} {words}"
        return f"{words} ({self.direction})" if self.direction else words
