"""The facts of a bearing's first screen, each as a label, a value and a remark."""

from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from lifeleft.condition.limits import USUAL_CLASS
from lifeleft.data.indicators import PARTS
from lifeleft.data.units import spoken
from lifeleft.forecast import wording
from lifeleft.forecast.results import Answer
from lifeleft.forecast.wording import amount
from lifeleft.report.facts import ALARMS, UNKNOWN_PART, changes, feels, level, part, rise
from lifeleft.report.sheet import Sheet

# A bearing can fail with its machine in zone A or B, so those get no reassuring words.
_ZONES = {"C": "C: unfit for long running", "D": "D: taking damage"}
_IN_TILES = ("As of", "Now", "Alarm since", "Set off by", "ISO zone", "Likely source", "Risk", "Limit")


class Tile(NamedTuple):
    label: str
    value: str
    remark: str = ""


def of_sheet(sheet: Sheet) -> list[Tile]:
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
        remark = "from its sidebands; --orders would settle it" if answer.probable else doubt
        return Tile(label, part(answer) or "", remark)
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
        relation += " provisional" * (sheet.answer.state == "learning")
        remark = f"{sheet.label(indicator)}, {change} {relation} baseline of {amount(reading.baseline, indicator.unit)}"
    if reading.time_s != sheet.answer.time_s:
        remark = Markup("{}; read at {}").format(remark, sheet.clock.html(reading.time_s))
    label = "Last usable level" if sheet.answer.sensor and not sheet.usable[-1] else "Level now"
    return Tile(label, amount(reading.value, indicator.unit), remark)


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
