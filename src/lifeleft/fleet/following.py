"""Bringing each asset's answer up to its recordings."""

import json
import logging
import threading
import time
from typing import Any, NamedTuple

import numpy as np

from lifeleft.condition.verdict import ACTIONS, STATES
from lifeleft.data import events
from lifeleft.data.history import History
from lifeleft.errors import InputError, StoreError
from lifeleft.fleet import lives
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.diagnosing import Witnesses
from lifeleft.fleet.lives import Measured, Part
from lifeleft.fleet.models import Known
from lifeleft.fleet.rhythm import Deliveries, Rhythm
from lifeleft.fleet.setups import Setup
from lifeleft.fleet.store import assets, recordings, standings
from lifeleft.fleet.store.assets import Entry
from lifeleft.fleet.store.standings import Checkpoint
from lifeleft.forecast.monitor import Monitor
from lifeleft.forecast.results import Answer, Forecast

# A monitor's state is saved once replaying to it would cost more than restoring it, which is at about this many
# indicator values. A short table therefore takes no room beyond its own numbers.
CHECKPOINT_VALUES = 2000
_MOST_PASSED = 20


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
        while standings.get(self.database, asset, "due") and self.step(asset):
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
        rhythm, witnesses = json.loads(before.recent or "[null, [[], []]]")
        rhythm, witnesses = Rhythm.after(rhythm and Rhythm(*rhythm), times_s), Witnesses(*witnesses).after(forecast)
        checkpoint = None
        if not part.whole or model.neural or len(times_s) * len(measured.measurements.indicators) > CHECKPOINT_VALUES:
            recent = json.dumps([rhythm, witnesses])
            checkpoint = Checkpoint(float(times_s[-1]), before.total + len(times_s), recent, monitor.dump())

        def read(first_s: float, last_s: float) -> History | None:
            after_s, life = float(np.nextafter(first_s, -np.inf)), part.life._replace(until_s=last_s)
            found = lives.read_part(self.database, entry, setup, life, marks, after_s)
            return found.history if found else None

        if part.whole:
            forecast = witnesses.heard(forecast, read)
        in_place = part.life.outcome == "running"  # a bearing that has been taken out is not silent
        return _Outcome(forecast.answer, forecast, rhythm if in_place else None, checkpoint, measured)

    def _published(self, asset: int, outcome: _Outcome, more: bool) -> dict[str, Any]:
        """The columns of its standing that change. The old answer stays up until a replay has reached the end."""
        columns: dict[str, Any] = {"problem": outcome.problem}
        if outcome.forecast:
            seen_s = standings.get(self.database, asset, "seen_s")
            if changes := _changes_of_state(outcome.forecast, seen_s):
                columns["passed"] = [*(standings.get(self.database, asset, "passed") or []), *changes][-_MOST_PASSED:]
            last_s = float(outcome.forecast.history.log["time_s"][-1])
            columns["seen_s"] = max(seen_s, last_s) if more else last_s
        if outcome.answer and not more:
            columns |= {"answer": vars(outcome.answer), "rhythm": outcome.rhythm}
            if outcome.rhythm and (received_s := standings.get(self.database, asset, "received_s")):
                before = standings.get(self.database, asset, "deliveries")
                columns["deliveries"] = Deliveries.after(before and Deliveries(*before), received_s, outcome.rhythm)
        return columns


def _changes_of_state(forecast: Forecast, seen_s: float) -> list[tuple[float, str, str, str | None]]:
    """Time, state, action and reason, among the rows that are new. A stop is no change."""
    rows, times_s = forecast.rows, forecast.history.log["time_s"]
    new = np.flatnonzero((times_s > seen_s) & forecast.usable)
    changed = new[np.diff(rows.state[new], prepend=-1) != 0][-_MOST_PASSED:].tolist()
    return [
        (float(times_s[row]), STATES[rows.state[row]], ACTIONS[rows.action[row]], rows.reasons.get(row))
        for row in changed
    ]
