"""A fleet in a store: what users tell it, each change in one transaction."""

import hashlib
import json
import tempfile
import time
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from lifeleft.data.events import KINDS, Event
from lifeleft.data.history import Asset
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import ConflictError, InputError, ModelFileError, UnknownAssetError
from lifeleft.fleet import assets, forecasts, recordings
from lifeleft.fleet.assets import Entry
from lifeleft.fleet.database import Database
from lifeleft.fleet.recordings import Arrival
from lifeleft.fleet.stored_lives import Setup
from lifeleft.forecast.model import Model, load
from lifeleft.forecast.network import require_nets

_MONITOR_REVISION = 1  # raise it when a release changes any forecast or a monitor's state: stores then replay


class Fleet:
    """Forecasts follow the changes in `fleet.following`; here a change only marks from when they are due."""

    def __init__(self, folder: Path, *, model: Path | None = None, defaults: Mapping[str, Any] | None = None) -> None:
        self.defaults = dict(defaults or {})
        self._setups = lru_cache(maxsize=4096)(lambda settings: Setup.parse(json.loads(settings), self.defaults))
        self._models = lru_cache(maxsize=32)(self._stored_model)
        self._setups("{}")
        self._usual = (
            (_runnable(load(model)), hashlib.sha256(model.read_bytes()).hexdigest()) if model else (Model(), "")
        )
        self.database = Database(folder, create=True)
        self.touched_s: dict[int, float] = {}
        """For each asset, the earliest time that has changed since its forecasts were last taken up."""
        self._review(assets.everyone(self.database))

    def setup(self, entry: Entry | None) -> Setup:
        return self._setups(json.dumps(entry.settings if entry else {}))

    def entry(self, name: str) -> Entry | None:
        try:
            return assets.find(self.database, name)
        except UnknownAssetError:
            return None

    def model(self, setup: Setup) -> tuple[Model, str]:
        """And a digest of its file."""
        return self._models(setup.model) if setup.model else self._usual

    def _stored_model(self, name: str) -> tuple[Model, str]:
        if (content := self.database.value("SELECT content FROM models WHERE name = ?", name)) is None:
            raise InputError(f"there is no model {name!r}; upload it first")
        return _model_of(content), hashlib.sha256(content).hexdigest()

    def put_model(self, name: str, content: bytes) -> Model:
        assets.check_name(name)
        model = _model_of(content)
        try:
            with self.database.transaction():
                self.database.rows("INSERT OR REPLACE INTO models VALUES (?, ?)", name, content)
                self._models.cache_clear()
                self._review([entry for entry in assets.everyone(self.database) if entry.settings.get("model") == name])
        finally:
            self._models.cache_clear()
        return model

    def describe(self, name: str, settings: Mapping[str, Any]) -> Entry:
        """Create the asset if need be, and change the settings given. None removes one."""
        with self.database.transaction():
            before = self.entry(name)
            merged = {
                key: value
                for key, value in {**(before.settings if before else {}), **settings}.items()
                if value is not None
            }
            entry = assets.put(self.database, name, merged)
            self._review([entry])
        return entry

    def _review(self, entries: Sequence[Entry]) -> None:
        """Replay each asset for which anything has changed that its forecasts rest on."""
        with self.database.transaction() as connection:
            for entry in entries:
                setup = self.setup(entry)
                parts = (
                    _MONITOR_REVISION,
                    self.model(setup)[1],
                    Asset.of(setup.options),
                    setup.options.rpm,
                    setup.options.load_n,
                    setup.policy,
                )
                basis = hashlib.sha256(repr(parts).encode()).hexdigest()
                if connection.execute(
                    "UPDATE standings SET basis = ?1 WHERE asset = ?2 AND basis != ?1", (basis, entry.id)
                ).rowcount:
                    self._rewind(entry, -np.inf)

    def _rewind(self, entry: Entry, time_s: float) -> None:
        forecasts.rewind(self.database, entry.id, time_s)
        self.touched_s[entry.id] = min(time_s, self.touched_s.get(entry.id, np.inf))

    def add(self, name: str, arrivals: Sequence[Arrival], *, replace: bool = False) -> int:
        """Store all or none, creating the asset if need be. Returns how many were new."""
        with self.database.transaction():
            entry = self.entry(name) or self.describe(name, {})
            self._check(self.model(self.setup(entry))[0], arrivals)
            now_s = time.time()
            new = [
                each.recording.time_s
                for each in arrivals
                if recordings.add(self.database, entry.id, each, now_s, replace=replace)
            ]
            if new:
                self._rewind(entry, min(new))
        return len(new)

    @staticmethod
    def _check(model: Model, arrivals: Sequence[Arrival]) -> None:
        """What the model cannot take is refused at the door, where the sender hears of it."""
        first = arrivals[0]
        if model.network and not first.waveform:
            raise InputError(f"its model, {model.method}, needs waveforms")
        if model.network and first.waveform:
            model.network.recipe.features.check(first.waveform)

    def mark(self, name: str, event: Event, *, withdraw: bool = False) -> None:
        """Record an event, or withdraw one that was recorded by mistake."""
        if event.kind not in KINDS:
            raise InputError(f"{event.kind!r} is no event; use {', '.join(KINDS)}")
        with self.database.transaction() as connection:
            entry = assets.find(self.database, name)
            known_s = self.database.value("SELECT time_s FROM recordings WHERE asset = ? LIMIT 1", entry.id)
            if not withdraw and known_s is not None and (known_s > CALENDAR_S) != (event.time_s > CALENDAR_S):
                raise ConflictError(
                    "the event's time must be a date if the recordings have dates, and else seconds on their clock"
                )
            query = (
                "DELETE FROM events WHERE asset = ? AND time_s = ? AND kind = ?"
                if withdraw
                else "INSERT OR IGNORE INTO events VALUES (?, ?, ?)"
            )
            if connection.execute(query, (entry.id, *event)).rowcount:
                self._rewind(entry, event.time_s)


def _runnable(model: Model) -> Model:
    if model.network:
        require_nets()
    return model


def _model_of(content: bytes) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model")).write_bytes(content)
        try:
            return _runnable(load(path))
        except ModelFileError as error:
            raise ModelFileError(str(error).replace(str(path), "the model")) from None
