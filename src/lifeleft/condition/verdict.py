"""The state of the bearing, and what to do next."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from lifeleft.condition.assessment import Assessment
from lifeleft.condition.confirmation import Alarm
from lifeleft.condition.gate import Mode
from lifeleft.condition.onset import BASELINE_RECORDINGS
from lifeleft.condition.rules import Kind
from lifeleft.condition.states import Detector
from lifeleft.data.indicators import Quantity
from lifeleft.jit import exact_kernel


class State(IntEnum):
    LEARNING = 0
    HEALTHY = 1
    DEGRADING = 2
    CRITICAL = 3
    UNUSABLE = 4


class Action(IntEnum):
    """The most urgent last."""

    NONE = 0
    REMEASURE = 1
    CHECK_SENSOR = 2
    INSPECT_MACHINE = 3
    PLAN_REPLACEMENT = 4
    REPLACE = 5


class Cause(IntEnum):
    """Why a bearing is critical."""

    NONE = 0
    LEVEL = 1
    HEAT = 2
    LIMIT = 3
    PRECEDENT = 4
    RISK = 5


STATES = tuple(each.name.lower() for each in State)
ACTIONS = tuple(each.name.lower() for each in Action)
_STATE = np.dtype([("cause", "i8"), ("lasts_with_wear", "f8")])


class Advice(NamedTuple):
    """A forecaster's say, for each recording."""

    cause: np.ndarray
    """`PRECEDENT` or `RISK`, where it calls for replacement."""
    judges_level: np.ndarray
    """Where it has seen enough like bearings fail to judge the acceleration better than a rule can."""


class Verdicts(NamedTuple):
    state: np.ndarray
    """Of the bearing as it was last seen, so never `UNUSABLE`."""
    action: np.ndarray
    cause: np.ndarray


class Verdict(Detector):
    """`critical` holds for as long as any alarm of the bearing does."""

    def __init__(self) -> None:
        self.state = np.zeros(1, _STATE)

    def update(self, seen: Assessment, advice: Advice) -> Verdicts:
        alarmed, count = seen.alarm >= Alarm.DEGRADING, len(seen.mode)
        causes = advice.cause * seen.usable
        if alarmed.any():
            causes = np.where(causes > 0, causes, _own_causes(seen, advice.judges_level) * alarmed)
        found = Verdicts(*np.empty((3, count), np.int8))
        worn = np.isfinite(seen.wear.onset_s)
        _decide(self.state, alarmed, worn, causes, seen.dismissed, seen.readings, _other_actions(seen), found)
        return found


def _own_causes(seen: Assessment, level_is_judged: np.ndarray) -> np.ndarray:
    acceleration = np.array([each.quantity == Quantity.ACCELERATION for each in seen.panel.indicators])
    level = ((seen.bearing_alarms == Alarm.CRITICAL) & ~(acceleration[:, None] & level_is_judged)).any(axis=0)
    shaking = seen.highest(Kind.OVERALL, Kind.PEAK, Kind.BAND) >= Alarm.DEGRADING
    hot = seen.highest(Kind.HEAT) >= Alarm.DEGRADING
    over_limit = (seen.found.limits[1:] >= Alarm.DEGRADING).any(axis=0)
    return np.select([level, hot & shaking, over_limit], [Cause.LEVEL, Cause.HEAT, Cause.LIMIT]).astype(np.int8)


def _other_actions(seen: Assessment) -> np.ndarray:
    """What is to be done if the bearing itself needs nothing."""
    machine = np.maximum((seen.alarms - seen.bearing_alarms).max(axis=0, initial=0), seen.found.limits.max(axis=0))
    unconfirmed = (machine > 0) | (seen.alarm > 0) | (seen.mode == Mode.RISEN) | (seen.readings == 0)
    actions = unconfirmed.astype(np.int8) * np.int8(Action.REMEASURE)
    actions[seen.checked.trouble > 0] = Action.CHECK_SENSOR
    actions[machine >= Alarm.DEGRADING] = Action.INSPECT_MACHINE
    return actions


@exact_kernel
def _decide(
    states: np.ndarray,
    alarmed: np.ndarray,
    worn: np.ndarray,
    causes: np.ndarray,
    dismissed: np.ndarray,
    readings: np.ndarray,
    other_actions: np.ndarray,
    found: Verdicts,
) -> None:
    latch = states[0]
    for row in range(len(alarmed)):
        if dismissed[row] or not (alarmed[row] or (latch["lasts_with_wear"] and worn[row])):
            latch["cause"] = 0
        if causes[row] and not latch["cause"]:
            # A call that came before any alarm rests on the first faint change, and ends only with that.
            latch["cause"], latch["lasts_with_wear"] = causes[row], not alarmed[row]
        if latch["cause"]:
            found.state[row], found.action[row] = State.CRITICAL, Action.REPLACE
        elif alarmed[row]:
            found.state[row], found.action[row] = State.DEGRADING, Action.PLAN_REPLACEMENT
        else:
            found.state[row] = State.HEALTHY if readings[row] >= BASELINE_RECORDINGS else State.LEARNING
            found.action[row] = other_actions[row]
        found.cause[row] = latch["cause"]
