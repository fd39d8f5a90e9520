"""Telling what a file's columns are, and choosing among them."""

from collections.abc import Sequence
from typing import TypeVar

from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import NAMES, quantity_of
from lifeleft.errors import InputError
from lifeleft.reading.formats.contents import Column
from lifeleft.reading.formats.layout import kind_of

Item = TypeVar("Item")


def kinds_of(columns: Sequence[Column], options: ReadOptions) -> list[str | None]:
    """The quantity in each column: as --columns declares it, else by its name, else time if it holds dates."""
    declared = {}
    for pair in options.columns or ():
        quantity, _, name = (part.strip().lower() for part in pair.partition("="))
        kind = quantity if quantity in NAMES else quantity_of(quantity).kind
        if kind not in NAMES:
            raise InputError(f"--columns {pair}: the quantities are {', '.join(NAMES)}")
        declared[name] = kind
    kinds = []
    for column in columns:
        kind = declared.get(column.name.lower()) or quantity_of(column.name).kind
        if not column.numeric and kind in (None, "index", "other"):
            first = column.values.drop_nulls().head(1).to_list()
            kind = "time" if first and kind_of(first[0]) == "date" else "other"
        kinds.append(kind)
    return kinds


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
