"""The methods: each is a recipe of a forecaster and, for a network, its features, inputs and training."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lifeleft.errors import InputError
from lifeleft.features.sets import AmplitudeFeatures, CustomFeatures, EntropyFeatures, FeatureSet, MixedFeatures
from lifeleft.forecast.inputs import FusedInputs, Inputs, SelectedInputs


@dataclass(frozen=True)
class Recipe:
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


@dataclass(frozen=True)
class Method:
    name: str
    forecaster: str
    """A key of `evidence.FORECASTERS`."""
    recipe: Recipe | None = None

    def network_recipe(self) -> Recipe:
        if self.recipe is None:
            raise InputError(f"this needs a method with a network, such as tcnmabg, and {self.name} has none")
        return self.recipe


_CAO = Recipe(MixedFeatures(), SelectedInputs(), "tcnmabg", steps=30, batch_size=64, learning_rate=0.001)
# The paper's samples have the shape (1, 12). Twelve LLE coordinates did better than twelve steps of one.
_MFPE = Recipe(EntropyFeatures(), FusedInputs(dimensions=12), "macnn", steps=1, batch_size=12, learning_rate=0.005)

_RECIPES = {
    **{
        n: replace(_CAO, architecture=n)
        for n in ("tcnmabg", "tcn", "tcn-ma", "tcn-bigru", "rnn", "gru", "lstm", "bilstm")
    },
    **{n: replace(_MFPE, architecture=n) for n in ("macnn", "mcnn", "cnn", "attention-cnn")},
    "tcnmabg-plus": replace(
        _CAO,
        features=AmplitudeFeatures(),
        epochs=10,
        averaged_share=0.5,
        members=5,
        clipped=True,
    ),
}
METHODS = {
    "default": Method("default", "stages"),
    "age": Method("age", "age"),
    "trend": Method("trend", "trend"),
    **{name: Method(name, "network", recipe) for name, recipe in _RECIPES.items()},
}


def method_of(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}; there are {', '.join(METHODS)}")
    return METHODS[method]


def custom_method(
    name: str,
    *,
    like: str = "tcnmabg",
    network: Callable[[int, int], Any] | None = None,
    features: Callable[[np.ndarray, float], np.ndarray] | None = None,
    **changes: Any,
) -> Method:
    """The recipe of the method `like`, with your own network, feature function or other `Recipe` fields.

    `network(steps, features)` builds a torch module from (batch, steps, features) to one number a sample.
    `features(window, rate_hz)` turns a (channel, sample) window in g into a vector.
    """
    recipe = method_of(like).network_recipe()
    if name in METHODS:
        raise InputError(f"{name} is taken; a custom method needs a name of its own")
    if features:
        changes["features"] = features if isinstance(features, FeatureSet) else CustomFeatures(function=features)
    return Method(name, "network", replace(recipe, architecture=network or recipe.architecture, **changes))
