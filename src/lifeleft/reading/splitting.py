"""Splitting a block that holds several waveforms or spectra into a block for each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from lifeleft.data import units
from lifeleft.data.options import RATES_HZ, ReadOptions
from lifeleft.data.quantities import CONDITION_UNITS, FEATURES, KEYS, Meaning, split_unit
from lifeleft.data.signals import MAX_CHANNELS, MIN_SAMPLES
from lifeleft.data.times import stamp
from lifeleft.errors import InputError
from lifeleft.reading import clocks, spectra
from lifeleft.reading.columns import meanings_of
from lifeleft.reading.formats.cells import coded
from lifeleft.reading.formats.contents import Block, Column
from lifeleft.reading.formats.layout import kind_of
from lifeleft.reading.reshaping import dated_columns

FEWEST_LINES = 16
_LOOKED_AT_ROWS = 512
_FEW_CODES = 2**16
_LEAST_COUNT = 3e4  # a time with no unit above this is a date, as a spreadsheet or Unix counts them


def is_table(block: Block, options: ReadOptions) -> bool:
    """Whether the rows are recordings rather than samples or lines: they hold features, or lie seconds apart."""
    if any(column.stacked for column in block.columns) or _samples_in_header(block) or _frequencies_in_header(block):
        return False
    meanings = meanings_of(block, options)
    if frequency_axis(block, meanings) is not None:
        return False
    if dated_columns(block):
        return True
    named = list(zip(block.columns, meanings, strict=True))
    featured = any(column.numeric and meaning.kind in FEATURES for column, meaning in named)
    if not any(meaning.kind == "time" for meaning in meanings) or (featured and not block.rate_hz):
        return featured and not clocks.is_sample_rate(block.rate_hz)
    head = [(column._replace(values=column.values[:_LOOKED_AT_ROWS]), meaning) for column, meaning in named]
    measured = [column.values for column, meaning in head if column.numeric and meaning.kind != "time"]
    swings = any((values < 0).mean() > 0.1 for values in measured)
    keys = [c for c, m in head if m.kind in KEYS or (m.kind is None and not c.numeric and c.values.n_unique() < 256)]
    rows = row_groups(keys)[0][1] if keys else np.arange(len(head[0][0].values))
    rows = rows[np.isfinite(measured[-1][rows])] if measured and np.isfinite(measured[-1][rows]).any() else rows
    sampled = swings or bool(options.rate_hz or block.rate_hz)
    steps_s = []
    for column, meaning in (each for each in head if each[1].kind == "time"):
        if column.numeric and not meaning.unit and not column.values[0] > _LEAST_COUNT:  # in seconds, ms or days
            return not sampled and bool(np.diff(column.values[rows]).max(initial=0) > 1 / RATES_HZ[0])
        times = _seconds(column, meaning, options)[rows]
        # Samples that are stamped to the second share each stamp by the hundred.
        if len(distinct := np.unique(times[np.isfinite(times)])) > max(1, len(rows) / MIN_SAMPLES):
            steps_s.append(np.median(np.diff(distinct)))
    return bool(min(steps_s) >= (1 if sampled else 1.1 / RATES_HZ[0])) if steps_s else len(rows) < MIN_SAMPLES


def _seconds(column: Column, meaning: Meaning, options: ReadOptions) -> np.ndarray:
    """Enough to tell how far apart the rows are."""
    try:
        return clocks.row_times([(column, meaning)], ReadOptions(date_order=options.date_order or "dmy"))[0]
    except InputError:
        return column.values if column.numeric else clocks.clock_seconds(column.values)


def frequency_axis(block: Block, meanings: Sequence[Meaning]) -> int | None:
    """The column, if there is one, that makes this a spectrum. A drive's frequency in a table does not keep rising."""
    axes = _frequency_axes(block, meanings)
    return min(axes, key=lambda number: units.is_order(meanings[number].unit), default=None)


def _frequency_axes(block: Block, meanings: Sequence[Meaning]) -> Iterator[int]:
    for number, (column, meaning) in enumerate(zip(block.columns, meanings, strict=True)):
        is_axis = meaning.kind == "frequency" or (number == 0 and meaning.kind == "rpm")
        if is_axis and column.numeric and len(values := column.values[:_LOOKED_AT_ROWS]) >= FEWEST_LINES:
            steps = np.diff(values)
            if (steps > 0).mean() > 0.9 and np.nanmin(values) < np.nanmax(column.values) / 3:
                yield number


def _samples_in_header(block: Block) -> list[Column]:
    """The columns numbered like s0, s1, s2 of a table that has a row for each waveform."""
    if len(block.columns) <= MAX_CHANNELS:
        return []
    numbered = [column for column in block.columns if column.numeric and re.fullmatch(r"\D{0,8}\d+", column.name)]
    swings = len(numbered) > MAX_CHANNELS and np.mean([column.values[0] < 0 for column in numbered]) > 0.1
    return numbered if swings else []


def _frequencies_in_header(block: Block) -> list[tuple[Column, float, str]]:
    """The columns named like 6.25 or "6.25 Hz" of a table that has a row for each spectrum."""
    if len(block.columns) <= FEWEST_LINES:
        return []
    lines = []
    for column in block.columns:
        if column.numeric and (match := re.fullmatch(r"(?i)(?:f_?)?(\d+(?:[.,]\d+)?)[ _]?(k?hz|cpm)?", column.name)):
            lines.append((column, float(match[1].replace(",", ".")), match[2] or "Hz"))
    steps = np.diff([line[1] for line in lines])
    if len(lines) < FEWEST_LINES or len(lines) == len(block.columns) or steps.min() <= 0:
        return []
    # Sensors' numbers rise evenly too, but a spectrum begins near 0 and its step is not 1 without saying Hz.
    numbered = steps.max() == 1 and lines[0][1] > 0 and lines[0][0].name.isdigit()
    return lines if np.ptp(steps) < 0.2 * steps.mean() and not numbered else []


def single_blocks(block: Block, options: ReadOptions) -> Iterator[tuple[str, Block]]:
    """The blocks of one recording each that it holds, and the bearing that a column gives each to."""
    if samples := _samples_in_header(block):
        names = {column.name for column in samples}
        others = [column for column in block.columns if column.name not in names]
        block = replace(block, columns=[*others, Column("1", np.column_stack([each.values for each in samples]))])
    elif lines := _frequencies_in_header(block):
        block = _with_rows_stacked(block, lines)
    if any(column.stacked for column in block.columns):
        yield from _by_row(block, options)
        return
    meanings = meanings_of(block, options)
    named = list(zip(block.columns, meanings, strict=True))
    keys = [(c, m) for c, m in named if m.kind in (*KEYS, "recording")]
    if (axis := frequency_axis(block, meanings)) is not None:
        if len(parts := _with_own_axes(block, meanings)) > 1:
            yield from (each for part in parts for each in single_blocks(part, options))
            return
        if not (placed := np.isfinite(block.columns[axis].values)).all():
            columns = [column._replace(values=column.values[np.flatnonzero(placed)]) for column in block.columns]
            yield from single_blocks(replace(block, columns=columns), options)
            return
        if whole := spectra.with_magnitudes(block):
            yield from single_blocks(whole, options)
            return
        keys += [(c, m) for c, m in named if m.kind == "time"]
        if dated := [column for column in block.columns if kind_of(column.name) == "date"]:
            yield from (("", _of_date(block, block.columns[axis], column)) for column in dated)
            return
    if not keys:
        yield "", block
        return
    groups = row_groups([column for column, _ in keys])
    firsts = [(c._replace(values=c.values[[int(rows[0]) for _, rows in groups]]), m) for c, m in keys]
    others = [column for column in block.columns if not any(column is key for key, _ in keys)]
    for (place, facts), (_, rows) in zip(_facts(block, firsts, len(groups), options), groups, strict=True):
        yield place, replace(facts, columns=[column._replace(values=column.values[rows]) for column in others])


def _with_own_axes(block: Block, meanings: Sequence[Meaning]) -> list[Block]:
    """Spectra side by side, each after its own frequencies. Hz beside orders is one axis twice."""
    axes = list(_frequency_axes(block, meanings))
    starts = [axis for before, axis in pairwise(axes) if axis > before + 1]
    shared, bounds = block.columns[: axes[0]], [axes[0], *starts, len(block.columns)]
    return [replace(block, columns=shared + block.columns[first:stop]) for first, stop in pairwise(bounds)]


def _with_rows_stacked(block: Block, lines: list[tuple[Column, float, str]]) -> Block:
    amplitudes = np.column_stack([column.values for column, _, _ in lines])
    axis = Column("frequency", np.broadcast_to([line[1] for line in lines], amplitudes.shape), lines[0][2])
    names = {column.name for column, _, _ in lines}
    others = [column for column in block.columns if column.name not in names]
    unit = lines[0][0].unit
    return replace(block, columns=[*others, axis, Column("1", amplitudes, "" if units.is_frequency(unit) else unit)])


def _of_date(block: Block, axis: Column, column: Column) -> Block:
    return replace(block, columns=[axis, column._replace(name="1")], start=split_unit(column.name)[0])


def _by_row(block: Block, options: ReadOptions) -> Iterator[tuple[str, Block]]:
    stacked = [column for column in block.columns if column.stacked]
    named = [(c, m) for c, m in zip(block.columns, meanings_of(block, options), strict=True) if not c.stacked]
    conditions = [column for column, meaning in named if meaning.kind in CONDITION_UNITS and column.numeric]
    for row, (place, facts) in enumerate(_facts(block, named, len(stacked[0].values), options)):
        columns = [column._replace(values=np.asarray(column.values[row])) for column in stacked]
        if count := len(columns[0].values):
            steady = [column._replace(values=np.broadcast_to(column.values[row], count)) for column in conditions]
            yield place, replace(facts, columns=columns + steady)


def _facts(block: Block, named: list[clocks.Named], count: int, options: ReadOptions) -> Iterator[tuple[str, Block]]:
    """From columns that have a row for each recording: its bearing, and its block's time, rate, unit and title."""

    def cells(*kinds: str) -> list[str]:
        columns = [as_text(column).fill_null("").to_list() for column, meaning in named if meaning.kind in kinds]
        return [" ".join(row).strip() for row in zip(*columns, strict=True)] or [""] * count

    times, clock, zone = None, "", ""
    if any(meaning.kind == "time" for _, meaning in named):
        times, clock, timing = clocks.row_times(named, options)
        zone = "Z" if clocks.zone_in(timing, options) else ""
    rates = next((column.values for column, meaning in named if meaning.kind == "rate" and column.numeric), None)
    places, tags, named_units = cells("machine", "bearing", "sensor"), cells("tag", "direction"), cells("unit")
    if any(meaning.kind == "direction" for _, meaning in named):
        tags = [re.sub(r"\b(\d\d?)$", r"ch\1", tag) for tag in tags]
    for row in range(count):
        facts = replace(
            block,
            name=f"{block.name} {tags[row]}".strip(),
            unit=named_units[row] or block.unit,
            rate_hz=block.rate_hz if rates is None else float(rates[row]),
        )
        if times is not None and clock == "calendar":
            facts = replace(
                facts, start=f"{stamp(times[row], 'microseconds')}{zone}" if np.isfinite(times[row]) else None
            )
        elif times is not None:
            facts = replace(facts, offset_s=times[row])
        yield places[row], facts


def as_text(column: Column) -> pl.Series:
    """A key column's cells. Sensor number 7 is "7", not "7.0"."""
    if not column.numeric:
        return column.values.cast(pl.String)
    numbers = pl.Series(column.values, nan_to_null=True)
    whole = not (np.nan_to_num(column.values) % 1).any()
    return (numbers.cast(pl.Int64, strict=False) if whole else numbers).cast(pl.String)


def row_groups(keys: Sequence[Column]) -> list[tuple[tuple[str, ...], np.ndarray]]:
    """The cells that the keys have together, each with its rows, in the order in which they first appear."""
    columns = [coded(as_text(column) if column.numeric else column.values) for column in keys]
    together, count = columns[0][0], len(columns[0][1])
    for codes, distinct in columns[1:]:
        together, count = together.astype(np.int64) * len(distinct) + codes, count * len(distinct)
        if count > _FEW_CODES:
            found, together = np.unique(together, return_inverse=True)
            count = len(found)
    together = together.astype(np.uint16) if count <= _FEW_CODES else together  # these NumPy sorts in linear time
    sizes = np.bincount(together)
    groups = np.split(np.argsort(together, kind="stable").astype(np.int32), sizes[sizes > 0].cumsum()[:-1])
    groups.sort(key=lambda rows: rows[0])
    firsts = [rows[0] for rows in groups]
    cells = zip(*(distinct.gather(codes[firsts]).str.strip_chars() for codes, distinct in columns), strict=True)
    return list(zip(cells, groups, strict=True))
