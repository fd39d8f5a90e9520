"""The log-logistic accelerated failure time (AFT) model: a regression for each phase of wear, and the lifetime."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from lifeleft.forecast.covariates import Covariates, Name, Phase
from lifeleft.forecast.forecaster import LEVELS, LOGITS, Stored
from lifeleft.forecast.lifetime import LogLogisticLifetime
from lifeleft.forecast.logistic import minimise, negative_log_likelihood
from lifeleft.jit import kernel

_SAMPLES = 60  # recordings taken from each phase of each life
# A phase weighs its share of the life to this power: brief final phases still count, though less than long ones.
_PHASE_WEIGHT = 0.3

_STEP = 0.125
_Z = np.arange(-11, 13, _STEP)  # from a minute left after a month of running, to a life that has only just begun
_LIFE_OVER_AGE = 1 + np.exp(_Z)
_LEAST_SCALE = 0.1  # any narrower would fall between the points of `_Z`


class Life(NamedTuple):
    """The usable recordings of one training history."""

    covariates: Covariates
    failed: bool

    @property
    def z(self) -> np.ndarray:
        """At each recording but the last. For a life that did not fail, it is the least that z can be."""
        age_s = self.covariates.signs["age_s"]
        with np.errstate(divide="ignore"):
            return np.log((age_s[-1] - age_s) / self.covariates.age_s)


def evenly(rows: np.ndarray, count: int) -> np.ndarray:
    """That many of the rows, with repeats if they are fewer, so that short and long lives weigh the same."""
    return rows[((np.arange(count) + 0.5) / count * len(rows)).astype(int)]


class Regression(Stored):
    """In one phase, z = intercept + coefficients . covariates + scale * e, where e is standard logistic."""

    phase: Phase
    covariates: tuple[Name, ...]
    coefficients: tuple[float, ...]
    """The intercept first."""
    scale: PositiveFloat = 1.0
    sds: tuple[float, ...] | None = None
    """As a prior: the standard deviation of each coefficient, and of the log scale. By default 1, which is worth
    about one bearing; 0 holds it fixed."""

    @model_validator(mode="after")
    def _one_for_each(self) -> Self:
        if len(self.coefficients) != len(self.covariates) + 1:
            raise ValueError("a regression has an intercept, and a coefficient for each covariate")
        return self

    def design(self, covariates: Covariates) -> np.ndarray:
        return np.column_stack([np.ones(len(covariates)), *(getattr(covariates, name) for name in self.covariates)])

    def updated(self, lives: Sequence[Life]) -> "Regression":
        """The mode of the posterior, with this regression as the prior."""
        samples = []
        for life in lives:
            z = life.z
            if (rows := np.flatnonzero(getattr(life.covariates, self.phase) & np.isfinite(z))).size:
                weight, rows = (len(rows) / len(z)) ** _PHASE_WEIGHT / _SAMPLES, evenly(rows, _SAMPLES)
                design = self.design(life.covariates[rows])
                samples.append((design, z[rows], np.full(_SAMPLES, life.failed), np.full(_SAMPLES, weight)))
        if not samples:
            return self
        design, z, failed, weights = map(np.concatenate, zip(*samples, strict=True))
        start = np.append(self.coefficients, np.log(self.scale))
        sds = np.array(self.sds or np.ones(len(start)))

        def objective(deviations: np.ndarray) -> float:
            p = start + sds * deviations
            return weights @ negative_log_likelihood(z - design @ p[:-1], p[-1], failed) + deviations @ deviations / 2

        p = start + sds * minimise(objective, len(start))
        return self.model_copy(update={"coefficients": tuple(p[:-1].tolist()), "scale": float(np.exp(p[-1]))})


class AFT(Stored):
    """The density of z is that of the phase's regression, times the lifetime's at the life that z implies.

    Outside every phase the regression's place is taken by the standard logistic distribution.
    """

    kind: Literal["aft"] = "aft"
    regressions: tuple[Regression, ...] = ()
    """Where phases overlap, the last applies."""
    lifetime: LogLogisticLifetime | None = None
    survival: bool = False
    """Outside every phase, give the lifetime conditioned on the age, as survival analysis does. Otherwise each
    bearing counts once, however long it lasts, as it does in the regressions and in the scores."""

    def updated(self, lives: Sequence[Life], lifetime: LogLogisticLifetime | None = None) -> "AFT":
        regressions = tuple(each.updated(lives) for each in self.regressions)
        return self.model_copy(update={"regressions": regressions, "lifetime": lifetime})

    def quantiles(self, covariates: Covariates) -> np.ndarray:
        count = len(covariates)
        location, scale, outside = np.zeros(count), np.ones(count), np.ones(count, bool)
        for regression in self.regressions:
            if (rows := getattr(covariates, regression.phase)).any():
                location[rows] = regression.design(covariates[rows]) @ regression.coefficients
                scale[rows], outside[rows] = max(regression.scale, _LEAST_SCALE), False
        if self.lifetime is None or not covariates.age_known:
            return location[:, None] + scale[:, None] * LOGITS
        life_location, life_scale = self.lifetime.at(covariates.signs["rpm"], covariates.signs["load_n"])
        life_location -= np.log(covariates.age_s)
        return _product(location, scale, life_location, np.maximum(life_scale, _LEAST_SCALE), outside & self.survival)


@kernel
def _product(
    location: np.ndarray, scale: np.ndarray, life_location: np.ndarray, life_scale: np.ndarray, survival: np.ndarray
) -> np.ndarray:
    """The quantiles of the product of two logistic densities on `_Z`: of z, and of ln(life / age).

    Such a density is proportional to 1 / (e^u + 2 + e^-u). The scales seldom change from row to row, so the
    exponentials are tabled, and a row only multiplies them by its own location's.
    """
    found, mass, size = np.empty((len(location), len(LEVELS))), np.empty(len(_Z)), len(_Z)
    up, down, life_up, life_down = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for row in range(len(location)):
        if not row or scale[row] != scale[row - 1] or life_scale[row] != life_scale[row - 1]:
            for point in range(size):
                up[point], life_up[point] = (
                    np.exp(_Z[point] / scale[row]),
                    _LIFE_OVER_AGE[point] ** (1 / life_scale[row]),
                )
                down[point], life_down[point] = 1 / up[point], 1 / life_up[point]
        a, b, total = np.exp(-location[row] / scale[row]), np.exp(-life_location[row] / life_scale[row]), 0.0
        per_a, per_b = 1 / a, 1 / b
        for point in range(size):
            spread = (a * up[point] + 2 + per_a * down[point]) * (b * life_up[point] + 2 + per_b * life_down[point])
            mass[point] = (_LIFE_OVER_AGE[point] if survival[row] else 1.0) / spread
            total += mass[point]
        point, below = 0, 0.0
        for place in range(len(LEVELS)):
            wanted = LEVELS[place] * total
            while point < size - 1 and below + mass[point] < wanted:
                below, point = below + mass[point], point + 1
            found[row, place] = _Z[point] + ((wanted - below) / mass[point] - 0.5) * _STEP
    return found
