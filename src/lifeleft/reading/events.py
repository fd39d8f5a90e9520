"""Reading the events file, and matching the names in it to histories."""

import csv
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from lifeleft.data import units
from lifeleft.data.events import KINDS, Event
from lifeleft.data.options import ReadOptions
from lifeleft.errors import InputError, about
from lifeleft.reading.clocks import from_numbers
from lifeleft.reading.dates import times_of
from lifeleft.reading.formats.text import decode

_COLUMNS = (r"bearing|asset|equipment|position|^(tag|name)$", r"time|date|when", r"event$|kind|type|action")
_SYNONYMS = {"lubricated": "greased", "regreased": "greased", "failure": "failed", "replacement": "replaced"}


def read_events(path: Path, options: ReadOptions, *, dated: bool = False) -> dict[str, list[Event]]:
    """Events by bearing, in lower case. A time is a date, or a duration on the clock of an undated history.

    For a `dated` history, a bare number is a date as a spreadsheet counts them.
    """
    with about(path):
        try:
            rows = _rows(decode(path.read_bytes()).splitlines())
        except (OSError, csv.Error) as error:
            raise InputError(f"it cannot be read ({getattr(error, 'strerror', error)})") from None
        dates = times_of([time for _, time, _ in rows], options.date_order, options.timezone)
        events: dict[str, list[Event]] = {}
        for (bearing, time, word), date in zip(rows, dates, strict=True):
            kind = re.sub(r"[\s-]+", "_", word.lower())
            if (kind := _SYNONYMS.get(kind, kind)) not in KINDS:
                raise InputError(f"{word!r} is no event; use {', '.join(KINDS)}")
            try:
                time_s = float(date) if np.isfinite(date) else _from_number(time, options, dated=dated)
            except InputError:
                raise InputError(f"{time!r} is no time; write it like 2024-01-31 14:00, or 36h") from None
            events.setdefault(bearing.lower().replace("\\", "/"), []).append(Event(time_s, kind))
    return events


def _from_number(time: str, options: ReadOptions, *, dated: bool) -> float:
    if dated and re.fullmatch(r"\d+([.,]\d+)?", time):
        number = np.array([float(time.replace(",", "."))])
        if found := from_numbers(number, "", ReadOptions(timezone=options.timezone)):
            return float(found[0][0])
    return units.seconds(time)


def _rows(lines: list[str]) -> list[tuple[str, str, str]]:
    """The bearing, time and event of each row below the header."""
    for number, line in enumerate(lines, 1):
        separator = max(",;\t|", key=line.count)
        names = [name.strip(" \"'#").lower() for name in line.split(separator)]
        if not (places := _places(names)):
            continue
        bearing, event, *times = places
        rows = []
        for row in csv.reader(lines[number:], delimiter=separator, skipinitialspace=True):
            cells = [cell.strip() for cell in row] + [""] * len(names)
            is_remark = cells[0].startswith("#") or (sum(map(bool, cells)) <= 1 and not cells[event])
            if not is_remark and cells[event].lower() != names[event]:
                rows.append((cells[bearing], " ".join(cells[place] for place in times).strip(), cells[event]))
        return rows
    raise InputError("it needs a header with the columns bearing, time and event")


def _places(names: list[str]) -> list[int]:
    """Of the bearing, the event and the time, which may be a date and a time of day; none if this is no header."""
    bearing, times, event = ([n for n, name in enumerate(names) if re.search(each, name)] for each in _COLUMNS)
    event = sorted(set(event) - {*bearing[:1], *times}, key=lambda place: names[place] != "event")
    if not (bearing and times and event):
        return []
    apart = "date" in names and "time" in names
    return [bearing[0], event[0], *([names.index("date"), names.index("time")] if apart else times[:1])]


def name_key(name: str) -> str:
    """What two spellings of a bearing's name share, as "P-101 DE" and "p101_de" do."""
    return re.sub(r"(?<=\d)[\W_]+(?=\d)", "\0", name.lower()).translate(dict.fromkeys(map(ord, " _-./\\:")))


def unmatched_note(path: Path, name: str, known: Iterable[str]) -> str:
    if not name:
        return f"{path.name} has events that name no bearing, so they do nothing"
    close = get_close_matches(name, [each.lower() for each in known], n=1)
    hint = f"; is it {close[0]}?" if close else ""
    return f"{path.name} names {name}, which is no bearing here, so its events do nothing{hint}"
