"""Finding, sorting and exporting standings."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import polars as pl

from lifeleft.data.times import CALENDAR_S, stamp
from lifeleft.fleet import names
from lifeleft.fleet.board import Standing
from lifeleft.reading.series import natural_key

Order = Literal["urgency", "name", "machine", "health", "time_left", "received"]

_KEYS: dict[Order, Callable[[Standing], Any]] = {
    "urgency": lambda each: each.urgency,
    "name": lambda each: natural_key(each.answer.name),
    "machine": lambda each: each.machine and natural_key(each.machine),
    "health": lambda each: each.answer.health,
    "time_left": lambda each: each.answer.rul_s_p50,
    "received": lambda each: each.received_s,
}


def select(
    ranked: Sequence[Standing],
    *,
    find: str = "",
    states: Sequence[str] = (),
    actions: Sequence[str] = (),
    machine: str | None = None,
    needs_action: bool = False,
    sort: Order = "urgency",
    descending: bool = False,
    grouped: bool = False,
) -> list[Standing]:
    """Some of `Board.standings()`, in an order in which what is unknown comes last.

    Each word of `find` must be in the name or the machine's. `grouped` brings a machine's bearings up to its first.
    """
    words = names.plain(find).casefold().split()
    chosen = [
        each
        for each in ranked
        if (not states or each.answer.state in states)
        and (not actions or each.answer.action in actions)
        and (machine is None or each.machine == machine)
        and (not needs_action or each.needs_action)
        and all(word in f"{each.answer.name} {each.machine or ''}".casefold() for word in words)
    ]
    if sort != "urgency" or descending:
        keyed = [(_KEYS[sort](each), each) for each in chosen]
        known = sorted((pair for pair in keyed if pair[0] is not None), key=lambda pair: pair[0], reverse=descending)
        chosen = [each for _, each in known] + [each for key, each in keyed if key is None]
    if grouped:
        groups: dict[str | int, list[Standing]] = {}
        for number, each in enumerate(chosen):
            groups.setdefault(each.machine or number, []).append(each)
        chosen = [each for group in groups.values() for each in group]
    return chosen


def table_of(standings: Sequence[Standing]) -> pl.DataFrame:
    """A row for each, with one value in each cell."""
    rows = [_flat(each) for each in standings]
    return pl.DataFrame(rows, infer_schema_length=None) if rows else pl.DataFrame(schema={"name": pl.String})


def _flat(standing: Standing) -> dict[str, Any]:
    answer = standing.answer
    row = dict.fromkeys(("name", "machine", "action", "state", "sentence")) | standing.to_dict()
    for name in ("settings", "acknowledged", "shelved", "received_s"):
        del row[name]
    row |= {
        "time": _date(answer.time_s),
        "onset_time": _date(answer.onset_time_s),
        "received": _date(standing.received_s),
        "acknowledged_by": standing.acknowledged and (standing.acknowledged.by or "someone"),
        "shelved_until": standing.shelved and _date(standing.shelved.until_s),
    }
    return {name: "; ".join(value) if isinstance(value, list) else value for name, value in row.items()}


def _date(time_s: float | None) -> str | None:
    return f"{stamp(time_s).replace(' ', 'T')}Z" if time_s and time_s > CALENDAR_S else None
