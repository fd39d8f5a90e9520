"""The evidence of each recording in the light of earlier ones: what has risen, and what does not follow the speed."""

import copy
from typing import Any, NamedTuple

import numpy as np

from lifeleft.data.indicators import ORDERS, Indicator, Quantity
from lifeleft.diagnosis.evidence import BearingSign, Columns, bearing_evidence, broadband_excuse, machine_evidence
from lifeleft.features.signatures import FAMILY_HZ

FIRST_READINGS = 3
"""Their median is the usual level."""
# Unbalance forces grow with the square of the speed, and the velocity that they cause with its cube.
_GROWTH_WITH_SPEED = {Quantity.VELOCITY: 3.0, Quantity.ACCELERATION: 2.0}
_OTHER_SPEED, _SAME_FREQUENCY = 0.03, 0.005  # as shares
_FIXED_FREQUENCIES = 8  # that are remembered


class Signs(NamedTuple):
    """For each recording; 0 where it is not usable."""

    bearing: np.ndarray
    """A `BearingSign`."""
    machine: np.ndarray
    """`MachineFault` bits."""
    excuse: np.ndarray
    """The `MachineFault` that explains any rise in acceleration level, bands or kurtosis."""


def same_frequency(hz: float, other_hz: float) -> bool:
    return abs(hz / other_hz - 1) < _SAME_FREQUENCY


class Watch:
    """Follows one bearing's indicators, and gives the same whether fed a recording at a time or all at once."""

    def __init__(self) -> None:
        self.first: list[dict[str, float]] = []
        """The machine's levels in the first recordings, by indicator key, and their "rpm"."""
        self.latest_family: list[float] = []
        """The frequency of the latest clear family, and the rpm at which it first lay there."""
        self.fixed_hz: list[float] = []
        """Frequencies at which a family stayed while the speed changed."""
        self.latest_excuse = 0

    def update(self, indicators: Columns, rpm: np.ndarray, usable: np.ndarray, anew: np.ndarray) -> Signs:
        """`anew` marks the recordings from which the usual levels are to be learnt again."""
        count = len(rpm)
        bearing = bearing_evidence(indicators, count) * usable
        for row in np.flatnonzero(bearing) if FAMILY_HZ in indicators else ():
            if self._stays_put(float(indicators[FAMILY_HZ][row]), float(rpm[row])):
                bearing[row] = BearingSign.NONE
        machine = machine_evidence(indicators, count, self._usual(indicators, rpm, usable, anew)) * usable
        excuse = broadband_excuse(indicators, count, machine) * usable
        # Noise now and then hides the vane pass or mimics a faint family, so an excuse outlasts one such recording.
        rows = np.flatnonzero(usable)
        before = np.append(self.latest_excuse, excuse[rows]).astype(np.uint8)
        self.latest_excuse = int(before[-1])
        excuse[rows] = np.where(before[1:] | (bearing[rows] > 0), before[1:], before[:-1])
        return Signs(bearing, machine, excuse)

    def _stays_put(self, hz: float, rpm: float) -> bool:
        if any(same_frequency(hz, fixed) for fixed in self.fixed_hz):
            return True
        if not (hz > 0 and rpm > 0):
            return False
        if not self.latest_family or not same_frequency(hz, self.latest_family[0]):
            self.latest_family = [hz, rpm]
        elif abs(rpm / self.latest_family[1] - 1) > _OTHER_SPEED:
            self.fixed_hz = [*self.fixed_hz, hz][-_FIXED_FREQUENCIES:]
            return True
        return False

    def _usual(self, indicators: Columns, rpm: np.ndarray, usable: np.ndarray, anew: np.ndarray) -> Columns:
        """For each recording, the levels of the first ones before it, allowing for a higher speed."""
        followed = [each for each in indicators if _is_followed(each)]
        shown = np.zeros(len(rpm), bool)
        for indicator in followed:
            shown |= (indicator.statistic == "1x") & ~np.isnan(indicators[indicator])
        if not shown.any():
            self.first = [] if anew.any() else self.first
            return {}
        keys = [*(each.key for each in followed), "rpm"]
        values = np.array([*(indicators[each] for each in followed), rpm])
        usual = np.empty_like(values)
        starts = sorted({0, *np.flatnonzero(anew).tolist()})
        for start, end in zip(starts, [*starts[1:], len(rpm)], strict=True):
            if anew[start]:
                self.first = []
            usual[:, start:end] = self._medians(keys)
            for row in start + np.flatnonzero((usable & shown)[start:end])[: FIRST_READINGS - len(self.first)]:
                self.first.append({k: v for k, v in zip(keys, values[:, row].tolist(), strict=True) if not np.isnan(v)})
                usual[:, row + 1 : end] = self._medians(keys)
        return _at_speed(followed, usual, rpm)

    def usual_at(self, rpm: float) -> dict[Indicator, float]:
        """The usual levels as they stand, for a recording at this speed."""
        keys = sorted({key for levels in self.first for key in levels} - {"rpm"})
        usual = _at_speed(list(map(Indicator.from_key, keys)), self._medians([*keys, "rpm"]), np.array([rpm]))
        return {each: float(values[0]) for each, values in usual.items()}

    def _medians(self, keys: list[str]) -> np.ndarray:
        known = [sorted(levels[key] for levels in self.first if key in levels) for key in keys]
        return np.array([[each[(len(each) - 1) // 2] if each else np.nan] for each in known])

    def dump(self) -> dict[str, Any]:
        return copy.deepcopy(vars(self))

    def restore(self, dumped: dict[str, Any]) -> None:
        vars(self).update(copy.deepcopy(dumped))


def _at_speed(followed: list[Indicator], usual: np.ndarray, rpm: np.ndarray) -> Columns:
    """From a row for each indicator, and a last of their speeds. None is lowered: a slower shaft may resonate."""
    faster = np.fmax(rpm / usual[-1], 1)
    return {each: usual[place] * faster ** _GROWTH_WITH_SPEED[each.quantity] for place, each in enumerate(followed)}


def _is_followed(indicator: Indicator) -> bool:
    return indicator.quantity in _GROWTH_WITH_SPEED and indicator.statistic in (*ORDERS, "level")
