"""A bearing in short words: for its heading, its row in a fleet, and its tables."""

import math
from typing import NamedTuple

import polars as pl

from lifeleft.condition.confirmation import Alarm
from lifeleft.data.indicators import AMPLITUDES, FAMILIES, PARTS, Indicator, Quantity
from lifeleft.diagnosis import Diagnosis
from lifeleft.features.sightings import CLEAR
from lifeleft.forecast import reasons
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

_ALARM_NAMES = {Alarm.UNCONFIRMED: "unconfirmed", Alarm.DEGRADING: "degrading", Alarm.CRITICAL: "critical"}
_PLAIN_RISE = 1.25  # times the baseline; under it, the level alone would not explain an alarm to a reader
_UNIT_ASSUMED = "the files name no unit, so they are read as g; if that is wrong, so are the levels (--unit)"


class Change(NamedTuple):
    time_s: float
    what: str
    """A state, an action or "event"."""
    reason: str


def part(answer: Answer) -> str | None:
    """The damaged part. A bearing in alarm always has one, if only `UNKNOWN_PART`."""
    if answer.fault in PARTS:
        doubt = "possibly " if answer.state not in ALARMS else "probably " if answer.probable else ""
        return doubt + part_name(answer.fault)
    return UNKNOWN_PART if answer.state in ALARMS else None


def level(answer: Answer) -> str | None:
    """The main indicator at the last usable recording, in its own unit."""
    return None if answer.level is None else amount(answer.level, answer.unit)


def why(answer: Answer) -> str:
    """The evidence for the action, in a line. An alarm's is the level now, where that shows it."""
    evidence = answer.reason if answer.state in ALARMS else None
    if evidence and answer.level is not None and answer.baseline is not None:
        baseline = amount(answer.baseline, answer.unit)
        now = f"the {answer.indicator} is {level(answer)}, against a baseline of {baseline}"
        evidence = now if answer.level > _PLAIN_RISE * answer.baseline else f"set off by this: {evidence}; now {now}"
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
    if indicator.statistic in AMPLITUDES:
        return "No unit given"
    return "Strength" if indicator.statistic in FAMILIES else "Ratio"


def ratio(indicator: Indicator, reading: Reading) -> float | None:
    """Over its baseline. Temperatures have no ratio."""
    if indicator.quantity == Quantity.TEMPERATURE or not reading.baseline > 0:
        return None
    return reading.value / reading.baseline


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
    notes = answer.notes[::-1]
    return [*notes[:1], _UNIT_ASSUMED, *notes[1:]] if unit_assumed else notes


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
