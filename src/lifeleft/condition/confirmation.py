"""When a rise has lasted long enough to be a fault, and when it has been gone long enough to be none.

Each reading is worth a share of the evidence that an alarm needs, by the running time that it stands for. Readings
over the threshold add their shares and those under it take theirs away, as in a CUSUM test (Page, 1954).
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from lifeleft.condition.states import DAY_S, Detector, grown
from lifeleft.jit import exact_kernel, inlined


class Alarm(IntEnum):
    NONE = 0
    UNCONFIRMED = 1
    DEGRADING = 2
    CRITICAL = 3


HOLD_S = DAY_S  # a process upset passes within a shift or two, and the duty repeats daily
# Faults grow in proportion to the life, so one that is counted in hours or days gets a shorter hold.
_HOLD_OF_LIFE = 0.05
_DENSE_READINGS, _FEWEST_READINGS = 7, 3
_APART_S = 7 * DAY_S  # no upset spans two readings this far apart
ROUTE_SHARE = 0.5
_STILL_DOUBTFUL = 0.7  # of the threshold, so that readings which hover there do not change the action each time
_WHOLE = 0.999

_PACE = np.dtype([("watched_s", "f8"), ("seen", "?")], align=True)
_EVIDENCE = np.dtype([("degrading", "f8"), ("critical", "f8"), ("calm", "f8"), ("alarm", "i8"), ("greased", "f8")])


@inlined
def share_of(step_s: float, watched_s: float) -> float:
    """What a reading is worth that follows the one before by `step_s`, after `watched_s` of running."""
    if step_s >= _APART_S:
        return ROUTE_SHARE
    hold_s = min(HOLD_S, max(_DENSE_READINGS * step_s, _HOLD_OF_LIFE * (watched_s - DAY_S)))
    return min(1 / _FEWEST_READINGS, step_s / hold_s) if step_s > 0 else 1 / _DENSE_READINGS


class Pace(Detector):
    """The share of each reading. Each indicator has its own, since some are read more often than others."""

    def __init__(self) -> None:
        self.state = np.zeros(0, _PACE)

    def update(self, values: np.ndarray, watched_s: np.ndarray) -> "Steps":
        self.state = grown(self.state, len(values))
        found = Steps(np.zeros(values.shape), np.zeros(values.shape))
        _pace(self.state, values, watched_s, *found)
        return found


class Steps(NamedTuple):
    """(indicator, recording), 0 where there is no reading."""

    step_s: np.ndarray
    share: np.ndarray


@exact_kernel
def _pace(states: np.ndarray, values: np.ndarray, watched_s: np.ndarray, step_s: np.ndarray, share: np.ndarray) -> None:
    for place in range(len(values)):
        state = states[place]
        for row in range(len(watched_s)):
            if np.isfinite(values[place, row]):
                step_s[place, row] = max(0.0, watched_s[row] - state["watched_s"]) if state["seen"] else 0.0
                share[place, row] = share_of(step_s[place, row], watched_s[row])
                state["watched_s"], state["seen"] = watched_s[row], True


class Confirmation(Detector):
    """The alarm of each indicator.

    Parameters
    ----------
    withdrawal : float
        How many times as long as it takes to raise an alarm the indicator must be back for the alarm to end. A
        critical one takes twice that.
    """

    def __init__(self, *, withdrawal: float = 7) -> None:
        self.withdrawal, self.state = float(withdrawal), np.zeros(0, _EVIDENCE)

    def update(
        self,
        rise: np.ndarray,
        degrading: np.ndarray,
        critical: np.ndarray,
        share: np.ndarray,
        dismissed: np.ndarray,
        greased: np.ndarray,
    ) -> np.ndarray:
        """The `Alarm` of each (indicator, recording), from its rise and thresholds. With no reading it stands."""
        self.state = grown(self.state, len(rise))
        alarms = np.empty(rise.shape, np.int8)
        _confirm(self.state, rise, degrading, critical, share, dismissed, greased, self.withdrawal, alarms)
        return alarms

    def of_findings(self, shown: np.ndarray, share: np.ndarray, dismissed: np.ndarray) -> np.ndarray:
        """The same for what each recording shows (1), does not show (0), or cannot (NaN)."""
        never = np.full(shown.shape, np.inf)
        return self.update(shown, np.full(shown.shape, 0.5), never, share, dismissed, np.zeros_like(dismissed))


@exact_kernel
def _confirm(
    states: np.ndarray,
    rise: np.ndarray,
    degrading: np.ndarray,
    critical: np.ndarray,
    share: np.ndarray,
    dismissed: np.ndarray,
    greased: np.ndarray,
    withdrawal: float,
    alarms: np.ndarray,
) -> None:
    for place in range(len(rise)):
        state = states[place]
        for row in range(len(dismissed)):
            if dismissed[row]:
                state["degrading"] = state["critical"] = state["calm"] = state["alarm"] = 0
            if greased[row]:
                state["greased"] = 1
            if share[place, row] and not np.isnan(rise[place, row]):
                _weigh(
                    state, rise[place, row], degrading[place, row], critical[place, row], share[place, row], withdrawal
                )
            alarms[place, row] = state["alarm"]


@inlined
def _gathered(evidence: float, rise: float, threshold: float, halfway: float, share: float) -> float:
    """On a route, a reading that is halfway up can be the first of the two."""
    if rise > threshold:
        return min(1.0, evidence + share)
    return ROUTE_SHARE if share >= ROUTE_SHARE and rise > halfway else max(0.0, evidence - share)


@inlined
def _weigh(state: np.void, rise: float, degrading: float, critical: float, share: float, withdrawal: float) -> None:
    state["degrading"] = _gathered(state["degrading"], rise, degrading, degrading / 2, share)
    state["critical"] = _gathered(state["critical"], rise, critical, degrading, share)
    back = rise < degrading / 2
    if state["critical"] > _WHOLE and rise > critical:
        state["alarm"] = Alarm.CRITICAL
    elif state["degrading"] > _WHOLE:
        state["alarm"] = max(state["alarm"], Alarm.DEGRADING.value)
    if state["alarm"] < Alarm.DEGRADING:
        doubtful = rise > degrading * (_STILL_DOUBTFUL if state["alarm"] == Alarm.UNCONFIRMED else 1)
        state["alarm"], state["greased"] = Alarm.UNCONFIRMED if doubtful else Alarm.NONE, 0
        return
    # What fresh grease cures at once was a dry bearing. Nothing cures a critical one.
    cured = state["greased"] > 0 and state["alarm"] == Alarm.DEGRADING
    holds = 1 if cured else withdrawal * (2 if state["alarm"] == Alarm.CRITICAL else 1)
    worth = max(share / holds, 1 / _FEWEST_READINGS if share >= ROUTE_SHARE else 0.0)
    state["calm"] = max(0.0, state["calm"] + (worth if back else -worth))
    state["greased"] = state["greased"] if back else max(0.0, state["greased"] - share)
    if state["calm"] > _WHOLE:
        state["degrading"] = state["critical"] = state["calm"] = state["alarm"] = 0
