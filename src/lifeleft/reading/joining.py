"""Putting values that were logged at their own times onto one bearing's rows. No row takes one from its future."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_HELD_GAPS = 3  # a reading stands for this many times the longest gap so far between readings
_HELD_AT_LEAST_S = 3600.0
_HELD_AT_FIRST_S = 86400.0  # before there is a gap to go by, and for a status, which is logged when it changes
_TOGETHER = 0.1  # of the usual spacing: a sensor sends its values one after another


class Readings(NamedTuple):
    times: np.ndarray
    values: np.ndarray


def merged(parts: Sequence[Readings]) -> tuple[Readings, int, int]:
    """In time order, each time once; and how many readings repeated a time, and of those with another value."""
    times, values = parts[0]
    if len(parts) > 1:
        times, values = (np.concatenate(each) for each in zip(*parts, strict=True))
    if (times[1:] > times[:-1]).all():
        return Readings(times, values), 0, 0
    order = np.lexsort((np.isnan(values), times))
    times, values = times[order], values[order]
    again = np.append(False, times[1:] == times[:-1])
    filled = again & ~np.isnan(values)
    differing = filled[1:] & (values[1:] != values[:-1])
    return Readings(times[~again], values[~again]), int(filled.sum()), int(differing.sum())


def disagree(one: Readings, other: Readings) -> bool:
    """Whether two trends run side by side with different values, rather than following or repeating each other."""
    one, other = sorted((known(one), known(other)), key=lambda each: len(each.times))
    if not len(one.times):
        return False
    within = (one.times >= other.times[0]) & (one.times <= other.times[-1])
    rows = np.searchsorted(other.times, one.times[within])
    same = (other.times[rows] == one.times[within]) & np.isclose(other.values[rows], one.values[within], rtol=0.03)
    exact = same.mean() > 0.95 if same.size else True
    return bool(within.mean() > 0.5 and not exact)


def known(readings: Readings) -> Readings:
    present = ~np.isnan(readings.values)
    return readings if present.all() else Readings(readings.times[present], readings.values[present])


def on_shared_rows(trends: Sequence[Readings]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The rows' times, and a column for each trend. Values that follow each other closely share the last one's row."""
    first = trends[0].times
    if all(each.times is first or np.array_equal(each.times, first) for each in trends):
        times, columns = first, [each.values for each in trends]
        if not np.isnan(columns[0].sum()) or np.isfinite(columns).mean() > 0.5:
            return times, columns
    # In a table with a row for each reading of any sensor, the empty cells are no recordings.
    trends = [known(each) for each in trends]
    stamps = np.unique(np.concatenate([each.times for each in trends]))
    spacings = [np.median(np.diff(each.times[:64])) for each in trends if len(each.times) > 1]
    begins = np.append(True, np.diff(stamps) > _TOGETHER * min(spacings, default=600.0))
    places = [np.searchsorted(stamps, each.times) for each in trends]
    for own in places:
        rows = np.cumsum(begins)[own]
        begins[own[1:][rows[1:] == rows[:-1]]] = True
    rows = np.cumsum(begins) - 1
    columns = [np.full(rows[-1] + 1, np.nan) for _ in trends]
    for column, own, each in zip(columns, places, trends, strict=True):
        column[rows[own]] = each.values
    return stamps[np.append(begins[1:], True)], columns


def carried_forward(readings: Readings, wanted: np.ndarray, *, on_change: bool = False) -> np.ndarray:
    """The latest reading at each wanted time, or NaN once it has gone stale."""
    times, values = known(readings)
    if times is wanted or np.array_equal(times, wanted):
        return values
    if not len(times):
        return np.full(len(wanted), np.nan)
    held_s = _HELD_GAPS * np.maximum.accumulate(np.diff(times))
    held_s = np.append(_HELD_AT_FIRST_S, np.maximum(held_s, _HELD_AT_FIRST_S if on_change else _HELD_AT_LEAST_S))
    rows = np.searchsorted(times, wanted, side="right") - 1
    return np.where((rows >= 0) & (wanted - times[rows] <= held_s[rows]), values[rows], np.nan)


def latest_before(times: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The latest value at or before each wanted time, however old."""
    present = np.flatnonzero(np.isfinite(times) & np.isfinite(values))
    present = present[np.argsort(times[present], kind="stable")]
    return np.append(np.nan, values[present])[np.searchsorted(times[present], wanted, side="right")]
