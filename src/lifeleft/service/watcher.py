"""Taking in the files that land in a folder with a subfolder for each bearing."""

import logging
import threading
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import watchfiles

from lifeleft.data import events
from lifeleft.data.options import SETTINGS_FILE, ReadOptions, settings_above
from lifeleft.errors import DamagedFileError, InputError, about
from lifeleft.fleet import intake
from lifeleft.fleet.changes import Fleet
from lifeleft.reading.discovery import is_data_file
from lifeleft.reading.events import read_events
from lifeleft.reading.series import natural_key

SETTLE_S = 2.0
PATIENCE_S = 120.0  # for a file that looks unfinished though nothing is writing to it
_RESCAN_S = 300.0  # network shares send no notifications


class Watcher:
    """A file is read once its size and time have stood still. If it changes later, it replaces what it gave."""

    def __init__(self, fleet: Fleet, folder: Path) -> None:
        self.fleet, self.database, self.folder = fleet, fleet.database, folder.resolve()
        self._waiting: dict[Path, tuple[str, float]] = {}

    def run(self, stop: threading.Event) -> None:
        scanned_s = -_RESCAN_S
        for changes in watchfiles.watch(
            self.folder, watch_filter=None, stop_event=stop, yield_on_timeout=True, rust_timeout=500, debounce=500
        ):
            paths = [Path(path) for _, path in changes]
            if time.monotonic() - scanned_s > _RESCAN_S or any(path.is_dir() for path in paths):
                scanned_s, paths = time.monotonic(), self.everything()
            self.look(paths, time.monotonic(), stop)

    def everything(self) -> list[Path]:
        return [*self.folder.glob("*"), *self.folder.glob("*/*")]

    def look(self, paths: Iterable[Path], now_s: float, stop: threading.Event | None = None) -> None:
        for path in {*paths, *self._waiting}:
            signature, known = self._signature(path), self._waiting.get(path)
            if not signature or signature == self.database.value(
                "SELECT signature FROM files WHERE path = ?", self._key(path)
            ):
                self._waiting.pop(path, None)
            elif not known or known[0] != signature:
                self._waiting[path] = signature, now_s
        settled = [path for path, (_, since_s) in self._waiting.items() if now_s - since_s >= SETTLE_S]
        for path in sorted(settled, key=lambda path: (path.name != SETTINGS_FILE, natural_key(str(path)))):
            if stop and stop.is_set():
                return
            signature, since_s = self._waiting[path]
            problem = None
            try:
                self._take(path, patient=now_s - since_s < PATIENCE_S)
            except (InputError, OSError) as error:
                if isinstance(error, DamagedFileError | OSError) and now_s - since_s < PATIENCE_S:
                    continue
                problem = str(error).replace(str(path), self._key(path))
                logging.getLogger("lifeleft").warning("Not taken: %s", problem)
            self.database.rows("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", self._key(path), signature, problem)
            del self._waiting[path]

    def retry(self) -> None:
        """Files that were refused may be readable once settings have changed."""
        for (key,) in self.database.rows("SELECT path FROM files WHERE problem IS NOT NULL"):
            self._waiting[self.folder / key] = "", 0.0
        self.database.rows("DELETE FROM files WHERE problem IS NOT NULL")

    def _key(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix().encode(errors="replace").decode()

    def _signature(self, path: Path) -> str | None:
        """None for what is not to be read."""
        parts = path.relative_to(self.folder).parts
        wanted = (
            len(parts) <= 2
            if path.name in (events.EVENTS_FILE, SETTINGS_FILE)
            else len(parts) == 2 and is_data_file(path.name)
        )
        try:
            status = path.stat()
        except OSError:
            return None
        return (
            f"{status.st_size} {status.st_mtime_ns}"
            if wanted and path.is_file() and not parts[0].startswith(".")
            else None
        )

    def _take(self, path: Path, *, patient: bool) -> None:
        if path.name == SETTINGS_FILE:
            for folder in [path.parent] if path.parent != self.folder else self.folder.iterdir():
                if self.fleet.entry(folder.name):
                    self._options(folder, again=True)
            return self.retry()
        if path.name == events.EVENTS_FILE:
            for bearing, listed in read_events(path, self.fleet.setup(None).options.with_settings(path.parent)).items():
                for folder in self.folder.iterdir():
                    if folder.is_dir() and folder.name.lower() == bearing:
                        self._options(folder)
                        for event in listed:
                            self.fleet.mark(folder.name, event)
            return None
        options, name = self._options(path.parent), path.parent.name
        if options.conditions and path.name == options.conditions.name:
            return None
        arrivals = intake.from_file(path, options)
        with about(path):
            if not arrivals[0].timed:
                raise InputError(
                    "it has no time; put the date and time in its name, or number the files and set an interval"
                )
            if patient and arrivals[0].waveform and arrivals[0].waveform.values.nbytes < self._usual_bytes(name):
                raise DamagedFileError("it is shorter than the one before")
            self.fleet.add(
                name, arrivals, replace=bool(self.database.value("SELECT 1 FROM files WHERE path = ?", self._key(path)))
            )
        return None

    def _options(self, folder: Path, *, again: bool = False) -> ReadOptions:
        """The lifeleft.toml files describe a new asset, and an old one whenever they change."""
        entry = self.fleet.entry(folder.name)
        settings = {key: value for each in reversed([*settings_above(folder)]) for key, value in each.items()}
        conditions = settings.pop("conditions", None)
        if again or not entry:
            entry = self.fleet.describe(folder.name, ReadOptions.by_flag(settings))
        return replace(self.fleet.setup(entry).options.with_settings(folder), conditions=conditions)

    def _usual_bytes(self, name: str) -> int:
        latest = (
            "SELECT waveform FROM recordings WHERE asset = (SELECT id FROM assets WHERE name = ?) ORDER BY time_s "
            "DESC LIMIT 1"
        )
        return self.database.value(f"SELECT length(samples) FROM waveforms WHERE id = ({latest})", name) or 0
