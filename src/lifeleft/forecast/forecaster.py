"""What every forecaster does, and the predictive distribution that it gives."""

from typing import NamedTuple, Protocol

import numpy as np
from pydantic import BaseModel, ConfigDict

from lifeleft.forecast.covariates import Covariates

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
LOGITS = np.log(LEVELS / (1 - LEVELS))
"""The quantiles of the standard logistic distribution."""
_LEAST_GAP = 0.01  # between log quantiles, so that the distribution has a density


class Stored(BaseModel):
    """Part of a model file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, arbitrary_types_allowed=True)


class Forecaster(Protocol):
    """From the covariates at each recording to the time left.

    All forecasters describe z = ln(time left / age), which has no unit. With no evidence, now is equally likely to
    be any share of the life, and z is standard logistic.
    """

    def quantiles(self, covariates: Covariates) -> np.ndarray:
        """Of z, shaped (recording, `LEVELS`). Each row depends on that recording's covariates alone."""


class Examples(NamedTuple):
    """Recordings to learn from, each with its z."""

    covariates: Covariates
    z: np.ndarray


class Learner(Protocol):
    """Makes a forecaster that assumes no shape of distribution, and so needs several failures."""

    @property
    def neural(self) -> bool:
        """Whether it needs PyTorch, and so takes epochs and a device."""

    def fit(self, examples: Examples, *, seed: int, epochs: int | None, device: str) -> Forecaster: ...


class PredictiveDistribution:
    """Of z at each recording: logistic between neighbouring quantiles, and beyond the outer ones.

    Parameters
    ----------
    quantiles : ndarray
        Shaped (recording, `LEVELS`).

    Examples
    --------
    >>> PredictiveDistribution(LOGITS[None]).cdf(np.zeros(1)).round(3)
    array([0.5])
    """

    def __init__(self, quantiles: np.ndarray) -> None:
        gaps = _LEAST_GAP * np.arange(len(LEVELS))
        self.quantiles = np.maximum.accumulate(quantiles - gaps, axis=1) + gaps

    def cdf(self, z: np.ndarray) -> np.ndarray:
        """For each recording, the chance of a value below this one."""
        piece = (self.quantiles[:, 1:-1] < z[:, None]).sum(axis=1)
        low, slope = self._piece(piece)
        return (1 + np.tanh((LOGITS[piece] + (z - low) / slope) / 2)) / 2

    def ppf(self, chance: np.ndarray) -> np.ndarray:
        """The inverse of `cdf`."""
        piece = np.searchsorted(LEVELS[1:-1], chance)
        low, slope = self._piece(piece)
        return low + slope * (np.log(chance / (1 - chance)) - LOGITS[piece])

    def _piece(self, piece: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(len(piece))
        low, high = self.quantiles[rows, piece], self.quantiles[rows, piece + 1]
        return low, (high - low) / np.diff(LOGITS)[piece]
