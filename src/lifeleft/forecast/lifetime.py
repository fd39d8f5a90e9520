"""How long bearings like this one last, whatever their vibration shows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lifeleft.forecast.forecaster import Stored
from lifeleft.forecast.logistic import minimise, negative_log_likelihood

_USUAL_SCALE = 0.5  # spreads like a Weibull shape of 1.5, which is that of ball bearings
_WIDEST_SCALE = 0.8  # under 1, so that the mean life stays finite
# Standard deviations of the priors: for the location about the failures' mean, the log scale, and each shift.
_LOCATION_SD, _LOG_SCALE_SD, _SHIFT_SD = 2.0, 0.4, 0.5
_UNSEEN_CONDITION_SCALE = 0.28  # the logistic scale that has the standard deviation of a shift
SAME_CONDITION = 0.03  # a motor's slip
_MOST_CONDITIONS = 12  # more are no settings, but a speed or load that wanders

_Condition = tuple[float | None, float | None]


class Span(NamedTuple):
    """What one history shows of a life."""

    entry_s: float
    end_s: float
    failed: bool
    rpm: float
    load_n: float


class LogLogisticLifetime(Stored):
    """ln(life) = location + shift + scale * e, where e is standard logistic, and each speed and load has a shift."""

    location: float
    scale: float
    shifts: list[tuple[float | None, float | None, float]]
    """(rpm, load_n, shift)."""

    @classmethod
    def fit(cls, spans: Sequence[Span]) -> "LogLogisticLifetime":
        """The mode of the posterior, with right censoring and delayed entry. At least one must have failed."""
        entry, end, failed, rpm, load_n = (np.array(column) for column in zip(*spans, strict=True))
        conditions, group = _conditions(rpm, load_n)
        centre = np.log(end[failed]).mean()
        with np.errstate(divide="ignore"):
            log_entry, log_end = np.log(entry) - centre, np.log(end) - centre
        sds = np.array([_LOCATION_SD, _LOG_SCALE_SD, *[_SHIFT_SD] * len(conditions)])

        def objective(p: np.ndarray) -> float:
            location, log_scale = p[0] + (p[2:][group] if conditions else 0), np.log(_USUAL_SCALE) + p[1]
            ended = negative_log_likelihood(log_end - location, log_scale, failed)
            entered = negative_log_likelihood(log_entry - location, log_scale, np.False_)
            # The last term gives back the degree of freedom that the location takes from the scale.
            return (ended - entered).sum() + ((p / sds) ** 2).sum() / 2 - p[1]

        p = minimise(objective, len(sds))
        scale = _USUAL_SCALE * np.exp(p[1]) * np.sqrt(1 + 1 / failed.sum())  # the location is itself in doubt
        shifts = [(*condition, shift) for condition, shift in zip(conditions, p[2:], strict=True)]
        return cls(location=centre + p[0], scale=scale, shifts=shifts)

    def at(self, rpm: np.ndarray, load_n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Location and scale for each recording; wider at a speed and load that training did not see."""
        location = np.full(len(rpm), self.location)
        scale = np.full(len(rpm), np.hypot(self.scale, _UNSEEN_CONDITION_SCALE if self.shifts else 0))
        for *condition, shift in reversed(self.shifts):
            same = _matches(condition, rpm, load_n)
            location[same], scale[same] = self.location + shift, self.scale
        return location, np.minimum(scale, _WIDEST_SCALE)


def _conditions(rpm: np.ndarray, load_n: np.ndarray) -> tuple[list[_Condition], np.ndarray]:
    """The distinct speeds and loads, and each life's place among them; none if there is one, or too many."""
    conditions: list[_Condition] = []
    group = np.full(len(rpm), -1)
    while (group < 0).any() and len(conditions) <= _MOST_CONDITIONS:
        first = (group < 0).argmax()
        speed, load = (None if np.isnan(each[first]) else each[first] for each in (rpm, load_n))
        group[(group < 0) & _matches((speed, load), rpm, load_n)] = len(conditions)
        conditions.append((speed, load))
    return conditions if 1 < len(conditions) <= _MOST_CONDITIONS else [], group


def _matches(condition: Sequence[float | None], rpm: np.ndarray, load_n: np.ndarray) -> np.ndarray:
    speed, load = (
        np.isnan(seen) if at is None else np.abs(seen / at - 1) < SAME_CONDITION
        for at, seen in zip(condition, (rpm, load_n), strict=True)
    )
    return speed & load
