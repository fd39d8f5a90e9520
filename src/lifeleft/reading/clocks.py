"""The times of a table's rows, and the sample rate and breaks in a waveform's time column."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from lifeleft.data import units
from lifeleft.data.options import RATES_HZ, ReadOptions
from lifeleft.data.quantities import Meaning
from lifeleft.data.signals import MIN_SAMPLES
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import InputError
from lifeleft.reading.dates import from_local, parse_dates, zone_in_label, zone_of
from lifeleft.reading.formats.contents import Column

Named = tuple[Column, Meaning]

_EXCEL_EPOCH_DAYS = 25569
_MATLAB_EPOCH_DAYS = 719529
_CLOCK = re.compile(r"\s*\d+:\d\d")
_OTHER_TIMES = re.compile(r"(?i)receiv|upload|creat|insert|modif|export|server|stop|end|up.?time|calib|install")
_DAY_S = 86400.0


def row_times(named: Sequence[Named], options: ReadOptions) -> tuple[np.ndarray, str, list[Column]]:
    """Each row's time in seconds, the kind of clock that it is, and the columns that gave it."""
    timed = [(c, m) for c, m in named if m.kind == "time" and not c.stacked]
    clocks = [column for column, _ in timed if _is_clock(column)]
    if dates := [(c, m) for c, m in timed if not c.numeric and not _is_clock(c)]:
        return _dated(dates, clocks, options)
    if clocks and len(timed) == len(clocks):
        elapsed = clock_seconds(clocks[0].values)
        if (np.diff(elapsed) < 0).any() and np.nanmax(elapsed) < _DAY_S:
            raise InputError("its times have no dates; add a date column")
        return elapsed, "elapsed", clocks[:1]
    numbers = [(c, m) for c, m in timed if c.numeric and np.isfinite(c.values).any()]
    numbers.sort(key=lambda each: bool(each[1].place))
    numbers = numbers or [(c, m._replace(unit=m.unit or "h")) for c, m in named if m.kind == "meter_s" and c.numeric]
    if numbers and (found := from_numbers(numbers[0][0].values.astype(float), numbers[0][1].unit, options)):
        return *found, [numbers[0][0]]
    if not options.interval_s:
        cause = "there is no time column; add one, or"
        if numbers:
            name = numbers[0][0].name
            cause = f'{name!r} has no unit; give it as in --columns "time (min)={name}", or'
        raise InputError(f"{cause} give the time between rows with --interval")
    counts = numbers[0][0].values if numbers else np.arange(len(named[0][0].values))
    steps = np.diff(np.unique(counts[np.isfinite(counts)]))
    return counts / (np.median(steps) if steps.size else 1) * options.interval_s, "elapsed", [c for c, _ in numbers[:1]]


def zone_in(columns: Sequence[Column], options: ReadOptions) -> str | None:
    """The zone to show the times of these columns in; None if they are kept as written."""
    for column in columns:
        if column.numeric:
            zoned = np.nanmax(column.values) > CALENDAR_S
        elif column.values.dtype.is_temporal():
            zoned = getattr(column.values.dtype, "time_zone", None)
        else:
            zoned = zone_of(next(iter(column.values.head(64).drop_nulls()), ""), None)
        if zoned or zone_in_label(column.label):
            return options.timezone or "UTC"
    return options.timezone


def _is_clock(column: Column) -> bool:
    """Whether it holds times of day or durations, with no date."""
    if column.numeric or column.values.dtype.is_temporal():
        return False
    return bool(_CLOCK.match(next(iter(column.values.head(64).drop_nulls()), "")))


def clock_seconds(cells: pl.Series) -> np.ndarray:
    """Of cells such as 14:30, 2:30:05 PM or 36:00:00."""
    cells = cells.cast(pl.String)
    pattern = r"(?i)^\s*(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([AP]M)?\s*$"
    hours, minutes, seconds, half = cells.str.replace(",", ".").str.extract_groups(pattern).struct.unnest()
    hours = hours.cast(float)
    hours = (hours % 12 + 12 * (half.str.to_uppercase() == "PM").cast(float)).fill_null(hours)
    return (3600 * hours + 60 * minutes.cast(float) + seconds.cast(float).fill_null(0)).to_numpy()


def _dated(dates: list[Named], clocks: list[Column], options: ReadOptions) -> tuple[np.ndarray, str, list[Column]]:
    """Of several columns of dates, that of the measurement: not a query's range, nor when a server received it."""

    def rank(each: Named) -> tuple[bool, ...]:
        column, meaning = each
        steady = len(dates) > 1 and not clocks and column.values.n_unique() == 1
        return steady, bool(_OTHER_TIMES.search(column.name)), meaning.weak, meaning.place.upper() not in ("", "UTC")

    def seconds(column: Column) -> np.ndarray:
        cells = column.values
        if clocks:  # a spreadsheet gives a date the time 00:00:00
            cells = cells.cast(pl.String).str.replace(r"[ T]0?0:00(:00(\.0+)?)?$", "")
            cells = cells if cells.str.contains(":").any() else cells + " " + clocks[0].values.cast(pl.String)
        return parse_dates(cells, options.date_order, zone_in_label(column.label) or options.timezone)

    best = min(map(rank, dates))
    first, *rivals = (column for column, meaning in dates if rank((column, meaning)) == best)
    times = seconds(first)
    for rival in rivals:
        apart = (apart := seconds(rival) - times)[np.isfinite(apart)]
        if apart.size and np.abs(apart).max() > _DAY_S:
            raise InputError(
                f'both {first.name} and {rival.name} could be the time; say which, as in --columns "time={first.name}"'
            )
    return times, "calendar", [first, *clocks[:1]]


def from_numbers(values: np.ndarray, unit: str, options: ReadOptions) -> tuple[np.ndarray, str] | None:
    """In seconds, with their clock. Those with no unit may be dates, as Unix, a spreadsheet or MATLAB counts them."""
    unit_s, first = units.in_seconds(unit), np.nanmedian(values[:64]) if np.isfinite(values[0]) else np.nanmin(values)
    for per_second in (1, 1e3, 1e6, 1e9):
        if CALENDAR_S < first / per_second < 4e9 and unit_s in (None, 1 / per_second):
            return values / per_second, "calendar"
    if unit_s:
        return values * unit_s, "elapsed"
    if 19_000_000 < first < 21_000_000:
        days = pl.Series(values).cast(pl.Int64, strict=False).cast(pl.String)
        return parse_dates(days, None, options.timezone), "calendar"
    for epoch_days in (_EXCEL_EPOCH_DAYS, _MATLAB_EPOCH_DAYS):
        if 4400 < first - epoch_days < 34_000 and not options.interval_s:
            return from_local(np.round((values - epoch_days) * _DAY_S), options.timezone), "calendar"
    return None


def sample_times(column: Column, meaning: Meaning, options: ReadOptions) -> np.ndarray | None:
    """In seconds. Numbers with no unit are seconds, or some part of one since 1970."""
    if not column.numeric:
        if _is_clock(column):
            times = np.unwrap(clock_seconds(column.values), period=_DAY_S)
        else:
            times = parse_dates(column.values, options.date_order or "dmy", options.timezone)
        return times if np.isfinite(times).all() and times[-1] > times[0] else None
    values = column.values.astype(float, copy=False)
    if not np.isfinite(values).all():
        if not (known := np.flatnonzero(np.isfinite(values))).size:
            return None
        values = np.interp(np.arange(len(values)), known, values[known])
    since_1970 = (1 / per for per in (1e3, 1e6, 1e9) if 2 * CALENDAR_S < values[0] / per < 4e9)
    second = units.in_seconds(meaning.unit) or next(since_1970, 1)
    return values if second == 1 else values * second


def is_ramp(values: np.ndarray) -> bool:
    """Whether a column only ever rises, as a time or a count does and vibration does not."""
    if len(values) < 16 or not (values[-1] > values[0] and (values[1:16] >= values[:15]).all()):
        return False
    steps = np.diff(values)
    return bool((steps >= 0).all() and (steps > 0).sum() >= min(8, len(steps) // 256 + 2))


def breaks_in(times: np.ndarray) -> list[int]:
    """Where one recording ends and the next begins: at a jump far past any rounding, or where time starts over."""
    if len(times) < 2 * MIN_SAMPLES:
        return []
    steps = np.diff(times)
    if not (rising := (first := steps[:4096])[first > 0]).size:
        return []
    return (np.flatnonzero(np.abs(steps) > MIN_SAMPLES / 2 * np.median(rising)) + 1).tolist()


def change_of_rate(times: np.ndarray) -> int | None:
    """The sample at which the times turn from one straight line onto another, if they do."""
    if len(times) < 2 * MIN_SAMPLES:
        return None

    def off_line(part: np.ndarray) -> np.ndarray:
        return np.abs(part - np.linspace(part[0], part[-1], len(part)))

    step = (times[-1] - times[0]) / (len(times) - 1)
    quarters = np.diff(times[:: (len(times) - 1) // 4])
    if np.ptp(quarters) < 0.01 * quarters.mean():
        return None
    turn = int((whole := off_line(times)).argmax())
    if whole[turn] < 4 * step or not MIN_SAMPLES <= turn <= len(times) - MIN_SAMPLES:
        return None
    rest = max(off_line(times[: turn + 1]).max(), off_line(times[turn:]).max())
    return turn if rest < whole[turn] / 10 else None


def rate_of(times: np.ndarray) -> float | None:
    """The slope over the whole span, so that rounded times do no harm, as the roundest rate that they allow.

    None if they are too uneven or coarse to give one.
    """
    if len(times) < 2 or not times[-1] > times[0]:
        return None
    count, elapsed = np.arange(len(times)) - (len(times) - 1) / 2, times - times[0]
    step_s = count @ elapsed / (count @ count)
    error_s = np.abs(elapsed - elapsed.mean() - step_s * count).max()
    if not step_s > 0 or error_s > max(0.03 * elapsed[-1], step_s):
        return None
    doubt = 2 * error_s / elapsed[-1] + 1e-9
    roundings = (float(f"{1 / step_s:.{digits}g}") for digits in range(3, 11))
    return next(rate for rate in roundings if abs(rate * step_s - 1) <= doubt)


def is_sample_rate(rate_hz: float | None) -> bool:
    return rate_hz is not None and 0.99 * RATES_HZ[0] <= rate_hz <= RATES_HZ[1]
