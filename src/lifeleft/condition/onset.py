"""The first faint change, and the last sudden one, from which the forecaster counts.

This is far more sensitive than the alarms, and raises none. It reads the `level`, the `breadth`, which is the mean
over the frequency bands, and each band: a resonance or a rattle moves one of them, and spreading damage all. It
tests for a change in the readings' own scatter, so its spans are counts of readings.
"""

from math import log
from typing import NamedTuple

import numpy as np

from lifeleft.condition.states import Detector
from lifeleft.data.indicators import BANDS
from lifeleft.jit import exact_kernel, inlined

MEASURES = 2 + len(BANDS)
LEVEL, BREADTH = 0, 1
BASELINE_RECORDINGS = 5
RECENT = 24
_MEMORY, _MEMORY_AFTER_A_STOP = 200, 10
_LEAST_CHANGE, _SIGMAS, _CREEP, _STEP = 0.15, 5.0, log(1.5), 0.25
_SUSTAINED, _RECOVERED = 4, 2 * RECENT  # readings in a row
_RUN_IN, _RESTART, _SETTLING = 0.6, 0.3, 40.0  # extra change allowed at first and after a stop, and how it fades
_WARM_UP = 6  # readings passed over after a stop
_NOISE_MEMORY, _LEAST_BOUND, _LEAST_WIDENING = 30, 0.05, 0.01

_STATE = np.dtype(
    [
        ("count", "f8"),
        ("weight", "f8"),
        ("allowance", "f8"),
        ("since_stop", "f8"),
        ("streak", "f8"),
        ("noise", "f8"),
        ("onset_s", "f8"),
        ("step_s", "f8"),
        ("step_from", "f8"),
        ("level", "f8"),
        ("breadth", "f8"),
    ]
)
_MEASURE = np.dtype([("mean", "f8"), ("variance", "f8"), ("creep", "f8"), ("recent", "f8", RECENT)])


class Wear(NamedTuple):
    """For each recording."""

    onset_s: np.ndarray
    step_s: np.ndarray
    """Running times since the first recording, NaN while there is none."""
    level: np.ndarray
    breadth: np.ndarray
    """Logarithms of ratios to the baseline."""


class Onset(Detector):
    MEMORY = ("state", "measures")

    def __init__(self) -> None:
        self.state, self.measures = np.zeros(1, _STATE), np.zeros(MEASURES, _MEASURE)
        self.state["onset_s"] = self.state["step_s"] = np.nan

    def update(
        self, values: np.ndarray, doubt: np.ndarray, watched_s: np.ndarray, restarted: np.ndarray, anew: np.ndarray
    ) -> Wear:
        """`values` is (measure, recording); of a table, which has no bands, only the level."""
        found = Wear(*np.empty((len(Wear._fields), len(watched_s))))
        _follow(self.state, self.measures, values, doubt, watched_s, restarted, anew, found)
        return found


@exact_kernel
def _follow(
    states: np.ndarray,
    measures: np.ndarray,
    values: np.ndarray,
    doubt: np.ndarray,
    watched_s: np.ndarray,
    restarted: np.ndarray,
    anew: np.ndarray,
    found: Wear,
) -> None:
    state, changes = states[0], np.empty(MEASURES)
    for row in range(len(watched_s)):
        if anew[row]:
            state["count"], state["onset_s"], state["step_s"], state["level"], state["breadth"] = (
                0,
                np.nan,
                np.nan,
                0,
                0,
            )
        if restarted[row]:
            state["weight"] = min(state["weight"], _MEMORY_AFTER_A_STOP)
            state["allowance"] = max(state["allowance"], _RESTART)
            if state["since_stop"] > 3 * _WARM_UP:  # a machine that is always starting must still be watched
                state["since_stop"] = 0
        if np.isfinite(values[LEVEL, row]):
            if not state["count"]:
                _begin(state, measures)
            state["since_stop"] += 1
            if state["since_stop"] > _WARM_UP or state["count"] < BASELINE_RECORDINGS:
                _judge(state, measures, values[:, row], doubt[row], watched_s[row], changes)
        found.onset_s[row], found.step_s[row] = state["onset_s"], state["step_s"]
        found.level[row], found.breadth[row] = state["level"], state["breadth"]


@inlined
def _begin(state: np.void, measures: np.ndarray) -> None:
    state["weight"] = state["streak"] = state["noise"] = 0
    state["allowance"], state["since_stop"] = _RUN_IN, _WARM_UP
    for measure in measures:
        measure["mean"] = np.nan


@inlined
def _median_of_3(a: float, b: float, c: float) -> float:
    return max(min(a, b), min(max(a, b), c))


@inlined
def _median_of_5(a: float, b: float, c: float, d: float, e: float) -> float:
    return _median_of_3(e, max(min(a, b), min(c, d)), min(max(a, b), max(c, d)))


@inlined
def _rise(measure: np.void) -> float:
    """Over the baseline as it was before it crept up."""
    recent = measure["recent"]
    return _median_of_3(recent[0], recent[1], recent[2]) - measure["mean"] + measure["creep"]


@inlined
def _judge(
    state: np.void, measures: np.ndarray, now: np.ndarray, doubt: float, watched_s: float, changes: np.ndarray
) -> None:
    state["count"] += 1
    excess, slack = -np.inf, state["allowance"] + doubt
    for place in range(len(now)):
        measure, recent = measures[place], measures[place]["recent"]
        if np.isfinite(now[place]):
            if np.isnan(measure["mean"]):
                measure["mean"], measure["variance"], measure["creep"] = now[place], 0, 0
                recent[:] = now[place]
            for back in range(RECENT - 1, 0, -1):
                recent[back] = recent[back - 1]
            recent[0] = now[place]
            changes[place] = _median_of_5(recent[0], recent[1], recent[2], recent[3], recent[4]) - measure["mean"]
            excess = max(excess, changes[place] - max(_LEAST_CHANGE, _SIGMAS * np.sqrt(measure["variance"])))
            if place <= BREADTH:
                excess = max(excess, changes[place] + measure["creep"] - _CREEP)
    banded = len(now) > BREADTH and np.isfinite(now[BREADTH])
    state["level"], state["breadth"] = _rise(measures[LEVEL]), _rise(measures[BREADTH if banded else LEVEL])
    sudden = _step(state, measures, banded, slack, watched_s)
    if np.isfinite(state["onset_s"]):
        state["streak"] = state["streak"] + 1 if excess < -_LEAST_CHANGE / 3 else 0
        if state["streak"] >= _RECOVERED:
            state["onset_s"], state["step_s"], state["streak"] = np.nan, np.nan, 0
    elif state["count"] >= BASELINE_RECORDINGS:
        state["streak"] = state["streak"] + 1 if excess > slack else 0
        if sudden or state["streak"] >= _SUSTAINED:
            state["onset_s"], state["streak"] = watched_s, 0
    if np.isnan(state["onset_s"]) and not state["streak"]:
        state["weight"] = min(state["weight"] + 1, _MEMORY)
        for place in range(len(now)):
            if np.isfinite(now[place]):
                _learn(state, measures[place], now[place], changes[place], slack)
    state["allowance"] *= 1 - 1 / _SETTLING
    if state["allowance"] < _LEAST_WIDENING**2:
        state["allowance"] = 0


@inlined
def _step(state: np.void, measures: np.ndarray, banded: bool, slack: float, watched_s: float) -> bool:
    """Note a jump of level and breadth over their recent past, and forget one that has not lasted.

    Two recordings confirm it where the bands bear out the level, three where there are no bands.
    """
    severity, least = (state["level"] + state["breadth"]) / 2, max(_STEP, _SIGMAS * state["noise"]) + slack
    if np.isfinite(state["step_s"]) and severity < state["step_from"] + _STEP / 2:
        state["step_s"] = np.nan
    jump = _jump(measures[LEVEL]["recent"], 2 if banded else 3, least)
    if banded:
        jump = min(jump, _jump(measures[BREADTH]["recent"], 2, least))
    if state["count"] > BASELINE_RECORDINGS and jump > least:
        if np.isnan(state["step_s"]):
            state["step_s"], state["step_from"] = watched_s, severity - jump
        return True
    recent = measures[LEVEL]["recent"]
    moved = min(abs(recent[0] - recent[1]), 3 * state["noise"] + _LEAST_BOUND)
    state["noise"] += (moved - state["noise"]) / min(state["count"], _NOISE_MEMORY)
    return False


@inlined
def _jump(recent: np.ndarray, held: int, least: float) -> float:
    """From the median of the earlier readings to the lowest of the latest; 0 if that is plainly under `least`."""
    lowest, earlier = min(recent[0], recent[1], recent[held - 1]), recent[held + 1 :]
    under = 0
    for each in earlier:
        under += each < lowest - least
    if under <= len(earlier) // 2:
        return 0.0
    median = np.inf
    for candidate in earlier:
        at_most = 0
        for each in earlier:
            at_most += each <= candidate
        if at_most > len(earlier) // 2:
            median = min(median, candidate)
    return lowest - median


@inlined
def _learn(state: np.void, measure: np.void, value: float, change: float, slack: float) -> None:
    """Move the baseline towards a sound reading. A spike moves it no more than an ordinary one."""
    sigma = np.sqrt(measure["variance"])
    bound = 3 * sigma + _LEAST_BOUND + slack
    moved = min(max(value - measure["mean"], -bound), bound) / state["weight"]
    # A slow rise must not widen the very limit that is to catch it.
    steady = min(max(change, -bound), 1.5 * sigma + _LEAST_WIDENING + slack / 4)
    measure["variance"] += (steady**2 - measure["variance"]) / min(state["count"], _MEMORY)
    measure["mean"] += moved
    measure["creep"] = max(0.0, measure["creep"] + moved) if state["count"] > _SETTLING else 0.0
