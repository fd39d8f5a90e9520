"""What recordings show outright of the machine, confirmed over time: a broken limit, or a machine fault."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lifeleft.condition import limits
from lifeleft.condition.confirmation import ROUTE_SHARE, Confirmation, Pace
from lifeleft.condition.limits import Limit
from lifeleft.condition.states import held
from lifeleft.data.indicators import Indicator, Quantity
from lifeleft.diagnosis import MachineFault

_FIRST_READINGS = 5  # what is wrong from the start waits for no confirmation


class Found(NamedTuple):
    limits: np.ndarray
    """`Alarm`s by (limit, recording). The first is the ISO zone's, and the rest the user's."""
    faults: np.ndarray
    """`Alarm`s by (`MachineFault`, recording); no rows until there have been spectra to show any."""
    velocity_mm_s: np.ndarray
    """For each recording, the latest that was measured."""


class Findings:
    def __init__(self, watched: Sequence[Limit]) -> None:
        self.watched, self.pace, self.confirmation = watched, Pace(), Confirmation(withdrawal=1)
        self.velocity_mm_s = np.nan

    def update(
        self,
        indicators: Mapping[Indicator, np.ndarray],
        temperature_c: np.ndarray,
        faults: np.ndarray,
        usable: np.ndarray,
        watched_s: np.ndarray,
        readings: np.ndarray,
        dismissed: np.ndarray,
    ) -> Found:
        """`faults` are each recording's `MachineFault` bits, or -1 where it could show none."""
        levels = {Quantity.TEMPERATURE: temperature_c} | {
            quantity: np.where(usable, limits.overall(indicators, quantity, len(usable)), np.nan)
            for quantity in {each.quantity for each in self.watched} - {Quantity.TEMPERATURE}
        }
        rows = [np.sign(levels[each.quantity] - each.value).clip(0) for each in self.watched]
        if (faults >= 0).any() or len(self.pace.state) > len(rows):
            rows += [np.where(faults >= 0, faults & fault.value > 0, np.nan) for fault in MachineFault]
        shown = np.array(rows)
        share = self.pace.update(shown, watched_s).share
        share[(share > 0) & ((readings <= _FIRST_READINGS) | (share >= ROUTE_SHARE))] = 1
        alarms = self.confirmation.of_findings(shown, share, dismissed)
        velocity_mm_s = held(levels[Quantity.VELOCITY], ~np.isnan(levels[Quantity.VELOCITY]), self.velocity_mm_s)
        self.velocity_mm_s = float(velocity_mm_s[-1])
        return Found(alarms[: len(self.watched)], alarms[len(self.watched) :], velocity_mm_s)

    def dump(self) -> dict[str, Any]:
        return {"pace": self.pace.dump(), "confirmation": self.confirmation.dump(), "velocity_mm_s": self.velocity_mm_s}

    def restore(self, dumped: dict[str, Any]) -> None:
        self.pace.restore(dumped["pace"])
        self.confirmation.restore(dumped["confirmation"])
        self.velocity_mm_s = dumped["velocity_mm_s"]
