"""What each recording's indicators say by themselves: of the bearing, and of the machine around it."""

import enum
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from lifeleft.data.indicators import FAMILIES, Indicator, Quantity
from lifeleft.features.sightings import CLEAR, SEEN

Columns = Mapping[Indicator, np.ndarray]
Usual = Mapping[Indicator, ArrayLike]

MARGIN = 1.3
"""How far a part's strength must be ahead of the next part's."""

_AXIAL = ("axial", "ax", "a")
_RISE = 2.0  # times the usual level: 6 dB, which ISO 20816 and common practice take for a real change
# The level from which each counts as a fault: by itself, and as a rise over its usual level. 4.5 and 2.8 mm/s are
# where ISO 20816-3's zone C begins for most machines; a sound machine's further orders are a fraction of its 1x.
_LEAST = {
    "1x": (4.5, 1.4),
    "2x": (2.8, 0.9),
    "harmonics": (0.8, 0.25),
    "half_orders": (1.0, 0.4),
    "gear_mesh": (1.5, 0.15),
    "mesh_sidebands": (0.3, 0.08),
    "level": (1.0, 0.0),
}
_MISALIGNED = 0.5  # 2x over 1x
_LOOSE = 0.08  # the further harmonics or the half orders, over the larger of 1x and 2x
_WORN_TEETH = 0.25  # a mesh's sidebands over the mesh
_MOST_RANDOM_KURTOSIS = 4.5  # noise has 3, and impacts more
_RINGING = 2.0  # a haystack; noise two octaves wide or more stays under it
_KNOCKS = 0.2  # depth of modulation at 1x; short knocks give little more


class BearingSign(enum.IntEnum):
    """The part that a recording shows to be damaged."""

    NONE = 0
    OUTER_RACE = 1
    INNER_RACE = 2
    ROLLING_ELEMENT = 3
    CAGE = 4
    UNNAMED = 5
    """A bearing's family of lines, but of no one part."""


class MachineFault(enum.IntFlag):
    UNBALANCE = 1
    MISALIGNMENT = 2
    LOOSENESS = 4
    GEAR_MESH = 8
    FLOW = 16

    @property
    def names(self) -> list[str]:
        return [str(each.name).lower() for each in self]


def strengths(indicators: Columns, count: int) -> np.ndarray:
    """Shaped (recording, family): the strength of each of `FAMILIES` in the channel where it is greatest."""
    found = np.zeros((count, len(FAMILIES)))
    for indicator, values in indicators.items():
        if indicator.statistic in FAMILIES:
            column = FAMILIES.index(indicator.statistic)
            found[:, column] = np.fmax(found[:, column], values)
    return found


def bearing_evidence(indicators: Columns, count: int) -> np.ndarray:
    """A `BearingSign` for each recording: the part whose lines are clear, and well ahead of any other part's."""
    found = strengths(indicators, count)
    cage = found[:, FAMILIES.index("cage")].copy()
    found[:, FAMILIES.index("cage")] = 0  # damage to any other part shakes the cage too
    parts = np.sort(found[:, :-1], axis=1)
    named = (parts[:, -1] >= CLEAR) & (parts[:, -1] >= MARGIN * parts[:, -2]) & (MARGIN * parts[:, -1] >= found[:, -1])
    signs = np.select(
        [named, found.max(axis=1) >= CLEAR, cage >= CLEAR],
        [found[:, :-1].argmax(axis=1) + 1, BearingSign.UNNAMED, BearingSign.CAGE],
    )
    return signs.astype(np.int8)


def machine_evidence(indicators: Columns, count: int, usual: Usual | None = None) -> np.ndarray:
    """The `MachineFault` bits of each recording.

    Parameters
    ----------
    usual
        Each indicator's normal level, as one number or one for each recording; NaN where it is not known. With it, a
        fault is also found from what has risen, long before it is severe in itself.
    """
    faults = _pattern(_Levels(indicators, count, None))
    if usual:
        risen = _pattern(_Levels(indicators, count, usual))
        # What has risen tells the faults of the shaft apart better than what was always there.
        faults = np.where(risen & _OF_THE_SHAFT, faults & ~_OF_THE_SHAFT, faults) | risen
    return faults.astype(np.uint8)


def broadband_excuse(indicators: Columns, count: int, faults: np.ndarray) -> np.ndarray:
    """For each recording, the `MachineFault` that would explain a rise in its acceleration levels, or 0.

    The levels already leave out the machine's lines. Two faults reach them even so: flow, and the knocks of a loose
    part, if `faults` has looseness. Neither excuses a recording with any sign of a bearing's lines.
    """
    levels = _Levels(indicators, count, None)
    knocking = (faults & MachineFault.LOOSENESS > 0) & (levels.highest("1x", Quantity.ENVELOPE) >= _KNOCKS)
    excuse = np.select([knocking & _no_family(levels), _hisses(levels)], [MachineFault.LOOSENESS, MachineFault.FLOW])
    return excuse.astype(np.uint8)


_OF_THE_SHAFT = int(MachineFault.UNBALANCE | MachineFault.MISALIGNMENT | MachineFault.LOOSENESS)


class _Levels:
    """The indicators over their channels: as they are, or with `usual`, the part of each that has risen."""

    def __init__(self, indicators: Columns, count: int, usual: Usual | None) -> None:
        self.indicators, self.count, self.usual = indicators, count, usual

    def by_channel(self, statistic: str, quantity: Quantity) -> dict[Indicator, np.ndarray]:
        return {
            each: values
            for each, values in self.indicators.items()
            if each.statistic == statistic and each.quantity == quantity
        }

    def highest(self, statistic: str, quantity: Quantity) -> np.ndarray:
        """As it is; NaN where no channel gives it."""
        return np.fmax.reduce([np.full(self.count, np.nan), *self.by_channel(statistic, quantity).values()])

    def size(self, statistic: str, quantity: Quantity = Quantity.VELOCITY, axial: bool | None = None) -> np.ndarray:
        size = np.zeros(self.count)
        for indicator, values in self.by_channel(statistic, quantity).items():
            if axial is None or axial == (indicator.direction.lower() in _AXIAL):
                if self.usual is not None:
                    before = np.asarray(self.usual.get(indicator, np.nan), float)
                    if quantity == Quantity.VELOCITY:  # a line that has only kept pace with the noise has not risen
                        level = Indicator(Quantity.ACCELERATION, "level", indicator.direction, "g")
                        with np.errstate(divide="ignore", invalid="ignore"):
                            louder = self.indicators.get(level, np.nan) / np.asarray(self.usual.get(level, np.nan))
                        before = before * np.fmin(np.fmax(louder, 1), _RISE)
                    values = np.where(values >= _RISE * before, values - before, 0)
                size = np.fmax(size, values)
        return size

    def counts(self, statistic: str, size: np.ndarray) -> np.ndarray:
        return size > _LEAST[statistic][self.usual is not None]


def _pattern(levels: _Levels) -> np.ndarray:
    radial, axial, twice = levels.size("1x", axial=False), levels.size("1x", axial=True), levels.size("2x")
    once, loose = np.maximum(radial, axial), np.zeros(levels.count, bool)
    for statistic in ("harmonics", "half_orders"):
        size = levels.size(statistic)
        alike = size > _LOOSE * np.maximum(once, twice)
        loose |= alike & (levels.counts(statistic, size) | levels.counts("1x", once) | levels.counts("2x", twice))
    # A coupling out of line bends the shafts twice a turn, and pushes along them; unbalance only pulls outwards.
    bent = twice >= _MISALIGNED * once
    pushed = (axial > radial) & (levels.highest("1x", Quantity.VELOCITY) > 0) & _has_radial(levels)
    misaligned = ~loose & ((bent & levels.counts("2x", twice)) | ((bent | pushed) & levels.counts("1x", once)))
    unbalanced = ~loose & ~misaligned & levels.counts("1x", radial)
    mesh, sidebands = (levels.size(name, Quantity.ACCELERATION) for name in ("gear_mesh", "mesh_sidebands"))
    worn = levels.counts("gear_mesh", mesh) | (
        levels.counts("mesh_sidebands", sidebands) & (sidebands > _WORN_TEETH * mesh)
    )
    worn &= ~(loose & (sidebands > mesh))  # knocks ring a resonance, whose row of orders is like a mesh's sidebands
    loud = levels.counts("level", levels.size("level", Quantity.ACCELERATION))
    return (
        MachineFault.UNBALANCE * unbalanced
        + MachineFault.MISALIGNMENT * misaligned
        + MachineFault.LOOSENESS * loose
        + MachineFault.GEAR_MESH * worn
        + MachineFault.FLOW * (loud & _hisses(levels) & ~worn & ~loose)
    )


def _has_radial(levels: _Levels) -> bool:
    return any(each.direction.lower() not in _AXIAL for each in levels.by_channel("1x", Quantity.VELOCITY))


def _no_family(levels: _Levels) -> np.ndarray:
    return strengths(levels.indicators, levels.count).max(axis=1) < SEEN


def _hisses(levels: _Levels) -> np.ndarray:
    """Noise from a machine with vanes, with no impacts in its envelope or, in a plain spectrum, no ringing resonance.

    A worn bearing hisses too, so anything less leaves the noise to the bearing.
    """
    searched = ~np.isnan(levels.highest("1x", Quantity.ENVELOPE))
    # A plain spectrum shows a bearing's lines late and faintly, so there a trace of them is enough.
    traceless = strengths(levels.indicators, levels.count).max(axis=1) < CLEAR / 4
    searched |= traceless & (levels.highest("haystack", Quantity.ACCELERATION) < _RINGING)
    smooth = ~(levels.highest("impulsiveness", Quantity.ACCELERATION) > _MOST_RANDOM_KURTOSIS)
    return searched & smooth & (levels.highest("vane_pass", Quantity.VELOCITY) > 0) & _no_family(levels)
