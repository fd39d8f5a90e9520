"""The histories in one folder's files, or in one file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lifeleft.data.history import History
from lifeleft.data.options import ReadOptions
from lifeleft.data.words import is_anywhere
from lifeleft.errors import DamagedFileError, InputError, about
from lifeleft.reading import formats
from lifeleft.reading.bearings import grouped
from lifeleft.reading.columns import listed
from lifeleft.reading.datasets import DATA_SETS
from lifeleft.reading.dates import date_in_name
from lifeleft.reading.formats.contents import Block
from lifeleft.reading.names import stem_of, undated
from lifeleft.reading.recordings import opened
from lifeleft.reading.series import file_histories, folder_history, joined, natural_key, series_in
from lifeleft.reading.splitting import is_table
from lifeleft.reading.tables import histories_in
from lifeleft.reading.trends import Table, table_of

_LOOSE_TEXT = ("", ".txt")  # as often notes as data
_FORECAST_COLUMNS = {"age_s", "state", "health"}


class Found(NamedTuple):
    place: Path
    """The file or folder that it is named after. For files that were joined, what their names share."""
    history: History
    """Named "", or ":PLACE" if the file names the bearing."""
    options: ReadOptions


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
    if not files:
        return []
    files = sorted(files, key=lambda path: natural_key(path.name))
    suffixes = Counter(formats.suffix_of(path.name) for path in sorted(files, key=lambda path: path.suffix == ".txt"))
    suffix = suffixes.most_common(1)[0][0]
    usual = [path for path in files if formats.suffix_of(path.name) == suffix]
    loaded: dict[Path, list[Block]] = {}
    if not _has_a_file_for_each_recording(usual, options, loaded):
        return in_files(files, options, skipping=True, loaded=loaded)
    # A bearing may have its waveforms in one format and its spectra in another.
    usual = (
        [path for path in files if path in usual or (date_in_name(path.name)[0] and _is_like(path, options))]
        if len(suffixes) > 1
        else usual
    )
    found, notes = [], []
    with about(folder):
        for place, own in series_in(usual, options).items():
            try:
                found.append(
                    Found(folder, replace(folder_history(own, options), name=f":{place}" if place else ""), options)
                )
            except InputError as error:
                if len(own) > 1 or len(own) == len(usual):
                    raise
                notes.append(f"skipped {error}")
    if others := [
        path.name for path in sorted(set(files) - set(usual)) if formats.suffix_of(path.name) not in _LOOSE_TEXT
    ]:
        notes.append(f"{len(others)} files are not {suffix} like the rest and are left out: {listed(others, 5)}")
    return with_notes(found, notes)


def _has_a_file_for_each_recording(files: list[Path], options: ReadOptions, loaded: dict[Path, list[Block]]) -> bool:
    """By the first that can be read, which is left in `loaded`. Numbered files come before any stray summary."""
    errors: list[InputError] = []
    for path in sorted(files, key=lambda path: not re.search(r"\d", path.stem)):
        try:
            loaded[path] = formats.load(path, options)
            return _is_one_recording(path, loaded[path], options)
        except InputError as error:
            loaded.clear()
            errors.append(error)
            if sum(not isinstance(each, DamagedFileError) for each in errors) > 2:
                break
    raise _most_telling(errors)


def _most_telling(errors: list[InputError]) -> InputError:
    return next((each for each in errors if not isinstance(each, DamagedFileError)), errors[0])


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
            if skipping and _is_forecast(blocks):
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
            if formats.suffix_of(path.name) not in _LOOSE_TEXT or not isinstance(error, DamagedFileError):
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
        raise _most_telling(errors)
    found.sort(key=lambda each: (natural_key(each.place.name), natural_key(each.history.name)))
    return with_notes(found, notes)


def _is_forecast(blocks: list[Block]) -> bool:
    """What `predict --history` wrote."""
    return {column.name for column in blocks[0].columns} >= _FORECAST_COLUMNS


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


def with_notes(found: list[Found], notes: Sequence[str]) -> list[Found]:
    """What is said of a folder goes with the first of its histories."""
    if not (notes and found):
        return found
    first = found[0].history
    return [found[0]._replace(history=replace(first, notes=(*first.notes, *notes))), *found[1:]]
