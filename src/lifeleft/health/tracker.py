"""A bearing against its own baseline, one recording at a time, in bounded memory.

Everything is a natural logarithm of a ratio to the baseline, and every span is a count of recordings, so
neither the unit of the signal nor the length of the life matters. There are two measures of vibration:
the `level`, and the `breadth`, which is the mean over the frequency bands. A resonance or a rattle moves
one of them; spreading damage moves both. A table has no bands, so its breadth is its level.
"""

from typing import Any

import numpy as np

from lifeleft.features.vitals import BANDS, FIRST_BAND, LEVEL
from lifeleft.jit import exact_kernel

LEARNING, HEALTHY, DEGRADING, CRITICAL, UNUSABLE = range(5)
STATES = ("learning", "healthy", "degrading", "critical", "unusable")
NOTHING, STOPPED, NO_SIGNAL, OTHER_SETUP, NEW_BASELINE, SUSTAINED, SUDDEN, RECOVERED, DROPPED, DAMAGED = range(10)
"""What happened at a recording."""

BASELINE_RECORDINGS = 5
LONG_GAP = 10  # times the median spacing
_MEASURES = 2 + len(BANDS)  # level, breadth, each band
_RECENT, _SPACINGS = 24, 101
_MEMORY = 200  # recordings that the baseline averages over
_STOPPED = np.log(0.2)
_QUIET_G = 0.01  # no running bearing is this quiet
_LEAST_CHANGE, _SIGMAS, _DRIFT, _STEP = 0.15, 5.0, np.log(1.5), 0.25
_RUN_IN, _RESTART, _SETTLING = 0.6, 0.3, 40.0  # extra change allowed at first and after a stop, and how it fades
_WARM_UP = 6  # recordings passed over after a stop
_SLOPE_PRIOR = 0.002  # a squared log spread of speed or load at which the data outweigh the prior slope

_SCALARS = (
    *("seen", "time_s", "meter_s", "age_s", "left_out_s", "spacings_seen", "since_stop", "was_stopped"),
    *("setup", "other_setup", "other_setups", "count", "weight", "allowance", "phase", "streak", "onset_s"),
    *("step_s", "step_from", "high", "low_streak", "level", "breadth", "temperature_c", "noise", "damaged"),
)
STATE = np.dtype(
    [(name, "f8") for name in _SCALARS]
    + [(name, "f8", _MEASURES) for name in ("mean", "variance", "drift")]
    + [(name, "f8", 2) for name in ("conditions", "mean_conditions", "condition_variance")]
    + [("covariance", "f8", (2, _MEASURES)), ("recent", "f8", (_RECENT, _MEASURES)), ("spacings", "f8", _SPACINGS)]
)
SIGNS = np.dtype(
    [(name, "f8") for name in ("age_s", "left_out_s", "spacing_s", "onset_s", "step_s", "baseline_g")]
    + [(name, "f8") for name in ("level", "breadth", "severity", "change", "warming_c", "rpm", "load_n")]
    + [(name, "i8") for name in ("phase", "event", "driver")]
)
"""For each recording. `onset_s` and `step_s` are ages, NaN if there is none. `level` and `breadth` are rises over
the baseline, and `severity` is their mean. `driver` is the measure that has
changed most, by `change`."""

MEASURE_NAMES = ("level", "breadth", *BANDS)


class Tracker:
    def __init__(self, *, age_s: float = 0.0, gaps_running: bool = False) -> None:
        self.gaps_running = gaps_running
        self.state = np.zeros(1, STATE)
        self.state["age_s"] = age_s
        for name in ("meter_s", "onset_s", "step_s", "conditions", "mean_conditions", "temperature_c"):
            self.state[name] = np.nan

    def update(self, log: np.ndarray, measured: np.ndarray, vitals: np.ndarray) -> np.ndarray:
        """The `SIGNS` of each recording, from its entry in a history's log and its measurements."""
        with np.errstate(divide="ignore", invalid="ignore"):
            vitals = np.log(vitals[:, [LEVEL, LEVEL, *range(FIRST_BAND, FIRST_BAND + len(BANDS))]])
            conditions = np.log(np.stack([np.abs(log["rpm"]), np.abs(log["load_n"])], axis=1))
        vitals = np.ascontiguousarray(vitals)
        # A band that holds nothing but rounding error says nothing.
        vitals[:, 2:] = np.maximum(vitals[:, 2:], vitals[:, :1] - 7)
        bands = np.isfinite(vitals[:, 2:])
        np.divide(
            np.where(bands, vitals[:, 2:], 0).sum(axis=1), bands.sum(axis=1), out=vitals[:, 1], where=bands.any(axis=1)
        )
        signs = np.zeros(len(log), SIGNS)
        _track(
            self.state,
            np.ascontiguousarray(log),
            vitals,
            conditions,
            measured["setup"].copy(),
            self.gaps_running,
            signs,
        )
        return signs

    @property
    def count(self) -> int:
        """Usable recordings since the baseline began."""
        return int(self.state["count"][0])

    def mark_damaged(self) -> None:
        """The baseline itself shows a fault, so it is no healthy state to return to."""
        self.state["damaged"] = 1

    def dump(self) -> dict[str, Any]:
        return {name: self.state[name][0].tolist() for name in STATE.names or ()}

    def restore(self, dumped: dict[str, Any]) -> None:
        for name in STATE.names or ():
            self.state[name] = np.array(dumped[name], float)


@exact_kernel
def _track(
    states: np.ndarray,
    log: np.ndarray,
    vitals: np.ndarray,
    conditions: np.ndarray,
    setups: np.ndarray,
    gaps_running: bool,
    signs: np.ndarray,
) -> None:
    s, residual, work = states[0], np.empty(_MEASURES), np.empty(_SPACINGS)
    for i in range(len(log)):
        out = signs[i]
        if log[i].sensor_changed or log[i].cleared:
            s.count, s.phase = 0, LEARNING
        for c in range(2):
            if np.isfinite(conditions[i, c]):
                if np.isnan(s.conditions[c]):
                    s.mean_conditions[c] = conditions[i, c]
                s.conditions[c] = conditions[i, c]
        doubt = _residuals(s, vitals[i], residual)
        out.event = _fitness(s, vitals[i, 0], residual[0], conditions[i, 0], setups[i])
        usable = out.event == NOTHING or out.event == NEW_BASELINE
        _tick(s, log[i].time_s, log[i].meter_s, out.event == STOPPED, gaps_running, out, work)
        if usable:
            if s.count == 0 or out.event == NEW_BASELINE:
                _begin(s, vitals[i], setups[i])
                doubt = _residuals(s, vitals[i], residual)
            if s.since_stop > _WARM_UP or s.count < BASELINE_RECORDINGS:
                _judge(s, residual, doubt, out, work)
            if s.phase != DEGRADING and np.isfinite(log[i].temperature_c):
                known = np.isfinite(s.temperature_c)
                s.temperature_c = 0.9 * s.temperature_c + 0.1 * log[i].temperature_c if known else log[i].temperature_c
        out.phase = s.phase if usable else UNUSABLE
        out.onset_s, out.step_s, out.warming_c = s.onset_s, s.step_s, log[i].temperature_c - s.temperature_c
        out.level, out.breadth, out.severity = s.level, s.breadth, max(0.0, (s.level + s.breadth) / 2)
        out.rpm, out.load_n = np.exp(s.mean_conditions[0]), np.exp(s.mean_conditions[1])
        out.baseline_g = np.exp(s.mean[0] - s.drift[0]) if s.count else np.nan


@exact_kernel
def _median(values: np.ndarray, work: np.ndarray) -> float:
    """By insertion, which is quick on so few values. The upper one, of an even number."""
    for i in range(len(values)):
        slot = i
        while slot and work[slot - 1] > values[i]:
            work[slot] = work[slot - 1]
            slot -= 1
        work[slot] = values[i]
    return work[len(values) // 2]


@exact_kernel
def _tick(s: Any, time_s: float, meter_s: float, stopped: bool, gaps_running: bool, out: Any, work: np.ndarray) -> None:
    """Advance the age. A meter settles it; else a long gap counts as one spacing, and a stop as none."""
    elapsed = time_s - s.time_s if s.seen else 0.0
    usual = _median(s.spacings[: int(min(s.spacings_seen, _SPACINGS))], work) if s.spacings_seen else elapsed
    ran = 0.0 if stopped else usual if elapsed > LONG_GAP * usual and not gaps_running else elapsed
    if meter_s >= s.meter_s:
        ran = meter_s - s.meter_s
    if ran < elapsed - LONG_GAP / 2 * usual or stopped:
        s.was_stopped = 1
    if s.was_stopped and not stopped:
        s.was_stopped, s.weight, s.allowance = 0, min(s.weight, 10), max(s.allowance, _RESTART)
        # A machine that is always starting must still be watched.
        s.since_stop = 0 if s.since_stop > 3 * _WARM_UP else s.since_stop
    if s.seen:
        s.spacings[int(s.spacings_seen % _SPACINGS)] = elapsed
        s.spacings_seen += 1
    s.since_stop = s.since_stop + 1 if s.seen else _WARM_UP + 1
    s.seen, s.time_s, s.meter_s = 1, time_s, meter_s
    s.age_s, s.left_out_s = s.age_s + ran, s.left_out_s + max(0.0, elapsed - ran)
    out.age_s, out.left_out_s, out.spacing_s = s.age_s, s.left_out_s, usual


@exact_kernel
def _residuals(s: Any, vitals: np.ndarray, residual: np.ndarray) -> float:
    """Each measure less the baseline at this speed and load. Returns the doubt in that baseline.

    The slopes on log speed and log load are ridge estimates from the healthy past. They start from vibration
    in proportion to speed and independent of load.
    """
    doubt = 0.0
    for m in range(_MEASURES):
        residual[m] = vitals[m] - s.mean[m]
    for c in range(2):
        away = s.conditions[c] - s.mean_conditions[c]
        if abs(away) > 0:
            evidence = s.weight * s.condition_variance[c] + _SLOPE_PRIOR
            doubt += abs(away) * (np.sqrt(_SLOPE_PRIOR / evidence) * 1.5 + 0.25)
            for m in range(_MEASURES):
                residual[m] -= away * (s.weight * s.covariance[c, m] + _SLOPE_PRIOR * (c == 0)) / evidence
    return doubt


@exact_kernel
def _fitness(s: Any, level: float, rise: float, speed: float, setup: float) -> int:
    """Whether a recording can be set against the baseline, or must begin a new one."""
    if speed < 0 or level == -np.inf:
        return STOPPED
    if np.isnan(level):
        return NO_SIGNAL
    if s.count == 0:
        return NOTHING
    if rise + s.drift[0] < _STOPPED or speed < s.mean_conditions[0] - 3:
        return STOPPED
    if setup != s.setup:
        s.other_setups = s.other_setups + 1 if setup == s.other_setup else 1
        s.other_setup = setup
        return NEW_BASELINE if s.other_setups >= 3 else OTHER_SETUP
    s.other_setups = 0
    # What was taken for the baseline was the machine standing still.
    idle = s.phase == HEALTHY and s.mean[0] < np.log(_QUIET_G) and s.recent[-1, 0] < 1 and rise > np.log(10)
    return NEW_BASELINE if idle or (s.phase == LEARNING and rise > -_STOPPED) else NOTHING


@exact_kernel
def _begin(s: Any, vitals: np.ndarray, setup: float) -> None:
    s.setup, s.phase, s.allowance, s.onset_s, s.step_s = setup, LEARNING, _RUN_IN, np.nan, np.nan
    s.count = s.weight = s.streak = s.high = s.low_streak = s.noise = s.other_setups = s.damaged = 0
    for m in range(_MEASURES):
        s.mean[m], s.variance[m], s.drift[m] = vitals[m], 0, 0
    for c in range(2):
        s.mean_conditions[c], s.condition_variance[c] = s.conditions[c], 0
    s.covariance[:] = 0
    s.recent[:] = 0


@exact_kernel
def _judge(s: Any, residual: np.ndarray, doubt: float, out: Any, work: np.ndarray) -> None:
    for row in range(_RECENT):
        for m in range(_MEASURES):
            s.recent[row, m] = s.recent[row + 1, m] if row < _RECENT - 1 else residual[m] + s.drift[m]
    s.count += 1
    s.level, s.breadth = _median(s.recent[-3:, 0], work), _median(s.recent[-3:, 1], work)
    severity, slack = (s.level + s.breadth) / 2, s.allowance + doubt
    excess = -np.inf
    for m in range(_MEASURES):
        change = _median(s.recent[-5:, m], work)
        beyond = change - s.drift[m] - max(_LEAST_CHANGE, _SIGMAS * np.sqrt(s.variance[m]))
        beyond = max(beyond, change - _DRIFT) if m < 2 else beyond
        if beyond > excess:
            excess, out.driver, out.change = beyond, m, change
    sudden = _step(s, slack, work)
    if s.phase == LEARNING:
        s.phase = HEALTHY if s.count >= BASELINE_RECORDINGS else LEARNING
    if s.phase == HEALTHY and s.damaged:
        s.phase, s.onset_s, out.event = DEGRADING, s.age_s, DAMAGED
    elif s.phase == HEALTHY:
        s.streak = s.streak + 1 if excess > slack else 0
        if sudden or s.streak >= 4:
            s.phase, s.onset_s, s.streak, s.high = DEGRADING, s.age_s, 0, severity
            out.event = SUDDEN if sudden else SUSTAINED
    elif s.phase == DEGRADING and not s.damaged:
        s.streak = s.streak + 1 if excess < -_LEAST_CHANGE / 3 else 0
        if s.streak >= 2 * _RECENT:
            s.phase, s.onset_s, s.step_s, s.streak, out.event = HEALTHY, np.nan, np.nan, 0, RECOVERED
    s.high = max(s.high, _median(s.recent[-9:, 0], work))
    s.low_streak = s.low_streak + 1 if s.level < min(s.high - np.log(2.5), _LEAST_CHANGE + doubt) else 0
    if s.low_streak == 10:
        s.high, out.event = s.level, DROPPED
    if s.phase != DEGRADING and not (s.streak and excess > slack):
        _learn(s, residual, slack, work)
    s.allowance *= 1 - 1 / _SETTLING


@exact_kernel
def _step(s: Any, slack: float, work: np.ndarray) -> bool:
    """Note a jump of both measures over their recent past, and forget one that has not lasted.

    Two recordings confirm it where the bands bear out the level, three where there are no bands.
    """
    held, jump = 3 if s.recent[-1, 0] == s.recent[-1, 1] else 2, np.inf
    for m in range(2):
        jump = min(jump, s.recent[-held:, m].min() - _median(s.recent[: -held - 1, m], work))
    severity = (s.level + s.breadth) / 2
    if np.isfinite(s.step_s) and severity < s.step_from + _STEP / 2:
        s.step_s = np.nan
    found = s.count > BASELINE_RECORDINGS and jump > max(_STEP, _SIGMAS * s.noise) + slack
    if found and np.isnan(s.step_s):
        s.step_s, s.step_from = s.age_s, severity - jump
    if not found:
        s.noise += (min(abs(s.recent[-1, 0] - s.recent[-2, 0]), 3 * s.noise + 0.05) - s.noise) / min(s.count, 30)
    return found


@exact_kernel
def _learn(s: Any, residual: np.ndarray, slack: float, work: np.ndarray) -> None:
    """Move the baseline towards a healthy recording. `drift` keeps how far it has crept up since the run-in."""
    s.weight = min(s.weight + 1, _MEMORY)
    share = 1 / s.weight
    for m in range(_MEASURES):
        if not np.isfinite(residual[m]):
            continue
        bound = 3 * np.sqrt(s.variance[m]) + 0.05 + slack  # a spike moves it no more than an ordinary recording
        surprise = min(max(residual[m], -bound), bound)
        moved = surprise
        for c in range(2):
            away = s.conditions[c] - s.mean_conditions[c]
            if abs(away) > 0:
                evidence = (s.weight - 1) * s.condition_variance[c] + _SLOPE_PRIOR
                moved += away * ((s.weight - 1) * s.covariance[c, m] + _SLOPE_PRIOR * (c == 0)) / evidence
        for c in range(2):
            away = s.conditions[c] - s.mean_conditions[c]
            if np.isfinite(away):
                s.covariance[c, m] = (1 - share) * (s.covariance[c, m] + share * away * moved)
        steady = min(max(_median(s.recent[-5:, m], work) - s.drift[m], -bound), bound)
        # A slow rise must not widen the very limit that is to catch it.
        steady = min(steady, 1.5 * np.sqrt(s.variance[m]) + 0.01 + slack / 4)
        s.variance[m] += (steady**2 - s.variance[m]) / min(s.count, _MEMORY)
        s.mean[m] += share * moved
        drift = max(0.0, s.drift[m] + share * surprise) if s.count > _SETTLING else 0.0
        for row in range(_RECENT):
            s.recent[row, m] += drift - s.drift[m] - share * surprise
        s.drift[m] = drift
    for c in range(2):
        away = s.conditions[c] - s.mean_conditions[c]
        if np.isfinite(away):
            s.condition_variance[c] = (1 - share) * (s.condition_variance[c] + share * away**2)
            s.mean_conditions[c] += share * away
