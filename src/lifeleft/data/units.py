"""Units of vibration and of time."""

import math
import re
import unicodedata
from functools import lru_cache

from lifeleft.data.indicators import Quantity
from lifeleft.errors import InputError

GRAVITY = 9.80665
_IN_G = {"g": 1, "gs": 1, "gn": 1, "mg": 1e-3, "gal": 0.01 / GRAVITY} | {
    f"{length}/s2": metres / GRAVITY
    for length, metres in {"m": 1, "cm": 0.01, "mm": 1e-3, "um": 1e-6, "in": 0.0254, "ft": 0.3048}.items()
}
_IN_MM_S = {"mm/s": 1.0, "m/s": 1e3, "cm/s": 10.0, "um/s": 1e-3, "in/s": 25.4, "ips": 25.4}
_SECONDS = {
    word: seconds
    for seconds, words in {
        1e-9: "ns",
        1e-6: "us μs usec microseconds",
        1e-3: "ms msec milliseconds",
        1.0: "s sec secs second seconds",
        60.0: "m min mins minute minutes",
        3600.0: "h hr hrs hour hours",
        86400.0: "d day days",
        604800.0: "w week weeks",
        31557600.0: "y year years",
    }.items()
    for word in words.split()
}


@lru_cache(maxsize=256)
def plain(unit: str) -> str:
    """One spelling for the many ways to write a unit: m/s², m/s^2, m/s/s, ms-2 and m_s2 are all m/s2."""
    text = re.sub(r"[\s^*'()\[\]·]", "", unicodedata.normalize("NFKC", unit).lower()).replace("\u2212", "-")
    return re.sub(r"(/s(ec)?/s(ec)?|/sec2|\.?s-2|_s2|ps2|(?<=[mn])s2)$", "/s2", text).replace("μm", "um")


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
    return (Quantity.ENVELOPE, 1.0) if plain(unit) == "ge" else None


def vibration_unit(unit: str) -> tuple[Quantity, float]:
    if (found := quantity_in(unit)) is None:
        raise InputError(f"{unit!r} is not a unit of acceleration or velocity; use {', '.join([*_IN_G, *_IN_MM_S])}")
    return found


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
