"""The one training loop, and running a trained network."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import numpy as np
import scipy.linalg  # noqa: F401  (loads the BLAS of the GRU kernels, so that its threads can be limited)
import torch
from threadpoolctl import ThreadpoolController
from torch import nn

from lifeleft.errors import InputError
from lifeleft.nets.catalogue import Architecture

_POOLS = ThreadpoolController()


@contextmanager
def _one_thread(seed: int) -> Iterator[None]:
    """Small networks gain nothing from threads, and one thread makes a seed repeat. The caller's state is kept."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # Adam's averages for dead units decay into denormals, which are very slow
    try:
        with _POOLS.limit(limits=1, user_api="blas"), torch.random.fork_rng():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def choose_device(device: str) -> torch.device:
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"--device is auto, cpu or cuda, not {device}")
    if device == "cuda" and not torch.cuda.is_available():
        raise InputError("PyTorch sees no CUDA device here; use --device cpu, or install a CUDA build of PyTorch")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


def _squared_error(output: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    return nn.functional.mse_loss(output.reshape(-1), wanted)


def _pinball(levels: torch.Tensor, output: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    miss = wanted - output
    return torch.maximum(levels * miss, (levels - 1) * miss).mean()


def fit(
    architecture: Architecture,
    rows: np.ndarray,
    samples: np.ndarray,
    labels: np.ndarray,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    averaged_share: float = 0.0,
    levels: np.ndarray | None = None,
    seed: int = 0,
    device: str = "auto",
    on_epoch: Callable[[nn.Module], object] = lambda network: None,
) -> nn.Module:
    """Train by Adam on the mean squared error, in shuffled batches, and return the network on the CPU.

    `samples` is (sample, step) indices into `rows`, so overlapping samples take no memory. The weights are the
    last epoch's, or the mean of those after each epoch of the final `averaged_share` of training.
    `on_epoch` is given the network after each epoch; it may `predict` with it, which leaves the training as it was.
    With `levels`, the network gives a quantile for each, `labels` is (sample, level), and the loss is the pinball loss.
    """
    where = choose_device(device)
    x, y = (torch.tensor(array, dtype=torch.float32, device=where) for array in (rows, labels))
    index = torch.tensor(samples, device=where)
    loss = _squared_error if levels is None else partial(_pinball, torch.tensor(levels, dtype=y.dtype, device=where))
    with _one_thread(seed):
        network = architecture(samples.shape[1], rows.shape[1]).to(where).train()
        optimiser = torch.optim.Adam(network.parameters(), lr=learning_rate, fused=True)
        average = torch.optim.swa_utils.AveragedModel(network, use_buffers=True) if averaged_share else None
        for epoch in range(epochs):
            order = torch.randperm(len(y)).to(where)
            for steps, wanted in zip(index[order].split(batch_size), y[order].split(batch_size), strict=True):
                optimiser.zero_grad()
                loss(network(x[steps]), wanted).backward()
                optimiser.step()
            if average and epoch + 1 >= epochs * (1 - averaged_share):
                average.update_parameters(network)
            on_epoch(network.eval())
            network.train()
            torch.set_flush_denormal(True)  # `predict` has turned it off, and torch cannot be asked for the setting
    return (average.module if average else network).cpu().eval()


def predict(network: nn.Module, rows: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The network's output for each sample, on the device that it is on."""
    x = torch.tensor(rows, dtype=torch.float32, device=next(network.parameters()).device)
    with _one_thread(0), torch.no_grad():
        outputs = [network(x[steps]).reshape(-1) for steps in torch.tensor(samples).split(256)]
    return torch.cat(outputs).double().cpu().numpy()


def restore(architecture: Architecture, steps: int, features: int, weights: Mapping[str, np.ndarray]) -> nn.Module:
    """Rebuild a trained network from the arrays of its `state_dict`."""
    with _one_thread(0):
        network = architecture(steps, features)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.eval()
