"""The histories in one folder's files, or in one file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lifeleft.data.history import History
from lifeleft.data.options import ReadOptions
from lifeleft.data.words import is_a_bearing, is_anywhere, is_position, place_key, spelled, words_in
from lifeleft.errors import DamagedFileError, InputError, about
from lifeleft.reading import formats
from lifeleft.reading.bearings import grouped
from lifeleft.reading.columns import listed
from lifeleft.reading.datasets import DATA_SETS
from lifeleft.reading.dates import date_in_name
from lifeleft.reading.formats.contents import Block
from lifeleft.reading.names import dated_name, has_clock, stem_of, undated
from lifeleft.reading.recordings import opened
from lifeleft.reading.series import (
    file_histories,
    folder_history,
    joined,
    most_telling,
    natural_key,
    of_first_readable,
    series_in,
    with_table,
)
from lifeleft.reading.splitting import is_table
from lifeleft.reading.tables import histories_in
from lifeleft.reading.trends import Table, table_of

_OUTPUT_COLUMNS = ({"age_s", "state", "health"}, {"history", "recording", "window", "time_s"})


class Found(NamedTuple):
    place: Path
    """The file or folder that it is named after. For files that were joined, what their names share."""
    history: History
    """Named "", or ":PLACE" if the file names the bearing."""
    options: ReadOptions


def is_loose_text(path: Path) -> bool:
    """Such a file is as often notes as data."""
    return formats.suffix_of(path.name) in ("", ".txt")


def in_file(path: Path, options: ReadOptions) -> list[Found]:
    for data_set in DATA_SETS:
        if histories := data_set(path.parent, [path], options):
            return [Found(path, replace(history, outcome="running", files=(path,)), options) for history in histories]
    return in_files([path], options)


def in_folder(folder: Path, files: list[Path], options: ReadOptions) -> list[Found]:
    """A data set's layout, a file for each recording, or files that each hold a history or a part of one."""
    for data_set in DATA_SETS:
        if histories := data_set(folder, files, options):
            return [Found(folder, replace(history, files=tuple(files)), options) for history in histories]
    return _in_own_layout(folder, sorted(files, key=lambda path: natural_key(path.name)), options) if files else []


def across_folders(folder: Path, files: list[Path], options: ReadOptions) -> list[Found] | None:
    """The files of dated folders, as if they lay in `folder`. None if they have no dates to be joined by."""
    if any(data_set(files[0].parent, files[:1], options) for data_set in DATA_SETS) or _are_numbered(files):
        return None
    found = _in_own_layout(folder, files, options)
    if any(each.history.clock != "calendar" for each in found):
        return None
    parents = {path.parent for path in files}
    return [
        each._replace(place=folder if each.place in parents else folder / each.place.name)
        if each.place != folder and len({path.parent for path in each.history.files}) > 1
        else each
        for each in found
    ]


def _are_numbered(files: list[Path]) -> bool:
    """Whether each folder counts its files from the start, as a test rig's runs do."""
    names = [path.name for path in files if path.parent == files[0].parent]
    counted = [name for name in names if not (has_clock(name) or date_in_name(name)[0] or _is_point(stem_of(name)))]
    return len({re.sub(r"\d+", "", name) for name in counted}) < len(counted)


def _is_point(name: str) -> bool:
    """As P101 and 2H are, and pump_001 is not."""
    return bool((is_a_bearing(name) or re.match(r"\d[HVA]", name)) and not re.search(r"[ _-]0\d\d+$", name))


def _in_own_layout(folder: Path, files: list[Path], options: ReadOptions) -> list[Found]:
    suffixes = Counter(formats.suffix_of(path.name) for path in sorted(files, key=lambda path: path.suffix == ".txt"))
    suffix = suffixes.most_common(1)[0][0]
    usual = [path for path in files if formats.suffix_of(path.name) == suffix]
    loaded: dict[Path, list[Block]] = {}

    def is_one_recording(path: Path) -> bool:
        loaded.clear()
        loaded[path] = formats.load(path, options)
        return _is_one_recording(path, loaded[path], options)

    if not of_first_readable(usual, is_one_recording):
        return in_files(files, options, skipping=True, loaded=loaded)
    return _of_recordings(folder, files, suffix, options)


def _of_recordings(folder: Path, files: list[Path], suffix: str, options: ReadOptions) -> list[Found]:
    """A bearing may have its waveforms in one format, its spectra in another, and a table of trends beside them."""
    undated_files = [path for path in files if not date_in_name(path.name)[0]]
    trends = _trends_in(undated_files, options) if len(undated_files) < len(files) / 2 else []
    others = {path for path in files if formats.suffix_of(path.name) != suffix}
    others = {path for path in others if not (date_in_name(dated_name(path))[0] and _is_like(path, options))}
    tabled = {path for each in trends for path in each.history.files}
    recordings = [path for path in files if path not in others and path not in tabled] if others or tabled else files
    found, notes = [], []
    with about(folder):
        for place, own in series_in(recordings, options).items():
            try:
                history = folder_history(own, options)
                found.append(Found(folder, replace(history, name=f":{place}" if place else ""), options))
            except InputError as error:
                if len(own) > 1 or len(own) == len(recordings):
                    raise
                notes.append(f"skipped {error}")
    for trend in trends:
        key = place_key(trend.history.name) if len(found) > 1 or len(trends) > 1 else None
        number = next((n for n, each in enumerate(found) if key in (None, place_key(each.history.name))), None)
        if number is None or found[number].history.table or found[number].history.clock != "calendar":
            found.append(trend)
        else:
            found[number] = found[number]._replace(history=with_table(found[number].history, trend.history))
    if names := sorted(path.name for path in others - tabled if not is_loose_text(path)):
        notes.append(f"{len(names)} files are not {suffix} like the rest and are left out: {listed(names, 5)}")
    return with_notes(_with_machines(found), notes)


def _trends_in(files: list[Path], options: ReadOptions) -> list[Found]:
    """The histories of those that are dated tables."""
    try:
        found = in_files(files, options, skipping=True)
    except InputError:
        return []
    return [each for each in found if each.history.table and each.history.clock == "calendar"]


def _is_one_recording(path: Path, blocks: list[Block], options: ReadOptions) -> bool:
    with about(path):
        if _are_tables(blocks, options):
            return False
    return sum(map(len, opened(path, blocks, options)[1].values())) == 1


def _is_like(path: Path, options: ReadOptions) -> bool:
    try:
        return _is_one_recording(path, formats.load(path, options), options)
    except InputError:
        return False


def in_files(
    files: Sequence[Path],
    options: ReadOptions,
    *,
    skipping: bool = False,
    loaded: dict[Path, list[Block]] | None = None,
) -> list[Found]:
    """Of files in one folder. A bearing's rows are joined across them.

    With `skipping`, a file that cannot be read is named in a note, unless there is no other.
    """
    tables: list[Table] = []
    signals: list[tuple[Path, History]] = []
    errors: list[InputError] = []
    notes: list[str] = []
    for path in files:
        try:
            blocks = (loaded or {}).pop(path, None) or formats.load(path, options)
            if skipping and _is_output(blocks):
                continue
            with about(path):
                if _are_tables(blocks, options):
                    tables.append(table_of(blocks, options, path))
                else:
                    signals += [(path, history) for history in file_histories(path, blocks, options)]
        except InputError as error:
            # An option that one file lacks, such as the order of its dates, must not cost a bearing a week unseen.
            if not skipping or "--date-order" in str(error) or "--decimal" in str(error):
                raise
            errors.append(error)
            if not is_loose_text(path) or not isinstance(error, DamagedFileError):
                notes.append(f"skipped {error}")
        blocks = []  # the text of a large table is let go before its histories are made
    found = _of_signals(signals, options)
    try:
        found += (
            [Found(_shared(own, history), history, options) for own, history in histories_in(tables, options)]
            if tables
            else []
        )
    except InputError as error:
        if not (skipping and found):
            raise
        notes.append(f"skipped {error}")
    if not found and errors:
        raise most_telling(errors)
    found.sort(key=lambda each: (natural_key(each.place.name), natural_key(each.history.name)))
    return with_notes(_with_machines(found), notes)


def _is_output(blocks: list[Block]) -> bool:
    """What `predict --history` or `features` wrote."""
    return any(map({column.name for column in blocks[0].columns}.issuperset, _OUTPUT_COLUMNS))


def _are_tables(blocks: list[Block], options: ReadOptions) -> bool:
    """By the fullest, so that a sheet of settings or totals does not decide."""
    return is_table(max(blocks, key=lambda block: len(block.columns) * len(block.columns[0].values)), options)


def _of_signals(histories: list[tuple[Path, History]], options: ReadOptions) -> list[Found]:
    """Dated files of one series, each with several recordings, are one history."""

    def series(entry: tuple[Path, History]) -> tuple[str, str]:
        path, history = entry
        return undated(path.name).lower() if history.clock == "calendar" and len(
            history
        ) > 1 else path.name, history.name

    found = []
    for entries in grouped(histories, series):
        history = joined([each for _, each in entries]) if len(entries) > 1 else entries[0][1]
        found.append(Found(_shared([path for path, _ in entries], history), history, options))
    return found


def _shared(files: list[Path], history: History) -> Path:
    """The place of a history that is read from these files."""
    if len(history.files) == 1:
        return files[0]
    if not is_anywhere(history.name):
        return files[0] if len(files) == 1 else files[0].parent
    names = {undated(path.name) for path in history.files}
    shared = min(names, key=len) if len(names) == 1 else _common_words(sorted(names))
    return files[0].with_name(shared) if shared else files[0].parent


def _common_words(names: list[str]) -> str:
    first, *others = (re.split(r"([\W_]+)", name) for name in names)
    count = next((n for n, word in enumerate(first) if any(each[n : n + 1] != [word] for each in others)), len(first))
    return "".join(first[:count]).strip(" _.-") or stem_of(names[0])


def _with_machines(found: list[Found]) -> list[Found]:
    """Bearings whose names differ only in the end of the shaft, as P101_DE and P101_NDE do, are one machine."""
    shafts = [_shaft_of(each) for each in found] if len(found) > 1 else [None] * len(found)
    ends: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    for name, end in filter(None, shafts):
        ends.setdefault(place_key(name), set()).add(end)
    return [
        each._replace(history=replace(each.history, machine=shaft[0]))
        if shaft and not each.history.machine and len(ends[place_key(shaft[0])]) > 1
        else each
        for each, shaft in zip(found, shafts, strict=True)
    ]


def _shaft_of(found: Found) -> tuple[str, tuple[str, ...]] | None:
    """Its name without the words that say which end, and those words; None if it has none."""
    name = found.history.name[1:]
    if is_anywhere(name):
        name = f"{found.place.absolute().name if found.place.is_dir() else undated(found.place.name)} {name}"
    words = list(words_in(name))
    ends = [word for word in words if any(map(is_position, place_key(word.text)))]
    # A route numbers a machine's bearings, as in "P-101 2"; but "Pump 2" is another pump.
    if not ends and len(key := place_key(name)) > 1 and re.fullmatch(r"\d", key[-1]) and is_a_bearing(key[-2]):
        ends = words[-1:] if found.history.name and not is_anywhere(found.history.name) else []
    if not ends:
        return None
    rest = spelled([word for word in words if word not in ends])
    return rest if place_key(rest) else found.place.absolute().parent.name, place_key(spelled(ends))


def with_notes(found: list[Found], notes: Sequence[str]) -> list[Found]:
    """What is said of a folder goes with the first of its histories."""
    if not (notes and found):
        return found
    first = found[0].history
    return [found[0]._replace(history=replace(first, notes=(*first.notes, *notes))), *found[1:]]
