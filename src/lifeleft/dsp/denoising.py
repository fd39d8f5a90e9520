"""DBO-VMD denoising (Cao et al., Applied Sciences 14(6), 2354, 2024)."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lifeleft.dsp.beetles import dung_beetle_search
from lifeleft.dsp.envelopes import envelope_entropy
from lifeleft.dsp.signals import as_signal, spread
from lifeleft.dsp.variational import vmd
from lifeleft.errors import InputError


class VMDTuning(NamedTuple):
    n_modes: int
    alpha: int
    entropy: float
    curve: np.ndarray


def tune_vmd(
    x: ArrayLike,
    *,
    n_modes: tuple[int, int] = (3, 10),
    alpha: tuple[int, int] = (100, 2500),
    beetles: int = 30,
    iterations: int = 20,
    seed: int = 0,
) -> VMDTuning:
    """Search the whole numbers of modes and alpha that give one signal a mode of least envelope entropy."""
    signal = as_signal(x, min_samples=2)
    if signal.ndim != 1:
        raise InputError(f"VMD is tuned on one signal; got shape {signal.shape}")
    signal = signal / spread(signal)

    @cache
    def fitness(count: int, penalty: int) -> float:
        return float(envelope_entropy(vmd(signal, count, penalty).modes).min())

    def whole(position: np.ndarray) -> tuple[int, int]:
        return int(position[0] + 0.5), int(position[1] + 0.5)

    lower, upper = zip(n_modes, alpha, strict=True)
    found = dung_beetle_search(
        lambda position: fitness(*whole(position)), lower, upper, beetles=beetles, iterations=iterations, seed=seed
    )
    return VMDTuning(*whole(found.position), found.value, found.curve)


def reconstruct(x: ArrayLike, modes: ArrayLike) -> np.ndarray:
    """Add up the modes whose correlation with the signal exceeds the standard deviation of those correlations.

    The best correlated mode is always kept.
    """
    signal, parts = as_signal(x), as_signal(modes)
    scale = spread(signal)
    raw = ((signal - signal.mean(axis=-1, keepdims=True)) / scale).astype(parts.dtype)
    centred = (parts - parts.mean(axis=-1, keepdims=True)) / scale[..., None].astype(parts.dtype)
    norms = np.sqrt(np.vecdot(centred, centred) * np.vecdot(raw, raw)[..., None])
    rho = np.vecdot(centred, raw[..., None, :]) / np.where(norms > 0, norms, 1)
    keep = rho == rho.max(axis=-1, keepdims=True)
    if rho.shape[-1] > 1:
        keep |= rho > rho.std(axis=-1, ddof=1, keepdims=True)
    return np.einsum("...k,...kt->...t", keep.astype(parts.dtype), parts)


def vmd_denoise(x: ArrayLike, n_modes: int = 10, alpha: float = 2338) -> np.ndarray:
    """Decompose and reconstruct each signal, holding the modes of a few signals at a time."""
    signal = as_signal(x, min_samples=2)
    rows = signal.reshape(-1, signal.shape[-1])
    chunks = np.array_split(rows, max(1, min(len(rows), rows.size // 32768)))
    return np.concatenate([reconstruct(part, vmd(part, n_modes, alpha).modes) for part in chunks]).reshape(signal.shape)
