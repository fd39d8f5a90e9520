"""The public run-to-failure data sets, in the layouts that their publishers use."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lifeleft.data import units
from lifeleft.data.geometry import CATALOGUE
from lifeleft.data.history import Asset, History, new_log
from lifeleft.data.options import ReadOptions
from lifeleft.data.signals import Waveform
from lifeleft.data.times import stamp
from lifeleft.errors import DamagedFileError, about
from lifeleft.reading import formats
from lifeleft.reading.columns import choose
from lifeleft.reading.dates import times_in_names
from lifeleft.reading.joining import latest_before

_AXES = ("horizontal", "vertical")
_FEMTO_CONDITIONS = {"1": (1800, 4000), "2": (1650, 4200), "3": (1500, 5000)}
_XJTU_CONDITIONS = {"1": (2100, 12000), "2": (2250, 11000), "3": (2400, 10000)}
_IMS_TESTS = {"2003-10-22": (3, 4), "2004-02-12": (1,), "2004-03-04": (3,)}  # first day: the bearings that failed


@dataclass(frozen=True)
class _Source:
    path: Path
    columns: tuple[tuple[int, str], ...]
    samples: int
    options: ReadOptions

    def __call__(self) -> tuple[Waveform]:
        block = formats.load(self.path, self.options)[0]
        with about(self.path):
            if any(number >= len(block.columns) or not block.columns[number].numeric for number, _ in self.columns):
                raise DamagedFileError("it lacks the data set's columns")
            columns = [block.columns[number] for number, _ in self.columns]
            if unreadable := next((column.unreadable for column in columns if column.unreadable), None):
                raise DamagedFileError(f"{unreadable[:40]!r} is not a number")
            if block.cut_off or len(columns[0].values) < self.samples:
                raise DamagedFileError(
                    f"it is cut off at {len(columns[0].values)} of {self.samples} samples; copy it again"
                )
            factor, names = units.acceleration_factor(self.options.unit or "g"), tuple(name for _, name in self.columns)
            return (Waveform.of([column.values for column in columns], self.options.rate_hz, factor, names),)


def _sources(
    files: list[Path], first: int, names: tuple[str, ...], samples: int, options: ReadOptions
) -> list[_Source]:
    columns = tuple(choose(list(enumerate(names, first)), names, options.channels))
    return [_Source(path.absolute(), columns, samples, options) for path in files]


def _head(files: list[Path]) -> str:
    """The first line of the first of the files that has one."""
    for path in files[:8]:
        with suppress(OSError), path.open("rb") as file:
            if line := file.readline(400).decode("utf-8-sig", "replace").strip():
                return line
    return ""


def _numbered(files: list[Path], pattern: str) -> tuple[list[Path], np.ndarray]:
    found = sorted(
        (int(match[1]), path) for path in files if (match := re.fullmatch(pattern, path.name, re.IGNORECASE))
    )
    return [path for _, path in found], np.array([number for number, _ in found])


def _rig_history(
    folder: Path, numbers: np.ndarray, sources: list[_Source], conditions: dict[str, tuple[int, int]]
) -> History:
    options = sources[0].options
    named = re.search(r"bearing(\d)_\d", folder.absolute().name.lower())
    rpm, load_n = conditions.get(named[1] if named else "", (np.nan, np.nan))
    # The tests began with new bearings, but a copy that lacks the first recordings does not start there.
    asset = Asset.of(options.over(ReadOptions(age_s=0.0 if numbers[0] <= 2 else np.nan)), unit_known=True)
    log = new_log((numbers - 1) * (options.interval_s or 0), rpm=rpm, load_n=load_n)
    return History("", log, sources, asset=asset, outcome="failed", notes=missing_numbers(numbers))


def missing_numbers(numbers: np.ndarray) -> tuple[str, ...]:
    """A note on the gaps in a numbered series, if it has any."""
    steps = np.diff(numbers)
    if not (missing := int((steps[steps > 1] - 1).sum())):
        return ()
    return (
        f"{missing} missing from the numbered recordings, the first being {numbers[(steps > 1).argmax()] + 1}; "
        "the gap in time is kept",
    )


def _femto(folder: Path, files: list[Path], options: ReadOptions) -> list[History]:
    """Times come from the file numbers, since the clock has no date and is wrong in places."""
    paths, numbers = _numbered(files, r"acc_(\d{5})\.csv")
    if not re.fullmatch(r"(\d+[,;]){3}[^,;]+([,;][^,;]+){2}", _head(paths)):
        return []
    options = options.over(ReadOptions(rate_hz=25600, interval_s=10, geometry=CATALOGUE["PRONOSTIA"], rating_n=4000))
    history = _rig_history(folder, numbers, _sources(paths, 4, _AXES, 2560, options), _FEMTO_CONDITIONS)
    began = np.array(re.split("[,;]", _head(paths))[:3], float) @ (3600, 60, 1)
    readings = []
    for path in _numbered(files, r"temp_(\d{5})\.csv")[0]:
        try:
            hour, minute, second, _, celsius = (column.values for column in formats.load(path, options)[0].columns)
            readings.append(((hour[-1] * 3600 + minute[-1] * 60 + second[-1] - began) % 86400, np.median(celsius)))
        except (ValueError, TypeError):
            history = replace(history, notes=(*history.notes, f"{path.name} is damaged and is skipped"))
    if readings:
        elapsed = (numbers - numbers[0]) * 10.0
        history.log["temperature_c"] = latest_before(np.array(readings)[:, 0], np.array(readings)[:, 1], elapsed)
    return [replace(history, outcome="running") if is_cut_short(folder) else history]


def is_cut_short(folder: Path) -> bool:
    return folder.absolute().parent.name.lower() == "test_set"


def _xjtu(folder: Path, files: list[Path], options: ReadOptions) -> list[History]:
    paths, numbers = _numbered(files, r"(\d+)\.csv")
    if _head(paths) != "Horizontal_vibration_signals,Vertical_vibration_signals":
        return []
    options = options.over(ReadOptions(rate_hz=25600, interval_s=60, geometry=CATALOGUE["UER204"], rating_n=12820))
    return [_rig_history(folder, numbers, _sources(paths, 0, _AXES, 32768, options), _XJTU_CONDITIONS)]


def _ims(folder: Path, files: list[Path], options: ReadOptions) -> list[History]:
    paths = sorted(path for path in files if re.fullmatch(r"200[34](\.\d\d){5}", path.name))
    if not (width := len(_head(paths).split())):
        return []
    times = times_in_names([path.name for path in paths], None)
    first_day = max((day for day in _IMS_TESTS if day <= stamp(times[0])), default="")
    new = paths[0].name in ("2003.10.22.12.06.24", "2004.02.12.10.32.39", "2004.03.04.09.27.46")
    options = options.over(ReadOptions(rate_hz=20000, geometry=CATALOGUE["ZA-2115"], age_s=0.0 if new else np.nan))
    names = ("x", "y") if width == 8 else ("x",)
    return [
        History(
            f":{bearing}",
            new_log(times, rpm=2000, load_n=26660),
            _sources(paths, (bearing - 1) * len(names), names, 20480, options),
            asset=Asset.of(options, unit_known=True),
            outcome="failed" if bearing in _IMS_TESTS.get(first_day, ()) else "running",
            machine=f"IMS test of {first_day}",
            clock="calendar",
        )
        for bearing in range(1, width // len(names) + 1)
    ]


DATA_SETS: tuple[Callable[[Path, list[Path], ReadOptions], list[History]], ...] = (_femto, _xjtu, _ims)
"""Each gives a folder's histories, named relative to the folder, or none if the layout is not its own."""
