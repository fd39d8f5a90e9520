"""The two distributions behind every forecast, and their product.

A `LifeLaw` says how long bearings like this one last. A `ShareLaw` says, from the evidence at one recording,
how the time left compares with the age: it is a logistic distribution of z = ln(time left / age). With no
evidence it is the standard one, which says that now is equally likely to be any share of the life.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_STEP = 0.125
_Z = np.arange(-11, 13, _STEP)
_LOG_LIFE = np.logaddexp(0, _Z)  # ln(life / age)
_LIFE_SCALE, _WIDEST_LIFE_SCALE = 0.5, 0.8  # a log-logistic scale of 0.5 spreads like a Weibull shape of 1.5
_CONDITION_SCALE = 0.28
_SAME_CONDITION = 0.03


class Stored(BaseModel):
    """Part of a model file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def _log_density(u: np.ndarray) -> np.ndarray:
    size = np.abs(u)
    return -size - 2 * np.log1p(np.exp(-size))


def _misfit(u: np.ndarray, log_scale: float, failed: np.ndarray) -> np.ndarray:
    """Minus the logistic log likelihood of a failure at `u`, or of lasting past it."""
    return np.where(failed, log_scale - _log_density(u), np.logaddexp(0, u))


def _minimise(objective: Callable[[np.ndarray], float], size: int) -> np.ndarray:
    from scipy.optimize import minimize

    return minimize(objective, np.zeros(size), method="BFGS", jac="3-point", options={"gtol": 1e-8}).x


class Span(NamedTuple):
    """What one history shows of a life."""

    entry_s: float
    end_s: float
    failed: bool
    rpm: float
    load_n: float


def _matches(condition: Sequence[float | None], rpm: np.ndarray, load_n: np.ndarray) -> np.ndarray:
    speed, load = (
        np.isnan(seen) if at is None else np.abs(seen / at - 1) < _SAME_CONDITION
        for at, seen in zip(condition, (rpm, load_n), strict=True)
    )
    return speed & load


class LifeLaw(Stored):
    """Log-logistic lives, with censoring and delayed entry, and a shrunken shift for each speed and load."""

    location: float
    scale: float
    shifts: list[tuple[float | None, float | None, float]]

    @classmethod
    def fit(cls, spans: Sequence[Span]) -> "LifeLaw":
        entry, end, failed, rpm, load_n = (np.array(column) for column in zip(*spans, strict=True))
        conditions: list[tuple[float | None, float | None]] = []
        group = np.full(len(spans), -1)
        while (group < 0).any():
            first = (group < 0).argmax()
            conditions.append(
                (None if np.isnan(rpm[first]) else rpm[first], None if np.isnan(load_n[first]) else load_n[first])
            )
            group[(group < 0) & _matches(conditions[-1], rpm, load_n)] = len(conditions) - 1
        if not 1 < len(conditions) <= 12:
            conditions, group = [], np.zeros(len(spans), int)
        centre = np.log(end[failed]).mean()
        with np.errstate(divide="ignore"):
            log_entry, log_end = np.log(entry) - centre, np.log(end) - centre

        def objective(p: np.ndarray) -> float:
            log_scale = np.log(_LIFE_SCALE) + p[1]
            location = p[0] + (p[2:][group] if conditions else 0)
            likelihood = _misfit((log_end - location) / np.exp(log_scale), log_scale, failed)
            likelihood -= np.logaddexp(0, (log_entry - location) / np.exp(log_scale))
            # The last term gives back the degree of freedom that the location takes from the scale.
            return likelihood.sum() + (p[0] / 2) ** 2 / 2 + (p[1] / 0.4) ** 2 / 2 + (p[2:] ** 2).sum() / 0.5 - p[1]

        p = _minimise(objective, 2 + len(conditions))
        scale = _LIFE_SCALE * np.exp(p[1]) * np.sqrt(1 + 1 / failed.sum())  # the location is itself in doubt
        shifts = [(*condition, shift) for condition, shift in zip(conditions, p[2:], strict=True)]
        return cls(location=centre + p[0], scale=scale, shifts=shifts)

    def at(self, rpm: np.ndarray, load_n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Location and scale for each recording; wider at a speed and load that training did not see."""
        location = np.full(len(rpm), self.location)
        scale = np.full(len(rpm), np.hypot(self.scale, _CONDITION_SCALE if self.shifts else 0))
        for *condition, shift in reversed(self.shifts):
            same = _matches(condition, rpm, load_n)
            location[same], scale[same] = self.location + shift, self.scale
        return location, np.minimum(scale, _WIDEST_LIFE_SCALE)


class ShareLaw(Stored):
    """z is logistic about a linear function of the evidence."""

    coefficients: tuple[float, ...]
    scale: float = 1.0

    def updated(self, evidence: np.ndarray, z: np.ndarray, failed: np.ndarray, weights: np.ndarray) -> "ShareLaw":
        """The law that fits the samples best, with this one as a prior worth about one bearing."""

        def objective(p: np.ndarray) -> float:
            log_scale = np.log(self.scale) + p[-1]
            u = (z - evidence @ (self.coefficients + p[:-1])) / np.exp(log_scale)
            return weights @ _misfit(u, log_scale, failed) + p @ p / 2

        p = _minimise(objective, len(self.coefficients) + 1)
        return ShareLaw(coefficients=tuple(self.coefficients + p[:-1]), scale=self.scale * np.exp(p[-1]))


class Belief(NamedTuple):
    """The laws' parameters at each recording. An infinite `life_scale` leaves the life law out."""

    age_s: np.ndarray
    location: np.ndarray
    scale: np.ndarray
    life_location: np.ndarray
    life_scale: np.ndarray
    by_age: np.ndarray
    """Where to give the life law conditioned on the age alone. Elsewhere each bearing counts once, however
    long it lasts, as it does in the share law and in the scores."""

    def summary(self, horizons_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The quantiles of the time left at `LEVELS`, and the chance of failing within each (row, horizon)."""
        quantiles, chances = np.empty((len(self.age_s), len(LEVELS))), np.empty(horizons_s.shape)
        for first in range(0, len(self.age_s), 512):
            rows = slice(first, first + 512)
            age, location, scale, life_location, life_scale, by_age = (column[rows, None] for column in self)
            log_mass = _log_density((_Z - location) / scale) + by_age * np.isfinite(life_scale) * _LOG_LIFE
            log_mass += _log_density((np.log(age) - life_location + _LOG_LIFE) / life_scale)
            below = np.exp(log_mass - log_mass.max(axis=1, keepdims=True)).cumsum(axis=1)
            below /= below[:, -1:]  # the chance that z lies below each point plus half a step
            upper = (below[:, None, :] < LEVELS[:, None]).sum(axis=2).clip(1, len(_Z) - 1)
            low, high = np.take_along_axis(below, upper - 1, 1), np.take_along_axis(below, upper, 1)
            within = ((LEVELS - low) / np.maximum(high - low, 1e-300)).clip(0, 1)
            quantiles[rows] = age * np.exp(_Z[upper] + (within - 0.5) * _STEP)
            place = ((np.log(horizons_s[rows] / age) - _Z[0]) / _STEP - 0.5).clip(0, len(_Z) - 1.000001)
            low, high = (np.take_along_axis(below, place.astype(int) + up, 1) for up in (0, 1))
            chances[rows] = low + (high - low) * (place % 1)
        return quantiles, chances
