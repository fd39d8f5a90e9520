"""A network over the rows of bearings: its samples, its training and its output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

from lifeleft import nets, progress
from lifeleft.errors import MissingExtraError
from lifeleft.features.sets import FeatureSet
from lifeleft.forecast.inputs import Inputs


@dataclass(frozen=True)
class Recipe:
    """A paper's pipeline: features of the waveforms, inputs and labels from those, a network, and its training."""

    features: FeatureSet
    inputs: Inputs
    architecture: str | Callable[[int, int], Any]
    """A name in `nets.ARCHITECTURES`, or a function from (steps, features) to a torch module."""
    steps: int
    batch_size: int
    learning_rate: float
    epochs: int = 100
    averaged_share: float = 0.0
    members: int = 1
    clipped: bool = False


def require_nets() -> ModuleType:
    if not find_spec("torch"):
        raise MissingExtraError("A neural network", "nets")
    return nets


def samples_of(lengths: Sequence[int], steps: int) -> np.ndarray:
    """For each row of the lives, the indices of the `steps` rows that end at it. A life's first row pads its start."""
    starts = np.cumsum([0, *lengths[:-1]])
    back = np.arange(1 - steps, 1)
    return np.concatenate(
        [start + np.maximum(np.arange(n)[:, None] + back, 0) for start, n in zip(starts, lengths, strict=True)]
    )


@dataclass(frozen=True)
class Network:
    recipe: Recipe
    weights: list[dict[str, np.ndarray]]
    """One `state_dict` for each member of the ensemble."""
    width: int

    @classmethod
    def fit(
        cls,
        recipe: Recipe,
        inputs: Sequence[np.ndarray],
        labels: Sequence[np.ndarray],
        *,
        seed: int,
        device: str,
        chosen: np.ndarray | None = None,
        on_epoch: Callable[[Any], object] = lambda module: None,
    ) -> "Network":
        """Train each member in turn, on the samples that end at the `chosen` rows, by default all.

        `on_epoch` is given the member's torch module after each epoch.
        """
        nets, rows, kept = require_nets(), np.concatenate(inputs), slice(None) if chosen is None else chosen
        with progress.task("Training", recipe.epochs * recipe.members) as advance:
            members = [
                nets.fit(
                    _architecture(recipe),
                    rows,
                    samples_of([len(life) for life in inputs], recipe.steps)[kept],
                    np.concatenate(labels)[kept],
                    epochs=recipe.epochs,
                    batch_size=recipe.batch_size,
                    learning_rate=recipe.learning_rate,
                    averaged_share=recipe.averaged_share,
                    seed=seed * recipe.members + member,
                    device=device,
                    on_epoch=lambda module: (on_epoch(module), advance(1)),
                )
                for member in range(recipe.members)
            ]
        weights = [{name: value.numpy().copy() for name, value in each.state_dict().items()} for each in members]
        return cls(recipe, weights, rows.shape[1])

    @cached_property
    def members(self) -> list[Any]:
        restore = require_nets().restore
        return [restore(_architecture(self.recipe), self.recipe.steps, self.width, weights) for weights in self.weights]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "members"}

    def __call__(self, inputs: np.ndarray, known: int = 0) -> np.ndarray:
        """The output at each row of one life, but for the first `known`, which only serve as the past."""
        samples = samples_of([len(inputs)], self.recipe.steps)[known:]
        output = np.mean([require_nets().predict(member, inputs, samples) for member in self.members], axis=0)
        return output.clip(0, 1) if self.recipe.clipped else output


def _architecture(recipe: Recipe) -> Any:
    named = recipe.architecture
    return require_nets().ARCHITECTURES[named] if isinstance(named, str) else named
