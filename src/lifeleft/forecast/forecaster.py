"""The time left at each recording, and whether that calls for replacement."""

from dataclasses import dataclass, field

import numpy as np

from lifeleft.condition.assessment import Assessment
from lifeleft.condition.confirmation import Alarm
from lifeleft.condition.verdict import Advice
from lifeleft.data.history import Asset
from lifeleft.features.extraction import Measurements
from lifeleft.forecast.alarm import Policy
from lifeleft.forecast.answers import Outlook
from lifeleft.forecast.evidence import Moment
from lifeleft.forecast.laws import Belief
from lifeleft.forecast.model import Model
from lifeleft.forecast.network import Network
from lifeleft.forecast.results import QUANTILES


@dataclass
class Forecaster:
    """With what a network must remember between batches."""

    inputs: list[list[float]] = field(default_factory=list)
    fraction: float | None = None

    def update(
        self,
        model: Model,
        asset: Asset,
        policy: Policy,
        seen: Assessment,
        signs: np.ndarray,
        measurements: Measurements,
    ) -> tuple[Outlook, Advice, list[str]]:
        """Also gives the ways in which the bearing is now unlike those that the model learned from."""
        experience, count = model.knowledge.experience, len(signs)
        spacing_s = np.where(signs["spacing_s"] > 0, signs["spacing_s"], experience.spacing_s)
        fraction = self._fractions(model.network, measurements, seen.usable) if model.network else None
        moment = Moment(signs, spacing_s, np.empty(0) if fraction is None else fraction, experience.final_severity)
        strangeness = experience.strangeness(signs)
        strange = np.any([np.zeros(count, bool), *strangeness.values()], axis=0)
        quantiles, chances = np.full((len(QUANTILES), count), np.nan), np.full((2, count), np.nan)
        # With no model, only an alarm gives a forecast: a fainter change is as often the machine's duty.
        if (told := np.flatnonzero((seen.alarm >= Alarm.DEGRADING) | model.trained)).size:
            belief = Belief(*(column[told] for column in model.belief(moment, asset, strange)))
            found = belief.summary(np.tile([policy.notice_s or 1.0, policy.horizon_s or 1.0], (len(told), 1)))
            quantiles[:, told], chances[:, told] = found[0].T, found[1].T
        health = np.where(seen.usable, (1 - signs["severity"] / experience.final_severity).clip(0, 1), np.nan)
        return (
            Outlook(quantiles, chances[0], chances[1], health, fraction),
            policy.advice(seen, moment, chances[0], experience, strange),
            [words for words, rows in strangeness.items() if rows[-1]],
        )

    def _fractions(self, network: Network, measurements: Measurements, usable: np.ndarray) -> np.ndarray:
        """The network's output at each recording's last row. An unusable recording repeats the one before."""
        outputs, windows = (
            np.array([np.nan if self.fraction is None else self.fraction]),
            measurements.recordings["windows"],
        )
        if (windows * usable).any():
            past = np.reshape(self.inputs, (-1, network.width))
            inputs = np.concatenate([past, network.recipe.inputs.live(measurements.rows_of(usable))])
            outputs = np.append(outputs, network(inputs, known=len(past)))
            self.inputs, self.fraction = inputs[-network.recipe.steps :].tolist(), float(outputs[-1])
        return outputs[(windows * usable).cumsum()]
