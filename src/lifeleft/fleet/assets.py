"""The assets, what users said of them, and their events."""

import json
import re
from typing import Any, NamedTuple

from lifeleft.data.events import Event
from lifeleft.errors import InputError, UnknownAssetError
from lifeleft.fleet.database import Database

MAX_NAME = 200
MAX_ASSETS = 100_000


class Entry(NamedTuple):
    id: int
    name: str
    settings: dict[str, Any]


def check_name(name: str) -> None:
    """Any text will do that can stand as one segment of a URL."""
    if (
        not 0 < len(name.strip()) <= len(name) <= MAX_NAME
        or name in (".", "..")
        or re.search(r"[/\\\x00-\x1f\x7f\ud800-\udfff]", name)
    ):
        raise InputError(f"a name is 1 to {MAX_NAME} characters, without slashes or control characters")


def find(database: Database, name: str) -> Entry:
    if not (rows := database.rows("SELECT id, settings FROM assets WHERE name = ?", name)):
        raise UnknownAssetError(f"there is no asset {name!r}")
    return Entry(rows[0]["id"], name, json.loads(rows[0]["settings"]))


def everyone(database: Database) -> list[Entry]:
    return [
        Entry(number, name, json.loads(settings))
        for number, name, settings in database.rows("SELECT * FROM assets ORDER BY id")
    ]


def put(database: Database, name: str, settings: dict[str, Any]) -> Entry:
    check_name(name)
    with database.transaction():
        query = "INSERT INTO assets VALUES (NULL, ?1, ?2) ON CONFLICT (name) DO UPDATE SET settings = ?2"
        database.rows(query, name, json.dumps(settings))
        if (entry := find(database, name)).id > MAX_ASSETS:
            raise InputError(f"a store holds at most {MAX_ASSETS:,} assets")
        database.rows("INSERT OR IGNORE INTO standings (asset) VALUES (?)", entry.id)
    return entry


def events(database: Database, asset: int) -> list[Event]:
    return [
        Event(*row) for row in database.rows("SELECT time_s, kind FROM events WHERE asset = ? ORDER BY time_s", asset)
    ]
