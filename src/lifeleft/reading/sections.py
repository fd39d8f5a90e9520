"""How a table's columns are arranged: which are numbers, which are one bearing's, and which share a time column."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import CONDITION_UNITS, KEYS, LEVELS, Meaning, as_channel, split_unit
from lifeleft.data.words import is_a_bearing
from lifeleft.reading.clocks import Named
from lifeleft.reading.columns import meanings_of
from lifeleft.reading.formats.cells import SWITCH, as_numbers
from lifeleft.reading.formats.contents import Block, Column

LOOKED_AT_ROWS = 4096


class Section(NamedTuple):
    """All of a table's columns, or one sensor's where each has a block of them."""

    columns: list[Named]
    place: str
    """What tells it from the other sections, if its own columns do not."""

    def of_kind(self, *kinds: str) -> list[Named]:
        return [(column, meaning) for column, meaning in self.columns if meaning.kind in kinds]


def sections_of(block: Block, options: ReadOptions) -> list[Section]:
    block = replace(block, columns=[_unnumbered(column, block) for column in block.columns])
    columns = [_with_numbers(*each) for each in zip(block.columns, meanings_of(block, options), strict=True)]
    parts = _side_by_side(_with_channels(columns))
    if len(parts) == 1:
        return [Section(parts[0], "")]
    repeated = bool(_measured_names(parts[0]) & _measured_names(parts[-1]))
    sections = []
    for number, part in enumerate(parts, 1):
        keyed = any(meaning.kind in KEYS for _, meaning in part)
        placed = any(meaning.place for column, meaning in part if is_measured(column, meaning))
        place = "" if keyed or placed else _place_of_time(part) or (f"block {number}" if repeated else "")
        sections.append(Section(part, place))
    return sections


def _unnumbered(column: Column, block: Block) -> Column:
    """pandas saves the second "rms" of a table as "rms.1"."""
    match = re.fullmatch(r"(.*\D)\.\d+", column.name)
    name, unit = split_unit(match[1]) if match else ("", "")
    if name and any(other.name == name for other in block.columns):
        return column._replace(name=name, unit=column.unit or unit)
    return column


def is_measured(column: Column, meaning: Meaning) -> bool:
    return column.numeric and (meaning.is_vibration or meaning.kind in (None, "value", *CONDITION_UNITS))


def _measured_names(columns: list[Named]) -> set[str]:
    return {column.name for column, meaning in columns if is_measured(column, meaning)}


def _place_of_time(columns: list[Named]) -> str:
    """As in "P101 time"."""
    return next((meaning.place for _, meaning in columns if meaning.kind == "time" and not meaning.weak), "")


def _with_numbers(column: Column, meaning: Meaning) -> Named:
    """A column of ON and OFF is numbers too, and a "status" of Good and Bad is the historian's verdict on its row."""
    if column.numeric or not (meaning.is_vibration or meaning.kind in ("value", *CONDITION_UNITS)):
        return column, meaning
    words = set(
        column.values.head(LOOKED_AT_ROWS).cast(pl.String).drop_nulls().str.strip_chars().str.to_lowercase().unique()
    )
    if words & {"good", "bad"} and (meaning.kind == "running" or re.search(r"(?i)(quality|status)$", column.name)):
        return column, Meaning("quality", "it says Good or Bad")
    numbers = as_numbers(column)
    if not np.isfinite(numbers.values).any():
        return column, meaning if meaning.kind == "value" else Meaning(None, "it is text")
    says_running = meaning.kind == "running" and words & (SWITCH.keys() - {"true", "false", "yes", "no"})
    return numbers, meaning._replace(weak=False) if says_running else meaning


def _with_channels(columns: list[Named]) -> list[Named]:
    """Columns are one bearing's, unless their names tell several apart, as P101_RMS and P102_RMS do."""
    guessed = [meaning for _, meaning in columns if meaning.is_vibration and not meaning.declared]
    levels = [meaning for _, meaning in columns if meaning.kind in (*LEVELS, "vibration")]
    places = {meaning.place for meaning in guessed}
    things = {(each.place, each.quantity, each.kind, each.direction) for each in levels}
    alike_in_two_places = len({thing[1:] for thing in things}) < len(things)
    unplaced = any(not each.place and not each.weak for each in levels)
    named = sum(map(is_a_bearing, places | {each.place for each in levels}))
    one_bearing = named < 2 and (unplaced or (len(places) > 1 and not alike_in_two_places))

    # A bare number is a channel's, unless it has directions or a temperature of its own, as a route's points do.
    points = {m.place for c, m in columns if m.kind in CONDITION_UNITS or (m.is_vibration and m.direction)}
    points = points if len(points & places) > 1 else set()

    def is_channel(meaning: Meaning) -> bool:
        numbered = re.fullmatch(r"\d", meaning.place) and meaning.place not in points
        return meaning.is_vibration and not meaning.machine and bool(one_bearing or numbered)

    return [(column, as_channel(meaning) if is_channel(meaning) else meaning) for column, meaning in columns]


def _side_by_side(columns: list[Named]) -> list[list[Named]]:
    """A sensor's block of columns begins where a time, a key or a name comes again after something measured."""
    parts: list[list[Named]] = [[]]
    heads: set[str | None] = set()
    measured: set[str] = set()
    for column, meaning in columns:
        is_head = meaning.kind == "time" or meaning.kind in KEYS
        if measured and (meaning.kind in heads if is_head else column.label in measured):
            parts.append([])
            measured = set()
        parts[-1].append((column, meaning))
        if is_head:
            heads.add(meaning.kind)
        elif is_measured(column, meaning):
            measured.add(column.label)
    # What follows a second time column, such as when a row was uploaded, is no block unless it is like the first.
    blocks, first_names = parts[:1], {column.name for column, _ in parts[0]}
    for part in parts[1:]:
        like_first = any(column.name in first_names for column, _ in part) or (
            _place_of_time(part) and _place_of_time(parts[0])
        )
        if like_first and _measured_names(part):
            blocks.append(part)
        else:
            blocks[-1] += part
    return blocks
