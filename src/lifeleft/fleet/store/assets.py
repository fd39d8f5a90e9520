"""The assets, what users said of them and did to them, and the models."""

import json
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from lifeleft.data.events import Event
from lifeleft.errors import ConflictError, InputError
from lifeleft.fleet.store.database import Database

MAX_ASSETS = 100_000
DEFAULT_MODEL = "default model"
"""The fact that holds the file given to `serve --model`, for backups."""
_OWNED_TABLES = ("recordings", "readings", "events", "journal", "standings", "checkpoints")


class Entry(NamedTuple):
    id: int
    name: str
    settings_json: str
    found_json: str
    place: str | None
    """Its name in the watched folder, if it came from there."""
    folder: str | None
    """The subfolder that it is read from."""

    @property
    def settings(self) -> dict[str, Any]:
        """What users have set."""
        return dict(json.loads(self.settings_json))

    @property
    def found(self) -> dict[str, Any]:
        """What its files say."""
        return dict(json.loads(self.found_json))


class Noted(NamedTuple):
    """An event, with who recorded it."""

    time_s: float
    kind: str
    by: str = ""
    note: str = ""
    recorded_s: float | None = None
    watched: bool = False
    """Whether it comes from an events file in the watched folder."""


class Deed(NamedTuple):
    """Something that a person did to an asset."""

    time_s: float
    what: str
    by: str
    note: str


def named(database: Database, name: str) -> Entry | None:
    return next(map(Entry._make, database.rows("SELECT * FROM assets WHERE name = ?", name)), None)


def numbered(database: Database, asset: int) -> Entry | None:
    return next(map(Entry._make, database.rows("SELECT * FROM assets WHERE id = ?", asset)), None)


def placed(database: Database, place: str) -> Entry | None:
    return next(map(Entry._make, database.rows("SELECT * FROM assets WHERE place = ?", place)), None)


def everyone(database: Database) -> list[Entry]:
    listed = database.value("SELECT json_group_array(json_array(id, name, settings, found, place, folder)) FROM assets")
    return sorted(map(Entry._make, json.loads(listed)))


def create(database: Database, name: str) -> Entry:
    asset = database.value("INSERT INTO assets (name) VALUES (?) RETURNING id", name)
    if asset > MAX_ASSETS and database.value("SELECT count(*) FROM assets") > MAX_ASSETS:
        raise InputError(f"a store holds at most {MAX_ASSETS:,} assets")
    database.run("INSERT INTO standings (asset) VALUES (?)", asset)
    database.touch(asset)
    return Entry(asset, name, "{}", "{}", None, None)


def save(database: Database, entry: Entry) -> None:
    if (other := named(database, entry.name)) and other.id != entry.id:
        raise ConflictError(f"there is an asset {entry.name!r} already; choose another name")
    database.run(
        "UPDATE assets SET name = ?2, settings = ?3, found = ?4, place = ?5, folder = ?6 WHERE id = ?1", *entry
    )
    database.touch(entry.id)


def delete(database: Database, asset: int) -> None:
    for table in _OWNED_TABLES:
        database.run(f"DELETE FROM {table} WHERE asset = ?", asset)
    database.run("DELETE FROM assets WHERE id = ?", asset)
    database.touch(asset)


def noted_events(database: Database, asset: int) -> list[Noted]:
    query = "SELECT time_s, kind, who, note, recorded_s, watched FROM events WHERE asset = ? ORDER BY time_s"
    return [Noted._make((*row[:-1], bool(row[-1]))) for row in database.rows(query, asset)]


def events(database: Database, asset: int) -> list[Event]:
    return [Event(each.time_s, each.kind) for each in noted_events(database, asset)]


def add_event(database: Database, asset: int, noted: Noted) -> bool:
    columns = "asset, time_s, kind, who, note, recorded_s, watched"
    return bool(database.run(f"INSERT OR IGNORE INTO events ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", asset, *noted))


def withdraw_events(database: Database, asset: int, withdrawn: Sequence[Event]) -> None:
    statement = "DELETE FROM events WHERE asset = ? AND time_s = ? AND kind = ?"
    database.run_for_each(statement, [(asset, each.time_s, each.kind) for each in withdrawn])


def journal(database: Database, asset: int) -> list[Deed]:
    query = "SELECT time_s, what, who, note FROM journal WHERE asset = ? ORDER BY rowid"
    return [Deed._make(row) for row in database.rows(query, asset)]


def write_journal(database: Database, asset: int, what: str, by: str, note: str = "") -> None:
    database.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?)", asset, time.time(), what, by, note)


def model_names(database: Database) -> list[str]:
    return [name for (name,) in database.rows("SELECT name FROM models ORDER BY name")]


def model_file(database: Database, name: str) -> bytes | None:
    return database.value("SELECT content FROM models WHERE name = ?", name)


def put_model(database: Database, name: str, content: bytes | None) -> None:
    """None deletes it."""
    database.run("DELETE FROM models WHERE name = ?", name)
    if content is not None:
        database.run("INSERT INTO models VALUES (?, ?)", name, content)


def fact(database: Database, name: str) -> Any:
    return database.value("SELECT value FROM facts WHERE name = ?", name)


def put_fact(database: Database, name: str, value: bytes | str) -> None:
    if fact(database, name) != value:
        database.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value)


def read_from(database: Database, folder: str) -> list[Entry]:
    """The assets whose files lay in a subfolder of the watched one."""
    return [Entry._make(row) for row in database.rows("SELECT * FROM assets WHERE folder = ?", folder)]
