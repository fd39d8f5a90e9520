"""What a file does not say. Declared once, for Python, the command line and lifeleft.toml."""

import math
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from lifeleft.data import units
from lifeleft.data.geometry import FaultOrders, Geometry
from lifeleft.errors import InputError

SETTINGS_FILE = "lifeleft.toml"
MACHINE_CLASSES = ("medium-rigid", "medium-flexible", "large-rigid", "large-flexible")
OUTCOMES = ("failed", "replaced", "running")
EACH_FOLDER = "folder"
"""As the `machine`, it makes each folder a machine."""
RATES_HZ = (100, 10_000_000)  # any slower is a trend, a shaft's speed, or in kHz
SPEEDS_RPM = (0.01, 500_000)  # from a slewing ring to a dental drill
LONGEST_S = 3.2e9  # a hundred years


def _positive(value: Any) -> float:
    if not 0 < float(value) < math.inf:
        raise ValueError("it must be above 0")
    return float(value)


def _within(value: float, limits: tuple[float, float], unit: str) -> float:
    if not limits[0] <= value <= limits[1]:
        raise ValueError(f"it must be from {limits[0]:,} to {limits[1]:,} {unit}")
    return value


def _rate(value: Any) -> float:
    text = str(value).lower().strip().removesuffix("hz")
    return _within(_positive(text.removesuffix("k")) * (1000 if text.endswith("k") else 1), RATES_HZ, "Hz")


def _speed(value: Any) -> float:
    return _within(_positive(value), SPEEDS_RPM, "rpm")


def _lifetime(value: Any) -> float:
    if (seconds := units.seconds(value)) > LONGEST_S:
        raise ValueError("it must be under 100 years")
    return seconds


def _duration(value: Any) -> float:
    return _within(_positive(_lifetime(value)), (1e-6, LONGEST_S), "s")


def _age(value: Any) -> float:
    return math.nan if str(value).lower() in ("unknown", "nan") else _lifetime(value)


def _unit(value: Any) -> str:
    units.vibration_unit(str(value))
    return str(value)


def _sensitivity(value: Any) -> float:
    number, _, per = str(value).lower().replace(" ", "").partition("v/")
    millivolts = bool(per) and number.endswith("m")
    return (
        _positive(number[:-1] if millivolts else number)
        / (1000 if millivolts else 1)
        / units.acceleration_factor(per or "g")
    )


def _words(value: Any) -> tuple[str, ...]:
    words = value if isinstance(value, list | tuple) else str(value).split(",")
    return tuple(str(word).strip() for word in words)


def _pairs(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        value = [f"{key}={name}" for key, own in value.items() for name in (own if isinstance(own, list) else [own])]
    pairs = _words(re.split(r",(?=[^,]*=)", value) if isinstance(value, str) else value)  # a name may have a comma
    if not all("=" in pair for pair in pairs):
        raise ValueError("write it like rms=VIB_101,rpm=SPEED")
    return pairs


def _tags(value: Any) -> tuple[str, ...]:
    try:
        pairs = _pairs(value)
    except ValueError:
        raise ValueError("write it like {bearing}_VIB=velocity_rms") from None
    for pair in pairs:
        parts = re.findall(r"\{(\w*)\}", pair.rpartition("=")[0])
        if len(set(parts)) < len(parts) or not set(parts) <= {"machine", "bearing", "direction"}:
            raise ValueError("a pattern may hold *, and {machine}, {bearing} and {direction} once each")
    return pairs


def _timezone(value: Any) -> str:
    if offset := re.fullmatch(r"(?i)(?:UTC|GMT)?([-+])(0?\d|1[0-4])(?::?([0-5]\d))?", str(value)):
        return f"{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
    try:
        return ZoneInfo("UTC" if str(value).upper() in ("UTC", "Z") else str(value)).key
    except (KeyError, ValueError, OSError):
        raise ValueError("give a zone such as Europe/Stockholm, or an offset such as -05:00") from None


def _geometry(value: Any) -> Geometry:
    return value if isinstance(value, Geometry) else Geometry.parse(",".join(_words(value)))


def _orders(value: Any) -> FaultOrders:
    return value if isinstance(value, FaultOrders) else FaultOrders.parse(",".join(_words(value)))


def _one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"use {' or '.join(choices)}")
        return str(value)

    return parse


def _option(flag: str, metavar: str, parse: Callable[[Any], Any], help: str) -> Any:
    return field(default=None, metadata={"flag": flag, "metavar": metavar, "parse": parse, "help": help})


@dataclass(frozen=True)
class ReadOptions:
    rate_hz: float | None = _option("rate", "HZ", _rate, "Sample rate.")
    interval_s: float | None = _option("interval", "TIME", _duration, "Time between recordings, such as 10min.")
    unit: str | None = _option("unit", "UNIT", _unit, "Unit of the signal, such as g, m/s2 or mm/s.")
    sensitivity: float | None = _option(
        "sensitivity", "N", _sensitivity, "Counts or volts per g, or a value such as 100mV/g."
    )
    channels: tuple[str, ...] | None = _option("channels", "LIST", _words, "Channels, by name or number from 1.")
    cut_s: float | None = _option(
        "cut", "TIME", _duration, "Cut one long recording into a history of this length each."
    )
    columns: tuple[str, ...] | None = _option(
        "columns", "LIST", _pairs, "What columns hold, such as rms=VIB_101,rpm=SPEED."
    )
    tags: tuple[str, ...] | None = _option(
        "tags", "LIST", _tags, "What tags hold, by pattern, such as {bearing}_VIB=velocity_rms."
    )
    timezone: str | None = _option("timezone", "ZONE", _timezone, "For times that name none, such as Europe/Berlin.")
    date_order: str | None = _option("date-order", "dmy|mdy", _one_of("dmy", "mdy"), "How to read 01/02/2024.")
    decimal: str | None = _option("decimal", "point|comma", _one_of("point", "comma"), "How to read 1,234.")
    rpm: float | None = _option("rpm", "RPM", _speed, "Shaft speed.")
    load_n: float | None = _option("load", "NEWTONS", _positive, "Equivalent dynamic load.")
    rating_n: float | None = _option("rating", "NEWTONS", _positive, "Basic dynamic load rating.")
    conditions: Path | None = _option("conditions", "FILE", Path, "Table of speed, load or temperature over time.")
    bearing: str | None = _option("bearing", "NAME", str, "Bearing from the catalogue, such as 6205.")
    geometry: Geometry | None = _option("geometry", "COUNT,BALL_MM,PITCH_MM,DEG", _geometry, "Bearing geometry.")
    orders: FaultOrders | None = _option(
        "orders", "BPFO,BPFI[,BSF[,FTF]]", _orders, "Fault frequencies, in multiples of the shaft speed."
    )
    machine_class: str | None = _option(
        "machine-class", "CLASS", _one_of(*MACHINE_CLASSES), f"Of ISO 20816-3: {', '.join(MACHINE_CLASSES)}."
    )
    age_s: float | None = _option("age", "TIME", _age, "Running time before the first recording: 0, 900h, or unknown.")
    gaps: str | None = _option(
        "gaps", "stopped|running", _one_of("stopped", "running"), "What the machine did in long gaps."
    )
    outcome: str | None = _option("outcome", "|".join(OUTCOMES), _one_of(*OUTCOMES), "How the history ended.")
    machine: str | None = _option(
        "machine", "NAME", str, f"The machine that the bearing is part of; {EACH_FOLDER} for one a folder."
    )

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "ReadOptions":
        """Check values given by field name (`rate_hz`) or by option name (`rate`). None means not given."""
        known = {key: each for each in fields(cls) for key in (each.name, each.metadata["flag"])}
        values = {}
        for key, value in given.items():
            if key not in known:
                raise InputError(f"no option {key!r}; there are {', '.join(f.metadata['flag'] for f in fields(cls))}")
            try:
                if value is not None:
                    values[known[key].name] = known[key].metadata["parse"](value)
            except (ValueError, TypeError) as error:
                raise InputError(f"--{known[key].metadata['flag']} {value}: {error}") from None
        if "bearing" in values and "geometry" not in values:
            values["geometry"] = Geometry.named(values["bearing"])
        return cls(**values)

    @classmethod
    def by_flag(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The same values, each under its option's name."""
        flags = {each.name: each.metadata["flag"] for each in fields(cls)}
        return {flags.get(key, key): value for key, value in given.items()}

    def over(self, other: "ReadOptions") -> "ReadOptions":
        """These options, with `other` filling what they leave open."""
        return replace(other, **{name: value for name, value in vars(self).items() if value is not None})

    def with_settings(self, folder: Path) -> "ReadOptions":
        """These options over each lifeleft.toml in `folder` and above it, the nearest first."""
        options = self
        for settings in settings_above(folder):
            options = options.over(self.parse(settings))
        return options


def files_above(folder: Path, name: str) -> list[Path]:
    """The files of that name in `folder` and above it, the nearest first."""
    folder = Path(os.path.normpath(folder.absolute()))
    return [place / name for place in (folder, *folder.parents) if (place / name).is_file()]


def settings_above(folder: Path) -> Iterator[dict[str, Any]]:
    """What each lifeleft.toml in `folder` and above it says, checked, the nearest first."""
    for path in files_above(folder, SETTINGS_FILE):
        try:
            settings = tomllib.loads(path.read_text("utf-8-sig"))
            conditions = ReadOptions.parse(settings).conditions
        except (ValueError, OSError) as error:
            raise InputError(f"{path}: {error}") from None
        yield settings | ({"conditions": path.parent / conditions} if conditions else {})
