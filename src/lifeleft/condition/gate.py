"""Whether each recording is of a running machine.

A status, or a speed that is seen to change, settles it. Otherwise the levels do: a stop is a sudden fall of all of
them, and since the first recordings may be of a standing machine, a sudden rise of all of them may be its start.
"""

from enum import IntEnum
from math import log
from typing import NamedTuple

import numpy as np

from lifeleft.condition.rules import Kind
from lifeleft.condition.states import DAY_S, HOUR_S, Detector, grown
from lifeleft.jit import exact_kernel, inlined


class Mode(IntEnum):
    RUNNING = 0
    FIRST = 1
    """Running, and what was taken for running until now was not: all is learned anew."""
    STARTED = 2
    """As `FIRST`, and the machine stood until now."""
    RISEN = 3
    """Too soon to tell a start from an upset."""
    STOPPED = 4
    """By its status or speed."""
    LOW = 5
    """Stopped, by its levels."""
    QUIET = 6
    """Far too low for the speed that is given."""
    ZERO = 7
    MISSING = 8
    FROZEN = 9


# A twin shakes a standing pump by up to 40% of its running velocity, and a drive at 60% speed leaves about as much.
_STOP, _STILL_STOPPED, _EACH_AT_A_STOP, _SUDDEN_FALL = log(0.5), log(0.6), log(0.7), log(0.6)
DROP_OUT = log(0.2)  # no change of load makes a turning machine this much quieter
_PLAINLY_RUNNING = log(0.85)  # whatever a dead tachometer or status says
_CRAWL = log(0.15)  # of the usual speed: barring or coasting
_SPEED_EXPONENT, _RATED_RPM = 2.0, 1500.0  # vibration falls at most with the square of the speed
_FLOOR_EXPONENT = 1.5
_START_IN_VELOCITY, _START = log(1.9), log(3)  # high frequencies travel less well from a twin
_EACH_AT_A_START = log(1.2)
_HIGHEST_START = log(7.1)  # mm/s: zone C of ISO 20816-3 on any machine
_NO_FAULT_JUMPS = log(20)
_UNRISEN = log(1.5)  # a level that had crept up before it jumped is a fault's
_LONGEST_STANDBY_S = 100 * DAY_S  # duty is swapped at least quarterly
_IMPULSIVE = log(0.8)  # of a kurtosis or crest factor that shows damage by itself
_START_HOLDS_S, _START_READINGS = 12 * HOUR_S, 3
_DENSE_S = 2 * DAY_S  # between readings further apart, nothing is sudden
_FEW_READINGS, _WELL_KNOWN, _OUTNUMBERED = 3, 100, 20
_MEMORY, _LARGEST_STEP = 1000, 0.3

_STATE = np.dtype(
    [
        ("time_s", "f8"),
        ("count", "f8"),  # running readings behind the references
        ("began_s", "f8"),
        ("lows", "f8"),  # stopped readings since they began
        ("was_low", "?"),
        ("was_risen", "?"),
        ("remounted", "?"),  # and not yet seen running since
        ("start_share", "f8"),  # of the evidence that a start needs
        ("first_rpm", "f8"),
        ("speed_varies", "?"),
        ("usual_log_rpm", "f8"),
    ],
    align=True,
)
_LEVEL = np.dtype(
    [("count", "f8"), ("running", "f8"), ("lowest_running", "f8"), ("last", "f8"), ("last_but_one", "f8")]
)


class Gated(NamedTuple):
    mode: np.ndarray
    turning: np.ndarray
    """Whether a status, or a speed that is seen to change, says that the machine runs."""
    dropped: np.ndarray
    """(indicator, recording): levels that read next to nothing while the others show the machine running."""


class _Reading(NamedTuple):
    """One recording's levels against their running references, pooled."""

    known: int
    mean: float
    highest: float
    lowest: float
    fall: float
    """The mean change from the higher of the last two running readings."""
    leapt: bool
    """Whether every level has just leapt from its reference."""


class Gate(Detector):
    MEMORY = ("state", "levels")

    def __init__(self) -> None:
        self.state, self.levels = np.zeros(1, _STATE), np.zeros(0, _LEVEL)

    def update(self, values: np.ndarray, rules: np.ndarray, log: np.ndarray, speed_is_nominal: bool) -> Gated:
        self.levels = grown(self.levels, len(values))
        found = Gated(np.empty(len(log), np.int8), np.empty(len(log), bool), np.zeros(values.shape, bool))
        _gate(self.state, self.levels, values, rules, log, speed_is_nominal, *found)
        return found


@exact_kernel
def _gate(
    states: np.ndarray,
    levels: np.ndarray,
    values: np.ndarray,
    rules: np.ndarray,
    log: np.ndarray,
    speed_is_nominal: bool,
    modes: np.ndarray,
    turning: np.ndarray,
    dropped: np.ndarray,
) -> None:
    state, rpm, log_rpm, now = states[0], np.nan, np.nan, np.empty(len(values))
    for row in range(len(log)):
        entry = log[row]
        given, above_zero = _take_levels(values, row, rules, now)
        if abs(entry["rpm"]) != rpm:
            rpm = abs(entry["rpm"])
            log_rpm = np.log(rpm) if rpm >= 1 else np.nan
        if rpm > 0 and not state["first_rpm"]:
            state["first_rpm"] = rpm
        state["speed_varies"] |= rpm >= 0 and rpm != state["first_rpm"]
        told = entry["running"] > 0 or (state["speed_varies"] and rpm >= 1)
        gap_s, state["time_s"] = entry["time_s"] - state["time_s"], entry["time_s"]
        if entry["rebaselined"]:
            _forget(state, levels)
        state["remounted"] |= entry["sensor_changed"]
        slower = min(0.0, log_rpm - state["usual_log_rpm"]) if state["count"] and rpm >= 1 else 0.0
        reading = _against_references(now, levels, rules, _SPEED_EXPONENT * slower)
        if entry["running"] == 0 or rpm < 1:
            stands = not (state["count"] > _FEW_READINGS and reading.known and reading.lowest > _PLAINLY_RUNNING)
        else:
            stands = slower < _CRAWL and state["count"] > _FEW_READINGS
        if stands:
            mode = Mode.STOPPED
        elif not above_zero:
            mode = Mode.ZERO if given else Mode.MISSING
        elif not reading.known:
            mode = Mode.RUNNING
        elif state["remounted"] and (told or not _still_stands(state, reading, rules, now)):
            mode, state["remounted"] = Mode.RUNNING, False
            for level in levels:
                level["count"] = 0
        elif _is_low(state, reading, told):
            mode = _low_mode(state, reading, rpm, told)
        else:
            # A start brings no impacts, and a pump that only its twin shakes logs no speed.
            may_be_standby = reading.leapt or state["was_risen"]
            may_be_standby = (
                may_be_standby and (speed_is_nominal or not rpm >= 1) and not _impulsive(values, row, rules)
            )
            mode = _high_mode(state, reading, levels, rules, now, log_rpm, gap_s, told, may_be_standby)
        if mode == Mode.FIRST or mode == Mode.STARTED:
            _forget(state, levels)
        if mode <= Mode.STARTED:
            for place in range(len(now)):
                level = levels[place]
                dropped[place, row] = level["count"] and now[place] - level["running"] < DROP_OUT + 2 * slower
                if np.isfinite(now[place]) and not dropped[place, row]:
                    _follow(level, now[place])
            _count(state, log_rpm)
        state["was_low"] = mode == Mode.LOW or mode == Mode.QUIET or mode == Mode.STOPPED
        state["was_risen"] = mode == Mode.RISEN
        modes[row], turning[row] = mode, told


@inlined
def _take_levels(values: np.ndarray, row: int, rules: np.ndarray, now: np.ndarray) -> tuple[bool, bool]:
    """Fill `now` with the overall levels, or with none the peaks. Says whether any is given, and any is above 0."""
    given = above_zero = False
    for kind in range(Kind.PEAK.value + 1):
        if not given:
            for place in range(len(now)):
                now[place] = values[place, row] if rules[place]["kind"] == kind else np.nan
                given, above_zero = given or not np.isnan(now[place]), above_zero or np.isfinite(now[place])
    return given, above_zero


@inlined
def _against_references(now: np.ndarray, levels: np.ndarray, rules: np.ndarray, expected: float) -> _Reading:
    known, total, highest, lowest, fall, start, unrisen = 0, 0.0, -np.inf, np.inf, 0.0, _START, True
    for place in range(len(now)):
        level = levels[place]
        if level["count"] and np.isfinite(now[place]):
            ratio = now[place] - level["running"] - expected
            known, total, highest, lowest = known + 1, total + ratio, max(highest, ratio), min(lowest, ratio)
            fall += now[place] - max(level["last"], level["last_but_one"])
            before = min(level["last"], level["last_but_one"]) - level["running"]
            unrisen &= before < _UNRISEN
            start = min(start, _START_IN_VELOCITY if rules[place]["is_velocity"] else _START)
    leapt = unrisen and total > known * start and lowest > _EACH_AT_A_START
    return _Reading(known, total / max(known, 1), highest, lowest, fall / max(known, 1), leapt)


@inlined
def _impulsive(values: np.ndarray, row: int, rules: np.ndarray) -> bool:
    found = False
    for place in range(len(values)):
        found |= values[place, row] > rules[place]["ceiling"] + _IMPULSIVE
    return found


@inlined
def _is_low(state: np.void, reading: _Reading, told: bool) -> bool:
    if reading.highest > _EACH_AT_A_STOP:
        return False
    if told or reading.mean < DROP_OUT:
        return reading.mean < DROP_OUT
    return reading.mean < _STILL_STOPPED if state["was_low"] else reading.mean < _STOP and reading.fall < _SUDDEN_FALL


@inlined
def _still_stands(state: np.void, reading: _Reading, rules: np.ndarray, now: np.ndarray) -> bool:
    """Sensors are mostly changed at a stop, but a new one may also just read lower."""
    at_rest = reading.mean < DROP_OUT
    for place in range(len(now)):
        at_rest &= not now[place] > rules[place]["standing"] > -np.inf
    return at_rest or (state["was_low"] and reading.mean < _STILL_STOPPED)


@inlined
def _low_mode(state: np.void, reading: _Reading, rpm: float, told: bool) -> Mode:
    """A few high readings that many low ones follow were wild, and no reference."""
    state["lows"] += 1
    outnumbered = state["lows"] > state["count"] * (1 if state["count"] < _FEW_READINGS else _OUTNUMBERED)
    had_risen = reading.mean - reading.fall > _UNRISEN
    if outnumbered and state["count"] < _WELL_KNOWN and not had_risen:
        return Mode.FIRST
    return Mode.QUIET if (told or rpm >= 1) and reading.mean < DROP_OUT else Mode.LOW


@inlined
def _high_mode(
    state: np.void,
    reading: _Reading,
    levels: np.ndarray,
    rules: np.ndarray,
    now: np.ndarray,
    log_rpm: float,
    gap_s: float,
    told: bool,
    may_be_standby: bool,
) -> Mode:
    """Running; or starting, if every level has leapt from where a standing machine could have been."""
    dense = gap_s < _DENSE_S
    if not (reading.leapt or (state["was_risen"] and reading.mean > _UNRISEN)):
        state["start_share"] = max(0.0, state["start_share"] - gap_s / (10 * _START_HOLDS_S))
        return Mode.RUNNING
    if dense and state["count"] < _FEW_READINGS:
        return Mode.FIRST
    stood, shaken = _could_stand(levels, rules, now, log_rpm)
    same_speed = not abs(log_rpm - state["usual_log_rpm"]) > _UNRISEN
    if stood and same_speed and (reading.lowest > _NO_FAULT_JUMPS or (not told and state["count"] <= _FEW_READINGS)):
        state["start_share"] += 1 / _START_READINGS if dense else 1
    elif told or not dense:
        return Mode.RUNNING
    elif stood:
        state["start_share"] += 1 / _START_READINGS
    elif shaken and may_be_standby and state["time_s"] - state["began_s"] < _LONGEST_STANDBY_S:
        state["start_share"] += min(1 / _START_READINGS, gap_s / _START_HOLDS_S)
    else:
        return Mode.RUNNING
    return Mode.STARTED if state["start_share"] > 0.99 else Mode.RISEN


@inlined
def _could_stand(levels: np.ndarray, rules: np.ndarray, now: np.ndarray, log_rpm: float) -> tuple[bool, bool]:
    """Whether the references are those of a machine at rest, and of one that others shake."""
    slow = _FLOOR_EXPONENT * min(0.0, log_rpm - np.log(_RATED_RPM)) if np.isfinite(log_rpm) else 0.0
    standing, shaken, known, by_velocity = True, True, False, False
    for place in range(len(now)):
        rule, level = rules[place], levels[place]["running"] - slow
        if np.isfinite(now[place] + rule["standing"]):
            standing, shaken, known = standing and level < rule["standing"], shaken and level < rule["shaken"], True
            if rule["is_velocity"]:
                # A young fault does not double the velocity at a stroke, and a twin's duty leaves it tolerable.
                doubled = now[place] - levels[place]["running"] > _START_IN_VELOCITY
                by_velocity |= doubled and level < rule["shaken"] and now[place] < _HIGHEST_START
    return known and standing, known and (shaken or by_velocity)


@inlined
def _forget(state: np.void, levels: np.ndarray) -> None:
    state["count"] = state["lows"] = state["start_share"] = 0
    for place in range(len(levels)):
        levels[place]["count"] = 0


@inlined
def _follow(level: np.void, value: float) -> None:
    """The mean running level. A fault lifts it only so far, or the sound bearing after it would seem stopped."""
    if not level["count"]:
        level["running"] = level["last"] = value
    level["count"] += 1
    level["running"] += min(value - level["running"], _LARGEST_STEP) / min(level["count"], _MEMORY)
    if level["count"] <= _WELL_KNOWN or level["running"] < level["lowest_running"]:
        level["lowest_running"] = level["running"]
    level["running"] = min(level["running"], level["lowest_running"] + _LARGEST_STEP)
    level["last_but_one"], level["last"] = level["last"], value


@inlined
def _count(state: np.void, log_rpm: float) -> None:
    if not state["count"]:
        state["began_s"], state["usual_log_rpm"] = state["time_s"], log_rpm
    state["count"] += 1
    if np.isnan(state["usual_log_rpm"]):
        state["usual_log_rpm"] = log_rpm
    elif np.isfinite(log_rpm):
        state["usual_log_rpm"] += (log_rpm - state["usual_log_rpm"]) / min(state["count"], _MEMORY)
