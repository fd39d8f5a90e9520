"""The time left at each recording, and whether that calls for replacement."""

from dataclasses import dataclass, field

import numpy as np

from lifeleft.condition.assessment import Assessment
from lifeleft.condition.verdict import Advice
from lifeleft.data.history import Asset
from lifeleft.features.extraction import Measurements
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.answers import Outlook
from lifeleft.forecast.crossing import time_to_limit
from lifeleft.forecast.fitted import FittedModel
from lifeleft.forecast.forecaster import LEVELS
from lifeleft.forecast.network import Network
from lifeleft.forecast.past import look_back

_BLOCK = 8192  # recordings forecast at once, which bounds the memory that their pasts take


@dataclass
class Prognosis:
    """Runs a model on one bearing. Its fields are what it must remember between batches."""

    inputs: list[list[float]] = field(default_factory=list)
    fraction: float | None = None
    """The latest rows and output of a paper's network."""
    past: list[float] = field(default_factory=list)
    passed_s: dict[str, list[float]] = field(default_factory=dict)
    to_limit_s: dict[str, float] = field(default_factory=dict)

    def update(
        self,
        model: FittedModel,
        asset: Asset,
        policy: Policy,
        seen: Assessment,
        signs: np.ndarray,
        measurements: Measurements,
    ) -> tuple[Outlook, Advice, list[str]]:
        """Also gives the ways in which the bearing is now unlike those that the model learned from."""
        experience, count = model.knowledge.experience, len(signs)
        unlike = experience.out_of_distribution(signs)
        outside = np.any([np.zeros(count, bool), *unlike.values()], axis=0)
        fraction = self._fractions(model.network, measurements, seen.usable) if model.network else None
        quantiles_s, chances = np.full((len(LEVELS), count), np.nan), np.full((2, count), np.nan)
        # With no model, only an alarm gives a forecast: a fainter change is as often the machine's duty.
        told = np.flatnonzero(np.isfinite(signs["alarm_s"]) | model.trained)
        for first in range(0, len(told), _BLOCK):
            rows = told[first : first + _BLOCK]
            part = signs[rows]
            covariates = experience.covariates(
                part,
                fraction=None if fraction is None else fraction[rows],
                past=look_back(part, self.past) if model.knowledge.learned else None,
                age_known=model.knows_life_of(asset),
            )
            predictive, age_s = model.predictive(covariates, outside[rows]), covariates.age_s
            quantiles_s[:, rows] = age_s * np.exp(predictive.quantiles.T)
            for chance, within_s in zip(chances, (policy.notice_s, policy.horizon_s), strict=True):
                if within_s:
                    chance[rows] = predictive.cdf(np.log(within_s / age_s))
        health = np.where(seen.usable, (1 - signs["severity"] / experience.final_severity).clip(0, 1), np.nan)
        to_limit_s = None
        if policy.limits:
            to_limit_s = time_to_limit(policy.limits, seen, measurements.indicators, self.passed_s, self.to_limit_s)
        return (
            Outlook(quantiles_s, chances[0], chances[1], health, fraction, to_limit_s),
            policy.advice(seen, signs, chances[0], experience, outside),
            [words for words, rows in unlike.items() if rows[-1]],
        )

    def _fractions(self, network: Network, measurements: Measurements, usable: np.ndarray) -> np.ndarray:
        """The network's output at each recording's last row. An unusable recording repeats the one before."""
        outputs = np.array([np.nan if self.fraction is None else self.fraction])
        windows = measurements.recordings["windows"] * usable
        if windows.any():
            past = np.reshape(self.inputs, (-1, network.width))
            inputs = np.concatenate([past, network.recipe.inputs.live(measurements.rows_of(usable))])
            outputs = np.append(outputs, network(inputs, known=len(past)))
            self.inputs, self.fraction = inputs[-network.recipe.steps :].tolist(), float(outputs[-1])
        return outputs[windows.cumsum()]
