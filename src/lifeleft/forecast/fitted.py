"""What training has learned, and the predictive distribution that follows from it."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from pydantic import Field

from lifeleft.data.history import Asset
from lifeleft.forecast.aft import AFT
from lifeleft.forecast.covariates import Covariates
from lifeleft.forecast.experience import Experience
from lifeleft.forecast.forecaster import LEVELS, PredictiveDistribution, Stored
from lifeleft.forecast.forest import QuantileForest
from lifeleft.forecast.lifetime import LogLogisticLifetime
from lifeleft.forecast.network import Network
from lifeleft.forecast.prior import PRIOR
from lifeleft.forecast.quantile_network import QuantileNetwork

Learned = Annotated[QuantileForest | QuantileNetwork, Field(discriminator="kind")]
_LEARNED_WEIGHT = 1 / 3  # the AFT model has few parameters, and so is the steadier of the two
# A bearing can fail at any moment, but cannot run on without end, so ln(time left) is skewed where the logistic is
# not. Held out, the plain mean was exceeded a third as often as it should be, and too often late near the end.
_SKEW = np.array([1.15, 1, 1, 1, 0.72])
_OUT_OF_DISTRIBUTION_WIDENING = 1.25


class Knowledge(Stored):
    """All of a model but a paper's network."""

    method: str = "none"
    aft: AFT = PRIOR
    learned: Learned | None = None
    """A second forecaster, whose quantiles are averaged with the first's."""
    fallback: AFT = PRIOR
    """In place of `aft` for a bearing that is out of distribution: it goes by the fault's own pace alone."""
    experience: Experience = Experience()
    trained_on: dict[str, str] = {}  # noqa: RUF012  (pydantic copies defaults)
    """The outcome of each training history."""
    validation: str = (
        "No model: the forecast rests on the bearing's own baseline and pace, and on how public test bearings wore out."
    )

    @property
    def life(self) -> LogLogisticLifetime | None:
        return self.aft.lifetime


@dataclass(frozen=True)
class FittedModel:
    """The part of a `Model` that a `Monitor` needs."""

    knowledge: Knowledge = field(default_factory=Knowledge)
    network: Network | None = None
    """A paper's, which reads features of the waveforms."""

    @property
    def method(self) -> str:
        return self.knowledge.method

    @property
    def trained(self) -> bool:
        return bool(self.knowledge.trained_on)

    @property
    def neural(self) -> bool:
        """Whether its forecasts need PyTorch."""
        return bool(self.network) or isinstance(self.knowledge.learned, QuantileNetwork)

    def knows_life_of(self, asset: Asset) -> bool:
        """An age taken to be 0 compares only with training ages that were also taken so.

        A forecaster that rests on survival has nothing else to go by before the onset, so it takes any age.
        """
        known = self.knowledge
        if known.life is None or (asset.age_s is not None and np.isnan(asset.age_s)):
            return False
        return asset.age_s is not None or not known.experience.ages_declared or known.aft.survival

    def predictive(self, covariates: Covariates, out_of_distribution: np.ndarray) -> PredictiveDistribution:
        known, quantiles = self.knowledge, np.empty((len(covariates), len(LEVELS)))
        for aft, rows in ((known.aft, ~out_of_distribution), (known.fallback, out_of_distribution)):
            if rows.any():
                quantiles[rows] = aft.quantiles(covariates if rows.all() else covariates[rows])
        if known.learned:
            quantiles = _stretched(
                quantiles + _LEARNED_WEIGHT * (known.learned.quantiles(covariates) - quantiles), _SKEW
            )
        if out_of_distribution.any():
            quantiles[out_of_distribution] = _stretched(quantiles[out_of_distribution], _OUT_OF_DISTRIBUTION_WIDENING)
        return PredictiveDistribution(quantiles)


def _stretched(quantiles: np.ndarray, factors: np.ndarray | float) -> np.ndarray:
    median = quantiles[:, [len(LEVELS) // 2]]
    return median + factors * (quantiles - median)
