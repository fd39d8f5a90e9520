"""Feature tables and tables of operating conditions: a time column and numeric columns."""

from dataclasses import replace

import numpy as np
import polars as pl

from lifeleft.data import units
from lifeleft.data.history import CONDITIONS, Asset, History, new_log
from lifeleft.data.indicators import Indicator
from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import FEATURES, LEVELS, indicator_of
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import InputError, about
from lifeleft.reading import formats
from lifeleft.reading.columns import choose, kinds_of
from lifeleft.reading.dates import parse_dates
from lifeleft.reading.formats.contents import Column, Contents

_EXCEL_EPOCH_DAYS = 25569


def is_table(contents: Contents, options: ReadOptions) -> bool:
    """Whether the rows are recordings rather than samples: they hold named features, or lie seconds apart."""
    if contents.rate_hz or any(column.numeric and column.values.ndim > 1 for column in contents.columns):
        return False
    kinds = kinds_of(contents.columns, options)
    if set(kinds) & set(FEATURES):
        return True
    if options.rate_hz or "time" not in kinds:
        return False
    column = contents.columns[kinds.index("time")]
    times = (
        column.values[:64] * (units.in_seconds(column.unit) or 0)
        if column.numeric
        else parse_dates(column.values[:64], "dmy")
    )
    return bool((np.abs(np.diff(times)) >= 1).mean() > 0.5) if len(times) > 1 else False


def table_histories(contents: Contents, name: str, options: ReadOptions) -> list[History]:
    """One history, or one for each value of a `bearing` column."""
    kinds = kinds_of(contents.columns, options)
    times, clock = row_times(contents.columns, kinds, options)
    table, notes = _features(contents.columns, kinds, options), []
    if contents.cut_off:
        times[-1] = np.nan
        notes.append("the last row is cut off and is left out")
    elif untimed := np.isnan(times).sum():
        notes.append(f"{untimed} rows have no readable time and are left out")
    notes += [
        f"{c.name} has cells such as {c.unreadable[:40]!r}, taken as missing" for c in contents.columns if c.unreadable
    ]
    log = new_log(times, **_conditions(contents.columns, kinds))
    owners = (
        np.asarray(contents.columns[kinds.index("bearing")].values).astype(str)
        if "bearing" in kinds
        else np.full(len(log), "")
    )
    names, group = np.unique(owners, return_inverse=True)
    order = np.lexsort((times, group))
    order = order[np.isfinite(times[order])]
    if not order.size:
        raise InputError("no row has a readable time; write times like 2024-01-31 14:00")
    asset, histories = Asset.of(options, unit_known=any(units.in_g(column.unit) for column in contents.columns)), []
    for rows in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        kept = rows[np.append(True, np.diff(times[rows]) > 0)]
        count = len(rows) - len(kept)
        repeats = [f"left out {count} of its rows, for repeating an earlier time"] if count else []
        histories.append(
            History(
                f"{name}:{owners[rows[0]]}" if len(names) > 1 else name,
                log[kept],
                table={key: values[kept] for key, values in table.items()},
                asset=_started(asset, times[kept], clock),
                clock=clock,
                notes=(*notes, *repeats),
            )
        )
    return histories


def _started(asset: Asset, times: np.ndarray, clock: str) -> Asset:
    """An elapsed time that is already well under way shows that the table does not begin with the bearing."""
    late = asset.age_s is None and clock == "elapsed" and len(times) > 1 and times[0] > 5 * (times[1] - times[0])
    return replace(asset, age_s=np.nan) if late else asset


def _features(columns: list[Column], kinds: list[str | None], options: ReadOptions) -> dict[Indicator, np.ndarray]:
    """The columns that are indicators, each in its own unit."""
    numeric = [
        (column, kind or ("rms" if indicator_of(column.name, column.unit) else None))
        for column, kind in zip(columns, kinds, strict=True)
        if column.numeric
    ]
    if not any(kind in LEVELS for _, kind in numeric):
        # A lone unexplained column, or those in a unit of acceleration, can only be the level.
        unexplained = [column for column, kind in numeric if kind is None]
        levels = unexplained if len(unexplained) == 1 else [column for column in unexplained if units.in_g(column.unit)]
        if not levels:
            raise InputError(
                f"none of the columns ({', '.join(c.name for c, _ in numeric)}) is named as a vibration level; "
                "say which is with --columns rms=NAME, or give --rate if this is a waveform"
            )
        numeric += [(column, "rms") for column in levels]
    found: dict[str, dict[Indicator, np.ndarray]] = {}
    for column, kind in numeric:
        if kind in FEATURES and (named := indicator_of(column.name, options.unit or column.unit, statistic=kind)):
            found.setdefault(named[0].direction, {})[named[0]] = column.values * named[1]
    return {
        key: values
        for channel in choose(list(found.values()), list(found), options.channels)
        for key, values in channel.items()
    }


def _conditions(columns: list[Column], kinds: list[str | None]) -> dict[str, np.ndarray]:
    conditions = {}
    for column, kind in zip(columns, kinds, strict=True):
        if kind in CONDITIONS and column.numeric:
            unit, values = units.plain(column.unit), column.values
            factor = {
                "meter_s": units.in_seconds(unit) or 3600,
                "rpm": 60 if unit == "hz" else 1,
                "load_n": 1000 if unit == "kn" else 1,
            }
            conditions[kind] = (values - 32) / 1.8 if unit in ("f", "°f", "degf") else values * factor.get(kind, 1)
    return conditions


def row_times(columns: list[Column], kinds: list[str | None], options: ReadOptions) -> tuple[np.ndarray, str]:
    """Each row's time in seconds, and the kind of clock that it is."""
    timed = [column for column, kind in zip(columns, kinds, strict=True) if kind == "time"]
    if texts := [column.values for column in timed if not column.numeric]:
        clocks = [text for text in texts if text.str.contains(r"^\d\d?:\d\d").any()]
        dates = [text for text in texts if not any(text is clock for clock in clocks)]
        if not dates:
            raise InputError("its times have no dates; add a date column")
        cells: pl.Series = dates[0] + " " + clocks[0] if clocks else dates[0]
        return parse_dates(cells, options.date_order), "calendar"
    timed = timed or [
        column._replace(unit=column.unit or "h")
        for column, kind in zip(columns, kinds, strict=True)
        if kind == "meter_s"
    ]
    if timed:
        column = timed[0]
        values, unit_s = column.values.astype(float), units.in_seconds(column.unit) or units.in_seconds(column.name)
        first = np.nanmin(values)
        for per_second in (1, 1e3, 1e6, 1e9):
            if CALENDAR_S < first / per_second < 4e9 and unit_s in (None, 1 / per_second):
                return values / per_second, "calendar"
        if unit_s:
            return values * unit_s, "elapsed"
        if 19_000_000 < first < 21_000_000:
            return parse_dates(pl.Series(values).cast(pl.Int64, strict=False).cast(pl.String), None), "calendar"
        if 30_000 < first < 60_000 and not options.interval_s:
            return np.round((values - _EXCEL_EPOCH_DAYS) * 86400), "calendar"
    if not options.interval_s:
        cause = (
            f"{timed[0].name!r} has no unit; name it like time_min, or"
            if timed
            else "there is no time column; add one, or"
        )
        raise InputError(f"{cause} give the time between rows with --interval")
    counts = timed[0].values if timed else np.arange(len(columns[0].values))
    steps = np.diff(np.unique(counts[np.isfinite(counts)]))
    return counts / (np.median(steps) if steps.size else 1) * options.interval_s, "elapsed"


def with_conditions(history: History, options: ReadOptions) -> History:
    """Give each recording the latest row of the --conditions table at or before its time."""
    if not options.conditions:
        return history
    with about(options.conditions):
        columns = formats.load(options.conditions, options).columns
        kinds = kinds_of(columns, options)
        (times, clock), conditions = row_times(columns, kinds, options), _conditions(columns, kinds)
        if not conditions:
            raise InputError("no column is named rpm, load, temperature or hour meter")
        if (clock == "calendar") != (history.clock == "calendar"):
            raise InputError(f"it and {history.name} must both have dates, or both have elapsed times")
    log = history.log.copy()
    for name, values in conditions.items():
        log[name] = latest_before(times, values, log["time_s"])
    return replace(history, log=log)


def latest_before(times: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    known = np.flatnonzero(np.isfinite(times) & np.isfinite(values))
    known = known[np.argsort(times[known], kind="stable")]
    return np.append(np.nan, values[known])[np.searchsorted(times[known], wanted, side="right")]
