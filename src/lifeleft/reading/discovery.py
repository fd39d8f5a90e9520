"""Finding the histories that a path stands for."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lifeleft.data import events
from lifeleft.data.history import History, first_readable
from lifeleft.data.options import ReadOptions
from lifeleft.errors import DamagedFileError, InputError, about
from lifeleft.reading import formats
from lifeleft.reading.datasets import DATA_SETS, is_cut_short
from lifeleft.reading.events import read_events
from lifeleft.reading.formats.contents import Contents
from lifeleft.reading.series import file_history, folder_history, natural_key
from lifeleft.reading.tables import is_table, table_histories, with_conditions
from lifeleft.reading.waveforms import Signals, signals_of

MAX_DEPTH = 16
_NOT_DATA = re.compile(r"(?i)[.~]|__macosx|(read_?me|notes?|licen[cs]e|changelog|info|description)\b|events\.csv$")

PathLike = str | os.PathLike[str]


def is_data_file(name: str) -> bool:
    """Notes, pictures and hidden files are not."""
    return not _NOT_DATA.match(name) and formats.suffix_of(name) in formats.READERS


def read(path: PathLike, **options: Any) -> History:
    """The one history at `path`; its current life, if an events file splits it. See `ReadOptions` for the options."""
    found = [history for history in read_all(path, **options) if history.current]
    if len(found) > 1:
        names = ", ".join(history.name for history in found[:4])
        raise InputError(f"{path} holds {len(found)} histories ({names}); name one, or use read_all")
    return found[0]


def read_all(paths: PathLike | Iterable[PathLike], **options: Any) -> list[History]:
    """Every history under the paths, with each life that an events file marks out as a history of its own."""
    given = ReadOptions.parse(options)
    located: list[tuple[Path, Path, History]] = []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        located += _under(Path(path), given)
    whole = {place.name for _, place, history in located if history.outcome == "failed"}
    located = [entry for entry in located if not (is_cut_short(entry[1]) and entry[1].name in whole)]
    names = [_name(root, place, history) for root, place, history in located]
    if len(set(names)) < len(names):
        common = Path(os.path.commonpath([place.parent for _, place, _ in located]))
        names = [_name(common, place, history) for _, place, history in located]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{repeated[0]} is given twice; give each history once")
    return [replace(history, name=name) for name, (_, _, history) in zip(names, located, strict=True)]


def _name(root: Path, place: Path, history: History) -> str:
    """The path below the root, then the column or life that the history's own name holds so far."""
    return (place.with_suffix("") if place.is_file() else place).relative_to(root).as_posix() + history.name


def _under(path: Path, given: ReadOptions) -> list[tuple[Path, Path, History]]:
    """(the root for names, the file or folder, the history) for each history that one path stands for."""
    part = ""
    if not path.exists() and (match := re.fullmatch(r"(.+?)((?::[^:#]+)?(?:#\d+)?)", path.name)):
        path, part = path.with_name(match[1]), match[2]
    if not path.exists():
        raise InputError(f"{path}{part}: there is no such file or folder")
    top = Path(os.path.normpath(path.absolute()))
    try:
        found = list(_walk(path, given, set()) if path.is_dir() else in_file(path, given.with_settings(path.parent)))
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror})") from None
    if not found:
        raise InputError(
            f"{path}: there are no recordings in it; the formats are {' '.join(filter(None, formats.READERS))}"
        )
    entries = []
    for place, history, options in found:
        place = Path(os.path.normpath(place.absolute()))
        for life in _lives(place, with_conditions(history, options).with_options(options), options):
            if not part or part in (life.name, life.name.partition("#")[0]):
                chosen = replace(life, named=len(found) == 1 or bool(part), current=life.current or "#" in part)
                entries.append((top.parent if place == top else top, place, chosen))
    if not entries:
        raise InputError(
            f"{path} has no {part}; it has {', '.join(history.name or 'one history' for _, history, _ in found)}"
        )
    return entries


def _lives(place: Path, history: History, options: ReadOptions) -> list[History]:
    """Split by the nearest events file that names the bearing, by its path from there or by its own name."""
    for folder in (place, *place.parents):
        if (path := folder / events.EVENTS_FILE).is_file():
            by_bearing = read_events(path, options)
            own = _name(place.parent, place, history)
            keys = [own, place.name + history.name, history.name.lstrip(":") or own]
            keys.append("" if folder == place else _name(folder, place, history))
            if listed := [event for key in {key.lower() for key in keys} for event in by_bearing.get(key, [])]:
                with about(place):
                    return events.split(history, listed)
            if folder == place and by_bearing and not history.name:
                raise InputError(f"{path} does not name {own}, the bearing of its folder")
    return [history]


Found = tuple[Path, History, ReadOptions]


def _walk(folder: Path, given: ReadOptions, seen: set[Path], depth: int = 0) -> Iterator[Found]:
    if depth > MAX_DEPTH:
        raise InputError(f"{folder}: folders are nested over {MAX_DEPTH} deep; name one further down")
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    options = given.with_settings(folder)
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if not _NOT_DATA.match(entry.name)]
    files = [folder / e.name for e in entries if e.is_file() and is_data_file(e.name)]
    if options.conditions:
        files = [path for path in files if path.name != options.conditions.name]
    folders = sorted((entry.name for entry in entries if entry.is_dir()), key=natural_key)
    below = [found for name in folders for found in _walk(folder / name, given, seen, depth + 1)]
    try:
        yield from _in_folder(folder, files, options)
    except DamagedFileError:
        # Stray text beside the bearings' folders, or in a side folder of notes, is no history.
        if not below and (not depth or any(formats.suffix_of(path.name) not in ("", ".txt") for path in files)):
            raise
    yield from below


def _in_folder(folder: Path, files: list[Path], options: ReadOptions) -> Iterator[Found]:
    for data_set in DATA_SETS:
        if histories := data_set(folder, files, options):
            yield from ((folder, history, options) for history in histories)
            return
    if not files:
        return
    files.sort(key=lambda path: natural_key(path.name))
    suffix = Counter(
        formats.suffix_of(path.name) for path in sorted(files, key=lambda path: path.suffix == ".txt")
    ).most_common(1)[0][0]
    usual = [path for path in files if formats.suffix_of(path.name) == suffix]
    # Numbered files first: a stray summary table must not decide what the folder holds.
    contents, signals = first_readable(
        [partial(_open, path, options) for path in sorted(usual, key=lambda path: not re.search(r"\d", path.stem))]
    )
    if signals and len(signals.parts) == 1:
        with about(folder):
            history = folder_history(usual, contents, signals, options)
        history.first_signals()
        if others := [path.name for path in files if formats.suffix_of(path.name) not in (suffix, "", ".txt")]:
            note = f"{len(others)} files are not {suffix} like the rest and are left out: {', '.join(others[:5])}"
            history = replace(history, notes=(*history.notes, note))
        yield folder, history, options
        return
    found, notes = [], []
    for path in files:
        try:
            found += in_file(path, options)
        except DamagedFileError as error:
            notes += [f"skipped {error}"] if formats.suffix_of(path.name) not in ("", ".txt") else []
    place, history, _ = found[0]
    yield from [(place, replace(history, notes=(*history.notes, *notes)), options), *found[1:]]


def _open(path: Path, options: ReadOptions) -> tuple[Contents, Signals | None]:
    contents = formats.load(path, options)
    with about(path):
        return contents, None if is_table(contents, options) else signals_of(contents, options)


def in_file(path: Path, options: ReadOptions) -> list[Found]:
    for data_set in DATA_SETS:
        if histories := data_set(path.parent, [path], options):
            return [(path, replace(history, outcome="running"), options) for history in histories]
    contents, signals = _open(path, options)
    with about(path):
        histories = (
            [file_history(path, contents, signals, options)] if signals else table_histories(contents, "", options)
        )
    return [(path, history, options) for history in histories]
