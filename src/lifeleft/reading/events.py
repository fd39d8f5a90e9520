"""Reading the events file."""

import csv
import re
from pathlib import Path

import numpy as np
import polars as pl

from lifeleft.data import units
from lifeleft.data.events import KINDS, Event
from lifeleft.data.options import ReadOptions
from lifeleft.errors import InputError, about
from lifeleft.reading.dates import parse_dates
from lifeleft.reading.formats.text import decode


def read_events(path: Path, options: ReadOptions) -> dict[str, list[Event]]:
    """Events by bearing, in lower case. A time is a date, or a duration on the clock of an undated history."""
    with about(path):
        lines = decode(path.read_bytes()).splitlines()
        header = next(
            (
                n
                for n, line in enumerate(lines)
                if re.search(r"(?i)\b(time|date)\w*\W.*\w|\W(time|date)", line)
                and re.search(r"(?i)bearing|asset", line)
            ),
            None,
        )
        if header is None:
            raise InputError("it needs a header with the columns bearing, time and event")
        separator = max(",;\t", key=lines[header].count)
        names, *rows = (
            [cell.strip() for cell in row]
            for row in csv.reader(lines[header:], delimiter=separator, skipinitialspace=True)
        )
        places = [
            next((n for n, name in enumerate(names) if re.search(p, name.lower())), None)
            for p in ("bearing|asset", "time|date", "event$|kind|type")
        ]
        if None in places:
            raise InputError("it needs the columns bearing, time and event")
        cells = [
            [(row + [""] * len(names))[place or 0] for place in places]
            for row in rows
            if any(row) and row[0][:1] != "#"
        ]
        dates = parse_dates(pl.Series([time for _, time, _ in cells], dtype=pl.String), options.date_order)
        events: dict[str, list[Event]] = {}
        for (bearing, time, word), date in zip(cells, dates, strict=True):
            if (kind := re.sub(r"[ -]", "_", word.lower())) not in KINDS:
                raise InputError(f"{word!r} is no event; use {', '.join(KINDS)}")
            events.setdefault(bearing.lower().replace("\\", "/"), []).append(
                Event(date if np.isfinite(date) else units.seconds(time), kind)
            )
    return events
