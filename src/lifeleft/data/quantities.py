"""What a column holds, from its name."""

import re
from functools import lru_cache
from typing import NamedTuple

# The first pattern to match wins, so the narrower come first.
_PATTERNS = {
    "meter_s": r"(hour|hours) ?meter|(run|running|operating|op|engine) ?(hours|hrs|time)",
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
LEVELS = ("std", "rms", "peak", "peak_to_peak")
FEATURES = (*LEVELS, "kurtosis", "crest_factor")
NAMES = tuple(name for name in _PATTERNS if name != "other")


class Quantity(NamedTuple):
    kind: str | None
    channel: str
    """The rest of the name: "h" in h_rms."""

    @property
    def scales(self) -> bool:
        return self.kind in LEVELS


@lru_cache(maxsize=1024)
def quantity_of(name: str) -> Quantity:
    words = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|RMS)", " ", name)).lower().strip()
    words = words.replace("root mean square", "rms").replace("time stamp", "timestamp")
    for kind, pattern in _PATTERNS.items():
        if match := re.search(rf"\b(?:{pattern})(?![a-z])", words):
            return Quantity(kind, " ".join((words[: match.start()] + words[match.end() :]).split()))
    return Quantity(None if words else "index", words)
