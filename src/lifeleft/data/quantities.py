"""What a column or tag holds, from its name and unit. A unit beats a name."""

import re
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from lifeleft.data import units
from lifeleft.data.indicators import SHAPES, UNITS, Indicator, Quantity
from lifeleft.data.words import Word, place_key, spelled, words_in

Values = TypeVar("Values", float, np.ndarray)

LEVELS = ("std", "rms", "peak", "peak_to_peak")
FEATURES = (*LEVELS, *SHAPES)
CONDITION_UNITS = {"rpm": "rpm", "load_n": "n", "temperature_c": "c", "meter_s": "h", "running": ""}
"""The operating conditions, and the unit that each is taken to have where none is named."""
KEYS = ("machine", "bearing", "sensor", "tag", "direction")
"""The columns of a long table that say whose row it is."""
ROLES = ("time", "index", "recording", "rate", "frequency", "tachometer", *KEYS, "unit", "quality", "value", "ignore")
NAMES = (*FEATURES, "acceleration", "velocity", "envelope", *CONDITION_UNITS, *ROLES)

_ID = r"( ?(id|(display )?name|no|nr|number|code|key|path|tag))?"
_WHOLE_NAMES = {
    "time": r"(t|ts|t ?stamp|sec|secs|seconds|minutes|hours|days|ms|millis|micros|us)( (s|ms|us|min|h))?",
    "index": r"|index|idx|samples?|n|no|nr|i|row|id|table|result|unnamed \d+|(sample|line|bin) (no|number|index)",
    "recording": rf"(recording|record|snapshot|burst){_ID}",
    "machine": rf"(machine|maschine|train){_ID}",
    "bearing": rf"(bearing|asset|equipment|lager|pump|fan|motor){_ID}",
    "sensor": rf"(sensor|device|node|mote|mac|(mac )?addr(ess)?|"
    rf"serial|dev ?eui|site|area|plant|(sensor )?(location|position)|host){_ID}",
    "tag": rf"(tag|series|entity|metric|name|field|measurement|var(iable)?|parameter|(measur\w+ |data ?)?point|topic|"
    rf"item|signal|indicator|feature|quantity|messstelle|key){_ID}",
    "direction": rf"(axis|direction|orientation|channel){_ID}",
    "unit": r"(eng(ineering)? ?)?units?( of measure(ment)?| abbreviation| name| symbol)?|uom|eu|einheit",
    "quality": r"(data |opc )?quality( code)?|data ?integrity|(is ?)?(good|valid|questionable)|validity",
    "value": r"values?|val|reading|wert|messwert|(dbl|long) v|"
    r"(num(eric)?|float|double|int(eger)?|long|var|tag|last) ?value",
    "running": r"on",
    "rate": r"(sampl\w* ?(rate|freq\w*)|fs|sr)( hz)?",
    "ignore": r"ignore|(comment|note|remark|description|operator|user|shift|batch|lot|file|firmware|uu?id|time ?zone)"
    rf"s?{_ID}|(date|string) ?value",
}
_NEVER_VIBRATION = {
    "derived": "it is a limit, a flag or a figure worked out from others",
    "motion": "it is a displacement or rotation, not acceleration or velocity",
    "mass": "it is a mass, whose g is grams",
}
_QUANTITIES = ("envelope", "velocity", "acceleration")
_SUBJECTS = (*_QUANTITIES, "vibration", *CONDITION_UNITS, "duty", "status", "process", "tachometer", "frequency")
_LETTER_UNITS = {"temperature_c": "cfk", "load_n": "n", "time": "shd", "meter_s": "sh"}


class Meaning(NamedTuple):
    kind: str | None
    """One of `FEATURES`, `CONDITION_UNITS` or `ROLES`; "vibration" with no statistic named; None if unknown."""
    why: str = ""
    unit: str = ""
    quantity: Quantity | None = None
    place: str = ""
    """The part of the name that says where: "P101_DE" in P101_DE_H_RMS."""
    direction: str = ""
    weak: bool = False
    """It serves only where nothing better does, as a motor's current does for the load."""
    excess: bool = False
    """Of a kurtosis that is 0 for noise."""
    declared: bool = False
    machine: str = ""

    @property
    def is_vibration(self) -> bool:
        return self.kind in FEATURES or self.kind == "vibration"

    def as_name(self) -> str:
        """A name that means just this, for a lifeleft.toml."""
        if not (self.is_vibration or self.kind in CONDITION_UNITS or self.kind in ("time", "frequency")):
            return self.kind or "ignore"
        kind = "" if self.kind == "vibration" and self.quantity else self.kind
        name = " ".join(filter(None, (self.direction, self.quantity, "excess" * self.excess, kind)))
        return f"{self.place}: " * bool(self.place) + name + f" ({self.unit})" * bool(self.unit)


def split_unit(label: str) -> tuple[str, str]:
    """A label such as "x (m/s²)" or "x [g]" as its name and unit."""
    match = re.fullmatch(r"(.*?)[\s_]*[(\[]((?:[^()\[\]:]|\([^()]+\))+)[)\]]", label.strip())
    if match and (units.is_unit(match[2]) or "/" in match[2]):
        return match[1] or label.strip(), match[2].strip()
    return label.strip(), ""


@lru_cache(maxsize=8192)
def meaning_of(label: str, unit: str = "") -> Meaning:
    """What a name says, with the unit in it or given beside it.

    Examples
    --------
    >>> meaning_of("P101_DE_H_VEL_RMS").as_name()
    'P101_DE: h velocity rms'
    >>> meaning_of("High speed shaft", "g").as_name()
    'High speed shaft: acceleration (g)'
    """
    name, bracketed = split_unit(label)
    unit, words = unit or bracketed, list(words_in(name))
    plain = re.sub(r"[\W_]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower().strip()
    role = next((kind for kind, pattern in _WHOLE_NAMES.items() if re.fullmatch(pattern, plain)), None)
    if role == "time":
        return Meaning(role, "by its name", unit or (plain.split()[-1] if plain not in ("t", "ts") else ""))
    if role and not units.quantity_in(unit):
        return Meaning(role, "by its name", unit)
    if not unit:
        unit = _unit_among(words)
    elif not units.is_unit(unit) and (named_in := _unit_among(list(words_in(unit)))) and " " in unit:
        unit = named_in if {word.sense for word in words_in(unit)} <= {"unit", *_QUANTITIES} else unit  # "VEL mm/s"
    meaning = _subject(words, unit)
    place = [word for word in words if word.sense == "unknown" and not _is_unit_letter(word, meaning.kind)]
    direction = [word.text.lower() for word in words if word.sense in ("direction", "band")]
    if meaning.kind in _LETTER_UNITS and not unit and _is_unit_letter(words[-1], meaning.kind):
        meaning = meaning._replace(unit=words[-1].text)
    if not meaning.is_vibration and meaning.kind is not None:
        direction = []
    return meaning._replace(place=spelled(place) if place_key(spelled(place)) else "", direction=" ".join(direction))


def _is_unit_letter(word: Word, kind: str | None) -> bool:
    return len(word.text) == 1 and word.text.lower() in _LETTER_UNITS.get(kind or "", "") and kind is not None


def _unit_among(words: list[Word]) -> str:
    """As in time_ms, XRMSmg or vel_mm_s. In rms_min, min is no unit."""
    senses = {word.sense for word in words}
    for word in reversed(words):
        if word.sense == "unit":
            unit = re.sub(r"(?i)^(mm|um|µm|in|cm|m)[\W_]*(?:per|p)?[\W_]*(s|sec)(?=.|$)", r"\1/s", word.text)
            unit = word.text if word.text.lower() == "ms" else re.sub(r"(?i)/s[\W_]*(s|2|²)$", "/s2", unit)
            if not units.in_seconds(unit) or senses & {"time", "meter_s"}:
                return unit
    return ""


def _subject(words: list[Word], unit: str) -> Meaning:
    """Of several subjects the last one counts, as in "vibration sensor temperature"."""
    senses = [word.sense for word in words]
    if any(word.text.lower() == "min" for word in words) and not units.in_seconds(unit):
        senses.append("derived")
    subjects = [sense for sense in senses if sense in _SUBJECTS]
    if len(subjects) > 1 and subjects[-1] == "status":
        subjects.pop()
    subject, squared = subjects[-1] if subjects else None, units.power_of(unit)
    measured = units.quantity_in(squared[0] if squared else unit)
    for sense, why in _NEVER_VIBRATION.items():
        if sense in senses and not (sense == "motion" and measured):
            return Meaning("ignore", "by its name it is not vibration" if subject == "duty" else why, unit)
    moving = subject in ("rpm", "velocity", "process") and {"rpm", "medium", "process"} & set(senses)
    if measured and not (moving and units.plain(unit) == "m/s"):
        return _vibration(senses, unit, measured[0], f"by its unit, {unit}")
    if units.is_temperature(unit):
        subject = "temperature_c"
    elif units.plain(unit) in units.RPM and subject != "frequency" and units.plain(unit) != "hz":
        subject = "rpm" if units.plain(unit) != "cpm" or subject else "frequency"
    if "time" in senses and subject is None and not set(senses) & set(FEATURES):
        return Meaning("time", "by its name", unit)
    if subject in ("frequency", "tachometer"):
        unit = unit or next((word.text for word in words if units.is_order(word.text)), "")
        return Meaning(subject, "by its name", unit)
    if subject in (*CONDITION_UNITS, "duty", "status"):
        return _condition(subject, senses, unit)
    if unit and not units.may_be_vibration(unit):
        kind = "frequency" if subject is None and units.is_frequency(unit) else "ignore"
        return Meaning(kind, f"its unit, {unit}, is not one of vibration", unit)
    if not units.in_volts(unit) and (subject == "process" or (moving and "vibration" not in senses)):
        return Meaning("ignore", "by its name it is not vibration", unit)
    return _vibration(senses, unit, None, "by its name")


def _vibration(senses: list[str], unit: str, measured: Quantity | None, why: str) -> Meaning:
    named = next((Quantity(each) for each in _QUANTITIES if each in senses), None)
    quantity = named if named == Quantity.ENVELOPE else measured or named
    statistic = next((each for each in (*SHAPES, "peak_to_peak", "rms", "std", "peak") if each in senses), None)
    # Beside a statistic, max and std are taken over its readings.
    summary = bool(statistic and ("max" in senses or (statistic != "std" and "std" in senses)))
    statistic = statistic or ("peak" if "max" in senses else units.statistic_in(unit))
    if statistic is None and not (quantity or "vibration" in senses):
        if "mean" in senses and {"filler", "unknown"}.isdisjoint(senses):
            return Meaning("ignore", "a signal's mean says nothing of its size", unit)
        return Meaning(None, "its name says nothing that is known", unit, weak="magnitude" in senses)
    weak = summary or (statistic is None and bool({"mean", "magnitude"} & set(senses)))
    return Meaning(statistic or "vibration", why, unit, quantity, weak=weak, excess="excess" in senses)


def _condition(subject: str, senses: list[str], unit: str) -> Meaning:
    if "medium" in senses or "process" in senses:
        return Meaning("ignore", "it is not the bearing's or its shaft's", unit)
    if {"std", "peak_to_peak", *SHAPES} & set(senses):
        return Meaning("ignore", _NEVER_VIBRATION["derived"], unit)
    if subject == "status":
        return Meaning("running", "by its name", weak=True)
    if subject == "duty" or (subject in ("rpm", "load_n") and units.plain(unit) in ("%", "pct", "percent", "a", "kw")):
        return Meaning("load_n", "it follows the load", unit or "%", weak=True)
    if unit and not units.converts(subject, unit):
        return Meaning("ignore", f"its unit, {unit}, does not fit its name", unit)
    return Meaning(subject, "by its name", unit, weak=bool({"max", "peak"} & set(senses)))


def as_indicator(meaning: Meaning, values: Values) -> tuple[Indicator, Values]:
    """The indicator that a column of vibration is, and its values in that indicator's unit."""
    statistic = meaning.kind if meaning.kind in FEATURES else "rms"
    measured = units.quantity_in(meaning.unit)
    quantity = meaning.quantity or (measured[0] if measured else Quantity.ACCELERATION)
    if statistic in SHAPES:
        return Indicator(quantity, statistic, meaning.direction), values + 3 if meaning.excess else values
    if units.is_decibel(meaning.unit):  # its reference is not known, so only its ratios are
        return Indicator(quantity, statistic, meaning.direction), units.from_decibels(values)
    if measured:
        scaled = values if measured[1] == 1 else values * measured[1]
        return Indicator(quantity, statistic, meaning.direction, UNITS[measured[0]]), scaled
    usual = UNITS[quantity] if meaning.quantity and not meaning.unit else ""
    return Indicator(quantity, statistic, meaning.direction, usual), values


def indicator_of(name: str, unit: str = "", *, usual_unit: str = "") -> tuple[Indicator, float] | None:
    """The indicator that one bearing's feature stands for, and the factor that brings it to its own unit.

    Parameters
    ----------
    name, unit
        Such as "h_rms" or "velocity_rms", and its unit if the name holds none.
    usual_unit
        Serves where there is no unit and the name gives no other quantity.

    Returns
    -------
    None if it is no indicator, or is in decibels, which no factor converts.
    """
    meaning = meaning_of(name, unit)
    if not meaning.is_vibration or units.is_decibel(meaning.unit):
        return None
    usual = units.quantity_in(usual_unit)
    if usual and not meaning.unit and meaning.quantity in (None, usual[0]):
        meaning = meaning._replace(unit=usual_unit)
    return as_indicator(as_channel(meaning)._replace(excess=False), 1.0)


def as_channel(meaning: Meaning) -> Meaning:
    """With its place taken as one more channel of the same bearing."""
    direction = " ".join(re.findall(r"[^\W_]+", f"{meaning.place} {meaning.direction}".lower()))
    return meaning._replace(place="", direction=direction)
