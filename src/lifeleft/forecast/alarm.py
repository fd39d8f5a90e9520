"""When a degrading bearing should be replaced."""

from dataclasses import dataclass

import numpy as np

from lifeleft.data import units
from lifeleft.errors import InputError
from lifeleft.forecast.evidence import Moment
from lifeleft.forecast.experience import Experience

NONE, LEVEL, RISK, HEAT = range(4)
"""Why a recording calls for replacement."""

_NOTICE_RECORDINGS, _NOTICE_SHARE = 10, 0.1
_LEAST_LEAD_RECORDINGS = 6
_FEW_FAILURES = 5
_WARMING_C = 20.0


@dataclass(frozen=True)
class Policy:
    """What the user needs of a forecast. Durations are running time, in seconds or as text such as "7d"."""

    notice_s: float | None = None
    """The lead needed to replace a bearing; by default a tenth of its age, and at least 10 recordings."""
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
        """The chance of failing within the notice that is too much to bear."""
        return min(0.9, 2 / self.failure_cost)

    def notices_s(self, moment: Moment) -> np.ndarray:
        usual = np.maximum(_NOTICE_RECORDINGS * moment.spacing_s, _NOTICE_SHARE * moment.age_s)
        return usual if self.notice_s is None else np.full_like(usual, self.notice_s)

    def causes(self, moment: Moment, chance: np.ndarray, experience: Experience, strange: np.ndarray) -> np.ndarray:
        """For each recording, from its chance of failing within the notice.

        With few failures to go by, the vibration doubling is enough. With more, the risk decides, once the
        severity is as high as the earliest of those failures showed in time; and it is too late to wait at the
        severity that half of them showed.
        """
        doubled = np.log(2) * (0.2 / self.risk) ** 0.25
        gate, limit = (0.0 if self.notice_s else doubled), doubled
        if len(experience.approaches) >= _FEW_FAILURES:
            shown = [
                np.interp(self.notice_s or _LEAST_LEAD_RECORDINGS * each.spacing_s, each.left_s, each.severity)
                for each in experience.approaches
            ]
            early, low, middle, high = np.quantile(shown, [self.risk, 0.25, max(0.5, self.risk), 0.75])
            gate, limit = (
                np.where(strange, gate, early - (high - low) / 4),
                np.where(strange, limit, max(middle, doubled)),
            )
        severity = moment.signs["severity"]
        found = [severity >= limit, (severity >= gate) & (chance >= self.risk), moment.signs["warming_c"] >= _WARMING_C]
        return np.select(found, [LEVEL, RISK, HEAT], NONE) * moment.degrading
