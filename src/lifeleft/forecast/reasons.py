"""The evidence at one recording, as clauses. `wording` makes them into the sentence."""

import numpy as np

from lifeleft.condition.assessment import Assessment
from lifeleft.condition.confirmation import Alarm
from lifeleft.condition.gate import Mode
from lifeleft.condition.limits import ZONES, zones
from lifeleft.condition.rules import KELVIN, TEMPERATURE, Kind
from lifeleft.condition.sensors import Trouble
from lifeleft.condition.verdict import Cause, State
from lifeleft.data.history import History
from lifeleft.data.indicators import PARTS
from lifeleft.data.units import spoken
from lifeleft.diagnosis import MachineFault
from lifeleft.forecast import wording
from lifeleft.forecast.wording import amount, part_name

UNUSABLE = {
    Mode.STOPPED: "the machine is stopped",
    Mode.LOW: "the machine seems stopped",
    Mode.QUIET: "the vibration is far too low for the speed",
    Mode.ZERO: "the sensor reads zero",
    Mode.MISSING: "the recording is damaged, flat or missing",
    Mode.FROZEN: "the sensor repeats one value",
}
USABLE_AGAIN = "the recordings are usable again"
_MACHINE_FAULTS = {name: name for name in ("unbalance", "misalignment", "looseness")} | {
    "gear_mesh": "gear wear",
    "flow": "flow noise, as of cavitation",
}
_TROUBLES = {
    Trouble.NO_SIGNAL: "the recordings have been damaged, flat or missing since {since}",
    Trouble.READS_ZERO: "the sensor has read zero since {since}",
    Trouble.TOO_QUIET: "the vibration has been far too low for the speed since {since}; the sensor may have fallen off",
    Trouble.LONG_STOP: "the machine has not been seen running since {since}; the sensor may have fallen off",
    Trouble.FROZEN: "the {label} has not changed since {since}",
    Trouble.CHANNEL_LOST: "the {label} has been dead or missing since {since}",
    Trouble.THERMOMETER: "the thermometer has given impossible readings since {since}",
}


def when(time_s: float, history: History) -> str:
    return wording.when(time_s, history.clock == "calendar", history.timezone)


def label_of(seen: Assessment, place: int) -> str:
    return seen.panel.indicators[place].label.strip()


def leading(seen: Assessment, row: int, among: np.ndarray) -> int | None:
    """Of those read at this recording, the one that says most: over its threshold, a level, and the furthest up."""
    rise, rules = seen.risen.rise[:, row], seen.panel.rules
    ranks = {
        place: (
            rise[place] > seen.risen.degrading[place, row],
            rules["kind"][place] == Kind.OVERALL.value,
            rise[place] / rules["degrading"][place],
        )
        for place in np.flatnonzero(among & ~np.isnan(rise)).tolist()
    }
    return max(ranks, key=lambda place: ranks[place], default=None)


def risen(seen: Assessment, row: int, place: int) -> str:
    indicator, rise = seen.panel.indicators[place], seen.risen.rise[place, row]
    value = float(seen.panel.unscaled(place, seen.values[place, row]))
    level = f"the {label_of(seen, place)} is {amount(value, indicator.unit)}"
    if indicator == TEMPERATURE:
        return f"{level}, {rise * KELVIN:.0f} °C over its baseline"
    if seen.panel.rules["kind"][place] == Kind.SHAPE:
        return f"{level}, which shows impacts" if rise > seen.risen.degrading[place, row] / 2 else level
    return f"{level}, {np.exp(rise):.1f} times its baseline"


def _bearing_evidence(seen: Assessment, row: int) -> str | None:
    place, sign = leading(seen, row, seen.bearing_alarms[:, row] > Alarm.NONE), seen.lines.sign[row]
    if place is not None and seen.bearing_alarms[:, row].max() >= seen.lines.alarm[row]:
        return risen(seen, row, place)
    if not seen.lines.alarm[row]:
        return None
    whose = f"the {part_name(PARTS[sign - 1])}'s" if 0 < sign <= len(PARTS) else "a bearing's"
    return f"{whose} fault frequency stands out"


def machine_faults(seen: Assessment, row: int, least: Alarm = Alarm.DEGRADING) -> list[str]:
    return [
        fault.names[0] for fault, alarms in zip(MachineFault, seen.found.faults, strict=False) if alarms[row] >= least
    ]


def of_state(seen: Assessment, row: int, state: int, before: int, cause: int, chance: float, notice_s: float) -> str:
    """Why the state has become what it is."""
    if state < State.DEGRADING:
        if seen.mode[row] == Mode.STARTED:
            return "the machine seems to have stood until now, so a new baseline begins"
        if before < State.DEGRADING or seen.readings[row] == 1:
            return "learning the baseline" if state == State.LEARNING else "the baseline is learned"
        if seen.dismissed[row]:
            return "the alarm was cleared"
        return "the alarm has ended by itself, as the readings have long been back at their baseline"
    place = leading(seen, row, seen.of_the_bearing[:, row])
    evidence = _bearing_evidence(seen, row) or (
        "the bearing shows damage" if place is None else risen(seen, row, place)
    )
    if cause == Cause.IMPACTS and place is not None:
        evidence = risen(seen, row, place)
    further = {
        Cause.HEAT: "the bearing runs hot as well",
        Cause.IMPACTS: "impacts show that the bearing itself is damaged",
        Cause.LIMIT: "a limit is broken",
        Cause.PRECEDENT: "at this pace the bearings that the model learned from were close to failing",
        Cause.RISK: f"the chance of failing within {spoken(notice_s)} is {chance:.0%}",
    }.get(Cause(cause))
    return f"{evidence}, and {further}" if further else evidence


def concern(seen: Assessment, row: int, machine_class: str | None) -> str | None:
    """Whatever is amiss at this recording, other than a confirmed alarm of the bearing or a sensor's trouble."""
    clauses, found = [], seen.found
    if faults := machine_faults(seen, row):
        clauses.append(f"the machine shows {' and '.join(_MACHINE_FAULTS[each] for each in faults)}")
    elif faults := machine_faults(seen, row, Alarm.UNCONFIRMED):
        clauses.append(f"the machine may have {' and '.join(_MACHINE_FAULTS[each] for each in faults)}")
    if found.limits[0, row]:
        zone = ZONES[int(zones(found.velocity_mm_s[row], machine_class))]
        over = (
            f"is {amount(found.velocity_mm_s[row], 'mm/s')}, in zone {zone}" if zone in "CD" else "has been in zone C"
        )
        clauses.append(f"the velocity {over} of ISO 20816-3")
    for limit, alarm in zip(seen.limits[1:], found.limits[1:, row], strict=True):
        if alarm:
            clauses.append(f"the {limit.quantity} is over the limit of {limit}")
    velocity = leading(seen, row, (seen.alarms[:, row] > Alarm.NONE) & ~seen.of_the_bearing[:, row])
    if velocity is not None and not found.limits[0, row] and seen.alarm[row] < Alarm.DEGRADING:
        clauses.append(risen(seen, row, velocity))
    if seen.alarm[row] == Alarm.UNCONFIRMED and (evidence := _bearing_evidence(seen, row)):
        clauses.append(f"{evidence}, but that is not yet confirmed")
    if seen.mode[row] == Mode.RISEN:
        clauses.append("the vibration has leapt, which may only be the machine starting")
    return "; ".join(clauses) or None


def trouble(seen: Assessment, row: int, history: History) -> str | None:
    kind, culprit, since_s = (column[row] for column in seen.checked)
    if not kind:
        return None
    label = label_of(seen, culprit) if culprit >= 0 else ""
    return _TROUBLES[kind].format(label=label, since=when(since_s, history))
