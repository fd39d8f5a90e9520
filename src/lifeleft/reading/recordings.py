"""Gathering a file's takes into each bearing's recordings, and reading them again when they are called for."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lifeleft.data.options import ReadOptions
from lifeleft.data.signals import Signal, Spectrum, Waveform
from lifeleft.data.times import CALENDAR_S, LATEST_S
from lifeleft.data.words import is_a_bearing
from lifeleft.errors import DamagedFileError, InputError, about
from lifeleft.reading import formats
from lifeleft.reading.dates import date_in_name, times_of
from lifeleft.reading.formats.contents import Block
from lifeleft.reading.names import place_in, title_of
from lifeleft.reading.takes import Take, Takes, takes_in

ONE_VISIT_S = 1800.0  # a collector takes a bearing's directions one after another, within this time


class Visit(NamedTuple):
    """The takes of one recording."""

    time_s: float
    """NaN if the file does not say."""
    takes: list[Take]

    def signals(self) -> tuple[Signal, ...]:
        pulses_s = next((take.pulses_s for take in self.takes if take.pulses_s is not None), None)
        signals = together(signal for take in self.takes for signal in take.signals())
        if pulses_s is None:
            return signals
        return tuple(each._replace(pulses_s=pulses_s) if isinstance(each, Waveform) else each for each in signals)

    @property
    def conditions(self) -> dict[str, float]:
        return {name: value for take in reversed(self.takes) for name, value in take.conditions.items()}


def together(signals: Iterable[Signal]) -> tuple[Signal, ...]:
    """With the channels of one quantity and axis in one signal. Of two channels of one name, the first stands."""
    if len(signals := tuple(signals)) == 1:
        return signals
    merged: dict[tuple[object, ...], Signal] = {}
    for signal in signals:
        axis = signal.frequencies_hz.tobytes() if isinstance(signal, Spectrum) else signal.rate_hz
        first = merged.setdefault(key := (signal.quantity, signal.values.shape[1], axis), signal)
        if new := [number for number, name in enumerate(signal.channels) if name not in first.channels]:
            names = first.channels + tuple(signal.channels[number] for number in new)
            merged[key] = first._replace(values=np.concatenate([first.values, signal.values[new]]), channels=names)
    return tuple(merged.values())


def visits_in(found: Takes, options: ReadOptions) -> dict[str, list[Visit]]:
    """Each bearing's recordings in order, under its name in the file."""
    takes = found.takes
    starts = times_of(
        [take.start or date_in_name(take.name)[0] for take in takes], options.date_order, options.timezone
    )
    offsets = np.array([np.nan if take.offset_s is None else take.offset_s for take in takes])
    if np.isfinite(offsets).any():
        offsets = np.nan_to_num(offsets)
    times = np.where(np.isnan(starts) | (offsets > CALENDAR_S), offsets, starts + np.nan_to_num(offsets))
    times[np.abs(times) > LATEST_S] = np.nan
    by_place: dict[str, list[tuple[float, Take]]] = {}
    for place, time_s, take in zip(_places(takes, times), times, takes, strict=True):
        by_place.setdefault(place, []).append((time_s, take))
    visits = {place: _visits(timed) for place, timed in by_place.items()}
    return {place: own for place, own in visits.items() if own}


def _places(takes: Sequence[Take], times: np.ndarray) -> list[str]:
    """Groups named "DE" and "NDE" are two bearings, and "Log 1" and "Log 2" two recordings of one."""
    if len({take.name for take in takes}) == 1:
        return [take.place for take in takes]
    named = [place_in(date_in_name(take.name)[1]) for take in takes]
    rivals: dict[frozenset, list[int]] = {}
    for number, take in enumerate(takes):
        rivals.setdefault(take.keys, []).append(number)
    for numbers in rivals.values():
        places, own_times = Counter(named[number] for number in numbers), np.sort(times[numbers])
        if len(places) == 1:
            continue
        numbered = len({re.sub(r"\d+", "", place) for place in places}) == 1
        closest_s = np.diff(own_times).min() if np.isfinite(own_times).all() else None
        recurring = min(places.values()) > 1 and not numbered
        at_once = not numbered and (closest_s is None or closest_s < ONE_VISIT_S)
        if recurring or at_once or all(map(is_a_bearing, places)):
            return [f"{take.place} {place}".strip() for take, place in zip(takes, named, strict=True)]
    return [take.place for take in takes]


def _visits(timed: list[tuple[float, Take]]) -> list[Visit]:
    """By their times, if each has its own; else the nth take of each channel is of the nth recording."""
    signals = [(time_s, take) for time_s, take in timed if _has_signal(take)]
    visits: list[Visit] = []
    if all(np.isfinite(t) for t, _ in timed) and len({(t, take.keys) for t, take in signals}) == len(signals):
        for time_s, take in sorted(timed, key=lambda each: each[0]):
            last = visits[-1] if visits else None
            if last and time_s - last.time_s <= ONE_VISIT_S and all(take.keys.isdisjoint(t.keys) for t in last.takes):
                last.takes.append(take)
            else:
                visits.append(Visit(time_s, [take]))
    else:
        counts: Counter[frozenset] = Counter()
        for time_s, take in timed:
            if counts[take.keys] == len(visits):
                visits.append(Visit(time_s, []))
            visits[counts[take.keys]].takes.append(take)
            counts[take.keys] += 1
    return [visit for visit in visits if any(map(_has_signal, visit.takes))]


def _has_signal(take: Take) -> bool:
    return any(key[0] != "condition" for key in take.keys)


def opened(path: Path, blocks: Sequence[Block], options: ReadOptions) -> tuple[Takes, dict[str, list[Visit]]]:
    with about(path):
        found = takes_in(blocks, title_of(path.name), options)
        return found, visits_in(found, options)


@dataclass(frozen=True)
class FileSource:
    """A recording that stays in its files until it is called for. Only this travels to a worker."""

    paths: tuple[Path, ...]
    """One, or one for each direction or kind of measurement."""
    options: ReadOptions
    part: tuple[str, int] | None = None
    """Its bearing and number in a file of many recordings."""
    usual_samples: int = 0

    @property
    def path(self) -> Path:
        return self.paths[0]

    def __call__(self) -> tuple[Signal, ...]:
        if self.part is None:
            try:
                return together(signal for path in self.paths for signal in self._whole(path))
            except InputError as error:  # the history's first file could be read, so this one is the odd one out
                raise DamagedFileError(str(error)) from None
        with about(self.path):
            try:
                return visits_in_file(self.path, self.path.stat().st_mtime_ns, self.options)[self.part[0]][
                    self.part[1]
                ].signals()
            except (OSError, LookupError):
                raise DamagedFileError("it changed while it was being read") from None

    def _whole(self, path: Path) -> tuple[Signal, ...]:
        blocks = formats.load(path, self.options)
        with about(path):
            if blocks[-1].unterminated and (samples := len(blocks[-1].columns[0].values)) < self.usual_samples:
                raise DamagedFileError(f"it is cut off at {samples} of {self.usual_samples} samples; copy it again")
            found = takes_in(blocks, title_of(path.name), self.options)
            if len(found.takes) == 1:
                return Visit(np.nan, found.takes).signals()
            visits = [visit for own in visits_in(found, self.options).values() for visit in own]
            if len(visits) > 1:
                raise DamagedFileError(f"it holds {len(visits)} recordings where one was expected")
            return visits[0].signals()


@lru_cache(maxsize=2)
def visits_in_file(path: Path, modified_ns: int, options: ReadOptions) -> dict[str, list[Visit]]:
    """Kept, since its recordings are called for one by one."""
    return opened(path, formats.load(path, options), options)[1]
