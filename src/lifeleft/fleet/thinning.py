"""Dropping old raw waveforms and spectra. Their indicators stay, so no answer changes."""

import numpy as np

from lifeleft.condition.verdict import State
from lifeleft.data.times import CALENDAR_S
from lifeleft.fleet import lives
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.recalling import replayed
from lifeleft.fleet.store import assets, recordings, standings
from lifeleft.forecast.results import Forecast

KEPT_AROUND = 10
"""Recordings on each side of an onset, an event, and a life's start and end: what an analyst would look back at."""
KEPT_EVERY_S = 30 * 86_400
"""One recording in each such span stays too, so that a life's spectra can still be compared."""


def thin(fleet: Fleet, asset: int, keep_s: float, now_s: float) -> int:
    """Returns how many recordings lost their raw. An undated asset's ages count back from its last recording."""
    database = fleet.database
    with database.lock:
        entry, span = assets.numbered(database, asset), recordings.span(database, asset)
        if not (entry and span) or standings.get(database, asset, "problem") or asset in fleet.half_changed:
            return 0
        old_s = recordings.raw_times(database, asset, (now_s if span[1] > CALENDAR_S else span[1]) - keep_s)
        marks = assets.events(database, asset)
    if not old_s.size:
        return 0
    dropped = 0
    for part in lives.parts_of(database, entry, fleet.setup(entry), marks):
        times_s = np.array([each.time_s for each in part.held])
        if not np.isin(times_s, old_s).any():
            continue
        kept = _kept(times_s, [*_moments_s(replayed(fleet, entry, part)), *(each.time_s for each in marks)])
        with database.transaction():
            if (assets.numbered(database, asset), assets.events(database, asset)) != (entry, marks):
                break  # that may have moved what is to be kept
            dropped += recordings.drop_raw(database, asset, np.intersect1d(times_s[~kept], old_s).tolist())
    return dropped


def _moments_s(forecast: Forecast) -> list[float]:
    """Each onset, and the usable ends of the life and of each baseline, which are what a diagnosis reads."""
    log, usable = forecast.history.log, forecast.usable
    states, usable_s = forecast.rows.state[usable], log["time_s"][usable]
    damage = np.select([states == State.DEGRADING, states == State.CRITICAL], [1, 2])
    baselines = (log["rebaselined"] | log["sensor_changed"]).cumsum()[usable]
    begins = (np.diff(damage, prepend=0) > 0) | (np.diff(baselines, prepend=-1) > 0)
    return [*usable_s[begins], *usable_s[-1:], *log["time_s"][[0, -1]]]


def _kept(times_s: np.ndarray, moments_s: list[float]) -> np.ndarray:
    kept = np.diff(times_s // KEPT_EVERY_S, prepend=-np.inf) > 0
    for row in times_s.searchsorted(moments_s):
        kept[max(0, row - KEPT_AROUND) : row + KEPT_AROUND + 1] = True
    return kept
