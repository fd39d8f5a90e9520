"""Dates and times, in cells and in file names, as seconds since 1970.

A time with a zone becomes UTC. One without is in the declared zone, or else is kept as written.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from lifeleft.data.times import stamp
from lifeleft.errors import InputError
from lifeleft.reading.formats.cells import as_iso_dates, coded

_CLOCKS = (" %H:%M:%S%.f", " %H:%M", "", " %I:%M:%S%.f %p", " %I:%M %p")
_PLAIN_DATES = ("%Y-%m-%d", "%d-%b-%y", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%Y%m%d")
_ORDERED_DATES = {"dmy": ("%d-%m-%y", "%d-%m-%Y"), "mdy": ("%m-%d-%y", "%m-%d-%Y")}
# Only the abbreviations that have one meaning: CST and IST have several.
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2} | {
    "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_ZONE_NAME = "|".join(_ZONE_HOURS)
_OFFSET = r"(?: ?([-+])(\d\d?):?(\d\d)?)?"
_ZONE = (
    r"(?i)^(\S+ \d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?)"
    rf" ?({_ZONE_NAME})?{_OFFSET}(?: [A-Z]{{3,4}}| \(.*\)|\[.*\])?$"
)

_CLOCK_IN_NAME = (
    r"(?:(?:[T _.-]|at)+(\d\d|\d(?=[-_.:]\d\d))[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d)(\.\d+|[-_]?\d{3}(?:\d{3})?(?!\d))?)?"
    r"(?:[ _.-]?((?i:[ap]m))(?![a-z]))?"
    rf"(?:[ _]?((?:UTC|GMT)?(?:\+\d\d?|-(?:0\d|1[0-2])(?=[-_:]?[03]0))(?:[-_:]?\d\d)?|(?:{_ZONE_NAME})(?![A-Za-z])))?"
    r")?(?!\d)"
)
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATES_IN_NAMES = (
    re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(0\d|1[0-2])[-_.]?([0-3]\d)" + _CLOCK_IN_NAME.replace(")+(", ")*(", 1)),
    re.compile(r"(?<!\d)(\d\d?)[-_.](\d\d?)[-_.]((?:19|20)\d\d)" + _CLOCK_IN_NAME),
    re.compile(rf"(?<!\d)(\d\d?)[-_. ]?({_MONTH})[-_. ]?((?:19|20)\d\d)" + _CLOCK_IN_NAME),
    re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.](\d\d?)[-_.](\d\d?)" + _CLOCK_IN_NAME),
)
_YEAR_MONTH = re.compile(r"(?<![\d-])(20[1-3]\d-(?:0[1-9]|1[0-2]))(?![\d-])")
_EPOCH = re.compile(r"(?<!\d)([12]\d{9})(\d{3})?(?!\d)")


def parse_dates(cells: pl.Series, date_order: str | None, timezone: str | None = None) -> np.ndarray:
    """Seconds since 1970, NaN where a cell is no date. Refuses to guess between day-first and month-first."""
    if cells.dtype == pl.String and len(cells) and (quick := as_iso_dates("cells", cells[0] or "")) is not None:
        parsed = cells.to_frame("cells").select(quick).to_series()
        cells = parsed if parsed.null_count() == cells.null_count() else cells
    if cells.dtype.is_temporal():
        seconds = cells.dt.epoch("us").to_numpy() / 1e6
        return seconds if getattr(cells.dtype, "time_zone", None) else from_local(seconds, timezone)
    codes, distinct = coded(cells)
    return _any_spelling(distinct, date_order, timezone)[codes]


def _any_spelling(cells: pl.Series, date_order: str | None, timezone: str | None) -> np.ndarray:
    text = (
        cells.str.strip_chars(" '\t")
        .str.replace_all("[\u00a0\u202f]", " ")
        .str.replace(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "")
        .str.replace(r"^([A-Za-z]{3} +\d\d?) (\d\d:.*) (\d{4})$", "${1} ${3} ${2}")
        .str.replace(r"^(\w+?)(?:st|nd|th)?[-/. ]+(\w+?)(?:st|nd|th)?[-/., ]+(\d+)(?:[T_,]|\b)\s*", "${1}-${2}-${3} ")
        .str.replace(r"^(\d{8})[T ]?(\d\d)(\d\d)(\d\d)", "${1} ${2}:${3}:${4}")
        .str.replace(r" (\d\d?)\.(\d\d)\.(\d\d)\b", " ${1}:${2}:${3}")
        .str.replace(r"(:\d\d:\d\d)[,:]", "${1}.")
        .str.replace(r"(?i)([ap])\. ?m\.", "${1}m")
        .str.strip_chars()
    )
    local, name, sign, hours, minutes = text.str.extract_groups(_ZONE).struct.unnest()
    named_s = 3600.0 * name.str.to_uppercase().replace_strict(_ZONE_HOURS, default=None, return_dtype=pl.Int8)
    stated_s = (sign + "1").cast(float) * (3600 * hours.cast(float) + 60 * minutes.cast(float).fill_null(0))
    offsets_s, text = stated_s.fill_null(named_s).to_numpy(), local.fill_null(text)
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
    seconds = np.where(np.isnan(plain), best, plain)
    return np.where(np.isnan(offsets_s), from_local(seconds, timezone), seconds - offsets_s)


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


def from_local(seconds: np.ndarray, timezone: str | None) -> np.ndarray:
    """A wall clock's times as UTC. In the hour that autumn repeats, the clock is taken to be on summer time."""
    if not timezone:
        return seconds
    if offset := re.fullmatch(r"([-+])(\d\d):(\d\d)", timezone):
        return seconds - int(offset[1] + "1") * (3600 * int(offset[2]) + 60 * int(offset[3]))

    def converted(local_s: np.ndarray) -> np.ndarray:
        local = pl.Series(np.round(local_s * 1e6)).cast(pl.Int64, strict=False).cast(pl.Datetime("us"))
        zoned = local.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null")
        return zoned.dt.epoch("us").to_numpy() / 1e6

    found = converted(seconds)
    skipped = np.isnan(found)  # in spring, by a clock that was not yet put forward
    found[skipped] = converted(seconds[skipped] - 3600) + 3600
    return found


def with_repeated_hour(seconds: np.ndarray, timezone: str) -> np.ndarray:
    """One series' times from `from_local`, in the file's order: where they start that hour over, summer has ended."""
    if timezone[0] in "+-" or len(seconds) < 2:
        return seconds
    if seconds[-1] < seconds[0] - 3600:
        return with_repeated_hour(seconds[::-1], timezone)[::-1]
    steps = np.diff(seconds)
    turns = np.flatnonzero((steps <= 0) & (steps > -3600))
    if not (turns := turns[_is_repeated(seconds[turns], timezone)]).size:
        return seconds
    repeated, later = np.append(_is_repeated(seconds, timezone), False), seconds.copy()
    for turn in turns:
        hour = slice(turn + 1, turn + 1 + repeated[turn + 1 :].argmin())
        # The same time twice is a row written twice, unless the rows are an hour apart.
        if steps[turn] < 0 or (hour.stop == turn + 2 and not repeated[turn - 1]):
            later[hour] = seconds[hour] + 3600
    return later


def _is_repeated(seconds: np.ndarray, timezone: str) -> np.ndarray:
    """Whether the wall clock shows the same an hour later."""
    instants = pl.Series(np.round(seconds * 1e3)).cast(pl.Int64, strict=False)
    now, later = ((instants + ms).cast(pl.Datetime("ms", timezone)).dt.replace_time_zone(None) for ms in (0, 3_600_000))
    return (now == later).fill_null(False).to_numpy()


def zone_in_label(label: str) -> str | None:
    """As an offset: that of a column named like "Time (UTC)" or "Date Time, GMT-05:00"."""
    if not (match := re.search(rf"(UTC|GMT){_OFFSET}", label.upper())):
        return None
    _, sign, hours, minutes = match.groups("")
    return f"{sign or '+'}{hours:0>2}:{minutes:0>2}"


@lru_cache(maxsize=4096)
def date_in_name(name: str) -> tuple[str | None, str]:
    """The date and time in a file's name, spelled for `parse_dates`, and the rest of the name."""
    if match := next((found for pattern in _DATES_IN_NAMES if (found := pattern.search(name))), None):
        first, second, third, hour, minute, whole, fraction, half, zone = match.groups("")
        clock = f"{hour or '00'}:{minute or '00'}:{whole or '00'}" + (fraction and "." + fraction.lstrip(".-_"))
        zone = re.sub(r"(?<=\d)[-_]", ":", zone)
        if zone.startswith("-") and hour and name[match.end(4)] == "-":  # in 14-00-00-0500 it may be milliseconds
            zone = zone if "T" in match[0] else ""
        spelled = " ".join(filter(None, (f"{first}-{second}-{third}", clock, half.upper(), zone)))
    elif match := _EPOCH.search(name):
        spelled = stamp(float(f"{match[1]}.{match[2] or 0}"), "milliseconds") + "Z"
    elif match := _YEAR_MONTH.search(name):
        spelled = f"{match[1]}-01"
    else:
        return None, name
    return spelled, f"{name[: match.start()]} {name[match.end() :]}"


def zone_of(example: str | None, timezone: str | None) -> str | None:
    """The zone to show times in that were spelled like this one; None if they are kept as written."""
    zoned = re.search(rf"(?i)\d:\d\d[\d.,:]*(?: ?[AP]M)? ?(?:{_ZONE_NAME}|[-+]\d)", example or "")
    return timezone or ("UTC" if zoned else None)


def times_of(texts: Sequence[str | None], date_order: str | None, timezone: str | None) -> np.ndarray:
    """Of dates that may be missing."""
    if not any(texts):
        return np.full(len(texts), np.nan)
    return parse_dates(pl.Series(texts, dtype=pl.String), date_order, timezone)


def times_in_names(names: Sequence[str], date_order: str | None, timezone: str | None = None) -> np.ndarray:
    """The date and time in each file name; NaN where there is none."""
    return times_of([date_in_name(name)[0] for name in names], date_order, timezone)
