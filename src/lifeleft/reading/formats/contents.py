"""What a reader finds in a file, before anything decides what it means."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from lifeleft.data.quantities import split_unit
from lifeleft.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
MAX_VALUES = 2**27


class Column(NamedTuple):
    name: str
    values: Any
    """Numbers as an array, with a row for each recording if it holds several; text and dates as a Polars series."""
    unit: str = ""
    unreadable: str = ""
    """The first cell that should have been a number and was not."""
    cell_units: pl.Series | None = None
    """Where its cells name more than one unit."""

    @property
    def numeric(self) -> bool:
        return isinstance(self.values, np.ndarray)

    @property
    def stacked(self) -> bool:
        """Whether each row is a whole waveform or spectrum."""
        return self.numeric and (self.values.ndim > 1 or self.values.dtype == object)

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


@dataclass(frozen=True)
class Block:
    """Columns that share their rows: a CSV file, a sheet, a segment, or the channels of a group at one rate."""

    columns: list[Column]
    name: str = ""
    rate_hz: float | None = None
    start: str | None = None
    """The date and time of the first sample, as the file spells them."""
    offset_s: float = 0.0
    """How long after `start` the first sample lies."""
    rpm: float | None = None
    full_scale: float | None = None
    """Of integer samples."""
    unit: str = ""
    """Of the signals that name none."""
    title: str = ""
    """What the file says of all the columns, such as "envelope spectrum, peak"."""
    cut_off: bool = False
    unterminated: bool = False
    """Text whose last line has no end. It is cut off if it is also shorter than the files before it."""
    notes: tuple[str, ...] = ()


def labelled(label: str, values: Any, unit: str = "") -> Column:
    """A column whose unit, unless it is given, is that of a label such as "x (m/s²)"."""
    name, bracketed = split_unit(label)
    unit = unit.strip()
    return Column(name, values, (unit[1:-1] if unit[:1] + unit[-1:] in ("()", "[]") else unit) or bracketed)


def check_size(values: int, most: int = MAX_VALUES) -> None:
    """Refuse a file by the size that it declares, before unpacking it."""
    if values > most:
        raise InputError(
            f"it holds {values // 10**6:,} million values, over the limit of {most // 10**6} million; "
            "split it into smaller files"
        )


def check_unpacked(size: int) -> None:
    if size > 2 * MAX_FILE_BYTES:
        raise InputError(
            f"it unpacks to {size // 10**6:,} million bytes, over the limit of {MAX_FILE_BYTES >> 19} MB; "
            "split it into smaller files"
        )
