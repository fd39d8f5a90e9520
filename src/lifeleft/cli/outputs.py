"""Seeing that no output takes the place of an input, a store or another output."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from lifeleft.data.events import EVENTS_FILE
from lifeleft.data.history import History
from lifeleft.data.options import SETTINGS_FILE
from lifeleft.errors import InputError
from lifeleft.files import check_output
from lifeleft.reading.discovery import is_data_file

TABLES, PAGES = (".csv", ".parquet"), (".html", ".htm")
_FORECAST_COLUMN = b"rul_s_p05"
_EVALUATION_TABLES = ("scores.csv", "summary.csv", "differences.csv")


class Outputs:
    """Checked once against the paths that were named, before any work, and again against the files that were read."""

    def __init__(self, inputs: Iterable[Path | None]) -> None:
        self.inputs = [path for path in inputs if path]
        self.paths: list[Path] = []

    def add(self, path: Path | None, suffixes: tuple[str, ...] = ()) -> None:
        if path is None:
            return
        check_output(path, self.inputs, suffixes)
        if any(path.resolve() == other.resolve() for other in self.paths):
            raise InputError(f"{path} is named for two outputs; give each its own")
        if path.name in (EVENTS_FILE, SETTINGS_FILE):
            raise InputError(f"{path} would be read as an input; choose another name")
        # A file that is skipped today, for a fault that can be mended, is still the user's data.
        among = any(path.resolve().is_relative_to(each.resolve()) for each in self.inputs)
        if among and path.exists() and is_data_file(path.name) and not _is_forecast(path):
            raise InputError(f"{path} is also the input, since its folder is read; choose a place outside that")
        self.paths.append(path)

    def add_evaluation(self, folder: Path | None, methods: Sequence[str]) -> None:
        if folder is None:
            return
        for name in _EVALUATION_TABLES:
            self.add(folder / name)
        for method in dict.fromkeys(methods):
            for path in sorted((folder / method).rglob("*.csv")):
                self.add(path)

    def spare(self, histories: Iterable[History]) -> None:
        """Links, settings and a table of conditions may lead outside the paths that were named."""
        if existing := [path for path in self.paths if path.exists() and not _is_forecast(path)]:
            read = list(dict.fromkeys(path for history in histories for path in history.files))
            files = {(status.st_dev, status.st_ino) for path in read if path.exists() and (status := path.stat())}
            for path in existing:
                if (path.stat().st_dev, path.stat().st_ino) in files:
                    raise InputError(f"{path} is also the input; choose another name")


def _is_forecast(path: Path) -> bool:
    """One that an earlier run wrote is not read as data. Its columns are in a CSV's head, and in Parquet's tail."""
    with path.open("rb") as file:
        head = file.readline(4096)
        file.seek(max(0, path.stat().st_size - 8192))
        return _FORECAST_COLUMN in (file.read() if path.suffix.lower() == ".parquet" else head)
