"""Finding the histories that a path stands for, naming them, and giving each its events."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Unpack

from lifeleft.data import events
from lifeleft.data.events import EVENTS_FILE, Event
from lifeleft.data.history import History
from lifeleft.data.keywords import ReadingOptions
from lifeleft.data.options import EACH_FOLDER, SETTINGS_FILE, ReadOptions, files_above
from lifeleft.errors import DamagedFileError, InputError, about
from lifeleft.reading import folders, formats
from lifeleft.reading.bearings import grouped
from lifeleft.reading.datasets import DATA_SETS, is_cut_short
from lifeleft.reading.events import name_key, read_events, unmatched_note
from lifeleft.reading.folders import Found, in_file, with_notes
from lifeleft.reading.names import period_of, stem_of
from lifeleft.reading.recordings import visits_in_file
from lifeleft.reading.series import natural_key
from lifeleft.reading.tables import conditions_table, with_conditions

__all__ = ["forget_files", "in_file", "in_folder", "is_data_file", "is_passed_over", "read", "read_all"]

MAX_DEPTH = 16
_STRAY_FILES = 2
_NOT_DATA = re.compile(r"(?i)[.~]|__macosx|(read_?me|notes?|licen[cs]e|changelog|info|description)\b|events\.csv$")

PathLike = str | os.PathLike[str]


class _Located(NamedTuple):
    root: Path
    """What its name is relative to."""
    place: Path
    history: History
    """Named for its column or life alone, as ":2" or "#1"."""
    events: list[Event]
    named: bool = True
    current: bool = True

    def name(self, root: Path | None = None) -> str:
        return _name(root or self.root, self.place, self.history)


def is_passed_over(name: str) -> bool:
    """Whether a file or folder is hidden, or is notes, by its name."""
    return bool(_NOT_DATA.match(name))


def is_data_file(name: str) -> bool:
    """Notes, pictures and hidden files are not."""
    return not is_passed_over(name) and formats.suffix_of(name) in formats.READERS


def read(path: PathLike, **options: Unpack[ReadingOptions]) -> History:
    """Read one bearing's history; its current life, if an events file splits it.

    Parameters
    ----------
    path : path
        A file or a folder of recordings. ``FILE:NAME`` names one bearing of a fleet table, and ``PATH#2`` one life.
    **options
        Any of `ReadingOptions`.

    Returns
    -------
    History

    Raises
    ------
    InputError
        If it cannot be read as it stands, or holds several bearings. The message gives the fix.
    """
    found = [history for history in read_all(path, **options) if history.current]
    if len(found) > 1:
        names = ", ".join(history.name for history in found[:4])
        raise InputError(f"{path} holds {len(found)} histories ({names}); name one, or use read_all")
    return found[0]


def read_all(paths: PathLike | Iterable[PathLike], **options: Unpack[ReadingOptions]) -> list[History]:
    """Read every history under some paths.

    Parameters
    ----------
    paths : path or iterable of paths
        Files and folders.
    **options
        Any of `ReadingOptions`.

    Returns
    -------
    list of History
        Each life that an events file marks out is a history of its own.
    """
    given = ReadOptions.parse(options)
    listed = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    try:
        if repeated := [path for path, count in Counter(map(_absolute, listed)).items() if count > 1]:
            raise InputError(f"{repeated[0].name} is given twice; give each history once")
        # Files of one folder are read together, so that weekly exports named one by one are joined too.
        together = grouped(listed, lambda path: (_absolute(path).parent,) if path.is_file() else path)
        located = [entry for own in together for entry in _under(own, given)]
    except OSError as error:
        raise InputError(f"{str(error.filename)[:200]}: cannot be read ({error.strerror})") from None
    whole = {each.place.name for each in located if each.history.outcome == "failed"}
    located = [each for each in located if not (is_cut_short(each.place) and each.place.name in whole)]
    names = [each.name() for each in located]
    if len(set(names)) < len(names):
        common = Path(os.path.commonpath([each.place.parent for each in located]))
        names = [each.name(common) for each in located]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two histories would be named {twice[0]}; give each once, or rename one of their files")
    return [
        replace(each.history, name=name, named=each.named, current=each.current)
        for name, each in zip(names, located, strict=True)
    ]


def in_folder(root: Path, folder: Path, given: ReadOptions) -> list[tuple[History, list[Event]]]:
    """The histories whose files lie directly in `folder`, named as `read_all(root)` names them, with their events.

    They are not yet split into lives.
    """
    options = given.with_settings(folder)
    try:
        files, _, notes = _listing(folder, options)
        located = _located(
            _absolute(root),
            with_notes(folders.in_folder(folder, files, options), notes),
            _absolute(folder),
            whole=False,
        )
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror})") from None
    return [(replace(each.history, name=each.name()), each.events) for each in located]


def forget_files() -> None:
    """Let go of the files that are kept open or in memory, so that they can be deleted."""
    visits_in_file.cache_clear()
    conditions_table.cache_clear()


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _name(root: Path, place: Path, history: History) -> str:
    """The path below the root, then the column or life that the history's own name holds so far."""
    if place == root:
        return place.name + history.name
    return (place.with_name(stem_of(place.name)) if place.is_file() else place).relative_to(
        root
    ).as_posix() + history.name


def _under(paths: list[Path], given: ReadOptions) -> list[_Located]:
    """The lives that a folder, a file, NAME:PLACE#LIFE, or several files of one folder stand for."""
    path, part = paths[0], ""
    if not path.exists():
        path, part = _with_part(path)
    if len(paths) > 1:
        options = given.with_settings(path.parent)
        published = any(data_set(path.parent, [path], options) for data_set in DATA_SETS)
        found = [f for each in paths for f in in_file(each, options)] if published else folders.in_files(paths, options)
    else:
        found = _walk(path, given, set()) if path.is_dir() else in_file(path, given.with_settings(path.parent))
    if not found:
        raise InputError(
            f"{path}: there are no recordings in it; the formats are {' '.join(filter(None, formats.READERS))}"
        )
    root = _absolute(path) if path.is_dir() else _absolute(path).parent
    own_file = len({each.place for each in found}) == len(found)
    lives = []
    for entry, (_, read, _) in zip(_located(root, found, None, whole=path.is_dir()), found, strict=True):
        with about(entry.place):
            split = events.split(entry.history, entry.events) if entry.events else [entry.history]
        for life in split:
            name, _, number = life.name.partition("#")
            if not part or part.lower() in (
                life.name.lower(),
                name.lower(),
                f"{read.name}#{number}".lower(),
                read.name.lower(),
            ):
                named = bool(part) or len(found) == 1 or (len(paths) > 1 and own_file)
                lives.append(entry._replace(history=life, named=named, current=life.current or "#" in part))
    if not lives:
        raise InputError(
            f"{path} has no {part}; it has {', '.join(f.history.name or 'one history' for f in found[:12])}"
        )
    return lives


def _with_part(path: Path) -> tuple[Path, str]:
    """The file or folder of a name such as fleet.csv:P101_DE#2, and the rest of it."""
    text = str(path)
    for match in re.finditer(r"[:#]", text):
        if match.start() and (whole := Path(text[: match.start()])).exists():
            return whole, text[match.start() :]
    raise InputError(f"{path}: there is no such file or folder")


def _located(root: Path, found: list[Found], only: Path | None, *, whole: bool) -> list[_Located]:
    """With their conditions, options and events.

    Events that name no bearing are noted: of every events file, or of that in the folder `only`. `whole` says that all
    below the root was read.
    """
    sharing = Counter(each.place for each in found)
    logbook, located = _Logbook(), []
    for place, history, options in found:
        alone, place = sharing[place] == 1, _absolute(place)
        own = logbook.events_of(place, history, options, alone=alone)
        if options.conditions:
            history = with_conditions(history, options, _name(root, place, history))
        if options.machine == EACH_FOLDER or (history.machine and not options.machine):
            options = replace(options, machine=_machine(root, place, history, options))
        if options.rpm or options.load_n or options.outcome or options.machine:
            history = history.with_options(options)
        files = (*history.files, *logbook.beside(place))
        name = "" if alone and not place.is_dir() else history.name
        located.append(_Located(root, place, replace(history, name=name, files=files), own))
    if located and (notes := logbook.unmatched(root, only, whole=whole)):
        first = located[0].history
        located[0] = located[0]._replace(history=replace(first, notes=(*first.notes, *notes)))
    return located


def _machine(root: Path, place: Path, history: History, options: ReadOptions) -> str | None:
    """A machine that is its folder is named by its path, since two areas may each have a folder "pump"."""
    # A folder of recordings is a bearing, and its machine is the folder above.
    folder = place if place.is_dir() and history.name else place.parent
    if options.machine != EACH_FOLDER and history.machine not in (folder.name, stem_of(place.name)):
        return None
    own = folder if options.machine or history.machine == folder.name else folder / stem_of(place.name)
    return own.relative_to(root).as_posix() if own != root and own.is_relative_to(root) else own.name


class _Logbook:
    """The events files at and above some histories, each read once, and which of their names were matched."""

    def __init__(self) -> None:
        self.above: dict[Path, tuple[list[Path], list[Path]]] = {}
        self.listed: dict[tuple[Path, bool], dict[str, tuple[str, list[Event]]]] = {}
        self.matched: set[str] = set()
        self.names: list[str] = []

    def _above(self, place: Path) -> tuple[list[Path], list[Path]]:
        if place not in self.above:
            folder = place if place.is_dir() else place.parent
            self.above[place] = files_above(folder, EVENTS_FILE), files_above(folder, SETTINGS_FILE)
        return self.above[place]

    def beside(self, place: Path) -> list[Path]:
        """The events and settings files that bear on it."""
        return [path for paths in self._above(place) for path in paths]

    def events_of(self, place: Path, history: History, options: ReadOptions, *, alone: bool) -> list[Event]:
        """Those of the nearest file that names the bearing, by its path from there or by its own name."""
        found: list[Event] = []
        dated = history.clock == "calendar"
        for path in self._above(place)[0]:
            if (path, dated) not in self.listed:
                self.listed[path, dated] = {}
                for name, own in read_events(path, options, dated=dated).items():
                    self.listed[path, dated].setdefault(name_key(name), (name, []))[1].extend(own)
            own_name = _name(place.parent, place, history)
            names = [own_name, place.name + history.name, history.name[1:], _name(path.parent, place, history)]
            names += [_name(place.parent, place, replace(history, name=""))] if alone else []
            keys = {name_key(name) for name in names if name} | ({""} if path.parent == place else set())
            self.matched |= keys
            self.names.append(history.name[1:] or own_name)
            found = found or [event for key in keys for event in self.listed[path, dated].get(key, ("", []))[1]]
        return found

    def unmatched(self, root: Path, only: Path | None, *, whole: bool) -> list[str]:
        """A name may be of a bearing that was not asked for, if its file or folder is there."""
        notes = []
        for path, listed in {path: listed for (path, _), listed in self.listed.items()}.items():
            if only not in (None, path.parent):
                continue
            names = [name for key, (name, _) in listed.items() if key not in self.matched]
            if names and not (whole and path.parent.is_relative_to(root)):
                there = {name_key(part) for each in _some_paths(path.parent) for part in (each.name, each.stem)}
                names = [name for name in names if name_key(re.split(r"[/:]", name)[0]) not in there]
            notes += [unmatched_note(path, name, self.names) for name in names[:10]]
        return notes


def _some_paths(folder: Path) -> Iterator[Path]:
    """The files two folders deep, and the folders three."""
    for pattern in ("*", "*/*/", "*/*/*/", "*/*.*"):
        yield from folder.glob(pattern)


def _listing(folder: Path, options: ReadOptions) -> tuple[list[Path], list[str], list[str]]:
    """Its data files, the names of its folders, and notes on the links that lead nowhere."""
    files, below, notes = [], [], []
    with os.scandir(folder) as listing:
        for entry in (each for each in listing if not is_passed_over(each.name)):
            if entry.is_symlink() and not os.path.exists(entry):  # noqa: PTH110, since Path.exists raises for some
                notes.append(f"skipped {folder / entry.name}: it is a link that leads nowhere")
            elif entry.is_dir():
                below.append(entry.name)
            elif entry.is_file() and is_data_file(entry.name):
                files.append(folder / entry.name)
    if options.conditions:
        files = [path for path in files if path.name != options.conditions.name]
    return files, sorted(below, key=natural_key), notes


def _walk(folder: Path, given: ReadOptions, seen: set[Path], depth: int = 0) -> list[Found]:
    if depth > MAX_DEPTH:
        raise InputError(f"{folder}: folders are nested over {MAX_DEPTH} deep; name one further down")
    if folder.resolve() in seen:
        return []
    seen.add(folder.resolve())
    found: list[Found] = []
    errors: list[InputError] = []
    try:
        options = given.with_settings(folder)
        files, names, notes = _listing(folder, options)
    except PermissionError:
        raise DamagedFileError(f"{folder}: it may not be read") from None
    try:
        found += folders.in_folder(folder, files, options)
    except InputError as error:
        # A table or two of something else stops nothing, but a folder of recordings that lacks an option does.
        if not isinstance(error, DamagedFileError) and len(files) > _STRAY_FILES:
            raise
        is_text = isinstance(error, DamagedFileError) and all(map(folders.is_loose_text, files))
        errors += [] if is_text and depth else [error]
        notes += [] if is_text else [f"skipped {error}"]
    with suppress(InputError, OSError):  # read apart, each folder gives its own cause
        dated = _dated_folders(folder, names)
        if sum(map(bool, map(period_of, dated))) > 1 and (joined := _across(folder, dated, options)):
            found += joined
            names = [name for name in names if folder / name not in dated]
    for name in names:
        try:
            found += _walk(folder / name, given, seen, depth + 1)
        except DamagedFileError as error:
            errors.append(error)
            notes.append(f"skipped {error}")
    if errors and not found:
        raise DamagedFileError(str(errors[0])) if depth else errors[0]
    return with_notes(found, notes)


def _dated_folders(folder: Path, names: list[str]) -> list[Path]:
    """Those for a year, month, week or day each, and those like them within."""
    found = []
    for path in (folder / name for name in names):
        if period_of(path) or re.fullmatch(r"20\d\d", path.name):
            within = _dated_folders(path, [] if path.is_symlink() else _listing(path, ReadOptions())[1])
            found += [path, *within] if within or period_of(path) else []
    return found


def _across(folder: Path, dated: list[Path], options: ReadOptions) -> list[Found] | None:
    """The histories of dated folders as if they were one, each with or without a folder for each bearing.

    None where they are to be read apart: one has settings or events of its own, or their files have no dates.
    """
    gathered: dict[Path, list[Path]] = {}
    notes: list[str] = []
    periods = set(dated)
    for each in dated:
        names = [name for name in _listing(each, options)[1] if each / name not in periods]
        for name in ("", *names):
            files, below, remarks = _listing(each / name, options)
            if (name and below) or any((each / name / own).exists() for own in (SETTINGS_FILE, EVENTS_FILE)):
                return None
            gathered.setdefault(folder / name, []).extend(sorted(files, key=lambda path: natural_key(path.name)))
            notes += remarks
    found: list[Found] = []
    for home in filter(gathered.__getitem__, gathered):
        if not (own := folders.across_folders(home, gathered[home], options)):
            return None
        found += own
    return with_notes(found, notes)
