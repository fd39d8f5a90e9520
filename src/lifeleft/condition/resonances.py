"""What each narrow range of speed adds to an indicator, beyond a straight line. Speeds are logarithms.

A bearing is the same from one hour to the next, so a jump that comes with a change of speed is the speed's.
"""

from math import log

import numpy as np

from lifeleft.condition.regression import clipped
from lifeleft.jit import inlined

_BINS, _BIN_WIDTH = 48, 0.05  # so that within a range of 11 times, no two speeds share a bin
_MEMORY = 50  # readings in a bin
_HIGHEST_PEAK, _STEEPER = log(3), 1.5  # what a resonance can add, and how much steeper than the line a machine can be

CURVE = np.dtype(
    [
        ("first_speed", "f8"),
        ("recent_speed", "f8"),
        ("added", "f8", _BINS),
        ("visits", "f8", _BINS),
        ("common", "f8"),  # what all speeds have gained alike, which is no resonance
    ]
)


@inlined
def begin_curve(curve: np.void, speed: float) -> None:
    curve["first_speed"], curve["recent_speed"], curve["common"] = speed, speed, 0
    curve["added"][:] = 0
    curve["visits"][:] = 0


@inlined
def _bin(curve: np.void, speed: float) -> int:
    return round((speed - curve["first_speed"]) / _BIN_WIDTH) % _BINS


@inlined
def added_at(curve: np.void, speed: float) -> float:
    return curve["added"][_bin(curve, speed)] - curve["common"] if np.isfinite(speed + curve["first_speed"]) else 0.0


@inlined
def learn_curve(curve: np.void, speed: float, jump: float, continuous: bool, smoothing: float) -> None:
    """`jump` is how far the reading lies from the line and the recent rise together."""
    if np.isnan(speed):
        return
    if np.isnan(curve["first_speed"]):
        curve["first_speed"] = curve["recent_speed"] = speed
    place, change = _bin(curve, speed), speed - curve["recent_speed"]
    if abs(change) > _BIN_WIDTH / 2 and continuous:
        curve["visits"][place] = min(curve["visits"][place] + 1, _MEMORY)
        before, most = added_at(curve, speed), _HIGHEST_PEAK + _STEEPER * abs(speed - curve["first_speed"])
        gained = clipped(before + (jump - before) / curve["visits"][place], most) - before
        curve["added"][place] += gained
        if curve["visits"][place] > 1:
            curve["common"] += gained * curve["visits"][place] / curve["visits"].sum()
    elif not curve["visits"][place]:
        curve["visits"][place] = 1
        curve["added"][place] = curve["added"][_bin(curve, curve["recent_speed"])]
    curve["recent_speed"] += change * smoothing
