"""Telling a failing bearing from a neighbour that only feels it through the machine.

What travels through a frame arrives later, weaker and in proportion: the power that a neighbour gains is a fixed share
of the power that the source has gained. Heat does not travel, and impacts lose their edge on the way.
"""

import math
from typing import Any

import numpy as np

from lifeleft.condition.assessment import Assessment
from lifeleft.condition.baseline import Risen
from lifeleft.condition.confirmation import Alarm
from lifeleft.condition.rules import Kind
from lifeleft.condition.states import held
from lifeleft.diagnosis import BearingSign
from lifeleft.jit import exact_kernel

RUNGS = np.log([1.3, 1.6, 2, 3, 5, 8])
"""Rises whose times are kept, so that a neighbour can be set against what the bearing was like earlier."""
_WEAKER = 0.85  # of the source's logarithmic rise; two that are nearer than this are both failing
_IN_PROPORTION = 2.5  # times the share of the power that it had at first
_SAME_TIME = 0.1  # of the time since either began to rise

EVIDENCE = np.dtype(
    [
        ("time_s", "f8"),
        ("began_s", "f8"),  # when this life was first seen
        ("alarm_s", "f8"),  # when the standing alarm began; NaN with none
        ("rise", "f8"),  # of the overall level that has risen most
        ("impacts", "f8"),  # the rise of a kurtosis or crest factor that shows impacts now; else 0
        ("part", "f8"),  # the BearingSign of its latest lines, if they are confirmed; else 0
        ("hot", "f8"),
        ("risen_s", "f8", len(RUNGS)),  # since when the rise has been over each rung; NaN if it is not
    ]
)


def blank(time_s: float) -> np.ndarray:
    """The evidence of a life that begins at this time."""
    return np.array([(time_s, time_s, np.nan, 0, 0, 0, 0, np.nan)], EVIDENCE)


def as_plain(evidence: np.void) -> dict[str, Any]:
    """As JSON holds it."""
    plain: dict[str, Any] = dict(zip(EVIDENCE.names or (), evidence.item(), strict=True))
    plain["risen_s"] = [None if math.isnan(each) else each for each in plain["risen_s"].tolist()]
    return plain | ({"alarm_s": None} if math.isnan(plain["alarm_s"]) else {})


def from_plain(plain: dict[str, Any]) -> np.ndarray:
    return np.array([tuple(np.array(plain[name], float) for name in EVIDENCE.names or ())], EVIDENCE)


def evidence_of(
    seen: Assessment, times_s: np.ndarray, alarmed: np.ndarray, before: np.ndarray, *, every_row: bool
) -> np.ndarray:
    """At every recording or only at the last, going on from the evidence `before`."""
    found, kinds, lines = (
        np.empty(len(times_s) if every_row else 1, EVIDENCE),
        seen.panel.rules["kind"].copy(),
        seen.lines,
    )
    parts = held(lines.sign, lines.sign > 0, before["part"][0]) * (lines.alarm >= Alarm.DEGRADING.value)
    _gather(
        before.copy(),
        times_s.copy(),
        alarmed,
        seen.hot,
        parts,
        kinds,
        seen.of_the_bearing,
        seen.alarms,
        seen.risen,
        found,
    )
    return found


@exact_kernel
def _gather(
    latest: np.ndarray,
    times_s: np.ndarray,
    alarmed: np.ndarray,
    hot: np.ndarray,
    parts: np.ndarray,
    kinds: np.ndarray,
    of_the_bearing: np.ndarray,
    alarms: np.ndarray,
    risen: Risen,
    found: np.ndarray,
) -> None:
    now, risen_s = latest[0], latest[0]["risen_s"]
    for row in range(len(times_s)):
        rise = impacts = -np.inf
        for place in range(len(kinds)):
            smooth = risen.smooth[place, row]
            if kinds[place] == Kind.OVERALL and of_the_bearing[place, row] and smooth > rise:
                rise = smooth
            elif kinds[place] == Kind.SHAPE and not np.isnan(smooth):
                recent = max(smooth, risen.rise[place, row]) if alarms[place, row] >= Alarm.DEGRADING else smooth
                impacts = max(impacts, max(smooth, RUNGS[0]) if recent > risen.degrading[place, row] / 2 else 0)
        now["rise"], now["impacts"] = (
            rise if rise > -np.inf else now["rise"],
            impacts if impacts >= 0 else now["impacts"],
        )
        now["time_s"], now["part"], now["hot"] = times_s[row], parts[row], hot[row]
        now["alarm_s"] = np.fmin(now["alarm_s"], times_s[row]) if alarmed[row] else np.nan
        for rung in range(len(RUNGS)):
            risen_s[rung] = np.fmin(risen_s[rung], times_s[row]) if now["rise"] > RUNGS[rung] else np.nan
        if len(found) > 1:
            found[row] = now
    found[-1] = now


def echoes(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each pair of `EVIDENCE` rows, whether the bearing's alarm is explained by the other bearing's."""
    own_since_s, other_since_s = (
        np.where(each["rise"] > RUNGS[0], each["risen_s"][:, 0], each["alarm_s"]) for each in (own, other)
    )
    slack_s = _SAME_TIME * (own["time_s"] - np.fmin(own_since_s, other_since_s))
    later = (other_since_s <= own_since_s + slack_s) | (np.maximum(other_since_s, other["alarm_s"]) <= own["alarm_s"])
    both = np.isfinite(own["alarm_s"] + other["alarm_s"])
    unrisen = (own["rise"] <= RUNGS[0]) & (other_since_s < own_since_s)
    weaker = (own["rise"] > RUNGS[0]) & (own["rise"] < _WEAKER * other["rise"]) & later
    return both & (unrisen | (weaker & _in_proportion(own, other))) & ~_has_its_own(own, other)


def outlasts(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Whether the other bearing was renewed during this one's alarm, and nothing since has borne that alarm out."""
    gone = (own["rise"] <= RUNGS[0]) & (own["impacts"] == 0) & (own["hot"] == 0) & (own["part"] == 0)
    return (other["began_s"] > own["alarm_s"]) & gone


def _has_its_own(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    named = (
        (own["part"] > 0)
        & (own["part"] < BearingSign.UNNAMED)
        & (other["part"] > 0)
        & (other["part"] < BearingSign.UNNAMED)
    )
    sharper = own["impacts"] > _WEAKER * other["impacts"]
    lines_alone = (own["part"] > 0) & (other["part"] == 0) & (own["rise"] <= RUNGS[0])
    return (own["hot"] > other["hot"]) | sharper | (named & (own["part"] != other["part"])) | lines_alone


def _in_proportion(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Whether its share of the other's gain in power is still about what it was when it began to rise."""
    passed = (other["risen_s"] <= own["risen_s"][:, :1]).sum(axis=1)
    then = np.minimum(np.append(RUNGS[0], RUNGS)[passed], other["rise"])
    with np.errstate(divide="ignore", invalid="ignore"):
        share_then, share_now = (
            np.expm1(2 * RUNGS[0]) / np.expm1(2 * then),
            np.expm1(2 * own["rise"]) / np.expm1(2 * other["rise"]),
        )
    return share_now < _IN_PROPORTION * share_then
