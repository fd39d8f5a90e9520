"""Putting recordings in order, one to a file or many in one, and giving each its time."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from lifeleft.data.history import Asset, History, new_log
from lifeleft.data.options import ReadOptions
from lifeleft.data.recording import Recording
from lifeleft.data.signals import Source
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import DamagedFileError, InputError, about
from lifeleft.reading import formats
from lifeleft.reading.datasets import missing_numbers
from lifeleft.reading.dates import parse_dates, times_in_names
from lifeleft.reading.formats.contents import Contents
from lifeleft.reading.waveforms import FileSource, Signals, signals_of


def natural_key(name: str) -> list[int | str]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.lower()))]


def file_history(path: Path, contents: Contents, signals: Signals, options: ReadOptions) -> History:
    """The history in one file."""
    first = signals.waveform(0)
    count, offsets = len(signals.parts), signals.offsets_s
    clock = "elapsed" if offsets is not None or options.interval_s or count == 1 else "order"
    times = np.arange(count) * (options.interval_s or 1.0) if offsets is None else offsets
    start = np.fmax(*(times_in_names([path.name], options.date_order), _starts([contents.start], options)))[0]
    if times[0] > CALENDAR_S:
        clock = "calendar"
    elif np.isfinite(start) and clock == "elapsed":
        times, clock = times - times[0] + start, "calendar"
    sources: list[Source] = (
        [FileSource(path.absolute(), options, part) for part in range(count)]
        if count > 1
        else [Recording(0, first.values, rate_hz=first.rate_hz, channels=first.channels)]
    )
    asset = Asset.of(options, unit_known=signals.unit_known)
    return History("", new_log(times, **signals.conditions), sources, asset=asset, clock=clock, notes=signals.notes)


def folder_history(files: list[Path], first: Contents, signals: Signals, options: ReadOptions) -> History:
    """The history of a file to each recording: timed by their names, else their contents, else their numbers."""
    notes, clock = list(signals.notes), "calendar"
    times = times_in_names([path.name for path in files], options.date_order)
    starts, conditions = (
        _facts(files, options) if signals.conditions or (first.start and not _distinct(times)) else ([], {})
    )
    if not _distinct(times) and _distinct(inside := _starts(starts, options)):
        times = inside
    if _distinct(times):
        order = np.argsort(times, kind="stable")
        order = order[np.isfinite(times[order])]
        order = order[np.append(True, np.diff(times[order]) > 0)]
    else:
        numbers = _numbers([path.name.removesuffix(path.suffix) for path in files])
        order = np.flatnonzero(np.isfinite(numbers))
        notes += missing_numbers(numbers[order].astype(int))
        times = (numbers - numbers[order[0]]) * (options.interval_s or 1.0)
        clock = "elapsed" if options.interval_s else "order"
    if left_out := np.setdiff1d(np.arange(len(files)), order).tolist():
        names = ", ".join(files[index].name for index in left_out[:5])
        notes.append(f"left out {len(left_out)} of its files, for having no time or number of their own: {names}")
    log = new_log(times[order], **{name: values[order] for name, values in conditions.items()})
    # Where whole files have no last line end either, a short one is merely short.
    usual_samples = 0 if first.unterminated else len(signals.channels[0].values)
    sources = [FileSource(files[index].absolute(), options, usual_samples=usual_samples) for index in order]
    return History(
        "", log, sources, asset=Asset.of(options, unit_known=signals.unit_known), clock=clock, notes=tuple(notes)
    )


def _distinct(times: np.ndarray) -> bool:
    """Whether most of the files have a time of their own."""
    return len(np.unique(times[np.isfinite(times)])) > len(times) / 2


def _starts(texts: list[str | None], options: ReadOptions) -> np.ndarray:
    return (
        parse_dates(pl.Series(texts, dtype=pl.String), options.date_order)
        if any(texts)
        else np.full(len(texts), np.nan)
    )


def _facts(files: list[Path], options: ReadOptions) -> tuple[list[str | None], dict[str, np.ndarray]]:
    """The start time and conditions inside each file, read one file at a time."""
    starts: list[str | None] = [None] * len(files)
    conditions: dict[str, np.ndarray] = {}
    for index, path in enumerate(files):
        try:
            contents = formats.load(path, options)
            starts[index] = contents.start
            with about(path):
                for name, values in signals_of(contents, options).conditions.items():
                    conditions.setdefault(name, np.full(len(files), np.nan))[index] = values[0]
        except DamagedFileError:
            continue  # named when its turn comes to be read
    return starts, conditions


def _numbers(stems: list[str]) -> np.ndarray:
    """The one number that counts up through the names, NaN for strays; else the names' natural order."""
    shapes = [re.sub(r"\d+", "0", stem.lower()) for stem in stems]
    usual = max(set(shapes), key=shapes.count)
    members = [index for index, shape in enumerate(shapes) if shape == usual]
    if len(members) > len(stems) / 2:
        fields = np.array([re.findall(r"\d+", stems[index]) for index in members], float)
        counting = [column for column in fields.T if (np.diff(column) > 0).all()]
        if counting and np.median(np.diff(counting[0]) if len(members) > 1 else 1) < 1000:
            numbers = np.full(len(stems), np.nan)
            step = np.gcd.reduce(np.diff(counting[0]).astype(int)) if len(members) > 3 else 1
            numbers[members] = counting[0] // step
            return numbers
    if len(set(shapes)) > 1 and min(shapes.count(shape) for shape in set(shapes)) > 3:
        raise InputError(
            f"its files form several series ({', '.join(sorted(set(shapes))[:3])}); put each in a folder of its own"
        )
    return np.arange(len(stems), dtype=float)
