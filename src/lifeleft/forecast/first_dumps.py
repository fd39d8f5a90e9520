"""Opening the first, unnumbered format of a monitor's dump.

It had one baseline for all channels together. The age, the onset and the alarm carry over, and each indicator's
baseline begins as far below its next reading as the whole had risen.
"""

from typing import Any

import numpy as np

from lifeleft.condition.assessment import Assessor
from lifeleft.condition.verdict import Action, Cause, State, Verdict

_ACTIONS = {State.DEGRADING: Action.PLAN_REPLACEMENT, State.CRITICAL: Action.REPLACE}


def migrate(whole: dict[str, Any], assessor: Assessor, verdict: Verdict, first_age_s: float) -> dict[str, Any]:
    """Fills the detectors, and returns the other parts as the present format holds them."""
    old, kept = whole["tracker"], whole["memory"]
    clock = assessor.clock.state
    for name in ("time_s", "meter_s", "left_out_s"):
        clock[name] = old[name]
    clock["seen"], clock["watched_s"] = old["spacings_seen"] + 1, old["age_s"] - first_age_s
    clock["since_start_s"] = clock["watched_s"]
    clock["spacing_s"] = clock["spacings_s"] = np.median(old["spacings"][: max(1, int(old["spacings_seen"]))])

    onset, measures = assessor.onset.state, assessor.onset.measures
    for name in ("count", "weight", "allowance", "since_stop", "streak", "noise", "step_from", "level", "breadth"):
        onset[name] = old[name]
    onset["onset_s"], onset["step_s"] = old["onset_s"] - first_age_s, old["step_s"] - first_age_s
    measures["mean"], measures["variance"], measures["creep"] = old["mean"], old["variance"], old["drift"]
    measures["recent"] = (np.array(old["recent"])[::-1] + measures["mean"] - measures["creep"]).T

    state = State(max(kept["usable_state"], State.LEARNING))
    assessor.latest |= {"readings": int(old["count"]), "rank": 0}
    if state >= State.DEGRADING:
        assessor.baseline.known_rise = max(0.0, old["level"])
        verdict.inherit(Cause.LEVEL if state == State.CRITICAL else Cause.NONE)
    action = _ACTIONS.get(state, Action.NONE)
    return {
        "signs": {"first_age_s": first_age_s},
        "forecaster": {"inputs": kept["inputs"], "fraction": kept["fraction"]},
        "narrator": {"state": state, "action": action, "reason": kept["reason"], "onset_time_s": kept["onset_time_s"]},
        "notes": {"total": int(old["spacings_seen"]) + 1},
        "answer": whole["answer"] | {"action": action.name.lower()},
    }
