"""Units of vibration, of operating conditions and of time."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import Any

from lifeleft.data.indicators import Quantity
from lifeleft.errors import InputError

GRAVITY = 9.80665
_IN_G = {"g": 1, "gs": 1, "g-s": 1, "gn": 1, "mg": 1e-3, "gal": 0.01 / GRAVITY} | {
    f"{length}/s2": metres / GRAVITY
    for length, metres in {"m": 1, "cm": 0.01, "mm": 1e-3, "um": 1e-6, "in": 0.0254, "ft": 0.3048}.items()
}
_IN_MM_S = {"mm/s": 1.0, "m/s": 1e3, "cm/s": 10.0, "um/s": 1e-3, "in/s": 25.4, "ips": 25.4}
_SECONDS = {
    word: seconds
    for seconds, words in {
        1e-9: "ns",
        1e-6: "us μs usec micros microseconds",
        1e-3: "ms msec millis milliseconds",
        1.0: "s sec secs second seconds",
        60.0: "m min mins minute minutes",
        3600.0: "h hr hrs hour hours",
        86400.0: "d day days",
        604800.0: "w week weeks",
        31557600.0: "y year years",
    }.items()
    for word in words.split()
}
RPM = {"rpm": 1.0, "1/min": 1.0, "r/min": 1.0, "u/min": 1.0, "min-1": 1.0, "cpm": 1.0, "hz": 60.0, "rps": 60.0}
_HERTZ = {"hz": 1.0, "khz": 1e3, "cpm": 1 / 60, "kcpm": 1e3 / 60, "rpm": 1 / 60, "1/min": 1 / 60}
_ORDERS = ("order", "orders", "x", "xrpm")
_VOLTS = {"v": 1.0, "volt": 1.0, "volts": 1.0, "mv": 1e-3}
# Each condition's units, as the factor and then the offset that give the unit in the condition's own name.
_CONDITIONS: dict[str, dict[str, tuple[float, float]]] = {
    "rpm": {unit: (size, 0) for unit, size in (RPM | {"rad/s": 30 / math.pi}).items()},
    "load_n": {"n": (1, 0), "newtons": (1, 0), "kn": (1e3, 0), "kg": (GRAVITY, 0), "kgf": (GRAVITY, 0)}
    | dict.fromkeys(("lb", "lbs", "lbf"), (4.4482216, 0)),
    "temperature_c": {"c": (1, 0), "celsius": (1, 0), "mc": (1e-3, 0), "0.01c": (0.01, 0), "0.1c": (0.1, 0)}
    | dict.fromkeys(("f", "fahrenheit"), (1 / 1.8, -32 / 1.8))
    | dict.fromkeys(("k", "kelvin"), (1, -273.15)),
    "meter_s": {unit: (size, 0) for unit, size in _SECONDS.items()},
}
_STATISTIC = re.compile(r"(?i)(?<=.)[\s_,(-]*(?:(rms|eff)|(pk-?pk|p-?p|peak-peak)|(0-pk?|pk|peak))\)?$")
_POWER = re.compile(r"(.+?)(?:rms)?2(/hz)?")
_OTHER_UNITS = re.compile(
    r"[mkh]?(n|pa|v|a|w|nm|bar)|newtons?|amps?|psi|[uμmc]m|in|mils?|microns?|%|pct|percent|deg|°|rad|dps|[uμm]t|m?l|"
    r"[gl]pm|m3|ppm|counts?|lsb|eu"
)


@lru_cache(maxsize=256)
def plain(unit: str) -> str:
    """One spelling for the many ways to write a unit: m/s², m/s^2, m/s/s, ms-2 and m_s2 are all m/s2."""
    text = unicodedata.normalize("NFKC", _STATISTIC.sub("", unit)).lower().replace("\u2212", "-")
    # A file in Windows-1252 that was taken for UTF-8 has lost its ².
    text = re.sub(r"[\s^*'()\[\]·]|(°|º|deg(rees?)?[\s_]*)(?=[cfk])", "", text).replace("\ufffd", "2")
    text = text.replace("/seconds", "/s").replace("/second", "/s").replace("inch", "in")
    return re.sub(r"(/s(ec)?/s(ec)?|/sec2|\.?s-2|_s2|ps2|(?<=[mn])(?<!rm)s2)$", "/s2", text).replace("μm", "um")


def in_g(unit: str) -> float | None:
    """The size of an acceleration unit in g, or None if it is something else."""
    return _IN_G.get(plain(unit))


def acceleration_factor(unit: str) -> float:
    if (factor := in_g(unit)) is None:
        raise InputError(f"{unit!r} is not a unit of acceleration; use one of {', '.join(_IN_G)}")
    return factor


def quantity_in(unit: str) -> tuple[Quantity, float] | None:
    """What a unit measures, and its size in that quantity's own unit; None if it is no unit of vibration."""
    if factor := in_g(unit):
        return Quantity.ACCELERATION, factor
    if factor := _IN_MM_S.get(plain(unit).replace("/sec", "/s")):
        return Quantity.VELOCITY, factor
    return (Quantity.ENVELOPE, 1.0) if plain(unit) in ("ge", "gse") else None


def vibration_unit(unit: str) -> tuple[Quantity, float]:
    if (found := quantity_in(unit)) is None:
        raise InputError(f"{unit!r} is not a unit of acceleration or velocity; use {', '.join([*_IN_G, *_IN_MM_S])}")
    return found


def statistic_in(unit: str) -> str | None:
    """The one that ends a unit such as "in/s pk" or "gRMS"."""
    match = _STATISTIC.search(unit)
    return ("rms", "peak_to_peak", "peak")[(match.lastindex or 1) - 1] if match else None


def power_of(unit: str) -> tuple[str, bool] | None:
    """For the unit of a power spectrum, such as g²/Hz: the unit that was squared, and whether it is a density."""
    match = _POWER.fullmatch(plain(unit))
    if match and not quantity_in(unit) and quantity_in(root := match[1].replace("s22", "s2")):
        return root, bool(match[2])
    return None


def is_decibel(unit: str) -> bool:
    return bool(re.fullmatch(r"[va]?db([mcnv]|sv|re.+)?", plain(unit)))


def from_decibels(values: Any) -> Any:
    """As amplitudes, in units of whatever the reference is."""
    return 10 ** (values / 20)


def in_volts(unit: str) -> float | None:
    return _VOLTS.get(plain(unit))


def is_raw(unit: str) -> bool:
    """Whether it is what a sensor puts out, which takes a sensitivity to become vibration."""
    return bool(in_volts(unit)) or plain(unit) in ("count", "counts", "lsb")


def may_be_vibration(unit: str) -> bool:
    return bool(quantity_in(unit) or power_of(unit)) or is_decibel(unit) or is_raw(unit) or plain(unit) == "eu"


def is_temperature(unit: str) -> bool:
    return plain(unit) in _CONDITIONS["temperature_c"]


def is_frequency(unit: str) -> bool:
    return plain(unit) in _HERTZ or is_order(unit)


def is_order(unit: str) -> bool:
    return plain(unit) in _ORDERS


def in_hertz(unit: str) -> float | None:
    return _HERTZ.get(plain(unit))


def converts(condition: str, unit: str) -> bool:
    return plain(unit) in _CONDITIONS.get(condition, ())


def as_condition(condition: str, unit: str, values: Any) -> Any:
    """Values in the unit of the condition's name, such as `temperature_c`. Those in no such unit stay as they are."""
    factor, offset = _CONDITIONS.get(condition, {}).get(plain(unit), (1, 0))
    return values if (factor, offset) == (1, 0) else values * factor + offset


@lru_cache(maxsize=1024)
def is_unit(text: str) -> bool:
    known = may_be_vibration(text) or is_frequency(text) or any(converts(each, text) for each in _CONDITIONS)
    return (known and plain(text) not in ("x", "y")) or bool(_OTHER_UNITS.fullmatch(plain(text)))


def in_seconds(unit: str) -> float | None:
    return _SECONDS.get(plain(unit))


def seconds(duration: float | str) -> float:
    """A duration such as 10min, 1.5h or 7d. A bare number is seconds."""
    match = re.fullmatch(r"\s*(\d*\.?\d+(?:e[-+]?\d+)?)\s*([^\W\d]*)\s*", str(duration).lower())
    if not match or (factor := in_seconds(match[2] or "s")) is None or not math.isfinite(float(match[1])):
        raise InputError(f"{duration!r} is not a duration; write it like 10s, 10min, 1.5h or 7d")
    return float(match[1]) * factor


def unit_for(duration_s: float) -> tuple[float, str]:
    """The unit that a person would choose for a duration: its size in seconds, and its name."""
    steps = ((2 * 31557600, 31557600, "years"), (4 * 86400, 86400, "days"), (7200, 3600, "h"), (120, 60, "min"))
    return next(((size, name) for least, size, name in steps if duration_s >= least), (1, "s"))


def spoken(duration_s: float) -> str:
    """A duration to two or three figures."""
    size, name = unit_for(duration_s)
    return f"{duration_s / size:{'.0f' if duration_s >= 10 * size else '.2g'}} {name}"
