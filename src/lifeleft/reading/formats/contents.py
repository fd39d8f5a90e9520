"""What a reader finds in a file, before anything decides what it means."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lifeleft.data import units
from lifeleft.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
MAX_VALUES = 2**27

_OTHER_UNITS = re.compile(
    r"[mk]?(n|pa|v|a|hz|w|nm)|newtons?|volts?|lbf?|psi|bar|°?[cf]|deg[cf]?|rpm|1/min|(um|mm|m|in)(/s(ec)?)?|ips|mils?|%"
)


class Column(NamedTuple):
    name: str
    values: Any
    """Numbers as an array shaped (sample) or (recording, sample); text and dates as a Polars series."""
    unit: str = ""
    unreadable: str = ""
    """The first cell that should have been a number and was not."""

    @property
    def numeric(self) -> bool:
        return isinstance(self.values, np.ndarray)


@dataclass(frozen=True)
class Contents:
    columns: list[Column]
    rate_hz: float | None = None
    start: str | None = None
    """The date and time of the first sample, as the file spells them."""
    rpm: float | None = None
    full_scale: float | None = None
    """Of integer samples."""
    cut_off: bool = False
    unterminated: bool = False
    """Text whose last line has no end. It is cut off if it is also shorter than the files before it."""


def is_unit(text: str) -> bool:
    return bool(units.quantity_in(text) or units.in_seconds(text) or _OTHER_UNITS.fullmatch(units.plain(text)))


def labelled(label: str, values: Any, unit: str = "", unreadable: str = "") -> Column:
    """A column, with a unit taken from a label such as "x (m/s²)", "x [g]" or "time_ms"."""
    label = label.strip()
    if bracketed := re.fullmatch(r"(.*?)[\s_]*[(\[]([^()\[\]]+)[)\]]", label):
        if is_unit(bracketed[2]) or "/" in bracketed[2]:
            return Column(bracketed[1] or label, values, unit or bracketed[2], unreadable)
    elif suffixed := re.search(r"[\s_/](m+[/_]s\S*|in/s\S*|[^\W_]+)$", label):
        suffix = suffixed[1]
        # One letter after a name is more often an axis than a unit.
        if is_unit(suffix) and (len(suffix) > 1 or suffix in "gsN" or label.lower().startswith("time")):
            unit = unit or suffix
    return Column(label, values, unit.strip("()[] "), unreadable)


def check_size(values: int) -> None:
    """Refuse a compressed file by the size that it declares, before unpacking it."""
    if values > MAX_VALUES:
        raise InputError(f"it holds {values:,} values, over the limit of {MAX_VALUES:,}; split it into smaller files")
