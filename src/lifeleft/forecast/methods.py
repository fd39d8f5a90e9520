"""The methods: each is an AFT model to start from, and a second forecaster or a paper's network to train."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lifeleft.errors import InputError
from lifeleft.features.sets import CustomFeatures, EntropyFeatures, FeatureSet, MixedFeatures
from lifeleft.forecast.aft import AFT, Regression
from lifeleft.forecast.covariates import PACE_EXPONENT
from lifeleft.forecast.forecaster import Learner
from lifeleft.forecast.forest import ForestLearner
from lifeleft.forecast.inputs import FusedInputs, Inputs, SelectedInputs
from lifeleft.forecast.network import Recipe
from lifeleft.forecast.quantile_network import NetworkLearner

__all__ = ["METHODS", "Method", "Recipe", "custom_method", "method_of"]


@dataclass(frozen=True)
class Method:
    name: str
    aft: AFT
    """Its regressions say what it reads, and are the priors of those that it fits."""
    recipe: Recipe | None = None
    """A paper's network, whose output is then a covariate."""
    learner: Learner | None = None
    """Makes a second forecaster, where there are failures enough."""

    @property
    def neural(self) -> bool:
        """Whether it trains networks, and so takes epochs and gives another model for each seed."""
        return bool(self.recipe or (self.learner and self.learner.neural))

    def network_recipe(self) -> Recipe:
        if self.recipe is None:
            raise InputError(f"this needs one of the papers' methods, such as tcnmabg, and {self.name} is none")
        return self.recipe


_PACE_EXPONENT_SD = 0.5  # it is 0.4 on one public rig, and 1 on another
# Time left shrinks as the level rises, and the faster it has been rising.
_WEAR = AFT(
    regressions=tuple(
        Regression(
            phase=phase,
            covariates=("severity", "log_doubling_share"),
            coefficients=(1.0, -0.8, PACE_EXPONENT),
            sds=(1.0, 1.0, _PACE_EXPONENT_SD, 1.0),
        )
        for phase in ("gradual", "stepped")
    )
)
_TREND = AFT(
    regressions=(Regression(phase="worn", covariates=("log_trend_share",), coefficients=(0.0, 1.0)),), survival=True
)
# From a network's output p, time left is age * p / (1 - p) for a linear label, and time since onset * p / (1 - p) for
# a piecewise one. Both are linear in these two covariates, so one conversion serves either label.
_FRACTION = AFT(
    regressions=(
        Regression(phase="worn", covariates=("logit_fraction", "log_onset_share"), coefficients=(0.0, 0.2, 0.6)),
    ),
    survival=True,
)

_CAO = Recipe(MixedFeatures(), SelectedInputs(), "tcnmabg", steps=30, batch_size=64, learning_rate=0.001)
# The paper's samples have the shape (1, 12). Twelve LLE coordinates did better than twelve steps of one.
_MFPE = Recipe(EntropyFeatures(), FusedInputs(dimensions=12), "macnn", steps=1, batch_size=12, learning_rate=0.005)

_RECIPES = {
    **{
        n: replace(_CAO, architecture=n)
        for n in ("tcnmabg", "tcn", "tcn-ma", "tcn-bigru", "rnn", "gru", "lstm", "bilstm")
    },
    **{n: replace(_MFPE, architecture=n) for n in ("macnn", "mcnn", "cnn", "attention-cnn")},
}
METHODS = {
    method.name: method
    for method in (
        Method("default", _WEAR, learner=ForestLearner()),
        Method("age", AFT(survival=True)),
        Method("trend", _TREND),
        *(Method(name, _FRACTION, recipe) for name, recipe in _RECIPES.items()),
        Method("tcnmabg-plus", _WEAR, learner=NetworkLearner("tcnmabg", learning_rate=0.004)),
        Method("macnn-plus", _WEAR, learner=NetworkLearner("macnn", learning_rate=0.002)),
    )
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
    features: Callable[[np.ndarray, float], np.ndarray] | FeatureSet | None = None,
    inputs: Inputs | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    epochs: int | None = None,
    averaged_share: float | None = None,
    members: int | None = None,
    clipped: bool | None = None,
) -> Method:
    """One of the papers' methods, with parts of your own. Whatever is left out stays as it is in `like`.

    Parameters
    ----------
    name : str
        For tables and the model file. It must not be one of `METHODS`.
    like : str
        A paper's method, or one of its ablations or baselines.
    network : callable, optional
        `network(steps, features)` builds a torch module from (batch, steps, features) to one number a sample.
    features : callable or FeatureSet, optional
        `features(window, rate_hz)` turns a (channel, sample) window in g into a vector.
    inputs : Inputs, optional
        How the features are selected, fused or scaled, and labelled; see `lifeleft.forecast.inputs`.
    steps : int, optional
        Consecutive rows in a sample.
    batch_size, learning_rate, epochs : optional
        Of training by Adam.
    averaged_share : float, optional
        Average the weights over this last share of the epochs.
    members : int, optional
        Networks to average, each from a seed of its own.
    clipped : bool, optional
        Whether to clip the output to between 0 and 1.

    Returns
    -------
    Method
        For `train` and `evaluate`.

    Examples
    --------
    >>> custom_method("short", like="tcn", steps=10).recipe.steps
    10
    """
    recipe = method_of(like).network_recipe()
    if name in METHODS:
        raise InputError(f"{name} is taken; a custom method needs a name of its own")
    if features and not isinstance(features, FeatureSet):
        features = CustomFeatures(function=features)
    given: dict[str, Any] = {
        "architecture": network,
        "features": features,
        "inputs": inputs,
        "steps": steps,
        "batch_size": batch_size,
        "learning_rate": learning_rate,
        "epochs": epochs,
        "averaged_share": averaged_share,
        "members": members,
        "clipped": clipped,
    }
    changes = {field: value for field, value in given.items() if value is not None}
    return Method(name, _FRACTION, replace(recipe, **changes))
