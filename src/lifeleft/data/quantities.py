"""What a column holds, from its name."""

import re
from functools import lru_cache
from typing import NamedTuple

from lifeleft.data import units
from lifeleft.data.indicators import SHAPES, UNITS, Indicator, Quantity

# The first pattern to match wins, so the narrower come first.
_PATTERNS = {
    "meter_s": r"(hour|hours) ?meter|(run|running|operating|op|engine) ?(hours|hrs|time)",
    "running": r"^(running|run|status|state|on|is running|run status|motor status)$",
    "rpm": r"rpm|speed|drehzahl",
    "load_n": r"load",
    "temperature_c": r"temp|temperature|temperatur",
    "time": (
        r"time|times|timestamp|datetime|date|zeit|datum|x value|elapsed|^(t|ts|sec|secs|seconds|minutes|hours|days)( "
        r"\w+)?$"
    ),
    "index": r"^(index|idx|sample|samples|n|no|nr|i|row|id|unnamed \d+|sample (no|number|index))$",
    "recording": r"^(recording|record|snapshot|burst)( (id|no|number))?$",
    "bearing": r"^(bearing|asset|equipment)( (id|name))?$",
    "crest_factor": r"crest( ?factor)?|peak ?factor",
    "other": r"factor|freq|frequency|skew|skewness|min|minimum|mean|median|entropy|tacho|tach|trigger|keyphasor",
    "peak_to_peak": r"peak ?(2|to)? ?peak|p2p|pk ?pk|ptp|pp",
    "kurtosis": r"kurt|kurtosis",
    "std": r"std|stdev|stddev|standard deviation",
    "rms": r"[agv]?rms|r m s|root mean square|overall",
    "peak": r"peak|pk|max|maximum",
}
_QUANTITY_WORDS = {
    Quantity.ENVELOPE: r"envelope|enveloped|env|peak ?vue|ge|demod",
    Quantity.VELOCITY: r"velocity|vel|vrms|mm s|in s|ips",
    Quantity.ACCELERATION: r"acceleration|accel|acc|g",
}
LEVELS = ("std", "rms", "peak", "peak_to_peak")
FEATURES = (*LEVELS, "kurtosis", "crest_factor")
NAMES = tuple(name for name in _PATTERNS if name != "other")


class Meaning(NamedTuple):
    kind: str | None
    channel: str
    """The rest of the name: "h" in h_rms."""


@lru_cache(maxsize=1024)
def quantity_of(name: str) -> Meaning:
    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|RMS)", " ", name)).lower().strip()
    words = words.replace("root mean square", "rms").replace("time stamp", "timestamp")
    for kind, pattern in _PATTERNS.items():
        if match := re.search(rf"\b(?:{pattern})(?![a-z])", words):
            return Meaning(kind, " ".join((words[: match.start()] + words[match.end() :]).split()))
    return Meaning(None if words else "index", words)


def indicator_of(
    name: str, unit: str = "", *, statistic: str | None = None, usual_unit: str = ""
) -> tuple[Indicator, float] | None:
    """The indicator that a feature's name and unit stand for, and the factor that brings it to its own unit.

    `usual_unit` serves where `unit` is empty and the name gives no other quantity.
    """
    kind, direction = quantity_of(name)
    named = next((each for each, words in _QUANTITY_WORDS.items() if re.search(rf"\b({words})\b", direction)), None)
    statistic = statistic or kind or ("rms" if named else None)
    if statistic not in FEATURES:
        return None
    direction = " ".join(re.sub(rf"\b({'|'.join(_QUANTITY_WORDS.values())})\b", "", direction).split())
    if statistic in SHAPES:
        return Indicator(named or Quantity.ACCELERATION, statistic, direction), 1.0
    measured = units.quantity_in(unit or usual_unit)
    if named == Quantity.ENVELOPE or (named and measured and not unit and measured[0] != named):
        return Indicator(named, statistic, direction, unit or UNITS[named]), 1.0
    quantity, factor = measured or (named or Quantity.ACCELERATION, 1.0)
    return Indicator(quantity, statistic, direction, UNITS[quantity] if measured or named else ""), factor
