"""An answer in words. The sentence is made here alone, from the state, the action and the evidence."""

from collections.abc import Mapping
from datetime import datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from lifeleft.condition.limits import USUAL_CLASS
from lifeleft.data.indicators import PARTS
from lifeleft.data.times import stamp
from lifeleft.data.units import spoken

ADVICE = {
    "none": "No action is needed.",
    "remeasure": "Measure it again soon.",
    "check_sensor": "Check the sensor.",
    "inspect_machine": "Inspect the machine.",
    "plan_replacement": "Plan a replacement, and record more often.",
    "replace": "Replace it now.",
}
_DOUBTS = {"remeasure": " until now", "check_sensor": " as far as can be told"}
_ALARMS = ("degrading", "critical")


def part_name(fault: str) -> str:
    return fault.replace("_", " ")


def amount(value: float, unit: str | None) -> str:
    """To three figures, with its unit if it has one."""
    return f"{float(f'{value:.3g}'):g} {unit or ''}".rstrip()


def tzinfo_of(timezone: str) -> tzinfo | None:
    """From a name such as Europe/Oslo, or an offset such as +01:00."""
    return datetime.strptime(timezone, "%z").tzinfo if timezone[0] in "+-" else ZoneInfo(timezone)


def when(time_s: float, dated: bool, timezone: str | None) -> str:
    """A date in its zone, if that is known; or a time on an undated history's clock."""
    if not dated:
        return f"the recording at {spoken(time_s)}"
    if not timezone:
        return stamp(time_s, "minutes")
    return f"{datetime.fromtimestamp(time_s, tzinfo_of(timezone)):%Y-%m-%d %H:%M %Z}"


def _as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _opening(answer: Mapping[str, Any]) -> str:
    state = answer["state"].capitalize()
    if answer["state"] == "unusable":
        return "No recording is usable"
    if answer["age_s"] is None:
        return f"{state}: nothing has been recorded of this bearing yet"
    if answer["rul_s_p50"] is not None:
        low, middle, high = (spoken(answer[f"rul_s_p{level}"]) for level in ("05", "50", "95"))
        return f"{state}: about {middle} of running left (90% interval {low} to {high})"
    if answer["state"] in _ALARMS:
        return f"{state}: {answer['reason']}"
    if answer["state"] == "learning":
        return f"{state}: there is no baseline yet"
    if answer["action"] != "none":
        return f"{state}{_DOUBTS.get(answer['action'], ': no damage to the bearing is confirmed')}"
    return f"{state}: no degradation seen in {spoken(answer['watched_s'])} of running, so there is no forecast"


def sentence(answer: Mapping[str, Any]) -> str:
    """State, time left with its interval, the evidence, and what to do."""
    clauses = [_opening(answer)]
    if answer["fault"] in PARTS:
        shows = "may be damaged" if answer["state"] not in _ALARMS else "shows damage"
        shows = "is probably damaged" if answer["probable"] and answer["state"] in _ALARMS else shows
        clauses.append(f"the {part_name(answer['fault'])} {shows}")
    clauses += filter(None, (answer["concern"], answer["sensor"]))
    advice = [ADVICE[answer["action"]]]
    if answer["sensor"] and answer["action"] != "check_sensor":
        advice.append("Check the sensor too.")
    if answer["state"] == "learning" and answer["action"] == "none":
        advice = ["Keep recording."]
    return " ".join([*map(_as_sentence, clauses), *advice])


def details(answer: Mapping[str, Any]) -> dict[str, str]:
    """What stands under the sentence, by label."""
    if answer["age_s"] is None:
        return {}
    age = {
        "declared": f"{spoken(answer['age_s'])} of running",
        "assumed": f"{spoken(answer['age_s'])} of running, counted from 0 at the first recording",
        "unknown": f"unknown; watched for {spoken(answer['watched_s'])} of running",
    }[answer["age_from"]]
    clock = bool(answer["time"]), answer["timezone"]
    found = {"As of": when(answer["time_s"], *clock), "Age": age}
    if answer["left_out_s"]:
        found["Age"] += f"; {spoken(answer['left_out_s'])} of stops are left out"
    if answer["level"] is not None:
        level, baseline = (amount(answer[name], answer["unit"]) for name in ("level", "baseline"))
        found["Now"] = f"{answer['indicator']} {level}, against a baseline of {baseline}"
    if answer["onset_time_s"] is not None:
        found["Alarm since"] = when(answer["onset_time_s"], *clock)
        found["Set off by"] = answer["reason"]
    if answer["iso_zone"]:
        kind = answer["machine_class"] or f"{USUAL_CLASS}, the most lenient class, since none is declared"
        found["ISO zone"] = f"{answer['iso_zone']} at {amount(answer['velocity_mm_s'], 'mm/s')}, as {kind}"
    if answer["failure_chance"] is not None:
        found["Risk"] = (
            f"{answer['failure_chance']:.0%} chance of failing within {spoken(answer['horizon_s'])} of running"
        )
    if answer["to_limit_s"]:
        found["Limit"] = f"reached in about {spoken(answer['to_limit_s'])} of running, at the present pace"
    if answer["l10_s"] and answer["rul_s_p50"] is None:
        found["L10 life"] = f"{spoken(answer['l10_s'])} from new, which 9 in 10 such bearings should reach"
    if answer["likely_source"] and answer["likely_source"] != answer["name"]:
        found["Likely source"] = answer["likely_source"]
    return found
