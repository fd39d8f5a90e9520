"""What the forecasters read at each recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from lifeleft.condition.states import DAY_S

PACE_EXPONENT = 0.9
"""Time left goes as the doubling time to this power, and as the age to the rest. Left free, it comes to 0.85 on the
four public rigs together, and to 0.4 to 1 on one of them. At 0.9, 30 times the sound running lengthens a forecast
1.4 times."""
MOST_SEVERITY = 3.0  # 20 times the baseline; few lives go further, so nothing is extrapolated
_RECORDINGS_TO_SEE = 3  # an onset, a step or an alarm began about this long before it was seen
_LEAST_SHARE = 0.001
_URGENT_SHARE = 0.1  # of the age; a rise that doubles faster than this is no more urgent for it
_LEAST_FRACTION = 0.03  # a network's output is not trusted nearer to 0 or 1
# A plant's faults take weeks, so one that has shown for hours says nothing yet of its pace. As with the hold of an
# alarm, a life that is itself counted in days gets a shorter span.
_BRIEFEST_FAULT_S, _BRIEFEST_FAULT_OF_LIFE = 7 * DAY_S, 0.02

Phase = Literal["worn", "gradual", "stepped", "risen", "quiet"]
"""Properties of `Covariates` that say where a regression applies."""
Name = Literal[
    "severity", "log_doubling_share", "log_onset_share", "log_step_share", "log_trend_share", "logit_fraction"
]
"""Those that a regression can use."""


@dataclass(frozen=True)
class Covariates:
    """For each recording. A share is a time divided by the age, so none of them has a unit."""

    signs: np.ndarray
    """Of `SIGNS`, with a spacing above 0."""
    final_severity: float
    fraction: np.ndarray | None = None
    """The output of a paper's network."""
    past: np.ndarray | None = None
    """From `past.look_back`."""
    age_known: bool = True
    """Whether the age can be compared with the lives of the training bearings."""

    def __len__(self) -> int:
        return len(self.signs)

    def __getitem__(self, rows: np.ndarray | slice) -> "Covariates":
        fraction, past = (None if each is None else each[rows] for each in (self.fraction, self.past))
        return replace(self, signs=self.signs[rows], fraction=fraction, past=past)

    @classmethod
    def joined(cls, parts: Sequence["Covariates"]) -> "Covariates":
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name, value in vars(parts[0]).items()
            if isinstance(value, np.ndarray)
        }
        return replace(parts[0], **arrays)

    @property
    def age_s(self) -> np.ndarray:
        """Counting the recording itself, so that it is never 0."""
        return self.signs["age_s"] + self.signs["spacing_s"]

    @property
    def worn(self) -> np.ndarray:
        """From the first faint change on."""
        return np.isfinite(self.signs["onset_s"])

    @property
    def stepped(self) -> np.ndarray:
        return self.worn & np.isfinite(self.signs["step_s"])

    @property
    def gradual(self) -> np.ndarray:
        return self.worn & np.isnan(self.signs["step_s"])

    @property
    def alarmed(self) -> np.ndarray:
        return np.isfinite(self.signs["alarm_s"])

    @property
    def risen(self) -> np.ndarray:
        """Alarmed, with a level that has risen enough to have a pace."""
        return self.alarmed & np.isfinite(self.signs["doubling_s"])

    @property
    def quiet(self) -> np.ndarray:
        """Alarmed by something else: impacts, fault frequencies, a band or heat."""
        return self.alarmed & np.isnan(self.signs["doubling_s"])

    @property
    def severity(self) -> np.ndarray:
        return np.minimum(self.signs["severity"], MOST_SEVERITY)

    @property
    def log_onset_share(self) -> np.ndarray:
        return self._log_share(self.signs["age_s"] - self.signs["onset_s"])

    @property
    def log_step_share(self) -> np.ndarray:
        return self._log_share(self.signs["age_s"] - self.signs["step_s"])

    @property
    def log_doubling_share(self) -> np.ndarray:
        """Of the time in which the severity has doubled; until it has risen, of the time since the alarm."""
        signs = self.signs
        risen = np.isfinite(signs["doubling_s"])
        span_s = np.where(risen, signs["doubling_s"], signs["age_s"] - signs["alarm_s"])
        briefest_s = np.minimum(_BRIEFEST_FAULT_S, _BRIEFEST_FAULT_OF_LIFE * (signs["age_s"] - DAY_S))
        return self._log_share(np.fmax(span_s, briefest_s).clip(0), np.where(risen, 1, _RECORDINGS_TO_SEE))

    @property
    def log_trend_share(self) -> np.ndarray:
        """Of the time to the failure level, if the level keeps the growth rate that it has had since the onset."""
        severity = np.maximum(self.signs["severity"], 0.05)
        return self.log_onset_share + np.log(np.maximum(self.final_severity - severity, 0.1) / severity)

    @property
    def logit_fraction(self) -> np.ndarray:
        assert self.fraction is not None
        p = np.nan_to_num(self.fraction, nan=0.5).clip(_LEAST_FRACTION, 1 - _LEAST_FRACTION)
        return np.log(p / (1 - p))

    @property
    def pace(self) -> np.ndarray:
        """The part of z that is due to the fault's own pace.

        A learner takes it off and learns the rest, since it cannot extrapolate to a bearing far older than it has seen.
        """
        return np.where(self.risen, PACE_EXPONENT * self.log_doubling_share, 0)

    @property
    def urgency(self) -> np.ndarray:
        """The severity, raised the faster it has doubled: the regressions' prediction in round numbers, turned over."""
        log_share = np.maximum(self.log_doubling_share, np.log(_URGENT_SHARE))
        return np.where(self.worn, self.signs["severity"] - log_share / 2, 0)

    def _log_share(self, span_s: np.ndarray, lag: np.ndarray | int = _RECORDINGS_TO_SEE) -> np.ndarray:
        span_s = np.nan_to_num(span_s) + lag * self.signs["spacing_s"]
        return np.log((span_s / self.age_s).clip(_LEAST_SHARE, 1))
