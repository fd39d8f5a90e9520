"""Each indicator's normal range, at the present speed and load, and how far each reading has risen over it.

The centre comes from `regression` and `resonances`, and the spread says how far the indicator wanders by itself.

Damage does not heal, so whatever rises and comes back is the machine's own doing. Every reading therefore goes into a
pending fit, which is accepted only while the indicator is near its baseline. A rise that stays is never accepted, and
one too slow to notice moves the baseline by a bounded amount.
"""

from math import log
from typing import NamedTuple

import numpy as np

from lifeleft.condition.confirmation import Steps
from lifeleft.condition.duty import AT_A_KNOWN_SPEED, AT_ANY_SPEED, EXCUSE, admitted, note_unfollowed
from lifeleft.condition.regression import (
    COVARIATES,
    DUTY,
    FIT,
    LOAD,
    SPEED,
    begin_fit,
    clipped,
    doubt_at,
    effect,
    expected_at,
    learn,
)
from lifeleft.condition.resonances import CURVE, added_at, begin_curve, learn_curve
from lifeleft.condition.rules import Kind
from lifeleft.condition.states import DAY_S, Detector, grown
from lifeleft.jit import exact_kernel, inlined

_MEMORY_S, _LEAST_MEMORY = 90 * DAY_S, 12  # a season; on a route, a year of readings
_MOST_DRIFT, _DRIFT_A_DAY = log(1.3), 0.002  # the seasons, and how fast they turn
_NARROW = 0.2  # the spread up to which a centre is as good as certain
_SETTLED_READINGS, _SETTLED_DAYS = 24, 120  # until either, moving the baseline is only finding it
_NEAR, _BACK = 0.8, 0.2  # shares of the threshold, up to which the centre and the spread are accepted
_SIGMAS, _MARGIN = 1.5, 0.45  # the threshold lies this share of the rule's above the top of the normal range
_CRITICAL_MARGIN = log(1.5)
_FEW_READINGS, _RUN_IN = 0.5, 0.3  # extra rise allowed after one reading, and before the first day's duty is seen
_LARGEST_STEP, _STEP_A_HOLD = 0.5, 8.0  # of the smoothed rise, so that a spike barely moves it
_CONTINUOUS_S = 2 * DAY_S  # within this time the bearing is much the same
_MOUNTING_READINGS = 5

_TRACK = np.dtype(
    [
        ("began_s", "f8"),
        ("scatter", "f8"),  # the accepted variance about the centre
        ("pending_scatter", "f8"),
        ("rise", "f8"),  # smoothed over about one hold
        ("peak", "f8"),  # of that, since the fit was last accepted
        ("season", "f8"),  # the part of the drift that is allowed
        ("setup", "f8"),
        ("mounting", "f8"),  # the sensor's gain over the first one's
        ("remounted", "f8"),  # readings of the new mounting, plus 1, while its gain is being found
        ("kept_rise", "f8"),
    ]
)


class Duty(NamedTuple):
    """For each recording."""

    covariates: np.ndarray
    """(recording, covariate); NaN where not known."""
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
    MEMORY = ("tracks", "accepted", "pending", "curves", "excuses")

    def __init__(self) -> None:
        self.tracks, self.accepted, self.pending = np.zeros(0, _TRACK), np.zeros(0, FIT), np.zeros(0, FIT)
        self.curves, self.excuses = np.zeros(0, CURVE), np.zeros(0, EXCUSE)
        self.known_rise = 0.0
        """What the next new levels are known to have risen already."""

    def update(self, values: np.ndarray, rules: np.ndarray, steps: Steps, duty: Duty) -> Risen:
        memory = [grown(getattr(self, name), len(values)) for name in self.MEMORY]
        self.tracks, self.accepted, self.pending, self.curves, self.excuses = memory
        found = Risen(*np.full((len(Risen._fields), *values.shape), np.nan))
        velocities = np.flatnonzero(rules["is_velocity"])
        _compare(*memory, velocities, values, rules, steps, duty, self.known_rise, found)
        if velocities.size:
            duty.covariates[:, DUTY] = np.where(duty.resolved, np.nan, np.fmin.reduce(found.rise[velocities]))
        _compare(*memory, np.flatnonzero(~rules["is_velocity"]), values, rules, steps, duty, self.known_rise, found)
        if self.known_rise and np.isfinite(found.rise).any():
            self.known_rise = 0.0
        return found


@exact_kernel
def _compare(
    tracks: np.ndarray,
    accepted: np.ndarray,
    pending: np.ndarray,
    curves: np.ndarray,
    excuses: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    rules: np.ndarray,
    steps: Steps,
    duty: Duty,
    known_rise: float,
    found: Risen,
) -> None:
    at = np.empty(COVARIATES)
    for place in places:
        track, rule, fit, curve, excuse = tracks[place], rules[place], accepted[place], curves[place], excuses[place]
        has_gain = rule["kind"] <= Kind.BAND
        for row in range(values.shape[1]):
            if duty.anew[row]:
                fit["count"] = 0
            if duty.remounted[row] and fit["count"] and has_gain:
                _remount(track, rule)
            read, step_s, share = values[place, row], steps.step_s[place, row], steps.share[place, row]
            if not np.isfinite(read):
                continue
            at[SPEED], at[LOAD] = duty.covariates[row, SPEED], duty.covariates[row, LOAD]
            at[DUTY] = duty.covariates[row, DUTY] if has_gain else np.nan
            if not fit["count"]:
                _begin(track, duty.watched_s[row], duty.setup[row], known_rise if has_gain else 0.0)
                begin_fit(fit, read - track["rise"], at, rule["kind"] != Kind.SHAPE)
                begin_curve(curve, at[SPEED])
                pending[place], excuse["unfollowed"] = fit, 0
            _note_setup(track, rule, duty.setup[row])

            # The reading as the first sensor would have given it, with no resonance, against the centre.
            smoothing, continuous = min(1.0, 2 * share), step_s < _CONTINUOUS_S
            most, steepest = AT_A_KNOWN_SPEED if duty.speed_known[row] else AT_ANY_SPEED
            at[DUTY] = admitted(excuse, at[DUTY], most, fit["variance"][DUTY], track["rise"] / rule["degrading"])
            centre, spread = expected_at(fit, at), _SIGMAS * np.sqrt(track["scatter"])
            if track["remounted"]:
                _find_mounting(track, read - track["mounting"] - centre - added_at(curve, at[SPEED]))
            learn_curve(curve, at[SPEED], read - track["mounting"] - centre - track["rise"], continuous, smoothing)
            value = read - track["mounting"] - added_at(curve, at[SPEED])
            rise = value - centre + _drift_beyond_bounds(track, fit, step_s, spread)

            # What the duty may explain of that.
            note_unfollowed(excuse, duty.covariates[row, DUTY], rise, share, smoothing)
            doubt = doubt_at(fit, at, LOAD) + (0.0 if continuous else doubt_at(fit, at, SPEED))
            by_duty = max(0.0, steepest - fit["slope"][DUTY]) * at[DUTY] if at[DUTY] > 0 else 0.0
            rise -= min(doubt + by_duty, max(rise, 0.0))
            track["rise"] += smoothing * clipped(rise - track["rise"], max(_LARGEST_STEP, _STEP_A_HOLD * share))

            days = (duty.watched_s[row] - track["began_s"]) / DAY_S
            degrading, critical = _thresholds(track, rule, fit["count"], days, spread, value - rise)
            _learn(track, pending[place], value, at, step_s, fit["count"] > _SETTLED_READINGS or days > _SETTLED_DAYS)
            _accept(track, accepted, pending, place, max(track["rise"], rise * (smoothing == 1)), degrading, critical)
            if np.isfinite(rule["ceiling"]) and not duty.accepted[row]:
                rise = max(rise, read - rule["ceiling"] + rule["degrading"])
                degrading = min(degrading, rule["ceiling"] - (read - rise))

            found.rise[place, row], found.smooth[place, row], found.doubt[place, row] = rise, track["rise"], doubt
            found.degrading[place, row], found.critical[place, row] = degrading, critical
            by_speed = effect(fit, SPEED, at[SPEED] - curve["first_speed"])
            found.corrected[place, row] = value - by_speed - effect(fit, LOAD, at[LOAD] - fit["centre"][LOAD])


@inlined
def _begin(track: np.void, watched_s: float, setup: float, rise: float) -> None:
    track["began_s"], track["setup"], track["rise"] = watched_s, setup, rise
    track["scatter"] = track["pending_scatter"] = track["peak"] = track["season"] = 0
    track["mounting"] = track["remounted"] = 0


@inlined
def _note_setup(track: np.void, rule: np.void, setup: float) -> None:
    """Another sample rate takes in other frequencies, which to an overall level is like another sensor."""
    if setup:
        if 0 != track["setup"] != setup and rule["kind"] <= Kind.PEAK and not rule["is_velocity"]:
            _remount(track, rule)
        track["setup"] = setup


@inlined
def _remount(track: np.void, rule: np.void) -> None:
    track["remounted"], track["kept_rise"] = 1, track["rise"] if track["rise"] > rule["degrading"] / 2 else 0


@inlined
def _find_mounting(track: np.void, rise: float) -> None:
    """The new gain is whatever leaves the rise as it was."""
    track["mounting"] += (rise - track["kept_rise"]) / track["remounted"]
    track["remounted"] = (track["remounted"] + 1) % (_MOUNTING_READINGS + 1)


@inlined
def _drift_beyond_bounds(track: np.void, fit: np.void, step_s: float, spread: float) -> float:
    """The baseline follows as far and as fast as the seasons. In a wide range its centre is also less certain."""
    track["season"] = min(fit["drift"], _MOST_DRIFT, track["season"] + _DRIFT_A_DAY * step_s / DAY_S)
    return max(0.0, fit["drift"] - track["season"] - max(0.0, spread - _NARROW))


@inlined
def _thresholds(
    track: np.void, rule: np.void, count: float, days: float, spread: float, centre: float
) -> tuple[float, float]:
    """Half of the allowed drift counts towards critical, in case it was the fault's beginning."""
    degrading = max(rule["degrading"], spread + _MARGIN * rule["degrading"])
    degrading += _FEW_READINGS / (1 + count / 2) + _RUN_IN / (1 + days) ** 2
    critical = max(rule["critical"] - track["season"] / 2, degrading + _CRITICAL_MARGIN)
    return degrading, max(critical, rule["least_critical"] - centre)


@inlined
def _learn(track: np.void, fit: np.void, value: float, at: np.ndarray, step_s: float, settled: bool) -> None:
    gain = max(1 / fit["count"], min(step_s / _MEMORY_S, 1 / _LEAST_MEMORY))
    residual = learn(fit, value, at, gain, settled)
    track["pending_scatter"] += gain * ((1 - gain) * residual**2 - track["pending_scatter"])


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
