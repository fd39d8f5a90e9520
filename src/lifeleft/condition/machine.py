"""Telling a failing bearing from a neighbour that only feels it through the machine.

What travels through a frame arrives later, weaker and in proportion: the power that a neighbour gains is a fixed share
of the power that the source has gained. Heat does not travel, and impacts lose their edge on the way.
"""

import math
from typing import Any

import numpy as np

from lifeleft.condition.assessment import Assessment
from lifeleft.condition.confirmation import Alarm
from lifeleft.condition.rules import Kind
from lifeleft.condition.states import held
from lifeleft.diagnosis import BearingSign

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


def evidence_of(seen: Assessment, times_s: np.ndarray, alarmed: np.ndarray, before: np.void) -> np.ndarray:
    """For each recording, going on from the evidence at the one `before`."""
    found, risen = np.empty(len(times_s), EVIDENCE), seen.risen
    overall, shapes = seen.panel.of_kind(Kind.OVERALL), seen.panel.of_kind(Kind.SHAPE)
    rise = np.fmax.reduce(np.where(seen.of_the_bearing[overall], risen.smooth[overall], np.nan), initial=np.nan)
    rise = held(rise, ~np.isnan(rise), before["rise"])
    recent = np.where(seen.alarms[shapes] >= Alarm.DEGRADING, risen.rise[shapes], risen.smooth[shapes])
    showing = np.fmax(recent, risen.smooth[shapes]) > risen.degrading[shapes] / 2
    impacts = np.where(showing, np.maximum(risen.smooth[shapes], RUNGS[0]), 0).max(axis=0, initial=0)
    found["time_s"], found["began_s"], found["rise"], found["hot"] = times_s, before["began_s"], rise, seen.hot
    found["alarm_s"] = _since(times_s, alarmed, before["alarm_s"])
    found["impacts"] = held(impacts, seen.usable, before["impacts"])
    found["part"] = held(seen.lines.sign, seen.lines.sign > 0, before["part"]) * (seen.lines.alarm >= Alarm.DEGRADING)
    for rung, height in enumerate(RUNGS):
        found["risen_s"][:, rung] = _since(times_s, rise > height, before["risen_s"][rung])
    return found


def _since(times_s: np.ndarray, holds: np.ndarray, since_before_s: float) -> np.ndarray | float:
    if not holds.any():
        return np.nan
    begins = holds & ~np.append(np.isfinite(since_before_s), holds[:-1])
    return np.where(holds, held(times_s, begins, since_before_s), np.nan)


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
