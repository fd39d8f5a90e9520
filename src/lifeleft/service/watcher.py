"""Hearing of changes in the watched folder."""

import threading
import time
from pathlib import Path

import watchfiles

from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.folders import WatchedFolder

_RESCAN_S = 300.0  # network shares send no notifications


def watch_folder(fleet: Fleet, root: Path, stop: threading.Event) -> None:
    """Ends with an error if the folder goes or another is mounted in its place, so that it is started afresh."""
    folder = WatchedFolder(fleet, root, stop)
    try:
        folder.notice([], time.monotonic())
        identity, scanned_s, settings_changes = _identity(root), -_RESCAN_S, fleet.settings_changes
        for changes in watchfiles.watch(
            folder.root,
            watch_filter=None,
            stop_event=stop,
            yield_on_timeout=True,
            rust_timeout=500,
            debounce=500,
            ignore_permission_denied=True,
        ):
            if _identity(root) != identity:
                raise OSError(f"{root}: the watched folder was unmounted or replaced; nothing stored is lost")
            if time.monotonic() - scanned_s > _RESCAN_S or settings_changes != fleet.settings_changes:
                scanned_s, settings_changes = time.monotonic(), fleet.settings_changes
                folder.notice(None, time.monotonic())
            folder.notice([Path(path) for _, path in changes], time.monotonic())
            folder.take(time.monotonic())
    finally:
        fleet.mirrored_s.clear()


def _identity(root: Path) -> tuple[int, int] | None:
    return (root.stat().st_dev, root.stat().st_ino) if root.is_dir() else None
