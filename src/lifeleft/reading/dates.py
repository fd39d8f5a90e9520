"""Dates and times, in cells and in file names, as seconds since 1970. A time without a zone is kept as written."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from lifeleft.data.times import stamp
from lifeleft.errors import InputError

_CLOCKS = (" %H:%M:%S%.f", " %H:%M", "", " %H:%M:%S%.f%#z", " %H:%M%#z", " %I:%M:%S%.f %p", " %I:%M %p")
_PLAIN_DATES = ("%Y-%m-%d", "%d-%b-%y", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%Y%m%d")
_ORDERED_DATES = {"dmy": ("%d-%m-%y", "%d-%m-%Y"), "mdy": ("%m-%d-%y", "%m-%d-%Y")}
_CLOCK_IN_NAME = r"(?:[T _.-]+(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d)(\.\d+)?)?)?(?!\d)"
_YEAR_FIRST = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(0\d|1[0-2])[-_.]?([0-3]\d)" + _CLOCK_IN_NAME.replace("+(", "*(", 1)
)
_YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)[-_.](\d\d?)[-_.]((?:19|20)\d\d)" + _CLOCK_IN_NAME)
_EPOCH = re.compile(r"(?<!\d)([12]\d{9})(\d{3})?(?!\d)")


def parse_dates(cells: pl.Series, date_order: str | None) -> np.ndarray:
    """Seconds since 1970, NaN where a cell is no date. Refuses to guess between day-first and month-first."""
    text = (
        cells.str.strip_chars(" '\t")
        .str.replace(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "")
        .str.replace(r"^(\w+?)(?:st|nd|th)?[-/. ]+(\w+?)(?:st|nd|th)?[-/., ]+(\d+)(?:[T_,]|\b)\s*", "${1}-${2}-${3} ")
        .str.replace(r"^(\d{8})[T ]?(\d\d)(\d\d)(\d\d)", "${1} ${2}:${3}:${4}")
        .str.replace(r"(:\d\d),", "${1}.")
        .str.replace(r"\s*(UTC|GMT|Z)$", "")
        .str.strip_chars()
    )
    plain = _parse(text, _PLAIN_DATES, text.str.contains(r"^(\d{4}|\d*-?[A-Za-z])"))
    ordered = text.str.contains(r"^\d\d?-\d\d?-")
    orders = [date_order] if date_order else ["dmy", "mdy"]
    readings = sorted(
        (_parse(text, _ORDERED_DATES[order], ordered) for order in orders), key=lambda t: np.isnan(t).sum()
    )
    best, other = readings[0], readings[-1]
    if np.isnan(best).sum() == np.isnan(other).sum() and (differing := np.flatnonzero(np.abs(best - other) > 0)).size:
        raise InputError(
            f"{cells[int(differing[0])]!r} could be day first or month first; say which with --date-order dmy or mdy"
        )
    return np.where(np.isnan(plain), best, plain)


def _parse(text: pl.Series, dates: Sequence[str], candidates: pl.Series) -> np.ndarray:
    seconds = np.full(len(text), np.nan)
    left = np.flatnonzero(candidates.fill_null(False).to_numpy())
    for layout in (date + clock for date in dates for clock in _CLOCKS):
        if not left.size:
            break
        parsed = text.gather(left).str.to_datetime(layout, time_unit="us", strict=False, cache=False)
        seconds[left] = parsed.dt.epoch("us").to_numpy() / 1e6
        left = left[np.isnan(seconds[left])]
    return seconds


def times_in_names(names: Sequence[str], date_order: str | None) -> np.ndarray:
    """The date and time in each file name; NaN where there is none."""

    def spelled(name: str) -> str | None:
        if match := _YEAR_FIRST.search(name) or _YEAR_LAST.search(name):
            first, second, third, hour, minute, whole, fraction = match.groups()
            return f"{first}-{second}-{third} {hour or '00'}:{minute or '00'}:{whole or '00'}{fraction or ''}"
        return stamp(float(f"{match[1]}.{match[2] or 0}"), "milliseconds") if (match := _EPOCH.search(name)) else None

    found = [spelled(name) for name in names]
    return parse_dates(pl.Series(found, dtype=pl.String), date_order) if any(found) else np.full(len(names), np.nan)
