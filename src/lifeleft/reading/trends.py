"""Taking a table apart into trends: one measured thing over time, whether the table is long, wide or in blocks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lifeleft.data import units
from lifeleft.data.history import ColumnUse
from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import CONDITION_UNITS, KEYS, LEVELS, Meaning
from lifeleft.data.times import LATEST_S
from lifeleft.errors import InputError
from lifeleft.reading.clocks import Named, row_times, zone_in
from lifeleft.reading.columns import listed, replacing_guesses, use_of, with_unit
from lifeleft.reading.dates import with_repeated_hour
from lifeleft.reading.formats.cells import as_numbers, coded
from lifeleft.reading.formats.contents import Block, Column
from lifeleft.reading.keys import Keys, unnamed_key
from lifeleft.reading.names import undated
from lifeleft.reading.reshaping import with_time_column
from lifeleft.reading.sections import Section, is_measured, sections_of
from lifeleft.reading.splitting import row_groups

Rows = np.ndarray | slice

_BAD_QUALITY = r"(?i)^\s*(bad|uncertain|questionable|invalid|error|fail|comm)"
_QUALITY_FLAG = re.compile(r"(?i)(is.?)?(good|valid|(?P<bad>questionable))")
_OPC_GOOD = 192
_FIRST_ROWS = 64
_SIGNED = Meaning("ignore", "it goes below 0, as single samples do and a level cannot")
_VALUE_NAMES = re.compile(r"(?i)state|mean|avg|average|last")


class Trend(NamedTuple):
    label: str
    """Its column or tag."""
    meaning: Meaning
    times: np.ndarray
    """In order. Trends of the same rows share one array."""
    values: np.ndarray
    owner: str = ""
    """The bearing or sensor that its rows are of. `meaning.place` may say where on it."""
    path: Path | None = None
    said: Meaning | None = None
    """What its label alone says."""


@dataclass
class Table:
    """What one file or data frame holds."""

    path: Path | None
    trends: list[Trend] = field(default_factory=list)
    clock: str = "calendar"
    timezone: str | None = None
    uses: dict[str, ColumnUse] = field(default_factory=dict)
    """Of the columns and tags that are no trends."""
    notes: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    """The numeric columns and tags whose names say nothing."""


def table_of(blocks: Sequence[Block], options: ReadOptions, path: Path | None = None) -> Table:
    """Of a workbook's sheets, one that is no such table stops nothing."""
    table, errors = Table(path), []
    sheets = len({block.name for block in blocks}) > 1
    for block in blocks:
        try:
            sheet = undated(re.sub(r"(?i)^(sheet|tabelle|feuil|hoja|blad) ?\d+$", "", block.name)) if sheets else ""
            _add_block(table, block, sheet, options)
        except InputError as error:
            errors.append(error)
            table.notes.append(f"left out {block.name or 'a part'}: {error}")
    if len(errors) == len(blocks):
        raise errors[0]
    _settle_unknown(table)
    return table


def _add_block(table: Table, block: Block, sheet: str, options: ReadOptions) -> None:
    times, timing = np.empty(0), list[Column]()
    file_tag = undated(table.path.name) if table.path else ""
    for section in sections_of(with_time_column(block, table.path, options), options):
        if not times.size or section.of_kind("time"):
            times, table.clock, timing = row_times(section.columns, options)
            times = np.append(times[:-1], np.nan) if block.cut_off else times
            if np.fmax.reduce(times) > LATEST_S:
                times = np.where(times > LATEST_S, np.nan, times)
            table.timezone = zone_in(timing, options) if table.clock == "calendar" else None
        if not np.isfinite(times).any():
            raise InputError("no row has a readable time; write times like 2024-01-31 14:00")
        section, groups = _grouped(_with_value(section), times)
        for column, meaning in section.columns:
            if meaning.kind == "time" and not any(column.values is each.values for each in timing):
                meaning = Meaning("ignore", "the time is taken from elsewhere")
            table.uses[column.label] = use_of(column.label, meaning)
        wall_zone = None if zone_in(timing, ReadOptions()) else table.timezone
        measured = _measured(section, times[: len(times) - block.cut_off], table.notes)
        kinds = [meaning.kind for _, meaning in section.of_kind(*KEYS, "unit")]
        for cells, rows in groups:
            keys = Keys(list(zip(kinds, cells, strict=True)), f"{sheet} {section.place}".strip(), file_tag, options)
            rows, own_times = _in_order(times, rows, wall_zone)
            for column, own in measured if own_times.size else ():
                for unit, stamps, values in _by_unit(column, rows, own_times):
                    label, meaning, owner, said = keys.identity(column.label, own, unit)
                    if meaning.is_vibration or meaning.kind is None:
                        meaning = with_unit(meaning, block, options)
                    table.trends.append(Trend(label, meaning, stamps, values, owner, table.path, said))
    if block.cut_off:
        table.notes.append("the last row is cut off and is left out")


def _with_meaning(section: Section, column: Column, meaning: Meaning) -> Section:
    return section._replace(columns=[(c, meaning if c is column else m) for c, m in section.columns])


def _with_value(section: Section) -> Section:
    """Beside a column of tags, the one column of numbers is their value, whatever its name."""
    measured = [(column, meaning) for column, meaning in section.columns if is_measured(column, meaning)]
    values = [column for column, meaning in measured if meaning.kind == "value"]
    if len(values) > 1 and np.sum([np.isfinite(each.values) for each in values], axis=0).max() == 1:
        # A database has a column for each type of number, and fills one in each row.
        filled = values[0]._replace(values=np.fmax.reduce([each.values for each in values]))
        others = [(c, m) for c, m in section.columns if not any(c is each for each in values)]
        return section._replace(columns=[*others, (filled, Meaning("value", "by its name", filled.unit))])
    if not section.of_kind("tag") or any(meaning.is_vibration or meaning.kind == "value" for _, meaning in measured):
        return section
    plain = [c for c, _ in measured if _VALUE_NAMES.fullmatch(c.name)] or [c for c, m in measured if m.kind is None]
    if len(plain) != 1:
        return section
    return _with_meaning(section, plain[0], Meaning("value", "it is the only one", plain[0].unit))


def _grouped(section: Section, times: np.ndarray) -> tuple[Section, Sequence[tuple[tuple[str, ...], Rows]]]:
    """The rows of each set of keys, and the section with any key that had no known name."""
    keys = [column for column, _ in section.of_kind(*KEYS, "unit")]
    groups = row_groups(keys) if keys else []
    if found := unnamed_key(section.columns, times, groups[0][1] if keys else np.arange(len(times))):
        return _grouped(_with_value(_with_meaning(section, *found)), times)
    return (section, groups) if keys else (section, [((), slice(None))])


def _measured(section: Section, times: np.ndarray, notes: list[str]) -> list[Named]:
    """Its columns of numbers, without the readings that the historian marks as bad."""
    measured = [(column, meaning) for column, meaning in section.columns if is_measured(column, meaning)]
    measured = [(_finite(column), meaning) for column, meaning in measured]
    if (untimed := np.flatnonzero(np.isnan(times))).size and measured:
        lost = np.any([np.isfinite(column.values[untimed]) for column, _ in measured], axis=0).sum()
        notes += [f"{lost} rows have no readable time and are left out"] if lost else []
    notes += [
        f"{column.name} has cells such as {column.unreadable[:40]!r}, taken as missing"
        for column, meaning in measured
        if column.unreadable and meaning.kind
    ]
    for column, _ in section.of_kind("quality"):
        if (bad := _is_bad(column)).any():
            notes.append(f"{bad.sum()} rows are of bad quality by {column.name}, and are left out")
            judged = _judged_by(column, section)
            measured = [
                (c._replace(values=np.where(bad, np.nan, c.values)) if c.label in judged else c, m) for c, m in measured
            ]
    return measured


def _judged_by(quality: Column, section: Section) -> list[str]:
    """The label of the column that it is named after, or that it follows as others do theirs; else of all."""
    measured = [column for column, meaning in section.columns if is_measured(column, meaning)]
    if own := [column.label for column in measured if quality.name.startswith(column.name)]:
        return [max(own, key=len)]
    pairs = [
        (c, after) for (c, m), (after, its) in pairwise(section.columns) if its.kind == "quality" and is_measured(c, m)
    ]
    followed = [column.label for column, after in pairs if after is quality]
    return followed if followed and len(pairs) > 1 else [column.label for column in measured]


def _is_bad(quality: Column) -> np.ndarray:
    if flag := _QUALITY_FLAG.fullmatch(quality.name):
        return np.asarray((quality if quality.numeric else as_numbers(quality)).values == bool(flag["bad"]))
    if quality.numeric:  # OPC DA's code; other numbers mean other things
        return (quality.values < _OPC_GOOD) & (quality.values == _OPC_GOOD).any()
    codes, distinct = coded(quality.values)
    return distinct.str.contains(_BAD_QUALITY).to_numpy()[codes]


def _finite(column: Column) -> Column:
    infinite = np.isinf(column.values)
    return column._replace(values=np.where(infinite, np.nan, column.values)) if infinite.any() else column


def _in_order(times: np.ndarray, rows: Rows, wall_zone: str | None) -> tuple[Rows, np.ndarray]:
    """Those of the rows that have a time, and their times. `wall_zone` is that of times which name none."""
    if isinstance(rows, np.ndarray) and int(rows[-1]) - int(rows[0]) + 1 == len(rows):
        rows = slice(int(rows[0]), int(rows[-1]) + 1)  # a table sorted by tag needs no copying
    own = with_repeated_hour(times[rows], wall_zone) if wall_zone else times[rows]
    if (own[1:] >= own[:-1]).all() and np.isfinite(own[0]):
        return rows, own
    order = np.argsort(own, kind="stable")[: np.isfinite(own).sum()]
    return order + (rows.start or 0) if isinstance(rows, slice) else rows[order], own[order]


def _by_unit(column: Column, rows: Rows, times: np.ndarray) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The unit, times and values of the rows, for each unit that their cells name."""
    values = column.values[rows]
    if column.cell_units is None:
        yield "", times, values
        return
    codes, distinct = coded(column.cell_units[rows])
    for code, unit in enumerate(distinct):
        if np.isfinite(values[part := codes == code]).any():
            yield unit, times[part], values[part]


def _settle_unknown(table: Table) -> None:
    """A lone unexplained column can only be the level. The rest are left out, and so is what is not measured."""
    meanings = replacing_guesses([trend.meaning for trend in table.trends])
    meanings = [_unless_no_level(trend, meaning) for trend, meaning in zip(table.trends, meanings, strict=True)]
    unknown = list(dict.fromkeys(t.label for t, m in zip(table.trends, meanings, strict=True) if m.kind is None))
    lone = len(unknown) == 1 and not any(m.kind in (*LEVELS, "vibration") or m is _SIGNED for m in meanings)
    kept = []
    for trend, meaning in zip(table.trends, meanings, strict=True):
        if meaning.kind is None and lone:
            meaning = meaning._replace(kind="vibration", why="it is the only column that could be a level", place="")
        if meaning.is_vibration or meaning.kind in CONDITION_UNITS:
            kept.append(trend._replace(meaning=meaning))
        else:
            table.uses[trend.label] = ColumnUse(trend.label, None, meaning.why)
    for trend in kept:
        table.uses.pop(trend.label, None)
    table.trends, table.unknown = kept, [] if lone else unknown


def _unless_no_level(trend: Trend, meaning: Meaning) -> Meaning:
    """By its values. A placeholder such as -999 is one value, however often it comes."""
    if meaning.kind not in (None, "vibration") or meaning.declared or units.is_decibel(meaning.unit):
        return meaning
    below = (first := trend.values[:_FIRST_ROWS])[first < 0]
    if (
        meaning.kind is None
        and len(first) > 3
        and (np.abs(np.diff(first)) == 1).all()
        and len(set(first)) == len(first)
    ):
        return Meaning("ignore", "it counts the rows")
    if len(below) > len(first) / 5 and len(set(below)) > 1:
        return _SIGNED
    return meaning


def no_level(table: Table) -> InputError:
    """Why it gives no history."""
    if not table.unknown or any(use.why == _SIGNED.why for use in table.uses.values()):
        reasons = [f"{use.column}: {use.why}" for use in table.uses.values() if not use.taken_as]
        reasons += [f"{trend.label}: it is no level" for trend in table.trends if trend.label not in table.uses]
        return InputError(
            f"it has no vibration level ({'; '.join(list(dict.fromkeys(reasons))[:6])}). If it has, say which with "
            "--columns rms=NAME; a table of speeds or temperatures is given with --conditions"
        )
    return InputError(
        f"none of {listed(table.unknown, 12)} is named as a vibration level; say which is with "
        f'--columns "rms={table.unknown[0]}", or for many, --tags PATTERN=rms'
    )
