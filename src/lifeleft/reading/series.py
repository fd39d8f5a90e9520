"""Histories of waveforms and spectra, one to a file or many in one: putting them in order, each with its time."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from lifeleft import parallel
from lifeleft.data.history import CONDITIONS, Asset, History, first_readable, new_log
from lifeleft.data.indicators import UNITS
from lifeleft.data.options import ReadOptions
from lifeleft.data.quantities import meaning_of
from lifeleft.data.signals import Spectrum
from lifeleft.data.times import CALENDAR_S
from lifeleft.data.words import place_key
from lifeleft.errors import DamagedFileError, InputError, about
from lifeleft.reading import formats
from lifeleft.reading.columns import MOST_STEADY, listed
from lifeleft.reading.datasets import missing_numbers
from lifeleft.reading.dates import date_in_name, times_in_names, times_of, zone_of
from lifeleft.reading.formats.contents import Block
from lifeleft.reading.joining import Readings, carried_forward
from lifeleft.reading.names import dated_name, place_in, stem_of, title_of, undated, variant_of
from lifeleft.reading.recordings import ONE_VISIT_S, FileSource, Visit, opened
from lifeleft.reading.takes import Takes, takes_in

Item = TypeVar("Item")


def natural_key(name: str) -> list[int | str]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name.lower()))]


def file_histories(path: Path, blocks: Sequence[Block], options: ReadOptions) -> list[History]:
    """The history of each bearing in one file."""
    found, by_place = opened(path, blocks, options)
    named_s = times_in_names([path.name], options.date_order, options.timezone)[0]
    histories = []
    for place, visits in by_place.items():
        times, clock = _times_of(visits, named_s, options)
        sources = [FileSource((path.absolute(),), options, (place, number)) for number in range(len(visits))]
        if len(visits) == len(by_place) == 1:
            sources = [FileSource((path.absolute(),), options)]
        with about(path):
            notes = _checked(visits, found, options)
        histories.append(
            History(
                f":{place}" if place else "",
                _log(times, [visit.conditions for visit in visits]),
                sources,
                asset=Asset.of(options, unit_known=found.unit_known),
                clock=clock,
                timezone=_zone(path, found, options) if clock == "calendar" else None,
                notes=notes,
                columns=tuple(found.uses.values()),
                files=(path,),
            )
        )
    return histories


def _times_of(visits: Sequence[Visit], named_s: float, options: ReadOptions) -> tuple[np.ndarray, str]:
    """The file's own, else by --interval; counted from the date in its name if it has no other."""
    times, clock = np.array([visit.time_s for visit in visits]), "elapsed"
    if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
        clock = "elapsed" if options.interval_s or len(visits) == 1 else "order"
        times = np.arange(len(visits)) * (options.interval_s or 1.0) + np.nan_to_num(times[0]) * (clock == "elapsed")
    if np.isfinite(named_s) and clock == "elapsed" and (times[0] < CALENDAR_S or len(visits) == 1):
        times = times - times[0] + named_s
    return times, "calendar" if times[0] > CALENDAR_S else clock


def _zone(path: Path, found: Takes, options: ReadOptions) -> str | None:
    named = date_in_name(path.name)[0]
    return zone_of(named, options.timezone) if named else options.timezone or found.timezone


def _log(times: np.ndarray, conditions: Sequence[Mapping[str, float]]) -> np.ndarray:
    names = {name for each in conditions for name in each}
    return new_log(times, **{name: [each.get(name, np.nan) for each in conditions] for name in names})


def _checked(visits: Sequence[Visit], found: Takes, options: ReadOptions) -> tuple[str, ...]:
    """The file's notes. A first recording too strong for any machine is not in the unit that it is taken in."""
    notes = list(found.notes)
    for signal in first_readable([visit.signals for visit in visits]):
        values = np.nan_to_num(signal.values)
        # By the median, so that a knock does not count.
        spread = 1.4826 * np.median(np.abs(values - np.median(values, axis=1, keepdims=True)), axis=1)
        level = (values[:, 1:].max(axis=1) if isinstance(signal, Spectrum) else spread).min()
        if level > MOST_STEADY.get(signal.quantity, np.inf) and not (options.unit or options.sensitivity):
            words = (
                f"a steady {level:.0f} {UNITS[signal.quantity]} is impossible; "
                "give the true unit with --unit, such as mg, or give --sensitivity"
            )
            if found.unit_known and not any("declared" in use.why for use in found.uses.values()):
                raise InputError(words)
            notes.append(words)
    return tuple(dict.fromkeys(notes))


def joined(histories: Sequence[History]) -> History:
    """Dated histories of one bearing, as one."""
    log = np.concatenate([history.log for history in histories])
    _, rows = np.unique(log["time_s"], return_index=True)
    sources = [source for history in histories for source in history.sources]
    notes = [note for history in histories for note in history.notes]
    if repeats := len(log) - len(rows):
        notes.append(f"left out {repeats} of its recordings, for repeating an earlier time")
    return replace(
        histories[0],
        log=log[rows],
        sources=[sources[row] for row in rows],
        notes=tuple(dict.fromkeys(notes)),
        files=tuple(path for history in histories for path in history.files),
    )


def with_table(history: History, table: History) -> History:
    """A bearing's recordings and its table of ready values, as one history."""
    times = np.union1d(history.log["time_s"], table.log["time_s"])
    own, ready = (np.searchsorted(times, each.log["time_s"]) for each in (history, table))
    log = new_log(
        times, **{name: carried_forward(Readings(table.log["time_s"], table.log[name]), times) for name in CONDITIONS}
    )
    for name in CONDITIONS:
        log[name][own] = np.where(np.isnan(history.log[name]), log[name][own], history.log[name])
    columns = {indicator: np.full(len(times), np.nan) for indicator in table.table}
    for indicator, values in table.table.items():
        columns[indicator][ready] = values
    sources = dict(zip(own.tolist(), history.sources, strict=True))
    return replace(
        history,
        log=log,
        sources=[sources.get(row) for row in range(len(times))],
        table=columns,
        notes=history.notes + table.notes,
        columns=history.columns + table.columns,
        files=history.files + table.files,
    )


def series_in(files: Sequence[Path], options: ReadOptions) -> dict[str, list[Path]]:
    """The files of each bearing in a folder, under the part of their names that says which; "" if there is one."""
    names = _names(files)
    dated = 2 * sum(bool(date_in_name(name)[0]) for name in names) > len(files)
    stems = [undated(name) if dated else _without_count(stem_of(name)) for name in names]
    places = {stem: place_in(stem) for stem in set(stems)}
    groups: dict[tuple[str, ...], list[int]] = {}
    for number, stem in enumerate(stems):
        groups.setdefault(place_key(places[stem]), []).append(number)
    if len(groups) == 1:
        return {"": list(files)}
    if dated:
        times = times_in_names(names, options.date_order, options.timezone)
        # Names that count up or comment ("after greasing") differ too, but do not recur or share their times.
        stamps = [{times[number] for number in numbers if np.isfinite(times[number])} for numbers in groups.values()]
        distinct = len(set().union(*stamps))
        shapes = {re.sub(r"\d+", "", place) for place in places.values()}
        at_once = distinct < sum(map(len, stamps)) and (len(groups) < len(files) or len(shapes) > 1 == distinct)
        recurring = [own for own in stamps if len(own) > 1]
        several = at_once or (len(recurring) > 1 and 2 * sum(map(len, recurring)) > sum(map(len, stamps)))
    else:
        lettered = [key for key, numbers in groups.items() if len(numbers) > 3 and re.search(r"[^\W\d]", "".join(key))]
        several = len(lettered) > 1
    if not several:
        return {"": list(files)}
    return {places[stems[numbers[0]]]: [files[number] for number in numbers] for numbers in groups.values()}


def _names(files: Sequence[Path]) -> list[str]:
    """With their folders' dates, unless they all share one."""
    together = len(files) > 1 and len({path.parent for path in files}) == 1
    return [path.name if together else dated_name(path) for path in files]


def _without_count(stem: str) -> str:
    return undated(re.sub(r"\d+(?=\D*$)", " ", stem) + ".csv")


class _Sample(NamedTuple):
    """The first readable file of a variant, which stands for the rest."""

    last: Block
    found: Takes
    notes: tuple[str, ...]

    @classmethod
    def of(cls, path: Path, options: ReadOptions) -> "_Sample":
        blocks = formats.load(path, options)
        found, by_place = opened(path, blocks, options)
        with about(path):
            return cls(blocks[-1], found, _checked(next(iter(by_place.values())), found, options))


def folder_history(files: list[Path], options: ReadOptions) -> History:
    """The history of a file to each recording, or to each direction of one.

    They are timed by their names, else their contents, else their folders, else their numbers.
    """
    variants = [variant_of(path.name) for path in files]
    samples = _samples(files, variants, options)
    notes = [note for sample in samples.values() for note in sample.notes]
    times = times_in_names([path.name for path in files], options.date_order, options.timezone)
    takes = [take for sample in samples.values() for take in sample.found.takes]
    dated_inside = any(take.start or (take.offset_s or 0) > CALENDAR_S for take in takes)
    conditions: list[Mapping[str, float]] = [{}] * len(files)
    if any(take.conditions for take in takes) or (dated_inside and not _distinct(times, variants)):
        uses = [use for sample in samples.values() for use in sample.found.uses.values()]
        in_columns = any(meaning_of(use.taken_as).kind in (*CONDITIONS, "tachometer") for use in uses if use.taken_as)
        inside, conditions = _facts(files, options, whole=in_columns)
        times = inside if not _distinct(times, variants) and _distinct(inside, variants) else times
    if not _distinct(times, variants):
        times = times_in_names(_names(files), options.date_order, options.timezone)
    clock, within = "calendar", ONE_VISIT_S
    if not _distinct(times, variants):
        numbers = _numbers(files, variants)
        notes += missing_numbers(np.unique(numbers[np.isfinite(numbers)]).astype(int))
        times, within = (numbers - np.nanmin(numbers)) * (options.interval_s or 1.0), 0.0
        clock = "elapsed" if options.interval_s else "order"
    visits = _visits(times, variants, within)
    if left_out := sorted(set(range(len(files))).difference(*visits)):
        names = listed([files[number].name for number in left_out], 5)
        notes.append(f"left out {len(left_out)} of its files, for having no time or number of their own: {names}")
    # Where whole files have no last line end either, a short one is merely short.
    lengths = [0 if each.last.unterminated else len(each.last.columns[0].values) for each in samples.values()]
    return History(
        "",
        _log(times[[visit[0] for visit in visits]], [_merged([conditions[n] for n in visit]) for visit in visits]),
        [
            FileSource(tuple(files[n].absolute() for n in sorted(visit)), options, usual_samples=min(lengths))
            for visit in visits
        ],
        asset=Asset.of(options, unit_known=all(sample.found.unit_known for sample in samples.values())),
        clock=clock,
        timezone=_zone(files[visits[0][0]], next(iter(samples.values())).found, options)
        if clock == "calendar"
        else None,
        notes=tuple(dict.fromkeys(notes)),
        columns=tuple(dict.fromkeys(use for each in samples.values() for use in each.found.uses.values())),
        files=tuple(files),
    )


def of_first_readable(files: Sequence[Path], read: Callable[[Path], Item]) -> Item:
    """Numbered files come before any stray summary. A few that fail for want of an option are enough to tell."""
    errors: list[InputError] = []
    for path in sorted(files, key=lambda path: not re.search(r"\d", path.name)):
        try:
            return read(path)
        except InputError as error:
            errors.append(error)
            if sum(not isinstance(each, DamagedFileError) for each in errors) > 2:
                break
    raise most_telling(errors)


def most_telling(errors: list[InputError]) -> InputError:
    return next((each for each in errors if not isinstance(each, DamagedFileError)), errors[0])


def _samples(files: list[Path], variants: list[str], options: ReadOptions) -> dict[str, _Sample]:
    """A variant that cannot be read stops nothing if another can: its files are named when their turn comes."""
    samples, errors = {}, []
    for variant, _ in Counter(variants).most_common():
        own = [path for path, each in zip(files, variants, strict=True) if each == variant]
        try:
            samples[variant] = of_first_readable(own, partial(_Sample.of, options=options))
        except InputError as error:
            errors.append(error)
    if not samples:
        raise errors[0]
    return samples


def _merged(conditions: list[Mapping[str, float]]) -> Mapping[str, float]:
    return conditions[0] if len(conditions) == 1 else {k: v for each in reversed(conditions) for k, v in each.items()}


def _distinct(times: np.ndarray, variants: list[str]) -> bool:
    """Whether most of the files have a time of their own, among those of their variant."""
    return 2 * len({pair for pair in zip(times.tolist(), variants, strict=True) if pair[0] == pair[0]}) > len(times)


def _visits(times: np.ndarray, variants: list[str], within_s: float) -> list[list[int]]:
    """The files of each recording. One that repeats another's time and variant is left out."""
    visits: list[list[int]] = []
    for number in np.argsort(times, kind="stable")[: np.isfinite(times).sum()].tolist():
        later_s = times[number] - times[visits[-1][0]] if visits else np.inf
        if later_s <= within_s and all(variants[number] != variants[other] for other in visits[-1]):
            visits[-1].append(number)
        elif later_s > 0:
            visits.append([number])
    return visits


def _facts(files: list[Path], options: ReadOptions, *, whole: bool) -> tuple[np.ndarray, list[Mapping[str, float]]]:
    """The start time and conditions inside each file."""
    starts, stamps_s, conditions = zip(*parallel.map(partial(_facts_of, options, whole), files), strict=True)
    return np.fmax(times_of(starts, options.date_order, options.timezone), stamps_s), list(conditions)


def _facts_of(options: ReadOptions, whole: bool, path: Path) -> tuple[str | None, float, Mapping[str, float]]:
    try:
        takes = takes_in(formats.load(path, options, whole=whole), title_of(path.name), options).takes
    except InputError:
        return None, np.nan, {}  # named when its turn comes to be read
    stamp_s = takes[0].offset_s or 0
    return takes[0].start, stamp_s if stamp_s > CALENDAR_S else np.nan, Visit(np.nan, takes).conditions


def _numbers(files: list[Path], variants: list[str]) -> np.ndarray:
    """The one number that counts up through each variant's names, NaN for strays; else the names' natural order."""
    counts = Counter(variants)
    if 2 * min(counts.values()) <= max(counts.values()) or len(counts) == 1:
        return _counted([stem_of(path.name) for path in files])
    numbers = np.full(len(files), np.nan)
    for variant in counts:
        own = [number for number, each in enumerate(variants) if each == variant]
        numbers[own] = _counted([stem_of(files[number].name) for number in own])
    return numbers


def _counted(stems: list[str]) -> np.ndarray:
    shapes = [re.sub(r"\d+", "0", stem.lower()) for stem in stems]
    usual = Counter(shapes).most_common(1)[0][0]
    members = [index for index, shape in enumerate(shapes) if shape == usual]
    if len(members) > len(stems) / 2:
        fields = np.array([re.findall(r"\d+", stems[index]) for index in members], float)
        counting = [column for column in fields.T if (np.diff(column) > 0).all()]
        if counting and np.median(np.diff(counting[0]) if len(members) > 1 else 1) < 1000:
            numbers = np.full(len(stems), np.nan)
            step = np.gcd.reduce(np.diff(counting[0]).astype(int)) if len(members) > 3 else 1
            numbers[members] = counting[0] // step
            return numbers
    return np.arange(len(stems), dtype=float)
