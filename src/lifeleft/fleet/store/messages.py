"""Alerts that wait to be delivered, and the list of what could not be taken in or sent out."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lifeleft.fleet.store.database import Database
from lifeleft.fleet.wording import storable

_MOST_LISTED = 200  # for each source that never takes a problem back


class Problem(NamedTuple):
    source: str
    """`folder`, `mqtt` or `alerts`."""
    subject: str
    cause: str
    time_s: float


def post(database: Database, channel: str, payload: Mapping[str, Any]) -> None:
    database.run("INSERT INTO outbox (channel, payload) VALUES (?, ?)", channel, json.dumps(payload))


def waiting(database: Database, channel: str, most: int) -> list[dict[str, Any]]:
    """The oldest first, each with its `id`."""
    rows = database.committed.rows(
        "SELECT id, payload FROM outbox WHERE channel = ? ORDER BY id LIMIT ?", channel, most
    )
    return [{"id": number, **json.loads(payload)} for number, payload in rows]


def count_waiting(database: Database, channels: Sequence[str]) -> int:
    query = "SELECT count(*) FROM outbox WHERE channel IN (SELECT value FROM json_each(?))"
    return int(database.committed.value(query, json.dumps(channels)))


def remove(database: Database, number: int) -> None:
    database.run("DELETE FROM outbox WHERE id = ?", number)


def problems(database: Database) -> list[Problem]:
    """The newest first."""
    return [Problem._make(row) for row in database.committed.rows("SELECT * FROM problems ORDER BY time_s DESC")]


def count_problems(database: Database) -> int:
    return int(database.committed.value("SELECT count(*) FROM problems"))


def list_problem(database: Database, source: str, subject: str, cause: str) -> None:
    with database.transaction():
        values = source, storable(subject), storable(cause), time.time()
        database.run("INSERT OR REPLACE INTO problems VALUES (?, ?, ?, ?)", *values)
        newest = "SELECT subject FROM problems WHERE source = ?1 ORDER BY time_s DESC LIMIT ?2"
        database.run(f"DELETE FROM problems WHERE source = ?1 AND subject NOT IN ({newest})", source, _MOST_LISTED)


def set_problems(database: Database, source: str, causes: Mapping[str, str]) -> None:
    """Make these the source's whole list. One that was there already keeps its time."""
    wanted = {(source, storable(subject), storable(cause)) for subject, cause in causes.items()}
    listed = set(database.rows("SELECT source, subject, cause FROM problems WHERE source = ?", source))
    if wanted != listed:
        with database.transaction():
            database.run_for_each(
                "DELETE FROM problems WHERE source = ? AND subject = ? AND cause = ?", listed - wanted
            )
            new = [(*each, time.time()) for each in wanted - listed]
            database.run_for_each("INSERT OR REPLACE INTO problems VALUES (?, ?, ?, ?)", new)


def unlist_problem(database: Database, source: str, subject: str) -> None:
    database.run("DELETE FROM problems WHERE source = ? AND subject = ?", source, subject)
