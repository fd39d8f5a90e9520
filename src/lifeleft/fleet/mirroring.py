"""Making an asset of the store agree with what `predict` reads of it in the watched folder.

What is gone from the middle or the end of a history was deleted, and is withdrawn. What is gone from its start was
tidied away, and is kept from then on whatever happens to the folder.
"""

import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lifeleft.data.events import Event
from lifeleft.data.history import History
from lifeleft.data.signals import Source
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import DamagedFileError
from lifeleft.fleet.arrivals import Arrival, conditions_at, readings_of
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.setups import found_in_folder
from lifeleft.fleet.store import assets, raw, readings, recordings
from lifeleft.fleet.store.assets import Entry, Noted
from lifeleft.fleet.store.readings import Readings
from lifeleft.fleet.store.recordings import Capture, Origin
from lifeleft.fleet.wording import count_of, storable

_STORED_AT_ONCE, _BYTES_AT_ONCE = 64, 2**24


def mirror(
    fleet: Fleet,
    entry: Entry,
    history: History,
    events: Sequence[Event],
    postponed: Callable[[Source], bool],
    origin: Mapping[str, Any],
) -> None:
    """Files that are `postponed` are still being written, and what the store has of them stays as it is."""
    with fleet.paused(entry.id):
        origins = recordings.origins(fleet.database, entry.id)
        if history.sources and history.clock != "calendar":
            log = history.log.copy()
            log["time_s"] += _offset_s(history, origins)
            history = replace(history, log=log)
        renewed = _store_files(fleet, entry, history, origins, postponed)
        with fleet.database.transaction():
            entry = assets.numbered(fleet.database, entry.id) or entry
            _withdraw_files(fleet, entry, history, origins, renewed)
            entry = fleet.learn_units(entry, rows := readings_of(history))
            _mirror_rows(fleet, entry, rows, float(history.log["time_s"][0]))
            _mirror_events(fleet, entry, events)
            found, span = found_in_folder(history) | dict(origin), recordings.span(fleet.database, entry.id)
            if span and span[0] < history.log["time_s"][0] and np.isnan(history.asset.age_s or 0):
                # The files no longer begin with the bearing, but the store still does.
                found["asset"]["age_s"] = entry.found.get("asset", {}).get("age_s", np.nan)
            if (found_json := json.dumps(found)) != entry.found_json:
                fleet.save(entry._replace(found_json=found_json))
        fleet.mirrored_s[entry.id] = float(history.log["time_s"][0])


def paths_of(source: Source) -> Sequence[Path]:
    """Nothing for one that has been read already."""
    return getattr(source, "paths", None) or [path for path in [getattr(source, "path", None)] if path]


def _file_of(source: Source | None) -> str:
    paths = paths_of(source) if source else ()
    return storable(paths[0].name) if paths else ""


def _offset_s(history: History, origins: Sequence[Origin]) -> float:
    """Numbered files are timed from the first that is there, so once some are tidied away the rest must be put back."""
    files, times_s = [_file_of(source) for source in history.sources], history.log["time_s"].tolist()
    if not (origins and files[0]) or origins[-1].time_s > CALENDAR_S:
        return 0.0
    stored_s, present = {each.file: each.time_s for each in reversed(origins)}, set(files)
    first_absent_s = next((each.time_s for each in origins if each.file not in present), np.inf)
    for file, time_s in zip(files, times_s, strict=True):
        if file in stored_s:
            return stored_s[file] - time_s if first_absent_s < stored_s[file] else 0.0
    # No name is known. The files were renamed, or uploaded, or stored by an earlier release; or else they are new.
    digest = raw.digest_of(history.first_signals())
    if same_s := [each.time_s for each in origins if each.digest == digest]:
        return float(same_s[0] - times_s[0])
    steps_s = np.diff([each.time_s for each in origins]) if len(origins) > 1 else np.diff(times_s)
    return float(origins[-1].time_s + (steps_s.min() if steps_s.size else 1.0) - times_s[0])


def _signature(source: Source, conditions: tuple[float, ...]) -> str:
    """Changes with its files, and with anything that says how they are read."""
    if paths := paths_of(source):
        states = [(status.st_size, status.st_mtime_ns) for status in (path.stat() for path in paths)]
        content = repr((source, states)).encode(errors="backslashreplace")
    else:
        content = raw.encode(source())
    return hashlib.sha256(content + repr(conditions).encode()).hexdigest()[:16]


def _store_files(
    fleet: Fleet, entry: Entry, history: History, origins: Sequence[Origin], postponed: Callable[[Source], bool]
) -> set[bytes]:
    """Read those that are new or have changed. Returns their digests."""
    signatures, renewed = {each.time_s: each.signature for each in origins}, set()
    damaged_s = {each.time_s for each in origins if each.digest == raw.digest_of(())}
    batch: list[Capture] = []
    size = 0

    def store() -> None:
        with fleet.database.transaction():  # it may have been renamed meanwhile
            fleet.accept((assets.numbered(fleet.database, entry.id) or entry).name, Arrival(batch), watched=True)
        batch.clear()

    for row, (source, time_s) in enumerate(zip(history.sources, history.log["time_s"].tolist(), strict=False)):
        if not source or postponed(source):
            continue
        conditions = conditions_at(history, row)
        unchanged = (signature := _signature(source, conditions)) == signatures.get(time_s)
        if unchanged and time_s not in damaged_s:  # it may only have been locked, so it is tried each time
            continue
        try:
            signals, damage = source(), None
            renewed.add(raw.digest_of(signals))
        except DamagedFileError as error:
            if unchanged:
                continue
            signals, damage = (), storable(str(error))
        batch.append(Capture(time_s, signals, conditions, damage, _file_of(source), signature))
        size += sum(each.values.nbytes for each in signals)
        if len(batch) >= _STORED_AT_ONCE or size > _BYTES_AT_ONCE:
            store()
            size = 0
    if batch:
        store()
    return renewed


def _withdraw_files(
    fleet: Fleet, entry: Entry, history: History, origins: Sequence[Origin], renewed: set[bytes]
) -> None:
    times_s = history.log["time_s"].tolist()
    present_s = {time_s for time_s, source in zip(times_s, history.sources, strict=False) if source}
    files = [_file_of(source) for source in history.sources if source]
    own_files = set(files) if len(set(files)) == len(files) else set()
    withdrawn_s, tidied_s = [], []
    for each in origins:
        if each.time_s not in present_s:
            moved = each.digest in renewed or (bool(each.file) and each.file in own_files)
            if each.signature and not moved and _is_before(each.time_s, times_s[0]):
                tidied_s.append(each.time_s)
            elif each.signature or (moved and each.file in own_files):
                withdrawn_s += recordings.withdraw(fleet.database, entry.id, each.time_s, each.time_s)
    recordings.release(fleet.database, entry.id, tidied_s)
    _note_withdrawal(fleet, entry, withdrawn_s)


def _is_before(time_s: float, first_s: float) -> bool:
    """On the same kind of clock: a file that has been given a date was not tidied away."""
    return time_s < first_s and (time_s > CALENDAR_S) == (first_s > CALENDAR_S)


def _note_withdrawal(fleet: Fleet, entry: Entry, times_s: Sequence[float]) -> None:
    if times_s:
        assets.write_journal(fleet.database, entry.id, "withdrew recordings", "the watched folder", count_of(times_s))
        fleet.rewind(entry.id, times_s[0])


def _mirror_rows(fleet: Fleet, entry: Entry, rows: Readings, first_s: float) -> None:
    """Tidied rows move to where uploads are kept, which no later look at the folder touches."""
    database, held = fleet.database, readings.read(fleet.database, entry.id, watched=True)
    if not (changed_s := readings.differing(held, rows)).size:
        return
    early = held.take(
        np.array([_is_before(each, first_s) for each in held.times_s[held.times_s < first_s]]).nonzero()[0]
    )
    tidied = readings.NONE if _is_retimed(held, rows) else early
    if len(tidied.times_s) or len(rows.times_s):
        apart = readings.read(database, entry.id, watched=False)
        kept = readings.joined([apart.take(~np.isin(apart.times_s, rows.times_s)), tidied])
        if len(tidied.times_s) or len(kept.times_s) != len(apart.times_s):
            readings.replace(database, entry.id, -np.inf, np.inf, kept, watched=False)
    gone_s = np.setdiff1d(held.times_s, rows.times_s)
    if gone_s.size:
        remaining = held.take(np.isin(held.times_s, rows.times_s))
        readings.replace(database, entry.id, -np.inf, np.inf, remaining, watched=True)
    _note_withdrawal(fleet, entry, np.setdiff1d(gone_s, tidied.times_s).tolist())
    if (new_s := np.intersect1d(changed_s, rows.times_s)).size:
        fleet.accept(entry.name, Arrival(readings=rows.between(new_s[0], new_s[-1])), watched=True)


def _is_retimed(held: Readings, rows: Readings) -> bool:
    """Whether all the rows are still there under other times, as after a change of time zone."""
    count = len(held.times_s)
    if not 1 < count <= len(rows.times_s):
        return False
    return not readings.differing(held, Readings(held.times_s, rows.take(slice(count)).columns)).size


def _mirror_events(fleet: Fleet, entry: Entry, events: Sequence[Event]) -> None:
    noted = {Event(each.time_s, each.kind): each for each in assets.noted_events(fleet.database, entry.id)}
    held = {event for event, each in noted.items() if each.watched}
    # An earlier release did not keep where an event came from. Those that the file lists are the file's from now on.
    assets.withdraw_events(fleet.database, entry.id, [e for e in events if e in noted and not noted[e].recorded_s])
    changed = list(held - set(events))
    assets.withdraw_events(fleet.database, entry.id, changed)
    for event in set(events) - held:
        if assets.add_event(fleet.database, entry.id, Noted(*event, "events.csv", "", time.time(), watched=True)):
            changed.append(event)
    if changed:
        fleet.rewind(entry.id, min(each.time_s for each in changed))
