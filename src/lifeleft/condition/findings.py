"""Findings that a recording shows outright, confirmed over time: a damaged part, a machine fault, a broken limit."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lifeleft.condition import limits
from lifeleft.condition.confirmation import ROUTE_SHARE, Confirmation, Pace
from lifeleft.condition.limits import Limit
from lifeleft.condition.states import held
from lifeleft.data.indicators import Indicator, Quantity

_FIRST_READINGS = 5  # a limit that is broken from the start waits for no confirmation


class Found(NamedTuple):
    """`Alarm`s, by (finding, recording)."""

    limits: np.ndarray
    """The first is the ISO zone's, and the rest the user's."""
    velocity_mm_s: np.ndarray
    """For each recording, the latest that was measured."""


class Findings:
    def __init__(self) -> None:
        self.pace, self.confirmation = Pace(), Confirmation(withdrawal=1)
        self.velocity_mm_s = np.nan

    def update(
        self,
        indicators: Mapping[Indicator, np.ndarray],
        temperature_c: np.ndarray,
        runs: np.ndarray,
        watched_s: np.ndarray,
        readings: np.ndarray,
        watched_limits: Sequence[Limit],
        dismissed: np.ndarray,
    ) -> Found:
        levels = {
            quantity: temperature_c
            if quantity == Quantity.TEMPERATURE
            else np.where(runs, limits.overall(indicators, quantity, len(runs)), np.nan)
            for quantity in {each.quantity for each in watched_limits}
        }
        over = np.array([levels[each.quantity] / each.value for each in watched_limits])
        share = self.pace.update(over, watched_s).share
        share[(share > 0) & ((readings <= _FIRST_READINGS) | (share >= ROUTE_SHARE))] = 1
        shown = np.where(np.isnan(over), np.nan, over > 1)
        alarms = self.confirmation.of_findings(shown, share, dismissed)
        velocity_mm_s = held(levels[Quantity.VELOCITY], ~np.isnan(levels[Quantity.VELOCITY]), self.velocity_mm_s)
        self.velocity_mm_s = float(velocity_mm_s[-1])
        return Found(alarms, velocity_mm_s)

    def dump(self) -> dict[str, Any]:
        return {"pace": self.pace.dump(), "confirmation": self.confirmation.dump(), "velocity_mm_s": self.velocity_mm_s}

    def restore(self, dumped: dict[str, Any]) -> None:
        self.pace.restore(dumped["pace"])
        self.confirmation.restore(dumped["confirmation"])
        self.velocity_mm_s = dumped["velocity_mm_s"]
