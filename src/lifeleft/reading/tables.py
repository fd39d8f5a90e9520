"""Tables of levels as histories, and tables of operating conditions joined to them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from lifeleft.data import units
from lifeleft.data.history import ColumnUse, History
from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import split_unit
from lifeleft.data.words import place_key
from lifeleft.errors import InputError, about
from lifeleft.reading import formats
from lifeleft.reading.bearings import Assembly
from lifeleft.reading.columns import listed
from lifeleft.reading.formats.contents import Block
from lifeleft.reading.joining import latest_before
from lifeleft.reading.owners import Bearing, bearings_in
from lifeleft.reading.trends import Table, no_level, table_of

_SILENT_SPACINGS = 10
_SILENT_AT_LEAST_S = 86400


def table_histories(block: Block, name: str, options: ReadOptions) -> list[History]:
    """Those of a table that is already in memory."""
    found = [history for _, history in histories_in([table_of([block], options)], options)]
    return [replace(history, name=name + (history.name if len(found) > 1 else "")) for history in found]


def histories_in(tables: Sequence[Table], options: ReadOptions) -> list[tuple[list[Path], History]]:
    """A history for each bearing, named "" or ":PLACE", and the files that its vibration is from."""
    by_path = {table.path: table for table in tables}
    ends_s = {table.path: max((trend.times[-1] for trend in table.trends), default=0) for table in tables}
    found, used = [], set()
    for bearing in bearings_in(tables):
        own = [by_path[path] for path in dict.fromkeys(trend.path for trend in bearing.vibration)]
        assembly = Assembly(bearing, options)
        with about(own[0].path or "the frame"):
            history = assembly.history(own[0].clock, own[0].timezone)
        if history:
            used |= {(path, label) for path in history.files or [None] for label in assembly.uses}
            silence = _silence(history, max(ends_s[table.path] for table in own))
            found.append((own, replace(history, notes=history.notes + silence) if silence else history))
        else:
            own[0].notes += assembly.notes
            own[0].uses |= assembly.uses
    if not found:
        with about(tables[0].path or "the frame"):
            if options.channels and (
                names := [t.meaning.direction or t.label for t in tables[0].trends if t.meaning.is_vibration]
            ):
                raise InputError(f"there is no channel {options.channels[0]}; --channels takes {listed(names)}")
            raise no_level(tables[0])
    for table in tables:
        for trend in (each for each in table.trends if (table.path, each.label) not in used):
            table.uses.setdefault(trend.label, ColumnUse(trend.label, None, "it is of no bearing that has a level"))
    return _with_remarks(found, tables, options)


def _silence(history: History, end_s: float) -> tuple[str, ...]:
    """A sensor that died leaves no rows in a long table, so nothing else would show it."""
    times = history.log["time_s"]
    silent_s = end_s - times[-1]
    if len(times) < 2 or silent_s <= _SILENT_AT_LEAST_S or silent_s <= _SILENT_SPACINGS * np.diff(times[-64:]).mean():
        return ()
    return (f"its last reading is {units.spoken(silent_s)} before the end of the table",)


def _with_remarks(
    found: list[tuple[list[Table], History]], tables: Sequence[Table], options: ReadOptions
) -> list[tuple[list[Path], History]]:
    """What is said of a whole table goes with the first of its histories, and what gave none with the very first."""
    pending, finished = {table.path: table for table in tables}, []
    giving = {path for own, history in found for path in (*history.files, *(table.path for table in own))}
    labels = {label for table in tables for label in (*table.uses, *(trend.label for trend in table.trends))}
    names = {split_unit(label)[0].lower() for label in labels} if options.columns else set()
    declared = (pair.partition("=")[2].strip() for pair in options.columns or ())
    absent = [name for name in declared if split_unit(name)[0].lower() not in names]
    first_notes = [f"skipped {table.path}: {no_level(table)}" for table in tables if table.path not in giving]
    if absent and not options.conditions:
        first_notes.append(f"--columns names {listed(absent)}, but there is no such column")
    for own, history in found:
        told = [pending.pop(table.path) for table in own if table.path in pending]
        uses = {use.column: use for use in (*(u for t in told for u in t.uses.values()), *history.columns)}
        notes = (*(note for table in told for note in table.notes), *history.notes, *first_notes)
        if told or first_notes:
            history = replace(history, notes=tuple(dict.fromkeys(notes)), columns=tuple(uses.values()))
        finished.append(([table.path for table in own if table.path], history))
        first_notes = []
    return finished


def with_conditions(history: History, options: ReadOptions, name: str = "") -> History:
    """Give each recording the latest row of the --conditions table at or before its time.

    A table of several machines gives it the rows and columns that its `name` names.
    """
    if not options.conditions:
        return history
    with about(options.conditions):
        try:
            table = conditions_table(options.conditions, options.conditions.stat().st_mtime_ns, options)
        except OSError as error:
            raise InputError(f"it cannot be opened ({error.strerror})") from None
        trends = [trend for trend in table.trends if not trend.meaning.is_vibration]
        if not trends:
            raise InputError("no column is named rpm, load, temperature, hour meter or running")
        if (table.clock == "calendar") != (history.clock == "calendar"):
            raise InputError(f"it and {name or history.name} must both have dates, or both have elapsed times")
        words = set(place_key(f"{name or history.name}, {history.machine or options.machine or ''}"))
        owners = {trend.owner for trend in trends}
        rows = [trend for trend in trends if len(owners) == 1 or words.issuperset(place_key(trend.owner))]
        fits = [(len(words.intersection(place_key(trend.meaning.place))), trend) for trend in rows]
        assembly = Assembly(Bearing((), name, conditions=fits), options)
        readings = assembly.readings()
    log = history.log.copy()
    for kind, (times, values) in readings.items():
        log[kind] = latest_before(times, values, log["time_s"])
    notes = assembly.notes if rows else [f"{options.conditions.name} has no rows for it"]
    return replace(history, log=log, notes=(*history.notes, *notes), files=(*history.files, options.conditions))


@lru_cache(maxsize=2)
def conditions_table(path: Path, modified_ns: int, options: ReadOptions) -> Table:
    """Kept, since it serves each bearing in turn."""
    return table_of(formats.load(path, options), options, path)
