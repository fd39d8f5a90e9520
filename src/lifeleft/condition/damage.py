"""A bearing's fault frequencies over time: whether they show damage, and to which part."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from lifeleft.condition.confirmation import ROUTE_SHARE, Alarm, Confirmation, Pace
from lifeleft.data.indicators import FAMILIES, ORDERS, PARTS, Indicator
from lifeleft.diagnosis import Signs, Watch

# No upset makes a bearing's own lines, while young ones come and go in the noise. So a recording that shows them
# weighs this many times an ordinary one, and one that does not weighs as usual.
_WEIGHT = 3
_MOST_SHARE = 0.4  # so that it takes three, except on a route
_KEPT = 0.95  # of the earlier votes for each part, at each recording that shows one
_AHEAD, _LEAST_SHARE = 2, 0.25  # a part is named with this many times the next one's votes, and this share of all


class Lines(NamedTuple):
    """For each recording."""

    sign: np.ndarray
    """The `BearingSign` that it shows."""
    alarm: np.ndarray
    machine: np.ndarray
    """The `MachineFault` bits that it shows; -1 if it could show none."""
    excuse: np.ndarray
    """The machine fault, if any, that would explain a rise in its acceleration."""
    part: str | None
    """As of the last recording: the damaged part, "inconclusive" if the lines name none, or None with no lines."""


def _measured(indicators: Mapping[Indicator, np.ndarray], statistics: tuple[str, ...], count: int) -> np.ndarray:
    found = [~np.isnan(values) for each, values in indicators.items() if each.statistic in statistics]
    return np.any(found, axis=0) if found else np.zeros(count, bool)


class Damage:
    def __init__(self) -> None:
        self.watch, self.pace, self.confirmation = Watch(), Pace(), Confirmation()
        self.votes, self.confirmed = np.zeros(len(FAMILIES)), False

    def update(
        self,
        indicators: Mapping[Indicator, np.ndarray],
        log: np.ndarray,
        usable: np.ndarray,
        watched_s: np.ndarray,
        anew: np.ndarray,
        dismissed: np.ndarray,
    ) -> Lines:
        count = len(log)
        searched, ordered = (_measured(indicators, each, count) & usable for each in (FAMILIES, ORDERS))
        blank, relearned = np.zeros(count, np.int8), anew | log["sensor_changed"]
        if not (searched.any() or ordered.any() or self.votes.any() or self.watch.first):
            return Lines(blank, blank, blank - 1, blank, None)
        signs: Signs = self.watch.update(indicators, log["rpm"], usable, relearned)
        shown = np.where(searched, signs.bearing > 0, np.nan)[None]
        share = self.pace.update(shown, watched_s).share
        weighted = np.where(share >= ROUTE_SHARE, 1, np.minimum(_WEIGHT * share, _MOST_SHARE))
        share = np.where(shown > 0, weighted, share)
        alarm = self.confirmation.of_findings(shown, share, dismissed)[0]
        # A wrecked bearing loses its lines, so once they have been seen nothing excuses it.
        confirmed = np.maximum.accumulate(alarm >= Alarm.DEGRADING) | self.confirmed
        self.confirmed = bool(confirmed[-1])
        machine = np.where(ordered, signs.machine.astype(np.int8), -1)
        return Lines(signs.bearing, alarm, machine, signs.excuse * ~confirmed, self._part(signs.bearing, dismissed))

    def _part(self, signs: np.ndarray, dismissed: np.ndarray) -> str | None:
        if dismissed.any():
            self.votes, signs = np.zeros(len(FAMILIES)), signs[np.flatnonzero(dismissed)[-1] :]
        for sign in signs[signs > 0].tolist():
            self.votes *= _KEPT
            self.votes[sign - 1] += 1
        if not self.votes.any():
            return None
        second, best = np.argsort(self.votes[: len(PARTS)])[-2:]
        named = self.votes[best] >= max(_AHEAD * self.votes[second], _LEAST_SHARE * self.votes.sum())
        return PARTS[best] if named else "inconclusive"

    def dump(self) -> dict[str, Any]:
        parts = {name: getattr(self, name).dump() for name in ("watch", "pace", "confirmation")}
        return parts | {"votes": self.votes.tolist(), "confirmed": self.confirmed}

    def restore(self, dumped: dict[str, Any]) -> None:
        for name in ("watch", "pace", "confirmation"):
            getattr(self, name).restore(dumped[name])
        self.votes, self.confirmed = np.array(dumped["votes"], float), dumped["confirmed"]
