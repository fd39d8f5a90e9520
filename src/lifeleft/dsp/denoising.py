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
    """What `tune_vmd` returns.

    Attributes
    ----------
    n_modes, alpha : int
        The best settings found for `vmd`.
    entropy : float
        The least envelope entropy of any mode under them.
    curve : ndarray, shape (iterations + 1,)
        The best value at the start and after each iteration.
    """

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
    """Search for the settings of `vmd` that isolate a signal's impacts best.

    Dung beetles minimise ``min over the modes of envelope_entropy(mode)``, over whole numbers.

    Parameters
    ----------
    x : array_like, shape (time,)
        One signal.
    n_modes, alpha : (int, int)
        The range of each, with both ends included.
    beetles : int
        The population, at least 4.
    iterations : int
        How many times each beetle moves.
    seed : int
        The same seed gives the same search.

    Returns
    -------
    VMDTuning

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=512) + 9 * (np.arange(512) % 128 == 64)
    >>> found = tune_vmd(x, beetles=8, iterations=3)
    >>> 3 <= found.n_modes <= 10, found.entropy < float(np.log10(512))
    (True, True)
    """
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
    """Add up the modes that correlate with the signal.

    With rho the Pearson correlation of each mode with the signal, those with ``rho > std(rho)`` are kept, and always
    the best one.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals.
    modes : array_like, shape (..., mode, time)
        Their modes.

    Returns
    -------
    ndarray, shape (..., time)

    Examples
    --------
    >>> strong, faint = np.array([[4, 4, -4, -4], [1, -1, 1, -1]])
    >>> reconstruct(strong + faint, [strong, faint]).tolist()
    [4.0, 4.0, -4.0, -4.0]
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
    """Denoise each signal: ``reconstruct(x, vmd(x, n_modes, alpha).modes)``, for a few signals at a time.

    Parameters
    ----------
    x : array_like, shape (..., time)
        The signals.
    n_modes : int
        As in `vmd`. The defaults are the paper's optimum on XJTU-SY.
    alpha : float
        As in `vmd`.

    Returns
    -------
    ndarray, shape (..., time)

    Examples
    --------
    >>> tone = np.sin(0.2 * np.arange(2000))
    >>> noisy = tone + np.random.default_rng(0).normal(0, 0.3, 2000)
    >>> bool(np.std(vmd_denoise(noisy, n_modes=4) - tone) < 0.1)
    True
    """
    signal = as_signal(x, min_samples=2)
    rows = signal.reshape(-1, signal.shape[-1])
    chunks = np.array_split(rows, max(1, min(len(rows), rows.size // 32768)))
    return np.concatenate([reconstruct(part, vmd(part, n_modes, alpha).modes) for part in chunks]).reshape(signal.shape)
