"""When a degrading bearing should be replaced."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lifeleft.condition.assessment import Assessment
from lifeleft.condition.confirmation import HOLD_S, Alarm
from lifeleft.condition.limits import Limit
from lifeleft.condition.verdict import Advice, Cause
from lifeleft.data import units
from lifeleft.errors import InputError
from lifeleft.forecast.experience import ENOUGH_FAILURES, Experience

_USUAL_NOTICE_RECORDINGS = 6
_USUAL_RISK = 0.2
# The next failure may show less than any seen so far: by this many interquartile ranges, and at least by this much.
_MARGIN_IQRS, _LEAST_MARGIN = 0.6, 0.2


@dataclass(frozen=True)
class Policy:
    """What the user needs of a forecast. Durations are running time, in seconds or as text such as "7d"."""

    notice_s: float | None = None
    """The lead needed to replace a bearing; by default 6 recordings."""
    failure_cost: float = 10.0
    """What a failure costs, in planned replacements."""
    horizon_s: float | None = None
    """Also give the chance of failing within this time."""
    limits: tuple[Limit, ...] = ()

    @classmethod
    def parse(
        cls,
        notice: float | str | None = None,
        failure_cost: float = 10.0,
        horizon: float | str | None = None,
        limit: str | Sequence[str] | None = None,
    ) -> "Policy":
        notice_s, horizon_s = (None if value is None else units.seconds(value) for value in (notice, horizon))
        if not 1 < failure_cost < np.inf or 0 in (notice_s, horizon_s):
            raise InputError("--failure-cost must be above 1, and --notice and --horizon above 0")
        limits = tuple(Limit.parse(each) for each in ([limit] if isinstance(limit, str) else limit or ()))
        return cls(notice_s, failure_cost, horizon_s, limits)

    @property
    def risk(self) -> float:
        """The chance of being too late that is too much to bear."""
        return min(0.9, 2 / self.failure_cost)

    @property
    def caution(self) -> float:
        """What the logarithm of each critical threshold is scaled by: a dearer failure is alarmed sooner."""
        return (self.risk / _USUAL_RISK) ** 0.125

    def advice(
        self, seen: Assessment, signs: np.ndarray, chance: np.ndarray, experience: Experience, outside: np.ndarray
    ) -> Advice:
        """For each recording, from its chance of failing within the notice, and whether it is out of distribution.

        Where enough like bearings have failed, their precedent decides. Otherwise too high a chance of failing within
        a notice that the user gave is enough. Either needs a confirmed alarm, but for the precedent in the first day
        of running: a life as short as that ends within minutes of its first sign.
        """
        guided, alarmed = ~outside & (len(experience.approaches) >= ENOUGH_FAILURES), seen.alarm >= Alarm.DEGRADING
        causes = np.zeros(len(chance), np.int8)
        if self.notice_s:
            causes[alarmed & ~guided & (chance >= self.risk)] = Cause.RISK
        if guided.any():
            now = experience.covariates(signs)
            due = (now.urgency >= self._precedent(experience)) | (signs["severity"] >= experience.final_severity)
            causes[guided & now.worn & due & (alarmed | (seen.times.watched_s < HOLD_S))] = Cause.PRECEDENT
        return Advice(causes, guided)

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
        return early - max(_MARGIN_IQRS * (high - low), _LEAST_MARGIN)
