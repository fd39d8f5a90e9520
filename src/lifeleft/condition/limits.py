"""Absolute limits, which need no baseline: the zones of ISO 20816-3, and the user's own."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lifeleft.data import units
from lifeleft.data.indicators import UNITS, Indicator, Quantity
from lifeleft.errors import InputError

ZONES = "ABCD"
ZONE_BOUNDS_MM_S = {
    "medium-rigid": (1.4, 2.8, 4.5),
    "medium-flexible": (2.3, 4.5, 7.1),
    "large-rigid": (2.3, 4.5, 7.1),
    "large-flexible": (3.5, 7.1, 11.0),
}
"""Between A and B, B and C, and C and D. A machine in zone C is unfit for long running, and in D takes damage."""
USUAL_CLASS = "large-flexible"  # the most lenient, so that its zones C and D are so for any machine
NO_ZONE = -1


class Limit(NamedTuple):
    quantity: Quantity
    value: float
    """In the quantity's own unit."""

    @classmethod
    def parse(cls, text: str) -> "Limit":
        """From a number and a unit, such as 7.1mm/s, 5g, 4gE or 90C."""
        if match := re.fullmatch(r"\s*(\d*[.,]?\d+)\s*(\D.*)", str(text)):
            value, unit = float(match[1].replace(",", ".")), units.plain(match[2]).lstrip("°º").removeprefix("deg")
            if unit in ("c", "f"):
                return cls(Quantity.TEMPERATURE, value if unit == "c" else (value - 32) / 1.8)
            if (measured := units.quantity_in(match[2])) and 0 < value < math.inf:
                return cls(measured[0], value * measured[1])
        raise InputError(f"--limit {text}: give a number above 0 and its unit, such as 7.1mm/s, 5g, 4gE or 90C")

    def __str__(self) -> str:
        return f"{self.value:.3g} {UNITS[self.quantity]}"


def overall(indicators: Mapping[Indicator, np.ndarray], quantity: Quantity, count: int) -> np.ndarray:
    """At each recording, the quantity's RMS in the direction where it is highest; NaN if there is none.

    Where only a peak is given, the RMS is that of a tone.
    """
    found = np.full(count, np.nan)
    for statistic, factor in (("std", 1), ("rms", 1), ("peak", 0.5**0.5), ("peak_to_peak", 0.125**0.5)):
        if given := [values for each, values in indicators.items() if each[:2] == (quantity, statistic)]:
            found = np.where(np.isnan(found), np.fmax.reduce(given) * factor, found)
    return found


def zones(velocity_mm_s: np.ndarray, machine_class: str | None) -> np.ndarray:
    """Places in `ZONES`, or `NO_ZONE`."""
    first, second, third = ZONE_BOUNDS_MM_S[machine_class or USUAL_CLASS]
    found = (velocity_mm_s > first).astype(np.int8) + (velocity_mm_s > second) + (velocity_mm_s > third)
    return np.where(np.isnan(velocity_mm_s), np.int8(NO_ZONE), found)


def with_zone_limit(limits: Sequence[Limit], machine_class: str | None) -> list[Limit]:
    """First the velocity at which zone C begins, then the user's own."""
    return [Limit(Quantity.VELOCITY, ZONE_BOUNDS_MM_S[machine_class or USUAL_CLASS][1]), *limits]
