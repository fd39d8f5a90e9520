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
    IMPACTS = 6


STATES = tuple(each.name.lower() for each in State)
ACTIONS = tuple(each.name.lower() for each in Action)
_DOUBLED, _DOUBLED_READINGS = np.log(2), 3
_STATE = np.dtype([("cause", "i8"), ("lasts_with_wear", "i8"), ("inherited", "i8"), ("doubled", "i8")])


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

    def inherit(self, cause: Cause) -> None:
        """Begin with an alarm that was raised elsewhere. It lasts as long as the first faint change does."""
        self.state["inherited"], self.state["cause"], self.state["lasts_with_wear"] = 1, cause, 1

    def update(self, seen: Assessment, advice: Advice) -> Verdicts:
        alarmed, count = seen.alarm >= Alarm.DEGRADING, len(seen.mode)
        causes = advice.cause * seen.usable
        doubled = np.zeros(count, np.int8)
        if alarmed.any():
            causes = np.where(causes > 0, causes, _own_causes(seen, advice.judges_level) * alarmed)
            doubled = _doubled_with_impacts(seen) * ~advice.judges_level
        found = Verdicts(*np.empty((3, count), np.int8))
        worn, others = np.isfinite(seen.wear.onset_s), _other_actions(seen)
        _decide(self.state, alarmed, worn, causes, doubled, seen.usable, seen.dismissed, seen.readings, others, found)
        return found


def _own_causes(seen: Assessment, level_is_judged: np.ndarray) -> np.ndarray:
    acceleration = np.array([each.quantity == Quantity.ACCELERATION for each in seen.panel.indicators], bool)
    level = ((seen.bearing_alarms == Alarm.CRITICAL) & ~(acceleration[:, None] & level_is_judged)).any(axis=0)
    over_limit = (seen.found.limits[1:] >= Alarm.DEGRADING).any(axis=0)
    return np.select([level, seen.hot & seen.level_alarmed, over_limit], [Cause.LEVEL, Cause.HEAT, Cause.LIMIT]).astype(
        np.int8
    )


def _doubled_with_impacts(seen: Assessment) -> np.ndarray:
    """Once impacts have shown the damage, a rise is the bearing's, so it need be neither as large nor as lasting."""
    places = [
        place
        for place in seen.panel.of_kind(Kind.OVERALL)
        if seen.panel.indicators[place].quantity == Quantity.ACCELERATION
    ]
    doubled = (seen.risen.rise[places] > np.maximum(_DOUBLED, seen.risen.degrading[places])).any(axis=0)
    return (doubled & seen.impacts).astype(np.int8)


def _other_actions(seen: Assessment) -> np.ndarray:
    """What is to be done if the bearing itself needs nothing."""
    machine = np.concatenate([seen.alarms - seen.bearing_alarms, seen.found.limits, seen.found.faults]).max(axis=0)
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
    doubled: np.ndarray,
    usable: np.ndarray,
    dismissed: np.ndarray,
    readings: np.ndarray,
    other_actions: np.ndarray,
    found: Verdicts,
) -> None:
    latch = states[0]
    for row in range(len(alarmed)):
        if dismissed[row] or not worn[row]:
            latch["inherited"] = latch["lasts_with_wear"] = 0
        if dismissed[row] or not (alarmed[row] or latch["lasts_with_wear"]):
            latch["cause"] = 0
        if usable[row]:
            latch["doubled"] = latch["doubled"] + 1 if doubled[row] else 0
        cause = causes[row] or (Cause.IMPACTS.value if doubled[row] and latch["doubled"] >= _DOUBLED_READINGS else 0)
        if cause and not latch["cause"]:
            # A call that came before any alarm rests on the first faint change, and ends only with that.
            latch["cause"], latch["lasts_with_wear"] = cause, not alarmed[row]
        if latch["cause"]:
            found.state[row], found.action[row] = State.CRITICAL, Action.REPLACE
        elif alarmed[row] or latch["inherited"]:
            found.state[row], found.action[row] = State.DEGRADING, Action.PLAN_REPLACEMENT
        else:
            found.state[row] = State.HEALTHY if readings[row] >= BASELINE_RECORDINGS else State.LEARNING
            found.action[row] = other_actions[row]
        found.cause[row] = latch["cause"]
