"""Two summaries of a bearing's whole past, each of a bounded size."""

import numpy as np

from lifeleft.jit import exact_kernel

RUNG = 0.1
"""The step, in the logarithm, between the rises whose times are remembered."""
_RUNGS = 40  # a rise of 55 times, past which no bearing runs
_LOWEST_RUNG = 2  # the first is within a sound bearing's scatter
LEAST_RISE = (_LOWEST_RUNG + 1) * RUNG
"""The least that has a doubling time."""

WINDOWS = np.geomspace(1, 0.002, 11)
"""As shares of the age, each about half the last: from the whole life to the last few recordings of a long one."""


def doubling(rise: np.ndarray, age_s: np.ndarray, passed_s: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """How long ago the rise was last under half of what it is: the fault's own pace, whatever the age.

    Parameters
    ----------
    rise : ndarray
        The logarithm of a ratio to the baseline. NaN changes nothing, and gives NaN.
    age_s : ndarray
        Of each recording.
    passed_s : list of float
        The ages at which it passed each `RUNG` that it now stands above. Begin with an empty list; it is updated.

    Returns
    -------
    doubling_s, gain : ndarray
        That time, and how much it has risen in it. NaN under `LEAST_RISE`.

    Examples
    --------
    >>> doubling(np.arange(0.05, 1, 0.1), np.arange(10.0), [])[0][-1].item()
    5.0
    """
    ladder, (doubling_s, gain) = np.empty(_RUNGS), np.full((2, len(rise)), np.nan)
    ladder[: len(passed_s)] = passed_s
    top = _climb(ladder, len(passed_s), np.ascontiguousarray(rise), np.ascontiguousarray(age_s), doubling_s, gain)
    passed_s[:] = ladder[:top].tolist()
    return doubling_s, gain


def even_climb(rise: float, began_s: float, age_s: float) -> list[float]:
    """The memory of `doubling`, for a rise of which only the beginning is known."""
    rungs = min(int(rise / RUNG), _RUNGS) if np.isfinite(rise + began_s) else 0
    return np.linspace(began_s, age_s, rungs + 1)[1:].tolist()


@exact_kernel
def _climb(
    ladder: np.ndarray, top: int, rise: np.ndarray, age_s: np.ndarray, doubling_s: np.ndarray, gain: np.ndarray
) -> int:
    for row in range(len(rise)):
        if np.isfinite(rise[row]):
            reached = int(min(max(rise[row] / RUNG, 0), len(ladder)))
            for rung in range(top, reached):
                ladder[rung] = age_s[row]
            top = reached
            if top > _LOWEST_RUNG:
                half = max(top // 2, _LOWEST_RUNG)
                doubling_s[row], gain[row] = age_s[row] - ladder[half - 1], rise[row] - half * RUNG
    return top


def look_back(signs: np.ndarray, memory: list[float]) -> np.ndarray:
    """The level and the breadth, each as its running mean over every one of `WINDOWS`, then as it is now.

    A mean over a share s of the age t moves towards each reading by dt / (dt + s t).

    Parameters
    ----------
    signs : ndarray
        Of `SIGNS`.
    memory : list of float
        Begin with an empty list; it is updated.

    Returns
    -------
    ndarray
        Shaped (recording, step, 2).
    """
    kept = np.array(memory) if memory else np.append(np.zeros(2 * (len(WINDOWS) + 1)), np.nan)
    found = np.empty((len(signs), len(WINDOWS) + 1, 2))
    values = np.column_stack([signs["level"], signs["breadth"]])
    kept[-1] = _average(
        kept[:-1].reshape(-1, 2), kept[-1], values, signs["age_s"].copy(), signs["reading"].copy(), found
    )
    memory[:] = kept.tolist()
    return found


@exact_kernel
def _average(
    means: np.ndarray, last_s: float, values: np.ndarray, age_s: np.ndarray, reading: np.ndarray, found: np.ndarray
) -> float:
    for row in range(len(values)):
        anew, step_s = reading[row] == 1 or np.isnan(last_s), age_s[row] - last_s
        for step in range(len(means)):
            if reading[row]:
                share = 1.0
                if step < len(WINDOWS) and not anew:
                    share = step_s / (step_s + WINDOWS[step] * age_s[row]) if step_s > 0 else 0.0
                for column in range(2):
                    means[step, column] += share * (values[row, column] - means[step, column])
            for column in range(2):
                found[row, step, column] = means[step, column]
        if reading[row]:
            last_s = age_s[row]
    return last_s
