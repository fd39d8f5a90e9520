"""Telling what a file's columns and tags hold. What the user declares replaces the guess."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np

from lifeleft.data import units
from lifeleft.data.history import ColumnUse
from lifeleft.data.indicators import Quantity
from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import CONDITION_UNITS, KEYS, NAMES, Meaning, as_channel, meaning_of
from lifeleft.data.words import is_a_bearing
from lifeleft.errors import InputError
from lifeleft.reading.formats.contents import Block, Column
from lifeleft.reading.formats.layout import kind_of

Item = TypeVar("Item")

BY_COLUMNS, BY_TAGS = "declared in columns", "declared in tags"
_STAMP = re.compile(r"\S+[ T]\d\d?:\d\d")  # no tag is, though a row of names may begin with "Tag"
MOST_STEADY = {Quantity.ACCELERATION: 50.0, Quantity.VELOCITY: 200.0}
"""In g and mm/s RMS. No machine begins its life above these: ISO 20816-3 has it stopped at 11 mm/s."""


def meanings_of(block: Block, options: ReadOptions) -> list[Meaning]:
    """What each column holds: as declared, else by its unit, its name and its cells."""
    found = []
    for column in block.columns:
        meaning = named(column.name, column.unit, options)
        by_pattern = meaning.why == BY_TAGS and meaning.is_vibration and not column.numeric  # "*" matches dates too
        found.append(meaning if meaning.declared and not by_pattern else _by_cells(column, meaning))
    return replacing_guesses(found)


def _by_cells(column: Column, meaning: Meaning) -> Meaning:
    if meaning.kind == "unit" and (column.numeric or any(map(is_a_bearing, map(str, column.values[:1])))):
        meaning = Meaning("sensor", "it names machines, not units of measure")
    if column.numeric:
        counts = meaning.kind in (*KEYS, "recording", "rate")
        if counts and (column.stacked or (np.nan_to_num(column.values[:256]) % 1).any()):
            # A "sensor" or an "FS" of fractions is a signal.
            steady = meaning.kind == "rate" and not column.stacked and np.nanmin(column.values) > 1
            return meaning if steady else Meaning(None, "its name says nothing that is known", column.unit)
        return meaning
    first = column.values[0] if len(column.values) else None
    first = first if first is not None else next(iter(column.values.drop_nulls().head(1)), "")
    if meaning.kind == "time":
        return meaning
    if column.values.dtype.is_temporal() or (is_date(first) and (meaning.kind not in KEYS or _STAMP.match(first))):
        return Meaning("time", "it holds dates", place=meaning.place, weak=True)
    return meaning


def is_date(cell: str) -> bool:
    """The tag 10-PT-101 has the shape of one too."""
    return kind_of(cell.strip()) == "date" and bool(re.search(r"\d:\d\d|^[\d\W]+$|(19|20)\d\d|\d-[A-Z][a-z]{2}-", cell))


def replacing_guesses(meanings: list[Meaning]) -> list[Meaning]:
    """A column that --columns names as the RMS, or as the time, is the only one."""
    given = [each for each in meanings if each.why == BY_COLUMNS and (each.is_vibration or each.kind == "time")]

    def is_replaced(guess: Meaning) -> bool:
        return not guess.declared and any(
            _statistic(each) == _statistic(guess)
            and (None in (each.quantity, guess.quantity) or each.quantity == guess.quantity)
            for each in given
        )

    return [Meaning("ignore", "another column is declared as that") if is_replaced(m) else m for m in meanings]


def _statistic(meaning: Meaning) -> str | None:
    return "rms" if meaning.kind == "vibration" else meaning.kind


def named(label: str, unit: str, options: ReadOptions) -> Meaning:
    """What a column's name or a tag means."""
    guess = meaning_of(label, unit)
    if not (options.columns or options.tags):
        return guess
    return _declared(label, unit, options.columns or (), options.tags or ()) or guess


@lru_cache(maxsize=8192)
def _declared(label: str, unit: str, columns: tuple[str, ...], tags: tuple[str, ...]) -> Meaning | None:
    guess = meaning_of(label, unit)
    spellings = (f"{label} ({unit})".lower(), f"{label} [{unit}]".lower(), label.lower())
    pairs = [[part.strip() for part in pair.partition("=")[::2]] for pair in columns]
    for name, column in pairs:
        meaning = _declaration(name, "columns")
        if column.lower() in spellings:
            alone = meaning.is_vibration and sum(other == name for other, _ in pairs) == 1
            place = "" if alone else guess.place or ("" if guess.direction or not meaning.is_vibration else label)
            return _over(meaning._replace(why=BY_COLUMNS), guess._replace(place=place))
    exact, patterns = _patterns(tags)
    if name := next((exact[each] for each in spellings if each in exact), ""):
        return _over(_declaration(name, "tags"), guess)
    if guess.kind in ("time", "index", *KEYS, "value", "unit", "quality"):  # patterns are for what is measured
        return None
    for pattern, name in patterns:
        if match := pattern.fullmatch(label):
            return _by_pattern(match, name, guess, unit)
    return None


@lru_cache(maxsize=16)
def _patterns(tags: tuple[str, ...]) -> tuple[dict[str, str], list[tuple[re.Pattern[str], str]]]:
    """The whole names, and then the patterns in their order."""
    exact, patterns = {}, []
    for pattern, _, name in (map(str.strip, pair.rpartition("=")) for pair in tags):
        parts = re.split(r"(\*+|\{\w+\})", pattern)
        if len(parts) == 1:
            exact[pattern.lower()] = name
            continue
        parts[::2] = map(re.escape, parts[::2])
        parts[1::2] = [".*?" if part[0] == "*" else f"(?P<{part[1:-1]}>.+?)" for part in parts[1::2]]
        patterns.append((re.compile("".join(parts), re.IGNORECASE), name))
    return exact, patterns


def _by_pattern(match: re.Match[str], name: str, guess: Meaning, unit: str) -> Meaning:
    """With no name given, the pattern says only where, and the rest of the tag says what."""
    parts, rest = match.groupdict(), match.string
    for part in sorted(parts, key=match.start, reverse=True):
        rest = f"{rest[: match.start(part)]} {rest[match.end(part) :]}"
    guess = meaning_of(rest, unit) if parts else guess
    meaning = _over(_declaration(name, "tags"), guess) if name else guess._replace(why=BY_TAGS, declared=True)
    place = "_".join(parts[key] for key in ("machine", "bearing") if key in parts)
    return meaning._replace(
        place=place or meaning.place,
        machine=parts.get("machine", ""),
        direction=parts.get("direction", meaning.direction).lower(),
    )


@lru_cache(maxsize=1024)
def _declaration(name: str, option: str) -> Meaning:
    """Such as "rms", "velocity_rms (in/s)" or "P101_DE: x kurtosis"."""
    place, _, rest = name.rpartition(": ")
    meaning = meaning_of(rest)
    if meaning.kind is None or (meaning.kind in ("ignore", "index") and rest.lower() != meaning.kind):
        raise InputError(f"--{option}: {name!r} is no quantity; use {', '.join(NAMES)}")
    meaning = as_channel(meaning)._replace(place=place) if place else meaning
    return meaning._replace(why=BY_TAGS, declared=True)


def _over(declared: Meaning, guess: Meaning) -> Meaning:
    """The guess fills in only what the declaration leaves open and does not contradict."""
    if declared.is_vibration:
        fits = units.may_be_vibration(guess.unit) and declared.quantity in (None, Quantity.ENVELOPE, guess.quantity)
    else:
        fits = declared.kind not in CONDITION_UNITS or units.converts(declared.kind, guess.unit)
    return declared._replace(
        unit=declared.unit or (guess.unit if fits else ""),
        quantity=declared.quantity or (guess.quantity if declared.is_vibration else None),
        place=declared.place or guess.place,
        direction=declared.direction or guess.direction,
    )


def with_unit(meaning: Meaning, block: Block, options: ReadOptions) -> Meaning:
    """A signal in the unit that --unit declares, or else in its own or the file's.

    --unit does not turn a velocity into an acceleration, or the reverse, unless --channels names the column too.
    """
    if meaning.declared and meaning.unit and units.quantity_in(meaning.unit) and not options.unit:
        return meaning
    for unit, overrules in ((options.unit, True), (block.unit, False)):
        if not unit or (meaning.unit and not overrules) or units.is_decibel(meaning.unit):
            continue
        measured = units.quantity_in(unit)
        quantity = measured[0] if measured else meaning.quantity
        if meaning.quantity == Quantity.ENVELOPE and quantity != Quantity.VELOCITY:
            return meaning._replace(unit=unit)
        if meaning.quantity in (None, quantity) or (overrules and options.channels):
            if power := units.power_of(meaning.unit):
                unit = f"({unit})²" + "/Hz" * power[1]
            return meaning._replace(unit=unit, quantity=quantity)
    return meaning


def use_of(label: str, meaning: Meaning) -> ColumnUse:
    return ColumnUse(label, None if meaning.kind in (None, "ignore") else meaning.as_name(), meaning.why)


def choose(items: Sequence[Item], names: Sequence[str], wanted: Sequence[str] | None) -> list[Item]:
    """The items that --channels asks for, by number from 1 or by name in any case."""
    if not wanted:
        return list(items)
    by_key = {name.lower(): item for name, item in zip(names, items, strict=True)}
    by_key |= {str(number + 1): item for number, item in enumerate(items)}
    for key in wanted:
        if key.lower() not in by_key:
            raise InputError(f"there is no channel {key}; --channels takes 1 to {len(items)}, or {', '.join(names)}")
    return [by_key[key.lower()] for key in wanted]


def listed(names: Sequence[str], most: int = 6) -> str:
    """For a message."""
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
