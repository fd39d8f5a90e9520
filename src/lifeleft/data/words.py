"""The words that plants put in the names of columns, tags and files, and finding them in a name."""

import re
from functools import lru_cache
from typing import NamedTuple

# Within a phrase, a space stands for any separator or none. Where two senses match at one place, the first wins.
_SENSES = {
    "band": (
        r"(high|low|mid) (freq|frequency|pass)|hf|lf|[1-9][xyz]|(band|ch|chan|channel|ai) \d\d?|band|"
        r"\d+ (k?hz )?(to )?\d+ k?hz"
    ),
    "name": r"(high|low|variable) speed|load (side|end)|(non )?drive end|run \d+",
    "signal": r"time (waveform|wave|history|signal|domain)|spectrum|spectra|spec|fft|psd|waveform|wave|twf",
    "meter_s": r"hours? meter|meter s|(run|running|operating|op|engine) (hours|hrs|time)|betriebsstunden",
    "crest_factor": r"crest( factor)?|peak factor",
    "envelope": r"envelope|enveloped|enveloping|env|peak vue|demod|demodulated|hfd|gse|spike energy|h(ü|ue)llkurve",
    "peak_to_peak": r"(peak|pk) (2|to)? (peak|pk)|p 2? p|ptp",
    "kurtosis": r"kurt|kurtosis",
    "excess": r"excess|fisher",
    "std": r"std( dev)?|stdev|standard deviation",
    "rms": r"r m s|root mean square|effektivwert|eff",
    "peak": r"(0|zero) (to )?(peak|pk)|peak|pk",
    "max": r"max|maximum",
    "mean": r"mean|avg|average|median",
    "derived": (
        r"factor|skew|skewness|minimum|entropy|variance|energy|delta|seq|class|diff|change|slope|ratio|score|count|counter|"
        r"phase|angle|limit|threshold|set point|sp|alarm|alarms|alert|warning|danger|trip|baseline|anomaly|label|rul|"
        r"bpfo|bpfi|bsf|ftf|bias|gap|offset|sensitivity|gain"
    ),
    "magnitude": r"magnitude|absolute|abs|resultant|norm|vector sum|total",
    "motion": r"displacement|disp|displ|proximity|gyro|gyroscope|gyr|angular|magnetometer|magnetic|mag [xyz]|tilt|jerk",
    "mass": r"weight|mass",
    "frequency": r"frequency|frequencies|freqs?|frequenz|orders?",
    "tachometer": r"tacho?|tachometer|key phasor|trigger|pulses?|once per rev",
    "velocity": r"velocity|velo?|schwinggeschwindigkeit|geschwindigkeit|velocidad|veff",
    "acceleration": r"acceleration|accelerometer|accel|accl|acc|beschleunigung|aceleraci[oó]n|g force",
    "vibration": r"vibrations?|vibr?|vibe|schwingung|vibraci[oó]n|overall|oa",
    "rpm": r"rpm|speed|spd|drehzahl",
    "temperature_c": r"temp|tmp|temperature|temperatur|temperatura",
    "load_n": r"load",
    "duty": r"current|amps|amperes?|power|torque|strom",
    "running": r"(is )?running|on off|run( (status|state|flag))?|in operation",
    "status": r"status|state",
    "process": (
        r"flow( rate)?|pressure|press|volume|voltage|volts|force|strain|stress|microphone|mic|sound|noise|humidity|"
        r"battery|batt|rssi|snr|latitude|longitude|altitude|durchfluss|druck"
    ),
    "medium": (
        r"ambient|amb|air|room|outside|outdoor|oil|water|coolant|fluid|gas|steam|winding|stator|inlet|outlet|suction|"
        r"discharge|exhaust|wind|line|belt|cpu|board|chip|pcb|umgebung"
    ),
    "unit": (
        r"(mm|um|µm|m|in|cm) (per )?(s|sec) (s|2|²)|mps2|(mm|um|µm|in|cm) (p|per)? (s|sec)|m[/_]s|ips|m?g|ge|db[mcn]?|"
        r"m?(°|deg) [cf]|celsius|fahrenheit|kelvin|k?hz|cpm|mv|kn|kw|pct|percent|um|µm|mils?|bar|psi|k?pa|dps|"
        r"[mun]s|sec|secs|seconds|min|mins|minutes|hrs|hours|days"
    ),
    "time": r"time stamp|date time|times?|date|zeit|uhrzeit|zeitstempel|datum|fecha|hora|elapsed|epoch|x value",
    "direction": r"[xyzhva]|horizontal|horiz?|horz|vertical|vert|axial|radial|tangential",
    "filler": r"values?|val|pv|level|levels|axis|amplitude|ampl?|reading|signals?|data|raw|iso|trend|wert|messwert",
}
_WORD = re.compile(
    r"(?i)(?<![^\W_])(?:"
    + "|".join(f"(?P<{sense}>{pattern.replace(' ', '[^a-z0-9]*')})" for sense, pattern in _SENSES.items())
    + r"|(?P<unknown>[^\W_]+))(?![^\W_])"
)
_BREAK = "\0"  # stands between two words that were run together
_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_HUMPED_UNIT = re.compile(r"(?<![A-Za-z])(gS?E|dB|m[VGC]|k(N|W|Pa|Hz))(?![A-Za-z])")
# Of Prometheus and Grafana, as in rms {sensor="pump1"}; Ignition's [default]Pump1; and a logger's serial number.
_LABEL_SYNTAX = re.compile(r'\w+="|(?<=\{)\w+: |[{}"]|^\[default\]|\(LGR S/N[^)]*\)?')
_RMS = re.compile(r"(?i)(?<!ala)(?<!fo)(?<!te)rms")
_JOINABLE = (
    "acceleration|accelerometer|accel|acc|velocity|vel|vibration|vib|envelope|env|temperature|temp|peak|kurtosis|kurt|"
    "crest|speed|rpm|gyro|disp|overall|current|flow|value|axis|load|tacho|tach"
)
_RUN_TOGETHER = re.compile(
    rf"(?i)(?<![^\W_])(|[^\W_]*\d|[xyzhv]|n?de|motor|pump|fan|bearing|shaft)((?:{_JOINABLE})+)"
    r"(|[xyzhvc]|m?g|mms|ips|\d+)(?![^\W_])"
)
# The point and direction of a route, as in 2H, DEV or MOA, with what is measured, as in 2HV, 2HE3 or MOP;
# and the axes of a logger, as in ax.
_POINT = re.compile(r"(?<![^\W_])(\d\d?|N?DE|[MPF][IO]B?)(?:([HVA])([VA]|E\d?)?|(?<=[IO])(P))(?![^\W_])")
_MEASURED_AT_POINT = {"V": "vel", "A": "acc", "E": "env", "P": "peakvue"}
_AXIS = re.compile(r"(?i)(?<![^\W_])([av])(?=[xyz](?![^\W_])|rms|peak)")
MACHINES = re.compile(
    r"(?i)(pump|fan|motor|blower|compressor|turbine|gearbox|gear|mill|conveyor|mixer|agitator|generator|handler|"
    r"crusher|roller|drive|section|unit|tower)s?\d*"
)
_POSITION = r"n?de|ode|ds|nds|fs|fe|ib|ob|[mpf][io]b?|inboard|outboard|upper|lower|(non)?driveend"
_ANY_PLACE = re.compile(rf"(bearing|brg|sensor|probe|point|pos|position|block|{_POSITION}|)\d?\d?")
_NO_PLACE = frozenset(("bearing", "brg", "sensor", "lager"))


class Word(NamedTuple):
    sense: str
    text: str
    before: str
    """What separated it from the word before."""


@lru_cache(maxsize=8192)
def words_in(name: str) -> tuple[Word, ...]:
    """A name's words, those that run together too.

    Examples
    --------
    >>> [word.sense for word in words_in("P101_XRMSmg")]
    ['unknown', 'direction', 'rms', 'unit']
    """
    text = _AXIS.sub(lambda match: {"a": "acc", "v": "vel"}[match[1].lower()] + _BREAK, _LABEL_SYNTAX.sub("", name))
    text = _RMS.sub(rf"{_BREAK}\g<0>{_BREAK}", text)
    text = _HUMPS.sub(_BREAK, _HUMPED_UNIT.sub(lambda unit: unit[0].lower(), text))
    text = _POINT.sub(_point_apart, _RUN_TOGETHER.sub(_taken_apart, text))
    words: list[Word] = []
    end = 0
    for match in _WORD.finditer(text):
        sense, before = match.lastgroup or "unknown", text[end : match.start()].replace(_BREAK, "")
        words.append(Word("unknown" if sense == "name" else sense, match[0].replace(_BREAK, ""), before))
        end = match.end()
    return tuple(_in_context(words, number) for number in range(len(words)))


def _taken_apart(match: re.Match[str]) -> str:
    return _BREAK.join([match[1], *re.findall(f"(?i){_JOINABLE}", match[2]), match[3]])


def _point_apart(match: re.Match[str]) -> str:
    point, direction, measured, peakvue = match.groups("")
    return _BREAK.join([point, direction, _MEASURED_AT_POINT.get(measured[:1] or peakvue, "")])


def _in_context(words: list[Word], number: int) -> Word:
    """In "pressure pump" and "Line 2" the first word is part of a name, and in "Pump A DE H" so is the A."""
    word, after = words[number], words[number + 1 :]
    following = after[0].text if after else ""
    describes = word.sense in ("process", "medium", "duty", "load_n") and MACHINES.fullmatch(following)
    numbered = (word.sense == "medium" and word.text.lower() == "line" and following.isdigit()) or (
        word.sense in ("direction", "unit", "derived", "peak_to_peak") and len(word.text) < 3 and _is_number(following)
    )
    lettered = (
        word.text.lower() in ("a", "g")
        and number > 0
        and (MACHINES.fullmatch(words[number - 1].text) or words[number - 1].text.lower() in _NO_PLACE)
    )
    outranked = word.text.lower() == "a" and any(
        each.sense == "direction" or is_position(each.text.lower()) for each in after
    )
    return word._replace(sense="unknown") if describes or numbered or lettered or outranked else word


def _is_number(text: str) -> bool:
    """As in the tag V-101."""
    return bool(re.fullmatch(r"\d{3,5}[A-Za-z]?", text))


def spelled(words: list[Word]) -> str:
    """Some of a name's words, as they were written."""
    return "".join((word.before if number else "") + word.text for number, word in enumerate(words))


@lru_cache(maxsize=8192)
def place_key(place: str) -> tuple[str, ...]:
    """What two spellings of one place share: "Pump-1 DE bearing" and "pump1_de" both give ("pump1", "de")."""
    text = re.sub(r"(?<=[^\W\d_])[\W_]+(?=\d)", "", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", place)).lower()
    text = re.sub(r"(non)?[\W_]*\bdrive[\W_]*end", lambda match: " nde" if match[1] else " de", text)
    return tuple(word for word in re.findall(r"[^\W_]+", text) if word not in _NO_PLACE)


def is_position(word: str) -> bool:
    """Whether a word of a `place_key` says which end of a shaft."""
    return bool(re.fullmatch(_POSITION, word))


def is_anywhere(place: str) -> bool:
    """Whether every machine has such a place, as it has a "DE" or a "sensor 1"."""
    return all(_ANY_PLACE.fullmatch(word) for word in place_key(place))


def is_a_bearing(place: str) -> bool:
    """Whether a place plainly names a machine or a bearing, as "Fan", "P101" and "NDE" do and "Log 2" does not."""
    words = place_key(place)
    tagged = any(MACHINES.fullmatch(word) or re.fullmatch(r"[a-z]{1,2}\d{3,5}[a-z]?", word) for word in words)
    return tagged or (is_anywhere(place) and any(word[0].isalpha() for word in words))
