"""Bringing a fleet's forecasts up to its recordings, and reading where each asset stands."""

import json
import threading
import time
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lifeleft.data import events
from lifeleft.data.history import History
from lifeleft.errors import InputError
from lifeleft.fleet import assets, forecasts
from lifeleft.fleet.assets import Entry
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.forecasts import Checkpoint
from lifeleft.fleet.stored_lives import life_part
from lifeleft.forecast.monitor import Monitor
from lifeleft.forecast.results import Answer, Forecast
from lifeleft.report.sheet import Sheet
from lifeleft.workflows.diagnosing import diagnosis_of
from lifeleft.workflows.prediction import with_fault, with_likely_sources
from lifeleft.workflows.reporting import sheet_of

BATCH = 256
SILENT_SPACINGS, _LEAST_SILENCE_S, _USUAL_SPACING_S = 3, 60.0, 86400.0
_DIAGNOSED_EVERY = 100  # recordings, while a bearing is not healthy


class Standing(NamedTuple):
    answer: Answer
    settings: dict[str, Any]
    received_s: float | None
    silent: bool
    """Nothing has arrived for three times its usual spacing."""
    behind: bool
    """Some of its recordings or changes are still to be forecast."""
    problem: str | None

    def to_dict(self) -> dict[str, Any]:
        return self.answer.to_dict() | {name: value for name, value in self._asdict().items() if name != "answer"}


class Follower:
    """With `telling`, each change of state also goes into the store's outbox."""

    def __init__(self, fleet: Fleet, *, telling: bool = False) -> None:
        self.fleet, self.database, self.telling = fleet, fleet.database, telling
        self._working = threading.Lock()

    def due(self) -> list[str]:
        return [row[0] for row in self.database.rows("SELECT name FROM assets JOIN standings ON id = asset WHERE due")]

    def catch_up(self, name: str) -> None:
        """As far as the recordings that are there now."""
        asset = assets.find(self.database, name).id
        last_s = self.database.value("SELECT max(time_s) FROM recordings WHERE asset = ?", asset)
        while self.step(name) and (last_s is None or forecasts.latest(self.database, asset).time_s <= last_s):
            pass

    def step(self, name: str) -> bool:
        """Forecast one batch, and say whether more is due. The store is free meanwhile, so a change that reaches
        into the batch discards it.
        """
        with self._working:
            with self.database.lock:
                entry = assets.find(self.database, name)
                if not self.database.value("SELECT due FROM standings WHERE asset = ?", entry.id):
                    return False
                self.fleet.touched_s.pop(entry.id, None)
                before, marks, setup = (
                    forecasts.latest(self.database, entry.id),
                    assets.events(self.database, entry.id),
                    self.fleet.setup(entry),
                )
                lives = [life for life in events.lives_of(marks) if life.until_s >= before.time_s]
                found = (
                    (life, life_part(self.database, entry, setup, life, marks, before.time_s, BATCH)) for life in lives
                )
                life, part = next((each for each in found if each[1]), (lives[-1], None))
            model, forecast, problem = self.fleet.model(setup)[0], None, None
            continued = before.monitor and before.time_s > life.after_s
            monitor = (
                Monitor.restore(model, before.monitor)
                if before.monitor and continued
                else Monitor(model, None, setup.policy)
            )
            after = before
            try:
                if part:
                    forecast = monitor.update(part)
                    after = Checkpoint(float(part.log["time_s"][-1]), before.total + len(part), monitor.dump())
            except InputError as error:
                problem = str(error)
            answer = (
                forecast.answer
                if forecast
                else monitor.answer
                if continued
                else Answer(name, "learning", "a new life begins")
            )
            if forecast and part and answer.onset_time_s is not None and _worth_diagnosing(forecast, before, after):
                answer = with_fault(answer, diagnosis_of(part, forecast.usable))
            with self.database.transaction():
                touched_s = self.fleet.touched_s.get(entry.id, np.inf)
                if touched_s <= after.time_s or touched_s == -np.inf:
                    return True
                if forecast:
                    forecasts.save(self.database, entry.id, forecast.table, before, after)
                more = touched_s < np.inf or (
                    not problem and bool(part) and (life != lives[-1] or len(part or ()) == BATCH)
                )
                self._publish(entry, replace(answer, name=name), forecast, problem, more)
            return more

    def _publish(
        self, entry: Entry, answer: Answer, forecast: Forecast | None, problem: str | None, more: bool
    ) -> None:
        """A replay keeps the old answer up until it has passed it, and tells only of where it ends."""
        held = self.database.rows("SELECT * FROM standings WHERE asset = ?", entry.id)[0]
        told_state, told_s, changes = held["told_state"], held["told_s"], []
        if forecast and (fresh := forecast.table.filter(pl.col("time_s") > told_s)).height:
            changes, told_s = (
                fresh.filter(pl.col("state").ne_missing(pl.col("state").shift()))
                .select("time_s", "state", "reason")
                .rows(),
                fresh["time_s"][-1],
            )
        elif more:
            return
        elif not problem and told_state not in (None, "unusable"):
            changes = [(told_s, answer.state, answer.reason)]
        old = Answer(**json.loads(held["answer"])) if held["answer"] else answer
        if problem:
            answer = old
        elif answer.fault is None and answer.onset_time_s is not None and answer.onset_time_s == old.onset_time_s:
            answer = replace(answer, fault=old.fault)
        for time_s, state, reason in changes:
            if self.telling and state != told_state:
                told = {
                    "asset": entry.name,
                    "state": state,
                    "previous": told_state,
                    "time_s": time_s,
                    "reason": reason or answer.reason,
                }
                self.database.rows(
                    "INSERT INTO outbox (payload) VALUES (?)", json.dumps(told | {"answer": answer.to_dict()})
                )
            told_state = state
        times = [
            row[0]
            for row in self.database.rows(
                "SELECT time_s FROM recordings WHERE asset = ? ORDER BY time_s DESC LIMIT 12", entry.id
            )
        ]
        steps = sorted(later - earlier for later, earlier in pairwise(times))
        self.database.rows(
            "UPDATE standings SET answer = ?, problem = ?, told_state = ?, told_s = ?, spacing_s = ?, due = ? "
            "WHERE asset = ?",
            *(
                json.dumps(asdict(answer)),
                problem,
                told_state,
                told_s,
                steps[len(steps) // 2] if steps else None,
                more,
                entry.id,
            ),
        )

    def standings(self, name: str | None = None) -> list[Standing]:
        """Of every asset or of one, the most urgent first. A silent asset comes before the healthy ones."""
        rows = self.database.rows(
            "SELECT id, name, settings, answer, problem, spacing_s, due,"
            " (SELECT received_s FROM recordings WHERE asset = id ORDER BY time_s DESC LIMIT 1) AS received_s"
            f" FROM assets JOIN standings ON id = asset {'WHERE name = ?' if name else ''}",
            *([name] if name else []),
        )
        found, machines, now_s = [], [], time.time()
        for row in rows:
            entry = Entry(row["id"], row["name"], json.loads(row["settings"]))
            options = self.fleet.setup(entry).options
            answer = Answer(**json.loads(row["answer"])) if row["answer"] else Answer(entry.name, "learning")
            patience_s = max(
                SILENT_SPACINGS * (options.interval_s or row["spacing_s"] or _USUAL_SPACING_S), _LEAST_SILENCE_S
            )
            silent = row["received_s"] is not None and now_s - row["received_s"] > patience_s
            found.append(Standing(answer, entry.settings, row["received_s"], silent, bool(row["due"]), row["problem"]))
            machines.append(options.machine)
        sourced = with_likely_sources([each.answer for each in found], machines)
        found = [each._replace(answer=answer) for each, answer in zip(found, sourced, strict=True)]
        return sorted(
            found, key=lambda each: min(each.answer.urgency, (2, 0.0) if each.silent or each.problem else (9, 0.0))
        )

    def standing(self, name: str) -> Standing:
        """Brought up to date first."""
        self.catch_up(name)
        shared = self.fleet.setup(assets.find(self.database, name)).options.machine
        return next(each for each in self.standings(None if shared else name) if each.answer.name == name)

    def table(self, name: str) -> pl.DataFrame:
        """The forecasts of its current life."""
        self.catch_up(name)
        asset = assets.find(self.database, name).id
        return forecasts.table(self.database, asset, events.lives_of(assets.events(self.database, asset))[-1].after_s)

    def sheet(self, name: str) -> Sheet:
        answer, entry = self.standing(name).answer, assets.find(self.database, name)
        setup, table = self.fleet.setup(entry), self.table(name)
        validation, life = (
            self.fleet.model(setup)[0].knowledge.validation,
            events.lives_of(assets.events(self.database, entry.id))[-1],
        )
        history: History | None = life_part(self.database, entry, setup, life, [], most=len(table))
        if not history or len(history) != len(table):
            return Sheet(answer, table, validation, None, None, {})
        diagnosis = diagnosis_of(history, (table["state"] != "unusable").to_numpy())
        return sheet_of(history, table, with_fault(answer, diagnosis), validation, diagnosis)


def _worth_diagnosing(forecast: Forecast, before: Checkpoint, after: Checkpoint) -> bool:
    return bool(forecast.table["reason"].count()) or after.total // _DIAGNOSED_EVERY > before.total // _DIAGNOSED_EVERY
