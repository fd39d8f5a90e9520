"""How much of a rise in acceleration a rise in velocity explains. Both are logarithms."""

from math import log

import numpy as np

from lifeleft.jit import inlined

# The most that the duty can be, and how steeply the acceleration may follow it. A load or a remount moves both alike,
# while a drive that goes from 60% to full speed raises the acceleration faster.
AT_A_KNOWN_SPEED, AT_ANY_SPEED = (log(1.5), 1.0), (log(3), 1.4)
_RISING, _PLAIN_FAULT = 0.8, 1.6  # times the indicator's threshold
_SIGMAS = 2.0
_SCATTER = 0.2  # two indicators differ by this much for no reason
_UNFOLLOWED_HOLDS = 7  # longer than a drive dwells at a resonance

EXCUSE = np.dtype(
    [
        ("before_rising", "f8"),  # the duty when this indicator was last near its baseline
        ("unfollowed", "f8"),  # a lasting rise in velocity that it has not shared, as from unbalance
    ]
)


@inlined
def admitted(excuse: np.void, duty: float, most: float, variance: float, rise_in_thresholds: float) -> float:
    """Velocity that rises after the bearing's own indicators have is the fault's doing, and excuses nothing."""
    if np.isnan(duty):
        return duty
    duty -= min(excuse["unfollowed"], max(0.0, duty))
    if rise_in_thresholds < _RISING:
        excuse["before_rising"] = min(duty, most)
        return excuse["before_rising"]
    usual = max(excuse["before_rising"], _SIGMAS * np.sqrt(variance))
    return 0.0 if duty > usual and rise_in_thresholds > _PLAIN_FAULT else min(duty, usual)


@inlined
def note_unfollowed(excuse: np.void, duty: float, rise: float, share: float, smoothing: float) -> None:
    ahead = duty - max(rise, 0.0) - excuse["unfollowed"]
    if ahead > _SCATTER:
        excuse["unfollowed"] += share / _UNFOLLOWED_HOLDS * ahead
    elif duty < excuse["unfollowed"]:
        excuse["unfollowed"] += smoothing * (max(duty, 0.0) - excuse["unfollowed"])
