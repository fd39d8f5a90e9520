"""What LabVIEW writes: TDMS and LVM files."""

import math
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lifeleft.data import units
from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import meaning_of
from lifeleft.errors import DamagedFileError
from lifeleft.reading.formats.contents import Block, Column, check_size, labelled
from lifeleft.reading.formats.text import decode

_UNSET_BEFORE = np.datetime64("1971")  # a time that was never set is LabVIEW's epoch, 1904


def read_tdms(path: Path, options: ReadOptions) -> list[Block]:
    """A block for the channels of each group that share an axis."""
    from nptdms import TdmsFile

    blocks = []
    with TdmsFile.open(path) as file:
        check_size(sum(len(channel) for group in file.groups() for channel in group.channels()))
        for group in file.groups():
            by_axis: dict[tuple[Any, ...], list[Any]] = {}
            for channel in filter(len, group.channels()):
                by_axis.setdefault(_axis_of(channel), []).append(channel)
            for channels in by_axis.values():
                # A time channel has none of the waveform properties that the channels beside it may have.
                clocks = [each for each in group.channels() if _is_clock(each) and len(each) == len(channels[0])]
                if any(each.dtype.kind in "fiuc" and not _is_clock(each) for each in channels):
                    facts = {**file.properties, **group.properties, **channels[0].properties}
                    columns = [_column(each) for each in {each.name: each for each in (*clocks, *channels)}.values()]
                    blocks.append(_tdms_block(group.name, columns, facts, file.file_status.incomplete_final_segment))
    if not blocks:
        raise DamagedFileError("it holds no samples")
    return blocks


def _axis_of(channel: Any) -> tuple[Any, ...]:
    return len(channel), *(channel.properties.get(f"wf_{key}") for key in ("increment", "start_time", "xunit_string"))


def _is_clock(channel: Any) -> bool:
    return channel.dtype.kind == "M" or meaning_of(channel.name).kind == "time"


def _column(channel: Any) -> Column:
    values = channel[:]
    if values.dtype.kind == "M":
        return Column(channel.name, pl.Series(values.astype("datetime64[us]")).dt.replace_time_zone("UTC"))
    if values.dtype.kind not in "fiucb":
        return Column(channel.name, pl.Series(values.tolist(), dtype=pl.String))
    unit = channel.properties.get("unit_string") or channel.properties.get("NI_UnitDescription") or ""
    return labelled(channel.name, np.abs(values) if values.dtype.kind in "cb" else values, str(unit))


def _tdms_block(name: str, columns: list[Column], facts: Mapping[str, Any], cut_off: bool) -> Block:
    step, first = facts.get("wf_increment"), float(facts.get("wf_start_offset") or 0)
    axis, unit = str(facts.get("wf_xname", "")), str(facts.get("wf_xunit_string", ""))
    stamps = (facts.get(key) for key in ("wf_start_time", "NI_ExpStartTimeStamp", "datetime", "DateTime"))
    start = next((f"{each}Z" for each in stamps if isinstance(each, np.datetime64) and each > _UNSET_BEFORE), None)
    rpm = next((float(v) for key, v in facts.items() if _is_speed(key) and isinstance(v, int | float)), None)
    if step and (frequency := _frequency_axis(axis, unit, first, step, len(columns[0].values))):
        return Block([frequency, *columns], name, start=start, rpm=rpm, cut_off=cut_off)
    second = units.in_seconds(unit) or 1
    step_s, clocked = (step or 0) * second, any(meaning_of(each.name).kind == "time" for each in columns)
    if step_s >= 1 and start and not clocked:  # a trend
        later_s = first * second + step_s * np.arange(len(columns[0].values))
        times = np.datetime64(start[:-1], "us") + (1e6 * later_s).astype("m8[us]")
        return Block([Column("time", pl.Series(times).dt.replace_time_zone("UTC")), *columns], name, cut_off=cut_off)
    # LabVIEW writes an increment of 1 for data that has no timing.
    return Block(columns, name, None if step_s in (0, 1) else 1 / step_s, start, first * second, rpm, cut_off=cut_off)


def _is_speed(key: str) -> bool:
    return "rpm" in key.lower() and meaning_of(key).kind == "rpm"


def _frequency_axis(name: str, unit: str, first: float, step: float, count: int) -> Column | None:
    named = meaning_of(name or "time")
    if not (units.is_frequency(unit) or named.kind == "frequency"):
        return None
    return Column("frequency", first + step * np.arange(count), unit or named.unit or "Hz")


def read_lvm(path: Path, options: ReadOptions) -> list[Block]:
    """A block for the channels of each segment that share an axis."""
    import lvm_read

    file = lvm_read.read_str(decode(path.read_bytes()))  # its `read` loads and writes pickles beside the file
    segments = [file[number] for number in range(file["Segments"]) if len(file[number].get("data", ()))]
    if not segments:
        raise DamagedFileError("it holds no samples")
    runs = [[segments[0]]]
    for before, segment in pairwise(segments):
        if _continues(before, segment):
            runs[-1].append(segment)
        else:
            runs.append([segment])
    joined = ({**run[0], "data": np.concatenate([segment["data"] for segment in run])} for run in runs)
    return [block for segment in joined for block in _segment_blocks(segment, file.get("X_Columns", "One"))]


def _continues(before: Mapping[str, Any], segment: Mapping[str, Any]) -> bool:
    """Whether it begins where the one before ends, as when a loop writes one long recording piece by piece."""
    if any(before.get(key, [0])[0] != segment.get(key, [0])[0] for key in ("Date", "Delta_X")):
        return False
    if before["Channel names"] != segment["Channel names"] or "Time" not in segment:
        return False
    hours, minutes, seconds = np.subtract(
        *(np.array(each["Time"][0].replace(",", ".").split(":"), float) for each in (segment, before))
    )
    lasts_s = len(before["data"]) * before["Delta_X"][0]
    later_s = 3600 * hours + 60 * minutes + seconds or segment["X0"][0] - before["X0"][0]
    return math.isclose(later_s, lasts_s, rel_tol=0.01)


def _segment_blocks(segment: Mapping[str, Any], x_columns: str) -> list[Block]:
    def header(key: str, place: int, default: Any = "") -> Any:
        cells = segment.get(key, ())
        return cells[place] if place < len(cells) and cells[place] == cells[place] else default

    by_axis: dict[tuple[Any, ...], tuple[int, np.ndarray | None, list[Column]]] = {}
    positions = None
    for number, (name, values) in enumerate(zip(segment["Channel names"], segment["data"].T, strict=False)):
        if name == "X_Value":
            positions = values
        elif name != "Comment" and (known := np.flatnonzero(np.isfinite(values))).size:
            place, count = number - (x_columns != "No"), known[-1] + 1  # the header rows begin with their key
            axis = (header("Delta_X", place), header("X_Dimension", place), header("Samples", place))
            _, _, columns = by_axis.setdefault((*axis, count), (place, positions, []))
            columns.append(labelled(name, values[:count], header("Y_Unit_Label", place)))
    blocks = []
    for (step, dimension, samples, count), (place, positions, columns) in by_axis.items():
        start = f"{header('Date', place)} {header('Time', place)[:15]}".strip() or None
        unit, first = header("X_Unit_Label", place), header("X0", place, 0.0)
        axis_column = _frequency_axis(dimension, unit, first, step, count)
        # Delta_X is written to few figures, and a slow log's is a placeholder, so the X column comes first.
        if not axis_column and positions is not None and np.isfinite(positions[:count]).all():
            axis_column = Column("time", positions[:count], unit or "s")
        timed = dimension in ("Time", "") and 0 < step < 1
        blocks.append(
            Block(
                [axis_column, *columns] if axis_column else columns,
                rate_hz=1 / step if step > 0 and (timed or not axis_column) else None,
                start=start,
                cut_off=count < (samples or 0),
            )
        )
    return blocks
