"""When a degrading bearing should be replaced."""

from dataclasses import dataclass

import numpy as np

from lifeleft.data import units
from lifeleft.errors import InputError
from lifeleft.forecast.evidence import Moment
from lifeleft.forecast.experience import Experience

NONE, PRECEDENT, LEVEL, RISK, HEAT = range(5)
"""Why a recording calls for replacement."""

_USUAL_NOTICE_RECORDINGS = 6
_FEW_FAILURES = 5
_WARMING_C = 20.0


@dataclass(frozen=True)
class Policy:
    """What the user needs of a forecast. Durations are running time, in seconds or as text such as "7d"."""

    notice_s: float | None = None
    """The lead needed to replace a bearing; by default 6 recordings."""
    failure_cost: float = 10.0
    """What a failure costs, in planned replacements."""
    horizon_s: float | None = None
    """Also give the chance of failing within this time."""

    @classmethod
    def parse(
        cls, notice: float | str | None = None, failure_cost: float = 10.0, horizon: float | str | None = None
    ) -> "Policy":
        notice_s, horizon_s = (None if value is None else units.seconds(value) for value in (notice, horizon))
        if not 1 < failure_cost < np.inf or 0 in (notice_s, horizon_s):
            raise InputError("--failure-cost must be above 1, and --notice and --horizon above 0")
        return cls(notice_s, failure_cost, horizon_s)

    @property
    def risk(self) -> float:
        """The chance of being too late that is too much to bear."""
        return min(0.9, 2 / self.failure_cost)

    def causes(self, moment: Moment, chance: np.ndarray, experience: Experience, strange: np.ndarray) -> np.ndarray:
        """For each recording, from its chance of failing within the notice.

        Where enough like bearings have failed, their precedent decides. Otherwise the vibration doubling is enough,
        and so is too high a chance of failing within a notice that the user gave.
        """
        guided = ~strange & (len(experience.approaches) >= _FEW_FAILURES)
        doubled = np.log(2) * (0.2 / self.risk) ** 0.25
        found = [
            guided & (moment.urgency >= self._precedent(experience)),
            moment.signs["severity"] >= np.where(guided, experience.final_severity, doubled),
            ~guided & bool(self.notice_s) & (chance >= self.risk),
            moment.signs["warming_c"] >= _WARMING_C,
        ]
        return np.select(found, [PRECEDENT, LEVEL, RISK, HEAT], NONE) * moment.degrading

    def _precedent(self, experience: Experience) -> float:
        """The urgency that all but the `risk` share of failures had reached in time, less a margin for those unseen.

        Failures that had shown nothing by then are left out, since no threshold would have caught them.
        """
        reached = [
            np.interp(self.notice_s or _USUAL_NOTICE_RECORDINGS * each.spacing_s, each.left_s, each.urgency)
            for each in experience.approaches
        ]
        if len(shown := [each for each in reached if each > 0]) <= len(reached) / 2:
            return 0.0
        early, low, high = np.quantile(shown, [self.risk, 0.25, 0.75])
        return early - max(0.6 * (high - low), 0.2)
