"""Sensors that have frozen, died or fallen off. What they read is withheld, so it neither raises nor lifts an alarm."""

from enum import IntEnum
from math import log
from typing import NamedTuple

import numpy as np

from lifeleft.condition.gate import Gated, Mode
from lifeleft.condition.rules import KELVIN, Kind
from lifeleft.condition.states import DAY_S, HOUR_S, Detector, grown
from lifeleft.jit import exact_kernel, inlined


class Trouble(IntEnum):
    NONE = 0
    NO_SIGNAL = 1
    READS_ZERO = 2
    TOO_QUIET = 3
    LONG_STOP = 4
    FROZEN = 5
    CHANNEL_LOST = 6
    THERMOMETER = 7


_SURE_READINGS = 3  # fewer in a row are a drop-out, unless they span a day
_WEEKEND_S = 66 * HOUR_S  # some loggers write 0 for a standing machine, and some its nameplate speed
_LONG_STOP_S = 45 * DAY_S  # past a monthly swap of duty, a stop may be a sensor that has fallen off
_BEYOND_PRECEDENT = 1.5  # times the longest silence that has ended by itself
_FROZEN_CHANCE = log(1e-6)  # of so many equal readings, at the rate at which this sensor repeats itself
_FROZEN_READINGS = 100  # enough by themselves, however close together
_COLDEST_C, _HOTTEST_C = -60.0, 200.0  # no greased bearing runs outside these
_LEAP_K, _LEAP_S = 25.0, 120.0  # no housing warms this much this soon
_TRUSTED_AFTER_S, _TRUSTED_AFTER_READINGS = 3 * DAY_S, 3

_SILENCE = np.dtype([("readings", "f8"), ("began_s", "f8"), ("longest_s", "f8"), ("seen", "?")], align=True)
_SENSOR = np.dtype(
    [
        ("count", "f8"),
        ("last", "f8"),
        ("last_s", "f8"),
        ("changed_s", "f8"),
        ("repeats", "f8"),  # in all the runs of equal readings that have ended
        ("run", "f8"),
        ("absent", "f8"),  # running recordings since its last reading
        ("longest_absence", "f8"),
        ("doubted_s", "f8"),  # when a thermometer last read the impossible
        ("doubted_readings", "f8"),  # plausible ones that it still owes
        ("trouble", "i8"),
    ]
)


class Checked(NamedTuple):
    trouble: np.ndarray
    culprit: np.ndarray
    """The place of the indicator in trouble; -1 if it is all of them."""
    since_s: np.ndarray


class Sensors(Detector):
    MEMORY = ("silence", "sensors")

    def __init__(self) -> None:
        self.silence, self.sensors = np.zeros(1, _SILENCE), np.zeros(0, _SENSOR)

    def update(
        self, values: np.ndarray, rules: np.ndarray, gated: Gated, log: np.ndarray, speed_is_nominal: bool
    ) -> Checked:
        """Blanks the `values` that cannot be trusted, and marks a recording with no others as `FROZEN`."""
        self.sensors = grown(self.sensors, len(values))
        found = Checked(np.zeros(len(log), np.int8), np.full(len(log), -1, np.int16), np.zeros(len(log)))
        _check(self.silence, self.sensors, values, rules, log, speed_is_nominal, *gated, *found)
        return found


@exact_kernel
def _check(
    silences: np.ndarray,
    sensors: np.ndarray,
    values: np.ndarray,
    rules: np.ndarray,
    log: np.ndarray,
    speed_is_nominal: bool,
    modes: np.ndarray,
    turning: np.ndarray,
    dropped: np.ndarray,
    troubles: np.ndarray,
    culprits: np.ndarray,
    since_s: np.ndarray,
) -> None:
    silence = silences[0]
    for row in range(len(log)):
        time_s, runs, live = log[row]["time_s"], modes[row] <= Mode.RISEN, False
        for place in range(len(values)):
            sensor, kind, value = sensors[place], rules[place]["kind"], values[place, row]
            if log[row]["sensor_changed"] or log[row]["rebaselined"]:
                sensor["count"] = sensor["run"] = sensor["repeats"] = sensor["trouble"] = 0
            trusted = np.isfinite(value) and not dropped[place, row]
            if kind == Kind.HEAT:
                trusted = trusted and _thermometer(sensor, value * KELVIN, time_s)
            elif runs and (kind == Kind.OVERALL or kind == Kind.PEAK):
                trusted = _moving(sensor, value, time_s) if trusted else _absent(sensor, time_s)
                live |= trusted
            if not (trusted and runs):
                values[place, row] = np.nan
            if sensor["trouble"]:
                troubles[row], culprits[row], since_s[row] = sensor["trouble"], place, sensor["changed_s"]
        if runs and not live:
            modes[row] = Mode.FROZEN
        trouble = _silent(silence, modes[row], time_s, turning[row], speed_is_nominal)
        if trouble != Trouble.NONE:
            troubles[row], culprits[row], since_s[row] = trouble, -1, silence["began_s"]


@inlined
def _moving(sensor: np.void, value: float, time_s: float) -> bool:
    """False once a sensor has repeated one value for longer than its rounding can explain."""
    if sensor["count"] and value == sensor["last"]:
        sensor["run"] += 1
    else:
        sensor["repeats"] += sensor["run"] if sensor["trouble"] != Trouble.FROZEN else 0
        sensor["run"], sensor["changed_s"] = 0, time_s
    if sensor["trouble"] != Trouble.CHANNEL_LOST:
        sensor["longest_absence"] = max(sensor["longest_absence"], sensor["absent"])
    sensor["count"] += 1
    sensor["last"], sensor["last_s"], sensor["absent"], sensor["trouble"] = value, time_s, 0, Trouble.NONE
    if sensor["run"] < _SURE_READINGS:
        return True
    earlier, lasted = sensor["count"] - sensor["run"] - 1, time_s - sensor["changed_s"] >= DAY_S
    if not earlier:  # it has never moved, so it may only be coarse: say so, but go on reading it
        sensor["trouble"] = Trouble.FROZEN if lasted and sensor["run"] >= _FROZEN_READINGS else Trouble.NONE
        return True
    unlikely = sensor["run"] * np.log((sensor["repeats"] + 1) / (earlier + 2)) < _FROZEN_CHANCE
    if unlikely and (lasted or sensor["run"] >= _FROZEN_READINGS):
        sensor["trouble"] = Trouble.FROZEN
    return sensor["trouble"] == Trouble.NONE


@inlined
def _absent(sensor: np.void, time_s: float) -> bool:
    """One indicator may be read more seldom than another, so it is lost only when it is well overdue."""
    sensor["absent"] += 1 if sensor["count"] else 0
    overdue = sensor["absent"] >= _SURE_READINGS * (1 + sensor["longest_absence"])
    if overdue and sensor["count"] >= _SURE_READINGS:
        sensor["trouble"], sensor["changed_s"] = Trouble.CHANNEL_LOST, sensor["last_s"]
    return False


@inlined
def _thermometer(sensor: np.void, celsius: float, time_s: float) -> bool:
    """A thermometer that has read the impossible is not believed for some days, whatever it reads."""
    leapt = sensor["count"] and celsius - sensor["last"] > _LEAP_K and time_s - sensor["last_s"] < _LEAP_S
    if leapt or not _COLDEST_C < celsius < _HOTTEST_C:
        sensor["changed_s"] = sensor["changed_s"] if sensor["trouble"] else time_s
        sensor["trouble"], sensor["doubted_s"] = Trouble.THERMOMETER, time_s
        sensor["doubted_readings"] = _TRUSTED_AFTER_READINGS
    elif sensor["trouble"]:
        sensor["doubted_readings"] -= 1
        if sensor["doubted_readings"] <= 0 and time_s - sensor["doubted_s"] > _TRUSTED_AFTER_S:
            sensor["trouble"] = Trouble.NONE
    sensor["count"], sensor["last"], sensor["last_s"] = sensor["count"] + 1, celsius, time_s
    return sensor["trouble"] == Trouble.NONE


@inlined
def _silent(silence: np.void, mode: int, time_s: float, turning: bool, speed_is_nominal: bool) -> Trouble:
    """Whether a spell with no running level has lasted too long to be a stop or a drop-out."""
    lasted_s = time_s - silence["began_s"] if silence["seen"] else 0.0
    if mode <= Mode.RISEN or mode == Mode.STOPPED or mode == Mode.FROZEN:
        silence["longest_s"] = max(silence["longest_s"], lasted_s if silence["readings"] else 0)
        silence["readings"], silence["began_s"], silence["seen"] = 0, time_s, True
        return Trouble.NONE
    if not silence["seen"] and not silence["readings"]:
        silence["began_s"] = time_s
    silence["readings"] += 1
    if mode == Mode.MISSING or turning or not silence["seen"]:
        overdue = silence["readings"] >= _SURE_READINGS or lasted_s >= DAY_S or not silence["seen"]
    else:
        said_to_turn = mode == Mode.QUIET and not speed_is_nominal
        patience_s = _WEEKEND_S if said_to_turn or mode == Mode.ZERO else _LONG_STOP_S
        overdue = lasted_s >= max(patience_s, _BEYOND_PRECEDENT * silence["longest_s"])
    if not overdue:
        return Trouble.NONE
    if mode == Mode.MISSING or mode == Mode.ZERO:
        return Trouble.NO_SIGNAL if mode == Mode.MISSING else Trouble.READS_ZERO
    return Trouble.TOO_QUIET if mode == Mode.QUIET and not speed_is_nominal else Trouble.LONG_STOP
