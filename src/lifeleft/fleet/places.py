"""Which asset each history of the watched folder belongs to."""

from collections.abc import Sequence
from contextlib import suppress

from lifeleft.data.events import EVENTS_FILE
from lifeleft.data.history import History
from lifeleft.data.options import SETTINGS_FILE
from lifeleft.errors import ConflictError, InputError
from lifeleft.fleet import names
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.store import assets
from lifeleft.fleet.store.assets import Entry
from lifeleft.fleet.wording import storable
from lifeleft.reading.names import undated


class Places:
    """For the histories of one subfolder.

    `predict` names a history after its files, so the name can change as weekly exports come and go. The asset must
    not, or it would leave its history, events and alarm behind.
    """

    def __init__(self, fleet: Fleet, folder: str, histories: Sequence[History]) -> None:
        self.fleet, self.folder, self.alone = fleet, folder, len(histories) == 1
        present = {storable(each.name) for each in histories}
        self._vacant = [each for each in assets.read_from(fleet.database, folder) if each.place not in present]

    def entry_of(self, history: History) -> Entry:
        """The asset that followed it before, else that of its name, else a new one."""
        place = storable(history.name)
        with self.fleet.database.transaction():
            if entry := assets.placed(self.fleet.database, place):
                return entry if entry.folder == self.folder else self.fleet.save(entry._replace(folder=self.folder))
            if entry := self._of_the_folder():
                return entry
            if len(earlier := [each for each in self._vacant if _is_same(each, place, history)]) == 1:
                self._vacant.remove(entry := earlier[0])
                if entry.name == names.plain(entry.place or "") and not self.fleet.entry(place):
                    entry = entry._replace(name=names.checked(place))
            elif (entry := self.fleet.ensure(place)).id in self.fleet.mirrored_s:
                raise ConflictError(f"{place!r} and {entry.place!r} would be one asset; rename one of them")
            return self.fleet.save(entry._replace(place=place, folder=self.folder))

    def _of_the_folder(self) -> Entry | None:
        """A lone table goes to the asset that bears its folder's name, if there is one."""
        with suppress(InputError):
            if self.alone and (
                entry := assets.placed(self.fleet.database, self.folder) or self.fleet.entry(self.folder)
            ):
                return self.fleet.save(entry._replace(place=self.folder, folder=self.folder))
        return None

    @staticmethod
    def origin_of(history: History) -> dict[str, str]:
        """What to remember of it, to know it under another name."""
        return {"last_file": max(_files_of(history), default="")}


def _files_of(history: History) -> set[str]:
    return {storable(path.name) for path in history.files} - {EVENTS_FILE, SETTINGS_FILE}


def _is_same(entry: Entry, place: str, history: History) -> bool:
    """By the bearing that its table names, else by a file that they share or one that differs only in its date."""
    (old_stem, _, old_bearing), (stem, _, bearing) = (entry.place or "").partition(":"), place.partition(":")
    if old_bearing and bearing:
        return old_bearing == bearing
    return entry.found.get("last_file") in _files_of(history) or undated(old_stem) == undated(stem)
