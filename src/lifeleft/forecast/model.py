"""A trained model, and what it believes at each recording."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from lifeleft.data.history import Asset, History
from lifeleft.forecast.evidence import FORECASTERS, UNTRAINED, Moment
from lifeleft.forecast.experience import Experience
from lifeleft.forecast.laws import Belief, LifeLaw, ShareLaw, Stored
from lifeleft.forecast.methods import Method
from lifeleft.forecast.network import Network

if TYPE_CHECKING:
    from lifeleft.forecast.monitor import Monitor
    from lifeleft.forecast.results import Forecast

_STRANGE_WIDENING = 1.25


class Knowledge(Stored):
    """All of a model but its network."""

    method: str = "none"
    forecaster: str = "stages"
    life: LifeLaw | None = None
    shares: list[ShareLaw] = UNTRAINED
    experience: Experience = Experience()
    trained_on: dict[str, str] = {}  # noqa: RUF012  (pydantic copies defaults)
    """The outcome of each training history."""
    validation: str = (
        "No model: the forecast rests on the bearing's own baseline and pace, and on how public test bearings wore out."
    )


@dataclass(frozen=True)
class Model:
    """`Model()` is no model at all: it judges a bearing by its own baseline, and forecasts only once it degrades."""

    knowledge: Knowledge = field(default_factory=Knowledge)
    network: Network | None = None

    def __repr__(self) -> str:
        return f"Model({self.method!r}, trained on {len(self.knowledge.trained_on)} histories)"

    @property
    def method(self) -> str:
        return self.knowledge.method

    @property
    def trained(self) -> bool:
        return bool(self.knowledge.trained_on)

    def monitor(self, asset: Asset | None = None, **policy: Any) -> "Monitor":
        """A monitor for one bearing. The options are `notice`, `failure_cost` and `horizon`."""
        from lifeleft.forecast.alarm import Policy
        from lifeleft.forecast.monitor import Monitor

        return Monitor(self, asset, Policy.parse(**policy))

    def forecast(self, history: History, **policy: Any) -> "Forecast":
        """The forecast at every recording of a history, each from that recording and earlier ones alone."""
        return self.monitor(**policy).update(history)

    def save(self, path: str | os.PathLike[str]) -> None:
        from lifeleft.forecast.model_file import write

        write(path, self.knowledge, self.network)

    def knows_life_of(self, asset: Asset) -> bool:
        """An age taken to be 0 compares only with training ages that were also taken so."""
        if self.knowledge.life is None or (asset.age_s is not None and np.isnan(asset.age_s)):
            return False
        return (
            asset.age_s is not None
            or not self.knowledge.experience.ages_declared
            or self.knowledge.forecaster != "stages"
        )

    def belief(self, moment: Moment, asset: Asset, strange: np.ndarray) -> Belief:
        """For a strange bearing the laws widen, and neither the life law nor a network is relied on."""
        known, count = self.knowledge, len(moment.signs)
        location, scale, changed = np.zeros(count), np.ones(count), np.zeros(count, bool)
        for stage, law in zip(FORECASTERS[known.forecaster], known.shares, strict=True):
            if (rows := stage.applies(moment)).any():
                evidence, odd = stage.evidence(moment)[rows], strange[rows]
                unsure = stage.prior if self.network else law
                location[rows] = np.where(odd, evidence @ unsure.coefficients, evidence @ law.coefficients)
                scale[rows], changed[rows] = np.where(odd, max(law.scale, stage.prior.scale), law.scale), True
        life_location, life_scale = np.zeros(count), np.full(count, np.inf)
        if known.life and self.knows_life_of(asset):
            life_location, life_scale = known.life.at(moment.signs["rpm"], moment.signs["load_n"])
        scale[strange], life_scale[strange] = scale[strange] * _STRANGE_WIDENING, np.inf
        return Belief(
            moment.age_s, location, scale, life_location, life_scale, ~changed & (known.forecaster != "stages")
        )


def load(path: str | os.PathLike[str], *, method: Method | None = None) -> Model:
    """Open a model file. It is data, so this runs no code. A custom method must be passed in again."""
    from lifeleft.forecast.model_file import read

    return Model(*read(path, method))
