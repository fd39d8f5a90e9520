"""Running time, from the times of the recordings."""

from typing import NamedTuple

import numpy as np

from lifeleft.condition.gate import Mode
from lifeleft.condition.states import DAY_S, Detector
from lifeleft.jit import exact_kernel, inlined

LONG_GAP = 10  # times the usual spacing: the machine, or its logger, was off
_SPACINGS = 15  # of which the usual one is the median
_ABOUT_USUAL = 0.25
_WRONG_CLOCK_S = 400 * DAY_S  # longer than any route's round
_WRONG_FIRST_GAP = 100  # times the second

_STATE = np.dtype(
    [
        ("seen", "f8"),
        ("time_s", "f8"),
        ("meter_s", "f8"),
        ("watched_s", "f8"),
        ("left_out_s", "f8"),
        ("since_start_s", "f8"),
        ("stood", "?"),
        ("spacing_s", "f8"),
        ("spacings_s", "f8", _SPACINGS),
    ],
    align=True,
)


class Times(NamedTuple):
    watched_s: np.ndarray
    """Running time since the first recording."""
    left_out_s: np.ndarray
    spacing_s: np.ndarray
    """The usual time between recordings; 0 at the first."""
    since_start_s: np.ndarray
    """Running time since the machine last stood."""
    restarted: np.ndarray
    """At the first recording after a stop."""


class Clock(Detector):
    """An hour meter settles it. Without one, a stop counts as nothing and a long gap as one usual spacing.

    Parameters
    ----------
    gaps_running : bool
        Whether the machine ran on through long gaps.
    """

    def __init__(self, *, gaps_running: bool = False) -> None:
        self.gaps_running, self.state = gaps_running, np.zeros(1, _STATE)

    def update(self, log: np.ndarray, modes: np.ndarray) -> Times:
        count = len(log)
        found = Times(np.empty(count), np.empty(count), np.empty(count), np.empty(count), np.empty(count, bool))
        _tick(self.state, log, modes, self.gaps_running, *found)
        return found


@exact_kernel
def _tick(
    states: np.ndarray,
    log: np.ndarray,
    modes: np.ndarray,
    gaps_running: bool,
    watched_s: np.ndarray,
    left_out_s: np.ndarray,
    spacing_s: np.ndarray,
    since_start_s: np.ndarray,
    restarted: np.ndarray,
) -> None:
    state = states[0]
    for row in range(len(log)):
        time_s, meter_s, stands = log[row]["time_s"], log[row]["meter_s"], Mode.STOPPED <= modes[row] <= Mode.ZERO
        elapsed_s = time_s - state["time_s"] if state["seen"] else 0.0
        if state["seen"] and meter_s >= state["meter_s"]:
            ran_s = meter_s - state["meter_s"]
        else:
            if modes[row] == Mode.STARTED or (not gaps_running and _first_gap_was_wrong(state, elapsed_s)):
                state["left_out_s"] += state["watched_s"]
                state["watched_s"] = state["spacing_s"] = 0
            ran_s = 0.0 if stands else _ran_s(state, elapsed_s, gaps_running)
        if stands or ran_s < elapsed_s - LONG_GAP / 2 * state["spacing_s"] or modes[row] == Mode.STARTED:
            state["stood"], state["since_start_s"] = True, 0
        restarted[row] = state["stood"] and not stands
        state["stood"] = stands
        state["since_start_s"] += ran_s
        state["watched_s"] += ran_s
        if elapsed_s < _WRONG_CLOCK_S or state["seen"] > 1:
            state["left_out_s"] += max(0.0, elapsed_s - ran_s)
        _note_spacing(state, elapsed_s)
        state["seen"], state["time_s"], state["meter_s"] = state["seen"] + 1, time_s, meter_s
        watched_s[row], left_out_s[row] = state["watched_s"], state["left_out_s"]
        spacing_s[row], since_start_s[row] = state["spacing_s"], state["since_start_s"]


@inlined
def _first_gap_was_wrong(state: np.void, elapsed_s: float) -> bool:
    """Nothing showed the first gap to be long until the second was seen."""
    return state["seen"] == 2 and state["watched_s"] > max(DAY_S, _WRONG_FIRST_GAP * elapsed_s)


@inlined
def _ran_s(state: np.void, elapsed_s: float, gaps_running: bool) -> float:
    if elapsed_s > _WRONG_CLOCK_S:
        return state["spacing_s"]
    long_gap = state["spacing_s"] and elapsed_s > LONG_GAP * state["spacing_s"]
    return state["spacing_s"] if long_gap and not gaps_running else elapsed_s


@inlined
def _note_spacing(state: np.void, elapsed_s: float) -> None:
    if not 0 < elapsed_s < _WRONG_CLOCK_S:
        return
    spacings_s = state["spacings_s"]
    if not state["spacing_s"]:
        spacings_s[:] = 0
    spacings_s[int(state["seen"]) % _SPACINGS] = elapsed_s
    if abs(elapsed_s - state["spacing_s"]) > _ABOUT_USUAL * state["spacing_s"]:
        known = 0
        for each in spacings_s:
            known += each > 0
        for candidate in spacings_s:  # the upper median, by counting, which needs no copy to sort
            longer = equal = 0
            for each in spacings_s:
                longer, equal = longer + (each > candidate), equal + (each == candidate)
            if longer <= (known - 1) // 2 < longer + equal:
                state["spacing_s"] = candidate
                return
