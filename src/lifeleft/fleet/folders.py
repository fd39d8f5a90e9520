"""Following the watched folder: which of its subfolders have changed, and reading those as `predict` does."""

import contextlib
import json
import logging
import os
import re
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from lifeleft.data.events import EVENTS_FILE, Event, split
from lifeleft.data.history import History
from lifeleft.data.options import SETTINGS_FILE, ReadOptions, settings_above
from lifeleft.data.signals import Source
from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import InputError, StoreError
from lifeleft.fleet import mirroring
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.places import Places
from lifeleft.fleet.store import assets, messages, recordings
from lifeleft.fleet.store.assets import Entry
from lifeleft.fleet.wording import storable
from lifeleft.reading import discovery

SETTLE_S = 2.0
"""How long a folder's files must stand still before they are read."""
BUSY_S = 10.0
"""A folder that never stands still is read this often, without the files that are changing."""
GONE = "its files are no longer in the watched folder. Its history is kept; delete the asset if it is not wanted"

_RULING = (SETTINGS_FILE, EVENTS_FILE)  # these bear on every folder below them
_LOG = logging.getLogger("lifeleft")
_Listing = dict[str, object]
"""The size and time of each file that bears on how a folder is read, and its asset's settings."""


class _Pending(NamedTuple):
    listing: _Listing
    seen_s: float
    first_seen_s: float


class WatchedFolder:
    def __init__(self, fleet: Fleet, root: Path, stop: threading.Event | None = None) -> None:
        self.fleet, self.database, self.root = fleet, fleet.database, Path(os.path.normpath(root.absolute()))
        self._stop = stop or threading.Event()
        self._read: dict[Path, int] = {}
        """A hash of each folder's listing when it was last read."""
        self._pending: dict[Path, _Pending] = {}
        self._assets: dict[Path, set[int]] = {}
        self._problems: dict[Path, dict[str, str]] = {}
        self._conditions: set[Path] = set()
        self._unlisted = True

    def notice(self, paths: Iterable[Path] | None, now_s: float) -> None:
        """Look at the folders that these paths bear on, or with None at all of them."""
        if not self.root.is_dir():
            raise InputError(f"{self.root}: the watched folder is not there; nothing stored is lost")
        folders: set[Path] = set()
        for path in {self.root / SETTINGS_FILE} if paths is None else set(paths):
            if path.name in _RULING or path in self._conditions:
                folders |= self._below(path.parent)
            elif path in self._read or os.path.isdir(path):  # noqa: PTH112  (Path.is_dir can raise)
                folders |= self._below(path)
            elif path.parent in self._read:
                folders.add(path.parent)
        for folder in folders - self._pending.keys():
            if _hash(listing := self._listing(folder)) != self._read.get(folder):
                self._pending[folder] = _Pending(listing, now_s, now_s)

    def _below(self, top: Path) -> set[Path]:
        """A folder and those under it, and any that were."""
        if not top.is_relative_to(self.root) or any(map(discovery.is_passed_over, top.relative_to(self.root).parts)):
            return set()
        return {*self._walk(top, set()), *(each for each in self._read if each.is_relative_to(top))}

    def take(self, now_s: float) -> None:
        """Read the folders that have settled."""
        for folder, pending in sorted(self._pending.items()):
            if self._stop.is_set():
                return
            if now_s - pending.seen_s < SETTLE_S:
                continue
            listing = self._listing(folder)
            changing = {name for name, _ in listing.items() ^ pending.listing.items()}
            if changing and now_s - pending.first_seen_s < BUSY_S:
                self._pending[folder] = pending._replace(listing=listing, seen_s=now_s)
                continue
            self._problems[folder] = self._mirror(folder, listing, changing)
            self._read[folder], self._unlisted = _hash(listing), True
            del self._pending[folder]
            if changing or self._listing(folder) != listing:
                self._pending[folder] = _Pending(self._listing(folder), now_s, now_s)
        if self._unlisted:
            self._list_problems()

    def _walk(self, folder: Path, seen: set[str], depth: int = 0) -> Iterator[Path]:
        if depth > discovery.MAX_DEPTH or (real := os.path.realpath(folder)) in seen:
            return
        seen.add(real)
        yield folder
        below = []
        with contextlib.suppress(OSError), os.scandir(folder) as entries:  # reading the folder lists the cause
            below = [each.name for each in entries if not discovery.is_passed_over(each.name) and _is_folder(each)]
        for name in sorted(below):
            yield from self._walk(folder / name, seen, depth + 1)

    def _listing(self, folder: Path) -> _Listing:
        paths = [str(place / name) for place in folder.parents for name in _RULING]
        entry = self._owner(folder)
        listing: _Listing = {"settings": entry.settings_json if entry else "{}"}
        try:
            with os.scandir(folder) as entries:
                paths += [each.path for each in entries if _is_read(each.name) and not _is_folder(each)]
            conditions = [
                Path(os.path.normpath(each["conditions"])) for each in settings_above(folder) if "conditions" in each
            ]
            self._conditions.update(conditions)
            paths += map(str, conditions)
        except (OSError, InputError) as error:
            listing["error"] = str(error)
        for path in paths:
            with contextlib.suppress(OSError):
                status = os.stat(path)  # noqa: PTH116  (a Path for each of a million files takes seconds)
                listing[path] = status.st_size, status.st_mtime_ns, status.st_mode
        return listing

    def _place(self, path: Path) -> str:
        """As `predict` names a folder's history."""
        place = path.relative_to(self.root).as_posix() if path != self.root else path.name
        return storable(place)

    def _mirror(self, folder: Path, listing: _Listing, changing: set[str]) -> dict[str, str]:
        """Returns what could not be taken, and why."""

        def postponed(source: Source) -> bool:
            paths = [str(path) for path in mirroring.paths_of(source)]
            return self._stop.is_set() or any(path in changing or path not in listing for path in paths)

        problems: dict[str, str] = {}
        found: list[tuple[History, list[Event]]] = []
        with _listed(problems, own_place := self._place(folder)):
            if folder.is_dir():
                found = discovery.in_folder(self.root, folder, self._given(folder))
        before, self._assets[folder] = self._assets.get(folder, set()), set()
        places = Places(self.fleet, own_place, [history for history, _ in found])
        for history, events in found:
            with _listed(problems, history.name):
                _check(history, events)
                self._assets[folder].add((entry := places.entry_of(history)).id)
                mirroring.mirror(self.fleet, entry, history, events, postponed, places.origin_of(history))
                problems |= self._skipped(entry.id, history)
        for asset in before - self._assets[folder]:
            self.fleet.mirrored_s.pop(asset, None)
        return problems

    def _skipped(self, asset: int, history: History) -> dict[str, str]:
        causes = [
            *recordings.damage(self.database, asset),
            *(note for note in history.notes if re.search("skipped|left out", note) and "rows" not in note),
        ]
        return {f"{history.name} ({number})": cause for number, cause in enumerate(causes, 1)}

    def _owner(self, folder: Path) -> Entry | None:
        """The asset that is all of a folder."""
        with contextlib.suppress(InputError):
            return assets.placed(self.database, self._place(folder)) or self.fleet.entry(self._place(folder))
        return None

    def _given(self, folder: Path) -> ReadOptions:
        """An asset's own settings stand where `predict` has its options."""
        entry = self._owner(folder)
        if entry and entry.found.get("inherited"):
            copied = ReadOptions.by_flag(
                {k: v for each in reversed([*settings_above(folder)]) for k, v in each.items()}
            )
            own = {key: value for key, value in entry.settings.items() if copied.get(key) != value}
            entry = self.fleet.save(
                entry._replace(settings_json=json.dumps(own), found_json=json.dumps(entry.found | {"inherited": False}))
            )
        return self.fleet.setup(entry).options

    def _list_problems(self) -> None:
        causes = {subject: cause for each in self._problems.values() for subject, cause in each.items()}
        causes = {subject: cause.replace(f"{self.root}{os.sep}", "") for subject, cause in causes.items()}
        if self._pending.keys() <= self._read.keys():
            present = set().union(*self._assets.values())
            gone = [each for each in assets.everyone(self.database) if each.place and each.id not in present]
            causes = {each.name: GONE for each in gone if each.place not in causes} | causes
            self._unlisted = False
        messages.set_problems(self.database, "folder", causes)


@contextlib.contextmanager
def _listed(problems: dict[str, str], subject: str) -> Iterator[None]:
    """Whatever is wrong with one folder or bearing, the others are still read."""
    try:
        yield
    except StoreError:
        raise
    except Exception as error:
        problems[subject] = f"it cannot be read ({error.strerror})" if isinstance(error, OSError) else str(error)
        _LOG.warning(
            "Not taken: %s: %s", subject, problems[subject], exc_info=not isinstance(error, InputError | OSError)
        )


def _check(history: History, events: list[Event]) -> None:
    """Refuse what `predict` does."""
    if history.clock == "order" and len(history) > 1:
        raise InputError("its files have no times; put the date and time in their names, or give an interval")
    if any((event.time_s > CALENDAR_S) != (history.clock == "calendar") for event in events):
        split(history, events)


def _is_read(name: str) -> bool:
    return name in _RULING or discovery.is_data_file(name)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    with contextlib.suppress(OSError):
        return entry.is_dir()
    return False


def _hash(listing: _Listing) -> int:
    return hash(frozenset(listing.items()))
