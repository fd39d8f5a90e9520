"""Each indicator's normal range, at the present speed and load.

The centre is a running regression on the logarithms of speed and load, with a correction for each narrow range of
speed, which takes up resonances. The spread says how far the indicator wanders by itself.

Damage does not heal, so whatever rises and comes back is the machine's own doing. Every reading therefore goes into a
pending fit, which is accepted only while the indicator is near its baseline. A rise that stays is never accepted, and
one too slow to notice moves the baseline by a bounded amount.
"""

from math import log
from typing import NamedTuple

import numpy as np

from lifeleft.condition.confirmation import Steps
from lifeleft.condition.rules import Kind
from lifeleft.condition.states import DAY_S, Detector, grown
from lifeleft.jit import exact_kernel, inlined

_SPEED, _LOAD, _DUTY = range(3)
"""The covariates. The duty is the velocity's own rise: speed, load and mounting move velocity and acceleration
together, while a young bearing fault moves only the acceleration."""
_LEAST_SLOPES, _MOST_SLOPES = (0.0, -0.5, 0.0), (3.0, 1.5, 2.0)
_SLOPE_PRIOR = 0.002  # a squared spread of a covariate at which the data outweigh the prior slope
_SLOPE_MEMORY = 200
# The most that the duty can be, and how steeply the acceleration may follow it. A load or a remount moves both alike,
# while a drive that goes from 60% to full speed raises the acceleration faster.
_DUTY_AT_A_KNOWN_SPEED, _DUTY_AT_ANY_SPEED = (log(1.5), 1.0), (log(3), 1.4)
_UNFOLLOWED_HOLDS = 7  # longer than a drive dwells at a resonance

_MEMORY_S, _LEAST_MEMORY = 90 * DAY_S, 12  # a season; on a route, a year
_MOST_DRIFT, _DRIFT_A_DAY = log(1.3), 0.002  # the seasons, and how fast they turn
_NARROW = 0.2
_SETTLED_READINGS, _SETTLED_S = 24, 120 * DAY_S  # until either, moving the baseline is only finding it
_LARGEST_SURPRISE = log(2.8)
_NEAR, _BACK = 0.8, 0.2  # shares of the threshold, up to which the centre and the spread are accepted
_PLAIN_FAULT = 1.6  # times the threshold
_SIGMAS, _MARGIN = 1.5, 0.45  # the threshold lies this share of the rule's above the top of the normal range
_CRITICAL_MARGIN = log(1.5)
_FEW_READINGS, _RUN_IN = 0.5, 0.3  # extra rise allowed after one reading, and before the first day's duty is seen
_LARGEST_STEP = 0.5

_BINS, _BIN_WIDTH = 48, 0.05  # of log speed, so that the range of 11 times has no two in one
_BIN_MEMORY = 50
_RESONANCE, _STEEPER = log(3), 1.5
_CONTINUOUS_S = 2 * DAY_S  # within this time the bearing is the same, so a jump with the speed is the speed's

_FIT = np.dtype(
    [
        ("count", "f8"),
        ("mean", "f8"),
        ("drift", "f8"),  # how far the mean has crept up from its lowest
        ("centre", "f8", 3),
        ("variance", "f8", 3),
        ("covariance", "f8", 3),
        ("slope", "f8", 3),
    ]
)
_TRACK = np.dtype(
    [
        ("began_s", "f8"),
        ("scatter", "f8"),  # the accepted variance about the centre
        ("pending_scatter", "f8"),
        ("rise", "f8"),  # smoothed over about one hold
        ("peak", "f8"),
        ("season", "f8"),  # the part of the drift that is allowed
        ("most_duty", "f8"),
        ("unfollowed", "f8"),  # a lasting rise in velocity that this indicator has not shared, as from unbalance
        ("mounting", "f8"),
        ("remounted", "f8"),  # readings of the new mounting, plus 1, while its gain is being found
        ("kept_rise", "f8"),
        ("setup", "f8"),
        ("first_speed", "f8"),
        ("recent_speed", "f8"),
        ("resonance", "f8", _BINS),
        ("common", "f8"),  # what all speeds have gained alike, which is no resonance
        ("visits", "f8", _BINS),
    ]
)
_MOUNTING_READINGS = 5


class Duty(NamedTuple):
    """For each recording."""

    covariates: np.ndarray
    """(recording, 3); NaN where not known."""
    speed_known: np.ndarray
    resolved: np.ndarray
    """Where the machine's own lines have been taken out of the acceleration, so that the velocity excuses nothing."""
    setup: np.ndarray
    watched_s: np.ndarray
    anew: np.ndarray
    """Forget the baseline."""
    remounted: np.ndarray
    """The sensor's gain may have changed, but the bearing has not."""
    accepted: np.ndarray
    """The user has declared the machine as it is to be normal, so no ceiling applies."""


class Risen(NamedTuple):
    """(indicator, recording), NaN where there is no reading."""

    rise: np.ndarray
    degrading: np.ndarray
    critical: np.ndarray
    """The two thresholds of the rise."""
    smooth: np.ndarray
    corrected: np.ndarray
    """The reading, less the effects of speed, load and mounting."""
    doubt: np.ndarray
    """How far that correction may be out."""


class Baseline(Detector):
    MEMORY = ("tracks", "accepted", "pending")

    def __init__(self) -> None:
        self.tracks, self.accepted, self.pending = np.zeros(0, _TRACK), np.zeros(0, _FIT), np.zeros(0, _FIT)
        self.known_rise = 0.0
        """What the next new levels are known to have risen already."""

    def update(self, values: np.ndarray, rules: np.ndarray, steps: Steps, duty: Duty) -> Risen:
        memory = [grown(each, len(values)) for each in (self.tracks, self.accepted, self.pending)]
        self.tracks, self.accepted, self.pending = memory
        found = Risen(*np.full((len(Risen._fields), *values.shape), np.nan))
        velocities = np.flatnonzero(rules["is_velocity"])
        _compare(*memory, velocities, values, rules, steps, duty, self.known_rise, found)
        if velocities.size:
            duty.covariates[:, _DUTY] = np.where(duty.resolved, np.nan, np.fmin.reduce(found.rise[velocities]))
        _compare(*memory, np.flatnonzero(~rules["is_velocity"]), values, rules, steps, duty, self.known_rise, found)
        if np.isfinite(found.rise).any():
            self.known_rise = 0.0
        return found


@exact_kernel
def _compare(
    tracks: np.ndarray,
    accepted: np.ndarray,
    pending: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    rules: np.ndarray,
    steps: Steps,
    duty: Duty,
    known_rise: float,
    found: Risen,
) -> None:
    at = np.empty(3)
    for place in places:
        track, rule, fit = tracks[place], rules[place], accepted[place]
        has_gain = rule["kind"] <= Kind.BAND
        for row in range(values.shape[1]):
            if duty.anew[row]:
                fit["count"] = 0
            if duty.remounted[row] and fit["count"] and has_gain:
                _remount(track, rule)
            value, step_s, share = values[place, row], steps.step_s[place, row], steps.share[place, row]
            if not np.isfinite(value):
                continue
            at[_SPEED], at[_LOAD] = duty.covariates[row, _SPEED], duty.covariates[row, _LOAD]
            at[_DUTY] = duty.covariates[row, _DUTY] if has_gain else np.nan
            if not fit["count"]:
                _begin(track, fit, rule, value - (known_rise if has_gain else 0), at, duty.watched_s[row])
                track["setup"], track["rise"] = duty.setup[row], known_rise if has_gain else 0
                pending[place] = fit
            if duty.setup[row]:
                if 0 != track["setup"] != duty.setup[row] and rule["kind"] <= Kind.PEAK and not rule["is_velocity"]:
                    _remount(track, rule)  # another sample rate takes in other frequencies
                track["setup"] = duty.setup[row]

            most_duty, steepest = _DUTY_AT_A_KNOWN_SPEED if duty.speed_known[row] else _DUTY_AT_ANY_SPEED
            _limit_duty(track, fit, rule, at, most_duty)
            expected, doubt = _expected(fit, at, step_s < _CONTINUOUS_S)
            if track["remounted"]:
                _find_mounting(track, value - track["mounting"] - expected - _resonance(track, at[_SPEED]))
            value -= track["mounting"]
            value -= _learn_resonance(track, fit, value - expected, at[_SPEED], step_s, share)
            spread = _SIGMAS * np.sqrt(track["scatter"])
            days = (duty.watched_s[row] - track["began_s"]) / DAY_S
            expected -= _drift_beyond_bounds(track, fit, step_s, spread)
            rise = value - expected
            excuse = doubt + (max(0.0, steepest - fit["slope"][_DUTY]) * at[_DUTY] if at[_DUTY] > 0 else 0)
            _note_unfollowed(track, duty.covariates[row, _DUTY], rise, share)
            rise -= min(excuse, max(rise, 0.0))

            degrading = max(rule["degrading"], spread + _MARGIN * rule["degrading"])
            degrading += _FEW_READINGS / (1 + fit["count"] / 2) + _RUN_IN / (1 + days) ** 2
            critical = max(rule["critical"] - track["season"] / 2, degrading + _CRITICAL_MARGIN)
            critical = max(critical, rule["least_critical"] - (value - rise))
            track["rise"] += min(1.0, 2 * share) * _clipped(rise - track["rise"], max(_LARGEST_STEP, 8 * share))
            settled = fit["count"] > _SETTLED_READINGS or days * DAY_S > _SETTLED_S
            _learn(track, pending[place], value, at, step_s, settled)
            _accept(track, accepted, pending, place, max(track["rise"], rise * (2 * share >= 1)), degrading, critical)
            if np.isfinite(rule["ceiling"]) and not duty.accepted[row]:
                rise = max(rise, values[place, row] - rule["ceiling"] + rule["degrading"])
                degrading = min(degrading, rule["ceiling"] - (values[place, row] - rise))

            found.rise[place, row], found.smooth[place, row], found.doubt[place, row] = rise, track["rise"], doubt
            found.degrading[place, row], found.critical[place, row] = degrading, critical
            found.corrected[place, row] = value - _effect_of_duty(track, fit, at)


@inlined
def _clipped(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)


@inlined
def _begin(track: np.void, fit: np.void, rule: np.void, value: float, at: np.ndarray, watched_s: float) -> None:
    """The prior has amplitudes and heat in proportion to the speed, and nothing depend on the load."""
    fit["count"], fit["mean"], fit["drift"] = 1, value, 0
    for each in range(3):
        fit["centre"][each], fit["variance"][each], fit["covariance"][each], fit["slope"][each] = at[each], 0, 0, 0
    fit["slope"][_SPEED] = 0 if rule["kind"] == Kind.SHAPE else 1
    fit["covariance"][_SPEED] = 0
    track["began_s"], track["first_speed"], track["recent_speed"] = watched_s, at[_SPEED], at[_SPEED]
    track["unfollowed"] = track["season"] = 0
    track["scatter"] = track["pending_scatter"] = track["peak"] = track["mounting"] = track["remounted"] = 0
    track["resonance"][:] = track["common"] = 0
    track["visits"][:] = 0


@inlined
def _remount(track: np.void, rule: np.void) -> None:
    track["remounted"], track["kept_rise"] = 1, track["rise"] if track["rise"] > rule["degrading"] / 2 else 0


@inlined
def _find_mounting(track: np.void, rise: float) -> None:
    """The new gain is whatever leaves the rise as it was."""
    track["mounting"] += (rise - track["kept_rise"]) / track["remounted"]
    track["remounted"] = (track["remounted"] + 1) % (_MOUNTING_READINGS + 1)


@inlined
def _limit_duty(track: np.void, fit: np.void, rule: np.void, at: np.ndarray, most: float) -> None:
    """Velocity that rises after the bearing's own indicators have is the fault's doing, and excuses nothing."""
    if np.isnan(at[_DUTY]):
        return
    at[_DUTY] -= min(track["unfollowed"], max(0.0, at[_DUTY]))
    if track["rise"] < _NEAR * rule["degrading"]:
        at[_DUTY] = min(at[_DUTY], most)
        track["most_duty"] = at[_DUTY]
        return
    most = max(track["most_duty"], 2 * np.sqrt(fit["variance"][_DUTY]))
    if at[_DUTY] > most:
        at[_DUTY] = 0 if track["rise"] > _PLAIN_FAULT * rule["degrading"] else most


@inlined
def _note_unfollowed(track: np.void, duty: float, rise: float, share: float) -> None:
    if duty - max(rise, 0.0) > track["unfollowed"] + _NARROW:
        track["unfollowed"] += share / _UNFOLLOWED_HOLDS * (duty - max(rise, 0.0) - track["unfollowed"])
    elif duty < track["unfollowed"]:
        track["unfollowed"] += min(1.0, 2 * share) * (max(duty, 0.0) - track["unfollowed"])


@inlined
def _expected(fit: np.void, at: np.ndarray, continuous: bool) -> tuple[float, float]:
    """The centre at these covariates, and the doubt that comes of not yet knowing their slopes."""
    expected, doubt = fit["mean"], 0.0
    for each in range(3):
        away = at[each] - fit["centre"][each]
        if abs(away) > 0:
            expected += fit["slope"][each] * away
            if each == _LOAD or (each == _SPEED and not continuous):
                evidence = min(fit["count"], _SLOPE_MEMORY) * fit["variance"][each] + _SLOPE_PRIOR
                doubt += abs(away) * np.sqrt(_SLOPE_PRIOR / evidence)
    return expected, doubt


@inlined
def _drift_beyond_bounds(track: np.void, fit: np.void, step_s: float, spread: float) -> float:
    """The baseline follows as far and as fast as the seasons. In a wide range its centre is also less certain."""
    track["season"] = min(fit["drift"], _MOST_DRIFT, track["season"] + _DRIFT_A_DAY * step_s / DAY_S)
    return max(0.0, fit["drift"] - track["season"] - max(0.0, spread - _NARROW))


@inlined
def _effect_of_duty(track: np.void, fit: np.void, at: np.ndarray) -> float:
    speed, load = at[_SPEED] - track["first_speed"], at[_LOAD] - fit["centre"][_LOAD]
    return (fit["slope"][_SPEED] * speed if abs(speed) > 0 else 0) + (
        fit["slope"][_LOAD] * load if abs(load) > 0 else 0
    )


@inlined
def _resonance(track: np.void, speed: float) -> float:
    return (
        track["resonance"][_bin(track, speed)] - track["common"] if np.isfinite(speed + track["first_speed"]) else 0.0
    )


@inlined
def _bin(track: np.void, speed: float) -> int:
    return round((speed - track["first_speed"]) / _BIN_WIDTH) % _BINS


@inlined
def _learn_resonance(track: np.void, fit: np.void, rise: float, speed: float, step_s: float, share: float) -> float:
    """What this speed adds. It is learned from the jumps that come with changes of speed."""
    if np.isnan(speed):
        return 0.0
    if np.isnan(track["first_speed"]):
        track["first_speed"] = track["recent_speed"] = speed
    place, change = _bin(track, speed), speed - track["recent_speed"]
    if abs(change) > _BIN_WIDTH / 2 and step_s < _CONTINUOUS_S:
        track["visits"][place] = min(track["visits"][place] + 1, _BIN_MEMORY)
        before = _resonance(track, speed)
        after = before + (rise - track["rise"] - before) / track["visits"][place]
        after = _clipped(after, _RESONANCE + _STEEPER * abs(speed - track["first_speed"]))
        track["resonance"][place] += after - before
        if track["visits"][place] > 1:
            track["common"] += (after - before) * track["visits"][place] / track["visits"].sum()
    elif not track["visits"][place]:
        track["visits"][place] = 1
        track["resonance"][place] = track["resonance"][_bin(track, track["recent_speed"])]
    track["recent_speed"] += change * min(1.0, 2 * share)
    return _resonance(track, speed)


@inlined
def _learn(track: np.void, fit: np.void, value: float, at: np.ndarray, step_s: float, settled: bool) -> None:
    """One step of the regression, each slope fitted to what the others leave."""
    gain = max(1 / fit["count"], min(step_s / _MEMORY_S, 1 / _LEAST_MEMORY))
    surprise = _clipped(value - _expected(fit, at, True)[0], _LARGEST_SURPRISE)
    fit["count"] += 1
    fit["mean"] += gain * surprise
    fit["drift"] = max(0.0, fit["drift"] + gain * surprise) if settled else 0.0
    track["pending_scatter"] += gain * ((1 - gain) * surprise**2 - track["pending_scatter"])
    for each in range(3):
        if np.isnan(fit["centre"][each]):
            fit["centre"][each] = at[each]
        away, slope = at[each] - fit["centre"][each], fit["slope"][each]
        if abs(away) > 0:
            fit["centre"][each] += gain * away
            fit["mean"] += gain * away * slope
            fit["variance"][each] += gain * (away**2 - fit["variance"][each])
            prior = 1.0 if each == _SPEED else 0.0
            fit["covariance"][each] += gain * (away * (surprise + (slope - prior) * away) - fit["covariance"][each])
            ridge = _SLOPE_PRIOR / min(fit["count"], _SLOPE_MEMORY)
            slope = prior + fit["covariance"][each] / (fit["variance"][each] + ridge)
            fit["slope"][each] = min(max(slope, _LEAST_SLOPES[each]), _MOST_SLOPES[each])


@inlined
def _accept(
    track: np.void,
    accepted: np.ndarray,
    pending: np.ndarray,
    place: int,
    rise: float,
    degrading: float,
    critical: float,
) -> None:
    track["peak"] = max(track["peak"], track["rise"])
    if rise > _NEAR * degrading:
        return
    if track["peak"] > critical:  # that was no part of the normal range, wherever it went
        pending[place] = accepted[place]
        track["pending_scatter"] = track["scatter"]
    track["peak"] = 0
    accepted[place] = pending[place]
    if rise < _BACK * degrading:
        track["scatter"] = track["pending_scatter"]
