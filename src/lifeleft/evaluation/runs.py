"""The trainings of an experiment. Each is kept on disk, with the output on the test bearing after every epoch."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lifeleft import parallel, progress
from lifeleft.evaluation.findings import Settings
from lifeleft.features import cache
from lifeleft.forecast.methods import Recipe
from lifeleft.forecast.network import Network, require_nets, samples_of


class Training(NamedTuple):
    recipe: Recipe
    inputs: list[np.ndarray]
    labels: list[np.ndarray]
    test: np.ndarray
    chosen: np.ndarray | None = None
    """Which rows of the inputs end a training sample, if not all do."""


def outputs_by_epoch(title: str, training: Training, settings: Settings) -> np.ndarray:
    """Shaped (seed, epoch, test row). The last epoch's is the output of the finished network."""
    outputs = []
    with progress.task(title, settings.seeds) as advance:
        for output in parallel.map(partial(_kept, training, settings), range(settings.seeds), processes=True):
            outputs.append(output)
            advance(1)
    return np.array(outputs, float)


def _kept(training: Training, settings: Settings, seed: int) -> np.ndarray:
    compute = partial(_train, training, seed, settings.device)
    if not isinstance(training.recipe.architecture, str):  # nothing tells when the user's own network has changed
        return compute()
    recipe = {name: value for name, value in vars(training.recipe).items() if name not in ("features", "inputs")}
    chosen = [] if training.chosen is None else [training.chosen]
    key = cache.key_of((recipe, seed, "by epoch"), *training.inputs, *training.labels, training.test, *chosen)
    return cache.cached(settings.runs / f"{key}.npy", compute)


def _train(training: Training, seed: int, device: str) -> np.ndarray:
    recipe, inputs, labels, test, chosen = training
    predict, samples, seen = require_nets().predict, samples_of([len(test)], recipe.steps), []

    def watch(module: Any) -> None:
        seen.append(predict(module, test, samples))

    network = Network.fit(recipe, inputs, labels, seed=seed, device=device, chosen=chosen, on_epoch=watch)
    outputs = np.reshape(seen, (recipe.members, recipe.epochs, -1)).mean(axis=0)
    outputs[-1] = network(test)  # a recipe may average its weights or clip its output
    return outputs.astype(np.float32)
