"""The training loop against stock PyTorch layers in a plain eager loop."""

from functools import partial

import numpy as np
import torch

from benchmarks.harness import report, seconds
from lifeleft import nets
from lifeleft.forecast import METHODS
from lifeleft.forecast.network import samples_of
from tests import plain_nets


def run() -> None:
    cases = ("tcnmabg", plain_nets.TCNMABG, 6049, 30, 20), ("macnn", plain_nets.MACNN, 1288, 12, 1)
    for name, plain, count, steps, width in cases:
        recipe, rng = METHODS[name].network_recipe(), np.random.default_rng(0)
        rows, labels, samples = rng.random((count, width)), np.linspace(1, 0, count), samples_of([count], steps)
        settings = {"epochs": 2, "batch_size": recipe.batch_size, "learning_rate": recipe.learning_rate}
        x, y = torch.tensor(rows[samples]).float(), torch.tensor(labels).float()
        theirs, ours = seconds(
            partial(plain_nets.train, plain(steps, width), x, y, **settings),
            partial(nets.fit, nets.ARCHITECTURES[name], rows, samples, labels, device="cpu", **settings),
            repeats=4,
        )
        report(f"Training {name}, against a plain eager loop", theirs / ours, least=2)
