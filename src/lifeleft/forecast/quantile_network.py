"""A paper's network, reading the whole past at widening steps and giving the quantiles of the time left."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveInt

from lifeleft import progress
from lifeleft.forecast.covariates import Covariates
from lifeleft.forecast.forecaster import LEVELS, LOGITS, Examples, Stored
from lifeleft.forecast.network import require_nets
from lifeleft.forecast.past import WINDOWS

Backbone = Literal["tcnmabg", "macnn"]
_STEPS, _CHANNELS = len(WINDOWS) + 1, 5
_START = 0.7 * LOGITS - 0.5  # about the quantiles over all examples, which the network learns to depart from
_RISE_GAIN, _SHARE_GAIN = 3.0, 0.25  # which bring each channel to about 1


def inputs_of(covariates: Covariates) -> tuple[np.ndarray, np.ndarray]:
    """The rows, and each recording's indices into them, as `nets` takes them.

    At each step: the level and the breadth then, and how far the level has risen since. Beside them, the same at all
    steps, are the fault's pace and whether there has been a step.
    """
    past = covariates.past
    assert past is not None
    rows = np.empty((len(past), _STEPS, _CHANNELS), np.float32)
    rows[:, :, :2] = past
    rows[:, :, 2] = _RISE_GAIN * (past[:, -1:, 0] - past[:, :, 0]).clip(-1, 1)
    rows[:, :, 3] = np.where(covariates.worn, _SHARE_GAIN * covariates.log_doubling_share, 0)[:, None]
    rows[:, :, 4] = (covariates.worn * 1.0 + covariates.stepped)[:, None] / 2
    return rows.reshape(-1, _CHANNELS), np.arange(len(past) * _STEPS).reshape(-1, _STEPS)


class QuantileNetwork(Stored):
    """The mean of the quantiles of several networks."""

    kind: Literal["network"] = "network"
    backbone: Backbone
    members: PositiveInt
    arrays: dict[str, np.ndarray] = Field(exclude=True, repr=False)
    """Each member's `state_dict`, under "0/", "1/" and so on."""

    @cached_property
    def _modules(self) -> list[Any]:
        nets, modules = require_nets(), []
        for prefix in (f"{member}/" for member in range(self.members)):
            weights = {name.removeprefix(prefix): each for name, each in self.arrays.items() if name.startswith(prefix)}
            modules.append(
                nets.restore(nets.quantile_architecture(self.backbone, len(LEVELS)), _STEPS, _CHANNELS, weights)
            )
        return modules

    def __getstate__(self) -> dict[Any, Any]:
        """Without the torch modules, which cannot be pickled."""
        return super().__getstate__() | {"__dict__": {name: getattr(self, name) for name in type(self).model_fields}}

    def quantiles(self, covariates: Covariates) -> np.ndarray:
        rows, samples = inputs_of(covariates)
        outputs = [require_nets().predict(module, rows, samples).reshape(-1, len(LEVELS)) for module in self._modules]
        return np.sort(_START + np.mean(outputs, axis=0), axis=1) + covariates.pace[:, None]


@dataclass(frozen=True)
class NetworkLearner:
    """Adam on the pinball loss, keeping the mean of the weights over the second half of training.

    Parameters
    ----------
    backbone : {"tcnmabg", "macnn"}
        Whose layers to use.
    learning_rate : float
        Adam's.
    epochs : int
        Few, since neighbouring examples are nearly the same, and a dozen lives are soon learned by heart.
    members : int
        Networks to average, each from a seed of its own.
    batch_size : int
        Examples in a step.
    """

    backbone: Backbone
    learning_rate: float
    epochs: int = 8
    members: int = 2
    batch_size: int = 128
    neural: bool = True

    def fit(self, examples: Examples, *, seed: int, epochs: int | None, device: str) -> QuantileNetwork:
        nets, epochs = require_nets(), epochs or self.epochs
        arrays: dict[str, np.ndarray] = {}
        with progress.task("Training", epochs * self.members) as advance:
            for member in range(self.members):
                module = nets.fit(
                    nets.quantile_architecture(self.backbone, len(LEVELS)),
                    *inputs_of(examples.covariates),
                    (examples.z - examples.covariates.pace)[:, None] - _START,
                    epochs=epochs,
                    batch_size=self.batch_size,
                    learning_rate=self.learning_rate,
                    averaged_share=0.5,
                    levels=LEVELS,
                    seed=seed * self.members + member,
                    device=device,
                    on_epoch=lambda module: advance(1),
                )
                arrays |= {f"{member}/{name}": value.numpy().copy() for name, value in module.state_dict().items()}
        return QuantileNetwork(backbone=self.backbone, members=self.members, arrays=arrays)
