"""A bearing in short words: the facts of its first screen, of its row in a fleet, and of its tables."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl
from markupsafe import Markup

from lifeleft.condition.confirmation import Alarm
from lifeleft.condition.limits import USUAL_CLASS
from lifeleft.data.indicators import AMPLITUDES, FAMILIES, PARTS, Indicator, Quantity
from lifeleft.data.units import spoken
from lifeleft.diagnosis import Diagnosis
from lifeleft.features.sightings import CLEAR
from lifeleft.forecast import reasons, wording
from lifeleft.forecast.results import Answer
from lifeleft.forecast.trends import Trend
from lifeleft.forecast.wording import amount, part_name
from lifeleft.report.sheet import Reading, Sheet
from lifeleft.report.timeline import EVENTS

ACTIONS = {
    "replace": "Replace now",
    "plan_replacement": "Plan a replacement",
    "inspect_machine": "Inspect the machine",
    "check_sensor": "Check the sensor",
    "remeasure": "Measure again",
    "none": "No action",
}
"""As a badge or a heading has them."""
ORDER = "by action, then by the low end of the time left"
"""What `Answer.urgency` sorts by."""
ALARMS = ("degrading", "critical")
UNKNOWN_PART = "cannot tell"

# A bearing can fail with its machine in zone A or B, so those get no reassuring words.
_ZONES = {"C": "C: unfit for long running", "D": "D: taking damage"}
_ALARM_NAMES = {Alarm.UNCONFIRMED: "unconfirmed", Alarm.DEGRADING: "degrading", Alarm.CRITICAL: "critical"}
_IN_TILES = ("As of", "Now", "Alarm since", "Set off by", "ISO zone", "Likely source", "Risk", "Limit")


class Tile(NamedTuple):
    label: str
    value: str
    remark: str = ""


class Change(NamedTuple):
    time_s: float
    what: str
    """A state, an action or "event"."""
    reason: str


def part(answer: Answer) -> str | None:
    """The damaged part. A bearing in alarm always has one, if only `UNKNOWN_PART`."""
    if answer.fault in PARTS:
        return f"probably {part_name(answer.fault)}" if answer.probable else part_name(answer.fault)
    return UNKNOWN_PART if answer.state in ALARMS else None


def level(answer: Answer) -> str | None:
    """The main indicator at the last usable recording, in its own unit."""
    return None if answer.level is None else amount(answer.level, answer.unit)


def why(answer: Answer) -> str:
    """The evidence for the action, in a line. An alarm's is the level now, since what set it off may be long past."""
    evidence = answer.reason if answer.state in ALARMS else None
    if evidence and answer.level is not None and answer.baseline is not None:
        evidence = (
            f"the {answer.indicator} is {level(answer)}, against a baseline of {amount(answer.baseline, answer.unit)}"
        )
    return "; ".join(filter(None, (evidence, answer.concern, answer.sensor)))


def feels(answer: Answer) -> str | None:
    """The neighbour whose fault it feels. One that has been renewed since is felt no longer."""
    return answer.likely_source if answer.likely_source != answer.name and answer.action == "inspect_machine" else None


def heading(answer: Answer) -> str:
    return "Keep recording" if (answer.state, answer.action) == ("learning", "none") else ACTIONS[answer.action]


def tone(answer: Answer) -> str:
    """The action whose colour it takes. Green is kept for a bearing that is known to be sound."""
    return "learning" if answer.action == "none" and answer.state != "healthy" else answer.action


def speed(diagnosis: Diagnosis) -> str:
    source = {"given": "as given", "signal": "refined from the signal", "tachometer": "from the tachometer"}
    change = diagnosis.speed_change
    tracked = f"; it changed by {abs(change):.0%}, and the lines were tracked through that" if change else ""
    return f"The speed is {diagnosis.rpm:,.1f} rpm, {source[diagnosis.speed_from]}{tracked}."


def family_name(family: str) -> str:
    return part_name(family) if family in PARTS else "unnamed part"


def is_found(diagnosis: Diagnosis, family: str) -> bool:
    """Whether a family's lines stand out, rather than being the best that a search of noise gave."""
    comb = diagnosis.evidence[family]
    return bool(comb.found_hz) and (family == diagnosis.fault if diagnosis.fault in PARTS else comb.score >= CLEAR)


def unit_of(indicator: Indicator) -> str:
    """For an axis, which should never be left to look like g."""
    if indicator.unit:
        return indicator.unit
    return (
        "No unit given"
        if indicator.statistic in AMPLITUDES
        else "Strength"
        if indicator.statistic in FAMILIES
        else "Ratio"
    )


def ratio(indicator: Indicator, reading: Reading) -> float | None:
    """Over its baseline. Temperatures have no ratio."""
    return (
        reading.value / reading.baseline
        if reading.baseline > 0 and indicator.quantity != Quantity.TEMPERATURE
        else None
    )


def rise(indicator: Indicator, reading: Reading) -> str:
    if math.isnan(reading.baseline):
        return ""
    times = ratio(indicator, reading)
    return f"{reading.value - reading.baseline:+.0f} {indicator.unit}" if times is None else f"{times:.1f}x"


def alarm_name(reading: Reading) -> str | None:
    return _ALARM_NAMES.get(Alarm(reading.alarm))


def by_concern(sheet: Sheet) -> list[Trend]:
    """The indicators that were read: the highest alarm first, then the highest over its baseline.

    A line that has never shown is no trend, and is left out.
    """

    def concern(trend: Trend) -> tuple[int, bool, float]:
        reading = sheet.readings[trend.indicator]
        return -reading.alarm, math.isnan(reading.baseline), -(ratio(trend.indicator, reading) or 1)

    read = [each for each in sheet.trends if each.indicator in sheet.readings]
    return sorted((each for each in read if (abs(each.values) > 0).any()), key=concern)


def warnings(answer: Answer, unit_assumed: bool) -> list[str]:
    """Whatever undermines the answer, beyond what its sentence says. Notes end with the gravest, so that leads."""
    assumed = [
        "the files name no unit, so they are read as g; if that is wrong, so are the levels and the zone (--unit)"
    ]
    return [*reversed(answer.notes), *assumed * unit_assumed]


def tiles(sheet: Sheet) -> list[Tile]:
    """The facts of the first screen. A bearing with no usable recording has none."""
    if sheet.answer.time_s is None or sheet.answer.age_s is None:
        return []
    found = [_part(sheet), _time_left(sheet.answer), _level(sheet), _zone(sheet.answer), _alarm(sheet), _as_of(sheet)]
    return found + list(_asked_for(sheet.answer))


def _asked_for(answer: Answer) -> Iterator[Tile]:
    """What --horizon and --limit add."""
    if answer.failure_chance is not None and answer.horizon_s:
        yield Tile("Chance of failing", f"{answer.failure_chance:.0%}", f"within {spoken(answer.horizon_s)} of running")
    if answer.to_limit_s:
        yield Tile("Your limit is reached in", spoken(answer.to_limit_s), "of running, at the present pace")


def _part(sheet: Sheet) -> Tile:
    answer, label = sheet.answer, "Damaged part"
    if source := feels(answer):
        return Tile(label, part(answer) or "none of its own", f"it feels the fault of {source}")
    if answer.fault in PARTS:
        doubt = "not yet confirmed" if answer.state not in ALARMS else "from its fault frequency"
        return Tile(
            label, part(answer) or "", "from its sidebands; --orders would settle it" if answer.probable else doubt
        )
    if answer.fault == "none" and answer.state not in ALARMS:
        return Tile(label, "none found", "no fault frequency stands out")
    if sheet.diagnosis:
        return Tile(label, UNKNOWN_PART, "no part's fault frequency is clear")
    lack = "that takes waveforms or spectra" if not sheet.signals else "that takes the speed (--rpm)"
    return Tile(label, UNKNOWN_PART if answer.state in ALARMS else "not looked for", lack)


def _time_left(answer: Answer) -> Tile:
    if answer.rul_s_p50 is None or answer.rul_s_p05 is None or answer.rul_s_p95 is None:
        return Tile("Running time left", "no forecast", "" if answer.state in ALARMS else "no damage is confirmed")
    interval = f"90% interval {spoken(answer.rul_s_p05)} to {spoken(answer.rul_s_p95)}"
    return Tile("Running time left", spoken(answer.rul_s_p50), interval)


def _level(sheet: Sheet) -> Tile:
    if not (sheet.main and (reading := sheet.readings.get(sheet.main.indicator))):
        return Tile("Level now", level(sheet.answer) or "not known", sheet.answer.indicator or "")
    indicator = sheet.main.indicator
    remark = f"{sheet.label(indicator)}; no baseline yet"
    if change := rise(indicator, reading):
        relation = "its" if change.endswith("x") else "on its"
        remark = f"{sheet.label(indicator)}, {change} {relation} baseline of {amount(reading.baseline, indicator.unit)}"
    if reading.time_s != sheet.answer.time_s:
        remark = Markup("{}; read at {}").format(remark, sheet.clock.html(reading.time_s))
    return Tile("Level now", amount(reading.value, indicator.unit), remark)


def _zone(answer: Answer) -> Tile:
    if not answer.iso_zone or answer.velocity_mm_s is None:
        return Tile("ISO 20816-3 zone", "not known", "the recordings give no velocity")
    kind = answer.machine_class or "the most lenient class"
    remark = f"{amount(answer.velocity_mm_s, 'mm/s')}, as {kind}"
    return Tile("ISO 20816-3 zone", _ZONES.get(answer.iso_zone, answer.iso_zone), remark)


def _alarm(sheet: Sheet) -> Tile:
    answer = sheet.answer
    if answer.onset_time_s is None:
        return Tile("Bearing alarm", "none")
    latest = [each for each in changes(sheet) if each.what in ALARMS and each.time_s >= answer.onset_time_s][-1:]
    remark = Markup("at that time: {}").format(answer.reason)
    if latest and latest[0].time_s > answer.onset_time_s:
        remark = Markup("{} since {}").format(answer.state, sheet.clock.html(latest[0].time_s))
    return Tile("Alarm since", sheet.clock.html(answer.onset_time_s), remark)


def _as_of(sheet: Sheet) -> Tile:
    time_s = sheet.answer.time_s or 0
    later_s = sheet.times_s[-1] - time_s if len(sheet.table) else 0
    remark = f"the {spoken(later_s)} since are stopped or faulty" if later_s > 0 else "the latest recording"
    return Tile("As of", sheet.clock.html(time_s), remark)


def details(answer: Answer) -> dict[str, str]:
    """What the command line prints under the sentence, less what the tiles show."""
    found = {label: text for label, text in wording.details(answer.to_dict()).items() if label not in _IN_TILES}
    if answer.iso_zone and not answer.machine_class:
        found["Machine class"] = f"none is declared (--machine-class), so the zones are those of {USUAL_CLASS}"
    return found


def changes(sheet: Sheet) -> list[Change]:
    """Each change of state or of action, and each event, oldest first. Stops and starts are none of these."""
    found = [Change(time_s, "event", EVENTS.get(kind, kind)) for time_s, kind in sheet.events]
    if len(sheet.table):
        state = pl.when(pl.col("state") != "unusable").then("state").forward_fill()
        flagged = sheet.table.select(
            "time_s",
            "reason",
            "action",
            state=state,
            new_state=state.ne_missing(state.shift()),
            new_action=pl.col("action") != pl.col("action").shift(fill_value="none"),
        )
        for time_s, reason, action, state, new_state, _ in flagged.filter(
            pl.col("new_state") | pl.col("new_action")
        ).rows():
            if reason and reason != reasons.USABLE_AGAIN:
                found.append(Change(time_s, str(state if new_state else action), reason))
    return sorted(found, key=lambda each: each.time_s)


def milestones(changes: list[Change], most: int) -> list[Change]:
    """The latest few, oldest first. Changes of state are kept before the others, so that no onset is pushed out."""
    kept = sorted(changes, key=lambda each: (each.what != "event" and each.what not in ACTIONS, each.time_s))[-most:]
    return sorted(kept, key=lambda each: each.time_s)
