"""The facts that loggers write above a table, such as "Sample rate: 25600"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lifeleft.data import units

_THEN = r"[ \t:=,;|\"]+"
_NUMBER = r"(\d[\d.,]*(?:e[-+]?\d+)?)"
_PER_SECOND = rf"(?:[ _]?[(\[]?(k?)(?:hz|s/s|sps)[)\]]?)?{_THEN}{_NUMBER} ?(k?)"
_RATES = (
    re.compile(rf"(?i)\b(?:sampl\w*[ _]?(?:rate|freq\w*)|fs|odr|abtastrate){_PER_SECOND}"),
    re.compile(rf"(?i)(?<!baud )(?<!flow )(?<!bit )(?<!feed )(?<!shaft )\brate{_PER_SECOND}"),
)
_STEP = re.compile(
    rf"(?i)\b(?:dt|delta[ _]?t|sampl\w*[ _]?(?:interval|period))(?: ?[(\[](\w+)[)\]])?{_THEN}{_NUMBER} ?([mµu]?s\b)?"
)
_RPM = re.compile(
    rf"(?i)\b(?:rpm|(?:speed|drehzahl)(?: ?[(\[]([\w/]+)[)\]])?){_THEN}{_NUMBER}[ \t,;]*(rpm|hz|cpm|1/min)?"
)
_UNIT = re.compile(rf"(?im)(?<!\bx[ _-])\bunits?{_THEN}([^\s,;|\"]+(?: (?:rms|pk-pk|pk|peak))?)")
_X_UNIT = re.compile(rf"(?i)\bx[ _-](?:axis[ _-]?)?units?{_THEN}(\w+)")
_DATE = r"\d{1,4}[-/.]\w{1,9}[-/.]\d{1,4}"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT|CES?T|[EP][SD]T)\b)?(?: ?[-+]\d\d(?::?\d\d)?)?"
_LABEL = rf"\b(?:start\w*|date\w*|time\w*|recorded|measured|acquired|datum){_THEN}"
_START = re.compile(rf"(?im)(?:{_LABEL}|^\W*)({_DATE})(?:(?:T|{_THEN}|\W*\n\W*(?:start )?time{_THEN})({_CLOCK}))?")
_OTHER_DATE = re.compile(r"(?i)calib|export|print|install|firmware|due|\b(end|stop)[ _]?(time|date)")
_TITLE = re.compile(r"(?i)\b(?:envelope\w*|peak ?vue|demod\w*|velocity|pk-pk|peak|rms)\b")


class Facts(NamedTuple):
    rate_hz: float | None
    start: str | None
    rpm: float | None
    unit: str
    title: str
    x_unit: str
    """Of the first column, if it is a frequency."""


def facts_in(lines: Sequence[str]) -> Facts:
    text = "\n".join(lines)
    unit = stated[1] if (stated := _UNIT.search(text)) and units.is_unit(stated[1]) else ""
    starts = list(_START.finditer("\n".join(line for line in lines if not _OTHER_DATE.search(line))))
    start = max(starts, key=lambda match: bool(match[2]), default=None)
    # "Peak: 2.3" is a figure about the signal, and "Scaling: peak" says what its values are.
    title = " ".join(_TITLE.findall("\n".join(line for line in lines if not re.search(r"\d[.,]\d", line))))
    x_unit = axis[1] if (axis := _X_UNIT.search(text)) and units.is_frequency(axis[1]) else ""
    return Facts(_rate_hz(text), start and f"{start[1]} {start[2] or ''}".strip(), _rpm(text), unit, title, x_unit)


def _number(text: str, thousands: str) -> float | None:
    """`thousands` matches the numbers in which a point or comma groups them."""
    text = text.rstrip(",.")
    try:
        return float(re.sub("[.,]", "", text) if re.fullmatch(thousands, text) else text.replace(",", "."))
    except ValueError:
        return None


def _rate_hz(text: str) -> float | None:
    if match := _RATES[0].search(text) or _RATES[1].search(text):
        kilo = bool(match[1] or match[3])
        number = _number(match[2], "" if kilo else r"\d{1,3}[.,]\d00")  # no vibration is sampled at 25.6 Hz
        return number and number * (1000 if kilo else 1)
    if (match := _STEP.search(text)) and (step := _number(match[2], "")):
        return 1 / (step * (units.in_seconds(match[1] or match[3] or "s") or 1))
    return None


def _rpm(text: str) -> float | None:
    if (match := _RPM.search(text)) and units.converts("rpm", unit := match[1] or match[3] or "rpm"):
        speed = _number(match[2], "" if units.plain(unit) == "hz" else r"\d,\d{3}|\d\.\d\d0")
        return speed and units.as_condition("rpm", unit, speed)
    return None
