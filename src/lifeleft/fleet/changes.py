"""A fleet in a store: what users tell it, each change in one transaction."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from lifeleft.data.events import KINDS, Event
from lifeleft.data.history import CONDITIONS
from lifeleft.data.indicators import Indicator, Quantity
from lifeleft.data.options import ReadOptions
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import ConflictError, InputError, UnknownAssetError
from lifeleft.fleet import names
from lifeleft.fleet.arrivals import Arrival, Receipt
from lifeleft.fleet.models import Models
from lifeleft.fleet.setups import Setup
from lifeleft.fleet.store import assets, opening, readings, recordings, standings
from lifeleft.fleet.store.assets import Entry, Noted
from lifeleft.fleet.store.readings import Readings
from lifeleft.fleet.wording import time_in_words

# Raise these with any change to a forecast or a monitor's state, or to an indicator: stores then work them out again.
_MONITOR_REVISION, _MEASURE_REVISION = (3, version("lifeleft")), 1
_LEAST_UNTIMED_SPACING_S = 5.0  # anything quicker is a backlog being sent in a loop, not a sensor


class Fleet:
    """Forecasts follow the changes in `fleet.following`; here a change only marks from when they are due."""

    def __init__(self, folder: Path, *, model: Path | None = None, defaults: Mapping[str, Any] | None = None) -> None:
        self.defaults = dict(defaults or {})
        self._setups = lru_cache(maxsize=16_384)(lambda settings, found: Setup.parse(settings, found, self.defaults))
        self._bases = lru_cache(maxsize=1024)(self._basis)
        self.setup(None)
        self.models = Models(model)
        self.database = opening.for_serving(folder)
        self.models.attach(self.database)
        self.touched_s: dict[int, float] = {}
        """For each asset, the earliest time that has changed since its forecasts were last taken up."""
        self.mirrored_s: dict[int, float] = {}
        """For each asset that is in the watched folder now, the time from which the store mirrors its files."""
        self.settings_changes = 0
        """Counted, since files in the watched folder may then have to be read again."""
        self.half_changed: set[int] = set()
        self.review(assets.everyone(self.database))

    def setup(self, entry: Entry | None) -> Setup:
        return self._setups(entry.settings_json, entry.found_json) if entry else self._setups("{}", "{}")

    def entry(self, name: str) -> Entry | None:
        return assets.named(self.database, names.checked(name))

    def find(self, name: str) -> Entry:
        if not (entry := self.entry(name)):
            raise UnknownAssetError(f"there is no asset {name!r}")
        return entry

    def ensure(self, name: str) -> Entry:
        """Inside a transaction: the asset, created if need be."""
        if not (entry := self.entry(name)):
            self.review([entry := assets.create(self.database, names.checked(name))])
        return entry

    def save(self, entry: Entry) -> Entry:
        with self.database.transaction():
            assets.save(self.database, entry)
            self.review([entry])
        return entry

    def describe(self, name: str, settings: Mapping[str, Any], *, by: str = "") -> Entry:
        """Create the asset if need be, and change the settings given. None removes one."""
        with self.database.transaction():
            before = self.ensure(name)
            merged = {key: value for key, value in (before.settings | dict(settings)).items() if value is not None}
            if changed := {key: merged.get(key) for key in settings if merged.get(key) != before.settings.get(key)}:
                assets.write_journal(self.database, before.id, "settings", by, json.dumps(changed, ensure_ascii=False))
            entry = self.save(before._replace(settings_json=json.dumps(merged)))
        self.settings_changes += bool(changed)
        return entry

    def put_model(self, name: str, content: bytes | None) -> None:
        """Store a model file, and replay the assets that use its name. None deletes it."""
        name = names.checked(name)
        with self.models.changed(name, content):
            users = [entry for entry in assets.everyone(self.database) if self.setup(entry).model == name]
            if users and content is None:
                raise ConflictError(f"{len(users)} assets use it, such as {users[0].name!r}; give them another first")
            self.review(users)

    def _basis(self, settings_json: str, found_json: str, model: str, features: str) -> tuple[str, str]:
        """Digests of all that an answer rests on, and of all that indicators do."""
        setup = self._setups(settings_json, found_json)
        measuring = _MEASURE_REVISION, setup.asset.geometry, setup.asset.orders, setup.options.rpm
        judging = _MONITOR_REVISION, model, setup.options.load_n, setup._replace(options=ReadOptions(), silence_s=None)
        basis, measured_as = (hashlib.sha256(repr(each).encode()).hexdigest()[:16] for each in (judging, measuring))
        return basis, f"{measured_as} {features}"

    def review(self, entries: Sequence[Entry]) -> None:
        """Replay each asset for which anything has changed that its forecasts rest on."""
        with self.database.transaction():
            for entry in entries:
                known = self.models.get(self.setup(entry).model)
                basis, measured_as = self._bases(entry.settings_json, entry.found_json, known.digest, known.features)
                old_basis, old_measured_as = standings.bases(self.database, entry.id)
                if old_measured_as and old_measured_as != measured_as:
                    recordings.measure_again(self.database, entry.id)
                    if old_measured_as.partition(" ")[2] != known.features:
                        recordings.forget_features(self.database, entry.id)
                if (old_basis, old_measured_as) != (basis, measured_as):
                    self.rewind(entry.id, -np.inf, basis=basis, measured_as=measured_as)

    def rewind(self, asset: int, time_s: float, **columns: Any) -> None:
        """Inside a transaction: have its forecasts worked out again from this time on."""
        standings.rewind(self.database, asset, time_s, **columns)
        self.touched_s[asset] = min(time_s, self.touched_s.get(asset, np.inf))

    @contextmanager
    def paused(self, asset: int) -> Iterator[None]:
        """For a change that takes several transactions: nothing is forecast, or alerted, from half of it."""
        self.half_changed.add(asset)
        try:
            yield
        finally:
            self.half_changed.discard(asset)

    def accept(self, name: str, arrival: Arrival, *, watched: bool = False) -> Receipt:
        """The one way in, for HTTP, MQTT and the watched folder. Stores all or none, creating the asset if need be.

        What is `watched` takes the place of what was stored at its times. Anything else must not contradict it.
        """
        with self.database.lock:
            known = self.entry(name)
            only_raw = bool(known) and not (watched or arrival.found or len(arrival.readings.times_s))
            with self.database.transaction(redoable=only_raw):
                return self._accept(known or self.ensure(name), arrival, watched)

    def _accept(self, entry: Entry, arrival: Arrival, watched: bool) -> Receipt:
        if arrival.found and (found := entry.found | dict(arrival.found)) != entry.found:
            entry = self.save(entry._replace(found_json=json.dumps(found)))
        if watched:
            return self._store(entry, arrival, watched=True)
        self.models.check(self.setup(entry).model, arrival)
        entry = self.learn_units(entry, arrival.readings)
        span = recordings.span(self.database, entry.id)
        if span and (span[1] > CALENDAR_S) != (arrival.span[0] > CALENDAR_S):
            raise ConflictError(
                "an asset's recordings all have dates or all have elapsed times, and this one has the other kind: "
                f"it holds {time_in_words(span[0])} to {time_in_words(span[1])}. If those are wrong, withdraw them"
            )
        return (
            self._store_untimed(entry, arrival, span[1]) if span and not arrival.timed else self._store(entry, arrival)
        )

    def learn_units(self, entry: Entry, rows: Readings) -> Entry:
        """Inside a transaction. Format 1 kept no units, so its levels take those of the next rows, and their trend
        goes on unbroken.
        """
        if not (rows.columns and entry.found.get("unitless")):
            return entry
        indicators = [Indicator.from_key(key) for key in rows.columns if key not in CONDITIONS]
        keys = {each._replace(quantity=Quantity.ACCELERATION, unit="").key: each.key for each in indicators}
        readings.rename(self.database, entry.id, {old: new for old, new in keys.items() if old not in rows.columns})
        self.rewind(entry.id, -np.inf)
        return self.save(entry._replace(found_json=json.dumps(entry.found | {"unitless": False})))

    def _store_untimed(self, entry: Entry, arrival: Arrival, last_s: float) -> Receipt:
        """One that comes straight after another is more of the same recording, such as its next axis, or is refused."""
        if any(recordings.is_recent_repeat(self.database, entry.id, each) for each in arrival.captures):
            return Receipt(0, arrival.size, arrival.span[1])
        least_s = min(_LEAST_UNTIMED_SPACING_S, (self.setup(entry).options.interval_s or np.inf) / 2)
        if not 0 <= arrival.span[0] - last_s < least_s:
            return self._store(entry, arrival)
        try:
            return self._store(entry, arrival.at(last_s))
        except ConflictError:
            raise InputError(
                f"it has no time, and came within {least_s:g} s of the one before, so its arrival cannot be when it "
                'was recorded; give each its "time", or number the files and give the asset an "interval"'
            ) from None

    def _store(self, entry: Entry, arrival: Arrival, *, watched: bool = False) -> Receipt:
        database, rows = self.database, arrival.readings
        new_s = [each.time_s for each in arrival.captures if recordings.add(database, entry.id, each, replace=watched)]
        changed_s = np.array(new_s)
        if len(rows.times_s):
            if watched:
                gained_s = readings.replace(database, entry.id, *arrival.span, rows, watched=True)
            else:
                gained_s = readings.add(database, entry.id, rows)
            if gained_s.size and not np.isnan(rows.columns.get("rpm", np.nan)).all():
                recordings.measure_again(database, entry.id, gained_s[0], gained_s[-1])  # fault frequencies go by speed
            changed_s = np.union1d(changed_s, gained_s) if new_s else gained_s
        if changed_s.size:
            self.rewind(entry.id, float(changed_s[0]), received_s=time.time())
        return Receipt(len(changed_s), arrival.size - len(changed_s), arrival.span[1])

    def mark(self, name: str, event: Event, *, by: str = "", note: str = "") -> None:
        """Record an event. One that lies ahead takes effect at its time."""
        if event.kind not in KINDS:
            raise InputError(f"{event.kind!r} is no event; use {', '.join(KINDS)}")
        with self.database.transaction():
            entry = self.find(name)
            span = recordings.span(self.database, entry.id)
            if span and (span[1] > CALENDAR_S) != (event.time_s > CALENDAR_S):
                raise ConflictError(
                    "the event's time must be a date if the recordings have dates, and else seconds on their clock"
                )
            if assets.add_event(self.database, entry.id, Noted(event.time_s, event.kind, by, note, time.time())):
                self.rewind(entry.id, event.time_s)
