"""Bringing each asset's answer up to its recordings."""

import json
import logging
import threading
import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lifeleft.condition.verdict import State
from lifeleft.data import events
from lifeleft.data.history import History
from lifeleft.errors import InputError, StoreError
from lifeleft.fleet import lives
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.lives import Measured, Part
from lifeleft.fleet.models import Known
from lifeleft.fleet.rhythm import Rhythm
from lifeleft.fleet.setups import Setup
from lifeleft.fleet.store import assets, recordings, standings
from lifeleft.fleet.store.assets import Entry
from lifeleft.fleet.store.standings import Checkpoint
from lifeleft.forecast.monitor import Monitor
from lifeleft.forecast.results import Answer, Forecast
from lifeleft.workflows.diagnosing import diagnosis_of
from lifeleft.workflows.prediction import with_fault

# A monitor's state is saved once replaying to it would cost more than restoring it, which is at about this many
# indicator values. A short table therefore takes no room beyond its own numbers.
CHECKPOINT_VALUES = 2000
_MOST_PASSED = 20
_DIAGNOSED_AT_MOST = 16  # recordings; more than a diagnosis reads


class _Batch(NamedTuple):
    entry: Entry
    setup: Setup
    known: Known
    marks: list[events.Event]
    before: Checkpoint
    part: Part


class _Outcome(NamedTuple):
    answer: Answer | None = None
    forecast: Forecast | None = None
    rhythm: Rhythm | None = None
    checkpoint: Checkpoint | None = None
    measured: Measured | None = None
    problem: str | None = None


class Follower:
    def __init__(self, fleet: Fleet) -> None:
        self.fleet, self.database = fleet, fleet.database
        self._working = threading.Lock()

    def due(self) -> list[int]:
        """The assets with something to work out, among them those for which an event's time has come."""
        if woken := standings.woken(self.database, time.time()):
            with self.database.transaction():
                for asset, event_s in woken:
                    self.fleet.rewind(asset, event_s, wake_s=None)
        return standings.due(self.database)

    def catch_up(self, asset: int) -> None:
        """As far as the recordings that are there now."""
        if (wake_s := standings.get(self.database, asset, "wake_s")) is not None and wake_s <= time.time():
            self.due()
        while self.step(asset):
            pass

    def step(self, asset: int) -> bool:
        """Forecast one batch, and say whether more was there already. The store is free meanwhile, so a change that
        reaches into the batch discards it.
        """
        with self._working:
            with self.database.lock:
                due = standings.get(self.database, asset, "due") and asset not in self.fleet.half_changed
                if not due or not (entry := assets.numbered(self.database, asset)):
                    return False
                self.fleet.touched_s.pop(asset, None)
                listed = assets.events(self.database, asset)
                batch = self._next_batch(entry, marks := events.happened(listed))
            outcome = self._attempt(batch) if batch else _Outcome(Answer(entry.name, "learning"))
            with self.database.transaction(redoable=True):
                touched_s = self.fleet.touched_s.get(asset, np.inf)
                if touched_s <= (batch.part.history.log["time_s"][-1] if batch else -np.inf):
                    return True
                if outcome.measured:
                    lives.save(self.database, asset, outcome.measured)
                if batch and outcome.checkpoint:
                    standings.save_checkpoint(self.database, asset, batch.before, outcome.checkpoint)
                more = bool(batch and not batch.part.whole and not outcome.problem)
                wake_s = min((each.time_s for each in listed if each not in marks), default=None)
                columns = self._published(asset, outcome, more)
                standings.put(self.database, asset, due=more or touched_s < np.inf, wake_s=wake_s, **columns)
            return more

    def _next_batch(self, entry: Entry, marks: list[events.Event]) -> _Batch | None:
        """Of the latest life that has recordings. Its last one is always in it, since the answer is made there."""
        if not (span := recordings.span(self.database, entry.id)):
            return None
        setup = self.fleet.setup(entry)
        for life in reversed(events.lives_of(marks)):
            latest = standings.checkpoint_before(self.database, entry.id, min(life.until_s, span[1]))
            for before in (latest, Checkpoint()) if latest.time_s > life.after_s else (Checkpoint(),):
                if part := lives.read_part(self.database, entry, setup, life, marks, before.time_s, batch=True):
                    return _Batch(entry, setup, self.fleet.models.get(setup.model), marks, before, part)
        return None

    def _attempt(self, batch: _Batch) -> _Outcome:
        """One asset that cannot be forecast says why on its page, and stops no other."""
        try:
            return self._forecast(batch)
        except StoreError:
            raise
        except InputError as error:
            return _Outcome(problem=str(error))
        except Exception as error:
            logging.getLogger("lifeleft").exception("%r cannot be forecast", batch.entry.name)
            return _Outcome(problem=f"a fault in lifeleft stopped its forecast ({type(error).__name__}); see the log")

    def _forecast(self, batch: _Batch) -> _Outcome:
        entry, setup, known, marks, before, part = batch
        model, history, times_s = known.model, part.history, part.history.log["time_s"]
        monitor = Monitor.restore(model, before.monitor) if before.monitor else Monitor(model, None, setup.policy)
        measured = lives.measured(self.database, part, known.feature_set)
        forecast = monitor.advance(history, measured.measurements)
        rhythm, diagnosed_s = json.loads(before.recent or "[null, []]")
        rhythm = Rhythm.after(rhythm and Rhythm(*rhythm), times_s)
        diagnosed_s = [*diagnosed_s, *usable_waveforms_s(forecast)][-_DIAGNOSED_AT_MOST:]
        checkpoint = None
        if not part.whole or model.network or len(times_s) * len(measured.measurements.indicators) > CHECKPOINT_VALUES:
            recent = json.dumps([rhythm, diagnosed_s])
            checkpoint = Checkpoint(float(times_s[-1]), before.total + len(times_s), recent, monitor.dump())
        if part.whole and diagnosed_s:
            if diagnosed_s[0] < times_s[0]:
                after_s = float(np.nextafter(diagnosed_s[0], -np.inf))
                history = (lives.read_part(self.database, entry, setup, part.life, marks, after_s) or part).history
            forecast = diagnosed(forecast, history, diagnosed_s)
        in_place = part.life.outcome == "running"  # a bearing that has been taken out is not silent
        return _Outcome(forecast.answer, forecast, rhythm if in_place else None, checkpoint, measured)

    def _published(self, asset: int, outcome: _Outcome, more: bool) -> dict[str, Any]:
        """The columns of its standing that change. The old answer stays up until a replay has reached the end."""
        columns: dict[str, Any] = {"problem": outcome.problem}
        if outcome.forecast:
            seen_s = standings.get(self.database, asset, "seen_s")
            if changes := _changes_of_state(outcome.forecast.table, seen_s):
                columns["passed"] = [*(standings.get(self.database, asset, "passed") or []), *changes][-_MOST_PASSED:]
            last_s = outcome.forecast.table["time_s"][-1]
            columns["seen_s"] = max(seen_s, last_s) if more else last_s
        if outcome.answer and not more:
            columns |= {"answer": vars(outcome.answer), "rhythm": outcome.rhythm}
        return columns


def usable_waveforms_s(forecast: Forecast) -> list[float]:
    """The times of the latest usable recordings whose waveforms or spectra are kept."""
    history = forecast.history
    if not history.sources:
        return []
    kept = forecast.usable & [source is not None for source in history.sources]
    return list(history.log["time_s"][kept][-_DIAGNOSED_AT_MOST:].tolist())


def diagnosed(forecast: Forecast, history: History, times_s: list[float]) -> Forecast:
    """With the diagnosis that `predict` adds, from these recordings of a history."""
    if not history.sources:
        return forecast
    usable = np.isin(history.log["time_s"], times_s) & [source is not None for source in history.sources]
    diagnosis = diagnosis_of(history, usable)
    return replace(forecast, answer=with_fault(forecast.answer, diagnosis), diagnosis=diagnosis)


def _changes_of_state(table: pl.DataFrame, seen_s: float) -> list[tuple[Any, ...]]:
    """Time, state, action and reason, among the rows that are new. A stop is no change."""
    if table["time_s"][-1] <= seen_s:
        return []
    states = table["state"].to_physical().to_numpy()
    rows = np.flatnonzero((table["time_s"].to_numpy() > seen_s) & (states != State.UNUSABLE))
    rows = rows[np.diff(states[rows], prepend=-1) != 0]
    columns = [table[name] for name in ("time_s", "state", "action", "reason")]
    return [tuple(column[row] for column in columns) for row in rows[-_MOST_PASSED:].tolist()]
