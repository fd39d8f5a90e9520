"""Reasons and answers in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lifeleft.data.units import spoken
from lifeleft.forecast import alarm
from lifeleft.health import tracker

DROP_WARNING = "the level has dropped and stayed low; if the bearing or sensor was changed, record it in events.csv"
_EVENTS = {
    tracker.STOPPED: "the machine seems stopped",
    tracker.NO_SIGNAL: "the recording is damaged, flat or missing",
    tracker.OTHER_SETUP: "the sample rate or the live channels differ from the baseline's",
    tracker.NEW_BASELINE: "the sensor or the machine's running changed, so a new baseline begins",
    tracker.RECOVERED: "vibration has long been back at its baseline",
    tracker.DROPPED: DROP_WARNING,
}
_ADVICE = {
    "learning": "Keep recording.",
    "healthy": "No action is needed.",
    "degrading": "Plan a replacement, and record more often.",
    "critical": "Replace it now.",
    "unusable": "Check the sensor and the files.",
}


def measure_name(index: int) -> str:
    name = tracker.MEASURE_NAMES[index]
    if not name.startswith("band"):
        return {"level": "the overall level", "breadth": "the level across all bands"}[name]
    return "the {}-{} Hz band".format(*name.split("_")[1:3])


def part_name(fault: str) -> str:
    return fault.replace("_", " ")


def event_reason(signs: Any, fault: str | None) -> str:
    if signs["event"] == tracker.SUSTAINED:
        return f"{measure_name(signs['driver'])} has stayed at {np.exp(signs['change']):.2f} times its baseline"
    if signs["event"] == tracker.SUDDEN:
        return f"vibration jumped to {np.exp(signs['severity']):.2f} times its baseline and stayed there"
    if signs["event"] == tracker.DAMAGED:
        return f"the {part_name(fault or 'bearing')} was already damaged when monitoring began"
    return _EVENTS.get(signs["event"]) or {
        tracker.LEARNING: "learning the baseline",
        tracker.HEALTHY: "the baseline is learned",
    }.get(signs["phase"], "")


def alarm_reason(signs: Any, cause: int, chance: float, notice_s: float) -> str:
    level = f"vibration is {np.exp(signs['severity']):.1f} times its baseline"
    if cause == alarm.PRECEDENT:
        return f"{level}, and at this pace the bearings that the model learned from were close to failing"
    if cause == alarm.RISK:
        return f"{level}, and the chance of failing within {spoken(notice_s)} is {chance:.0%}"
    if cause == alarm.HEAT:
        return f"{level}, and the bearing is {signs['warming_c']:.0f} °C hotter than before"
    return level


def sentence(answer: Mapping[str, Any]) -> str:
    """State, time left with its interval, the failing part, and what to do."""
    state = answer["state"]
    if state == "unusable":
        return f"No recording is usable. {_ADVICE[state]}"
    parts = [state.capitalize()]
    if answer["age_s"] is None:
        parts.append("nothing has been recorded of this bearing yet")
    elif answer["rul_s_p50"] is not None:
        low, middle, high = (spoken(answer[f"rul_s_p{level}"]) for level in ("05", "50", "95"))
        parts.append(f"about {middle} of running left (90% interval {low} to {high})")
    elif state == "healthy":
        parts.append(f"no degradation seen in {spoken(answer['watched_s'])} of running, so there is no forecast")
    else:
        parts.append("there is no baseline yet")
    fault = answer["fault"]
    failing = f" The {part_name(fault)} shows damage." if fault not in (None, "none", "inconclusive") else ""
    return f"{parts[0]}: {parts[1]}.{failing} {_ADVICE[state]}"


def details(answer: Mapping[str, Any]) -> dict[str, str]:
    """What stands under the sentence, by label."""
    if answer["age_s"] is None:
        return {}
    age = {
        "declared": f"{spoken(answer['age_s'])} of running",
        "assumed": f"{spoken(answer['age_s'])} of running, counted from 0 at the first recording",
        "unknown": f"unknown; watched for {spoken(answer['watched_s'])} of running",
    }[answer["age_from"]]
    found = {"As of": answer["time"] or f"the last usable recording, at {spoken(answer['time_s'])}", "Age": age}
    if answer["state"] in ("degrading", "critical"):
        found["Set off by"] = answer["reason"]
    if answer["left_out_s"]:
        found["Age"] += f"; {spoken(answer['left_out_s'])} of stops are left out"
    if answer["failure_chance"] is not None:
        found["Risk"] = (
            f"{answer['failure_chance']:.0%} chance of failing within {spoken(answer['horizon_s'])} of running"
        )
    if answer["l10_s"] and answer["rul_s_p50"] is None:
        found["L10 life"] = f"{spoken(answer['l10_s'])} from new, which 9 in 10 such bearings should reach"
    if answer["likely_source"]:
        found["Likely source"] = (
            f"{answer['likely_source']}, which changed first of the bearings alarming on this machine"
        )
    return found
