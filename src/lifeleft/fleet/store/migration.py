"""From store format 1. The old file is untouched until one last transaction, so a kill at any point loses nothing."""

import json
import time
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from lifeleft import progress
from lifeleft.data.quantities import indicator_of
from lifeleft.data.signals import Waveform
from lifeleft.errors import InputError, StoreError
from lifeleft.fleet import names
from lifeleft.fleet.setups import Setup
from lifeleft.fleet.store import raw, readings, schema
from lifeleft.fleet.store.database import File, open_raw
from lifeleft.fleet.wording import with_settings_named

_OLD_TABLES = ("assets", "recordings", "events", "models", "outbox", "standings", "files")
_CONDITIONS = ("rpm", "load_n", "temperature_c", "meter_s")
_COPIED_AT_ONCE = 256
_ACTION_OF_STATE = {"critical": "replace", "degrading": "plan_replacement"}


def from_format_1(folder: Path) -> None:
    progress.announce(f"Moving {folder} to store format {schema.FORMAT}. It is safe to interrupt this.")
    with closing(File(folder / schema.FILE_NAME)) as file:
        file.make_durable()
        with closing(open_raw(folder)) as raw_file:
            _copy_waveforms(file, raw_file)
        with file.transaction():
            for table in ("waveforms", "forecasts", "checkpoints"):
                file.rows(f"DROP TABLE {table}")
            for table in _OLD_TABLES:
                file.rows(f"ALTER TABLE {table} RENAME TO old_{table}")
            for statement in schema.STATEMENTS:
                file.rows(statement)
            _move_tables(file)
            for table in _OLD_TABLES:
                file.rows(f"DROP TABLE old_{table}")
        with suppress(StoreError):  # with no room for it, the free pages are used again instead
            file.rows("VACUUM")


def _copy_waveforms(file: File, raw_file: File) -> None:
    """From the first again after a kill, since the older release may have changed some meanwhile."""
    raw_file.run("DELETE FROM raw")
    last, query = 0, "SELECT id, rate_hz, channels, samples FROM waveforms WHERE id > ? ORDER BY id LIMIT ?"
    while rows := file.rows(query, last, _COPIED_AT_ONCE):
        with raw_file.transaction():
            for last, rate_hz, listed, samples in rows:
                channels = tuple(json.loads(listed))
                waveform = Waveform(np.frombuffer(samples, "<f4").reshape(len(channels), -1), rate_hz, channels)
                raw_file.run("INSERT INTO raw VALUES (?, NULL, ?)", last, raw.encode([waveform]))


def _move_tables(file: File) -> None:
    watched = {path.partition("/")[0] for (path,) in file.rows("SELECT path FROM old_files WHERE problem IS NULL")}
    old_assets = file.rows("SELECT id, name, settings FROM old_assets ORDER BY id")
    taken = {name for _, name, _ in old_assets}
    for asset, name, settings in old_assets:
        taken.add(new_name := _new_name(name, taken))
        place = name if name in watched else None
        # The older watcher copied lifeleft.toml into the settings. `inherited` has the newer one take that back out.
        found = json.dumps({"inherited": bool(place), "unitless": _move_features(file, asset, watched=bool(place))})
        kept = json.dumps(_valid_settings(file, asset, json.loads(settings)))
        file.run("INSERT INTO assets VALUES (?, ?, ?, ?, ?, ?)", asset, new_name, kept, found, place, place)
        _move_standing(file, asset)
    shared = f"asset, time_s, digest, {', '.join(_CONDITIONS)}"
    file.run(f"INSERT INTO recordings ({shared}, raw) SELECT {shared}, waveform FROM old_recordings WHERE waveform")
    file.run("UPDATE last_raw SET id = (SELECT coalesce(max(raw), 0) FROM recordings)")
    file.run("INSERT INTO events (asset, time_s, kind) SELECT asset, time_s, kind FROM old_events")
    file.run("INSERT INTO models SELECT name, content FROM old_models")
    # A receiver knows a repeated message by its number, so the numbers go on from where they were.
    file.run("INSERT INTO sqlite_sequence SELECT 'outbox', seq FROM sqlite_sequence WHERE name = 'old_outbox'")
    file.run("INSERT INTO outbox SELECT id, 'webhook', payload FROM old_outbox")


def _valid_settings(file: File, asset: int, settings: dict[str, Any]) -> dict[str, Any]:
    """One that is now refused, such as an impossible speed, goes into the journal instead of stopping the service."""
    kept = {}
    for name, value in settings.items():
        try:
            Setup.parse(json.dumps({name: value}), "{}", {})
            kept[name] = value
        except InputError as error:
            deed = time.time(), "dropped a setting", "the upgrade", with_settings_named(str(error))
            file.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?)", asset, *deed)
    return kept


def _move_standing(file: File, asset: int) -> None:
    """The old answer stays up until its recordings have been measured, and what was told of it is not told again."""
    text, state, seen_s = file.rows("SELECT answer, told_state, told_s FROM old_standings WHERE asset = ?", asset)[0]
    answer = told = None
    if text and state:
        old = json.loads(text)
        verdict = {"state": old["state"], "action": _ACTION_OF_STATE.get(old["state"], "none")}
        answer, told = json.dumps(old | verdict), json.dumps(verdict)
    received_s = file.value("SELECT max(received_s) FROM old_recordings WHERE asset = ?", asset)
    columns = "asset, received_s, seen_s, answer, told"
    file.run(f"INSERT INTO standings ({columns}) VALUES (?, ?, ?, ?, ?)", asset, received_s, seen_s, answer, told)


def _new_name(name: str, taken: set[str]) -> str:
    """Names that only looked different stay different assets, with a number to tell them apart."""
    try:
        plain = names.checked(name)
    except InputError:
        plain = "asset"
    spellings = (plain if number == 1 else f"{plain[: names.MAX_LENGTH - 10]} ({number})" for number in count(1))
    return next(each for each in spellings if each == name or each not in taken)


def _move_features(file: File, asset: int, *, watched: bool) -> bool:
    """Says whether it had any."""
    query = f"SELECT time_s, {', '.join(_CONDITIONS)}, features FROM old_recordings WHERE asset = ? AND features > ''"
    if not (rows := file.rows(f"{query} ORDER BY time_s", asset)):
        return False
    times, *conditions, texts = zip(*rows, strict=True)
    features = [json.loads(text) for text in texts]
    columns = {name: np.array(values, float) for name, values in zip(_CONDITIONS, conditions, strict=True)}
    for name in dict.fromkeys(name for row in features for name in row):
        if named := indicator_of(name):
            columns[named[0].key] = np.array([row.get(name) for row in features], float)
    readings.add(file, asset, readings.Readings(np.array(times), columns), watched=watched)
    return True
